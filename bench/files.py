"""Files that other tools wrote, as memories and as documents."""

import csv
import re
import subprocess
import xml.etree.ElementTree as ET
from collections.abc import Iterator
from pathlib import Path
from xml.sax.saxutils import escape

import polib
from harness import LICHEN, Bench, counted, lichen, lines, report, run, write_lines
from translate.storage.xliff import xlifffile
from translate.storage.xliff2 import Xliff2File

XML_LANG = "{http://www.w3.org/XML/1998/namespace}lang"


def samples(bench: Bench, *kinds: str) -> Iterator[tuple[Path, int]]:
    """Each with the number of units that the index gives it."""
    with (bench.data / "formats/index.tsv").open(encoding="utf-8") as index:
        for row in csv.DictReader(index, delimiter="\t", quoting=csv.QUOTE_NONE):
            if row["file"].startswith(kinds):
                yield bench.data / "formats" / row["file"], int(row["units"])


def languages(path: Path) -> list[str]:
    if path.suffix == ".po":
        return ["en", polib.pofile(path).metadata.get("Language") or "de"]
    root = ET.parse(path).getroot()
    if path.suffix == ".tmx":
        return [tuv.get(XML_LANG) or tuv.attrib["lang"] for tuv in root.findall(".//tuv")[:2]]
    if "srcLang" in root.attrib:
        return [root.attrib["srcLang"], root.attrib["trgLang"]]
    return [root.findall("{*}file")[0].attrib[name] for name in ["source-language", "target-language"]]


def beyond_units(path: Path) -> dict[str, int]:
    """What Lichen counts and the index does not, found by other parsers."""
    if path.suffix == ".po":
        catalogue = polib.pofile(path)
        used = [entry for entry in catalogue if not entry.obsolete and not entry.fuzzy]
        forms = [sum(map(bool, entry.msgstr_plural.values())) for entry in used]
        return {
            "plural forms": sum(max(0, count - 1) for count in forms),
            "obsolete": len(catalogue.obsolete_entries()),
        }
    root = ET.parse(path).getroot()
    counts = [len(unit.findall("{*}segment")) for unit in root.findall(".//{*}unit")]
    counts += [len(unit.findall("{*}seg-source//{*}mrk[@mtype='seg']")) for unit in root.findall(".//{*}trans-unit")]
    return {"further segments": sum(max(0, count - 1) for count in counts)}


@counted("Other tools' TMX, XLIFF and PO files whose units are all accounted for")
def memories(bench: Bench) -> None:
    for path, units in samples(bench, "tmx/", "xliff/", "po/"):
        source, target = languages(path)
        recipe = ["--from", source, "--to", target, "--memory", str(path), "--tune", "none"]
        built = subprocess.run([LICHEN, "build", bench.work / "sample", "--force", *recipe], capture_output=True)
        notices = built.stderr.decode().replace(str(path), "it")
        read = next((line for line in notices.splitlines() if line.startswith("Read ")), notices)
        beyond = {reason: count for reason, count in beyond_units(path).items() if count}
        target_count = " + ".join([str(units), *(f"{count} {reason}" for reason, count in beyond.items())])
        is_met = built.returncode == 0 and sum(map(int, re.findall(r"\d+", read))) == units + sum(beyond.values())
        report(path.name, read.replace(" from it", ""), target_count, is_met)


@counted("XLIFF files whose drafts open in Translate Toolkit, with the rest unchanged")
def documents(bench: Bench) -> None:
    """Each sample, with its targets taken out and as it is, and Translate Toolkit's view of the drafts."""
    pair = [bench.work / "source.txt", bench.work / "target.txt"]
    for file, text in zip(pair, ["some text", "SOME TEXT"], strict=True):
        write_lines(file, [text])
    for path, _ in samples(bench, "xliff/"):
        (source, target), emptied, draft = languages(path), bench.work / "emptied.xlf", bench.work / "draft.xlf"
        emptied.write_bytes(re.sub(rb'<target\b.*?</target>| approved="yes"', b"", path.read_bytes(), flags=re.DOTALL))
        store = Xliff2File if path.name.startswith("v2") else xlifffile
        found, is_met = [], True
        for given in [path, emptied]:
            lichen("translate", "--from", source, "--to", target, "--parallel", *pair, given, "-o", draft)
            before, after = (store.parsefile(str(file)).units for file in [given, draft])
            is_met &= [unit.source for unit in before] == [unit.source for unit in after]
            pairs = [(old, new) for old, new in zip(before, after, strict=True) if old.target != new.target]
            is_met &= not any((old.target or "").strip() for old, _ in pairs)
            found.append(f"{len(pairs)} of {len(after)}")
        report(path.name, "drafted {}; with no targets, {}".format(*found), "Opens", is_met)


def large_tmx(bench: Bench) -> None:
    """Real sentences, with properties and codes as a CAT tool adds them."""
    path, units = bench.work / "large.tmx", 400_000
    sides = [lines(bench.hansards / f"full.{language}.gz")[:units] for language in ["en", "fr"]]
    stamps = 'creationdate="20240302T051308Z" creationid="translator" changedate="20240302T051308Z" usagecount="1"'
    with path.open("w", encoding="utf-8") as file:
        file.write('<?xml version="1.0" encoding="UTF-8"?>\n<tmx version="1.4"><header srclang="en-CA"/><body>\n')
        for number, texts in enumerate(zip(*sides, strict=True)):
            file.write(f'  <tu tuid="{number}" {stamps}>\n')
            for name in ["x-document", "x-context", "x-origin", "x-client-and-project"]:
                file.write(f'    <prop type="{name}">debates/volume-135/{number:012}</prop>\n')
            for language, text in zip(["en-CA", "fr-CA"], texts, strict=True):
                first, space, rest = escape(text).partition(" ")
                first = first if number % 4 else f'<bpt i="1" x="1">&lt;b></bpt>{first}<ept i="1">&lt;/b></ept>'
                file.write(f'    <tuv xml:lang="{language}">\n      <seg>{first}{space}{rest}</seg>\n    </tuv>\n')
            file.write("  </tu>\n")
        file.write("</body></tmx>\n")
    what = f"Reading a TMX of {units:,} units and {path.stat().st_size / 1e6:.0f} MB"
    build = [str(LICHEN), "build", str(bench.work / "large"), "--from", "en", "--to", "fr", "--memory", str(path)]
    # A base is looked for once the memory is read, so a missing one ends the build there.
    missing = str(bench.work / "missing")
    reading = run("bash", "-c", '"$@" 2>&1 | grep "^Read"', "-", *build, "--base", missing)
    report(what, f"{reading.megabytes:.0f} MB, {reading.cpu:.0f} CPU s")
    if not bench.is_quick:
        whole = run(*build, "--quiet")
        report("  the whole build", f"{whole.megabytes:.0f} MB", "< 1000 MB", whole.megabytes < 1000)
