"""The Python package: its speed, Ray, and each way of installing Lichen. `LICHEN_PROFILE=dev` builds without waiting
for the optimiser, and its times then mean nothing."""

import functools
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path
from typing import Any

import polib
from harness import BASE, ROOT, Argument, Bench, Usage, bleu, lines, report, run, write_lines

PROFILE = os.environ.get("LICHEN_PROFILE", "release")
COMMAND = ROOT / "target" / ("debug" if PROFILE == "dev" else PROFILE) / "lichen"
CLUSTER = ROOT / "bench/cluster.py"
TRIES = 3

TRANSLATE = """
import lichen, pathlib, sys
engine, source, output, threads = sys.argv[1:]
lichen.set_threads(int(threads))
found = lichen.Engine(engine).translate(pathlib.Path(source).read_text().splitlines())
pathlib.Path(output).write_text("".join(f"{text}\\n" for text in found))
"""
BUILD = """
import json, lichen, sys
lichen.Engine.build(sys.argv[1], **json.loads(sys.argv[2]), force=True, quiet=True)
"""
DRAFT = """
import lichen
lichen.Engine.build("engine", "en", "de", memory="old.po", quiet=True).translate_file("new.po", "draft.po", quiet=True)
"""


def lichen(*arguments: Argument) -> Usage:
    return run(COMMAND, "--quiet", *arguments)


def environment(folder: Path, *wanted: str | Path, variables: dict[str, str] | None = None) -> Path:
    """A new one with these installed. Returns its folder of programs."""
    subprocess.run([sys.executable, "-m", "venv", folder], check=True)
    pip: list[str | Path] = [folder / "bin/pip", "install", "--quiet", "--disable-pip-version-check"]
    subprocess.run([*pip, *wanted], check=True, env=variables, cwd=folder)
    return folder / "bin"


@functools.cache
def wheel(work: Path) -> Path:
    maturin = environment(work / "maturin", "maturin") / "maturin"
    subprocess.run([maturin, "build", "--quiet", "--profile", PROFILE, "--out", work / "wheels"], check=True, cwd=ROOT)
    return next((work / "wheels").glob("*.whl"))


@functools.cache
def installed(work: Path, extra: str = "") -> Path:
    return environment(work / f"python-{extra}", f"{wheel(work)}[{extra}]" if extra else wheel(work))


def keywords(bench: Bench, number: int) -> tuple[list[Argument], dict[str, Any]]:
    """One build of a corpus, as options and as keywords."""
    corpus = bench.corpora[number]
    parallel, dev = bench.shortened(corpus.split("train")), bench.shortened(corpus.split("dev"))
    source, target = corpus.languages
    options: list[Argument] = ["--from", source, "--to", target, "--parallel", *parallel, "--dev", *dev]
    named = {"source": source, "target": target, "parallel": list(map(str, parallel)), "dev": list(map(str, dev))}
    return options + ["--tokenized"] * corpus.is_tokenized, named | {"tokenized": corpus.is_tokenized}


def speed(bench: Bench) -> None:
    """In wall time, with the start of the interpreter, and the best of some tries in turn."""

    def race(what: str, command: list[Argument], script: list[Argument], outputs: list[Path]) -> None:
        tries = [
            (lichen(*command).wall, run(python, "-c", *script).wall) for _ in range(1 if bench.is_quick else TRIES)
        ]
        theirs, ours = map(min, zip(*tries, strict=True))
        same = outputs[0].read_bytes() == outputs[1].read_bytes()
        measured = f"{ours / theirs:.3f}: {ours:.1f} against {theirs:.1f} s, {'same' if same else 'other'} output"
        report(f"Python's time against the command's, {what}", measured, "≤ 1.05", ours <= 1.05 * theirs and same)

    python, (options, named) = installed(bench.work) / "python", keywords(bench, 0)
    engines = [bench.work / "by-command", bench.work / "by-python"]
    tables = [engine / "models/phrases.json" for engine in engines]
    race("build", ["build", engines[0], *options, "--force"], [BUILD, engines[1], json.dumps(named)], tables)

    catalogue, outputs = bench.catalogues[0], [bench.work / "theirs", bench.work / "ours"]
    lichen("build", bench.work / "guided", *catalogue.recipe, "--gate", "shipped")
    for what, engine, file in [
        ("phrase", engines[0], bench.captions[0]),
        ("guided", bench.work / "guided", catalogue.split("test")[0]),
    ]:
        [source] = bench.shortened([file])
        for threads in [1, 2]:
            command: list[Argument] = ["--threads", threads, "translate", "--engine", engine, source, "-o", outputs[0]]
            race(f"{what}, --threads {threads}", command, [TRANSLATE, engine, source, outputs[1], threads], outputs)


def job(bench: Bench, *arguments: Argument) -> bool:
    """Runs a job on a cluster, and returns whether a worker was killed at work."""
    printed = subprocess.check_output([installed(bench.work, "ray") / "python", CLUSTER, *map(str, arguments)])
    return bool(json.loads(printed.splitlines()[-1])["killed"])


def fate(was_killed: bool) -> str:
    return "a worker killed" if was_killed else "over before the kill"


