"""Fits the weights by which a language model's answer is ranked against a draft, on the dev sets.

Each source is answered rightly, and in each of the mocks' wrong ways. An answer counts by its gain in chrF.
"""

import argparse
import json
import tempfile
from pathlib import Path
from typing import Any

import llm
import llm_mocks
import numpy as np
import polib
import sacrebleu
from harness import ROOT, Argument, Catalogue, lines

SETS = ["postgresql-de", "git-fr", "gimp-es", "gimp-ru", "gimp-zh", "postgresql-ja"]
WEIGHTS = ROOT / "crates/llm/src/weights.json"
# The weight of a right answer, which is that of two wrong ones.
RIGHT = 2
PENALTY = 1.0


def examples(catalogue: Catalogue, work: Path) -> list[dict[str, Any]]:
    """What the log says of each answer, with its gain. A message's context tells the mock how to answer."""
    answers = llm_mocks.Answers(catalogue)
    sources = list(dict.fromkeys(lines(catalogue.split("dev")[0])))
    file = polib.POFile()
    file.metadata = {"Content-Type": "text/plain; charset=UTF-8"}
    file.extend(polib.POEntry(msgctxt=kind, msgid=one) for one in sources for kind in ["right", *llm_mocks.KINDS])
    file.save(str(work / "dev.po"))

    def model(fields: dict[str, str]) -> str:
        source, kind = fields["source"], fields.get("context")
        return answers.wrong(kind, source) if kind in llm_mocks.KINDS else answers.references.get(source, source)

    with llm_mocks.serving(model) as url:
        options: list[Argument] = ["--engine", llm.engine(work, catalogue), "--llm", url, "--llm-model", "fitting"]
        run = llm.translate(work, *options, work / "dev.po")
    found = {(one["source"], one["context"]): one for one in run.answers if one["source"] in sources}
    for one in found.values():
        reference = [answers.references[one["source"]]]
        answer, draft = (sacrebleu.sentence_chrf(one[name], reference).score for name in ["answer", "draft"])
        one["gain"] = (answer - draft) / 100
    return list(found.values())


def fitted(found: list[dict[str, Any]], names: list[str]) -> dict[str, float]:
    """A logistic regression by Newton's method."""
    found = [one for one in found if one["features"]]
    features = np.array([[one["features"][name] for name in names] for one in found])
    gains = np.array([one["gain"] * (RIGHT if one["context"] == "right" else 1) for one in found])
    weights = np.zeros(len(names))
    for _ in range(20):
        chances = 1 / (1 + np.exp(-features @ weights))
        slope = features.T @ (abs(gains) * ((gains > 0) - chances)) - PENALTY * weights
        curvature = features.T * (abs(gains) * chances * (1 - chances)) @ features + PENALTY * np.eye(len(names))
        weights += np.linalg.solve(curvature, slope)
    return {name: round(float(weight), 2) for name, weight in zip(names, weights, strict=True)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds l10n/")
    data = parser.parse_args().data
    with tempfile.TemporaryDirectory() as work:
        found = [one for name in SETS for one in examples(Catalogue(data / "l10n" / name), Path(work))]
    weights = fitted(found, list(next(one["features"] for one in found if one["features"])))
    # Each model's own trial gives the trust.
    del weights["trust"]
    WEIGHTS.write_text(json.dumps(weights, indent=2) + "\n")


if __name__ == "__main__":
    main()
