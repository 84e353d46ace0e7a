"""How fast Lichen is, beside its peers. Run it on an idle machine."""

import subprocess
import sys
from pathlib import Path

from harness import BASE, PEERS, Argument, Bench, Usage, bleu, compare, lichen, report, run


def ctranslate2(bench: Bench, split: tuple[Path, Path], batch: int) -> tuple[Usage, float]:
    model, output = bench.work / "ctranslate2", bench.work / "theirs"
    if not model.exists():
        run(sys.executable, PEERS, "convert", model)
    return run(sys.executable, PEERS, "translate", model, split[0], output, batch), bleu(output, split[1])


def translate(source: Path, output: Path, threads: int, *options: Argument) -> Usage:
    return lichen("--threads", threads, "translate", *options, source, "-o", output)


def scaling(what: str, one: Usage, source: Path, output: Path, *options: Argument) -> None:
    """`output` holds what one thread wrote."""
    expected = output.read_bytes()
    ratio = one.wall / translate(source, output, 2, *options).wall
    same = output.read_bytes() == expected
    measured = f"{ratio:.2f} times, {'same' if same else 'other'} output"
    report(f"Two threads against one, {what}", measured, ">= 1.8", ratio >= 1.8 and same)


def decoding(bench: Bench) -> None:
    (source, reference), output = bench.captions, bench.work / "output"
    neural = ["--from", "en", "--to", "de", "--base", BASE, "--method", "neural"]
    theirs, their_bleu = ctranslate2(bench, bench.captions, 32)
    ours, our_bleu = translate(source, output, 1, *neural), bleu(output, reference)
    compare("neural against CTranslate2, multi30k", ours, theirs, 1.5)
    report("  its BLEU", f"{our_bleu:.2f} against {their_bleu:.2f}", "within 0.5", our_bleu >= their_bleu - 0.5)
    scaling("neural", ours, source, output, *neural)
    singly = translate(source, output, 1, *neural, "--batch", 1)
    compare("neural against CTranslate2, one sentence at a time", singly, ctranslate2(bench, bench.captions, 1)[0], 2)

    catalogue = bench.catalogues[0]
    guided, test = ["--engine", str(bench.engine(catalogue)), "--method", "guided"], catalogue.split("test")
    compare("guided against CTranslate2, multi30k", translate(source, output, 1, *guided), theirs, 1)
    ours = translate(test[0], output, 1, *guided)
    compare(f"guided against CTranslate2, {catalogue.name}", ours, ctranslate2(bench, test, 32)[0], 1)
    scaling("guided", ours, test[0], output, *guided)


def building(bench: Bench) -> None:
    catalogue = bench.catalogues[0]
    epoch = float(subprocess.check_output([sys.executable, PEERS, "epoch", catalogue.folder]))
    # The targets are 28 and 3 s where an epoch takes 564.
    for gate, share in [("refined", 20), ("shipped", 188)]:
        usage = lichen("--threads", 1, "build", bench.work / gate, *catalogue.recipe, "--gate", gate)
        compare(f"build --gate {gate} against an epoch of fine-tuning", usage, Usage(epoch, epoch, 0), share)
