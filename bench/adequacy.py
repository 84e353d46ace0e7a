"""Whether guided drafts say what their sources say, and in the project's own way."""

import csv
import json
import os
import re
import subprocess
import zlib
from collections import Counter
from pathlib import Path
from statistics import mean
from typing import Any

import edits
import fit_confidence
import polib
import sacrebleu
from background import FEW_PAIRS, PANEL, panel, sampled
from harness import BASE, LICHEN, Argument, Bench, Catalogue, lichen, lines, report, write_lines
from learning import auc
from locale_files import REPOSITORIES

LABELS = Path(__file__).with_name("fault_labels.tsv")
# The most confidence that Lichen gives a draft with a fault.
FAULTY = 0.2
# The words of each form of address, the formal first. They are not Lichen's own lists.
ADDRESSES = {
    "de": [r"(?<=\w )(Sie|Ihnen|Ihre?[mnrs]?)\b|^Sie \w+(en|nd)\b", r"(?i)\b(du|dich|dir|deine?[mnrs]?)\b"],
    "fr": [r"(?i)\b(vous|votre|vos|veuillez)\b", r"(?i)\b(tu|toi|tes|ta)\b"],
    "es": [r"(?i)\b(usted|desea|seleccione|introduzca|haga|pulse)\b", r"(?i)\b(tú|tus?|quieres|deseas|puedes|haz)\b"],
}
# Model-written: a German term in place of one of another gender, a pair that shows its gender, and its two articles.
TERMS = [
    ("folder", "Mappe", "eine Mappe", "die der"),
    ("file", "Dokument", "ein neues Dokument", "das dem"),
    ("window", "Rahmen", "einen Rahmen", "den dem"),
    ("table", "Raster", "ein neues Raster", "das dem"),
    ("picture", "Aufnahme", "eine Aufnahme", "die der"),
    ("list", "Katalog", "einen Katalog", "den dem"),
    ("password", "Parole", "eine Parole", "die der"),
    ("backup", "Sicherungspunkt", "einen Sicherungspunkt", "den dem"),
]
# Each with the case that its noun must have.
FRAMES = [
    ("Delete the {}", 0),
    ("Open the selected {}", 0),
    ("Could not rename the {}", 0),
    ("Do you want to copy the {}?", 0),
    ("Start with the {}", 1),
    ("Remove this item from the {}", 1),
    ("Export the current {}", 0),
    ("An error occurred in the {}", 1),
]


def drafts(bench: Bench, sources: list[str], *options: Argument) -> list[Any]:
    write_lines(bench.work / "input", sources)
    lichen("translate", *options, bench.work / "input", "--json", "-o", bench.work / "output")
    return [json.loads(line) for line in lines(bench.work / "output")]


def added_numbers(draft: Any) -> list[str]:
    own = {number.lstrip("0") for number in re.findall(r"\d+", draft["source"])}
    found = re.findall(r"(?<![%\w$])\d+(?!\d*\$)", draft["translation"])
    return [number for number in found if number.lstrip("0") not in own and draft["origin"] != "memory"]


def unseen_gate(bench: Bench, catalogue: Catalogue) -> list[Argument]:
    """The options for a gate that was trained as the shipped one was, but without this project."""
    gate = bench.kept / "gate"
    if not gate.exists():
        memories = [one.memory for one in panel(bench)]
        lichen("gate", "--from", "en", "--base", BASE, "--leave-one-out", *memories, "-o", gate)
    return ["--gate", "shipped", "--gate-file", f"{gate}.{PANEL.index(catalogue.name) + 1}"]


def unseen_weights(bench: Bench, catalogue: Catalogue) -> fit_confidence.Features:
    """The weights of a text's confidence, fitted as the shipped ones were, but without this project."""
    found: list[fit_confidence.Draft] = []
    for other in panel(bench):
        options = [*other.recipe, *unseen_gate(bench, other)]
        if other != catalogue:
            found += fit_confidence.translated(bench.kept / f"guided-{other.name}", other.split("dev"), *options)
    names = list(json.loads(fit_confidence.WEIGHTS.read_text())["models"]["guided"]["text"])
    return fit_confidence.fitted(names, fit_confidence.of_texts([one for one in found if one[0]["confidence_inputs"]]))


