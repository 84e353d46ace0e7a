"""Fails if a crate depends on one that ARCHITECTURE.md does not put below it."""

import json
import subprocess
import sys

MAY_USE = {
    "core": set(),
    "tensor": {"core"},
    "formats": {"core"},
    "symbolic": {"core"},
    "search": {"core"},
    "neural": {"core", "tensor"},
    "engine": {"core", "formats", "symbolic", "search", "neural"},
    "server": {"core", "formats", "engine"},
    "mt": {"core", "formats", "engine", "server"},
    "python": {"core", "formats", "engine", "mt"},
}


def main() -> None:
    metadata = json.loads(subprocess.check_output(["cargo", "metadata", "--no-deps", "--format-version", "1"]))
    problems = []
    for package in metadata["packages"]:
        name = package["name"].removeprefix("lichen-")
        used = {other["name"].removeprefix("lichen-") for other in package["dependencies"] if "path" in other}
        problems += [f"{name} may not depend on {other}" for other in sorted(used - MAY_USE.get(name, set()))]
    sys.exit("\n".join(problems) or None)


if __name__ == "__main__":
    main()
