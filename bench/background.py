"""What guided decoding gains from other projects' translations, and from a larger base."""

import gzip
import random
from dataclasses import dataclass
from pathlib import Path
from statistics import mean

import polib
import sacrebleu
from harness import BASE, Argument, Bench, Catalogue, bleu, lichen, lines, report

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


# The result of `usual` for each catalogue that has had it.
USUAL: dict[str, Result] = {}


def panel(bench: Bench) -> list[Catalogue]:
    return [Catalogue(bench.data / "l10n" / name) for name in PANEL]


def translated(bench: Bench, catalogue: Catalogue, *options: Argument) -> Result:
    source, reference = catalogue.split("test")
    output = bench.work / "output"
    usage = lichen("translate", "--from", "en", "--to", catalogue.language, *options, source, "-o", output)
    return Result(bleu(output, reference), sacrebleu.corpus_chrf(lines(output), [lines(reference)]).score, usage.cpu)


def usual(bench: Bench, catalogue: Catalogue) -> Result:
    """t5-small with the whole memory, translated once in a run."""
    if catalogue.name not in USUAL:
        USUAL[catalogue.name] = translated(bench, catalogue, "--base", BASE, "--memory", catalogue.memory)
    return USUAL[catalogue.name]


def background_of(bench: Bench, catalogue: Catalogue) -> list[Argument]:
    return ["--background", bench.data / f"background/libreoffice-{catalogue.language}.po.gz"]


def sampled(bench: Bench, catalogue: Catalogue) -> Path:
    """A seeded sample of the memory's entries, as a catalogue."""
    sample = polib.POFile()
    sample.metadata = polib.pofile(gzip.decompress(catalogue.memory.read_bytes()).decode()).metadata
    sample.extend(random.Random(0).sample(catalogue.entries(), FEW_PAIRS))
    sample.save(str(bench.work / "sample.po"))
    return bench.work / "sample.po"


def whole_memory(bench: Bench) -> None:
    gains = []
    for catalogue in panel(bench):
        without = usual(bench, catalogue)
        beside = translated(
            bench, catalogue, "--base", BASE, "--memory", catalogue.memory, *background_of(bench, catalogue)
        )
        gains.append(beside.bleu - without.bleu)
        measured = f"{beside.bleu:.1f} against {without.bleu:.1f}"
        report(catalogue.name, measured, column="Whole memory, BLEU")
    report("The mean gain", f"{mean(gains):+.2f}", "≥ 1", mean(gains) >= 1, "Whole memory, BLEU")
    report("The least gain", f"{min(gains):+.2f}", "≥ −0.3", min(gains) >= -0.3, "Whole memory, BLEU")


def little_memory(bench: Bench, column: str, has_memory: bool, target: float) -> None:
    gains = []
    for catalogue in panel(bench):
        options: list[Argument] = ["--base", BASE]
        options += ["--memory", sampled(bench, catalogue)] if has_memory else []
        without = translated(bench, catalogue, *options)
        beside = translated(bench, catalogue, *options, *background_of(bench, catalogue))
        gains.append(beside.chrf - without.chrf)
        report(catalogue.name, f"{beside.chrf:.1f} against {without.chrf:.1f}", column=column)
    report("The mean gain", f"{mean(gains):+.2f}", f"≥ {target}", mean(gains) >= target, column)


def guided(bench: Bench) -> None:
    whole_memory(bench)
    little_memory(bench, f"{FEW_PAIRS} pairs, chrF", True, 4)


def no_memory(bench: Bench) -> None:
    little_memory(bench, "No memory, chrF", False, 6)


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
