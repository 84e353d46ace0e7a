"""What a memory with misaligned pairs costs."""

import random
from collections.abc import Callable
from pathlib import Path
from statistics import mean

import polib
from harness import BASE, Bench, Catalogue, report

SHARE = 0.1
RUN = 10

# Given the number of rows, says for some of them which other row's translation they get.
Damage = Callable[[int], dict[int, int]]


def slipped(rows: int) -> dict[int, int]:
    starts = random.Random(1).sample(range(0, rows - RUN, RUN + 1), int(SHARE * rows / RUN))
    return {start + offset: start + offset + 1 for start in starts for offset in range(RUN)}


def shuffled(rows: int) -> dict[int, int]:
    chosen = random.Random(1).sample(range(rows), int(SHARE * rows))
    return dict(zip(chosen, chosen[1:] + chosen[:1], strict=True))


def damaged(catalogue: Catalogue, damage: Damage, path: Path) -> Path:
    written = polib.POFile()
    written.metadata = {"Content-Type": "text/plain; charset=UTF-8", "Language": catalogue.language}
    written.extend(catalogue.entries())
    plain = [entry for entry in written if not entry.msgid_plural]
    translations = [entry.msgstr for entry in plain]
    for row, other in damage(len(plain)).items():
        plain[row].msgstr = translations[other]
    written.save(str(path))
    return path


def losses(bench: Bench) -> None:
    def scored(catalogue: Catalogue, memory: Path) -> float:
        options = ["--from", "en", "--to", catalogue.language, "--base", BASE]
        return bench.translated_bleu(catalogue.split("test"), *options, "--memory", memory)

    clean = [scored(one, one.memory) for one in bench.catalogues]
    for column, damage in [("Slipped", slipped), ("Shuffled", shuffled)]:
        found = [scored(one, damaged(one, damage, bench.work / "damaged.po")) for one in bench.catalogues]
        for catalogue, own, best in zip(bench.catalogues, found, clean, strict=True):
            report(catalogue.name, f"{own:.1f} against {best:.1f}", column=column)
        loss = mean(clean) - mean(found)
        report("The mean loss of BLEU", f"{loss:.1f}", "≤ 0.5", loss <= 0.5, column)
