"""What callers give: files or lists. A list becomes a temporary file, so that both are read by the same code."""

import csv
import itertools
import operator
import os
import shutil
import tempfile
import weakref
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, Self, TypeVar

from lichen import _lichen

T = TypeVar("T")

File = str | os.PathLike[str]
Text = File | Iterable[str]
Pairs = Mapping[str, str] | Iterable[tuple[str, str]]


def named(file: File) -> str:
    """Its name, in a form that is taken neither for an option nor for standard input."""
    name = os.fspath(file)
    return os.path.join(os.curdir, name) if name.startswith("-") else name


def existing(file: File) -> str:
    """`named`, or else FileNotFoundError."""
    os.stat(file)
    return named(file)


def bounded(name: str, number: int, most: int = 2**32) -> int:
    if not 1 <= operator.index(number) <= most:
        raise ValueError(f"{name} cannot be {number}; give a number from 1 to {most}")
    return number


def batches(items: Iterable[T], for_each_thread: int) -> Iterator[list[T]]:
    """Large enough to keep the threads busy, and small enough that little work outlives a Ctrl-C."""
    rest, size = iter(items), for_each_thread * (_lichen.threads() or os.cpu_count() or 1)
    while batch := list(itertools.islice(rest, size)):
        yield batch


def strings(name: str, items: Iterable[str]) -> Iterator[str]:
    for index, item in enumerate(items):
        if not isinstance(item, str):
            raise TypeError(f"{name}[{index}] is {item!r:.60}; give a str")
        yield item


def lines(name: str, text: Text) -> Iterator[str]:
    """Those of a file, or the items without the line ends that an open file leaves on them."""
    if isinstance(text, str | os.PathLike):
        file = _lichen.Lines(existing(text))
        while batch := file.take(4096):
            yield from batch
        return
    for index, item in enumerate(strings(name, text)):
        line = item.rstrip("\r\n").removeprefix("\ufeff")
        if "\n" in line:
            raise ValueError(f"{name}[{index}] has a line break inside it; give each line as an item of its own")
        yield line


def pair(name: str, index: int, item: Any) -> tuple[str, str]:
    is_row = isinstance(item, Iterable) and not isinstance(item, str | Mapping | set | frozenset)
    both = tuple(item) if is_row else ()
    if len(both) != 2 or not isinstance(both[0], str) or not isinstance(both[1], str):
        raise TypeError(f"{name}[{index}] is {item!r:.60}; give a pair of str")
    return both[0], both[1]


def pairs(name: str, items: Pairs) -> list[tuple[str, str]]:
    return [pair(name, *one) for one in enumerate(items.items() if isinstance(items, Mapping) else items)]


def files_or_pairs(name: str, given: File | Iterable[File] | Pairs) -> tuple[list[str], list[tuple[str, str]]]:
    """One of the two is empty."""
    if isinstance(given, str | os.PathLike):
        return [existing(given)], []
    items: list[Any] = list(given.items() if isinstance(given, Mapping) else given)
    return ([existing(item) for item in items], []) if are_files(items) else ([], pairs(name, items))


def are_files(items: Iterable[object]) -> bool:
    return all(isinstance(item, str | os.PathLike) for item in items)


class Scratch:
    """A temporary folder. Its files are named after the arguments that they hold, for the sake of messages."""

    def __init__(self) -> None:
        self.folder = tempfile.mkdtemp(prefix="lichen-")
        self._remove = weakref.finalize(self, _remove, self.folder, os.getpid())

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._remove()

    def path(self, name: str) -> str:
        return os.path.join(self.folder, name)

    def hidden(self, message: str) -> str:
        return message.replace(self.folder + os.sep, "")

    def text(self, name: str, text: Text) -> str:
        if isinstance(text, str | os.PathLike):
            return existing(text)
        with open(self.path(name), "w", encoding="utf-8", newline="") as file:
            file.writelines(f"{line}\n" for line in lines(name, text))
        return file.name

    def sides(self, name: str, both: tuple[Text, Text]) -> list[str]:
        # A list of two pairs would otherwise pass for two sides.
        if not isinstance(both, Sequence) or len(both) != 2 or not (isinstance(both, tuple) or are_files(both)):
            raise TypeError(
                f"{name} is a tuple of the sources and their translations; for pairs, use tuple(zip(*pairs))"
            )
        return [self.text(f"{name}[{side}]", text) for side, text in enumerate(both)]

    def table(self, name: str, header: tuple[str, str], rows: Iterable[tuple[str, str]]) -> str:
        """A row to a line, under a header that settles the separator."""
        with open(self.path(f"{name}.csv"), "w", encoding="utf-8", newline="") as file:
            spaced = ([" ".join(cell.replace("\t", " ").splitlines()) for cell in row] for row in rows)
            csv.writer(file, quoting=csv.QUOTE_ALL).writerows(itertools.chain([header], spaced))
        return file.name

    def memories(self, given: File | Iterable[File] | Pairs, languages: tuple[str, str]) -> list[str]:
        files, own = files_or_pairs("memory", given)
        if own:
            _lichen.write_memory(self.path("memory.tmx"), languages, own)
        return [self.path("memory.tmx")] if own else files

    def glossaries(self, given: File | Iterable[File] | Pairs) -> list[str]:
        files, own = files_or_pairs("glossary", given)
        return [self.table("glossary", ("source", "target"), own)] if own else files


def _remove(folder: str, owner: int) -> None:
    if os.getpid() == owner:
        shutil.rmtree(folder, ignore_errors=True)