def confidence_by(weights: fit_confidence.Features, draft: Any) -> float:
    """A match has a fixed confidence, and a faulty draft's is capped."""
    if not draft["confidence_inputs"]:
        return float(draft["confidence"])
    features = draft["confidence_inputs"]["text"]
    return min(fit_confidence.predicted(weights, features), FAULTY if features["faulty"] else 1)


def whole_panel(bench: Bench) -> None:
    scores, small, numbered = [], [], 0
    for catalogue in panel(bench):
        sources, references = map(lines, catalogue.split("test"))
        gate, weights = unseen_gate(bench, catalogue), unseen_weights(bench, catalogue)
        found = drafts(bench, sources, *catalogue.recipe, *gate, "--confidence-inputs")
        texts = [one["translation"] for one in found]
        write_lines(bench.kept / f"drafts-{catalogue.name}", texts)
        scores.append(sacrebleu.corpus_bleu(texts, [references]).score)
        report(catalogue.name, f"{scores[-1]:.1f}", column="BLEU")
        report(catalogue.name, f"{sacrebleu.corpus_chrf(texts, [references]).score:.1f}", column="chrF")
        each = [sacrebleu.sentence_chrf(text, [right]).score for text, right in zip(texts, references, strict=True)]
        area = auc([confidence_by(weights, one) for one in found], each, parts=4)
        report(catalogue.name, f"{area:.3f}", "≥ 0.85", area >= 0.85, "AUC of confidence")
        for one in filter(added_numbers, found):
            numbered += 1
            print(f"  a number is added: {one['source']!r} as {one['translation']!r}")
        lichen(
            "translate",
            *catalogue.recipe[:-1],
            sampled(bench, catalogue),
            *gate,
            bench.work / "input",
            "-o",
            bench.work / "few",
        )
        small.append(sacrebleu.corpus_chrf(lines(bench.work / "few"), [references]).score)
        report(catalogue.name, f"{small[-1]:.1f}", column=f"chrF with {FEW_PAIRS} pairs")
    report("The mean", f"{mean(scores):.1f}", "≥ 60", mean(scores) >= 60, "BLEU")
    report("The mean", f"{mean(small):.1f}", column=f"chrF with {FEW_PAIRS} pairs")
    report("Drafts with digits that their source lacks", str(numbered))


def letters(text: str) -> str:
    return re.sub(r"<[^>]*>|%[\d$.]*\w+|[^a-z]", "", text.lower())


def labelled(bench: Bench) -> None:
    """Lichen's log names each first draft that it finds faulty, before it repairs the draft."""
    with LABELS.open(encoding="utf-8") as file:
        labels = list(csv.DictReader(file, delimiter="\t"))
    counts: Counter[tuple[str, bool]] = Counter()
    changed = 0
    for catalogue in panel(bench):
        own = [label for label in labels if label["set"] == catalogue.name]
        sources = [lines(catalogue.split("dev")[0])[int(label["line"]) - 1] for label in own]
        command = [str(LICHEN), "translate", *map(str, catalogue.recipe + unseen_gate(bench, catalogue))]
        variables = os.environ | {"RUST_LOG": "lichen_text=debug"}
        text = "".join(f"{source}\n" for source in sources)
        done = subprocess.run(command, input=text, env=variables, capture_output=True, check=True, encoding="utf-8")
        faulty = [
            letters(one.replace('\\"', "")) for one in re.findall(r'faulty draft source="(.*?)" draft=', done.stderr)
        ]
        for label, source, draft in zip(own, sources, done.stdout.split("\n"), strict=False):
            is_found = any(one in letters(source) for one in faulty)
            counts[label["fault"], is_found] += 1
            changed += not is_found and f"{zlib.crc32(draft.encode()):08x}" != label["checksum"]
    for kind, total in Counter(label["fault"] for label in labels).most_common():
        report(f"Drafts labelled `{kind}`", f"{counts[kind, True]} of {total} found faulty")
    report("Other drafts that are no longer the labelled ones", str(changed))


