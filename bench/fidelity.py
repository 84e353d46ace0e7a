"""Whether Lichen computes what its peers do."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import sacrebleu
from harness import BASE, LICHEN, ROOT, Bench, lines, report

LOGITS = ROOT / "target/release/examples/logits"
TOKENISERS = ["13a", "char", "none"]


def worst_difference(folder: Path, source: str, target: str, expected: list[list[float]], to: str = "de") -> float:
    ours = json.loads(subprocess.check_output([LOGITS, folder, "en", to, source, target]))
    # `expected` also has rows for the language token that some families are made to begin with.
    rows = zip(ours, expected[-len(ours) :], strict=True)
    # The last piece is Marian's padding, which Lichen bars.
    return float(max(abs(a - b) for row in rows for a, b in list(zip(*row, strict=True))[:-1]))


def logits(bench: Bench) -> None:
    import huggingface_hub
    import torch
    import transformers
    from peers import PROMPT

    tokenizer = transformers.AutoTokenizer.from_pretrained(BASE)
    model = transformers.AutoModelForSeq2SeqLM.from_pretrained(BASE, dtype=torch.float32).eval()
    folder, differences = Path(huggingface_hub.hf_hub_download(BASE, "config.json")).parent, []
    for source, target in zip(*(lines(path)[:5] for path in bench.captions), strict=True):
        expected = model(**tokenizer(PROMPT + source, text_target=target, return_tensors="pt")).logits[0].tolist()
        differences.append(worst_difference(folder, source, target, expected))
    report("f32 logits against transformers, t5-small", f"{max(differences):.1e}", "< 1e-3", max(differences) < 1e-3)

    for family in ["marian", "m2m100", "nllb"]:
        maker = [sys.executable, str(ROOT / "tools/make_test_models.py"), str(bench.work), "--full-size"]
        subprocess.run([*maker, "--only", family], check=True, capture_output=True)
        folder = bench.work / family
        cases = json.loads((folder / "expected.json").read_text())["cases"]
        worst = max(worst_difference(folder, case["source"], case["target"], case["logits"]) for case in cases)
        report(f"f32 logits against transformers, {family}, random weights", f"{worst:.1e}", "< 1e-3", worst < 1e-3)
        shutil.rmtree(folder)


def scores(bench: Bench) -> None:
    """The sources stand in for a poor translation, and the references' neighbours for a second reference."""
    worst = 0.0
    for source, reference in [bench.captions, *(catalogue.split("test") for catalogue in bench.catalogues)]:
        second, hypotheses, first = bench.work / "second", lines(source), lines(reference)
        second.write_text("".join(f"{line}\n" for line in [*first[1:], first[0]]), encoding="utf-8")
        for paths, tokenize in [(paths, t) for paths in [[reference], [reference, second]] for t in TOKENISERS]:
            command = [LICHEN, "score", "--json", "--tokenize", tokenize, source, *paths]
            ours, references = (
                json.loads(subprocess.check_output(list(map(str, command)))),
                [lines(path) for path in paths],
            )
            theirs = {
                "bleu": sacrebleu.corpus_bleu(hypotheses, references, tokenize=tokenize),
                "chrf": sacrebleu.corpus_chrf(hypotheses, references),
                "chrf++": sacrebleu.corpus_chrf(hypotheses, references, word_order=2),
            }
            worst = max(worst, *(abs(ours[name] - score.score) for name, score in theirs.items()))
    report("lichen score against sacreBLEU", f"{worst:.1e}", "< 0.01", worst < 0.01)
