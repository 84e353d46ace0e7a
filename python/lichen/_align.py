"""Word alignment, of text that is split at spaces."""

import itertools
import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Self, overload

from lichen import _lichen
from lichen._command import Option
from lichen._inputs import File, Scratch, Text, batches, lines
from lichen._model import Model

PAIRS_FOR_A_THREAD = 8192


@dataclass(frozen=True, slots=True)
class Alignment:
    """One pair's links. A notebook shows them as a grid, and `str` gives Pharaoh's `0-0 1-2`."""

    source: str
    target: str
    links: list[tuple[int, int]]
    """The positions of a source word and a target word, from 0."""

    def __str__(self) -> str:
        return " ".join(f"{source}-{target}" for source, target in self.links)

    def _repr_svg_(self) -> str:
        return _lichen.draw_links(self.source, self.target, self.links)


class Aligner(Model):
    """Links the words of a sentence to those of its translation."""

    def __init__(self, path: File) -> None:
        """Opens what `save` or `lichen align --save` wrote."""
        super().__init__(path)
        self._native = _lichen.Aligner(self._path)

    @classmethod
    def train(cls, source: Text, target: Text, path: File | None = None, **options: Option) -> Self:
        """From two texts that translate each other line for line. The options are those of `lichen align`."""
        with Scratch() as scratch:
            words = ["align", scratch.text("source", source), scratch.text("target", target), "--save"]
            return cls._made(words, path, {"output": scratch.path("links"), **options}, scratch)[0]

    @overload
    def align(self, source: str, target: str, *, symmetrize: str = ...) -> Alignment: ...  # type: ignore[overload-overlap]
    @overload
    def align(
        self,
        source: Iterable[str] | os.PathLike[str],
        target: Iterable[str] | os.PathLike[str],
        *,
        symmetrize: str = ...,
    ) -> list[Alignment]: ...
    def align(self, source: Text, target: Text, *, symmetrize: str = "posterior") -> Alignment | list[Alignment]:
        """One pair of sentences, or each line of two lists or of the files at two Paths."""
        if isinstance(source, str) and isinstance(target, str):
            return self.align([source], [target], symmetrize=symmetrize)[0]
        if isinstance(source, str) or isinstance(target, str):
            raise TypeError("one side is a sentence and the other is not; give two of a kind")
        found: list[Alignment] = []
        for batch in batches(_paired(source, target), PAIRS_FOR_A_THREAD):
            links = self._native.align(batch, symmetrize)
            found += [Alignment(*pair, own) for pair, own in zip(batch, links, strict=True)]
        return found


def _paired(sources: Text, targets: Text) -> Iterator[tuple[str, str]]:
    for count, (source, target) in enumerate(itertools.zip_longest(lines("source", sources), lines("target", targets))):
        if source is None or target is None:
            side = "source" if source is None else "target"
            raise ValueError(f"the {side} ends after {count} lines, and the other goes on; give each line its partner")
        yield source, target
