"""Language models and automata. Their text is split at spaces."""

import itertools
import json
from collections.abc import Iterable
from typing import TYPE_CHECKING, Self, overload

from lichen import _command, _lichen
from lichen._command import Option
from lichen._inputs import File, Scratch, Text, batches, bounded, existing, lines, named
from lichen._model import Model

if TYPE_CHECKING:
    import os

    import numpy
    from numpy.typing import NDArray

LINES_FOR_A_THREAD = 1024


class LanguageModel(Model):
    """Counts, a network, a mixture or an automaton. Logarithms are natural."""

    def __init__(self, path: File) -> None:
        """Opens a model's file, or an ARPA file."""
        super().__init__(path)
        self._native = _lichen.LanguageModel(self._path)

    @staticmethod
    def train(
        text: Text, path: File | None = None, *, kind: str = "ngram", dev: Text | None = None, **options: Option
    ) -> "LanguageModel":
        """`kind` is ngram, feedforward, elman, gru or lstm. The options are those of `lichen lm train`."""
        with Scratch() as scratch:
            words = ["lm", "train", scratch.text("text", text), "-o"]
            options |= {"kind": kind, "dev": None if dev is None else scratch.text("dev", dev)}
            if kind.lower() == "ngram":
                return LanguageModel._made(words, path, options, scratch)[0]
            return LanguageModel._trained(words, path, options, scratch)

    @staticmethod
    def mix(models: Iterable[File], path: File | None = None, *, dev: Text, **options: Option) -> "LanguageModel":
        """Weighs models, or their files, to suit `dev`. The options are those of `lichen lm mix`."""
        # A model that was trained with no path has a file only while something refers to it.
        members = list(models)
        with Scratch() as scratch:
            words = ["lm", "mix", *map(existing, members), "-o"]
            return LanguageModel._made(words, path, {**options, "dev": scratch.text("dev", dev)}, scratch)[0]

    @overload
    def score(self, text: str) -> float: ...  # type: ignore[overload-overlap]
    @overload
    def score(self, text: "Iterable[str] | os.PathLike[str]") -> "NDArray[numpy.float64]": ...
    def score(self, text: Text) -> "float | NDArray[numpy.float64]":
        """The log probability of a sentence and its end, or an array with that of each line. A blank line has 0."""
        reading = self._native.reading()
        if isinstance(text, str):
            return reading.score(list(lines("text", [text])))[0]
        import numpy

        found = map(reading.score, batches(lines("text", text), LINES_FOR_A_THREAD))
        return numpy.fromiter(itertools.chain.from_iterable(found), numpy.float64)

    def score_words(self, sentence: str) -> list[tuple[str, float]]:
        """Each word with its log probability, and then `</s>`."""
        return self._native.score_words(*lines("sentence", [sentence]))

    def perplexity(self, text: "str | Iterable[str] | os.PathLike[str]") -> float:
        """Of a sentence, of lines, or of the file at a Path. Unknown words and the sentences' ends count."""
        reading = self._native.reading()
        for batch in batches(lines("text", [text] if isinstance(text, str) else text), LINES_FOR_A_THREAD):
            reading.score(batch)
        if (perplexity := reading.perplexity()) is None:
            raise ValueError("the text has no words; give it a sentence on each line")
        return perplexity

    def next(self, prefix: str = "", top: int = 10) -> list[tuple[str, float]]:
        """The likeliest words after a sentence's beginning, with their probabilities."""
        return self._native.next(prefix, bounded("top", top))

    def sample(self, count: int = 10, *, prefix: str = "", temperature: float = 1.0, seed: int = 0) -> list[str]:
        """Random sentences. A temperature below 1 favours the likelier words."""
        if not 1e-9 <= temperature <= 1e9:
            raise ValueError(f"temperature cannot be {temperature}; give a number from 1e-9 to 1e9")
        return self._native.sample(prefix, bounded("count", count), temperature, seed)

    def neighbors(self, word: str, top: int = 10) -> list[tuple[str, float]]:
        """The words whose vectors in a network are closest to this one's, with the cosines."""
        return self._native.neighbors(word, bounded("top", top))

    def vectors(self) -> "tuple[list[str], NDArray[numpy.float32]]":
        """A network's words, and a matrix with a row for each."""
        import numpy

        words, values = self._native.vectors()
        return words, numpy.frombuffer(values, numpy.float32).reshape(len(words), -1)

    def export(self, path: File) -> None:
        """Writes counts as an ARPA file, or a network's vectors in word2vec's text format."""
        with Scratch() as scratch:
            _command.run(["lm", "export", existing(self), "-o", named(path)], {}, scratch)


class Automaton(LanguageModel):
    """A weighted automaton that mimics a recurrent network. A notebook shows its busiest states."""

    fidelity: dict[str, float] | None = None
    """What `lichen automaton --json` prints, if it was extracted here."""

    def __init__(self, path: File) -> None:
        super().__init__(path)
        self._picture = self._native.picture()
        if self._picture is None:
            raise _lichen.FileError(f"{self._path}: it is not an automaton; open it as a LanguageModel")

    @classmethod
    def extract(
        cls, model: File, text: Text, path: File | None = None, *, dev: Text | None = None, **options: Option
    ) -> Self:
        """From an Elman, GRU or LSTM model as it reads `text`. The options are those of `lichen automaton`."""
        with Scratch() as scratch:
            words = ["automaton", existing(model), scratch.text("text", text), "-o"]
            options |= {"dev": None if dev is None else scratch.text("dev", dev), "json": True}
            automaton, printed = cls._made(words, path, options, scratch)
        automaton.fidelity = json.loads(printed)
        return automaton
