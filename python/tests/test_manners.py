"""How the package behaves as a part of a Python program."""

import itertools
import os
import pickle
import signal
import subprocess
import sys
import threading
from collections.abc import Callable
from pathlib import Path
from typing import Any

import pytest
from conftest import BASE, COMMAND, SOURCES, command, pairs, written

import lichen

# Only so that a failure does not hang.
PATIENCE = 120
ENDLESS = "lichen.LanguageModel.train('text', 'model', kind='gru', hidden=16, epochs=1_000_000)"
train: Any = lichen.LanguageModel.train


def started(code: str) -> subprocess.Popen[str]:
    """In a group of its own, as under a shell, and with Ctrl-C heard even if the tests run in the background."""
    code = f"import lichen, signal\nsignal.signal(signal.SIGINT, signal.default_int_handler)\n{code}"
    return subprocess.Popen([sys.executable, "-c", code], stderr=subprocess.PIPE, text=True, start_new_session=True)


def wait_for(process: subprocess.Popen[str], word: str) -> None:
    assert process.stderr and any(word in line for line in process.stderr)


@pytest.mark.parametrize(
    ("mistake", "kind", "words"),
    [
        (lambda: lichen.LanguageModel("absent"), FileNotFoundError, "absent"),
        (lambda: train("absent"), FileNotFoundError, "absent"),
        (lambda: lichen.Tagger(written("other", ["text"])), lichen.FileError, "other"),
        (lambda: train(SOURCES, ordre=3), TypeError, "ordre"),
        (lambda: train(SOURCES, order=0), ValueError, "--order is the keyword order"),
        (lambda: train(SOURCES, kind="trigram"), ValueError, "lstm"),
        (lambda: train([" "]), lichen.FileError, "^text: it has no words"),
        (lambda: train(["a", None]), TypeError, r"text\[1\] is None"),
        (lambda: train(["a\nb"]), ValueError, r"text\[0\] has a line break"),
        (lambda: train(["a"]).vectors(), lichen.FileError, "no word vectors"),
        (lambda: lichen.Engine("."), lichen.ReadError, "not an engine"),
        (lambda: train(SOURCES, "absent/model"), lichen.WriteError, "cannot write it"),
        (lambda: train(SOURCES, k=2), lichen.RequestError, "belongs to add-k"),
        (lambda: lichen.Engine.build("engine", "en", "de", base="no/model"), lichen.DownloadError, "HF_HUB_OFFLINE"),
        (lambda: lichen.bleu(["a"], ["a"], tokenize="zh"), ValueError, "13a, char, none"),
        (lambda: lichen.set_threads(0), ValueError, "from 1 to"),
    ],
)
def test_a_mistake_raises_what_python_would(mistake: Callable[[], object], kind: type[Exception], words: str) -> None:
    with pytest.raises(kind, match=words):
        mistake()


def test_a_damaged_engine_raises_the_same_in_this_process_and_in_a_child() -> None:
    engine = lichen.Engine.build("engine", "en", "eo", memory=pairs())
    Path("engine/manifest.json").write_text("{")
    with pytest.raises(lichen.EngineError, match="damaged") as here:
        engine.translate("the cat")
    with pytest.raises(lichen.EngineError) as in_child:
        engine.forget("the cat")
    assert str(in_child.value) == str(here.value) and isinstance(here.value, lichen.Error)
    assert type(pickle.loads(pickle.dumps(here.value))) is lichen.EngineError


def test_a_notice_in_this_process_goes_through_sys_stderr(capsys: pytest.CaptureFixture[str]) -> None:
    lichen.Engine.build("engine", "en", "de", base=BASE.with_name("nllb"))
    capsys.readouterr()
    lichen.Engine("engine")
    assert "CC BY-NC" in capsys.readouterr().err


def test_notices_go_through_sys_stderr(capsys: pytest.CaptureFixture[str]) -> None:
    train(["a b"], quiet=True)
    assert capsys.readouterr() == ("", "")
    train(["a b"])
    assert "Read 3 tokens" in capsys.readouterr().err


def test_ctrl_c_ends_a_training_and_leaves_its_checkpoint() -> None:
    written("text", SOURCES)
    with started(ENDLESS) as process:
        wait_for(process, "Epoch")
        os.killpg(process.pid, signal.SIGINT)
        assert process.communicate(timeout=PATIENCE)[1].endswith("KeyboardInterrupt\n")
    assert lichen.LanguageModel("model").score(SOURCES[0]) < 0
    with started(ENDLESS) as process:
        wait_for(process, "Resuming")
        process.send_signal(signal.SIGINT)
        process.communicate(timeout=PATIENCE)


def test_native_work_lets_other_threads_run_and_hears_ctrl_c() -> None:
    model, usual = train(SOURCES), signal.signal(signal.SIGINT, signal.default_int_handler)
    # The timer needs the GIL, and the sampling would take days.
    threading.Timer(0.3, signal.raise_signal, [signal.SIGINT]).start()
    try:
        with pytest.raises(KeyboardInterrupt):
            model.sample(2**32)
    finally:
        signal.signal(signal.SIGINT, usual)
    assert model.sample(3, seed=1) == list(itertools.islice(model.sample(9, seed=1), 3))


def test_a_model_works_after_a_fork_and_outlives_the_child() -> None:
    code = (
        "import os, sys\n"
        "model = lichen.LanguageModel.train(['a b'])\n"
        "score = model.score('a')\n"
        "if os.fork() == 0: sys.exit(model.score('a') != score)\n"
        "assert os.wait()[1] == 0\n"
        "model.save('kept')"
    )
    with started(code) as process:
        process.communicate(timeout=PATIENCE)
    assert process.returncode == 0 and Path("kept").is_file()


def test_the_wheel_carries_the_command() -> None:
    assert command("--version") == f"lichen {lichen.__version__}\n"
    failed = subprocess.run([COMMAND, "info", "absent"], capture_output=True, text=True)
    assert failed.returncode == 1 and failed.stderr.startswith("error: absent")
    assert subprocess.run([sys.executable, "-m", "lichen", "fly"], capture_output=True).returncode == 2


def test_bash_completes_commands_and_values() -> None:
    script = written("script", [command("completions", "bash")])

    def completed(*words: str) -> str:
        line = f"source ./{script}; COMP_WORDS=(lichen {' '.join(words)}); COMP_CWORD={len(words)}"
        line += '; _lichen lichen "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}"; echo "${COMPREPLY[@]}"'
        return subprocess.check_output(["bash", "-c", line], text=True).strip()

    assert completed("transl") == "translate"
    assert completed("lm", "train", "--kind", "ls") == "lstm"


def test_the_stub_fits_the_native_module() -> None:
    checked = subprocess.run([sys.executable, "-m", "mypy.stubtest", "lichen._lichen"], capture_output=True, text=True)
    assert checked.returncode == 0, checked.stdout
