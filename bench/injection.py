"""Puts seeded faults of meaning into a catalogue's translations."""

import random
import re
from collections import Counter, defaultdict
from collections.abc import Callable
from pathlib import Path

import polib

# The fewest words in the source of an entry that gets a fault.
MIN_WORDS = 5
# What is taken out of a translation to remove its negation, and what is put in its place.
NEGATIONS = {
    "de": [(r" nicht\b", ""), (r"\bkein", "ein")],
    "fr": [(r"\b(?:ne |n['’])(\w+) (?:pas|jamais)\b", r"\1"), (r"\b[Nn]e pas ", ""), (r"\bnon ", "")],
    "es": [(r"\b[Nn]o ", "")],
    "ru": [(r"\b[Нн]е ", "")],  # noqa: RUF001
    "zh": [(r"不|未|没", ""), (r"无法", "可以")],
    "ja": [(r"ませんでした", "ました"), (r"ません", "ます")],
}
# A word that may be a term. Chinese and Japanese have no spaces, so there it is two characters or a run of katakana.
TERM = r"(?<![\w%{<\\-])[^\W\d_\u3040-\u9fff]{5,}(?![\w}>])|[\u30a1-\u30fc]{3,}|[\u4e00-\u9fff]{2}"


class Injector:
    """Each method gives an entry's translation with one fault, or as it is if it cannot have that fault."""

    def __init__(self, entries: list[polib.POEntry], language: str, seed: int) -> None:
        self.pairs: list[tuple[str, str]] = [(entry.msgid, entry.msgstr) for entry in entries]
        self.language, self.chance = language, random.Random(seed)
        self.words = [set(re.findall(r"\w+", source.lower())) for source, _ in self.pairs]
        self.having: dict[str, list[int]] = defaultdict(list)
        for at, words in enumerate(self.words):
            for word in words:
                self.having[word].append(at)
        counts = Counter(word for _, target in self.pairs for word in re.findall(TERM, target))
        self.terms = [word for word, count in counts.most_common(300) if count >= 5]

    def other_message(self, at: int) -> str:
        own = self.words[at]
        rarest = sorted(own, key=lambda word: (len(self.having[word]), word))[:6]
        others = sorted({other for word in rarest for other in self.having[word][:300]})
        others = [other for other in others if self.words[other] != own and self.pairs[other][1] != self.pairs[at][1]]
        closest = max(others, key=lambda other: len(own & self.words[other]) / len(own | self.words[other]), default=at)
        return self.pairs[closest][1]

    def omission(self, at: int) -> str:
        target = self.pairs[at][1]
        words = target.split(" ")
        return target[: len(target) // 2] if self.language in ["ja", "zh"] else " ".join(words[: len(words) // 2])

    def addition(self, at: int) -> str:
        other = re.sub(r"%\S+|<[^>]*>", "", self.chance.choice(self.pairs)[1])[:80]
        return f"{self.pairs[at][1].rstrip()} {other}"

    def negation(self, at: int) -> str:
        source, target = self.pairs[at]
        fitting = [rule for rule in NEGATIONS[self.language] if re.search(rule[0], target)]
        is_negative = re.search(r"(?i)\b(not|no|never|cannot)\b|n['’]t", source)
        return re.sub(*fitting[0], target, count=1) if fitting and is_negative else target

    def term(self, at: int) -> str:
        target = self.pairs[at][1]
        found = [word for word in re.finditer(TERM, target) if word[0] in self.terms]
        if not found:
            return target
        word = self.chance.choice(found)
        others = [one for one in self.terms if one[0].isupper() == word[0][0].isupper() and one[:4] != word[0][:4]]
        new: str = self.chance.choice(others or [word[0]])
        return target[: word.start()] + new + target[word.end() :]


Fault = Callable[[Injector, int], str]
# In the order of the classifier's outputs.
FAULTS: list[Fault] = [Injector.other_message, Injector.omission, Injector.addition, Injector.negation, Injector.term]


def inject(
    entries: list[polib.POEntry], language: str, faults: list[Fault], share: float, seed: int, path: Path
) -> dict[tuple[str, str], Fault | None]:
    """Writes a catalogue with as many of each fault, and gives each of its pairs with its fault, if it has one."""
    entries = [entry for entry in entries if entry.msgstr.strip() and not entry.msgid_plural]
    injector = Injector(entries, language, seed)
    free = [at for at, entry in enumerate(entries) if len(entry.msgid.split()) >= MIN_WORDS]
    injector.chance.shuffle(free)
    most = min(share * len(entries), len(free) / 2) / len(faults)
    changed: dict[int, tuple[str, Fault]] = {}
    # Few entries have a negation, so that fault has the first choice.
    for fault in sorted(faults, key=lambda fault: fault != Injector.negation):
        wanted = len(changed) + most
        for at in free:
            if len(changed) >= wanted:
                break
            if at not in changed and (text := fault(injector, at)).strip() not in ["", entries[at].msgstr.strip()]:
                changed[at] = text, fault
    catalogue = polib.POFile()
    catalogue.metadata = {"Content-Type": "text/plain; charset=UTF-8", "Language": language}
    truth = {}
    for at, entry in enumerate(entries):
        text, found = changed.get(at, (entry.msgstr, None))
        catalogue.append(polib.POEntry(msgctxt=entry.msgctxt, msgid=entry.msgid, msgstr=text, flags=entry.flags))
        truth[entry.msgid, text] = found
    catalogue.save(str(path))
    return truth
