"""Learning at once, confidence, and what survives a crash."""

import json
import random
import shutil
import subprocess
import sys
import time
from pathlib import Path
from statistics import median

import sacrebleu
from harness import BASE, LICHEN, Argument, Bench, bleu, lichen, lichen_json, lines, report, seconds, write_lines


def learning_in_turn(engine: Path, sources: list[str], references: list[str]) -> list[str]:
    """One `translate` stays open, and each reference is learned once its line has been translated."""
    outputs = []
    command = [str(LICHEN), "--quiet", "translate", "--engine", str(engine)]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, encoding="utf-8") as process:
        assert process.stdin and process.stdout
        for source, reference in zip(sources, references, strict=True):
            print(source, file=process.stdin, flush=True)
            outputs.append(process.stdout.readline().removesuffix("\n"))
            subprocess.run([LICHEN, "--quiet", "learn", engine, "--pair", source, reference], check=True)
    return outputs


def online(bench: Bench) -> None:
    for catalogue in bench.catalogues:
        test, counts = catalogue.split("test"), bench.work / "counts"
        lichen("build", counts, "--force", "--from", "en", "--to", catalogue.language, "--memory", catalogue.memory)
        for kind, built in [("guided", bench.engine(catalogue)), ("phrase", counts)]:
            before = bench.translated_bleu(test, "--engine", built)
            engine = shutil.copytree(built, bench.work / f"learning-{kind}-{catalogue.name}")
            write_lines(bench.work / "output", learning_in_turn(engine, *map(lines, test)))
            after = bleu(bench.work / "output", test[1])
            measured = f"{after:.2f}, without {before:.2f}"
            report(f"BLEU while learning, {kind}", measured, "2 more", after >= before + 2, catalogue.name)


