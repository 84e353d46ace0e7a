"""The benchmark page's plots."""

from pathlib import Path
from typing import Any

import matplotlib
from figures import Figure
from matplotlib.figure import Figure as Canvas

GREEN, ORANGE, GREY = "#3d7a4f", "#c9622b", "#8b9199"
SERIES = [GREY, "#8fb8d8", "#9cc69b", GREEN, ORANGE]
# The same figures then make the same files.
STYLE: Any = {"svg.fonttype": "none", "svg.hashsalt": "", "font.size": 9, "axes.spines.top": 0, "axes.spines.right": 0}


def speed(axes: Any, shown: list[Figure]) -> None:
    shown = sorted(shown, key=lambda one: one.numbers[0])
    ratios = [one.numbers[0] for one in shown]
    labels = [(f"{one.what} ({one.column})" if one.column else one.what).replace("`", "") for one in shown]
    colours = [ORANGE if one.verdict == "missed" else GREEN for one in shown]
    bars = axes.barh(labels, [ratio - 1 for ratio in ratios], left=1, color=colours)
    axes.bar_label(bars, [f"{ratio:.3g}" for ratio in ratios], padding=3)
    axes.axvline(1, color="black", linewidth=0.8)
    axes.set(xscale="log", xlim=(min(0.7, *ratios) / 1.5, 1.5 * max(ratios)), ymargin=0.01)
    axes.set_xticks([0.5, 1, 2, 5, 10, 20], ["0.5", "1", "2", "5", "10", "20"])
    axes.minorticks_off()
    axes.set_xlabel("Times the peer's speed. Orange misses its target")


def quality(axes: Any, shown: list[Figure]) -> None:
    sets, series = list(dict.fromkeys(one.column for one in shown)), list(dict.fromkeys(one.what for one in shown))
    series.sort(key=lambda what: sum(one.numbers[0] for one in shown if one.what == what))
    for number, what in enumerate(series):
        own = [one for one in shown if one.what == what]
        places = [sets.index(one.column) + (number + 0.5) * 0.86 / len(series) - 0.43 for one in own]
        bars = axes.bar(places, [one.numbers[0] for one in own], 0.8 / len(series), label=what, color=SERIES[number])
        axes.bar_label(bars, fmt="%.1f", fontsize=8)
    axes.set_xticks(range(len(sets)), sets)
    axes.set_ylabel("BLEU")
    axes.legend(loc="upper center", bbox_to_anchor=(0.5, -0.1), ncols=2, frameon=False)


def tenfold(axes: Any, shown: list[Figure]) -> None:
    jobs = list(dict.fromkeys(one.what for one in shown))
    for shift, colour, column in zip(
        [-0.2, 0.2], [GREEN, GREY], dict.fromkeys(one.column for one in shown), strict=True
    ):
        own = [one for one in shown if one.column == column]
        places = [jobs.index(one.what) + shift for one in own]
        axes.bar_label(axes.barh(places, [one.numbers[0] for one in own], 0.38, label=column, color=colour), padding=3)
    axes.axvline(10, color="black", linewidth=0.8, linestyle="--", zorder=0)
    axes.set_yticks(range(len(jobs)), [job.replace("`", "") for job in jobs])
    axes.set(xlabel="Times the cost, at ten times the input", xmargin=0.1)
    axes.invert_yaxis()
    axes.legend(loc="lower center", bbox_to_anchor=(0.5, 1), ncols=2, frameon=False)


def draw(kept: list[Figure], folder: Path) -> None:
    folder.mkdir(exist_ok=True)
    for plot, height in [(speed, 5.6), (quality, 3.8), (tenfold, 3.8)]:
        if shown := [one for one in kept if one.plot == plot.__name__]:
            with matplotlib.rc_context(STYLE):
                canvas = Canvas((9, height), layout="constrained")
                plot(canvas.subplots(), shown)
                canvas.savefig(folder / f"{plot.__name__}.svg", metadata={"Date": None, "Creator": None})
