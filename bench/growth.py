"""What ten times the usual input costs."""

from pathlib import Path

from harness import BASE, Argument, Bench, lichen, lines, report, write_lines

# Sorting costs a little more than in proportion.
MOST = 13


def tenfold(bench: Bench) -> None:
    """On the full Hansards. The small input is every tenth line of the large one, so that both are of one kind."""
    sides = [lines(path) for path in bench.corpora[2].split("full")]
    files, output = [bench.work / "grown.en", bench.work / "grown.fr"], bench.work / "output"
    guided, phrases = bench.work / "grown-guided", bench.work / "grown-phrases"
    pair: list[Argument] = ["--force", "--from", "en", "--to", "fr", "--parallel", *files]

    def translate(engine: Path) -> list[Argument]:
        return ["translate", "--engine", engine, files[0], "-o", output]

    jobs: list[tuple[str, int, list[Argument]]] = [
        ("`build` with a base, from {} pairs", 10_000, ["build", guided, *pair, "--base", BASE]),
        ("`build` with phrases, from {} pairs", 10_000, ["build", phrases, *pair]),
        ("`translate`, guided, {} lines", 200, translate(guided)),
        ("`translate` with phrases, {} lines", 200, translate(phrases)),
        ("`align`, {} pairs", 10_000, ["align", *files, "-o", output]),
        ("A 5-gram of {} lines", 100_000, ["lm", "train", files[0], "-o", output, "--kind", "ngram", "--order", 5]),
    ]
    for what, usual, command in jobs:
        usages = []
        for step in [10, 1]:
            for file, side in zip(files, sides, strict=True):
                # The engines are built from the start of the text, and translate its end.
                write_lines(file, (side[-10 * usual :] if command[0] == "translate" else side[: 10 * usual])[::step])
            usages.append(lichen("--threads", 1, *command))
        for column, unit, (small, large) in [
            ("Time", "{:.1f} CPU s", [one.cpu for one in usages]),
            ("Memory", "{:.0f} MB", [one.megabytes for one in usages]),
        ]:
            measured = f"{large / small:.1f} times {unit.format(small)}"
            report(what.format(f"{usual:,}"), measured, f"≤ {MOST}", large <= MOST * small, column, "tenfold")
