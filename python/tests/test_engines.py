import json
import pickle
import re
import zipfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from xml.etree import ElementTree

import pytest
from conftest import BASE, ROOT, SOURCES, TARGETS, command, pairs, written

import lichen
from lichen import _command, _lichen
from lichen._inputs import Scratch


@pytest.fixture
def engine() -> lichen.Engine:
    """It has not seen the first five pairs."""
    return lichen.Engine.build("engine", "en", "eo", memory=pairs()[5:])


def test_an_engine_translates_what_it_has_not_seen(engine: lichen.Engine) -> None:
    assert engine.translate(SOURCES[0]) == TARGETS[0]
    assert engine.translate(iter(SOURCES)) == engine.translate(written("source", SOURCES)) == TARGETS
    assert engine.translate([]) == [] and engine.translate(["", f"{SOURCES[0]}\n"]) == ["", f"{TARGETS[0]}\n"]
    assert pickle.loads(pickle.dumps(engine)).translate(SOURCES[0]) == TARGETS[0]
    assert engine.info() == json.loads(command("info", engine.path, "--json")) and engine.info()["pairs"] == 55
    found = engine.alternatives(SOURCES[0], 3)
    assert found[0][0] == TARGETS[0] and len(dict(found)) == 3 and found[0][1] >= found[1][1] >= found[2][1]
    assert engine.complete("the red cat sings", "la mishi ro") == "la mishi roja kantu"


def test_pairs_are_stored_as_they_are_given() -> None:
    memory = {'say "a,b";\tnow\n  <b> & \x1b[0m\r\n': "diru »a,b«;\tnun\n  <b> & \x1b[0m\r\n", "😀 yes": "😀 jes"}
    engine = lichen.Engine.build("-engine", "en", "eo", memory=memory, parallel=(SOURCES, written("eo", TARGETS)))
    assert engine.translate([*memory, *SOURCES]) == [*memory.values(), *TARGETS]


def test_terms_hold_for_their_call_alone(engine: lichen.Engine) -> None:
    for word in ["ulvo", "lupo"]:
        assert word in engine.translate("the red wolf sings", terms={"wolf": word})
    assert "wolf" in engine.translate("the red wolf sings")
    engine.learn(glossary={"wolf": "lupo"})
    assert "lupo" in engine.translate("the red wolf sings")
    engine.forget(term="wolf")
    assert "wolf" in engine.translate("the red wolf sings")


def test_what_anyone_teaches_is_used_at_once(engine: lichen.Engine) -> None:
    other = lichen.Engine("engine")
    other.learn("-good night", "-bonan nokton")
    command("learn", "engine", "--pair", "thank you", "dankon")
    engine.learn(memory=[("welcome", "bonvenon")], as_="corrections")
    assert engine.translate(["-good night", "thank you", "welcome"]) == ["-bonan nokton", "dankon", "bonvenon"]
    assert engine.explain("welcome").matches[0].is_correction
    engine.forget("-good night")
    engine.forget(memory={"welcome": "bonvenon"})
    assert "nokton" not in other.translate("-good night") and other.translate("welcome") == "welcome"


def test_a_correction_names_its_words_and_outlasts_a_rebuild(
    engine: lichen.Engine, capsys: pytest.CaptureFixture[str]
) -> None:
    engine.learn("the red cat sings", "la felino roja kantu")
    assert 'Will enforce "felino" for "cat"' in capsys.readouterr().err
    lichen.Engine.build("engine", "en", "eo", memory=pairs()[5:], force=True)
    assert engine.translate("the red cat sings") == "la felino roja kantu"
    with pytest.raises(lichen.Error, match="the keyword fresh"):
        lichen.Engine.build("engine", "en", "io", memory=pairs()[5:], force=True)
    lichen.Engine.build("engine", "en", "eo", memory=pairs()[5:], fresh=True)
    assert engine.translate("the red cat sings") == "la mishi roja kantu"


def test_threads_share_an_engine_and_lose_no_correction(engine: lichen.Engine) -> None:
    def work(number: int) -> list[str]:
        engine.learn(f"note {number}", f"noto {number}!")
        return engine.translate([f"note {number}", SOURCES[0]])

    engine.learn(parallel=([f"line {number}" for number in range(190)], [f"linio {number}" for number in range(190)]))
    with ThreadPoolExecutor(4) as threads:
        assert list(threads.map(work, range(16))) == [[f"noto {number}!", TARGETS[0]] for number in range(16)]
    # They have passed the 200 at which the models are counted again.
    assert json.loads(Path("engine/manifest.json").read_text()).get("recent", 0) < 16
    assert engine.info()["pairs"] == 55 + 190 + 16


