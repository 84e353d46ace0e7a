"""Measures Lichen beside its peers, and prints each figure with its target."""

import argparse
import tempfile
from pathlib import Path

import fidelity
import quality
import speed
from harness import Bench

# `logits` is last because it loads PyTorch here, and a child's peak memory starts from its parent's.
PARTS = {
    "catalogues": quality.catalogues,
    "strangers": quality.strangers,
    "drafts": quality.drafts,
    "decoding": speed.decoding,
    "building": speed.building,
    "gates": quality.gates,
    "scores": fidelity.scores,
    "logits": fidelity.logits,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds l10n/ and multi30k/, or the one above it")
    parser.add_argument("--only", nargs="+", choices=PARTS, default=list(PARTS), help="the parts to run")
    arguments = parser.parse_args()
    data = next((path for path in [arguments.data, arguments.data / "data"] if (path / "l10n").is_dir()), None)
    if data is None:
        parser.error(f"{arguments.data} has no l10n folder; see docs/benchmark.md")
    with tempfile.TemporaryDirectory() as work:
        for name, part in PARTS.items():
            if name in arguments.only:
                part(Bench(data, Path(work)))


if __name__ == "__main__":
    main()
