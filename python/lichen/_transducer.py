"""Transducers, which rewrite strings that keep their order."""

import json
import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Self, overload

from lichen import _command, _lichen
from lichen._command import Option
from lichen._inputs import File, Pairs, Scratch, batches, bounded, existing, lines, named, pairs, strings
from lichen._model import Model

TEXTS_FOR_A_THREAD = 200
LONGEST_LIST = 1000


@dataclass(frozen=True, slots=True)
class Transduction:
    """One output for an input."""

    text: str
    score: float
    """The log weight of its best path, with the scorers' part."""
    probability: float
    """Given the input, summed over its paths. The scorers have no part in it."""


class Transducer(Model):
    """Transliterates, pronounces, lemmatises or respells a word."""

    def __init__(self, path: File, *, scorers: Iterable[tuple[File, float]] = ()) -> None:
        """Each scorer is a language model of the output's symbols, with its weight in the search."""
        super().__init__(path)
        self._scorers = list(scorers)
        if not all(0 < weight <= 1e9 for _, weight in self._scorers):
            raise ValueError("a scorer's weight must be above 0, and at most 1e9")
        self._native = _lichen.Transducer(self._path, [(existing(model), weight) for model, weight in self._scorers])
        self._settings = {"scorers": self._scorers}

    @classmethod
    def train(
        cls, examples: File | Pairs, path: File | None = None, *, dev: File | Pairs | None = None, **options: Option
    ) -> Self:
        """From a table, a dict or `(input, output)`. The options are those of `lichen transduce train`."""
        with Scratch() as scratch:
            options["dev"] = None if dev is None else _table("dev", dev, scratch)
            words = ["transduce", "train", _table("examples", examples, scratch), "-o"]
            if options.get("minutes") or options.get("epochs"):
                return cls._trained(words, path, options, scratch)
            return cls._made(words, path, options, scratch)[0]

    @classmethod
    def from_openfst(cls, text: File, path: File | None = None, **options: Option) -> Self:
        """From a file in OpenFst's text format. The options are those of `lichen transduce import`."""
        with Scratch() as scratch:
            return cls._made(["transduce", "import", existing(text), "-o"], path, options, scratch)[0]

    def export(self, path: File, **options: Option) -> None:
        """In OpenFst's text format. The options are those of `lichen transduce export`."""
        with Scratch() as scratch:
            _command.run(["transduce", "export", os.fspath(self), "-o", named(path)], options, scratch)

    @overload
    def transduce(self, text: str) -> str | None: ...  # type: ignore[overload-overlap]
    @overload
    def transduce(self, text: Iterable[str] | os.PathLike[str]) -> Sequence[str | None]: ...
    def transduce(self, text: str | Iterable[str] | os.PathLike[str]) -> str | None | Sequence[str | None]:
        """One input, each of a list, or each line of the file at a Path. None where there is no output."""
        if isinstance(text, str):
            return self.transduce([text])[0]
        texts = lines("text", text) if isinstance(text, os.PathLike) else strings("text", text)
        found = (one for batch in batches(texts, TEXTS_FOR_A_THREAD) for one in self._native.transduce(batch, 1, False))
        return [outputs[0][0] if outputs else None for outputs in found]

    def alternatives(self, text: str, count: int = 5) -> list[Transduction]:
        """Distinct outputs, best first."""
        [found] = self._native.transduce([text], bounded("count", count, LONGEST_LIST), True)
        return [Transduction(output, score, probability or 0.0) for output, score, probability in found]

    def evaluate(self, examples: File | Pairs, *, n_best: int = 1) -> dict[str, Any]:
        """What `lichen transduce eval --json` prints, such as the `word_error` in per cent."""
        with Scratch() as scratch:
            count = bounded("n_best", n_best, LONGEST_LIST)
            return dict(json.loads(self._native.evaluate(_table("examples", examples, scratch), count)))


def _table(name: str, examples: File | Pairs, scratch: Scratch) -> str:
    if isinstance(examples, str | os.PathLike):
        return existing(examples)
    return scratch.table(name, ("input", "output"), pairs(name, examples))