def test_reasons_point_into_the_texts(engine: lichen.Engine) -> None:
    found = engine.explain(f"😀 {SOURCES[0]} <script>", terms={"<script>": "<script>"})
    assert all(found.translation[word.start : word.end] == word.text for word in found.words)
    [noun] = [word for word in found.words if word.text == TARGETS[0].split()[1]]
    assert SOURCES[0].split()[2] in [found.source[start:end] for start, end in noun.links]
    assert noun.origin == "memory" and noun.match and noun.text in noun.match.target
    page = ElementTree.fromstring(found._repr_html_())
    assert ["".join(part.itertext()) for part in page.iter("p")] == [found.source, found.translation]
    printed = json.loads(command("translate", "--engine", "engine", written("text", SOURCES[:1]), "--json"))
    assert engine.explain(SOURCES[0]).confidence == pytest.approx(printed["confidence"], abs=1e-3)
    assert [one.origin for one in engine.explain([SOURCES[0], SOURCES[-1]])] == ["phrase", "memory"]


def test_a_base_drafts_a_catalogue_as_the_command_does() -> None:
    old, new = ROOT / "example/old.po", ROOT / "example/new.po"
    engine = lichen.Engine.build("engine", "en", "de", memory=old, base=BASE, gate="shipped")
    engine.translate_file(new, "draft.po", beam=1)
    assert Path("draft.po").read_text() == command("translate", "--engine", "engine", new, "--beam", "1")
    assert "der Tresor ist voll" in Path("draft.po").read_text()
    text = written("text", ["no %s here"])
    expected = command("translate", "--engine", "engine", text, "--method", "neural", "--precision", "f32")
    assert lichen.Engine(engine, precision="f32").translate(text, method="neural") == expected.splitlines()


def test_subtitles_and_office_documents_are_files_too(engine: lichen.Engine) -> None:
    cue = ["1", "00:00:01,000 --> 00:00:02,000"]
    engine.translate_file(written("en.srt", [*cue, SOURCES[-1]]), "eo.srt")
    assert Path("eo.srt").read_text().splitlines() == [*cue, TARGETS[-1]]
    with zipfile.ZipFile("en.odt", "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.text")
        archive.writestr("content.xml", f"<office:text><text:p>{SOURCES[-1]}</text:p></office:text>")
    engine.translate_file("en.odt", "eo.odt")
    with zipfile.ZipFile("eo.odt") as archive:
        assert archive.read("content.xml").decode() == f"<office:text><text:p>{TARGETS[-1]}</text:p></office:text>"


def test_no_output_loses_what_people_have_written(engine: lichen.Engine) -> None:
    source = written("en.json", ['{"a": "tea", "b": "tea"}'])
    output = written("eo.json", ['{ "a": "teo"}'])
    engine.translate_file(source, output)
    assert output.read_text() == '{ "a": "teo", "b": "teo"}\n'
    page = written("eo.md", ["teo"])
    with pytest.raises(lichen.Error, match="overwrite"):
        engine.translate_file(written("en.md", ["tea"]), page)
    with pytest.raises(lichen.Error, match="JSON"):
        lichen.LanguageModel.train(["a"]).save(output)
    with pytest.raises(lichen.Error, match="not plain text"):
        engine.translate(written("en.yml", ["a: tea"]))
    assert page.read_text() == "teo\n" and "teo" in output.read_text()


def test_mistakes_name_their_remedies(engine: lichen.Engine) -> None:
    with pytest.raises(lichen.Error, match="the keyword force"):
        lichen.Engine.build("engine", "en", "eo", memory=pairs())
    with pytest.raises(TypeError, match=re.escape("tuple(zip(*pairs))")):
        lichen.Engine.build("other", "en", "eo", parallel=pairs()[:2])  # type: ignore[arg-type]
    with pytest.raises(FileNotFoundError, match="absent.tmx"):
        engine.learn(memory="absent.tmx")
    with pytest.raises(TypeError, match="memory="):
        engine.learn("reviewed.po")
    with pytest.raises(ValueError, match="guided"):
        engine.translate("a", method="best")
    with pytest.raises(lichen.Error, match="--base"):
        engine.translate("a", method="neural")


def test_shards_that_are_aligned_elsewhere_join_into_an_engine() -> None:
    """All of a sharded build but Ray, which the benchmark adds."""
    sizes = []

    def align(files: list[Path]) -> None:
        sizes.append(len(files))
        for file in reversed(files):
            file.write_bytes(_lichen.work_on_shard(file.read_bytes()))

    # Pairs of two lengths, so that links in the wrong order would not fit.
    more = [(f"{source} now", f"nun {target}") for source, target in pairs()[5:]]
    with Scratch() as scratch:
        options = {"from": "en", "to": "eo", "memory": scratch.memories(pairs()[5:] + more, ("en", "eo"))[0]}
        _command.run(["build", "engine"], options, scratch, _command.Sharding(3, align))
        with pytest.raises(lichen.Error, match="on every node"):
            _command.run(["build", "other"], options, scratch, _command.Sharding(3, lambda files: None))
    assert sizes == [3] and lichen.Engine("engine").translate(SOURCES[:5]) == TARGETS[:5]