def auc(confidences: list[float], scores: list[float], parts: int = 5) -> float:
    """The chance that one of the worst fifth, or other part, has less confidence than one of the rest."""
    ranked = [confidence for _, _, confidence in sorted(zip(scores, range(len(scores)), confidences, strict=True))]
    worst, rest = ranked[: len(ranked) // parts], ranked[len(ranked) // parts :]
    return sum((low < high) + (low == high) / 2 for low in worst for high in rest) / (len(worst) * len(rest))


def confidence(bench: Bench) -> None:
    cases: list[tuple[str, str, tuple[Path, Path], list[Argument]]] = []
    for one in bench.catalogues:
        cases.append(("guided", one.name, one.split("test"), ["--engine", bench.engine(one)]))
        cases.append(("phrase", one.name, one.split("test"), [*one.recipe, "--method", "phrase"]))
    cases.append(("no memory", "multi30k", bench.captions, ["--from", "en", "--to", "de", "--base", BASE]))
    for way, name, (source, reference), options in cases:
        lichen("translate", *options, source, "--json", "-o", bench.work / "output")
        found = list(zip(map(json.loads, lines(bench.work / "output")), lines(reference), strict=True))
        scores = [sacrebleu.sentence_chrf(one["translation"], [right]).score for one, right in found]
        area = auc([one["confidence"] for one, _ in found], scores)
        report(f"AUC of confidence, {way}", f"{area:.3f}", "≥ 0.8", area >= 0.8, name)


def learning_time(bench: Bench) -> None:
    """The median wall time of the command, on the first pairs of the full Hansards."""
    sides, times = [lines(path) for path in bench.corpora[2].split("full")], []
    files, engine = [bench.work / "large.en", bench.work / "large.fr"], bench.work / "large"
    for size in [10_000, 1_000_000]:
        for file, side in zip(files, sides, strict=True):
            write_lines(file, side[:size])
        recipe: list[Argument] = ["--from", "en", "--to", "fr", "--tokenized", "--tune", "none", "--parallel", *files]
        lichen("build", engine, "--force", *recipe)
        pairs = [(sides[0][-at], sides[1][-at]) for at in range(1, 42)]
        times.append(median(seconds(LICHEN, "--quiet", "learn", engine, "--pair", *pair) for pair in pairs))
    measured = f"{1000 * times[1]:.1f} ms, on ten thousand {1000 * times[0]:.1f} ms"
    report("`learn --pair` on a million pairs", measured, "under twice", times[1] < 2 * times[0])


def small_engine(bench: Bench, engine: Path) -> None:
    files = [bench.work / "small.en", bench.work / "small.de"]
    for file, path in zip(files, bench.corpora[0].split("train"), strict=True):
        write_lines(file, lines(path)[:200])
    lichen("build", engine, "--from", "en", "--to", "de", "--parallel", *files)


def stored(engine: Path, sources: list[str]) -> set[str] | None:
    """Those that are exact matches, or `None` if the engine does not open."""
    command = [str(LICHEN), "--quiet", "translate", "--engine", str(engine), "--json", "--beam", "1"]
    done = subprocess.run(command, input="".join(f"{one}\n" for one in sources), capture_output=True, encoding="utf-8")
    found = map(json.loads, done.stdout.splitlines())
    return None if done.returncode else {one["source"] for one in found if one["origin"] == "memory"}


def kills(bench: Bench) -> None:
    """A command is killed at a random moment of its usual time. One that ends first has been acknowledged."""
    engine, chance = bench.work / "killed", random.Random(0)
    small_engine(bench, engine)
    kept: set[str] = set()
    gone: list[str] = []
    usual, killed, faults, number = (
        {"learn": 0.01, "forget": 0.1, "merge": 0.1},
        dict.fromkeys(["learn", "forget", "merge"], 0),
        0,
        0,
    )
    while sum(killed.values()) < 1000:
        number += 1
        kind = chance.choices(list(usual), [5, 2, 2])[0] if kept else "learn"
        source = chance.choice(sorted(kept)) if kind == "forget" else f"Word {number} is new."
        arguments = {
            "learn": ["--pair", source, f"Wort {number} ist neu."],
            "forget": ["--source", source],
            "merge": ["--merge"],
        }
        with subprocess.Popen([LICHEN, "--quiet", kind.replace("merge", "learn"), engine, *arguments[kind]]) as process:
            time.sleep(usual[kind] * chance.uniform(0, 1.3))
            process.kill()
        is_acknowledged = process.returncode == 0
        killed[kind] += not is_acknowledged
        # It drifts to where about half of the commands end in time.
        usual[kind] *= 0.97 if is_acknowledged else 1.03
        if kind == "forget":
            kept.remove(source)
            gone += [source] * is_acknowledged
        elif kind == "learn" and is_acknowledged:
            kept.add(source)
        faults += process.returncode > 0 or stored(engine, [*kept, *gone[-20:]]) != kept
    shown = ", ".join(f"{count} of {kind}" for kind, count in killed.items())
    report(f"Kills: {shown}", f"{faults} faults; {len(kept)} pairs kept, {len(gone)} forgotten", "0", faults == 0)


def full_disk(bench: Bench) -> None:
    """On a small file system in memory, which needs Linux's user namespaces."""
    small_engine(bench, bench.work / "roomy")
    (bench.work / "disk").mkdir()
    script = 'mount -t tmpfs -o size=4m tmpfs "$1/disk" && "$2" "$3" "$1"'
    command: list[str | Path] = ["unshare", "-rm", "sh", "-c", script, "sh", bench.work, sys.executable, __file__]
    faults, refused = map(int, subprocess.check_output(command).split())
    measured = f"{faults} faults; {refused} of 45 refused"
    report("Learning, merging and forgetting on a full disk", measured, "0", faults == 0 < refused)


def on_full_disk(work: Path) -> None:
    engine, filler = shutil.copytree(work / "roomy", work / "disk/engine"), work / "disk/filler"
    kept: set[str] = set()
    refused = faults = 0
    for room in [0, 1, 2, 3, 4, 6, 8, 16, 32, 64, 96, 128, 192, 256, 512]:
        source = f"Word {room} is new."
        for arguments in [
            ["learn", "--pair", source, "Es ist neu."],
            ["learn", "--merge"],
            ["forget", "--source", source],
        ]:
            filler.unlink(missing_ok=True)
            filler.write_bytes(bytes(shutil.disk_usage(engine).free - 4096 * room))
            done = subprocess.run([LICHEN, "--quiet", *arguments, engine], capture_output=True, encoding="utf-8")
            refused += done.returncode != 0
            if done.returncode == 0 and arguments[1] != "--merge":
                kept = kept | {source} if arguments[0] == "learn" else kept - {source}
            is_clear = done.returncode == 0 or "No space left" in done.stderr
            is_whole = lichen_json("info", engine)["pairs"] == 200 + len(kept)
            faults += not (is_clear and is_whole and stored(engine, [*kept, source]) == kept)
    print(faults, refused)


if __name__ == "__main__":
    on_full_disk(Path(sys.argv[1]))
