"""What the parts of the benchmark share: the data, timed commands, scores and the report."""

import gzip
import os
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import polib
import sacrebleu

ROOT = Path(__file__).resolve().parent.parent
LICHEN = ROOT / "target/release/lichen"
BASE = "google-t5/t5-small"
CATALOGUES = ["postgresql-de", "gimp-de", "git-fr"]

Argument = str | int | Path


@dataclass(frozen=True)
class Usage:
    cpu: float
    wall: float
    megabytes: float


def run(*command: Argument) -> Usage:
    """Runs a command in a process of its own, so that loading counts. Linux gives its peak memory in KiB."""
    start = time.perf_counter()
    process = subprocess.Popen([str(part) for part in command])
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode:
        sys.exit(f"failed: {process.args!r}")
    return Usage(usage.ru_utime + usage.ru_stime, time.perf_counter() - start, usage.ru_maxrss * 1024 / 1e6)


def lichen(*arguments: Argument) -> Usage:
    return run(LICHEN, "--quiet", *arguments)


def lines(path: Path) -> list[str]:
    return path.read_text(encoding="utf-8").removesuffix("\n").split("\n")


def bleu(output: Path, reference: Path) -> float:
    return float(sacrebleu.corpus_bleu(lines(output), [lines(reference)]).score)


def report(what: str, measured: str, target: str = "", met: bool | None = None) -> None:
    verdict = {None: "", True: "met", False: "MISSED"}[met]
    print(f"{what:<62} {measured:<44} {target:<14} {verdict}".rstrip())


@dataclass(frozen=True)
class Catalogue:
    """A project's last release, its next one, and the next one's lines with their translations."""

    folder: Path

    @property
    def name(self) -> str:
        return self.folder.name

    @property
    def language(self) -> str:
        return self.name.rpartition("-")[2]

    @property
    def memory(self) -> Path:
        return self.folder / "memory.po.gz"

    @property
    def recipe(self) -> list[Argument]:
        return ["--from", "en", "--to", self.language, "--base", BASE, "--memory", self.memory]

    def split(self, name: str) -> tuple[Path, Path]:
        return self.folder / f"{name}.en", self.folder / f"{name}.{self.language}"

    def entries(self) -> Any:
        return polib.pofile(gzip.decompress(self.memory.read_bytes()).decode()).translated_entries()


@dataclass(frozen=True)
class Bench:
    data: Path
    work: Path

    @property
    def catalogues(self) -> list[Catalogue]:
        return [Catalogue(self.data / "l10n" / name) for name in CATALOGUES]

    @property
    def captions(self) -> tuple[Path, Path]:
        return self.data / "multi30k/test.en", self.data / "multi30k/test.de"

    def engine(self, catalogue: Catalogue) -> Path:
        """With the default options, built once in a run."""
        folder = self.work / catalogue.name
        if not folder.exists():
            lichen("build", folder, *catalogue.recipe)
        return folder

    def translated_bleu(self, split: tuple[Path, Path], *options: Argument) -> float:
        lichen("translate", *options, split[0], "-o", self.work / "output")
        return bleu(self.work / "output", split[1])
