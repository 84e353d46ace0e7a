"""How fast Lichen is, beside its peers. Run it on an idle machine."""

import asyncio
import os
import subprocess
import sys
import time
from pathlib import Path
from statistics import median

from background import panel
from harness import BASE, LICHEN, PEERS, Argument, Bench, Usage, bleu, compare, lichen, lines, report, run
from server import Client, serving

NEURAL = ["--from", "en", "--to", "de", "--base", BASE, "--method", "neural"]
# CTranslate2 has kernels of its own, and takes its products from oneDNN or MKL.
AVX2 = dict.fromkeys(["LICHEN_ISA", "CT2_FORCE_CPU_ISA", "ONEDNN_MAX_CPU_ISA", "MKL_ENABLE_INSTRUCTIONS"], "AVX2")


def converted(bench: Bench) -> Path:
    model = bench.kept / "ctranslate2"
    if not model.exists():
        run(sys.executable, PEERS, "convert", model)
    return model


def ctranslate2(
    bench: Bench, source: Path, batch: int, variables: dict[str, str] | None = None, language: str = "de"
) -> Usage:
    files = [converted(bench), source, bench.work / "theirs"]
    command = [sys.executable, PEERS, "translate", *files, batch, "int8", language]
    return run(*map(str, command), variables=variables)


def translate(source: Path, output: Path, threads: int, *options: Argument) -> Usage:
    return lichen("--threads", threads, "translate", *options, source, "-o", output)


def scaling(what: str, one: Usage, source: Path, output: Path, *options: Argument) -> None:
    """`output` holds what one thread wrote."""
    expected = output.read_bytes()
    ratio = one.wall / translate(source, output, 2, *options).wall
    same = output.read_bytes() == expected
    measured = f"{ratio:.2f} times, {'same' if same else 'other'} output"
    report(f"Two threads against one, {what}", measured, "≥ 1.8", ratio >= 1.8 and same)


def report_bleu(bench: Bench) -> None:
    ours, theirs = (bleu(bench.work / name, bench.captions[1]) for name in ["output", "theirs"])
    report("  BLEU", f"{ours:.2f} against {theirs:.2f}", "within 0.5", ours >= theirs - 0.5)


def decoding(bench: Bench) -> None:
    source, output = bench.captions[0], bench.work / "output"
    # The first opening of a base packs its weights, as the peer's converter does.
    bench.engine(catalogue := bench.catalogues[0])
    theirs, ours = ctranslate2(bench, source, 32), translate(source, output, 1, *NEURAL)
    compare("`neural` against CTranslate2, multi30k", ours, theirs, 2)
    report_bleu(bench)
    scaling("`neural`", ours, source, output, *NEURAL)
    singly = translate(source, output, 1, *NEURAL, "--batch", 1)
    compare("`neural` against CTranslate2, one sentence at a time", singly, ctranslate2(bench, source, 1), 2)

    guided, test = ["--engine", str(bench.engine(catalogue)), "--method", "guided"], catalogue.split("test")[0]
    compare("`guided` against CTranslate2, multi30k", translate(source, output, 1, *guided), theirs, 2.2)
    ours = translate(test, output, 1, *guided)
    compare(f"`guided` against CTranslate2, {catalogue.name}", ours, ctranslate2(bench, test, 32), 3.5)
    scaling("`guided`", ours, test, output, *guided)


def avx2(bench: Bench) -> None:
    source, output = bench.captions[0], bench.work / "output"
    command: list[Argument] = [LICHEN, "--quiet", "--threads", 1, "translate", *NEURAL, "-o", output]
    run(*command, os.devnull, variables=AVX2)
    ours, theirs = run(*command, source, variables=AVX2), ctranslate2(bench, source, 32, AVX2)
    compare("`neural` against CTranslate2, both held to AVX2", ours, theirs, 1.3)
    report_bleu(bench)
    test, engine = bench.catalogues[0].split("test")[0], bench.engine(bench.catalogues[0])
    ours = run(LICHEN, "--quiet", "--threads", 1, "translate", "--engine", engine, test, "-o", output, variables=AVX2)
    what = f"`guided` against CTranslate2, {engine.name}, both held to AVX2"
    compare(what, ours, ctranslate2(bench, test, 32, AVX2), 2.5)


def main_job(bench: Bench) -> None:
    """One command with default settings, from the memory's file to the written translations."""
    converted(bench)
    for catalogue in panel(bench):
        source = catalogue.split("test")[0]
        ours = translate(source, bench.work / "output", 1, *catalogue.recipe)
        theirs = ctranslate2(bench, source, 32, language=catalogue.language)
        compare(f"Counting and drafting against CTranslate2, {catalogue.name}", ours, theirs, 2.5, plot="")


def one_sentence(bench: Bench) -> None:
    """Wall time for 100 requests to the server, each sent when the last is answered."""
    catalogue = bench.catalogues[0]
    texts, engine = lines(catalogue.split("test")[0])[:100], bench.engine(catalogue)

    async def wall(client: Client) -> float:
        await client.translate(["The first request opens the engine."])
        began = time.perf_counter()
        for text in texts:
            await client.translate([text])
        return time.perf_counter() - began

    times = []
    for threads in [1, 2]:
        with serving(engine, f"--threads={threads}") as server:
            times.append(1000 * asyncio.run(wall(Client(server))) / len(texts))
    measured = f"{times[0] / times[1]:.2f} times: {times[1]:.0f} against {times[0]:.0f} ms"
    report("One guided sentence, two cores against one", measured, "≥ 1.4", times[0] >= 1.4 * times[1])


def first_answer(command: list[Argument], text: str) -> float:
    began, pipe = time.perf_counter(), subprocess.PIPE
    with subprocess.Popen(list(map(str, command)), stdin=pipe, stdout=pipe, encoding="utf-8") as process:
        assert process.stdin and process.stdout
        print(text, file=process.stdin)
        process.stdin.close()
        if not process.stdout.readline().strip():
            sys.exit(f"failed: {command!r}")
        return time.perf_counter() - began


def starting(bench: Bench) -> None:
    """The median wall time from starting a process to reading its translation of one line."""
    catalogue, peer = bench.catalogues[0], [sys.executable, PEERS, "translate", converted(bench)]
    commands: list[list[Argument]] = [
        [LICHEN, "--quiet", "translate", "--engine", bench.engine(catalogue)],
        [*map(str, peer), "/dev/stdin", "/dev/stdout", 1],
    ]
    texts = lines(catalogue.split("test")[0])[:21]
    times = [[first_answer(command, text) for command in commands] for text in texts]
    ours, theirs = map(median, zip(*times, strict=True))
    measured = f"{theirs / ours:.2f} times: {1000 * ours:.0f} against {1000 * theirs:.0f} ms"
    report("Start to first translation, against CTranslate2", measured, "> 3", theirs > 3 * ours, plot="speed")


def building(bench: Bench) -> None:
    catalogue = bench.catalogues[0]
    epoch = float(subprocess.check_output([sys.executable, PEERS, "epoch", catalogue.folder]))
    # The targets are 28 and 3 s where an epoch takes 564.
    for gate, share in [("refined", 20), ("shipped", 188)]:
        usage = lichen("--threads", 1, "build", bench.work / gate, *catalogue.recipe, "--gate", gate)
        what = f"`build --gate {gate}` against an epoch of fine-tuning"
        compare(what, usage, Usage(epoch, epoch, 0), share, plot="")
