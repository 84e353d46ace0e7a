"""Runs the commands of README.md, the tutorial, the lab and the guide to sync, and fails if a page shows other output.

Its argument is the `lichen` binary. Confidence percentages are not compared, since they differ between processors.
"""

import difflib
import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
README = ROOT / "README.md"
TUTORIAL = ROOT / "docs/tutorial.md"
GUIDE = ROOT / "docs/how-to/sync.md"
LAB = ROOT / "docs/lab.md"
BASE = "google-t5/t5-small"


def blocks(page: Path, language: str) -> list[str]:
    """The contents of the page's code blocks in this language, of which there must be at least one."""
    found: list[str] = re.findall(rf"^```{language}\n(.*?)^```$", page.read_text("utf-8"), re.MULTILINE | re.DOTALL)
    if not found:
        sys.exit(f"{page} has no {language} block; restore its example, or change {__file__}")
    return found


def run(command: str, folder: Path) -> str:
    """What a shell command prints, with standard output and standard error interleaved as on a terminal."""
    done = subprocess.run(
        ["bash", "-o", "pipefail", "-c", command],
        cwd=folder,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
    )
    if done.returncode:
        sys.exit(f"$ {command}\n{done.stdout}The command failed with status {done.returncode}")
    return done.stdout


def with_base(command: str) -> str:
    """The command, made to name t5-small in any lichen.toml that it writes, since the pages show that base's drafts."""
    return command.replace("lichen init", f"lichen init && sed -i 's|^# base = .*|base = \"{BASE}\"|' lichen.toml")


def check_readme(folder: Path) -> None:
    """The first shell block must report each draft of the README's first table."""
    shutil.copytree(ROOT / "example", folder / "example")
    command = blocks(README, "sh")[0].replace("cargo install --locked --path crates/cli", "true")
    report = run(with_base(command), folder)
    shown = re.findall(r"^\| `.*` \|$", README.read_text("utf-8"), re.MULTILINE)
    if not shown or any(row not in report for row in shown):
        sys.exit(f"{README} shows these drafts:\n\n{shown}\n\nBut its command printed:\n\n{report}")


def comparable(transcript: str) -> list[str]:
    return re.sub(r"confidence \d+%", "confidence N%", transcript).splitlines(keepends=True)


def check_page(page: Path, example: str, folder: Path) -> None:
    """In a console block, a line that starts with `$ ` is a command, and the lines below it are its output."""
    shutil.copytree(ROOT / example, folder)
    shown = "".join(blocks(page, "console"))
    commands = re.findall(r"^\$ (.*)$", shown, re.MULTILINE)
    printed = "".join(f"$ {command}\n{run(with_base(command), folder)}" for command in commands)
    if difference := "".join(difflib.unified_diff(comparable(shown), comparable(printed), str(page), "printed")):
        sys.exit(difference)


def main() -> None:
    binary = Path(sys.argv[1]).resolve(strict=True)
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        (scratch / "bin").mkdir()
        (scratch / "bin/lichen").symlink_to(binary)
        os.environ["PATH"] = f"{scratch / 'bin'}{os.pathsep}{os.environ['PATH']}"
        # Logs would be mixed into the output.
        os.environ.pop("RUST_LOG", None)
        # This goes first because it downloads the base, and the tutorial shows the notices of a cached base.
        check_readme(scratch / "readme")
        check_page(TUTORIAL, "example", scratch / "tutorial")
        check_page(GUIDE, "example/app", scratch / "guide")
        check_page(LAB, "example", scratch / "lab")
        # A network's figures differ between processors, so these need only succeed.
        for command in "".join(blocks(LAB, "sh")).splitlines():
            run(command, scratch / "lab")
    print("The examples of README.md, the tutorial, the lab and the guide to sync print what their pages show")


if __name__ == "__main__":
    main()
