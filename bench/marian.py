"""The main job on a Marian model with trained weights, and its speed beside CTranslate2's."""

import gzip
import json
import re
import shutil
import subprocess
import sys
from pathlib import Path
from statistics import correlation, mean

import polib
import sacrebleu
from fidelity import worst_difference
from harness import (
    LICHEN,
    PEERS,
    Argument,
    Bench,
    Catalogue,
    Usage,
    bleu,
    compare,
    lichen,
    lines,
    report,
    run,
    write_lines,
)
from learning import auc

MAKER = Path(__file__).with_name("marian_models.py")
LANGUAGES = ["--from", "en", "--to", "es"]
# With these, glibc keeps the memory of one training step for the next.
TRAINING = {"OMP_NUM_THREADS": "1", "MALLOC_TRIM_THRESHOLD_": "2000000000", "MALLOC_MMAP_THRESHOLD_": "1000000000"}
# A line in which Lichen has nothing to protect or restore, so that its network reads what a peer's does.
PLAIN = re.compile(r"[A-Z][a-z]+( [A-Z]?[a-z]+)+")
# The length of each source for the model with random weights, and the most that Lichen writes for such a source.
SOURCE_PIECES = 12
OUTPUT_PIECES = 3 * SOURCE_PIECES + 12


def made(bench: Bench, name: str, script: Path, command: str, origin: Path) -> Path:
    """The kept model of that name. If there is none, the script's command makes it from `origin`."""
    if not (bench.kept / name).exists():
        run(sys.executable, script, command, origin, bench.kept / name, variables=TRAINING)
    return bench.kept / name


def trained(bench: Bench) -> Path:
    return made(bench, "marian", MAKER, "train", bench.data / "background/libreoffice-es.po.gz")


def gimp(bench: Bench, language: str = "es") -> Catalogue:
    return Catalogue(bench.data / f"l10n/gimp-{language}")


def hub_with(bench: Bench, model: Path, name: str) -> dict[str, str]:
    """The environment of an offline hub whose cache has nothing but `model`, under that name."""
    cache = bench.work / "hub"
    shutil.rmtree(cache, ignore_errors=True)
    root, commit = cache / f"models--{name.replace('/', '--')}", "0" * 40
    for folder in [root / "refs", root / "snapshots" / commit]:
        folder.mkdir(parents=True)
    (root / "refs/main").write_text(commit)
    for file in model.iterdir():
        (root / "snapshots" / commit / file.name).symlink_to(file)
    return {"HF_HUB_CACHE": str(cache), "HF_HUB_OFFLINE": "1"}


def quality(bench: Bench) -> None:
    catalogue = gimp(bench)
    test, recipe = catalogue.split("test"), [*LANGUAGES, "--memory", str(catalogue.memory)]
    engines = {gate: bench.work / f"marian-{gate}" for gate in ["shipped", "refined"]}
    for gate, engine in engines.items():
        lichen("build", engine, *recipe, "--base", trained(bench), "--gate", gate)
    network: list[Argument] = ["--engine", engines["shipped"], "--method", "neural"]
    alone, exact = (bench.translated_bleu(test, *network, "--precision", kind) for kind in ["int8", "f32"])
    report("BLEU of the network alone", f"{alone:.2f}, in f32 {exact:.2f}", "within 0.5", alone >= exact - 0.5)
    phrases = bench.translated_bleu(test, *recipe)
    report("BLEU of phrases alone", f"{phrases:.2f}")
    scores = {gate: bench.translated_bleu(test, "--engine", engine) for gate, engine in engines.items()}
    for gate, score in scores.items():
        report(f"BLEU guided, with the {gate} gate", f"{score:.2f}", "above both", score > max(alone, phrases))
    gap = scores["refined"] - scores["shipped"]
    report("The refined gate's lead over the shipped one", f"{gap:.2f}", "≤ 2", gap <= 2)
    hybrid: list[Argument] = [*recipe, "--base", trained(bench), "--gate", "shipped", "--phrases", "--method", "rerank"]
    score = bench.translated_bleu(test, *hybrid)
    report("BLEU of phrases that the network reranks", f"{score:.2f}")
    for gate, engine in engines.items():
        confidence(bench, f"Confidence, with the {gate} gate", test, "--engine", engine)
    german = gimp(bench, "de")
    confidence(bench, f"Confidence of t5-small on {german.name}", german.split("test"), *german.recipe)
    whole_job(bench, engines["refined"])
    fidelity(bench)


def confidence(bench: Bench, what: str, split: tuple[Path, Path], *options: Argument) -> None:
    lichen("translate", *options, split[0], "--json", "-o", bench.work / "output")
    drafts = list(map(json.loads, lines(bench.work / "output")))
    pairs = zip(drafts, lines(split[1]), strict=True)
    scores = [sacrebleu.sentence_chrf(draft["translation"], [reference]).score for draft, reference in pairs]
    expected = [100 * draft["confidence"] for draft in drafts]
    bias = mean(expected) - mean(scores)
    report(what, f"correlation {correlation(expected, scores):.2f}, bias {bias:+.1f}, AUC {auc(expected, scores):.3f}")


