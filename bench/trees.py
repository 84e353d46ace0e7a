"""Latent trees beside the bidirectional encoder and two fixed shapes, and what the learned trees look like."""

import itertools
import json
import subprocess
from pathlib import Path
from statistics import mean

from harness import LICHEN, Bench, lichen, lichen_json, report

ENCODERS = ["bidirectional", "left-branching", "right-branching", "tree"]
SEEDS = [1, 2, 3]
MOST_BEHIND = 1.5
# Every tree over fewer words is left- or right-branching.
FEWEST_WORDS = 4

# The nodes between the words and the root, which are all that two trees over a text can differ in.
Nodes = set[tuple[int, int]]


def chosen(model: Path, texts: Path) -> list[Nodes]:
    printed = subprocess.check_output([LICHEN, "--quiet", "classify", "run", model, texts, "--json"])
    trees = (json.loads(line).get("tree") for line in printed.splitlines())
    return [set(map(tuple, tree["spans"][:-1])) for tree in trees if tree and len(tree["words"]) >= FEWEST_WORDS]


def shared(ours: list[Nodes], theirs: list[Nodes]) -> float:
    return 100 * sum(len(a & b) for a, b in zip(ours, theirs, strict=True)) / sum(map(len, ours))


def shapes(runs: list[list[Nodes]]) -> None:
    lengths = [len(nodes) + 2 for nodes in runs[0]]
    left = [{(0, end) for end in range(2, words)} for words in lengths]
    right = [{(start, words) for start in range(1, words - 1)} for words in lengths]
    for name, fixed in [("left", left), ("right", right)]:
        whole = (100 * mean(a == b for a, b in zip(run, fixed, strict=True)) for run in runs)
        report(f"  trees that are wholly {name}-branching, %", ", ".join(f"{one:.0f}" for one in whole))
        report(f"  nodes that a {name}-branching tree has, %", ", ".join(f"{shared(run, fixed):.0f}" for run in runs))
    pairs = itertools.combinations(runs, 2)
    report("  nodes that two seeds share, %", ", ".join(f"{shared(*pair):.0f}" for pair in pairs))


def latent_trees(bench: Bench) -> None:
    """A small test set moves by a point from seed to seed, so each figure is a mean."""
    for text in sorted(bench.peer("labelled").glob("*.train")):
        test, means = text.with_suffix(".test"), {}
        for encoder in ENCODERS:
            models, found, seconds = [bench.work / f"{encoder}-{seed}" for seed in SEEDS], [], []
            for seed, model in zip(SEEDS, models, strict=True):
                options = ["--encoder", encoder, "--seed", str(seed), "--threads", "1"]
                seconds.append(lichen("classify", "train", text, "-o", model, *options).cpu)
                found.append(lichen_json("classify", "eval", model, test)["accuracy"])
            means[encoder], each = mean(found), ", ".join(f"{one:.1f}" for one in found)
            measured = f"{means[encoder]:.1f} ({each}), {mean(seconds):.0f} CPU s"
            report(f"Accuracy with --encoder {encoder}, {text.stem}", measured)
        behind = means["bidirectional"] - means["tree"]
        report("  tree behind bidirectional", f"{behind:.1f}", f"≤ {MOST_BEHIND}", behind <= MOST_BEHIND)
        shapes([chosen(bench.work / f"tree-{seed}", test) for seed in SEEDS])
