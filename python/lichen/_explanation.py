"""Why a translation is as it is."""

import html
from dataclasses import dataclass, field
from typing import Any

# Translucent, so that they suit a light page and a dark one.
COLOURS = {"memory": "#2e9e5b55", "glossary": "#9b59d055", "copy": "#8888884d", "network": "#3b82f640"}
DOUBTFUL = 0.5


@dataclass(frozen=True, slots=True)
class Match:
    """A pair of the memory that is like the source."""

    source: str
    target: str
    similarity: float
    """From 0 to 1."""
    origin: str
    """Where the pair came from, such as a file's name."""
    is_correction: bool


@dataclass(frozen=True, slots=True)
class Word:
    """A word of a translation, which is `translation[start:end]`."""

    text: str
    start: int
    end: int
    confidence: float
    """From 0 to 1."""
    origin: str
    """memory, glossary, copy or network."""
    match: Match | None
    """The pair that it was taken from."""
    links: list[tuple[int, int]]
    """The start and the end in the source of each word that it translates."""


@dataclass(frozen=True, slots=True)
class Derivation:
    """The phrases and rules that one sentence's translation is made of. A notebook draws them."""

    source: list[str]
    steps: list[dict[str, Any]]
    """As in `lichen translate --json`."""
    _picture: str = field(repr=False)

    def _repr_svg_(self) -> str:
        return self._picture


@dataclass(frozen=True, slots=True)
class Explanation:
    """A translation with its provenance. A notebook colours each word by origin, and underlines the doubtful ones."""

    source: str
    translation: str
    origin: str
    """memory for an exact match, copied for a text with no words, llm for a language model, or else the method."""
    confidence: float
    """From 0 to 1."""
    words: list[Word]
    matches: list[Match]
    terms: list[tuple[str, str]]
    notes: list[str]
    """How it goes against the glossary, as an exact match may."""
    derivations: list[Derivation]
    """With hierarchical rules, one for each sentence that the phrase decoder searched."""

    def _repr_html_(self) -> str:
        parts, done = [], 0
        for word in self.words:
            style = f"background:{COLOURS.get(word.origin, 'none')};border-radius:3px"
            style += ";text-decoration:underline wavy" if word.confidence < DOUBTFUL else ""
            parts.append(html.escape(self.translation[done : word.start]))
            parts.append(
                f'<span style="{style}" title="{word.origin}, {word.confidence:.0%}">{html.escape(word.text)}</span>'
            )
            done = word.end
        rows = [(f"{match.similarity:.0%}", match.source, match.target) for match in self.matches]
        rows += [("term", *term) for term in self.terms]
        cell = '<td dir="auto" style="text-align:start">{}</td>'.format
        table = "".join(f"<tr>{''.join(cell(html.escape(text)) for text in row)}</tr>" for row in rows)
        texts = [html.escape(self.source), "".join(parts) + html.escape(self.translation[done:])]
        shown = "".join(f'<p dir="auto" style="white-space:pre-wrap">{text}</p>' for text in texts)
        # The classes keep a notebook from reading $1 and $2 as mathematics.
        return f'<div class="tex2jax_ignore mathjax_ignore">{shown}<table>{table}</table></div>'


def explanation(found: dict[str, Any]) -> Explanation:
    """From the engine's JSON."""
    estimate = found.pop("estimate")
    matches = [Match(*(one[name] for name in Match.__match_args__)) for one in estimate["matches"]]
    spans = [(one["start"], one["end"]) for one in estimate["source_words"]]

    def word(one: dict[str, Any]) -> Word:
        match, links = None if one["pair"] is None else matches[one["pair"]], [spans[at] for at in one["links"]]
        return Word(one["text"], one["start"], one["end"], one["confidence"], one["origin"], match, links)

    words = [word(one) for one in estimate["words"]]
    terms = [(one["source"], one["target"]) for one in estimate["terms"]]
    found["derivations"] = [Derivation(one["source"], one["steps"], picture) for one, picture in found["derivations"]]
    return Explanation(**found, confidence=estimate["confidence"], words=words, matches=matches, terms=terms)
