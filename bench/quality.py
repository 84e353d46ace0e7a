"""How well Lichen translates."""

import re
import subprocess
from collections import Counter

import polib
from harness import BASE, Argument, Bench, lichen, report

TARGETS = {"postgresql-de": 75.0, "gimp-de": 46.5, "git-fr": 66.5}

# Written apart from Lichen's own scanner, so that it is a second opinion.
DIRECTIVE = re.compile(r"%(?:\d+\$)?([-+#0]*(?:\d+|\*)?(?:\.(?:\d+|\*))?(?:hh|ll|[hlzjt])?[diouxXeEfgGcspm%])")


def catalogues(bench: Bench) -> None:
    """BLEU from the memory alone, and from all that the prototype and fine-tuning are given: the dev pairs too."""
    for catalogue in bench.catalogues:
        test, target = catalogue.split("test"), TARGETS[catalogue.name]
        engine: list[Argument] = ["--engine", bench.engine(catalogue)]
        alone = bench.translated_bleu(test, *engine, "--method", "neural")
        report("The network alone", f"{alone:.2f}", column=catalogue.name, plot="quality")
        engines: dict[str, list[Argument]] = {
            "Guided by the memory": engine,
            "  with the dev pairs in it too": [*catalogue.recipe, "--parallel", *catalogue.split("dev")],
        }
        for what, options in engines.items():
            score, plot = bench.translated_bleu(test, *options), "quality" * (options is engine)
            report(what, f"{score:.2f}", f"≥ {target}", score >= target, catalogue.name, plot)


def gates(bench: Bench) -> None:
    """The shipped gate has seen each memory, so one is trained in the same way without the set under test."""
    for catalogue in bench.catalogues:
        gate, test = bench.work / "gate", catalogue.split("test")
        others = [other.memory for other in bench.catalogues if other != catalogue]
        lichen("gate", "--from", "en", "--base", BASE, *others, "-o", gate)
        refined = bench.translated_bleu(test, "--engine", bench.engine(catalogue))
        unseen = bench.translated_bleu(test, *catalogue.recipe, "--gate", "shipped", "--gate-file", gate)
        measured = f"{refined - unseen:.2f} below"
        report("A gate trained without the set", measured, "within 1.5", unseen >= refined - 1.5, catalogue.name)


def strangers(bench: Bench) -> None:
    """Photo captions through the PostgreSQL engine."""
    engine = bench.engine(bench.catalogues[0])
    guided, neural = (
        bench.translated_bleu(bench.captions, "--engine", engine, "--method", method) for method in ["guided", "neural"]
    )
    measured = f"{guided:.2f}; the network alone {neural:.2f}"
    report("BLEU on multi30k through the PostgreSQL engine", measured, "within 0.5", guided >= neural - 0.5)


def drafts(bench: Bench) -> None:
    """The main job, as one command."""
    for catalogue in bench.catalogues:
        path = bench.work / "draft.po"
        usage = lichen("translate", *catalogue.recipe, catalogue.folder / "new.po", "-o", path)
        check = subprocess.run(["msgfmt", "--check-format", "--use-fuzzy", "-o", bench.work / "draft.mo", path])
        entries, whole = polib.pofile(str(path)), 0
        for entry in entries:
            sources = [Counter(DIRECTIVE.findall(text)) for text in [entry.msgid, entry.msgid_plural or entry.msgid]]
            forms = entry.msgstr_plural.values() or [entry.msgstr]
            whole += all(form and Counter(DIRECTIVE.findall(form)) in sources for form in forms)
        valid, what = (
            whole == len(entries) and not check.returncode,
            "Drafts with their placeholders, which `msgfmt` accepts",
        )
        report(what, f"{0 if check.returncode else whole} of {len(entries)}", "all", valid, catalogue.name)
        measured = f"{usage.megabytes:.0f} MB, {usage.wall:.0f} s"
        report("The whole command, with its build", measured, "< 500 MB", usage.megabytes < 500, catalogue.name)
