"""What guided decoding gains from other projects' translations, and from a larger base."""

import gzip
import random
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from statistics import mean

import polib
import sacrebleu
from harness import BASE, Argument, Bench, Catalogue, bleu, lichen, lines, report
from wording import own_wording

PANEL = [
    "postgresql-de",
    "gimp-de",
    "darktable-de",
    "gnomesettings-de",
    "git-fr",
    "kdenlive-fr",
    "utillinux-fr",
    "pydocs-fr",
]
FEW_PAIRS = 300


@dataclass(frozen=True)
class Result:
    bleu: float
    chrf: float
    cpu: float
    lines: list[str]


# The result of `usual` for each catalogue that has had it.
USUAL: dict[str, Result] = {}


def panel(bench: Bench) -> list[Catalogue]:
    return [Catalogue(bench.data / "l10n" / name) for name in PANEL]


def translated(bench: Bench, catalogue: Catalogue, *options: Argument) -> Result:
    source, reference = catalogue.split("test")
    output = bench.work / "output"
    usage = lichen("translate", "--from", "en", "--to", catalogue.language, *options, source, "-o", output)
    chrf = sacrebleu.corpus_chrf(lines(output), [lines(reference)]).score
    return Result(bleu(output, reference), chrf, usage.cpu, lines(output))


def usual(bench: Bench, catalogue: Catalogue) -> Result:
    """t5-small with the whole memory, translated once in a run."""
    if catalogue.name not in USUAL:
        USUAL[catalogue.name] = translated(bench, catalogue, "--base", BASE, "--memory", catalogue.memory)
    return USUAL[catalogue.name]


def background_of(bench: Bench, catalogue: Catalogue) -> Path:
    return bench.data / f"background/libreoffice-{catalogue.language}.po.gz"


def sampled(bench: Bench, catalogue: Catalogue) -> Path:
    """A seeded sample of the memory's entries, as a catalogue."""
    sample = polib.POFile()
    sample.metadata = polib.pofile(gzip.decompress(catalogue.memory.read_bytes()).decode()).metadata
    sample.extend(random.Random(0).sample(catalogue.entries(), FEW_PAIRS))
    sample.save(str(bench.work / "sample.po"))
    return bench.work / "sample.po"


def compared(bench: Bench, memory_of: Callable[[Catalogue], Path | None], column: str, target: float) -> list[float]:
    """Reports each project's score with the background and without, and returns the gains."""
    gains, wording = [], []
    for catalogue in panel(bench):
        memory, background = memory_of(catalogue), background_of(bench, catalogue)
        options: list[Argument] = ["--base", BASE, "--memory", memory] if memory else ["--base", BASE]
        without = usual(bench, catalogue) if memory == catalogue.memory else translated(bench, catalogue, *options)
        beside = translated(bench, catalogue, *options, "--background", background)
        scores = [one.bleu if column.endswith("BLEU") else one.chrf for one in [beside, without]]
        gains.append(scores[0] - scores[1])
        report(catalogue.name, f"{scores[0]:.1f} against {scores[1]:.1f}", column=column)
        if memory:
            sources = lines(catalogue.split("test")[0])
            wording.append(own_wording(memory, background, sources, [beside.lines, without.lines]))
    report("The mean gain", f"{mean(gains):+.2f}", f"≥ {target}", mean(gains) >= target, column)
    if wording:
        counts = [sum(of_projects) for of_projects in zip(*wording, strict=True)]
        report("Disputed words in the team's wording", "{} against {}, of {}".format(*counts), column=column)
    return gains


def guided(bench: Bench) -> None:
    column = "Whole memory, BLEU"
    least = min(compared(bench, lambda catalogue: catalogue.memory, column, 1))
    report("The least gain", f"{least:+.2f}", "≥ −0.3", least >= -0.3, column)
    compared(bench, lambda catalogue: sampled(bench, catalogue), f"{FEW_PAIRS} pairs, chrF", 4)


def no_memory(bench: Bench) -> None:
    compared(bench, lambda _: None, "No memory, chrF", 6)


def best(bench: Bench) -> None:
    """Where OPUS-MT cannot be had, `best` is t5-base and the default is t5-small."""
    pairs = [
        (translated(bench, one, "--base", "best", "--memory", one.memory), usual(bench, one)) for one in panel(bench)
    ]
    for name, (large, small) in zip(PANEL, pairs, strict=True):
        report(name, f"{large.bleu:.1f} against {small.bleu:.1f}")
    gain = mean(large.bleu - small.bleu for large, small in pairs)
    report("The mean gain", f"{gain:+.2f}", "≥ 2", gain >= 2)
    ratio = sum(large.cpu for large, _ in pairs) / sum(small.cpu for _, small in pairs)
    report("CPU time of the whole command", f"{ratio:.1f} times")
