"""Stored sentences with one change of meaning, which a close match tempts a draft to leave out."""

import random
import re
from collections.abc import Callable

from harness import Catalogue

# The opposites and the clauses are model-written.
OPPOSITES = """
enable/disable enabled/disabled import/export minimum/maximum left/right open/close show/hide add/remove first/last
start/stop read/write input/output lock/unlock horizontal/vertical increase/decrease before/after next/previous
top/bottom old/new large/small long/short valid/invalid load/save above/below local/remote width/height
"""
CLAUSES = [
    " and close the window",
    " if the list is empty",
    " after a restart",
    " for all other users",
    ", but keep a copy",
    " without a warning",
]
OPPOSITE = {one: other for pair in OPPOSITES.split() for one, other in [pair.split("/"), pair.split("/")[::-1]]}


def opposite(text: str, chance: random.Random) -> str:
    found = [word for word in re.finditer(r"(?<![\w-])[A-Za-z]+(?![\w-])", text) if word[0].lower() in OPPOSITE]
    if not found:
        return text
    word = chance.choice(found)
    new = OPPOSITE[word[0].lower()]
    return text[: word.start()] + (new.capitalize() if word[0][0].isupper() else new) + text[word.end() :]


def negated(text: str, _: random.Random) -> str:
    has_negation = re.search(r"(?i)\b(not|no|never|cannot)\b|n['’]t", text)
    return text if has_negation else re.sub(r"\b(is|are|was|will|must|should|could)\b", r"\1 not", text, count=1)


def affirmed(text: str, _: random.Random) -> str:
    return re.sub(r"\b(is|are|was|will|must|should|can) ?not\b(?<!^cannot)", r"\1", text, count=1)


def extended(text: str, chance: random.Random) -> str:
    body = text.removesuffix(".")
    return body + chance.choice(CLAUSES) + text[len(body) :] if body[-1].isalpha() else text


EDITS: dict[str, Callable[[str, random.Random], str]] = {
    "opposite": opposite,
    "negation added": negated,
    "negation removed": affirmed,
    "clause added": extended,
}


def edited(catalogue: Catalogue, count: int, seed: int) -> list[tuple[str, str, str]]:
    """So many of each kind of edit, as the kind, the stored source and the new one, which the memory lacks."""
    chance, stored = random.Random(seed), {entry.msgid for entry in catalogue.entries()}
    plain = sorted(text for text in stored if 3 <= len(text.split()) <= 12 and not re.search(r"[\n\t_&<`]|  |--", text))
    found = []
    for kind, edit in EDITS.items():
        pairs = [(text.strip(), edit(text.strip(), chance)) for text in chance.sample(plain, len(plain))]
        found += [(kind, old, new) for old, new in pairs if new != old and new not in stored][:count]
    return found
