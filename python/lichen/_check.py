"""Finds the wrong translations that a project or a file has already."""

import json
import os
from collections.abc import Sequence
from dataclasses import dataclass

from lichen._command import run
from lichen._inputs import File, Scratch


@dataclass(frozen=True)
class Finding:
    """One thing that is wrong with a translation, or may be. The fields are those of `lichen check --json`."""

    id: str
    file: str
    line: int
    language: str | None
    key: str
    source: str
    translation: str
    kind: str
    score: float
    is_error: bool
    message: str
    words: list[str]
    suggestion: str | None


def check(
    *files: File,
    source: str | None = None,
    target: str | None = None,
    base: File | None = None,
    glossary: File | Sequence[File] | None = None,
    since: str | None = None,
    threshold: float | None = None,
) -> list[Finding]:
    """Returns the findings, the surest first. With no files, it checks the project that the working folder is in."""
    options = {"from": source, "to": target, "base": base, "glossary": glossary, "since": since, "threshold": threshold}
    # A name that begins with a dash would be taken for an option.
    names = [os.fspath(file) for file in files]
    paths = [os.path.join(os.curdir, name) if name.startswith("-") else name for name in names]
    with Scratch() as scratch:
        output = run(["check", "--json", "--exit-zero", *paths], options, scratch)
    return [Finding(**json.loads(line)) for line in output.split("\n")[:-1]]
