"""`lichen init` and `lichen sync` on real repositories."""

import difflib
import json
import os
import random
import re
import shutil
import signal
import subprocess
import time
from collections import Counter
from pathlib import Path
from typing import Any

import polib
import sacrebleu
from harness import BASE, LICHEN, Argument, Bench, lichen, report
from locale_files import REPOSITORIES, Repository, Texts, leaves

PLACEHOLDER = re.compile(r"%(?:\d+\$)?(?:l*[ds]|@)|%\d|%\{\w+\}|\{\{?\s?[$-]?[\w-]+\s?\}\}?")
# Which of each ten entries is taken out: for measuring, and for choosing the threshold.
TEST, DEV = 4, 9
# A draft with a lower chrF has next to nothing of the translator's version.
POOR = 30
EXCALIDRAW = REPOSITORIES[1]
# Model-written, in the manner of excalidraw's own strings.
NEW_STRINGS = [
    "Export selected frames",
    "Delete all images",
    "The library could not be saved.",
    "Copy link to frame",
    "Show grid",
    "Select {{count}} elements",
    "Your drawing is too large to share.",
    "Rename the library",
    "Import from clipboard",
    "Failed to load the font. Please try again.",
]


class Checkout:
    """A copy of a repository, with a cache of its own."""

    def __init__(self, bench: Bench, repository: Repository) -> None:
        self.root, cache = bench.work / repository.name, bench.work / "cache"
        for folder in [self.root, cache]:
            shutil.rmtree(folder, ignore_errors=True)
        shutil.copytree(bench.data / "repos" / repository.name, self.root, copy_function=shutil.copyfile)
        hub = os.environ.get(
            "HF_HOME", str(Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache"), "huggingface"))
        )
        self.variables = os.environ | {"XDG_CACHE_HOME": str(cache), "HF_HOME": hub}

    def start(self, *arguments: str) -> subprocess.Popen[bytes]:
        return subprocess.Popen([LICHEN, "-q", *arguments], cwd=self.root, env=self.variables, stdout=subprocess.PIPE)

    def run(self, *arguments: str) -> float:
        """The command's wall time."""
        began, process = time.perf_counter(), self.start(*arguments)
        process.communicate()
        if process.returncode:
            raise RuntimeError(f"lichen {' '.join(arguments)} failed in {self.root.name}")
        return time.perf_counter() - began

    def status(self) -> list[dict[str, Any]]:
        return list(json.loads(self.start("status", "--json").communicate()[0])["languages"])

    def files(self) -> dict[Path, bytes]:
        return {path: path.read_bytes() for path in self.root.rglob("[!.]*") if path.is_file()}

    def drafts(self, language: str) -> list[dict[str, Any]]:
        records = map(json.loads, filter(None, (self.root / "lichen.lock").read_text("utf-8").split("\n")))
        return [record for record in records if record.get("language") == language]


def is_unchanged(repository: Repository, source: Texts, before: Texts, after: Texts) -> bool:
    """A text that is empty or that copies its source is no translation."""
    if repository.name == "opensource-guide":
        whole = "\n\n".join(after)
        return all(line in whole for block in before if block not in source for line in block.split("\n"))
    originals = {"".join(filter(str.isalnum, text)).lower() for text in source.values()} | {""}
    human = [key for key, text in before.items() if "".join(filter(str.isalnum, text)).lower() not in originals]
    return all(after.get(key) == before[key] for key in human)


def lost_lines(before: bytes, after: bytes, texts: set[str]) -> int:
    """The lines that have changed and whose whole value was one of the texts. A line may gain a comma."""
    old, new = (Counter(line.rstrip(",") for line in text.decode().split("\n")) for text in [before, after])
    values = (re.sub(r"(\";?|'|</\w+>)$", "", line.rstrip()) for line in old - new)
    return sum(any(value[start.end() :] in texts for start in re.finditer(r"[=>\"']|: |^", value)) for value in values)


def chrf_as_po(bench: Bench, source: Texts, memory: Texts, keys: list[str], references: list[str]) -> float:
    for name, texts in [("memory.po", memory), ("new.po", dict.fromkeys(keys, ""))]:
        catalogue = polib.POFile()
        catalogue.metadata = {"Content-Type": "text/plain; charset=UTF-8", "Language": "de"}
        for key, text in texts.items():
            if source.get(key):
                catalogue.append(polib.POEntry(msgctxt=key, msgid=source[key], msgstr=text))
        catalogue.save(str(bench.work / name))
    recipe: list[Argument] = ["--from", "en", "--to", "de", "--base", BASE, "--memory", bench.work / "memory.po"]
    lichen("translate", *recipe, bench.work / "new.po", "-o", bench.work / "new.po")
    drafts = [entry.msgstr for entry in polib.pofile(str(bench.work / "new.po"))]
    return float(sacrebleu.corpus_chrf(drafts, [references]).score)


def held_out(bench: Bench) -> None:
    """Takes a tenth of German's and of one more language's entries out, and syncs every language."""
    for repository in REPOSITORIES:
        name, checkout = repository.name, Checkout(bench, repository)
        paths = {code: checkout.root / repository.target.format(code) for code in [repository.german, repository.other]}
        german = paths[repository.german]
        source = repository.load(checkout.root / repository.source, "en")
        whole = repository.load(german, repository.german)
        for code, path in paths.items():
            repository.cut(path, code, TEST)
        before, old_files = {code: repository.load(path, code) for code, path in paths.items()}, checkout.files()
        checkout.run("init")
        checkout.run("sync")
        after = {code: repository.load(path, code) for code, path in paths.items()}
        missing = sum(language["missing"] for language in checkout.status() if language["translated"])
        report(name, str(missing), "0 missing", missing == 0, "Left missing")

        kept = before[repository.german]
        is_page = name == "opensource-guide"
        keys = [key for key, text in whole.items() if text and not kept.get(key) and (is_page or source.get(key))]
        written = sum(bool(after[repository.german].get(key)) for key in keys)
        written = len(after[repository.german]) - len(kept) if is_page else written
        report(name, f"{written} of {len(keys)}", "4 in 5 written", 5 * written >= 4 * len(keys), "German written")

        is_sound = True
        for code, path in paths.items():
            same = {text for key, text in before[code].items() if text and after[code].get(key) == text}
            is_sound &= is_unchanged(repository, source, before[code], after[code])
            is_sound &= not lost_lines(old_files[path], path.read_bytes(), same - set(source.values()))
        files, seconds = checkout.files(), checkout.run("sync")
        is_idle = files == checkout.files()
        report(name, f"{seconds:.2f} s", "1 s", is_idle and seconds < 1, "Second sync")

        checkout.run("sync", "--all")
        after = {code: repository.load(path, code) for code, path in paths.items()}
        for code, texts in after.items():
            drafted = [key for key, text in texts.items() if text != before[code].get(key) and key in source]
            is_plural = re.compile(r"[._](one|other)$|->").search
            for key in (key for key in drafted if not is_plural(key) and not is_plural(source[key]) and texts[key]):
                found = [
                    {re.sub(r"\d\$|\s", "", one) for one in PLACEHOLDER.findall(text[key])} for text in [source, texts]
                ]
                is_sound &= found[0] == found[1]
        report(name, "yes" if is_sound else "no", "sound", is_sound, "Sound")
        if not is_page:
            keys = [key for key in keys if "->" not in source[key] and not re.search(r"\.(one|other)$", key)]
            references = [whole[key] for key in keys]
            drafts = [after[repository.german].get(key) or source[key] for key in keys]
            ours = float(sacrebleu.corpus_chrf(drafts, [references]).score)
            as_po = chrf_as_po(bench, source, kept, keys, references)
            report(name, f"{ours:.1f} against {as_po:.1f}", "0.5 below PO", ours >= as_po - 0.5, "chrF")


def threshold(bench: Bench) -> None:
    """How the written drafts differ from those that wait, in the formats with plain keys and no review mark."""
    scores: dict[tuple[str, str], list[float]] = {}
    for repository in (
        one for one in REPOSITORIES if one.name in ["newpipe", "excalidraw", "stats", "jabref", "redmine"]
    ):
        checkout = Checkout(bench, repository)
        engines = {repository.german: "German, with t5-small", repository.other: "Polish, with phrases"}
        paths = {code: checkout.root / repository.target.format(code) for code in engines}
        source = repository.load(checkout.root / repository.source, "en")
        whole = {code: repository.load(path, code) for code, path in paths.items()}
        for code, path in paths.items():
            repository.cut(path, code, DEV)
        checkout.run("init")
        checkout.run("sync", "--language", ",".join(engines))
        for code, engine in engines.items():
            for record in checkout.drafts(code):
                reference = whole[code].get(record["key"])
                if reference and reference != source.get(record["key"]) and len(record["draft"]) == 1:
                    score = sacrebleu.sentence_chrf(record["draft"][0], [reference]).score
                    scores.setdefault((engine, record["state"]), []).append(score)
    for (engine, state), found in sorted(scores.items()):
        poor = sum(score < POOR for score in found) / len(found)
        measured = f"{len(found)} drafts, chrF {sum(found) / len(found):.0f}, {poor:.0%} poor"
        report(engine, measured, column="Written" if state == "drafted" else "Waiting")


def edit_json(path: Path, changes: Texts) -> None:
    tree = json.loads(path.read_bytes())
    for key, text in changes.items():
        *parents, name = key.split(".")
        holder = tree
        for parent in parents:
            holder = holder[parent]
        holder[name] = text
    path.write_text(json.dumps(tree, indent=2, ensure_ascii=False) + "\n", "utf-8")


def reworded(bench: Bench) -> None:
    """Exchanges one word of each longer source for another of the project's, of about the same frequency."""
    checkout, chance = Checkout(bench, EXCALIDRAW), random.Random(0)
    path = checkout.root / EXCALIDRAW.source
    source = dict(leaves(json.loads(path.read_bytes())))
    nouns = ["image", "library", "link", "canvas", "file", "element", "frame", "scene", "drawing", "color", "text"]
    changes = {}
    for key, text in source.items():
        found = re.search(rf"(?<= )({'|'.join(nouns)})\b(?![}}>])", text)
        if found and len(text.split()) >= 5:
            other = chance.choice([noun for noun in nouns if noun != found[0]])
            changes[key] = text[: found.start()] + other + text[found.end() :]
    checkout.run("init")
    edit_json(path, changes)
    for language in ["de-DE", "fr-FR", "pl-PL", "es-ES"]:
        checkout.run("sync", "--language", language)
        kept = total = drafts = changed = 0
        for record in (record for record in checkout.drafts(language) if record["key"] in changes):
            if "replaces" in record:
                old, new = (
                    re.findall(r"\w+", texts[0]) for texts in [record["replaces"]["translation"], record["draft"]]
                )
                same = sum(block.size for block in difflib.SequenceMatcher(None, old, new, False).get_matching_blocks())
                kept, total = kept + min(same, len(old) - 1), total + len(old) - 1
                drafts, changed = drafts + 1, changed + (old != new)
        what = f"The old translation's other words that a draft keeps, {language}"
        report(what, f"{kept / total:.1%}; {changed} of {drafts} drafts differ from it", "90%", kept >= 0.9 * total)


def thirty_languages(bench: Bench) -> Checkout:
    """Excalidraw with its 30 fullest languages and all their gaps drafted, and then ten new strings."""
    checkout = Checkout(bench, EXCALIDRAW)
    folder = (checkout.root / EXCALIDRAW.source).parent
    shares = json.loads((folder / "percentages.json").read_bytes())
    fullest = sorted((name for name in shares if name != "en"), key=lambda name: -shares[name])[:30]
    for path in folder.iterdir():
        if path.stem not in [*fullest, "en"]:
            path.unlink()
    checkout.run("init")
    checkout.run("sync")
    edit_json(folder / "en.json", {f"labels.new{at}": text for at, text in enumerate(NEW_STRINGS)})
    return checkout


def restore(files: dict[Path, bytes]) -> None:
    for path, content in files.items():
        path.write_bytes(content)


def speed(bench: Bench) -> None:
    checkout = thirty_languages(bench)
    files = checkout.files()
    warm, idle = checkout.run("sync"), checkout.run("sync")
    restore(files)
    shutil.rmtree(checkout.variables["XDG_CACHE_HOME"])
    cold = checkout.run("sync")
    report("Ten new strings in 30 languages, with engines cached", f"{warm:.1f} s", "10 s", warm <= 10)
    report(" with no cache", f"{cold:.1f} s", "60 s", cold <= 60)
    report(" a second sync", f"{idle:.2f} s", "1 s", idle < 1)


def kills(bench: Bench) -> None:
    """Kills a sync at some moment after it has first changed the lock, which is when it writes."""
    checkout, chance = thirty_languages(bench), random.Random(0)
    before = checkout.files()
    checkout.run("sync")
    after, status, lock = checkout.files(), checkout.status(), checkout.root / "lichen.lock"
    rounds, sound, halfway = 10, 0, 0
    for _ in range(rounds):
        restore(before)
        changed, process = lock.stat().st_ino, checkout.start("sync")
        while lock.stat().st_ino == changed and process.poll() is None:
            time.sleep(0.0005)
        time.sleep(chance.uniform(0, 0.03))
        process.send_signal(signal.SIGKILL)
        process.communicate()
        left = {path: content for path, content in checkout.files().items() if path != lock}
        is_whole = all(content in [before[path], after[path]] for path, content in left.items())
        halfway += any(content != after[path] for path, content in left.items())
        checkout.run("sync")
        sound += is_whole and checkout.files() == after and checkout.status() == status
    measured = f"{sound} of {rounds}, {halfway} of them with files still to write"
    report("Killed syncs whose files are whole, and that the next run finishes", measured, "all", sound == rounds)
