"""Taggers, which label words, and classifiers, which label sentences."""

import json
import numbers
import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Self, overload

from lichen import _lichen
from lichen._command import Option
from lichen._inputs import File, Pairs, Scratch, batches, bounded, existing, lines, pairs, strings
from lichen._model import Model

Tagged = File | Iterable[Iterable[tuple[str, str]]]
Labelled = File | Iterable[tuple[str, str | int]]

SENTENCES_FOR_A_THREAD = 1000
WIDEST_BEAM = 1000


class Tagger(Model):
    """Gives each word a tag, such as its part of speech."""

    def __init__(self, path: File, *, beam: int | None = 4) -> None:
        """With a beam of None, the search is Viterbi's."""
        super().__init__(path)
        self._native = _lichen.Tagger(self._path, None if beam is None else bounded("beam", beam, WIDEST_BEAM))
        self._settings = {"beam": beam}

    @classmethod
    def train(
        cls, sentences: Tagged, path: File | None = None, *, dev: Tagged | None = None, **options: Option
    ) -> Self:
        """From CoNLL-U, or sentences of `(word, tag)`. The options are those of `lichen tag train`."""
        with Scratch() as scratch:
            options["dev"] = None if dev is None else _conllu("dev", dev, scratch)
            return cls._trained(
                ["tag", "train", _conllu("sentences", sentences, scratch), "-o"], path, options, scratch
            )

    def tag(self, sentence: str | Sequence[str]) -> list[tuple[str, str]]:
        """Each word with its tag. The sentence is raw text, or its words."""
        return self.tag_all([sentence])[0]

    def tag_all(self, sentences: Iterable[str | Sequence[str]]) -> list[list[tuple[str, str]]]:
        """`tag` for many sentences, on every thread."""
        if isinstance(sentences, str):
            raise TypeError("this takes a list of sentences; for one, use tag")
        split = (self._native.split(one) if isinstance(one, str) else list(strings("words", one)) for one in sentences)
        found: list[list[tuple[str, str]]] = []
        for batch in batches(split, SENTENCES_FOR_A_THREAD):
            found += [list(zip(*one, strict=True)) for one in zip(batch, self._native.tag(batch), strict=True)]
        return found

    def evaluate(self, sentences: Tagged) -> dict[str, Any]:
        """What `lichen tag eval --json` prints, such as the `accuracy` in per cent."""
        with Scratch() as scratch:
            return dict(json.loads(self._native.evaluate(_conllu("sentences", sentences, scratch))))


def _conllu(name: str, sentences: Tagged, scratch: Scratch) -> str:
    def rows(index: int, sentence: Pairs) -> Iterable[str]:
        for number, (word, tag) in enumerate(pairs(f"{name}[{index}]", sentence), 1):
            if not word.strip() or tag.strip() in ("", "_") or any(mark in word + tag for mark in "\t\r\n"):
                problem = "give a word and a tag other than _, with no tab or line break"
                raise ValueError(f"{name}[{index}][{number - 1}] is {(word, tag)!r:.60}; {problem}")
            yield f"{number}\t{word.strip()}\t_\t{tag.strip()}\t{tag.strip()}\t_\t_\t_\t_\t_"
        yield ""

    if isinstance(sentences, str | os.PathLike):
        return existing(sentences)
    return scratch.text(name, (row for one in enumerate(sentences) for row in rows(*one)))


@dataclass(frozen=True, slots=True)
class Tree:
    """A binary tree over a text. A notebook draws it, and `str` gives `((a b) c)`."""

    words: list[str]
    spans: list[tuple[int, int]]
    """For each inner node, children first, the slice of `words` that it covers."""

    def __str__(self) -> str:
        return _lichen.bracket_tree(self.words, self.spans)

    def _repr_svg_(self) -> str:
        return _lichen.draw_tree(self.words, self.spans)


@dataclass(frozen=True, slots=True)
class Verdict:
    """What a classifier makes of one text."""

    label: str | None
    """None for a blank text."""
    probabilities: dict[str, float]
    """Of every label, likeliest first."""
    rationale: list[str] | None
    """If it was trained with `rationales`, the only words that the verdict rests on."""
    tree: Tree | None = None
    """If it was trained with `encoder="tree"`, the tree that it chose. A notebook draws it."""

    def _repr_svg_(self) -> str | None:
        return None if self.tree is None else self.tree._repr_svg_()


class Classifier(Model):
    """Gives a text one label."""

    def __init__(self, path: File) -> None:
        super().__init__(path)
        self._native = _lichen.Classifier(self._path)

    @classmethod
    def train(
        cls, texts: Labelled, path: File | None = None, *, dev: Labelled | None = None, **options: Option
    ) -> Self:
        """From a table, fastText's format or `(text, label)`. The options are those of `lichen classify train`."""
        with Scratch() as scratch:
            header = str(options.get("text_column") or "text"), str(options.get("label_column") or "label")
            options["dev"] = None if dev is None else _table("dev", dev, header, scratch)
            words = ["classify", "train", _table("texts", texts, header, scratch), "-o"]
            return cls._trained(words, path, options, scratch)

    @overload
    def classify(self, text: str) -> Verdict: ...  # type: ignore[overload-overlap]
    @overload
    def classify(self, text: Iterable[str] | os.PathLike[str]) -> list[Verdict]: ...
    def classify(self, text: str | Iterable[str] | os.PathLike[str]) -> Verdict | list[Verdict]:
        """One text, each of a list, or each line of the file at a Path."""
        if isinstance(text, str):
            return self.classify([text])[0]
        texts = lines("text", text) if isinstance(text, os.PathLike) else strings("text", text)
        found = (one for batch in batches(texts, SENTENCES_FOR_A_THREAD) for one in self._native.classify(batch))
        return [
            Verdict(labels[0][0] if labels else None, dict(labels), rationale, Tree(*tree) if tree else None)
            for labels, rationale, tree in found
        ]

    def evaluate(
        self, texts: Labelled, *, text_column: str | None = None, label_column: str | None = None
    ) -> dict[str, Any]:
        """What `lichen classify eval --json` prints, such as the `accuracy` in per cent."""
        with Scratch() as scratch:
            table = _table("texts", texts, (text_column or "text", label_column or "label"), scratch)
            return dict(json.loads(self._native.evaluate(table, text_column, label_column)))


def _table(name: str, texts: Labelled, header: tuple[str, str], scratch: Scratch) -> str:
    def spelled(item: Any) -> Any:
        """Data sets often number their labels."""
        is_numbered = isinstance(item, tuple | list) and len(item) == 2 and isinstance(item[1], numbers.Integral)
        return (item[0], str(item[1])) if is_numbered else item

    if isinstance(texts, str | os.PathLike):
        return existing(texts)
    return scratch.table(name, header, pairs(name, map(spelled, texts)))
