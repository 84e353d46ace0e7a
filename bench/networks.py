"""Neural language models, their mixtures and their automata, beside PyTorch."""

import functools
import itertools
import random
import re
import subprocess
import sys
from collections.abc import Callable, Iterator
from pathlib import Path

from harness import (
    LICHEN,
    PEERS,
    ROOT,
    Argument,
    Bench,
    compare,
    counted,
    lichen,
    lichen_json,
    lines,
    report,
    run,
    write_lines,
)

# Tomita's languages, each with the live states of its smallest automaton.
TOMITA: list[tuple[Callable[[str], object], int]] = [
    (lambda text: "0" not in text, 1),
    (lambda text: re.fullmatch("(10)*", text), 2),
    (lambda text: not re.search("(?<!1)1(11)*(?!1)0(00)*(?!0)", text), 4),
    (lambda text: "000" not in text, 3),
    (lambda text: text.count("0") % 2 == text.count("1") % 2 == 0, 4),
    (lambda text: (text.count("0") - text.count("1")) % 3 == 0, 3),
    (lambda text: re.fullmatch("0*1*0*1*", text), 4),
]


def perplexity(model: Path, text: Path, key: str = "perplexity") -> float:
    return float(lichen_json("lm", "eval", model, text)[key])


def train(bench: Bench, text: Path, kind: str, *options: Argument) -> Path:
    lichen("lm", "train", text, "-o", bench.work / kind, "--kind", kind, *options)
    return bench.work / kind


def products(bench: Bench) -> None:
    for line in subprocess.check_output([ROOT / "target/release/examples/products"], text=True).splitlines():
        what, arithmetic, speed, peak = line.split("\t")
        share = float(speed) / float(peak)
        report(what, f"{share:.0%} of {float(peak):.0f} GFLOP/s", "≥ 70%", share >= 0.7, arithmetic)


def epoch(bench: Bench) -> None:
    """The dev text is one line, so that no sentence is held out."""
    text, dev = bench.data / "ptb/train.en.gz", bench.work / "dev"
    write_lines(dev, lines(text)[:1])
    command: list[Argument] = ["lm", "train", text, "-o", bench.work / "model", "--kind", "lstm", "--dev", dev]
    command += ["--output", "softmax"]
    one, two = (lichen("--threads", threads, *command, "--hidden", 256, "--epochs", 1) for threads in [1, 2])
    compare("An LSTM's epoch on ptb against PyTorch", one, run(sys.executable, PEERS, "lstm", text), 1.25)
    report("  two threads against one", f"{one.wall / two.wall:.2f} times", "≥ 1.7", one.wall >= 1.7 * two.wall)


def ptb(bench: Bench) -> None:
    text, dev, test = (bench.data / f"ptb/{name}.en.gz" for name in ["train", "dev", "test"])
    for kind, target in [("feedforward", 145), ("elman", 130), ("gru", 105), ("lstm", 105)]:
        found = perplexity(train(bench, text, kind, "--dev", dev, "--minutes", 10, "--threads", 1), test)
        report(
            f"Perplexity after 10 minutes on one thread, ptb, {kind}", f"{found:.1f}", f"≤ {target}", found <= target
        )
    members, mixture = [train(bench, text, "ngram"), bench.work / "lstm", bench.work / "gru"], bench.work / "mixture"
    for cache in [[], ["--cache"]]:
        found_by = []
        for weights in [[], ["--fixed"]]:
            lichen("lm", "mix", *members, "--dev", dev, "-o", mixture, *cache, *weights)
            found_by.append(perplexity(mixture, test))
        measured, met = "{:.1f}, with fixed weights {:.1f}".format(*found_by), found_by[0] <= min(90, found_by[1])
        report(f"  the 5-gram, LSTM and GRU mixed {' '.join(cache)}", measured, "≤ 90", met)


