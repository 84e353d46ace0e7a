"""Fits the classifier of `lichen check` to seeded faults, and writes them where Lichen's build reads them."""

import argparse
import itertools
import json
import random
import tempfile
from pathlib import Path
from typing import Any

from checking import catalogues, findings
from harness import ROOT, Catalogue
from injection import FAULTS, Injector, inject
from sklearn.neural_network import MLPClassifier

WEIGHTS = ROOT / "crates/quality/src/check/weights.json"
# The share of the entries that get a fault. The benchmark has another seed.
FAULTY, SEED = 0.1, 2
# The options of each way to check, the sizes of its samples of each catalogue, and how often each example counts.
WAYS = [([], [300, 1500, 9000], 1), (["--base", "auto"], [200, 1500], 3)]
HIDDEN_UNITS = 32

# Some features, and the number of their fault, which is 0 for none.
Example = tuple[dict[str, float], int]


def examples(catalogue: Catalogue, size: int, options: list[str], work: Path) -> list[Example]:
    entries = list(catalogue.entries())
    # Long paragraphs would take most of the time.
    entries = [entry for entry in entries if len(entry.msgid) < 300]
    sample = random.Random(size).sample(entries, min(size, len(entries)))
    truth = inject(sample, catalogue.language, FAULTS, FAULTY, SEED, work / "faulty.po")
    found = [one for one in findings(work / "faulty.po", "--score-inputs", *options) if one["inputs"]]
    faults = [truth.get((one["source"], one["translation"])) for one in found]
    return [(one["inputs"], 1 + FAULTS.index(fault) if fault else 0) for one, fault in zip(found, faults, strict=True)]


def fitted(found: list[Example]) -> dict[str, Any]:
    names = sorted({name for features, _ in found for name in features})
    model = MLPClassifier(
        [HIDDEN_UNITS], alpha=0.01, batch_size=256, learning_rate_init=0.004, max_iter=30, random_state=0
    )
    model.fit([[features.get(name, 0) for name in names] for features, _ in found], [fault for _, fault in found])
    hidden = dict(zip(names, model.coefs_[0].round(3).tolist(), strict=True))
    biases = model.intercepts_[1].copy()
    # Real catalogues have far fewer faults than these, so a sound pair gets five times the odds.
    biases[0] += 1.6
    # Translators add words on purpose far more often than by mistake.
    biases[1 + FAULTS.index(Injector.addition)] -= 1
    outputs = [[*row, bias] for row, bias in zip(model.coefs_[1].T.round(3).tolist(), biases.round(3), strict=True)]
    return {"hidden": hidden | {"bias": model.intercepts_[0].round(3).tolist()}, "outputs": outputs}


def write(weights: dict[str, Any]) -> None:
    WEIGHTS.write_text(json.dumps(weights).replace("], ", "],\n") + "\n")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the benchmark's data folder")
    data = parser.parse_args().data
    found = []
    with tempfile.TemporaryDirectory() as work:
        for options, sizes, repeats in WAYS:
            for catalogue, size in itertools.product(catalogues(data), sizes):
                found += repeats * examples(catalogue, size, options, Path(work))
    write(fitted(found))


if __name__ == "__main__":
    main()
