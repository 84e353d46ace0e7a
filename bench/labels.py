"""Taggers beside UDPipe 1, and the classifier beside a linear model of TF-IDF."""

import subprocess
import sys
from collections import Counter
from pathlib import Path

from harness import PEERS, Bench, compare, lichen, lichen_json, lines, report, run, write_lines

TREEBANKS = {"ud-en-ewt": 95.5, "ud-tr-imst": 94.5}
FEW_WORDS = 20_000
TEXT = "# text = "


def is_word(line: str) -> bool:
    return line.partition("\t")[0].isdigit()


def accuracy(found: Path, gold: Path) -> float:
    ours, theirs = ([line.split("\t")[3] for line in lines(path) if is_word(line)] for path in [found, gold])
    return 100 * sum(a == b for a, b in zip(ours, theirs, strict=True)) / len(theirs)


def tagged(bench: Bench, test: Path) -> float:
    lichen("tag", "run", bench.work / "tagger", test, "-o", bench.work / "output")
    return accuracy(bench.work / "output", test)


def taggers(bench: Bench) -> None:
    for name, target in TREEBANKS.items():
        text, dev, test = (bench.data / name / f"{split}.conllu.gz" for split in ["train", "dev", "test"])
        lichen("tag", "train", text, "-o", bench.work / "tagger", "--dev", dev, "--minutes", 10)
        found = tagged(bench, test)
        report(f"UPOS after 10 minutes, {name}", f"{found:.2f}", f"≥ {target}", found >= target)


def small_taggers(bench: Bench) -> None:
    """Neither tagger has a dev set. UDPipe's learns UPOS alone, which makes it faster."""
    few, test, udpipe, output = (bench.work / name for name in ["few.conllu", "test.conllu", "udpipe", "output"])
    for name in TREEBANKS:
        text, words = lines(bench.data / name / "train.conllu.gz"), 0
        end = next(at for at, line in enumerate(text) if (words := words + is_word(line)) >= FEW_WORDS and not line)
        write_lines(few, text[: end + 1])
        write_lines(test, lines(bench.data / name / "test.conllu.gz"))
        lichen("tag", "train", few, "-o", bench.work / "tagger", "--minutes", 3)
        run(sys.executable, PEERS, "udpipe_train", few, udpipe)
        run(sys.executable, PEERS, "udpipe_tag", udpipe, test, output)
        theirs, ours = accuracy(output, test), tagged(bench, test)
        report(f"UPOS from 20,000 words, {name}", f"{ours:.2f} against {theirs:.2f}", "2 above", ours >= theirs + 2)
        write_lines(test, lines(test) * 10)
        usage = lichen("--threads", 1, "tag", "run", bench.work / "tagger", test, "-o", output)
        compare(
            f"Tagging against UDPipe, {name}", usage, run(sys.executable, PEERS, "udpipe_tag", udpipe, test, output), 2
        )


def classifier(bench: Bench) -> None:
    for text in sorted(bench.peer("labelled").glob("*.train")):
        test = text.with_suffix(".test")
        theirs = float(subprocess.check_output([sys.executable, PEERS, "tf_idf", text, test]))
        for options in [[], ["--rationales"]]:
            lichen("classify", "train", text, "-o", bench.work / "classifier", *options)
            ours = lichen_json("classify", "eval", bench.work / "classifier", test)["accuracy"]
            what, measured = f"Accuracy against TF-IDF, {text.stem}", f"{ours:.1f} against {theirs:.1f}"
            if options:
                report("  with --rationales", f"{ours:.1f}")
            else:
                report(what, measured, "no lower", ours >= theirs)


def pretrained_taggers(bench: Bench) -> None:
    """The time is a third of the 20 minutes that the targets allow, and includes the encoder's."""
    for name, target in {"ud-en-ewt": 96.5, "ud-tr-imst": 95.5}.items():
        text, dev, test = (bench.data / name / f"{split}.conllu.gz" for split in ["train", "dev", "test"])
        lichen("tag", "train", text, "-o", bench.work / "tagger", "--dev", dev, "--base", "auto", "--minutes", 7)
        found = tagged(bench, test)
        report(f"UPOS with `--base auto` in 7 minutes at most, {name}", f"{found:.2f}", f"≥ {target}", found >= target)


def splitting(bench: Bench) -> None:
    """The splitter does not depend on the network, which is hardly trained."""
    for name in TREEBANKS:
        text, test = (bench.data / name / f"{split}.conllu.gz" for split in ["train", "test"])
        lichen("tag", "train", text, "-o", bench.work / "tagger", "--words-only", "--hidden", 8, "--epochs", 1)
        write_lines(bench.work / "raw", (line[len(TEXT) :] for line in lines(test) if line.startswith(TEXT)))
        lichen("tag", "run", bench.work / "tagger", bench.work / "raw", "-o", bench.work / "output")
        ours, theirs = words_by_sentence(bench.work / "output"), words_by_sentence(test)
        right = sum((own & gold).total() for own, gold in zip(ours, theirs, strict=True))
        report(f"F1 of the words of raw text, {name}", f"{200 * right / sum(one.total() for one in ours + theirs):.2f}")


def words_by_sentence(path: Path) -> list[Counter[str]]:
    blocks = "\n".join(lines(path)).strip().split("\n\n")
    return [Counter(line.split("\t")[1] for line in block.split("\n") if is_word(line)) for block in blocks]