def captions(bench: Bench) -> None:
    """The two kinds give an unknown word very different chances, so the known words are compared too."""
    text, dev, test = (bench.data / f"multi30k/{name}" for name in ["train.de.gz", "dev.de", "test.de"])
    models = [train(bench, text, "ngram"), train(bench, text, "lstm", "--dev", dev, "--minutes", 3)]
    lichen("lm", "mix", *models, "--dev", dev, "-o", bench.work / "mixture")
    for key in ["perplexity", "perplexity_of_known"]:
        counts, lstm, mixed = (perplexity(model, test, key) for model in [*models, bench.work / "mixture"])
        measured = f"5-gram {counts:.1f}, LSTM {lstm:.1f}, mixed {mixed:.1f}"
        report(f"multi30k German, {key.replace('_', ' ')}", measured, "less; 5% less", mixed / 0.95 <= lstm < counts)
    for method in ["cluster", "hmm", "quantize"]:
        options: list[Argument] = ["-o", bench.work / "automaton", "--by", method, "--states", 500, "--dev", test]
        found = lichen_json("automaton", models[1], text, *options)
        own, unigram = found["perplexity"], found["unigram_perplexity"]
        report(f"  500 states by {method}", f"{own:.1f}, unigram {unigram:.1f}", "a third", 3 * own < unigram)


def outputs(bench: Bench) -> None:
    """Each layer has three minutes, and its speed is the share of the text that it got through."""
    held, results = bench.work / "held", {}
    text = lines(bench.hansards / "full.en.gz")
    write_lines(bench.work / "text", text[:-500])
    write_lines(held, text[-500:])
    for layer in ["softmax", "sampled", "hierarchical"]:
        command: list[Argument] = ["lm", "train", bench.work / "text", "-o", bench.work / "model", "--kind", "lstm"]
        script, notices = '"${@:2}" 2>"$1"', bench.work / "notices"
        run("bash", "-c", script, "", notices, LICHEN, *command, "--output", layer, "--minutes", 3, "--dev", held)
        tokens = int(re.findall(r"trained on (\d+) tokens", notices.read_text())[-1])
        results[layer] = tokens, perplexity(bench.work / "model", bench.hansards / "test.en")
    slow, worse = results.pop("softmax")
    for layer, (tokens, found) in results.items():
        measured = f"{tokens / slow:.1f} times; perplexity {found:.1f} against {worse:.1f}"
        report(
            f"The {layer} output against the full softmax", measured, "5; less", tokens >= 5 * slow and found < worse
        )


@counted("Tomita's languages recovered exactly, each with its fewest states")
def tomita(bench: Bench) -> None:
    """Each network learns from random strings, and its automaton is tried on all of up to 15 symbols."""
    strings = ["".join(one) for length in range(1, 16) for one in itertools.product("01", repeat=length)]
    text, fst = bench.work / "text", bench.work / "fst"
    for number, (holds, size) in enumerate(TOMITA, 1):
        drawn = filter(holds, coin_strings(random.Random(number)))
        write_lines(text, map(" ".join, itertools.islice(drawn, 3000)))
        network = train(
            bench, text, "gru", "--hidden", 32, "--dropout", 0, "--batch", 200, "--epochs", 30, "--rate", "0.01"
        )
        options: list[Argument] = ["-o", bench.work / "automaton", "--minimize", "--unsmoothed", "--fst", fst]
        states = lichen_json("automaton", network, text, "--states", 30, *options)["states"]
        wrong = sum(accepted != bool(holds(one)) for one, accepted in zip(strings, accepts(fst, strings), strict=True))
        measured = f"{states} states, {wrong} strings wrong"
        report(f"Tomita's language {number}", measured, f"{size}; none", (states, wrong) == (size, 0))


def coin_strings(chance: random.Random) -> Iterator[str]:
    """Each symbol is the last with a chance of a tenth."""
    while True:
        yield "".join(chance.choices("01", k=1 + int(chance.expovariate(0.105))))


def accepts(fst: Path, strings: list[str]) -> list[bool]:
    rows = [line.split("\t") for line in lines(fst)]
    arcs, finals = {(row[0], row[2]): row[1] for row in rows if len(row) > 2}, {row[0] for row in rows if len(row) == 2}
    return [functools.reduce(lambda *step: arcs.get(step, ""), one, rows[0][0]) in finals for one in strings]
