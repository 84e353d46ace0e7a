"""Makes docs/benchmark.md from the words of page.md and the figures of figures.tsv."""

import itertools
import re
import sys
from pathlib import Path

import figures
from figures import MACHINES, Figure

TEMPLATE = Path(__file__).with_name("page.md")
PAGE = TEMPLATE.parent.parent / "docs/benchmark.md"
TABLE = re.compile(r"^\{table (.*)\}$", re.MULTILINE)


def markdown(head: list[str], rows: list[list[str]]) -> str:
    lines = [f"| {' | '.join(cells)} |".replace("  |", " |") for cells in [head, *rows]]
    return "\n".join([lines[0], "|---" * len(head) + "|", *lines[1:]])


def table(shown: list[Figure]) -> str:
    columns, rows = list(dict.fromkeys(one.column for one in shown)), []
    for part, group in itertools.groupby(shown, lambda one: one.part):
        own = list(group)
        name = f"`{part}` ({', '.join(dict.fromkeys(one.machine for one in own))})"
        # Without columns, two rows may be worded alike.
        keys = [one.what if one.column else at for at, one in enumerate(own)]
        for key in dict.fromkeys(keys):
            row = [one for one, other in zip(own, keys, strict=True) if other == key]
            cells = {one.column: f"**{one.measured}**" if one.verdict == "missed" else one.measured for one in row}
            targets = [one.target for one in row if one.target]
            target = "; ".join(targets if len(set(targets)) > 1 else targets[:1])
            rows.append([name, re.sub("^ +", "… ", row[0].what), *(cells.get(one, "") for one in columns), target])
            name = ""
    return markdown(["Part", "What", *(column or "Measured" for column in columns), "Target"], rows)


def misses(kept: list[Figure], template: str) -> str:
    """Names each under its section, where its figure is."""
    lines = []
    for title, section in re.findall(r"^## (.*)\n((?:(?!## ).*\n)*)", template, re.MULTILINE):
        parts, missed, subject = " ".join(TABLE.findall(section)).split(), [], ""
        for one in (one for part in parts for one in kept if one.part == part):
            subject = subject if one.what.startswith(" ") else one.what
            what = f"{subject}: {one.what.strip()}" if one.what.startswith(" ") else one.what
            missed += [f"  - {what}{f' ({one.column})' if one.column else ''}"] * (one.verdict == "missed")
        anchor = re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-")
        lines += [f"- [{title}](#{anchor})", *missed] if missed else []
    verdicts = [one.verdict for one in kept if one.verdict]
    return "\n".join([f"Of {len(verdicts)} figures with a target, {verdicts.count('missed')} miss it:", "", *lines])


def text(kept: list[Figure]) -> str:
    template = TEMPLATE.read_text(encoding="utf-8")
    unplaced = {one.part for one in kept} - {MACHINES, *" ".join(TABLE.findall(template)).split()}
    if unplaced:
        sys.exit(f"{TEMPLATE} has no table for {', '.join(sorted(unplaced))}; add it to one")
    machines = markdown(["Machine", "Processor"], [[one.machine, one.measured] for one in kept if one.part == MACHINES])
    page = TABLE.sub(
        lambda line: table([one for part in line[1].split() for one in kept if one.part == part]), template
    )
    return page.replace("{machines}", machines).replace("{misses}", misses(kept, template))


def write() -> None:
    import plots

    kept = figures.load()
    PAGE.write_text(text(kept), encoding="utf-8")
    plots.draw(kept, PAGE.with_name("plots"))


if __name__ == "__main__" and PAGE.read_text(encoding="utf-8") != text(figures.load()):
    sys.exit(f"{PAGE} is made from {TEMPLATE}; edit that, and run bench/run DATA --page --only")