def cluster_segments(bench: Bench) -> None:
    """Every tenth pair of the Hansards, which makes a few segments."""
    files, engines = [bench.work / "en", bench.work / "fr"], [bench.work / "by-cluster", bench.work / "by-itself"]
    for file, whole in zip(files, bench.corpora[2].split("full"), strict=True):
        write_lines(file, lines(whole)[::10])
    named = {"source": "en", "target": "fr", "parallel": list(map(str, files)), "force": True}
    kinds: list[tuple[str, str, dict[str, object], list[Argument]]] = [
        ("guided", "tables.bin", {"base": BASE}, ["--base", BASE]),
        ("phrase", "phrases.bin", {"tune": "none", "shards": 1}, ["--tune", "none"]),
    ]
    for kind, table, own, options in kinds:
        was_killed = job(bench, "--build", engines[0], json.dumps(named | own), "--kill-after", 2)
        lichen("build", engines[1], "--force", "--from", "en", "--to", "fr", "--parallel", *files, *options)
        ours, theirs = ((engine / "models" / table).read_bytes() for engine in engines)
        measured = f"{'same' if ours == theirs else 'other'} tables, {fate(was_killed)}"
        what = f"A {kind} engine from a cluster's segments, against one process"
        report(what, measured, "the same", ours == theirs and was_killed)


def cluster(bench: Bench) -> None:
    output, plain = bench.work / "output", bench.work / "plain"
    for number, corpus in reversed(list(enumerate(bench.corpora))):
        (options, named), test = keywords(bench, number), bench.shortened(corpus.split("test"))
        sharded, scores = bench.work / f"sharded-{corpus.name}", []
        lichen("build", plain, *options, "--force")
        was_killed = job(bench, "--build", sharded, json.dumps(named | {"shards": 4}), "--kill-after", 0.5)
        for engine in [sharded, plain]:
            lichen("translate", "--engine", engine, test[0], "-o", output)
            scores.append(bleu(output, test[1], "none" if corpus.is_tokenized else "13a"))
        measured = f"{scores[0]:.2f} against {scores[1]:.2f}, {fate(was_killed)}"
        met = was_killed and scores[0] >= scores[1] - 0.3
        report(f"BLEU of a build in four shards, {corpus.name}", measured, "within 0.3", met)

    # Sentences that the engine has not seen, so that each is searched.
    source, texts = bench.work / "source", lines(bench.hansards / "train.en.gz")[: 3000 if bench.is_quick else 10_000]
    write_lines(source, texts)
    lichen("translate", "--engine", plain, source, "-o", bench.work / "expected")
    was_killed = job(bench, "--translate", plain, source, output, "--kill-after", 1 if bench.is_quick else 10)
    same = output.read_bytes() == (bench.work / "expected").read_bytes()
    measured = f"{'same' if same else 'other'} output, {fate(was_killed)}"
    report(f"{len(texts)} lines through Ray Data, against one process", measured, "the same", same and was_killed)


def drafts(what: str, folder: Path, *command: str | Path, variables: dict[str, str] | None = None) -> None:
    """The main job, in a folder of its own."""
    shutil.copytree(ROOT / "example", folder)
    subprocess.run(command, check=True, cwd=folder, env=variables)
    draft = polib.pofile(str(folder / "draft.po"))
    filled = sum(bool(entry.msgstr or entry.msgstr_plural and all(entry.msgstr_plural.values())) for entry in draft)
    is_valid = (
        subprocess.run(["msgfmt", "--check-format", "--use-fuzzy", "-o", os.devnull, draft.fpath]).returncode == 0
    )
    report(what, f"{filled} of {len(draft)} messages drafted", "all, and valid", is_valid and filled == len(draft) > 0)


def installing(bench: Bench) -> None:
    """From the last commit, by its git URL."""
    job = ["--quiet", "translate", "--from", "en", "--to", "de", "--memory", "old.po", "new.po", "-o", "draft.po"]
    programs = installed(bench.work)
    drafts("pip install of a wheel: its command", bench.work / "wheel-command", programs / "lichen", *job)
    drafts("  its module", bench.work / "wheel-module", programs / "python", "-c", DRAFT)

    # A bare clone, as a worktree or a detached head is no URL to install from.
    repository, blocked = bench.work / "lichen.git", bench.work / "blocked"
    subprocess.run(["git", "init", "--quiet", "--bare", "--initial-branch=main", repository], check=True)
    subprocess.run(["git", "push", "--quiet", repository, "HEAD:refs/heads/main"], check=True, cwd=ROOT)
    blocked.mkdir()

    def without(*names: str) -> dict[str, str]:
        for name in names:
            (blocked / name).symlink_to(shutil.which("false") or "")
        return {"CARGO_TARGET_DIR": str(bench.work / "target"), **os.environ, "PATH": f"{blocked}:{os.environ['PATH']}"}

    variables = without("node", "npm", "npx") | {"MATURIN_PEP517_ARGS": f"--profile {PROFILE}"}
    programs = environment(bench.work / "from-git", f"git+{repository.as_uri()}", variables=variables)
    drafts("pip install of a git URL, with no Node.js", bench.work / "git-module", programs / "python", "-c", DRAFT)

    root = bench.work / "cargo"
    install = [
        "cargo",
        "install",
        "--quiet",
        "--locked",
        "--git",
        repository.as_uri(),
        "lichen-mt",
        "--profile",
        PROFILE,
    ]
    subprocess.run([*install, "--root", str(root)], check=True, cwd=bench.work, env=without("python", "python3"))
    drafts("cargo install of a git URL, with no Node.js or Python", bench.work / "cargo-job", root / "bin/lichen", *job)
