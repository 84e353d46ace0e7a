"""A script that runs one command for `_command.run`. It imports next to nothing, so as to start in milliseconds."""

import _thread
import os
import signal
import sys

# With one of these statuses, the last line of the output is the message.
STATUSES = {"Error": 71, "TypeError": 72, "ValueError": 73}


def follow_parent() -> None:
    """It writes to ask for a stop, and the pipe closes if it dies."""
    os.read(0, 1)
    signal.raise_signal(signal.SIGINT)


def main() -> None:
    sys.path.append(os.path.dirname(__file__))
    native = __import__("_lichen")
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    _thread.start_new_thread(follow_parent, ())
    try:
        native.attempt(sys.argv[1:])
    except (native.Error, TypeError, ValueError) as error:
        os.write(1, f"\n{error}".encode())
        sys.exit(STATUSES[type(error).__name__])


if __name__ == "__main__":
    main()
