"""Fails if a crate depends on one that ARCHITECTURE.md does not put below it."""

import json
import subprocess
import sys

FOUNDATIONS = {"core", "mapped", "formats", "decoding", "symbolic", "search", "neural"}
MAY_USE = {
    "core": set(),
    "http": set(),
    "mapped": {"core"},
    "tensor": {"core"},
    "formats": {"core"},
    "decoding": {"core"},
    "symbolic": {"core", "mapped"},
    "search": {"core"},
    "neural": {"core", "tensor"},
    "hub": {"core", "http", "neural"},
    "tools": {"core", "mapped", "formats", "symbolic", "search", "neural", "hub"},
    "memory": {"core", "mapped", "formats", "decoding", "symbolic"},
    "quality": {"core", "decoding", "symbolic", "memory"},
    "llm": {"core", "http", "formats", "decoding", "memory", "quality"},
    "store": {"core", "mapped", "formats", "decoding", "hub", "memory"},
    "nmt": {*FOUNDATIONS, "tensor", "hub", "tools", "memory", "store"},
    "smt": {*FOUNDATIONS, "hub", "tools", "memory", "store", "nmt"},
    "engine": {"core", "formats", "decoding", "neural", "hub", "memory", "quality", "llm", "store", "nmt", "smt"},
    "project": {"core", "formats", "hub", "memory", "engine"},
    "server": {"core", "formats", "engine", "project"},
    "mt": {"core", "formats", "tools", "engine", "project", "server"},
    "python": {"core", "formats", "tools", "engine", "mt"},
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
