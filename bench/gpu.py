"""Lichen on a GPU: against itself on the CPU, and against PyTorch and CTranslate2 on the same GPU. All in wall time."""

import subprocess
import sys
from pathlib import Path

from harness import BASE, PEERS, Argument, Bench, bleu, lichen, lichen_json, lines, report, run, write_lines
from hybrids import TRAINING_PEERS, bare_network

CPU: list[Argument] = ["--device", "cpu"]
CUDA: list[Argument] = ["--device", "cuda", "--threads", 1]
NEURAL: list[Argument] = ["translate", "--from", "en", "--to", "de", "--base", BASE, "--method", "neural"]
EPOCHS = 3
SENTENCES = 20_000


def seconds_of(*peer: Argument) -> float:
    return float(subprocess.check_output([sys.executable, *map(str, peer)]))


def race(what: str, ours: float, theirs: float) -> None:
    report(what, f"{theirs / ours:.2f} times: {ours:.2f} against {theirs:.2f} s", "≥ 1", theirs >= ours)


def language_model(bench: Bench, text: Path) -> list[Argument]:
    """The dev text is one line, so that no sentence is held out."""
    write_lines(bench.work / "dev", lines(text)[:1])
    options: list[Argument] = ["--kind", "lstm", "--output", "softmax", "--dev", bench.work / "dev"]
    return ["lm", "train", text, "-o", bench.work / "model", *options]


def results(bench: Bench) -> None:
    """A model that is trained on either device is scored on both."""
    write_lines(bench.work / "text", lines(bench.data / "ptb/train.en.gz")[:3000])
    found = []
    for device in [CPU, CUDA]:
        lichen(*device, *language_model(bench, bench.work / "text"), "--epochs", 1, "--precision", "f32")
        score: list[Argument] = ["lm", "eval", bench.work / "model", bench.data / "ptb/dev.en.gz"]
        found += [lichen_json(*other, *score)["perplexity"] for other in [CPU, CUDA]]
    measured = ", ".join(f"{one:.3f}" for one in found)
    report("An LSTM's perplexity, trained and scored on each", measured, "within 0.1%", max(found) < 1.001 * min(found))

    (source, reference), output = bench.captions, bench.work / "output"
    lichen(*CPU, *NEURAL, "--precision", "f32", source, "-o", output)
    expected, expected_bleu = lines(output), bleu(output, reference)
    for name, precision in [("f32", "f32"), ("bf16", "int8")]:
        lichen(*CUDA, *NEURAL, "--precision", precision, source, "-o", output)
        same = sum(ours == theirs for ours, theirs in zip(lines(output), expected, strict=True))
        measured = f"{same} of {len(expected)} lines; BLEU {bleu(output, reference):.2f} against {expected_bleu:.2f}"
        report(f"t5-small in {name} against the CPU's f32", measured)


def epoch_of(*command: Argument) -> float:
    """What each further epoch adds, so that starting does not count, as it does not for the peer."""
    once, more = (lichen(*CUDA, *command, "--epochs", count).wall for count in [1, 1 + EPOCHS])
    return (more - once) / EPOCHS


def training(bench: Bench) -> None:
    text = bench.data / "ptb/train.en.gz"
    for width, streams in [(256, 35), (1024, 350)]:
        ours = epoch_of(*language_model(bench, text), "--hidden", width, "--embedding", width, "--batch", 20 * streams)
        theirs = seconds_of(PEERS, "lstm", text, "cuda", width, streams)
        race(f"An LSTM's epoch, {width} wide, batches of {20 * streams}", ours, theirs)
    for kind in ["transformer", "rnn"]:
        command, peer = bare_network(bench, kind, 10_000)
        race(f"An epoch against PyTorch, {kind}", epoch_of(*command), seconds_of(TRAINING_PEERS, *peer, "cuda"))


def decoding(bench: Bench) -> None:
    """Whole processes, as a user waits for them. CTranslate2 has the best of its types and batch sizes."""
    model, output, many = bench.work / "ctranslate2", bench.work / "output", bench.work / "many"
    run(sys.executable, PEERS, "convert", model, "float32")
    write_lines(many, list(dict.fromkeys(lines(bench.data / "multi30k/train.en.gz")))[:SENTENCES])
    for source in [bench.captions[0], many]:
        settings = [(kind, batch) for kind in ["bfloat16", "float16"] for batch in [256, 1024]]
        theirs, kind, batch = min(
            (run(sys.executable, PEERS, "translate", model, source, output, batch, kind).wall, kind, batch)
            for kind, batch in settings
        )
        for threads in [1, 4]:
            ours = lichen("--device", "cuda", "--threads", threads, *NEURAL, source, "-o", output).wall
            race(f"{len(lines(source))} sentences, threads {threads}, against {kind} by {batch}", ours, theirs)
