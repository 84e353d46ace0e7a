"""The phrase-based engine, by itself and beside Moses."""

import json
import re
import statistics
from difflib import SequenceMatcher

import sacrebleu
from harness import Argument, Bench, Catalogue, Usage, bleu, compare, lichen, lines, report, write_lines
from moses import Moses

SPEED_LINES = 400
WITHOUT_BASE = ["gimp-es", "gimp-ru", "gimp-zh", "postgresql-ja"]


def imported(bench: Bench) -> None:
    system, engine, output = (
        bench.data / "formats/moses/fr-en-reordering",
        bench.work / "imported",
        bench.work / "output",
    )
    lichen("import", system / "moses.ini", engine, "--from", "fr", "--to", "en")
    lichen("translate", "--engine", engine, "--json", system / "input.fr", "-o", output)
    ours, theirs = [json.loads(line) for line in lines(output)], (system / "moses-output.txt").read_text()
    texts, scores = re.findall(r"TRANSLATION_\d=(.*) ", theirs), re.findall(r"SCORE_\d = (.*)", theirs)
    same = sum(one["translation"] == text for one, text in zip(ours, texts, strict=True))
    worst = max(abs(one["score"] - float(score)) for one, score in zip(ours, scores, strict=True))
    measured = f"{same} of {len(texts)} the same, scores within {worst:.4f}"
    report("Moses's regression system, imported", measured, "all; 0.01", same == len(texts) and worst < 0.01)


def quality(bench: Bench) -> None:
    gains = []
    for corpus in bench.corpora:
        moses, engine, (source, reference) = Moses(bench, corpus), bench.work / corpus.name, corpus.split("test")
        theirs, ours = moses.train(), lichen("--threads", 1, "build", engine, *corpus.recipe())
        lichen("translate", "--engine", engine, source, "-o", bench.work / "output")
        tokenize = "none" if corpus.is_tokenized else "13a"
        scores = [bleu(output, reference, tokenize) for output in [bench.work / "output", moses.translate()]]
        gains.append(scores[0] - scores[1])
        report("BLEU against tuned Moses", f"{scores[0]:.2f} against {scores[1]:.2f}", column=corpus.name)
        compare("`build` against Moses's pipeline", ours, Usage(theirs, theirs, 0), 10, corpus.name)
    mean = statistics.mean(gains)
    report("BLEU above Moses", f"{mean:.2f}", "≥ 0.5", mean >= 0.5, "mean")


def search(bench: Bench) -> None:
    """Moses's own tuned model. Loading is left out on both sides, as Moses's is slow from text."""
    moses = Moses(bench, bench.corpora[0])
    config, text, empty = moses.test_config().read_text(), bench.work / "text", bench.work / "empty"
    # Tuning leaves its own narrow search in the file. Without it, each search has Moses's default width.
    config = re.sub(r"\[(search-algorithm|cube-pruning-pop-limit|stack)\]\n.*\n", "", config)
    write_lines(text, lines(moses.folder / "test.f")[:SPEED_LINES])
    write_lines(empty, [])
    ini, engine, output = bench.work / "moses.ini", bench.work / "searched", bench.work / "output"
    for name, options in [("stack search", ""), ("cube pruning", "[search-algorithm]\n1\n")]:
        ini.write_text(f"{config}\n{options}")
        decode = '"$M/bin/moses" -f "$1" -v 0 -output-hypo-score <"$2" >"$3"'
        loading, theirs = (moses.shell(decode, ini, source, output).cpu for source in [empty, text])
        their_score, theirs = statistics.mean(float(line.split()[0]) for line in lines(output)), theirs - loading
        ini.write_text(f"{config.replace('lm.bin', 'lm.arpa')}\n{options}")
        lichen("import", ini, engine, "--from", "en", "--to", "de", "--force")
        command: list[Argument] = ["--threads", 1, "translate", "--engine", engine, "--json", "-o", output]
        loading, ours = (lichen(*command, source).cpu for source in [empty, text])
        score = statistics.mean(json.loads(line)["score"] for line in lines(output))
        compare(f"Decoding against Moses's {name}", Usage(ours - loading, 0, 0), Usage(theirs, 0, 0), 3)
        report(
            "  its mean model score", f"{score:.4f} against {their_score:.4f}", "no lower", score > their_score - 1e-4
        )


def japanese(bench: Bench) -> None:
    catalogue, output = Catalogue(bench.data / "l10n/postgresql-ja"), bench.work / "output"
    (source, reference), memory = catalogue.split("test"), [entry for entry in catalogue.entries() if entry.msgstr]

    def closest(text: str) -> str:
        words = set(text.split())
        shortlist = sorted(
            memory, key=lambda entry: -len(words & set(entry.msgid.split())) / (len(text) + len(entry.msgid))
        )
        return str(max(shortlist[:30], key=lambda entry: SequenceMatcher(None, text, entry.msgid).ratio()).msgstr)

    lichen("translate", "--from", "en", "--to", "ja", "--memory", catalogue.memory, source, "-o", output)
    outputs = [lines(output), [closest(line) for line in lines(source)]]
    ours, fuzzy = (sacrebleu.corpus_chrf(one, [lines(reference)]).score for one in outputs)
    report(
        "chrF against the best fuzzy match, postgresql-ja",
        f"{ours:.2f} against {fuzzy:.2f}",
        "10 above",
        ours >= fuzzy + 10,
    )


def languages(bench: Bench) -> None:
    """The catalogues whose languages t5-small lacks, alone and with LibreOffice's translations as the background."""
    for what, target, has_background in [("BLEU", 54, False), ("  with the background", 55.5, True)]:
        scores = []
        for catalogue in (Catalogue(bench.data / "l10n" / name) for name in WITHOUT_BASE):
            (source, reference), language = catalogue.split("test"), catalogue.language
            options: list[Argument] = ["--from", "en", "--to", language, "--memory", catalogue.memory]
            if has_background:
                options += ["--background", bench.data / f"background/libreoffice-{language}.po.gz"]
            lichen("--threads", 1, "translate", *options, source, "-o", bench.work / "output")
            scores.append(bleu(bench.work / "output", reference, "char" if language in ["zh", "ja"] else "13a"))
            report(what, f"{scores[-1]:.1f}", column=catalogue.name)
        mean = statistics.mean(scores)
        report(what, f"{mean:.1f}", f"≥ {target}", mean >= target, "mean")
