"""Termbases that other tools wrote, and how a glossary's terms come into a base's translations."""

import gzip
import re
import subprocess
import xml.etree.ElementTree as ET
from collections import Counter
from pathlib import Path

from files import XML_LANG, samples
from harness import BASE, LICHEN, Bench, bleu, counted, lichen, lines, report, write_lines

Terms = list[tuple[str, str]]


def has_term(section: ET.Element) -> bool:
    return any("".join(term.itertext()).strip() for term in section.findall(".//{*}term"))


@counted("Other tools' TBX files whose entries are all accounted for")
def termbases(bench: Bench) -> None:
    for path, units in samples(bench, "tbx/"):
        with gzip.open(path) if path.suffix == ".gz" else path.open("rb") as file:
            elements = list(ET.parse(file).iter())
        entries = [element for element in elements if element.tag.endswith(("termEntry", "conceptEntry"))]
        codes = [{part.attrib[XML_LANG] for part in entry if has_term(part)} for entry in entries]
        target = Counter(code for found in codes for code in sorted(found) if code != "en").most_common(1)[0][0]
        lacking = sum(not {"en", target} <= found for found in codes)
        recipe = ["--force", "--from", "en", "--to", target, "--glossary", str(path)]
        built = subprocess.run([LICHEN, "build", bench.work / "sample", *recipe], capture_output=True)
        read = built.stderr.decode().replace(f" from {path}", "").splitlines()[0]
        wanted = [units - lacking, lacking] if lacking else [units]
        is_met = built.returncode == 0 and list(map(int, re.findall(r"\d+", read))) == wanted
        report(f"{path.name}, en to {target}", read, f"{units}, {lacking} lacking a term", is_met)


def groups(sources: list[str], terms: list[Terms]) -> list[list[int]]:
    """Lines that can share a glossary, as none has anything like a term of another's that is not its own too."""

    def meets(line: int, other: int) -> bool:
        stems = [source.split()[0][: max(3, len(source) - 2)] for source, _ in set(terms[other]) - set(terms[line])]
        return any(re.search(rf"\b{re.escape(stem)}", sources[line], re.IGNORECASE) for stem in stems)

    found: list[list[int]] = []
    for line in range(len(sources)):
        group = next((one for one in found if not any(meets(line, at) or meets(at, line) for at in one)), None)
        if group is None:
            found.append(group := [])
        group.append(line)
    return found


def translated(work: Path, sources: list[str], terms: Terms) -> list[str]:
    write_lines(work / "input", sources)
    write_lines(work / "terms.tsv", ["en\tde", *map("\t".join, dict.fromkeys(terms))])
    glossary = ["--glossary", str(work / "terms.tsv")] if terms else []
    lichen("translate", "--from", "en", "--to", "de", "--base", BASE, *glossary, work / "input", "-o", work / "output")
    return lines(work / "output")


def with_own_terms(work: Path, sources: list[str], terms: list[Terms]) -> list[str]:
    found: dict[int, str] = {}
    for group in groups(sources, terms):
        outputs = translated(work, [sources[at] for at in group], [term for at in group for term in terms[at]])
        found.update(zip(group, outputs, strict=True))
    return [found[line] for line in range(len(sources))]


def measure(work: Path, name: str, pairs: list[list[str]], terms: list[Terms], has_targets: bool) -> None:
    """A term is used if the output has its letters in either case, as a compound may. A changed ending is a miss."""
    sources, every = pairs[0], [term for own in terms for term in own]
    write_lines(work / "reference", pairs[1])

    def scores(outputs: list[str]) -> tuple[float, float, str]:
        write_lines(work / "scored", outputs)
        cases = [(target, output) for output, own in zip(outputs, terms, strict=True) for _, target in own]
        used = 100 * sum(target.lower() in output.lower() for target, output in cases) / len(cases)
        exact = 100 * sum(target in output for target, output in cases) / len(cases)
        score = bleu(work / "scored", work / "reference")
        return used, score, f"{used:.1f}% ({exact:.1f}% in their case), BLEU {score:.2f}"

    _, before, shown = scores(translated(work, sources, []))
    report(f"{name}, {len(every)} terms", f"With no glossary: {shown}")
    for way, outputs in [
        ("each line's own terms", with_own_terms(work, sources, terms)),
        ("one glossary for all lines", translated(work, sources, every)),
    ]:
        used, after, shown = scores(outputs)
        verdict = ("98%; 0.5 more", used >= 98 and after - before >= 0.5) if has_targets else ("", None)
        report(f"  {way}", shown, *verdict)


def news(bench: Bench) -> None:
    folder = bench.data / "terms-ende"
    cells = [line.rstrip("\t").split("\t") for line in lines(folder / "test.terms.tsv")]
    terms = [list(zip(row[::2], row[1::2], strict=True)) for row in cells]
    measure(bench.work, folder.name, [lines(folder / f"test.{side}") for side in ["en", "de"]], terms, True)


def caption_terms(data: Path) -> tuple[list[list[str]], list[Terms]]:
    """Dev captions in which a rare English word and a German one are each other's best partners, by Dice's measure."""

    def words(text: str) -> list[str]:
        return sorted(set(re.findall(r"\b[^\W\d]{4,}\b", text)[1:]))

    train = [list(map(words, lines(data / f"multi30k/train.{side}.gz"))) for side in ["en", "de"]]
    counts = [Counter(word for line in side for word in line) for side in train]
    both = Counter((a, b) for en, de in zip(*train, strict=True) for a in en if counts[0][a] < 150 for b in de)

    def dice(pair: tuple[str, str]) -> float:
        return both[pair] / (counts[0][pair[0]] + counts[1][pair[1]]) if both[pair] > 2 else 0

    kept = []
    for source, target in zip(*(lines(data / f"multi30k/dev.{side}") for side in ["en", "de"]), strict=True):
        pairs = [(a, b) for a in words(source) for b in words(target)]
        best = max(pairs, key=dice, default=("", ""))
        if dice(best) > 0.15:
            kept.append((source, target, [best]))
    return [[one[0] for one in kept[:600]], [one[1] for one in kept[:600]]], [one[2] for one in kept[:600]]


def captions(bench: Bench) -> None:
    measure(bench.work, "multi30k's dev set", *caption_terms(bench.data), False)
