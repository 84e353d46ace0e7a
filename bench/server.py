"""`lichen serve`: its real clients, its speed beside the command line's, and a long load. Run it on an idle machine."""

import asyncio
import itertools
import json
import os
import shutil
import statistics
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import polib
from harness import LICHEN, ROOT, Bench, lichen, lines, report, write_lines

CLIENTS = 32
LOAD_CLIENTS = 8
PAIRS_A_SECOND = 5
SEGMENTS = 10_000


@dataclass(frozen=True)
class Server:
    process: subprocess.Popen[str]
    url: str

    def megabytes(self) -> float:
        return float(subprocess.check_output(["ps", "-o", "rss=", "-p", str(self.process.pid)])) * 1024 / 1e6


class RefusedError(Exception):
    """Holds the response's first line."""


class Client:
    """One connection, at little cost to the cores that it shares with the server."""

    def __init__(self, server: Server) -> None:
        self.port = int(server.url.rpartition(":")[2])
        self.streams: tuple[asyncio.StreamReader, asyncio.StreamWriter] | None = None

    async def send(self, path: str, body: bytes, kind: str = "application/json") -> Any:
        reader, writer = self.streams or await asyncio.open_connection("127.0.0.1", self.port)
        self.streams = None
        head = f"POST {path} HTTP/1.1\r\nHost: localhost\r\nContent-Type: {kind}\r\nContent-Length: {len(body)}\r\n\r\n"
        writer.write(head.encode() + body)
        status, *headers = (await reader.readuntil(b"\r\n\r\n")).decode().split("\r\n")
        length = next(int(line.split()[1]) for line in headers if line.startswith("content-length"))
        answer = await reader.readexactly(length)
        if " 200 " not in status:
            raise RefusedError(status)
        self.streams = reader, writer
        return json.loads(answer)

    async def translate(self, texts: list[str], **options: str) -> list[str]:
        found = await self.send("/v2/translate", json.dumps({"text": texts, "target_lang": "DE"} | options).encode())
        return [one["text"] for one in found["translations"]]


