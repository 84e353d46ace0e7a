"""What the parts of the benchmark share: the data, timed commands, scores and the report."""

import gzip
import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import polib
import sacrebleu
from figures import Figure

ROOT = Path(__file__).resolve().parent.parent
LICHEN = ROOT / "target/release/lichen"
PEERS = ROOT / "bench/peers.py"
EFLOMAL = Path(sys.executable).with_name("eflomal-align")
BASE = "google-t5/t5-small"
CATALOGUES = ["postgresql-de", "gimp-de", "git-fr"]

Argument = str | float | Path

# By the part that is running.
REPORTED: list[Figure] = []


class MissingPeerError(Exception):
    """Names the option that gives its path."""


@dataclass(frozen=True)
class Usage:
    cpu: float
    wall: float
    megabytes: float


def run(*command: Argument, variables: dict[str, str] | None = None) -> Usage:
    """Runs a command in a process of its own, so that loading counts. GNU time measures it and its children."""
    with tempfile.NamedTemporaryFile("r") as measured:
        timed = ["time", "--format", "%U %S %e %M", "--output", measured.name, *map(str, command)]
        if subprocess.run(timed, env=os.environ | (variables or {})).returncode:
            sys.exit(f"failed: {command!r}")
        user, system, wall, kibibytes = map(float, measured.read().split())
    return Usage(user + system, wall, kibibytes * 1024 / 1e6)


def lichen(*arguments: Argument) -> Usage:
    return run(LICHEN, "--quiet", *arguments)


def seconds(*command: Argument) -> float:
    """Wall time, for what is too quick for GNU time."""
    began = time.perf_counter()
    subprocess.run(list(map(str, command)), check=True, stdout=subprocess.DEVNULL)
    return time.perf_counter() - began


def lichen_json(*arguments: Argument) -> Any:
    return json.loads(subprocess.check_output([LICHEN, "--quiet", *map(str, arguments), "--json"]))


def lines(path: Path) -> list[str]:
    data = gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()
    return data.decode().removesuffix("\n").split("\n")


def write_lines(path: Path, texts: Iterable[str]) -> None:
    path.write_text("".join(f"{text}\n" for text in texts), encoding="utf-8")


def bleu(output: Path, reference: Path, tokenize: str = "13a") -> float:
    return float(sacrebleu.corpus_bleu(lines(output), [lines(reference)], tokenize=tokenize, force=True).score)


def report(
    what: str, measured: str, target: str = "", met: bool | None = None, column: str = "", plot: str = ""
) -> None:
    verdict = {None: "", True: "met", False: "missed"}[met]
    REPORTED.append(Figure("", "", what, column, measured, target, verdict, plot))
    print(f"{f'{what}, {column}' if column else what:<72} {measured:<48} {target:<14} {verdict}".rstrip())


@contextmanager
def counted(what: str) -> Iterator[None]:
    """What is reported inside is printed, and the page has only how many met their target."""
    first = len(REPORTED)
    yield
    verdicts, REPORTED[first:] = [one.verdict == "met" for one in REPORTED[first:]], []
    report(what, f"{sum(verdicts)} of {len(verdicts)}", "all", all(verdicts))


def compare(what: str, ours: Usage, theirs: Usage, target: float, column: str = "", plot: str = "speed") -> None:
    ratio, measured = theirs.cpu / ours.cpu, f"{ours.cpu:.1f} against {theirs.cpu:.1f} CPU s"
    measured += f", {ours.megabytes:.0f} against {theirs.megabytes:.0f} MB" * (theirs.megabytes > 0)
    report(what, f"{ratio:.2f} times: {measured}", f"≥ {target}", ratio >= target, column, plot)


@dataclass(frozen=True)
class Corpus:
    folder: Path
    languages: tuple[str, str]
    is_tokenized: bool
    # Moses's. Its default is 6, which is too short for English and Japanese.
    distortion_limit: int = 6
    held_out_prefix: str = ""

    @property
    def name(self) -> str:
        return self.folder.name

    def split(self, name: str) -> list[Path]:
        pattern = f"{self.held_out_prefix}{name}.{{}}" if name in ["dev", "test"] else f"{name}.{{}}.gz"
        return [self.folder / pattern.format(language) for language in self.languages]

    def recipe(self, name: str = "train", with_dev: bool = True) -> list[Argument]:
        dev: list[Argument] = ["--dev", *self.split("dev")] if with_dev else []
        tokenized = ["--tokenized"] if self.is_tokenized else []
        return [
            "--from",
            self.languages[0],
            "--to",
            self.languages[1],
            "--parallel",
            *self.split(name),
            *dev,
            *tokenized,
        ]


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
    # Where the peers' models are made, or found.
    kept: Path
    peers: dict[str, Path | None]
    is_quick: bool
    load_minutes: float = 10

    def minutes(self, usual: float) -> float:
        return max(1, usual / 10) if self.is_quick else usual

    def shortened(self, files: list[Path]) -> list[Path]:
        if not self.is_quick:
            return files
        for file in files:
            write_lines(self.work / f"short-{file.parent.name}-{file.name}", lines(file)[:200])
        return [self.work / f"short-{file.parent.name}-{file.name}" for file in files]

    def peer(self, name: str) -> Path:
        path = self.peers[name]
        if path is None:
            raise MissingPeerError(name)
        return path.resolve()

    @property
    def hansards(self) -> Path:
        return self.data / "align-hansards-enfr"

    @property
    def corpora(self) -> list[Corpus]:
        return [
            Corpus(self.data / "multi30k", ("en", "de"), False),
            Corpus(self.data / "tanaka-enja", ("en", "ja"), True, distortion_limit=12),
            Corpus(self.hansards, ("en", "fr"), True, held_out_prefix="mt-"),
        ]

    @property
    def catalogues(self) -> list[Catalogue]:
        return [Catalogue(self.data / "l10n" / name) for name in CATALOGUES]

    @property
    def captions(self) -> tuple[Path, Path]:
        return self.data / "multi30k/test.en", self.data / "multi30k/test.de"

    def engine(self, catalogue: Catalogue) -> Path:
        """With the refined gate, built once in a run."""
        folder = self.work / catalogue.name
        if not folder.exists():
            lichen("build", folder, *catalogue.recipe, "--gate", "refined")
        return folder

    def translated_bleu(self, split: tuple[Path, Path], *options: Argument) -> float:
        lichen("translate", *options, split[0], "-o", self.work / "output")
        return bleu(self.work / "output", split[1])
