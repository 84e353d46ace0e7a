"""The trial of a base that `auto` finds: its verdicts on sound and unsound models, and its cost."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

from harness import BASE, LICHEN, Bench, Catalogue, lichen_json, report, run
from marian import MAKER, gimp, hub_with, made, trained

VERDICT = re.compile(r"(passed|failed) its trial: (.*?)(\. The engine.*)?$")


def cpu_seconds(process: int) -> float:
    user, system = Path(f"/proc/{process}/stat").read_text().rpartition(")")[2].split()[11:13]
    return (int(user) + int(system)) / os.sysconf("SC_CLK_TCK")


def first_choice(language: str) -> str:
    return str(next(one["name"] for one in lichen_json("models", "--to", language) if one["auto"] == 1))


def try_as_auto(bench: Bench, what: str, model: Path, catalogue: Catalogue, expected: str = "") -> None:
    """Reports the verdict, and the CPU time between the build's line on the memory and its line on the trial."""
    name, languages = first_choice(catalogue.language), ["--from", "en", "--to", catalogue.language]
    hub = hub_with(bench, model, name)
    # The weights are packed once for all engines, with or without a trial.
    run(LICHEN, "--quiet", "translate", *languages, "--base", name, os.devnull, variables=hub)
    recipe = [*languages, "--base", "auto", "--memory", str(catalogue.memory)]
    command = [str(LICHEN), "--threads", "1", "build", str(bench.work / "tried"), "--force", *recipe]
    with subprocess.Popen(command, env=os.environ | hub, stderr=subprocess.PIPE, encoding="utf-8") as process:
        assert process.stderr
        began = 0.0
        for line in process.stderr:
            if verdict := VERDICT.search(line):
                break
            began = cpu_seconds(process.pid) if line.startswith("Read ") else began
        else:
            sys.exit(f"no trial in {command!r}")
        cost = cpu_seconds(process.pid) - began
        process.kill()
    is_met = verdict[1] == expected if expected else None
    report(f"{what}, on {catalogue.name}", f"{verdict[1]}: {verdict[2]}", expected, is_met, "Verdict")
    report(f"{what}, on {catalogue.name}", f"{cost:.1f} CPU s", "≤ 5 s", cost <= 5, "Cost")


def relabelled(bench: Bench, language: str) -> Path:
    folder = shutil.copytree(trained(bench), bench.work / f"marian-as-{language}")
    (folder / "tokenizer_config.json").write_text(json.dumps({"source_lang": "en", "target_lang": language}))
    return folder


def trial(bench: Bench) -> None:
    import huggingface_hub

    try_as_auto(bench, "The trained Marian", trained(bench), gimp(bench))
    shuffled = made(bench, "marian-shuffled", MAKER, "shuffled", trained(bench))
    try_as_auto(bench, "The same with shuffled weights", shuffled, gimp(bench), "failed")
    for language in ["de", "ru"]:
        try_as_auto(bench, "The same, relabelled", relabelled(bench, language), gimp(bench, language), "failed")
    large = made(bench, "marian-large", MAKER, "random_opus_mt", trained(bench))
    try_as_auto(bench, "Random weights at OPUS-MT's size", large, gimp(bench), "failed")
    t5 = Path(huggingface_hub.hf_hub_download(BASE, "config.json")).parent
    for name in ["gimp-de", "postgresql-de", "git-fr", "pydocs-fr"]:
        try_as_auto(bench, "t5-small", t5, Catalogue(bench.data / "l10n" / name), "passed")
