"""Kills and a full disk during the merge of an engine so large that it keeps its alignments."""

import json
import os
import random
import shutil
import subprocess
import sys
import time
from pathlib import Path

from harness import BASE, LICHEN, Argument, Bench, lichen, lichen_json, lines, report, seconds, write_lines

PAIRS = 55_000
KILLS = 40
LEARNED = ("the vault of the treasury is full", "le coffre du Trésor est plein")
# The free room on the disk, as shares of the engine's size.
ROOMS = [0, 0.1, 0.3, 0.5, 0.7, 0.9, 3]


def state(engine: Path) -> list[str]:
    """The number of pairs, and some drafts by both methods. It is empty if a file is damaged."""
    texts = f"{LEARNED[0]}\nsurely the vault is full\nwe thank the minister for her vault\n"
    commands = [["translate", "--engine", str(engine), "--method", way] for way in ["guided", "phrase"]]
    done = [
        subprocess.run([LICHEN, "--quiet", *command], input=texts, capture_output=True, encoding="utf-8")
        for command in [["info", str(engine), "--json"], *commands]
    ]
    if any(one.returncode for one in done):
        return []
    return [str(json.loads(done[0].stdout)["pairs"]), done[1].stdout, done[2].stdout]


def is_merged(engine: Path) -> bool:
    return bool(json.loads((engine / "manifest.json").read_text())["recent"] == 0)


def merge(engine: Path) -> list[str | Path]:
    return [LICHEN, "--quiet", "learn", engine, "--merge"]


def interrupted(bench: Bench) -> None:
    """A fault is an engine that is neither as it was before the merge nor as a whole merge leaves it."""
    pairs = dict(zip(*map(lines, bench.corpora[2].split("full")), strict=True))
    short = [pair for pair in pairs.items() if max(map(len, pair)) < 60][:PAIRS]
    files, old, engine = [bench.work / "en", bench.work / "fr"], bench.work / "unmerged", bench.work / "merged"
    for file, side in zip(files, zip(*short, strict=True), strict=True):
        write_lines(file, side)
    kinds: list[Argument] = ["--base", BASE, "--phrases", "--tune", "none"]
    lichen("build", old, "--from", "en", "--to", "fr", "--parallel", *files, *kinds)
    lichen("learn", old, "--pair", *LEARNED)
    assert lichen_json("info", old)["pairs"] > 50_001
    usual = seconds(*merge(shutil.copytree(old, engine)))
    expected = [state(old), state(engine)]
    assert all(one[1].startswith(LEARNED[1]) for one in expected)

    chance, killed, midway, faults, victim = random.Random(0), 0, 0, 0, bench.work / "victim"
    while killed < KILLS:
        shutil.rmtree(victim, ignore_errors=True)
        before = len(list(shutil.copytree(old, victim).glob("*/*")))
        with subprocess.Popen(merge(victim)) as process:
            # Files are written only at the end, so every other kill waits for the first of them.
            while killed % 2 and process.poll() is None and len(list(victim.glob("*/*"))) == before:
                time.sleep(0.001)
            time.sleep(usual * chance.uniform(0, 0.1 if killed % 2 else 1))
            process.kill()
        killed += process.returncode != 0
        midway += len(list(victim.glob("*/*"))) > before
        faults += process.returncode > 0 or state(victim) != expected[is_merged(victim)]
    measured = f"{faults} faults; {midway} were while it wrote"
    report(f"{KILLS} kills of a merge into {PAIRS:,} pairs", measured, "0", faults == 0 < midway)

    (bench.work / "disk").mkdir(exist_ok=True)
    script = 'mount -t tmpfs -o size=1g tmpfs "$1/disk" && "$2" "$3" "$1"'
    command: list[str | Path] = ["unshare", "-rm", "sh", "-c", script, "sh", bench.work, sys.executable, __file__]
    faults, refused = map(int, subprocess.check_output(command).split())
    measured = f"{faults} faults; {refused} of {len(ROOMS)} refused"
    report("  that merge on a full disk", measured, "0", faults == 0 < refused < len(ROOMS))


def on_full_disk(work: Path) -> None:
    """The temporary files are on the same disk as the engine."""
    expected = [state(work / "unmerged"), state(work / "merged")]
    engine, filler = shutil.copytree(work / "unmerged", work / "disk/engine"), work / "disk/filler"
    size = sum(file.stat().st_size for file in engine.glob("*/*"))
    refused = faults = 0
    for room in ROOMS:
        with filler.open("wb") as file:
            os.posix_fallocate(file.fileno(), 0, shutil.disk_usage(engine).free - int(room * size))
        variables = os.environ | {"TMPDIR": str(work / "disk")}
        done = subprocess.run(merge(engine), capture_output=True, encoding="utf-8", env=variables)
        refused += done.returncode != 0
        is_clear = done.returncode == 0 or "No space left" in done.stderr
        faults += not is_clear or state(engine) != expected[done.returncode == 0]
    print(faults, refused)


if __name__ == "__main__":
    on_full_disk(Path(sys.argv[1]))