@contextmanager
def serving(*arguments: str | Path) -> Iterator[Server]:
    command = [LICHEN, "-q", "serve", *arguments, "--port=0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            assert process.stdout
            url = process.stdout.readline().strip()
            assert url.startswith("http://127.0.0.1:")
            yield Server(process, url)
        finally:
            process.kill()


def engines(bench: Bench) -> dict[str, Path]:
    catalogue, phrases = bench.catalogues[0], bench.work / "served-phrases"
    if not phrases.exists():
        lichen("build", phrases, "--from", "en", "--to", "de", "--memory", catalogue.memory)
    return {"guided": bench.engine(catalogue), "phrase": phrases}


def sentences(bench: Bench) -> list[str]:
    """Distinct, since the command line translates a repeated line once."""
    return list(dict.fromkeys(lines(bench.shortened([bench.catalogues[0].split("test")[0]])[0])))


def examples(bench: Bench, name: str) -> list[Path]:
    """Small engines that a part may change."""
    folder = bench.work / name
    folder.mkdir()
    write_lines(folder / "pairs.tsv", ["en\tfr", "the vault\tle coffre"])
    lichen("build", folder / "german", "--from", "en", "--to", "de", "--memory", ROOT / "example/old.po")
    lichen("build", folder / "french", "--from", "en", "--to", "fr", "--memory", folder / "pairs.tsv")
    return [folder / "german", folder / "french"]


def check(what: str, target: str, folder: Path, *command: str | Path) -> None:
    ran = subprocess.run(
        command, cwd=folder, env=os.environ | {"no_proxy": "127.0.0.1"}, capture_output=True, text=True
    )
    print(ran.stdout + ran.stderr if ran.returncode else "", end="", file=sys.stderr)
    report(what, "failed" if ran.returncode else "passed", target, not ran.returncode)


def clients(bench: Bench) -> None:
    check("deepl and libretranslatepy", "pass", bench.work, sys.executable, ROOT / ".ci/clients.py", LICHEN)
    with serving(examples(bench, "fuzzed")[0]) as server:
        checks = "not_a_server_error,content_type_conformance,response_schema_conformance"
        command = [f"{server.url}/openapi.json", "--url", server.url, "--checks", checks, "--seed", "1"]
        schemathesis = Path(sys.executable).with_name("schemathesis")
        check("schemathesis on the OpenAPI document", "no error", bench.work, schemathesis, "run", *command)


def weblate(bench: Bench) -> None:
    python = bench.peer("weblate") / "bin/python"
    with serving(*examples(bench, "weblate")) as server:
        check("Weblate's machinery classes", "pass", bench.work, python, ROOT / "bench/machinery.py", server.url)


async def by_many(server: Server, texts: list[str]) -> tuple[float, list[str]]:
    waiting, found, began = iter(texts), {}, time.perf_counter()

    async def work(client: Client) -> None:
        for text in waiting:
            [found[text]] = await client.translate([text])

    await asyncio.gather(*(work(Client(server)) for _ in range(CLIENTS)))
    return time.perf_counter() - began, [found[text] for text in texts]


def throughput(bench: Bench) -> None:
    texts, source, output = sentences(bench), bench.work / "source", bench.work / "output"
    for name, engine in engines(bench).items():
        ours, theirs = [], []
        with serving(engine) as server:
            for _ in range(3):
                # The command line's time to open the engine does not count.
                write_lines(source, texts[:1])
                opening = time.perf_counter()
                lichen("translate", "--engine", engine, source, "-o", output)
                write_lines(source, texts)
                began = time.perf_counter()
                lichen("translate", "--engine", engine, source, "-o", output)
                theirs.append(time.perf_counter() - began - (began - opening))
                seconds, found = asyncio.run(by_many(server, texts))
                ours.append(seconds)
        rate, batch_rate = (len(texts) / statistics.median(times) for times in [ours, theirs])
        same = found == lines(output)
        measured = (
            f"{rate / batch_rate:.0%}: {rate:.0f} of {batch_rate:.0f} a second, {'same' if same else 'other'} output"
        )
        report(
            f"{CLIENTS} clients against the command line, {name}", measured, "≥ 80%", same and rate >= 0.8 * batch_rate
        )


async def in_turns(server: Server, process: subprocess.Popen[str], texts: list[str]) -> list[float]:
    """The mean seconds for a sentence through the server, and through the command line's pipes."""
    assert process.stdin and process.stdout
    client, times = Client(server), []
    for text in texts:
        began = time.perf_counter()
        await client.translate([text])
        between = time.perf_counter()
        print(text, file=process.stdin, flush=True)
        process.stdout.readline()
        times.append((between - began, time.perf_counter() - between))
    return [statistics.mean(side) for side in zip(*times[5:], strict=True)]


def latency(bench: Bench) -> None:
    for name, engine in engines(bench).items():
        command, pipe = [str(LICHEN), "-q", "translate", "--engine", str(engine)], subprocess.PIPE
        with serving(engine) as server, subprocess.Popen(command, stdin=pipe, stdout=pipe, text=True) as process:
            ours, theirs = asyncio.run(in_turns(server, process, sentences(bench)[:300]))
        measured = f"{ours / theirs:.2f} times: {ours * 1000:.2f} against {theirs * 1000:.2f} ms"
        report(f"One client against a line through a pipe, {name}", measured, "< 1.2", ours < 1.2 * theirs)


async def beside_a_file(server: Server, texts: list[str]) -> list[float]:
    text = "".join(f"{text} {number}\n" for number in range(4) for text in texts)
    part = f'--cut\r\nContent-Disposition: form-data; name="file"; filename="a.txt"\r\n\r\n{text}\r\n--cut--\r\n'
    upload = Client(server).send("/translate_file?target=de", part.encode(), "multipart/form-data; boundary=cut")
    file, client, cycle, times = asyncio.create_task(upload), Client(server), itertools.cycle(texts), []
    while not file.done():
        began = time.perf_counter()
        await client.translate(list(itertools.islice(cycle, 20)), tag_handling="xml")
        times.append(time.perf_counter() - began)
    await file
    return times


def fairness(bench: Bench) -> None:
    with serving(engines(bench)["guided"]) as server:
        times = asyncio.run(beside_a_file(server, sentences(bench)))
    measured = f"{max(times):.2f} s, the slowest of {len(times)}"
    report("Weblate's batch of 20 while a file is translated", measured, "< 5 s", max(times) < 5)


@dataclass
class Load:
    server: Server
    engine: Path
    end: float
    requests: int = 0
    failures: int = 0
    stale: int = 0
    learned: dict[str, str] = field(default_factory=dict)
    megabytes: list[float] = field(default_factory=list)

    async def translate(self, client: Client, text: str) -> str | None:
        self.requests += 1
        try:
            return (await client.translate([text]))[0]
        except (RefusedError, OSError, EOFError):
            self.failures += 1
            return None

    async def read(self, texts: Iterator[str]) -> None:
        client = Client(self.server)
        while time.monotonic() < self.end:
            await self.translate(client, next(texts))

    async def teach(self, pairs: Iterator[tuple[str, str]]) -> None:
        """Every twentieth pair goes through the command line."""
        client = Client(self.server)
        for number, pair in enumerate(pairs):
            if (began := time.monotonic()) >= self.end:
                return
            source, target = (f"{side} {number}" for side in pair)
            self.requests += 1
            try:
                if number % 20:
                    await client.send(
                        "/api/learn", json.dumps({"pairs": [{"source": source, "target": target}]}).encode()
                    )
                else:
                    await asyncio.to_thread(lichen, "learn", self.engine, "--pair", source, target)
            except (RefusedError, OSError, EOFError):
                self.failures += 1
                continue
            self.learned[source] = target
            self.stale += await self.translate(client, source) != target
            await asyncio.sleep(began + 1 / PAIRS_A_SECOND - time.monotonic())

    async def watch(self) -> None:
        while time.monotonic() < self.end:
            self.megabytes.append(await asyncio.to_thread(self.server.megabytes))
            await asyncio.sleep(1)

    async def run(self, texts: Iterator[str], pairs: Iterator[tuple[str, str]]) -> None:
        await asyncio.gather(self.watch(), self.teach(pairs), *(self.read(texts) for _ in range(LOAD_CLIENTS)))


def load(bench: Bench) -> None:
    minutes, engine = bench.load_minutes, bench.work / "under-load"
    shutil.copytree(engines(bench)["guided"], engine)
    pairs = itertools.cycle(zip(*map(lines, bench.captions), strict=True))
    with serving(engine) as server:
        done = Load(server, engine, time.monotonic() + 60 * minutes)
        asyncio.run(done.run(itertools.cycle(sentences(bench)), pairs))
    # The server was killed, with no time to write anything more.
    write_lines(bench.work / "source", done.learned)
    lichen("translate", "--engine", engine, bench.work / "source", "-o", bench.work / "output")
    lost = sum(
        found != target for found, target in zip(lines(bench.work / "output"), done.learned.values(), strict=True)
    )
    report(
        f"{minutes:g} minutes of load: failed requests", f"{done.failures} of {done.requests}", "0", not done.failures
    )
    measured = f"{done.stale} and {lost} of {len(done.learned)}"
    report("  learned pairs missing in the next request, and after a kill", measured, "0", not done.stale + lost)
    quarter = len(done.megabytes) // 4
    early, late = statistics.median(done.megabytes[quarter : 2 * quarter]), statistics.median(done.megabytes[-quarter:])
    measured = f"{late:.0f} against {early:.0f} MB, at most {max(done.megabytes):.0f}"
    report("  memory in the last quarter against the second", measured, "within 10%", late <= 1.1 * early)


def workbench(bench: Bench) -> None:
    """In headless Chromium, which shares the cores with a server that is drafting the file."""
    web, memory, file = ROOT / "crates/server/web", bench.work / "memory.po", bench.work / "large.po"
    pairs = list(dict(zip(*map(lines, bench.corpora[2].split("train")), strict=True)).items())
    for path, entries in [(memory, pairs[:3000]), (file, [(source, "") for source, _ in pairs[-SEGMENTS:]])]:
        catalogue = polib.POFile(encoding="utf-8")
        catalogue.extend(polib.POEntry(msgid=source, msgstr=target) for source, target in entries if source)
        catalogue.save(str(path))
    subprocess.run(["npm", "ci", "--no-audit", "--no-fund", "--silent"], cwd=web, check=True)
    command: list[str | Path] = ["node", web / "test/large.js", memory, file]
    found = json.loads(subprocess.check_output(command, env=os.environ | {"LICHEN": str(LICHEN)}))
    report(f"A PO of {SEGMENTS:,} segments, to its first drafts", f"{found['opening'] / 1000:.1f} s")
    for stage, when in [("drafting", "while the rest is drafted"), ("drafted", "afterwards")]:
        frames = [after - before for before, after in itertools.pairwise(found[stage]["frames"])]
        for what, times in [("a frame of scrolling", frames), ("a typed key", found[stage]["keys"])]:
            slow = statistics.quantiles(times, n=20)[-1]
            report(f"  {what} {when}", f"{statistics.median(times):.0f} ms; one in twenty over {slow:.0f} ms")
