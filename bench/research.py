"""The textbooks' versions, the pretrained tools and the tests of significance, each beside an independent program."""

import math
from pathlib import Path

import sacrebleu
import sacrebleu.significance
import torch
import transformers
from harness import Bench, lichen, lichen_json, lines, report, write_lines
from nltk.translate import AlignedSent, IBMModel1

GPT2 = "openai-community/gpt2"


def model1(bench: Bench) -> None:
    """NLTK counts a word that a target repeats only once, so pairs with such a word are left out."""
    pairs = zip(*(lines(bench.hansards / f"train.{side}.gz")[:10_000] for side in ["en", "fr"]), strict=True)
    kept = [(source.split(), words) for source, target in pairs if len(set(words := target.split())) == len(words)]
    text, table = bench.work / "pairs", bench.work / "table"
    write_lines(text, (f"{' '.join(source)} ||| {' '.join(target)}" for source, target in kept))
    lichen("align", text, "--model1", "--t-table", table, "-o", bench.work / "links")
    theirs = IBMModel1([AlignedSent(target, source) for source, target in kept], 5).translation_table
    rows = [line.split(" ") for line in lines(table)]
    gap = max(abs(theirs[target][None if source == "<null>" else source] - float(p)) for source, target, p in rows)
    report("Model 1's table against NLTK's, at most", f"{gap:.0e}, in {len(rows):,} entries", "< 1e-9", gap < 1e-9)


def gpt2(bench: Bench) -> None:
    texts = [line.strip() for line in lines(bench.hansards / "mt-test.en")[:200]]
    write_lines(bench.work / "text", texts)
    ours = lichen_json("lm", "eval", GPT2, bench.work / "text")["perplexity"]
    tokenizer = transformers.AutoTokenizer.from_pretrained(GPT2)
    model = transformers.AutoModelForCausalLM.from_pretrained(GPT2)
    loss = pieces = 0.0
    with torch.no_grad():
        for text in texts:
            ids = torch.tensor([[tokenizer.eos_token_id, *tokenizer.encode(text), tokenizer.eos_token_id]])
            loss, pieces = loss + model(ids, labels=ids).loss.item() * (ids.shape[1] - 1), pieces + ids.shape[1] - 1
    theirs = math.exp(loss / pieces)
    is_close = abs(ours / theirs - 1) < 1e-3
    report("GPT-2's perplexity against `transformers`", f"{ours:.4f} against {theirs:.4f}", "within 0.1%", is_close)


def significance(bench: Bench) -> None:
    """Two phrase-based engines that differ only in their tuning's metric."""
    corpus, kept = bench.corpora[0], bench.work / "kept"
    source, reference = corpus.split("test")
    files = [bench.work / side for side in corpus.languages]
    for file, whole in zip(files, corpus.split("train"), strict=True):
        write_lines(file, lines(whole)[:3000])
    engines = [bench.work / metric for metric in ["bleu", "chrf"]]
    for engine in engines:
        lichen("build", engine, "--from", "en", "--to", "de", "--parallel", *files, "--tune-for", engine.name)
    options: list[str | Path] = ["--engine", engines[0], "--engine", engines[1], "--keep", kept]
    rows = lichen_json("compare", source, reference, *options)["methods"]
    outputs, references = [lines(path) for path in sorted(kept.iterdir())], [lines(reference)]
    systems = [(str(at), output) for at, output in enumerate(outputs)]
    test = sacrebleu.significance.PairedTest(systems, {"BLEU": sacrebleu.BLEU()}, references, test_type="bs")
    theirs = test()[1]["BLEU"]
    low, high = rows[1]["bleu_interval"]
    margin, p = (high - low) / 2, rows[0]["p"] or rows[1]["p"]
    other_margin, other_p = theirs[1].ci, theirs[1].p_value
    is_close = abs(margin / other_margin - 1) < 0.1
    report("BLEU's interval against sacreBLEU's", f"± {margin:.2f} against {other_margin:.2f}", "within 10%", is_close)
    report("  p for two engines", f"{p:.3f} against {other_p:.3f}", "within 0.04", abs(p - other_p) < 0.04)
    ter, other = rows[0]["ter"], sacrebleu.corpus_ter(outputs[0], references).score
    report("TER against sacreBLEU's", f"{ter:.4f} against {other:.4f}", "the same", abs(ter - other) < 1e-6)
