"""What a large engine costs to build and to open, and what many engines cost to serve."""

import asyncio
import json
import os
import shutil
import subprocess
import time
from pathlib import Path
from statistics import median

from harness import BASE, Argument, Bench, Usage, lichen, lines, report, write_lines
from server import Client, serving

SMALL = 10_000
KINDS: dict[str, list[Argument]] = {"guided": ["--base", BASE], "phrase": []}
ENGINES = 30
PAIRS_EACH = 5_000
SENTENCES = 21
LEARNED = 10_000
IDLE_SECONDS = 4
AT_ONCE = 16


def built(bench: Bench, name: str, sides: list[list[str]], *options: Argument) -> tuple[Path, Usage]:
    files = [bench.work / "sized.en", bench.work / "sized.fr"]
    for file, side in zip(files, sides, strict=True):
        write_lines(file, side)
    recipe: list[Argument] = ["--force", "--from", "en", "--to", "fr", "--parallel", *files, *options]
    return bench.kept / name, lichen("--threads", 1, "build", bench.kept / name, *recipe)


def million(bench: Bench) -> None:
    """The full Hansards, against every tenth pair of them."""
    sides = [lines(path) for path in bench.corpora[2].split("full")]
    for kind, options in KINDS.items():
        _, tenth = built(bench, f"tenth-{kind}", [side[::10] for side in sides], *options)
        _, whole = built(bench, f"large-{kind}", sides, *options)
        report("Building from 1.1M pairs", f"{whole.megabytes:.0f} MB", "< 1000 MB", whole.megabytes < 1000, kind)
        measured = f"{whole.cpu / tenth.cpu:.1f} times: {whole.cpu:.0f} against {tenth.cpu:.0f} CPU s"
        report("  its time against a tenth of the pairs", measured, "≤ 12", whole.cpu <= 12 * tenth.cpu, kind)


def first_sentences(bench: Bench, engines: list[Path]) -> list[Usage]:
    """For each engine, the median time and the highest peak of a process that translates one sentence."""
    source, usages = bench.work / "sentence", []
    # The word "surely" keeps a sentence from being an exact match.
    for text in lines(bench.corpora[2].split("test")[0])[:SENTENCES]:
        write_lines(source, [f"surely {text}"])
        command: list[Argument] = ["--threads", 1, "translate", source, "-o", bench.work / "output", "--engine"]
        usages.append([lichen(*command, engine) for engine in engines])
    return [
        Usage(median(one.cpu for one in own), median(one.wall for one in own), max(one.megabytes for one in own))
        for own in zip(*usages, strict=True)
    ]


def evict(engine: Path) -> None:
    for file in filter(Path.is_file, engine.rglob("*")):
        with file.open("rb") as opened:
            os.posix_fadvise(opened.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)


def opening(bench: Bench) -> None:
    """The full Hansards against their first 10,000 pairs. It takes the engines that `million` has kept."""
    sides = [lines(path) for path in bench.corpora[2].split("full")]
    for kind, options in KINDS.items():
        engines = [bench.kept / f"{size}-{kind}" for size in ["small", "large"]]
        for engine, count in zip(engines, [SMALL, None], strict=True):
            if not engine.exists():
                built(bench, engine.name, [side[:count] for side in sides], *options)
            evict(engine)
        for what in ["One sentence on 1.1M pairs against 10,000, from the disk", "  the same from the system's cache"]:
            few, many = first_sentences(bench, engines)
            measured = f"{many.cpu / few.cpu:.2f} times: {many.cpu:.2f} against {few.cpu:.2f} CPU s"
            report(what, measured, "≤ 1.5", many.cpu <= 1.5 * few.cpu, kind)
        report("  its peak memory", f"{many.megabytes:.0f} MB", "< 400 MB", many.megabytes < 400, kind)


def merging(bench: Bench) -> None:
    """It takes the engines that `million` has kept. Real pairs are joined two by two, so that they are new."""
    sides, files = [lines(path) for path in bench.corpora[2].split("full")], [bench.work / "en", bench.work / "fr"]
    for file, side in zip(files, sides, strict=True):
        write_lines(file, [f"{side[at]} {side[-at]}" for at in range(1, LEARNED + 500)])
    for kind, options in KINDS.items():
        kept, engine = bench.kept / f"large-{kind}", bench.work / f"merged-{kind}"
        if not kept.exists():
            built(bench, kept.name, sides, *options)
        shutil.copytree(kept, engine)
        usage = lichen("--threads", 1, "learn", engine, "--parallel", *files)
        if json.loads((engine / "manifest.json").read_text())["recent"] > 0:
            raise SystemExit("the pairs were not merged")
        report(
            f"Learning and merging {LEARNED:,} pairs", f"{usage.cpu:.0f} CPU s, {usage.megabytes:.0f} MB", column=kind
        )
        shutil.rmtree(engine)


def many_engines(bench: Bench) -> None:
    """Each engine has its own pairs. It translates a few sentences, and then rests before the server is measured."""
    sides = [lines(path) for path in bench.corpora[2].split("full")]
    texts = lines(bench.corpora[2].split("test")[0])[:5]
    engines = []
    for number in range(ENGINES):
        own = [side[number * PAIRS_EACH :][:PAIRS_EACH] for side in sides]
        engines.append(built(bench, f"served-{number}", own, *KINDS["guided"])[0])

    async def ask(client: Client, names: list[str]) -> None:
        for name in names:
            await client.send("/api/translate", json.dumps({"engine": name, "texts": texts}).encode())

    found = []
    for served in [engines[:1], engines]:
        with serving(*served) as server:
            asyncio.run(ask(Client(server), [engine.name for engine in served]))
            threads = int(subprocess.check_output(["ps", "-o", "nlwp=", "-p", str(server.process.pid)]))
            time.sleep(IDLE_SECONDS)
            found.append((server.megabytes(), threads))
    (one, few), (all_of_them, many) = found
    measured = f"{all_of_them / one:.2f} times: {all_of_them:.0f} against {one:.0f} MB"
    report(f"{ENGINES} idle engines served, against one", measured, "< 1.5", all_of_them < 1.5 * one)
    report("  the threads", f"{many} against {few}", "no more", many <= few)
    across_engines(bench, engines[:AT_ONCE])


def across_engines(bench: Bench, engines: list[Path]) -> None:
    """Each client sends single sentences to an engine of its own."""
    texts = lines(bench.corpora[2].split("test")[0])[:10]

    async def ask(client: Client, engine: Path) -> None:
        for text in texts:
            await client.send("/api/translate", json.dumps({"engine": engine.name, "texts": [text]}).encode())

    async def seconds(clients: list[Client], group: int) -> float:
        began, work = time.monotonic(), list(zip(clients, engines, strict=True))
        for first in range(0, len(work), group):
            await asyncio.gather(*(ask(*one) for one in work[first : first + group]))
        return time.monotonic() - began

    with serving(*engines) as server:
        apart, together = (asyncio.run(seconds([Client(server) for _ in engines], group)) for group in [2, AT_ONCE])
    report(f"Sentences for {AT_ONCE} engines at once, against two at a time", f"{apart / together:.2f} times as fast")
