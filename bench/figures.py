"""The latest figures of each part of the benchmark, as they are kept in figures.tsv."""

import csv
import os
import platform
import re
from dataclasses import astuple, dataclass, fields
from pathlib import Path

FILE = Path(__file__).with_name("figures.tsv")
# The figures of this part describe the machines.
MACHINES = "machines"
INSTRUCTIONS = {
    "avx2": "AVX2",
    "avx512f": "AVX-512",
    "avx512_vnni": "VNNI",
    "avx512_bf16": "bf16",
    "amx_int8": "AMX",
    "asimddp": "NEON",
}


@dataclass(frozen=True)
class Figure:
    part: str
    machine: str
    # With leading spaces, it says more about the figure before it.
    what: str
    # Figures that differ only in this share a row of the page.
    column: str
    measured: str
    target: str = ""
    # "met", "missed", or nothing where there is no target.
    verdict: str = ""
    # The plot that shows its first number.
    plot: str = ""

    @property
    def numbers(self) -> list[float]:
        return [float(number) for number in re.findall(r"\d+(?:\.\d+)?", self.measured)]


def load() -> list[Figure]:
    with FILE.open(encoding="utf-8", newline="") as file:
        return [Figure(**row) for row in csv.DictReader(file, delimiter="\t")]


def replace(part: str, new: list[Figure], order: list[str]) -> None:
    """Also describes the machine of the new figures, and forgets one that no figure is from."""
    kept = [one for one in load() if one.part != part and (one.part, one.machine) != (MACHINES, new[0].machine)]
    kept += [Figure(MACHINES, new[0].machine, "", "", hardware()), *new]
    used = {one.machine for one in kept if one.part != MACHINES}
    kept.sort(key=lambda one: [MACHINES, *order].index(one.part))
    with FILE.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file, delimiter="\t", lineterminator="\n")
        writer.writerow(field.name for field in fields(Figure))
        writer.writerows(astuple(one) for one in kept if one.machine in used)


def hardware() -> str:
    info = Path("/proc/cpuinfo").read_text()
    model = next(iter(re.findall(r"model name\s*: (.*)", info)), platform.machine())
    sets = ", ".join(name for flag, name in INSTRUCTIONS.items() if flag in info.split())
    return f"{model}, {os.cpu_count()} cores, with {sets}"
