"""Scores of translations, and of word links."""

import os
from collections.abc import Iterable, Sized
from dataclasses import dataclass, field

from lichen import _lichen
from lichen._align import Alignment
from lichen._inputs import File, Text, existing, lines, strings

Links = File | Iterable[Alignment | Iterable[tuple[int, int]]]


@dataclass(frozen=True, slots=True)
class Score:
    """`str` gives the line that `lichen score` prints."""

    value: float
    """From 0 to 100."""
    signature: str
    """The settings that two scores must share to be compared."""
    _line: str = field(repr=False)

    def __float__(self) -> float:
        return self.value

    def __str__(self) -> str:
        return self._line


def bleu(hypotheses: Text, reference: Text, *more: Text, tokenize: str = "13a") -> Score:
    """As sacreBLEU defines it. Each argument is a file or its lines. `tokenize` is 13a, char or none."""
    return Score(*_lichen.bleu(*_read(hypotheses, [reference, *more]), tokenize))


def chrf(hypotheses: Text, reference: Text, *more: Text, words: bool = False) -> Score:
    """As sacreBLEU defines it. Each argument is a file or its lines. With `words` it is chrF++."""
    return Score(*_lichen.chrf(*_read(hypotheses, [reference, *more]), words))


def aer(found: Links, gold: Links) -> dict[str, float]:
    """`aer`, `precision` and `recall`, in per cent. Each side is a file of Pharaoh's lines, or each pair's links."""
    own, right = _links(found), _links(gold)
    _check_lengths(own, right)
    return dict(zip(["aer", "precision", "recall"], _lichen.aer(own, right), strict=True))


def _read(hypotheses: Text, references: list[Text]) -> tuple[list[str], list[list[str]]]:
    def texts(name: str, text: Text) -> list[str]:
        # A translation may have line breaks.
        return list(lines(name, text) if isinstance(text, str | os.PathLike) else strings(name, text))

    own, others = texts("hypotheses", hypotheses), [texts("reference", one) for one in references]
    _check_lengths(own, *others)
    return own, others


def _links(links: Links) -> list[list[tuple[Iterable[int], bool]]]:
    if isinstance(links, str | os.PathLike):
        return _lichen.read_links(existing(links))
    each = (one.links if isinstance(one, Alignment) else one for one in links)
    return [[(link, True) for link in sorted(set(map(tuple, one)))] for one in each]


def _check_lengths(own: Sized, *references: Sized) -> None:
    for reference in references:
        if len(reference) != len(own):
            raise ValueError(
                f"there are {len(own)} lines to score, and a reference has {len(reference)}; give each its own"
            )
    if not own:
        raise ValueError("there is nothing to score; give a line for each sentence")
