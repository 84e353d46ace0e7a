"""`lichen review`: confirming and undoing in real repositories, and its speed on a large project."""

import json
import os
import re
import statistics
import subprocess
import time
import urllib.request
from pathlib import Path
from typing import Any

from harness import LICHEN, ROOT, Bench, lines, report
from locale_files import REPOSITORIES
from repositories import Checkout

MARK = "Zqx "
KEYS, MISSING = 10_000, 200
LANGUAGES = re.findall(
    r"\w+", "fr bg ca cs da de el es et eu fi gl hr hu id it lt lv nb nl pl pt ro ru sk sl sq sv tr uk"
)


def call(url: str, body: object = None) -> Any:
    request = urllib.request.Request(url, None if body is None else json.dumps(body).encode())
    with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request) as response:
        return json.load(response)


def confirm_many(url: str) -> tuple[int, int]:
    """Confirms every open segment, and every tenth of the others, with a mark. Returns how many it tried and wrote."""
    edits = []
    for place, segment in enumerate(call(url)["segments"]):
        state = segment["state"]
        if not state.get("is_confirmed") or place % 10 == 0:
            text = state["text"] if state.get("is_confirmed") else segment["source"]
            marked = re.sub(r"^\s*", lambda lead: lead[0] + MARK, text)
            edits.append(
                {"id": state["id"], "base": state["version"], "text": marked, "confirms": True, "overrules": True}
            )
    outcomes = call(f"{url}/edits", {"change": {"tab": "bench", "kind": "action", "edits": edits}})["outcomes"]
    for _ in range(100):
        states = [segment["state"] for segment in call(url)["segments"]]
        if not any(state.get("is_kept") and state.get("is_confirmed") for state in states):
            break
        time.sleep(0.1)
    tried = {edit["id"] for edit in edits}
    written = [one for one in states if one["id"] in tried and MARK in one.get("text", "") and not one.get("is_kept")]
    return sum(outcome["is_saved"] for outcome in outcomes), len(written)


def repositories(bench: Bench) -> None:
    """Each repository's files are read back by a reader that is not Lichen's."""
    tried = written = seen = restored = 0
    for repository in REPOSITORIES:
        checkout = Checkout(bench, repository)
        checkout.variables["XDG_STATE_HOME"] = str(bench.work / "state")
        checkout.run("init")
        before = checkout.files()
        with checkout.start("review", "--port=0") as server:
            assert server.stdout
            address = server.stdout.readline().decode().strip()
            url = f"{address}/workbench/reviews/{repository.other.replace('_', '-')}"
            try:
                counts = confirm_many(url)
                marked = sum(
                    MARK in text
                    for text in repository.load(
                        checkout.root / repository.target.format(repository.other), repository.other
                    ).values()
                )
                call(f"{url}/undo", {"tab": "bench"})
            finally:
                server.kill()
        is_restored = checkout.files() == before
        tried, written, seen, restored = tried + counts[0], written + counts[1], seen + marked, restored + is_restored
    total = len(REPOSITORIES)
    measured = f"{written} of {tried}; other readers find {seen}"
    report(f"Confirmed segments that are written, in {total} repositories", measured, "all", written == tried)
    report("  repositories whose every byte an undo restores", f"{restored} of {total}", "all", restored == total)


def large_project(bench: Bench) -> Path:
    """Every language has the French text, since only the sizes matter."""
    root = bench.work / "large-project"
    root.mkdir()
    pairs = list(dict(zip(*map(lines, bench.corpora[2].split("train")), strict=True)).items())
    short = [pair for pair in pairs if len(pair[0]) < 100 and pair[1]][:KEYS]
    assert len(short) == KEYS
    for language in ["en", *LANGUAGES]:
        own = short if language == "en" else short[:-MISSING]
        texts = {f"key{number}": pair[language != "en"] for number, pair in enumerate(own)}
        (root / f"{language}.json").write_text(json.dumps(texts, indent=2, ensure_ascii=False), "utf-8")
    subprocess.run([LICHEN, "-q", "init"], cwd=root, check=True, capture_output=True)
    return root


def size(bench: Bench) -> None:
    """In headless Chromium, on the server's own cores."""
    web = ROOT / "crates/server/web"
    subprocess.run(["npm", "ci", "--no-audit", "--no-fund", "--silent"], cwd=web, check=True)
    command: list[str | Path] = ["node", web / "test/large_project.js", large_project(bench), LANGUAGES[0]]
    found = json.loads(subprocess.check_output(command, env=os.environ | {"LICHEN": str(LICHEN)}))
    what = f"`review` on {len(LANGUAGES)} languages and {KEYS:,} keys: from the command to the list of languages"
    report(what, f"{found['languages'] / 1000:.2f} s", "< 1 s", found["languages"] < 1000)
    report("  to the last of their counts", f"{found['counts'] / 1000:.1f} s")
    report(
        "  the first screen, with its counts, from a running server",
        f"{found['again'] / 1000:.2f} s",
        "< 1 s",
        found["again"] < 1000,
    )
    report("  opening a language", f"{found['queue'] / 1000:.1f} s")
    middle, slowest = statistics.median(found["confirmations"]), max(found["confirmations"])
    report("  from Enter to the next segment", f"{middle:.0f} ms; at most {slowest:.0f} ms", "< 100 ms", middle < 100)
    report("  and from then until the file has the text", f"{statistics.median(found['writings']) / 1000:.1f} s")
