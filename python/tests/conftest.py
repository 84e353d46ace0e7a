"""The tests run against the installed wheel. Their truth is a made-up language whose rules are known."""

import itertools
import random
import subprocess
import sysconfig
from collections.abc import Iterable
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
COMMAND = Path(sysconfig.get_path("scripts"), "lichen")
# A tiny network with random weights.
BASE = ROOT / "crates/neural/tests/fixtures/t5"

ADJECTIVES = {"red": "roja", "small": "piko", "old": "vetu", "green": "verda"}
NOUNS = {"cat": "mishi", "dog": "hundo", "bird": "avi", "horse": "kavalo", "fox": "zoru"}
VERBS = {"sleeps": "dormu", "sings": "kantu", "runs": "kuru"}


def pairs() -> list[tuple[str, str]]:
    """Every sentence of the language, in which the adjective follows the noun."""
    found = [
        (f"the {adjective} {noun} {verb}", f"la {NOUNS[noun]} {ADJECTIVES[adjective]} {VERBS[verb]}")
        for adjective, noun, verb in itertools.product(ADJECTIVES, NOUNS, VERBS)
    ]
    random.Random(0).shuffle(found)
    return found


SOURCES, TARGETS = [pair[0] for pair in pairs()], [pair[1] for pair in pairs()]


def written(name: str, lines: Iterable[str]) -> Path:
    Path(name).write_text("".join(f"{line}\n" for line in lines), encoding="utf-8")
    return Path(name)


def command(*words: str | Path) -> str:
    return subprocess.check_output([COMMAND, "--quiet", *words], encoding="utf-8")


@pytest.fixture(autouse=True)
def desk(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    monkeypatch.delenv("RUST_LOG", raising=False)