def whole_job(bench: Bench, engine: Path) -> None:
    """The test lines join the last release's catalogue, and `translate` and `sync` each draft them."""
    root, (sources, references) = bench.work / "marian-project", map(lines, gimp(bench).split("test"))
    shutil.copytree(trained(bench), root / "marian")
    (root / "lichen.toml").write_text('source_language = "en"\nbase = "marian"\n[[files]]\ntarget = "{language}.po"\n')
    catalogue = polib.pofile(gzip.decompress(gimp(bench).memory.read_bytes()).decode())
    for source in sources:
        catalogue.append(polib.POEntry(msgid=source, flags=["c-format"] * bool(re.search("%[sd]", source))))
    catalogue.save(str(root / "es.po"))
    lichen("translate", "--engine", engine, root / "es.po", "-o", bench.work / "marian.po")
    run("env", "--chdir", root, LICHEN, "--quiet", "sync", variables={"XDG_CACHE_HOME": str(bench.work / "cache")})
    for command, path in [("translate", bench.work / "marian.po"), ("sync", root / "es.po")]:
        check = subprocess.run(["msgfmt", "--check-format", "--use-fuzzy", "-o", bench.work / "draft.mo", path])
        found = {entry.msgid: entry.msgstr for entry in polib.pofile(str(path))}
        drafts = [found[source] for source in sources]
        count = 0 if check.returncode else sum(map(bool, drafts))
        measured = f"{count} of {len(drafts)}, BLEU {sacrebleu.corpus_bleu(drafts, [references]).score:.2f}"
        report(f"Drafts of `{command}` in a catalogue that `msgfmt` accepts", measured, "all", count == len(drafts))


def fidelity(bench: Bench) -> None:
    import torch
    import transformers

    folder, source, output = trained(bench), bench.work / "plain", bench.work / "output"
    tokenizer = transformers.AutoTokenizer.from_pretrained(folder)
    model = transformers.AutoModelForSeq2SeqLM.from_pretrained(folder, dtype=torch.float32).eval()
    pairs, differences = list(zip(*map(lines, gimp(bench).split("test")), strict=True)), []
    for text, target in pairs[:50]:
        expected = model(**tokenizer(text, text_target=target, return_tensors="pt")).logits[0].tolist()
        differences.append(worst_difference(folder, text, target, expected, "es"))
    report("f32 logits against transformers, 50 lines", f"{max(differences):.1e}", "< 1e-3", max(differences) < 1e-3)

    texts = [text for text, _ in pairs if PLAIN.fullmatch(text)]
    write_lines(source, texts)
    lichen("translate", *LANGUAGES, "--base", folder, "--beam", 1, "--precision", "f32", source, "-o", output)
    written = model.generate(**tokenizer(texts, padding=True, return_tensors="pt"), num_beams=1, max_length=60)
    theirs = tokenizer.batch_decode(written, skip_special_tokens=True)
    same = sum(one == other for one, other in zip(lines(output), theirs, strict=True))
    what = "Greedy f32 translations of plain lines that are the same as transformers'"
    report(what, f"{same} of {len(texts)}", "≥ 95%", same >= 0.95 * len(texts))


def race(bench: Bench, model: Path, source: Path, *options: Argument) -> tuple[Usage, Usage]:
    """Lichen's and CTranslate2's usage. Lichen packs the weights beforehand, as the peer's converter does."""
    converted = made(bench, f"{model.name}-ctranslate2", PEERS, "convert_marian", model)
    command: list[Argument] = [LICHEN, "--quiet", "--threads", 1, "translate", *LANGUAGES, "--base", "local/marian"]
    hub = hub_with(bench, model, "local/marian")
    run(*command, "/dev/null", variables=hub)
    ours = run(*command, source, "-o", bench.work / "output", variables=hub)
    return ours, run(sys.executable, PEERS, "translate_marian", converted, source, bench.work / "theirs", *options)


def speed(bench: Bench) -> None:
    import sentencepiece

    entries = {entry.msgid: entry.msgstr for entry in gimp(bench).entries() if PLAIN.fullmatch(entry.msgid)}
    source, reference = bench.work / "plain.en", bench.work / "plain.es"
    write_lines(source, entries)
    write_lines(reference, entries.values())
    compare("The trained Marian against CTranslate2", *race(bench, trained(bench), source), 1.3, plot="")
    ours, theirs = (bleu(bench.work / name, reference) for name in ["output", "theirs"])
    report("  BLEU", f"{ours:.2f} against {theirs:.2f}", "within 0.5", ours >= theirs - 0.5)

    cutter = sentencepiece.SentencePieceProcessor(model_file=str(trained(bench) / "source.spm"))
    write_lines(source, [text for text in entries if len(cutter.encode(text)) == SOURCE_PIECES])
    large = made(bench, "marian-large", MAKER, "random_opus_mt", trained(bench))
    compare("A Marian of OPUS-MT's size against CTranslate2", *race(bench, large, source, OUTPUT_PIECES), 1.3)
    ours, theirs = (len((bench.work / name).read_text().split()) for name in ["output", "theirs"])
    report("  pieces written", f"{ours} against {theirs}", "the same", ours == theirs)
