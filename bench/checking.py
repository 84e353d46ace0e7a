"""`lichen check` on catalogues with seeded faults, and its encoders against `transformers`."""

import json
import os
import subprocess
import sys
import time
from pathlib import Path
from statistics import mean
from typing import Any

import huggingface_hub
import polib
from harness import LICHEN, PEERS, Argument, Bench, Catalogue, Usage, compare, lines, report, run, write_lines
from injection import FAULTS, Fault, Injector, inject

ENCODE = LICHEN.with_name("examples") / "encode"
ENCODERS = [
    "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
    "google-bert/bert-base-multilingual-cased",
    "FacebookAI/xlm-roberta-base",
]
# The share of the entries that get a fault, and the share of the others that may be flagged.
FAULTY, ALARMS = 0.05, 0.02
# The entries of each memory that are checked with the encoder, which takes far longer than the counts.
WITH_ENCODER = 2000

Truth = dict[tuple[str, str], Fault | None]


def findings(path: Path, *options: Argument) -> list[Any]:
    command = [LICHEN, "--quiet", "check", path, "--json", "--threshold", "0", "--no-suggestions", *options]
    done = subprocess.run(list(map(str, command)), capture_output=True, encoding="utf-8", check=False)
    return [json.loads(line) for line in done.stdout.split("\n")[:-1]]


def found_share(truth: Truth, found: list[Any]) -> float:
    """The share of the faults that rank above all but `ALARMS` of the untouched entries."""
    scores = dict.fromkeys(truth, 0.0) | {(one["source"], one["translation"]): one["score"] for one in reversed(found)}
    untouched = sorted((scores[pair] for pair, fault in truth.items() if not fault), reverse=True)
    bar = untouched[int(ALARMS * len(untouched))]
    return mean(scores[pair] > bar for pair, fault in truth.items() if fault)


def catalogues(data: Path) -> list[Catalogue]:
    return [Catalogue(folder) for folder in sorted((data / "l10n").iterdir())]


def seeded_faults(bench: Bench) -> None:
    faults = [fault for fault in FAULTS if fault != Injector.addition]
    path = bench.work / "faulty.po"
    shares: dict[str, list[float]] = {"Counts": [], f"Counts, {WITH_ENCODER} entries": [], "With the encoder": []}
    for catalogue in catalogues(bench.data):
        entries = list(catalogue.entries())
        some = entries[:: len(entries) // WITH_ENCODER + 1]
        for (column, all_shares), own in zip(shares.items(), [entries, some, some], strict=True):
            truth = inject(own, catalogue.language, faults, FAULTY, 1, path)
            all_shares.append(100 * found_share(truth, findings(path, *["--base", "auto"] * ("encoder" in column))))
            report(catalogue.name, f"{all_shares[-1]:.0f}%", column=column)
    for (column, all_shares), target in zip(shares.items(), [70, 70, 85], strict=True):
        report("The mean", f"{mean(all_shares):.1f}%", f"≥ {target}%", mean(all_shares) >= target, column)


def pofilter(bench: Bench) -> None:
    """It gives no scores, so its findings cannot be cut off at `ALARMS`."""
    faults = [fault for fault in FAULTS if fault != Injector.addition]
    path, output = bench.work / "faulty.po", bench.work / "filtered.po"
    found, alarms = [], []
    for catalogue in catalogues(bench.data):
        truth = inject(list(catalogue.entries()), catalogue.language, faults, FAULTY, 1, path)
        options = ["--progress", "none", "--language", catalogue.language]
        run(Path(sys.executable).with_name("pofilter"), *options, path, output)
        flagged = {(entry.msgid, entry.msgstr) for entry in polib.pofile(str(output))}
        found.append(100 * mean(pair in flagged for pair, fault in truth.items() if fault))
        alarms.append(100 * mean(pair in flagged for pair, fault in truth.items() if not fault))
    report("pofilter on the same faults", f"finds {mean(found):.0f}%, and flags {mean(alarms):.0f}% of the untouched")


def check_time(bench: Bench) -> None:
    """Wall time with default settings, suggestions included."""
    catalogue = Catalogue(bench.data / "l10n/postgresql-de")
    for what, options, target in [("by counts", [], 10), ("with the encoder", ["--base", "auto"], 60)]:
        began = time.perf_counter()
        command = [str(LICHEN), "--quiet", "--threads", "2", "check", str(catalogue.memory), *options]
        subprocess.run(command, capture_output=True, check=False)
        seconds = (time.perf_counter() - began) * 10_000 / len(catalogue.entries())
        report(f"Checking 10,000 pairs on two cores, {what}", f"{seconds:.0f} s", f"≤ {target} s", seconds <= target)


def downloaded(name: str) -> str:
    files = ["config.json", "tokenizer*.json", "model.safetensors"]
    return str(huggingface_hub.snapshot_download(name, allow_patterns=files))


def encoder_outputs(bench: Bench) -> None:
    import torch
    import transformers

    sets = ["gimp-de/dev.en", "gimp-de/dev.de", "gimp-ru/dev.ru", "gimp-zh/dev.zh"]
    texts = [text for name in sets for text in lines(bench.data / "l10n" / name)[:5]]
    for name in ENCODERS:
        folder = downloaded(name)
        tokenizer = transformers.PreTrainedTokenizerFast(tokenizer_file=f"{folder}/tokenizer.json")
        model = transformers.AutoModel.from_pretrained(folder).eval()
        ours = subprocess.check_output([ENCODE, folder, "f32"], input="\n".join(texts), encoding="utf-8").splitlines()
        largest = 0.0
        for text, line in zip(texts, ours, strict=True):
            theirs = model(torch.tensor([tokenizer(text).input_ids])).last_hidden_state.flatten()
            largest = max(largest, (theirs - torch.tensor(json.loads(line)["vectors"])).abs().max().item())
        report(
            f"The largest difference from `transformers` in f32, {name}", f"{largest:.0e}", "≤ 1e-3", largest <= 1e-3
        )


def encoder_speed(bench: Bench) -> None:
    """Each side's time for an empty input, which is that of loading, is taken off."""

    folder, converted, source = downloaded(ENCODERS[0]), bench.kept / "onnx", bench.work / "input"
    if not converted.exists():
        run(sys.executable, PEERS, "convert_encoder", ENCODERS[0], converted)
    write_lines(source, [line for side in Catalogue(bench.data / "l10n/gimp-de").split("test") for line in lines(side)])
    commands: list[list[Argument]] = [
        ["sh", "-c", '"$0" "$1" int8 means < "$2" > /dev/null', ENCODE, folder],
        [sys.executable, PEERS, "encode", converted, f"{folder}/tokenizer.json"],
    ]
    ours, theirs = (Usage(run(*command, source).cpu - run(*command, os.devnull).cpu, 0, 0) for command in commands)
    compare("Encoding on one thread, against ONNX Runtime's int8", ours, theirs, 1.5, plot="")
