"""The `lichen` command, as the wheel installs it."""

import signal
import sys

from lichen import _lichen


def main() -> int:
    # Python's handler would only set a flag, which nothing reads until the command is over.
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    return _lichen.main(sys.argv[1:])


if __name__ == "__main__":
    sys.exit(main())
