"""N-gram models, beside KenLM."""

import json
import re
from pathlib import Path

from harness import LICHEN, Argument, Bench, Usage, compare, lichen, report, run


def shell(bench: Bench, line: str, *arguments: Argument) -> tuple[Usage, str]:
    """`$0` is the folder of KenLM's programs. Also returns what was printed."""
    printed = bench.work / "printed"
    usage = run("bash", "-c", f'exec >"$1" 2>&1; shift; {line}', bench.peer("kenlm"), printed, *arguments)
    return usage, printed.read_text()


def kenlm_perplexity(printed: str) -> float:
    return float(re.findall(r"Perplexity including OOVs:\s*(\S+)", printed)[0])


def unzipped(bench: Bench, path: Path) -> Path:
    shell(bench, 'gzip -dc "$1" >"$2"', path, bench.work / path.stem)
    return bench.work / path.stem


def perplexity(bench: Bench) -> None:
    model, arpa, test = bench.work / "ptb.lm", bench.work / "ptb.arpa", unzipped(bench, bench.data / "ptb/test.en.gz")
    lichen("lm", "train", bench.data / "ptb/train.en.gz", "-o", model, "--kind", "ngram", "--order", 5)
    lichen("lm", "export", model, "-o", arpa)
    ours = json.loads(shell(bench, '"$@"', LICHEN, "lm", "eval", model, test, "--json")[1])["perplexity"]
    theirs = kenlm_perplexity(shell(bench, '"$0/query" -v summary "$1" <"$2"', arpa, test)[1])
    report("Perplexity of a 5-gram, ptb", f"{ours:.2f}", "≤ 141.5", ours <= 141.5)
    report("  KenLM's, of its ARPA export", f"{theirs:.2f}", "the same", abs(ours - theirs) < 0.01)


def speed(bench: Bench) -> None:
    text, model, binary = (
        unzipped(bench, bench.hansards / "full.en.gz"),
        bench.work / "full.lm",
        bench.work / "full.bin",
    )
    ours = lichen("--threads", 1, "lm", "train", text, "-o", model, "--kind", "ngram", "--order", 5)
    build = '"$0/lmplz" -o 5 -S 1G <"$1" >"$2.arpa" && "$0/build_binary" "$2.arpa" "$2" && rm "$2.arpa"'
    compare("A 5-gram of Hansards full against lmplz and build_binary", ours, shell(bench, build, text, binary)[0], 3)
    report("  its peak memory", f"{ours.megabytes:.0f} MB", "< 1000 MB", ours.megabytes < 1000)
    sizes = [path.stat().st_size / 1e6 for path in [model, binary]]
    report("  its file against probing's", f"{sizes[0]:.0f} against {sizes[1]:.0f} MB", "smaller", sizes[0] < sizes[1])
    # The same words in another order make text of the same size that the model has not seen.
    unseen = bench.work / "unseen"
    shell(
        bench,
        """awk '{ for (i = 1; i < NF; i += 5) { t = $i; $i = $(i + 1); $(i + 1) = t } print }' "$1" >"$2" """,
        text,
        unseen,
    )
    for name, queries in [("seen", text), ("unseen", unseen)]:
        ours, printed = shell(bench, '"$@"', LICHEN, "--threads", 1, "lm", "eval", model, queries, "--json")
        theirs, their_printed = shell(bench, '"$0/query" -v summary "$1" <"$2"', binary, queries)
        compare(f"Queries against KenLM probing, {name} text", ours, theirs, 1.25)
        report(
            "  their perplexities", f"{json.loads(printed)['perplexity']:.3f} and {kenlm_perplexity(their_printed):.3f}"
        )
