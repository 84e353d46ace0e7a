import gzip
import json
import math
import pickle
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import numpy
import pytest
from conftest import ADJECTIVES, NOUNS, SOURCES, command, written

import lichen


@pytest.fixture(scope="module")
def network() -> lichen.LanguageModel:
    return lichen.LanguageModel.train(SOURCES, kind="gru", hidden=16, epochs=40, rate=0.03, batch=100, dropout=0)


def test_add_one_gives_the_textbook_probabilities() -> None:
    model = lichen.LanguageModel.train(["a a b"], order=1, smoothing="add-k")
    # Four tokens, and one more for each of a, b, </s> and <unk>.
    expected = {"a": 3 / 8, "b": 2 / 8, "new": 1 / 8, "</s>": 2 / 8}
    assert {word: math.exp(score) for word, score in model.score_words("a b new")} == pytest.approx(expected)
    assert model.score("a b new") == pytest.approx(math.log(math.prod(expected.values())))
    assert model.perplexity(["a b new"]) == pytest.approx(math.prod(expected.values()) ** -0.25)
    assert dict(model.next(top=1)) == pytest.approx({"a": 3 / 8})
    assert model.score(["b", "", "b"]).tolist() == pytest.approx([math.log(1 / 16), 0, math.log(1 / 16)])


def test_lists_and_files_give_the_model_that_the_command_gives() -> None:
    text = written("-text", SOURCES)
    command("lm", "train", "./-text", "-o", "expected.arpa", "--order", "3", "--prune", "0,0,1")
    Path("text.gz").write_bytes(gzip.compress(text.read_bytes().replace(b"\n", b"\r\n")))
    with text.open() as lines:
        forms: list[Any] = [SOURCES, iter(SOURCES), numpy.array(SOURCES), lines, "-text", Path("text.gz")]
        for given in forms:
            lichen.LanguageModel.train(given, order=3, prune=[0, 0, 1]).save("found")
            assert command("lm", "export", "found") == Path("expected.arpa").read_text()
            assert (b'"record"' in Path("found").read_bytes()) == isinstance(given, str | Path)


def test_a_model_outlives_export_and_pickling() -> None:
    model = lichen.LanguageModel.train(SOURCES)
    model.export("model.arpa")
    for other in [lichen.LanguageModel("model.arpa"), pickle.loads(pickle.dumps(model))]:
        assert other.score(SOURCES) == pytest.approx(model.score(SOURCES), abs=1e-4)


def test_a_network_learns_the_grammar(network: lichen.LanguageModel) -> None:
    assert {word for word, _ in network.next("the", 4)} == set(ADJECTIVES)
    assert {word for word, _ in network.next("the old", 5)} == set(NOUNS)
    drawn = network.sample(5, prefix="the red", temperature=0.3, seed=1)
    assert len(drawn) == 5 and set(drawn) <= set(SOURCES)
    assert "training loss" in "".join(ElementTree.fromstring(network._repr_svg_() or "").itertext())


def test_vectors_are_those_that_neighbors_compares(network: lichen.LanguageModel) -> None:
    words, vectors = network.vectors()
    assert vectors.shape == (len(words), 16) and vectors.dtype == numpy.float32
    vectors /= numpy.linalg.norm(vectors, axis=1, keepdims=True)
    for word, cosine in network.neighbors("cat", 3):
        assert vectors[words.index(word)] @ vectors[words.index("cat")] == pytest.approx(cosine, abs=1e-5)


def test_a_cache_carries_across_batches_and_not_across_calls() -> None:
    members = (lichen.LanguageModel.train(SOURCES, order=order) for order in [1, 2])
    mixture = lichen.LanguageModel.mix(members, "mixture", dev=[SOURCES[0]] * 20, cache=True)
    lines = ["cat", "dog", "dog"] * 400
    text = written("text", lines)
    expected = json.loads(command("lm", "eval", "mixture", text, "--json"))["perplexity"]
    lichen.set_threads(1)
    try:
        assert [mixture.perplexity(text), mixture.perplexity(lines)] == pytest.approx([expected] * 2)
    finally:
        lichen.set_threads(None)


def test_an_automaton_keeps_the_grammar(network: lichen.LanguageModel) -> None:
    automaton = lichen.Automaton.extract(network, SOURCES, "automaton", states=12, minimize=True)
    assert {word for word, _ in automaton.next("the old", 5)} == set(NOUNS)
    assert automaton.fidelity and automaton.fidelity["perplexity"] == pytest.approx(automaton.perplexity(SOURCES))
    assert ElementTree.fromstring(lichen.Automaton("automaton")._repr_svg_() or "").tag.endswith("svg")
    with pytest.raises(lichen.Error, match="not an automaton"):
        lichen.Automaton(network)


def test_a_model_whose_file_was_replaced_is_not_saved_as_the_other() -> None:
    first = lichen.LanguageModel.train(["a"], "model")
    before = first.score("a")
    lichen.LanguageModel.train(["b c"]).save("model")
    assert first.score("a") == before
    with pytest.raises(lichen.Error, match="replaced"):
        first.save("copy")
