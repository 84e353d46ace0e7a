"""Engines, which translate and learn."""

import json
import os
import sys
import warnings
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, Literal, NamedTuple, Self, overload

from lichen import _command, _lichen
from lichen._command import Option
from lichen._explanation import Explanation, explanation
from lichen._inputs import File, Pairs, Scratch, Text, batches, bounded, existing, lines, named, pairs, strings

Sources = File | Iterable[File] | Pairs

TEXTS_FOR_A_THREAD = 512
# Ctrl-C leaves a batch running, and a language model may charge for each text.
TEXTS_FOR_A_THREAD_WITH_LLM = 16
WIDEST_BEAM = 5000


class _Llm(NamedTuple):
    url: str
    model: str
    timeout: int
    parallel: int


class Engine:
    """An engine's folder, kept open. It follows what any process teaches that folder, and threads may share it."""

    def __init__(
        self,
        path: File,
        *,
        precision: Literal["int8", "f32"] = "int8",
        llm: str | None = None,
        llm_model: str | None = None,
        llm_timeout: int = 60,
        llm_parallel: int = 4,
    ) -> None:
        """Opens what `build` or `lichen build` made.

        With `llm`, the URL of an OpenAI-compatible server, the language model `llm_model` revises the drafts. The texts
        and some of the memory are then sent there, with the key that LICHEN_LLM_KEY holds.
        """
        if (llm is None) != (llm_model is None):
            raise TypeError("a language model needs a URL and a name; give both llm and llm_model")
        limits = bounded("llm_timeout", llm_timeout, 86400), bounded("llm_parallel", llm_parallel, 64)
        self._llm = None if llm is None or llm_model is None else _Llm(llm, llm_model, *limits)
        self._path, self._precision = os.path.abspath(existing(path)), precision
        self._native = _lichen.Engine(self._path, precision, self._llm)
        info = self.info()
        self._languages: tuple[str, str] = info["from"], info["to"]

    @classmethod
    def build(
        cls,
        path: File,
        source: str,
        target: str,
        *,
        memory: Sources = (),
        parallel: tuple[Text, Text] | None = None,
        glossary: Sources = (),
        dev: tuple[Text, Text] | None = None,
        base: File | None = None,
        **options: Option,
    ) -> Self:
        """Makes the folder, for two language codes. The options are those of `lichen build`.

        A memory or a glossary is a file, several files oldest first, or pairs. `parallel` and `dev` are the sources
        and their translations, as files or lines. `base` may be "auto". Without it or `train`, it is phrase-based.
        """
        with Scratch() as scratch:
            words = ["build", named(path), *texts((source, target), memory, parallel, glossary, dev, scratch)]
            _command.run(words, {"from": source, "to": target, "base": base, **options}, scratch)
        return cls(path)

    @overload
    def translate(self, text: str, *, method: str = ..., beam: int | None = ..., terms: Pairs = ...) -> str: ...  # type: ignore[overload-overlap]
    @overload
    def translate(
        self, text: Iterable[str] | os.PathLike[str], *, method: str = ..., beam: int | None = ..., terms: Pairs = ...
    ) -> list[str]: ...
    def translate(
        self, text: Text, *, method: str = "auto", beam: int | None = None, terms: Pairs = ()
    ) -> str | list[str]:
        """One text, each of a list, or each line of the file at a Path. `terms` outrank the engine's, for this call."""
        request = _request(method, beam, terms)
        found = [one for batch in self._batches(text) for one in self._native.translate(batch, request)]
        return found[0] if isinstance(text, str) else found

    @overload
    def explain(self, text: str, *, method: str = ..., beam: int | None = ..., terms: Pairs = ...) -> Explanation: ...  # type: ignore[overload-overlap]
    @overload
    def explain(
        self, text: Iterable[str] | os.PathLike[str], *, method: str = ..., beam: int | None = ..., terms: Pairs = ...
    ) -> list[Explanation]: ...
    def explain(
        self, text: Text, *, method: str = "auto", beam: int | None = None, terms: Pairs = ()
    ) -> Explanation | list[Explanation]:
        """`translate`, with where each word came from and how sure it is."""
        request = _request(method, beam, terms)
        found = [
            explanation(one)
            for batch in self._batches(text)
            for one in json.loads(self._native.explain(batch, request))
        ]
        return found[0] if isinstance(text, str) else found

    def alternatives(
        self, text: str, count: int = 5, *, method: str = "auto", beam: int | None = None, terms: Pairs = ()
    ) -> list[tuple[str, float]]:
        """Up to `count` distinct translations with their scores, best first."""
        return self._native.alternatives(text, bounded("count", count, WIDEST_BEAM), _request(method, beam, terms))

    def translate_file(self, file: File, output: File, *, glossary: Sources = (), **options: Option) -> None:
        """Drafts a file of any format that `lichen translate` takes, and with its options.

        An existing catalogue or file of strings keeps its translations. A page, a subtitle file or an office document
        is replaced only with `overwrite=True`.
        """
        with Scratch() as scratch:
            words = ["translate", "--engine", self._path, existing(file), "-o", named(output)]
            own: dict[str, Option] = {"precision": self._precision, "glossary": scratch.glossaries(glossary)}
            _command.run(words, own | _llm_options(self._llm) | options, scratch)

    def complete(self, text: str, typed: str) -> str:
        """A whole translation that begins with what a translator has typed."""
        return self._native.complete(text, typed)

    def learn(
        self,
        source: str | None = None,
        target: str | None = None,
        *,
        context: str | None = None,
        memory: Sources = (),
        parallel: tuple[Text, Text] | None = None,
        glossary: Sources = (),
        **options: Option,
    ) -> None:
        """Stores a correction, or what `build` takes by these names. The options are those of `lichen learn`."""
        if (source is None) != (target is None) or source is None and context is not None:
            raise TypeError("a correction needs a source and a target; give both, or give a file as memory=...")
        with Scratch() as scratch:
            words = texts(self._languages, memory, parallel, glossary, None, scratch)
            if source is None and not words and not options:
                raise TypeError("there is nothing to learn; give a source and a target, memory, parallel or glossary")
            if words or options.keys() - {"quiet"}:
                _command.run(["learn", self._path, *words], options, scratch)
            if source is None or target is None:
                return
            is_merge_due = self._native.correct(source, target, context)
            if not options.get("quiet"):
                for line in self._native.describe_enforced_words(source):
                    print(line, file=sys.stderr)
            if is_merge_due:
                try:
                    _command.run(["learn", self._path], {"merge": True, "quiet": True}, scratch)
                except _lichen.Error as cause:
                    warnings.warn(f"it is learned, but the models were not counted again: {cause}", stacklevel=2)

    def forget(
        self, source: str | None = None, *, memory: File | Pairs = (), term: str | None = None, **options: Option
    ) -> None:
        """Removes every translation of a text, or the pairs of a memory, or a glossary's source term."""
        with Scratch() as scratch:
            options |= {"source": source, "memory": scratch.memories(memory, self._languages), "term": term}
            _command.run(["forget", self._path], options, scratch)

    def info(self) -> dict[str, Any]:
        """What `lichen info --json` prints but the `record`, such as `from`, `to`, `pairs` and `terms`."""
        return dict(json.loads(self._native.info()))

    def llm_counts(self) -> dict[str, int]:
        """Whose the drafts have been and how the requests fared, apart from `translate_file`, which prints that."""
        return dict(json.loads(self._native.llm_counts()) or {})

    @property
    def path(self) -> Path:
        return Path(self._path)

    def __fspath__(self) -> str:
        return self._path

    def __reduce__(self) -> tuple[Any, ...]:
        """A pickle holds the folder's path and any language model's URL, and neither the content nor a key."""
        return type(self)._reopened, (self._path, self._precision, self._llm)

    @classmethod
    def _reopened(cls, path: str, precision: Literal["int8", "f32"], llm: _Llm | None = None) -> Self:
        return cls(path, precision=precision, **_llm_options(llm))

    def _batches(self, text: Text) -> Iterator[list[str]]:
        if isinstance(text, str):
            return iter([[text]])
        if isinstance(text, os.PathLike):
            _lichen.check_plain_text(existing(text))
        texts = lines("text", text) if isinstance(text, os.PathLike) else strings("text", text)
        return batches(texts, TEXTS_FOR_A_THREAD if self._llm is None else TEXTS_FOR_A_THREAD_WITH_LLM)

    def __repr__(self) -> str:
        return f"<lichen.Engine {self._path!r}>"


def texts(
    languages: tuple[str, str],
    memory: Sources,
    parallel: tuple[Text, Text] | None,
    glossary: Sources,
    dev: tuple[Text, Text] | None,
    scratch: Scratch,
) -> list[str]:
    """The words of a command that name what it learns from."""
    files: dict[str, Option] = {"memory": scratch.memories(memory, languages), "glossary": scratch.glossaries(glossary)}
    words = list(_command.flags(files))
    for name, both in [("parallel", parallel), ("dev", dev)]:
        words += [] if both is None else [f"--{name}", *scratch.sides(name, both)]
    return words


def _request(method: str, beam: int | None, terms: Pairs) -> tuple[str, int | None, list[tuple[str, str]]]:
    if isinstance(terms, str | os.PathLike):
        raise TypeError("terms are a dict, or pairs; for a glossary's file, use learn(glossary=...) or translate_file")
    return method, None if beam is None else bounded("beam", beam, WIDEST_BEAM), pairs("terms", terms)


def _llm_options(llm: _Llm | None) -> dict[str, Any]:
    return dict(zip(["llm", "llm_model", "llm_timeout", "llm_parallel"], llm or (), strict=False))
