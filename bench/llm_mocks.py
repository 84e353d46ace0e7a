"""Mock language models that know the references, and the ways in which one can be plausibly wrong."""

import json
import random
import re
import threading
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from harness import Catalogue, lines

PLACEHOLDER = re.compile(r"%(?:\d+\$)?[-#0 +']*[\d*]*(?:\.[\d*]+)?(?:ll|l|z)?[a-zA-Z]|</?\w+>|(?<!\w)--?\w[\w-]*|\d+")
# A word of four letters, or two characters of a script without spaces.
WORD = re.compile(r"[一-鿿]{2}|[ァ-ー]{3,}|(?<![\w%-])[^\W\d_　-鿿]{4,}(?!\w)")
NEGATION = re.compile(r"\b(?:nicht |keine? |[Nn]o |[Нн]е |pas )|不|无|ません")

# Given the fields of a prompt's first question, such as `source` and `draft`.
Model = Callable[[dict[str, str]], str]


class Answers:
    """Right and wrong translations of every source of a set. The wrong ones keep the placeholders."""

    def __init__(self, catalogue: Catalogue) -> None:
        self.references: dict[str, str] = {one.msgid: one.msgstr for one in catalogue.entries() if one.msgstr}
        for split in ["dev", "test"]:
            self.references.update(zip(*map(lines, catalogue.split(split)), strict=True))
        self.words: list[str] = [word for target in self.references.values() for word in WORD.findall(target)]
        self.sources_with: dict[str, list[str]] = defaultdict(list)
        for source in self.references:
            for word in sorted(set(re.findall(r"\w+", source.lower()))):
                self.sources_with[word].append(source)

    def similar(self, source: str, _: random.Random) -> str:
        """The translation of the most similar other message."""
        shared: dict[str, float] = defaultdict(float)
        for word in sorted(set(re.findall(r"\w+", source.lower()))):
            for other in self.sources_with[word]:
                shared[other] += len(self.sources_with[word]) ** -0.25
        ranked = sorted(shared, key=lambda other: -shared[other] / (len(other) + len(source)))[:100]
        ranked = [other for other in ranked if self.references[other] != self.references[source]]
        alike = [other for other in ranked if PLACEHOLDER.findall(other) == PLACEHOLDER.findall(source)]
        return self.references[(alike or ranked or [source])[0]]

    def swapped(self, source: str, chance: random.Random) -> str:
        """The reference with one of its longer words exchanged for another of the project's."""
        text = self.references[source]
        found = list(WORD.finditer(text))
        if not found:
            return self.similar(source, chance)
        old = chance.choice(found)
        others = (chance.choice(self.words) for _ in range(100))
        new = next((one for one in others if one != old[0] and one[0].isupper() == old[0][0].isupper()), "")
        return text[: old.start()] + new + text[old.end() :]

    def dropped(self, source: str, chance: random.Random) -> str:
        """The reference without its negation, or else without a third of its words."""
        text = self.references[source]
        if NEGATION.search(text):
            return NEGATION.sub(lambda found: "ます" if found[0] == "ません" else "", text, count=1)
        parts = re.findall(r"[　-鿿]|[^\s　-鿿]+\s*|\s+", text)
        count = max(1, len(parts) // 3)
        start = chance.randrange(len(parts) - count + 1)
        kept = [one for at, one in enumerate(parts) if not start <= at < start + count or PLACEHOLDER.search(one)]
        return "".join(kept).rstrip() if 0 < len(kept) < len(parts) else self.swapped(source, chance)

    def garbled(self, source: str, chance: random.Random) -> str:
        """The reference as a weak model might spoil it: with words left in English, out of order, or added."""
        text = self.references[source]
        words = WORD.findall(text)
        way = chance.randrange(3)
        if way == 0:
            english = WORD.findall(source) or words
            words = [chance.choice(english) if chance.random() < 0.6 else word for word in words]
        elif way == 1:
            chance.shuffle(words)
        elif words:
            words[-1] = " ".join([words[-1], *chance.choices(self.words, k=1 + len(words) // 2)])
        rest = iter(words)
        return WORD.sub(lambda _: next(rest), text)

    def wrong(self, kind: str, source: str) -> str:
        kinds = {"similar": self.similar, "swapped": self.swapped, "dropped": self.dropped, "garbled": self.garbled}
        return kinds[kind](source, random.Random(source))

    def model(self, share_right: float, kinds: list[str]) -> Model:
        """A model that is right for a share of the sources, and gives the same answer if it is asked again."""

        def answer(fields: dict[str, str]) -> str:
            source = fields["source"]
            chance = random.Random(f"which {source}")
            if source not in self.references:
                # It is a branch of a message in ICU's syntax.
                return fields.get("draft", source)
            return (
                self.references[source] if chance.random() < share_right else self.wrong(chance.choice(kinds), source)
            )

        return answer


KINDS = ["similar", "swapped", "dropped", "garbled"]


@contextmanager
def serving(model: Model) -> Iterator[str]:
    """Serves a model on loopback, and gives its URL."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self) -> None:
            turns = json.loads(self.rfile.read(int(self.headers["Content-Length"])))["messages"]
            question = [turn["content"] for turn in turns if turn["role"] == "user" and "<fault" not in turn["content"]]
            fields = {name: text for name, _, text in re.findall(r"<(\w+)(-\d+|)>(.*?)</\1\2>", question[-1], re.S)}
            message = {"role": "assistant", "content": model(fields)}
            body = json.dumps({"choices": [{"message": message, "finish_reason": "stop"}]}).encode()
            self.send_response(200)
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, *_: object) -> None:
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}/v1"
        finally:
            server.shutdown()
