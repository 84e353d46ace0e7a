"""What becomes of an engine when its migration is killed, or one of its bytes is flipped."""

import random
import shutil
import subprocess
import time
from pathlib import Path

from harness import LICHEN, ROOT, Argument, Bench, lichen, lines, report, seconds, write_lines

KILLS = 1000
FLIPS = 12


def attempt(*arguments: Argument) -> subprocess.CompletedProcess[str]:
    return subprocess.run([LICHEN, "--quiet", *map(str, arguments)], capture_output=True, encoding="utf-8")


def contents(bench: Bench, engine: Path, source: Path) -> list[str]:
    """The engine's translations, and all its pairs."""
    exported = bench.work / "exported.tmx"
    exported.unlink(missing_ok=True)
    done = [attempt("export", engine, "--memory", exported), attempt("translate", "--engine", engine, source)]
    return [] if any(one.returncode for one in done) else [done[1].stdout, exported.read_text(encoding="utf-8")]


def migrations(bench: Bench) -> None:
    """An engine of format 1, with corrections and terms, is killed at a random moment of its first translation."""
    old, engine, source = ROOT / "crates/cli/tests/engines/format-1-learned", bench.work / "old", bench.work / "source"
    write_lines(source, ["i know shorumi", "i know lakes", "they call owl"])
    command: list[str | Path] = [LICHEN, "--quiet", "translate", "--engine", engine, source]
    expected = contents(bench, shutil.copytree(old, engine), source)
    assert expected
    chance, usual = random.Random(0), seconds(*command)
    killed = midway = faults = 0
    while killed < KILLS:
        shutil.rmtree(engine)
        shutil.copytree(old, engine)
        with subprocess.Popen(command, stdout=subprocess.DEVNULL) as process:
            time.sleep(usual * chance.uniform(0, 1.3))
            process.kill()
        killed += process.returncode != 0
        usual *= 1.01 if process.returncode else 0.95
        is_old = (engine / "manifest.json").read_bytes() == (old / "manifest.json").read_bytes()
        midway += is_old and (engine / "lock").exists()
        faults += process.returncode > 0 or contents(bench, engine, source) != expected
    measured = f"{faults} faults; {midway} were while it wrote"
    report(f"{KILLS} kills of a command that migrates", measured, "0", faults == 0 < midway)


def flipped_bytes(bench: Bench) -> None:
    """A fault is a crash, another translation, or an `info` that does not notice."""
    catalogue, engine, source = bench.catalogues[0], bench.work / "flipped", bench.work / "source"
    lichen("build", engine, *catalogue.recipe, "--phrases", "--tune", "none")
    lichen("learn", engine, "--pair", "the vault is full", "der Safe ist voll")
    write_lines(source, [*lines(catalogue.split("test")[0])[:3], "the vault is full"])
    commands = [["translate", "--engine", str(engine), str(source), "--method", way] for way in ["guided", "phrase"]]
    expected = [attempt(*command).stdout for command in commands]
    chance, refused, faults = random.Random(0), 0, 0
    files = sorted(file for file in engine.rglob("*") if file.is_file() and file.stat().st_size)
    for file in files:
        whole = file.read_bytes()
        for at in chance.sample(range(len(whole)), FLIPS):
            file.write_bytes(whole[:at] + bytes([whole[at] ^ 0xFF]) + whole[at + 1 :])
            faults += attempt("info", engine).returncode != 1
            for command, right in zip(commands, expected, strict=True):
                done = attempt(*command)
                refused += done.returncode == 1
                faults += not ("damaged" in done.stderr if done.returncode == 1 else done.stdout == right)
        file.write_bytes(whole)
    measured = f"{faults} faults; {refused} of {2 * FLIPS * len(files)} translations refused"
    report(f"{FLIPS} flipped bytes in each of {len(files)} files", measured, "0", faults == 0 < refused)
