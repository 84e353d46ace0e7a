"""Aligners, taggers, classifiers, transducers, rules and scores."""

import math
import pickle
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import pytest
from conftest import NOUNS, SOURCES, TARGETS, command, written

import lichen

SMALL: dict[str, Any] = {"hidden": 8, "embedding": 8, "epochs": 15, "rate": 0.03, "batch": 50}


def test_an_aligner_finds_the_swap_in_pairs_that_it_has_not_seen() -> None:
    aligner = lichen.Aligner.train(SOURCES[5:], TARGETS[5:], "aligner")
    found, right = aligner.align(SOURCES[:5], TARGETS[:5]), [(0, 0), (1, 2), (2, 1), (3, 3)]
    assert [one.links for one in found] == [right] * 5
    assert lichen.aer(found, [right] * 5) == {"aer": 0, "precision": 100, "recall": 100}
    files = written("source", SOURCES[:5]), written("target", TARGETS[:5])
    assert command("align", *files, "--load", "aligner").splitlines() == [str(one) for one in aligner.align(*files)]
    picture = aligner.align("the <b> cat", "la mishi &", symmetrize="union")._repr_svg_()
    assert {"<b>", "&"} <= set(ElementTree.fromstring(picture).itertext())
    with pytest.raises(ValueError, match="the target ends after 4 lines"):
        aligner.align(SOURCES[:5], TARGETS[:4])


def test_a_tagger_learns_from_lists() -> None:
    tags = ["DET", "ADJ", "NOUN", "VERB"]
    sentences = [list(zip(source.split(), tags, strict=True)) for source in SOURCES]
    tagger = lichen.Tagger.train([[("#", "SYM")], *sentences[5:]], kind="window", **SMALL)
    assert tagger.tag(SOURCES[0]) == tagger.tag(SOURCES[0].split()) == sentences[0]
    assert pickle.loads(pickle.dumps(tagger)).tag_all(["", *SOURCES[:5]]) == [[], *sentences[:5]]
    assert lichen.Tagger(tagger, beam=None).evaluate([sentences[0], [("the", "NOUN")]])["accuracy"] == 80
    with pytest.raises(ValueError, match=r"sentences\[0\]\[1\]"):
        lichen.Tagger.train([[("a", "X"), ("b\tc", "X")]])


def test_a_classifier_learns_from_lists() -> None:
    texts = [(f'"{source}";\n\tok, ok', list(NOUNS).index(source.split()[2]) % 2) for source in SOURCES]
    classifier = lichen.Classifier.train(texts[8:], **SMALL)
    found = classifier.classify([text for text, _ in texts[:8]])
    assert [one.label for one in found] == [str(label) for _, label in texts[:8]]
    assert sum(found[0].probabilities.values()) == pytest.approx(1)
    assert classifier.classify(" ").label is None
    assert classifier.evaluate([*texts[:3], (texts[3][0], 1 - texts[3][1])])["accuracy"] == 75


def test_a_classifier_shows_its_tree() -> None:
    texts = [(source, list(NOUNS).index(source.split()[2]) % 2) for source in SOURCES]
    classifier, text = lichen.Classifier.train(texts, "model", encoder="tree", **SMALL), "the < cat & ( dog"
    assert classifier.evaluate(texts)["accuracy"] == 100
    verdict, blank = classifier.classify([text, ""])
    assert verdict.tree is not None and verdict.tree.words == text.split() and verdict.tree.spans[-1] == (0, 6)
    assert pickle.loads(pickle.dumps(verdict)) == verdict
    printed = command("classify", "run", "model", written("text", [text]), "--draw", "tree.svg")
    assert printed.rstrip().split("\t")[2] == str(verdict.tree)
    assert verdict._repr_svg_() == Path("tree.svg").read_text(encoding="utf-8")
    assert set(text.split()) <= set(ElementTree.fromstring(verdict.tree._repr_svg_()).itertext())
    assert blank.tree is None and blank._repr_svg_() is None


@pytest.mark.parametrize("spans", [[], [(0, 3), (0, 2)], [(0, 2), (1, 3)], [(0, 2), (0, 2)], [(0, 2), (0, 4)]])
def test_spans_that_make_no_tree_are_refused(spans: list[tuple[int, int]]) -> None:
    assert str(lichen.Tree(["a", "b", ")"], [(1, 3), (0, 3)])) == "(a (b -RRB-))"
    with pytest.raises(ValueError, match="not one binary tree"):
        str(lichen.Tree(["a", "b", "c"], spans))


def test_a_transducer_learns_from_a_dict_and_passes_through_openfst() -> None:
    model = lichen.Transducer.train({"pha": "F A", "to": "T O", "tapho": "T A F O", "a": "A"}, spaced="output")
    assert model.transduce(["phota", ""]) == ["F O T A", None]
    assert pickle.loads(pickle.dumps(model)).transduce("tata") == "T A T A"
    assert sum(one.probability for one in model.alternatives("phota", 1000)) == pytest.approx(1, abs=1e-4)
    assert model.evaluate([("ta", "T A"), ("to", "T A")])["word_error"] == 50
    model.export("model.txt")
    assert lichen.Transducer.from_openfst("model.txt", spaced="output").transduce("phota") == "F O T A"
    with pytest.raises(ValueError, match="over 100 symbols"):
        model.transduce("a" * 101)


def test_a_hierarchical_engine_draws_its_derivation() -> None:
    engine = lichen.Engine.build("engine", "en", "de", parallel=(SOURCES[1:], TARGETS[1:]), hierarchical=True)
    found = engine.explain(SOURCES[0])
    [derivation] = found.derivations
    assert found.translation == TARGETS[0] and derivation.source == SOURCES[0].split()
    assert set(TARGETS[0].split()) <= set(ElementTree.fromstring(derivation._repr_svg_()).itertext())


def test_scores_are_those_worked_from_their_definitions() -> None:
    found = lichen.bleu(["a b c d e"], ["a b c d x y"])
    assert float(found) == pytest.approx(100 * math.exp(1 - 6 / 5) * (4 / 5 * 3 / 4 * 2 / 3 * 1 / 2) ** 0.25)
    assert lichen.bleu(["abcd"], ["x"], ["a b c d"], tokenize="char").value == pytest.approx(100)
    files = written("hypotheses", SOURCES), written("reference", sorted(SOURCES))
    scores = [lichen.bleu(*files), lichen.chrf(SOURCES, "reference"), lichen.chrf(*files, words=True)]
    assert list(map(str, scores)) == command("score", *files).splitlines()[:3]
    # Of three links, one is sure and one possible, and one of two sure ones is missed.
    rates = lichen.aer([[(2, 2), (0, 0), (1, 1), (0, 0)]], written("gold", ["0-0 1?1 3-3"]))
    assert rates == pytest.approx({"aer": 100 * (1 - 3 / 5), "precision": 200 / 3, "recall": 50})
    with pytest.raises(ValueError, match="2 lines to score, and a reference has 1"):
        lichen.chrf(["a", "b"], ["a"])
