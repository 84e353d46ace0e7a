"""Language models as `--llm`: mocks that know the references, and a real one that translates badly."""

import json
import os
import re
import subprocess
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import llm_mocks
import llm_server
import sacrebleu
from harness import BASE, LICHEN, Argument, Bench, Catalogue, lichen, lines, report, write_lines
from huggingface_hub import constants

SETS = ["postgresql-de", "gimp-es"]
LINES = 300
# They are model-written, from the words that each memory uses.
TERMS = {
    "de": "table Tabelle, column Spalte, file Datei, function Funktion, role Rolle, subscription Subskription",
    "es": "layer capa, brush pincel, path ruta, channel canal, file archivo, palette paleta, text texto",
}
PRINTF = re.compile(r"%(?:\d+\$)?([-#0+]*[\d*]*(?:\.[\d*]+)?(?:ll|l|z)?[a-zA-Z])")


@dataclass(frozen=True)
class Run:
    # What Lichen has written to standard output.
    output: str
    # What the log says of each answer: its source, its draft, its faults and its features.
    answers: list[dict[str, Any]]
    # The lines of the trial and of the counts.
    notices: list[str]

    @property
    def lines(self) -> list[str]:
        return self.output.removesuffix("\n").split("\n")


def engine(folder: Path, catalogue: Catalogue) -> Path:
    """With t5-small where that has the language, and otherwise with phrases."""
    path = folder / f"llm-{catalogue.name}"
    if not path.exists():
        base = ["--base", BASE] if catalogue.language in ["de", "fr"] else []
        lichen("build", path, "--from", "en", "--to", catalogue.language, "--memory", catalogue.memory, *base)
    return path


def translate(cache: Path, *arguments: Argument) -> Run:
    variables = os.environ | {"XDG_CACHE_HOME": str(cache), "HF_HOME": constants.HF_HOME}
    variables["RUST_LOG"] = "lichen_text=debug"
    command = [str(LICHEN), "translate", *map(str, arguments)]
    done = subprocess.run(command, env=variables, capture_output=True, check=True, encoding="utf-8")
    answers = [json.loads(found) for found in re.findall(r"the language model answered (\{.*\})", done.stderr)]
    return Run(done.stdout, answers, re.findall(r"^\w+: (?:on )?\d+ (?:of your|draft).*", done.stderr, re.MULTILINE))


def chrf(texts: list[str], references: list[str]) -> float:
    return float(sacrebleu.corpus_chrf(texts, [references]).score)


def mocks(bench: Bench) -> None:
    for catalogue in (Catalogue(bench.data / "l10n" / name) for name in SETS):
        sources, references = (lines(path)[:LINES] for path in catalogue.split("test"))
        write_lines(bench.work / "input", sources)
        options: list[Argument] = ["--engine", engine(bench.kept, catalogue), bench.work / "input"]
        alone = chrf(translate(bench.work, *options).lines, references)
        answers = llm_mocks.Answers(catalogue)

        with llm_mocks.serving(answers.model(1, [])) as url:
            run = translate(bench.work, *options, "--llm", url, "--llm-model", "right")
        # The faults that begin with "it" are Lichen's doubts about an answer, and not the validator's findings.
        valid = {one["source"] for one in run.answers if all(fault.startswith("it ") for fault in one["faults"])}
        rows = [row for row in zip(sources, run.lines, references, strict=True) if row[0] in valid]
        share = 100 * sum(output.strip() == reference.strip() for _, output, reference in rows) / len(rows)
        what = "A mock that is always right: its valid answers that are taken"
        report(what, f"{share:.1f}% of {len(rows)}", "≥ 95%", share >= 95, catalogue.name)

        for kinds in [llm_mocks.KINDS, *([kind] for kind in llm_mocks.KINDS)]:
            model = answers.model(0.3, kinds)
            with llm_mocks.serving(model) as url:
                run = translate(bench.work, *options, "--llm", url, "--llm-model", "_".join(kinds))
            both, mock = chrf(run.lines, references), chrf([model({"source": one}) for one in sources], references)
            what = "A mock that is right 30% of the time: chrF" if kinds[1:] else f"  with only `{kinds[0]}` errors"
            measured = f"{both:.1f}; Lichen {alone:.1f}, the mock {mock:.1f}"
            report(what, measured, "above both", both > max(alone, mock), catalogue.name)


def real(bench: Bench) -> None:
    with llm_server.serving(bench.peer("llama-server"), bench.kept) as url:
        for catalogue in (Catalogue(bench.data / "l10n" / name) for name in SETS):
            sources, references = (lines(path)[:LINES] for path in catalogue.split("test"))
            terms = [term.split() for term in TERMS[catalogue.language].split(", ")]
            write_lines(bench.work / "input", sources)
            write_lines(bench.work / "terms.tsv", map("\t".join, [["en", catalogue.language], *terms]))
            options: list[Argument] = ["--engine", engine(bench.kept, catalogue), bench.work / "input"]
            options += ["--glossary", bench.work / "terms.tsv"]
            alone = translate(bench.kept, *options).lines
            run = translate(bench.kept, *options, "--llm", url, "--llm-model", "smollm2", "--llm-timeout", 600)
            print(*run.notices, sep="\n")

            ours, theirs = chrf(alone, references), chrf(run.lines, references)
            report("SmolLM2, with a glossary: lines", str(len(sources)), "300", len(sources) >= 300, catalogue.name)
            report(
                "  chrF", f"{theirs:.1f}; Lichen {ours:.1f}", "at most 0.5 lower", theirs >= ours - 0.5, catalogue.name
            )
            pairs = list(zip(sources, run.lines, strict=True))
            checks = {
                "placeholders": [
                    Counter(PRINTF.findall(source)) == Counter(PRINTF.findall(output))
                    for source, output in pairs
                    if PRINTF.search(source)
                ],
                "terms": [
                    target.lower() in re.sub("[_&]", "", output.lower())
                    for source, output in pairs
                    for term, target in terms
                    if re.search(rf"(?<![\w=/.-]){term}s?(?![\w=/-])", source, re.IGNORECASE)
                ],
            }
            for name, kept in checks.items():
                what = "  lines whose placeholders are intact" if name == "placeholders" else "  terms that are used"
                report(what, f"{sum(kept)} of {len(kept)}", "all", all(kept), catalogue.name)
            taken, _, outranked, invalid, unanswered = re.findall(r"\b\d+\b", run.notices[-1])[:5]
            what = "  answers taken, ranked lower, invalid and lacking"
            report(what, f"{taken}, {outranked}, {invalid} and {unanswered}", column=catalogue.name)
