"""What the review of some of a job's messages teaches about the others, if Lichen chooses them and if chance does."""

import random
from statistics import mean

import polib
import sacrebleu
from adequacy import unseen_gate
from background import panel
from harness import Argument, Bench, Catalogue, lichen, lines, report

# The test lines that make a job. Lichen chooses 50 of them.
JOB = 300


def write_catalogue(path: Argument, language: str, pairs: dict[str, str]) -> None:
    catalogue = polib.POFile()
    catalogue.metadata = {"Content-Type": "text/plain; charset=UTF-8", "Language": language}
    catalogue.extend(polib.POEntry(msgid=source, msgstr=target) for source, target in pairs.items())
    catalogue.save(str(path))


def drafted(bench: Bench, catalogue: Catalogue, reviewed: dict[str, str], wanted: list[str]) -> list[polib.POEntry]:
    """The translations that a file has already are learned from, as they are when a reviewer saves it."""
    write_catalogue(bench.work / "job.po", catalogue.language, reviewed | dict.fromkeys(wanted, ""))
    output = bench.work / "drafts.po"
    output.unlink(missing_ok=True)
    lichen("translate", *catalogue.recipe, *unseen_gate(bench, catalogue), bench.work / "job.po", "-o", output)
    return [entry for entry in polib.pofile(str(output)) if entry.msgid not in reviewed]


def bleu_of(drafts: list[polib.POEntry], right: dict[str, str]) -> float:
    references = [right[entry.msgid] for entry in drafts]
    return float(sacrebleu.corpus_bleu([entry.msgstr for entry in drafts], [references]).score)


def gains(bench: Bench) -> None:
    """Both gains are measured on the messages that are in neither sample."""
    found: dict[str, list[float]] = {"Chosen by Lichen": [], "Taken at random": []}
    for catalogue in panel(bench)[:-1]:
        sources, references = (lines(path)[:JOB] for path in catalogue.split("test"))
        right = dict(zip(sources, references, strict=True))
        first = drafted(bench, catalogue, {}, list(right))
        chosen = [entry.msgid for entry in first if "review first" in entry.comment + entry.tcomment]
        samples = [chosen, random.Random(1).sample(list(right), len(chosen))]
        rest = [entry for entry in first if not any(entry.msgid in sample for sample in samples)]
        for (column, all_gains), sample in zip(found.items(), samples, strict=True):
            after = drafted(bench, catalogue, {one: right[one] for one in sample}, [entry.msgid for entry in rest])
            all_gains.append(bleu_of(after, right) - bleu_of(rest, right))
            words = sum(len(one.split()) for one in sample)
            report(catalogue.name, f"{all_gains[-1]:+.1f} BLEU, for {words} words", column=column)
    ours, by_chance = (mean(all_gains) for all_gains in found.values())
    report("The mean", f"{ours:+.2f} BLEU", "twice the other", ours >= 2 * by_chance, "Chosen by Lichen")
    report("The mean", f"{by_chance:+.2f} BLEU", column="Taken at random")
