"""Word alignment on the Hansards, beside eflomal and fast_align. Every aligner gets the same lower-cased text."""

import sys
from pathlib import Path

from harness import EFLOMAL, PEERS, Argument, Bench, compare, lichen, lines, report, run, write_lines
from symmetrize import Links, grow_diag_final_and, read_links


def error_rate(bench: Bench, found: list[Links], folder: Path | None = None) -> float:
    sure, possible = (read_links((folder or bench.hansards) / "test.align", marks=marks) for marks in ["-", "-?"])
    right = sum(len(links & gold) for golds in [sure, possible] for links, gold in zip(found, golds, strict=False))
    return 100 - 100 * right / (sum(map(len, found[: len(sure)])) + sum(map(len, sure)))


def intersection(forward: Links, reverse: Links) -> Links:
    return forward & reverse


def text(bench: Bench, name: str, count: int | None = None) -> list[Path]:
    """The test pairs come first."""
    for language in ["en", "fr"]:
        parts = lines(bench.hansards / f"test.{language}") + lines(bench.hansards / f"{name}.{language}.gz")[:count]
        write_lines(bench.work / language, map(str.lower, parts))
    return [bench.work / "en", bench.work / "fr"]


def aligners(bench: Bench) -> None:
    output, forward, reverse = (bench.work / name for name in ["output", "forward", "reverse"])
    tested = len(lines(bench.hansards / "test.align"))
    for name, count in [("1,000 pairs", 1000), ("train", None)]:
        source, target = text(bench, "train", count)
        ours = lichen("--threads", 1, "align", source, target, "-o", output)
        theirs = run(EFLOMAL, "--overwrite", "-s", source, "-t", target, "-f", forward, "-r", reverse)
        pairs = list(zip(read_links(forward, tested), read_links(reverse, tested), strict=True))
        rate = error_rate(bench, read_links(output, tested))
        for way, join in [("grow-diag-final-and", grow_diag_final_and), ("intersection", intersection)]:
            other = error_rate(bench, [join(*pair) for pair in pairs])
            report(
                f"AER against eflomal's {way}, {name}", f"{rate:.2f} against {other:.2f}", "2 under", rate <= other - 2
            )
    compare("The default aligner against eflomal, train", ours, theirs, 2)

    ours = lichen("--threads", 1, "align", source, target, "--model", "ibm2", "-o", output)
    write_lines(bench.work / "joined", map(" ||| ".join, zip(lines(source), lines(target), strict=True)))
    compare(
        "Model 2 against fast_align, train", ours, run(sys.executable, PEERS, "fast_align", bench.work / "joined"), 3
    )
    report("  its AER", f"{error_rate(bench, read_links(output, tested)):.2f}")


def full(bench: Bench) -> None:
    usage = lichen("align", *text(bench, "full"), "-o", bench.work / "output")
    rate = error_rate(bench, read_links(bench.work / "output", len(lines(bench.hansards / "test.align"))))
    report(
        "AER, Hansards full", f"{rate:.2f}, in {usage.cpu:.0f} CPU s and {usage.megabytes:.0f} MB", "≤ 7.0", rate <= 7
    )


def neural(bench: Bench) -> None:
    """fast_align's best figure on this text is 12.4, by intersection."""
    source, target = text(bench, "train")
    for model, target_rate in [("recurrent", 12.4), ("aggregation", None)]:
        usage = lichen("--threads", 1, "align", source, target, "--model", model, "-o", bench.work / "output")
        rate = error_rate(bench, read_links(bench.work / "output", len(lines(bench.hansards / "test.align"))))
        verdict = (f"< {target_rate}", rate < target_rate) if target_rate else ("", None)
        report(f"AER of the {model} aligner, train", f"{rate:.2f}, in {usage.cpu:.0f} CPU s", *verdict)


def pretrained(bench: Bench) -> None:
    """The counts are trained without the encoder on the Hansards, which it would take over half an hour to read."""
    model, output = bench.work / "aligner", bench.work / "output"
    lichen("align", *text(bench, "train"), "--save", model, "-o", output)
    romanian = bench.data / "align-wpt-roen"
    cases: list[tuple[Path, str, list[Argument], float]] = [
        (bench.hansards, "en fr", ["--load", model], 4.0),
        (romanian, "ro en", [], 25),
    ]
    for folder, sides, counts, target in cases:
        test = [folder / f"test.{side}" for side in sides.split()]
        rates = []
        ways: list[list[Argument]] = [counts, ["--base", "auto", "--base-only"], ["--base", "auto", *counts]]
        for options in ways:
            lichen("align", *test, *options, "-o", output)
            rates.append(error_rate(bench, read_links(output, len(lines(test[0]))), folder))
        measured = f"{rates[2]:.2f}; counts alone {rates[0]:.2f}, the encoder alone {rates[1]:.2f}"
        report(f"AER with `--base auto`, {folder.name}", measured, f"≤ {target}", rates[2] <= target)
