import json
import pickle
import re
import threading
from collections.abc import Iterator
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest
from conftest import pairs, written

import lichen

SOURCE, ANSWER = "the hungry owl waits", "la strigo malsata atendu"


class Model(BaseHTTPRequestHandler):
    """Knows one translation."""

    def do_POST(self) -> None:
        question = json.loads(self.rfile.read(int(self.headers["Content-Length"])))["messages"][-1]["content"]
        answer = ANSWER if re.search(f"<source>{SOURCE}</source>$", question) else ""
        body = json.dumps({"choices": [{"message": {"content": answer}, "finish_reason": "stop"}]}).encode()
        self.send_response(200)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)


@pytest.fixture
def url(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> Iterator[str]:
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    with ThreadingHTTPServer(("127.0.0.1", 0), Model) as server:
        threading.Thread(target=server.serve_forever).start()
        yield f"http://127.0.0.1:{server.server_port}/v1"
        server.shutdown()


def test_a_language_model_serves_texts_files_and_pickles(url: str) -> None:
    plain = lichen.Engine.build("engine", "en", "eo", memory=pairs()[:20])
    engine = lichen.Engine("engine", llm=url, llm_model="mock")
    assert plain.translate(SOURCE) != ANSWER and plain.llm_counts() == {}
    assert (engine.translate(SOURCE), engine.explain(SOURCE).origin) == (ANSWER, "llm")
    assert [engine.llm_counts()[name] for name in ["taken", "requests", "cached"]] == [2, 1, 1]
    assert pickle.loads(pickle.dumps(engine)).translate(SOURCE) == ANSWER
    engine.translate_file(written("source.txt", [SOURCE]), "output.txt")
    assert Path("output.txt").read_text(encoding="utf-8") == f"{ANSWER}\n"
    with pytest.raises(TypeError, match="llm_model"):
        lichen.Engine("engine", llm=url)
