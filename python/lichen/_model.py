"""What every model that is one file can do."""

import os
import shutil
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Self

from lichen import _command, _lichen
from lichen._command import Option
from lichen._inputs import File, Scratch, existing, named


class Model:
    def __init__(self, path: File) -> None:
        self._path = os.path.abspath(existing(path))
        self._version = _version(self._path)
        # Holds the file of a model that was given no path.
        self._home: Scratch | None = None
        self._picture: str | None = None
        # The constructor's keywords, for a pickle.
        self._settings: dict[str, Any] = {}

    @classmethod
    def _made(
        cls, words: Sequence[str], path: File | None, options: Mapping[str, Option], scratch: Scratch
    ) -> tuple[Self, str]:
        """Runs a command whose last word wants the model's path. Returns the model, and what the command printed."""
        home = Scratch()
        file = home.path("model") if path is None else named(path)
        printed = _command.run([*words, file], options, scratch)
        model = cls(file)
        model._home = home if path is None else None
        return model, printed

    @classmethod
    def _trained(cls, words: Sequence[str], path: File | None, options: Mapping[str, Option], scratch: Scratch) -> Self:
        """`_made`, for a network. Its picture is its learning curve."""
        curve = options.get("curve") or scratch.path("curve.svg")
        model = cls._made(words, path, {**options, "curve": curve}, scratch)[0]
        if isinstance(curve, str | os.PathLike):
            model._picture = Path(curve).read_text(encoding="utf-8", errors="replace")
        return model

    def save(self, path: File) -> None:
        """Writes the file that the constructor and the `lichen` command open."""
        _lichen.check_output(os.fspath(path))
        # By renaming, as a model that is open may be mapped from the file that this replaces.
        with tempfile.TemporaryDirectory(prefix=".lichen-", dir=Path(path).parent) as staging:
            os.replace(shutil.copyfile(self, Path(staging, "model")), path)
        if os.path.abspath(path) == self._path:
            self._version = _version(self._path)

    def __fspath__(self) -> str:
        """So a model serves wherever its file does, as in `vectors=model`."""
        if _version(self._path) != self._version:
            raise _lichen.FileError(f"{self._path} has been replaced since this model was opened; open it again")
        return self._path

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self)._from_bytes, (Path(self).read_bytes(), self._settings)

    @classmethod
    def _from_bytes(cls, content: bytes, settings: dict[str, Any]) -> Self:
        home = Scratch()
        Path(home.path("model")).write_bytes(content)
        model = cls(home.path("model"), **settings)
        model._home = home
        return model

    def __repr__(self) -> str:
        return f"<lichen.{type(self).__name__}{'' if self._home else f' {self._path!r}'}>"

    def _repr_svg_(self) -> str | None:
        return self._picture


def _version(path: str) -> tuple[int, ...]:
    found = os.stat(path)
    return found.st_ino, found.st_size, found.st_mtime_ns
