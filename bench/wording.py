"""Whose translation a draft takes for a word that the memory and the background translate differently."""

import gzip
import re
from collections import Counter, defaultdict
from functools import cache
from pathlib import Path

import polib

# Words that begin with so many of the same letters count as forms of one word.
STEM = 6
LONGEST_MESSAGE = 12


def stems(text: str) -> set[str]:
    return {word[:STEM] for word in re.findall(r"[^\W\d]{3,}", re.sub("[_&~]", "", text).lower())}


class Lexicon:
    """The words that come together in a catalogue's short messages. It owes nothing to Lichen's aligner."""

    def __init__(self, path: Path) -> None:
        data = gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()
        self.sources: Counter[str] = Counter()
        self.targets: Counter[str] = Counter()
        self.together: defaultdict[str, Counter[str]] = defaultdict(Counter)
        for entry in polib.pofile(data.decode()).translated_entries():
            source, target = stems(entry.msgid), stems(entry.msgstr)
            if len(source) <= LONGEST_MESSAGE:
                self.sources.update(source)
                self.targets.update(target)
                for word in source:
                    self.together[word].update(target)

    def translation(self, word: str, least_count: int, least_dice: float) -> str | None:
        counts = self.together[word]
        scored = ((2 * count / (self.sources[word] + self.targets[one]), one) for one, count in counts.items())
        dice, best = max(scored, default=(0.0, ""))
        return best if dice >= least_dice and counts[best] >= least_count else None


@cache
def background_lexicon(path: Path) -> Lexicon:
    return Lexicon(path)


def own_wording(memory: Path, background: Path, sources: list[str], systems: list[list[str]]) -> list[int]:
    """For each system's lines, how many of the disputed words have the memory's translation. Last is their number."""
    own, other = Lexicon(memory), background_lexicon(background)
    counts = [0] * (len(systems) + 1)
    for number, source in enumerate(sources):
        for word in stems(source):
            ours, theirs = own.translation(word, 1, 0.6), other.translation(word, 3, 0.3)
            if ours and theirs and ours[:4] != theirs[:4] and theirs not in own.together[word]:
                found = [ours in stems(system[number]) for system in systems]
                counts = [count + is_found for count, is_found in zip(counts, [*found, True], strict=True)]
    return counts
