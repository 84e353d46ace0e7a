"""Engines with a network that Lichen trains: against their own halves, and against fine-tuning in PyTorch."""

import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from harness import (
    ROOT,
    Argument,
    Bench,
    Corpus,
    Usage,
    bleu,
    compare,
    lichen,
    lichen_json,
    lines,
    report,
    run,
    write_lines,
)

TRAINING_PEERS = ROOT / "bench/training_peers.py"
HALVES = ["phrase", "neural"]
RARE = 8
EPOCHS = 4


def compared(bench: Bench, corpus: Corpus, minutes: float | None, *options: Argument, methods: str = "") -> Any:
    """Each method's figures on the test set, with `auto` for the one that the build chose."""
    engine = bench.kept / f"hybrid-{corpus.name}"
    limit: list[Argument] = ["--minutes", bench.minutes(minutes)] if minutes else []
    lichen("--threads", 1, "build", engine, "--force", *corpus.recipe(), *limit, *options)
    chosen = ["--methods", methods] if methods else []
    table = lichen_json("--threads", 1, "compare", "--engine", engine, *bench.shortened(corpus.split("test")), *chosen)
    found = {one["method"]: one for one in table["methods"]}
    return found | {"auto": found.get(table["auto"])}


def rare_recall(outcome: Any) -> float:
    bands = [band for band in outcome["words"] if band["seen"] < RARE]
    return float(100 * sum(band["found"] for band in bands) / sum(band["words"] for band in bands))


def scores(outcome: Any) -> str:
    return f"BLEU {outcome['bleu']:.2f}, rare words {rare_recall(outcome):.1f}%"


def engines(bench: Bench) -> None:
    """Two corpora at a time, each on one thread."""
    small = Corpus(bench.data / "americas-esshp", ("es", "shp"), False)
    corpora = [*bench.corpora[:2], small]

    def measured(corpus: Corpus) -> Any:
        alone = compared(bench, corpus, None)["phrase"]
        return compared(bench, corpus, 10 if corpus is small else 30, "--train", "rnn") | {"phrase": alone}

    with ThreadPoolExecutor(2) as pool:
        outcomes = list(pool.map(measured, corpora))
    for corpus, found in zip(corpora, outcomes, strict=True):
        metric = "chrf" if corpus is small else "bleu"
        for method, outcome in found.items():
            report(f"`{method}`", f"{outcome[metric]:.2f}", column=corpus.name)
        report("The method that `auto` is", found["auto"]["method"], column=corpus.name)
        best = max(outcome[metric] for method, outcome in found.items() if method not in HALVES)
        gain = best - max(found[half][metric] for half in HALVES)
        report("The best hybrid above the better half", f"{gain:.2f}", "≥ 2", gain >= 2, corpus.name)
        if corpus is small:
            report("The best hybrid", f"{best:.2f}", "≥ 24", best >= 24, corpus.name)
            continue
        for method, other, least, most in [("rerank", "phrase", 2, 8), ("joint", "rerank", 0, 25)]:
            gain = found[method]["bleu"] - found[other]["bleu"]
            ratio = found[method]["seconds"] / found["neural"]["seconds"]
            report(f"`{method}` above `{other}`", f"{gain:.2f}", f"≥ {least}", gain >= least, corpus.name)
            report(f"`{method}`'s time against `neural`'s", f"{ratio:.1f}", f"≤ {most}", ratio <= most, corpus.name)


def hierarchical(bench: Bench) -> None:
    """The same number of epochs gives both engines the same network."""
    corpus, found = bench.corpora[1], []
    for options in [[], ["--hierarchical"]]:
        engine, methods = bench.work / f"engine-{len(options)}", ["phrase", "joint"]
        network: list[Argument] = ["--train", "rnn", "--epochs", 1 if bench.is_quick else EPOCHS, "--gate", "none"]
        lichen("--threads", 1, "build", engine, "--force", *corpus.recipe(), *network, *options)
        found.append({method: timed_bleu(bench, corpus, "--engine", engine, "--method", method) for method in methods})
    for method, (flat, flat_seconds) in found[0].items():
        score, seconds = found[1][method]
        what = f"Hierarchical against flat phrases, {corpus.name}, {method}"
        report(what, f"{score:.2f} against {flat:.2f}", "1 more", score >= flat + 1)
        measured = f"{seconds / flat_seconds:.2f} times: {seconds:.1f} against {flat_seconds:.1f} CPU s"
        report("  its time", measured, "≤ 3", seconds <= 3 * flat_seconds)


