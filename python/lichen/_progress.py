"""Shows the notices and the progress of work in this process. The native half calls it, from any of its threads."""

import sys

# The length of the status line that is showing.
_width = 0


def notice(line: str) -> None:
    """Writes a line that stays."""
    status("")
    print(line, file=sys.stderr, flush=True)


def status(line: str) -> None:
    """Draws a line over the last such line, in a terminal or a notebook. An empty line clears it."""
    global _width
    original = sys.__stderr__
    is_log = sys.stderr is original and not (original and original.isatty())
    if (line or _width) and not is_log:
        print(f"\r{line.ljust(_width)}", end="" if line else "\r", file=sys.stderr, flush=True)
        _width = len(line)