def edited(bench: Bench) -> None:
    """Prints the drafts, which are to be read: no program can tell whether they have the change."""
    for catalogue in panel(bench)[:-1]:
        cases = edits.edited(catalogue, 7, seed=1)
        found = drafts(bench, [one[2] for one in cases], *catalogue.recipe, *unseen_gate(bench, catalogue))
        for (kind, _, source), draft in zip(cases, found, strict=True):
            print(kind, source, draft["translation"], "marked" if draft.get("notes") else "", sep="\t")


def address(bench: Bench) -> None:
    """Each half of a language's strings is drafted from the other half."""
    for repository in REPOSITORIES[:2]:
        root = bench.data / "repos" / repository.name
        source = repository.load(root / repository.source, "en")
        for language, patterns in ADDRESSES.items():
            code = language if repository.german == "de" else f"{language}-{language.upper()}"
            texts = repository.load(root / repository.target.format(code), code)
            pairs = [(source[key], text) for key, text in texts.items() if text and "\n" not in source.get(key, "\n")]
            stored = [sum(bool(re.search(pattern, text)) for _, text in pairs) for pattern in patterns]
            found = []
            for half in range(2):
                memory = polib.POFile()
                memory.metadata = {"Content-Type": "text/plain; charset=UTF-8", "Language": language}
                memory.extend(polib.POEntry(msgid=one, msgstr=other) for one, other in dict(pairs[half::2]).items())
                memory.save(str(bench.work / "half.po"))
                options: list[Argument] = ["--from", "en", "--to", language, "--memory", bench.work / "half.po"]
                options += ["--base", BASE] if language != "es" else []
                found += drafts(bench, [pair[0] for pair in pairs[1 - half :: 2]], *options)
            texts_found = [one["translation"] for one in found if one["origin"] != "memory"]
            other = patterns[stored[0] > stored[1]]
            wrong = [text for text in texts_found if re.search(other, text)]
            total = sum(any(re.search(pattern, text) for pattern in patterns) for text in texts_found)
            print(*(f"  {text}" for text in wrong), sep="\n")
            what = f"{repository.name}, {language}"
            report(what, f"{stored[0]} formal and {stored[1]} informal", column="The project's own strings")
            report(
                what,
                f"{len(wrong)} of {total}",
                "under 1%",
                100 * len(wrong) < max(total, 1),
                "Drafts in the other form",
            )


def agreement(bench: Bench) -> None:
    catalogue = Catalogue(bench.data / "l10n/gnomesettings-de")
    write_lines(bench.work / "terms.tsv", ["en\tde", *(f"{term[0]}\t{term[1]}" for term in TERMS)])
    write_lines(
        bench.work / "shown.tsv", ["en\tde", *(f"Add a new {term[0]}\tJetzt {term[2]} anlegen" for term in TERMS)]
    )
    options: list[Argument] = [
        *catalogue.recipe,
        "--memory",
        bench.work / "shown.tsv",
        "--glossary",
        bench.work / "terms.tsv",
    ]
    cases = [(frame.format(term[0]), term, case) for term in TERMS for frame, case in FRAMES]
    verdicts = []
    for (_, (_, noun, _, articles), case), draft in zip(
        cases, drafts(bench, [one[0] for one in cases], *options), strict=True
    ):
        text = re.sub(r"(?i)\b(vo|i)m\b", "dem", draft["translation"])
        if found := re.search(rf"(\w* ?)\b([Dd](?:e[mnrs]|ie|as)) (?:[a-zäöü]+ )?{noun}s?\b", text):
            wanted = articles.split()[case]
            # A noun in place of the verb takes the genitive, and a passive turns the object into the subject.
            if case == 0 and found[1][:1].isupper() and found[1] not in ["Sie ", "Konnte "]:
                wanted = "der" if wanted == "die" else "des"
            elif wanted == "den" and "werden" in text:
                wanted = "der"
            verdicts.append(found[2].lower() == wanted)
            if not verdicts[-1]:
                print(f"  {draft['translation']}")
    share = 100 * mean(verdicts)
    report("Articles that agree with a term", f"{share:.0f}% of {len(verdicts)}", "≥ 95%", share >= 95)
