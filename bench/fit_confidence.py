"""Fits the weights of the confidence estimates on the dev sets, and writes them where Lichen's build reads them.

The file itself says which features each regression uses. To add one, give it any weight there and run this again.
"""

import argparse
import json
import math
import re
import tempfile
from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path
from statistics import mean
from typing import Any

import sacrebleu
from harness import BASE, ROOT, Argument, Catalogue, lichen, lines
from sklearn.linear_model import LogisticRegression

WEIGHTS = ROOT / "crates/quality/src/estimate/weights.json"
# The languages that the base translates into.
BASE_LANGUAGES = ["de", "fr"]

Features = dict[str, float]
# A line of `translate --json`, the translator's version, and the name of their set.
Draft = tuple[Any, str, str]
# Some features, the share of success that they are to predict, and the name of their set.
Example = tuple[Features, float, str]


def translated(output: Path, split: tuple[Path, Path], *options: Argument) -> Iterator[Draft]:
    if not output.exists():
        lichen("translate", *options, split[0], "--json", "--confidence-inputs", "-o", output)
    for line, reference in zip(lines(output), lines(split[1]), strict=True):
        yield json.loads(line), reference, output.name


def dev_drafts(data: Path, work: Path) -> Iterator[Draft]:
    """Each catalogue's dev lines by phrases and, where the base has the language, guided; and captions unguided."""
    for catalogue in map(Catalogue, sorted((data / "l10n").iterdir())):
        split = catalogue.split("dev")
        options: list[Argument] = ["--from", "en", "--to", catalogue.language, "--memory", catalogue.memory]
        yield from translated(work / f"phrase-{catalogue.name}", split, *options)
        if catalogue.language in BASE_LANGUAGES:
            yield from translated(work / f"guided-{catalogue.name}", split, *catalogue.recipe)
    captions = data / "multi30k/dev.en", data / "multi30k/dev.de"
    yield from translated(work / "neural-multi30k", captions, "--from", "en", "--to", "de", "--base", BASE)
    for catalogue in (Catalogue(data / "l10n" / name) for name in ["gimp-de", "git-fr"]):
        options = ["--from", "en", "--to", catalogue.language, "--base", BASE]
        yield from translated(work / f"neural-{catalogue.name}", catalogue.split("dev"), *options)


def fitted(names: list[str], examples: list[Example]) -> Features:
    """A logistic regression whose targets are shares: each example counts as a success by its share.

    Drafts are ranked within one project, and chrF runs lower in some languages than in others. So each set has an
    intercept of its own, which is centred on zero and then dropped.
    """
    sizes = Counter(example[2] for example in examples)
    rows = [
        [features[name] for name in names] + [(own == other) - size / len(examples) for other, size in sizes.items()]
        for features, _, own in examples
    ]
    shares = [example[1] for example in examples]
    model = LogisticRegression(C=10, fit_intercept=False, max_iter=1000)
    model.fit(rows + rows, [1] * len(rows) + [0] * len(rows), sample_weight=shares + [1 - one for one in shares])
    return {name: round(float(weight), 2) for name, weight in zip(names, model.coef_[0], strict=False)}


def predicted(weights: Features, features: Features) -> float:
    return 1 / (1 + math.exp(-sum(weight * features[name] for name, weight in weights.items())))


def has_word(reference: str, word: str) -> bool:
    """Chinese and Japanese have no spaces, so only a neighbour in a script that has them makes it another word."""
    letter = r"[^\W_\u3040-\u9fff]"
    edges = [bool(re.match(letter, edge)) for edge in (word[0], word[-1])]
    return bool(re.search(f"(?<!{letter})" * edges[0] + re.escape(word) + f"(?!{letter})" * edges[1], reference))


def of_texts(drafts: list[Draft]) -> list[Example]:
    return [
        (
            draft["confidence_inputs"]["text"],
            sacrebleu.sentence_chrf(draft["translation"], [reference]).score / 100,
            name,
        )
        for draft, reference, name in drafts
    ]


def fit(drafts: list[Draft], model: dict[str, Features]) -> dict[str, Features]:
    """A text's target is its chrF, and a word's is whether the translator's version has it."""
    texts = of_texts(drafts)
    of_text = fitted(list(model["text"]), texts)
    words = [
        # A word's features have its text's confidence, which the new weights change.
        (features | {"text": predicted(of_text, inputs)}, float(has_word(reference, word["text"])), name)
        for (draft, reference, name), (inputs, _, _) in zip(drafts, texts, strict=True)
        for word, features in zip(draft["words"], draft["confidence_inputs"]["words"], strict=True)
        if features
    ]
    return {"text": of_text, "word": fitted(list(model["word"]), words)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the benchmark's data folder")
    parser.add_argument("--work", type=Path, help="a folder to keep the drafts in, and to take any from that it has")
    arguments = parser.parse_args()
    by_model: dict[str, list[Draft]] = defaultdict(list)
    with tempfile.TemporaryDirectory() as temporary:
        for draft in dev_drafts(arguments.data, arguments.work or Path(temporary)):
            # A match, a lone term or a copy has a fixed confidence, and no inputs.
            if inputs := draft[0]["confidence_inputs"]:
                by_model[inputs["model"]].append(draft)
    weights = json.loads(WEIGHTS.read_text())
    for name, model in weights["models"].items():
        weights["models"][name] = fit(by_model[name], model)
        print(f"{name}: fitted on {len(by_model[name])} drafts")
    texts = [draft["confidence_inputs"]["text"] for drafts in by_model.values() for draft, _, _ in drafts]
    weights["usual"] = {name: round(mean(text[name] for text in texts), 2) for name in weights["usual"]}
    WEIGHTS.write_text(json.dumps(weights, indent=2) + "\n")


if __name__ == "__main__":
    main()