def timed_bleu(bench: Bench, corpus: Corpus, *options: Argument) -> tuple[float, float]:
    (source, reference), output = bench.shortened(corpus.split("test")), bench.work / "output"
    usage = lichen("--threads", 1, "translate", *options, source, "-o", output)
    return bleu(output, reference, "none" if corpus.is_tokenized else "13a"), usage.cpu


def counts(bench: Bench) -> None:
    """With no gate, `guided` is the network with just the counts that it was trained with."""
    options: list[Argument] = ["--train", "rnn", "--gate", "none", "--tune", "none", "--counts"]
    plain = compared(bench, bench.corpora[1], 3, *options, "none", methods="guided")["guided"]
    report("The RNN alone, tanaka-enja", scores(plain))
    for way in ["bias", "lexicon", "copy", "phrases", "ngram"]:
        found = compared(bench, bench.corpora[1], 3, *options, way, methods="guided")["guided"]
        gains = found["bleu"] - plain["bleu"], rare_recall(found) - rare_recall(plain)
        target = ("2 and 10 more", gains[0] >= 2 and gains[1] >= 10) if way == "bias" else ("", None)
        report(f"  with {way}", scores(found), *target)


def variants(bench: Bench) -> None:
    plain: list[Argument] = ["--gate", "none", "--tune", "none", "--counts", "none", "--train"]
    cases: list[tuple[list[Argument], str]] = [
        ([*plain, "transformer"], "neural"),
        ([*plain, "rnn", "--hard-attention"], "neural"),
        (["--joint-model"], "phrase,rerank,joint"),
    ]
    for options, methods in cases:
        found = compared(bench, bench.corpora[1], 3, *options, methods=methods)
        for method in methods.split(","):
            report(f"tanaka-enja, {options[-1]}, {method}", scores(found[method]))


def fine_tuning(bench: Bench) -> None:
    gains, engine, output = [], bench.work / "engine", bench.work / "output"
    for catalogue in bench.catalogues:
        source, reference = bench.shortened(list(catalogue.split("test")))
        usage = lichen("--threads", 1, "build", engine, "--force", *catalogue.recipe, "--minutes", bench.minutes(10))
        tuned, instant = (
            bench.translated_bleu((source, reference), "--engine", one) for one in [engine, bench.engine(catalogue)]
        )
        run(sys.executable, TRAINING_PEERS, "fine_tune", catalogue.folder, usage.cpu, source, output)
        theirs = bleu(output, reference)
        report("Fine-tuned, and guided", f"{tuned:.2f}", column=catalogue.name, plot="quality")
        report("Guided alone", f"{instant:.2f}", column=catalogue.name)
        report("Fine-tuned in PyTorch", f"{theirs:.2f}", column=catalogue.name, plot="quality")
        gains.append([tuned - instant, tuned - theirs])
    for what, each, least in zip(["guided alone", "PyTorch"], zip(*gains, strict=True), [2, 4], strict=True):
        mean = sum(each) / len(each)
        report(f"Fine-tuned and guided, above {what}", f"{mean:.2f}", f"≥ {least}", mean >= least, "mean")


def bare_network(bench: Bench, kind: str, pairs: int) -> tuple[list[Argument], list[Argument]]:
    """A build that lacks only its epochs, and the arguments of the peer's epoch, which needs the built engine."""
    corpus, engine, layers = bench.corpora[0], bench.work / "engine", 2 if kind == "rnn" else 3
    files: list[Path] = [bench.work / language for language in corpus.languages]
    for file, whole in zip(files, corpus.split("train"), strict=True):
        write_lines(file, lines(whole)[:pairs])
    dev = [bench.work / "dev"] * 2
    write_lines(dev[0], ["a man"])
    command: list[Argument] = ["build", engine, "--force", "--from", "en", "--to", "de", "--parallel", *files]
    command += [
        "--dev",
        *dev,
        "--train",
        kind,
        "--layers",
        layers,
        "--hidden",
        256,
        "--counts",
        "none",
        "--gate",
        "none",
    ]
    return command, ["epoch", kind, layers, engine / "models/network/subwords.json", *files]


def training_speed(bench: Bench) -> None:
    """An epoch's time is what a second one adds to a build, and for the peer that of its loop alone."""
    for kind in ["rnn", "transformer"]:
        command, peer = bare_network(bench, kind, 3000)
        once, twice = (lichen("--threads", 1, *command, "--epochs", count).cpu for count in [1, 2])
        ours, theirs = twice - once, float(subprocess.check_output([sys.executable, TRAINING_PEERS, *map(str, peer)]))
        compare(f"An epoch of `--train {kind}` against PyTorch", Usage(ours, 0, 0), Usage(theirs, 0, 0), 1.25)
