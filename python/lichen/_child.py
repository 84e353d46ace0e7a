"""A script that runs one command for `_command.run`. It imports next to nothing, so as to start in milliseconds."""

import _thread
import os
import signal
import sys

# With this exit status, the last line of the output is the name of an exception, a space, and its message.
RAISED = 71
# On standard error, with a count: the shards are in the folder. On standard input: answers have replaced them.
SHARDS, ANSWERED = b"\0", b"+"

answers = _thread.allocate_lock()


def store(folder: str, number: int, shard: bytes) -> None:
    with open(os.path.join(folder, str(number)), "wb") as file:
        file.write(shard)


def ask_parent(folder: str, count: int) -> list[str]:
    os.write(2, b"%s%d\n" % (SHARDS, count))
    answers.acquire()
    return [os.path.join(folder, str(number)) for number in range(count)]


def follow_parent() -> None:
    """Anything else that it writes asks for a stop, and the pipe closes if it dies."""
    while os.read(0, 1) == ANSWERED:
        answers.release()
    signal.raise_signal(signal.SIGINT)


def main() -> None:
    sys.path.append(os.path.dirname(__file__))
    native = __import__("_lichen")
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    answers.acquire()
    _thread.start_new_thread(follow_parent, ())
    count, folder, *arguments = sys.argv[1:]
    try:
        native.attempt(
            arguments,
            folder,
            int(count),
            lambda at, shard: store(folder, at, shard),
            lambda sent: ask_parent(folder, sent),
        )
    except (native.Error, TypeError, ValueError) as error:
        os.write(1, f"\n{type(error).__name__} {error}".encode())
        sys.exit(RAISED)


if __name__ == "__main__":
    main()
