"""Runs the command in a child process, for work that takes long and writes files.

So the options and their checks have one home, Ctrl-C stops any step at once, and a training's memory is given back.
"""

import os
import re
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import IO, NamedTuple

from lichen import _child, _lichen
from lichen._inputs import File, Scratch, bounded

Option = bool | int | float | File | Sequence[int | File] | None

EXCEPTIONS = {kind.__name__: kind for kind in [*_lichen.Error.__subclasses__(), TypeError, ValueError]}
MOST_THREADS = 1024


class Sharding(NamedTuple):
    shards: int
    work_on: Callable[[list[Path]], None]
    """Replaces each shard's file with its answer."""


def set_threads(count: int | None) -> None:
    """Sets the threads that each later call uses. None, as at first, is one for each core."""
    _lichen.set_threads(0 if count is None else bounded("count", count, MOST_THREADS))


def run(words: Sequence[str], options: Mapping[str, Option], scratch: Scratch, sharding: Sharding | None = None) -> str:
    """Returns the standard output. `n_best=3` in `options` is `--n-best 3`, and `as_` is `--as`."""
    arguments = [*words, *flags({"threads": _lichen.threads() or None, **options})]
    with tempfile.TemporaryFile() as output:
        status = _wait(arguments, output, scratch, sharding)
        output.seek(0)
        text = output.read().decode()
    if status == _child.RAISED:
        name, _, message = text.rpartition("\n")[2].partition(" ")
        raise _with_keyword(EXCEPTIONS.get(name, _lichen.Error)(scratch.hidden(message)))
    if status != 0:
        remedy = "see its output above, and check that there is enough memory"
        raise _lichen.Error(f"`lichen {words[0]}` ended with status {status}; {remedy}")
    return text


def flags(options: Mapping[str, Option]) -> Iterator[str]:
    for name, value in options.items():
        flag = "--" + name.removesuffix("_").replace("_", "-")
        if value is True:
            yield flag
        elif value is not None and value is not False:
            for one in value if isinstance(value, list | tuple) else [value]:
                yield f"{flag}={os.fspath(one) if isinstance(one, os.PathLike) else one}"


def _wait(arguments: list[str], output: IO[bytes], scratch: Scratch, sharding: Sharding | None) -> int:
    # A terminal shows progress bars. A notebook sees only what goes through sys.stderr.
    is_direct = sharding is None and sys.stderr is sys.__stderr__ and os.isatty(2)
    child = subprocess.Popen(
        [
            sys.executable,
            "-P",
            "-S",
            _child.__file__,
            str(sharding.shards if sharding else 0),
            scratch.folder,
            *arguments,
        ],
        stdin=subprocess.PIPE,
        stdout=output,
        stderr=None if is_direct else subprocess.PIPE,
        # Or the terminal's Ctrl-C would reach it twice, and the second ends a training with no checkpoint.
        start_new_session=True,
    )
    with child:
        try:
            for line in child.stderr or ():
                if sharding and child.stdin and line.startswith(_child.SHARDS):
                    sharding.work_on([Path(scratch.folder, str(number)) for number in range(int(line[1:]))])
                    os.write(child.stdin.fileno(), _child.ANSWERED)
                else:
                    print(scratch.hidden(line.decode(errors="replace")), end="", file=sys.stderr)
            return child.wait()
        except BaseException:
            try:
                child.communicate(b"\n")
            finally:
                child.kill()
            raise


def _with_keyword(error: Exception) -> Exception:
    if flag := re.search(r"(?<=[ '])--(?!(?:from|to|as|pair)\b)([a-z][a-z-]*)", f" {error}"):
        error.add_note(f"In Python, {flag[0]} is the keyword {flag[1].replace('-', '_')}.")
    return error
