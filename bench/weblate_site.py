"""A whole Weblate site, with PostgreSQL, Redis and a Celery worker, which drafts a catalogue through the server."""

import contextlib
import io
import json
import os
import re
import shutil
import socket
import subprocess
import tempfile
import time
import zipfile
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import polib
import requests
import sacrebleu
from harness import Argument, Bench, lichen, lines, report
from server import engines, serving

SETTINGS = """
from weblate.settings_example import *

SITE_DOMAIN, SECRET_KEY, DEBUG = "127.0.0.1:{port}", "unused", False
DATA_DIR, CACHE_DIR = "{folder}/data", "{folder}/data/cache"
DATABASES["default"] |= {{"HOST": "{folder}/database", "PORT": "", "NAME": "postgres", "USER": "weblate"}}
CACHES["default"]["LOCATION"] = "unix://{folder}/redis?db=1"
CACHES["avatar"] = CACHES["default"]
CELERY_BROKER_URL = CELERY_RESULT_BACKEND = "redis+socket://{folder}/redis"
OTP_WEBAUTHN_RP_ID, OTP_WEBAUTHN_ALLOWED_ORIGINS = "localhost", ["https://localhost"]
ENABLE_AVATARS, REST_FRAMEWORK["DEFAULT_THROTTLE_CLASSES"] = False, []
STORAGES = {{"staticfiles": {{"BACKEND": "django.contrib.staticfiles.storage.StaticFilesStorage"}}}}
"""
# It prints the administrator's token and session.
SIGN_IN = """
from django.test import Client
from weblate.auth.models import User

user, client = User.objects.get(username="admin"), Client()
client.force_login(user, backend="weblate.accounts.auth.WeblateUserBackend")
print(user.auth_token.key, client.cookies["sessionid"].value)
"""
QUEUES = "celery,notify,memory,translate,backup"
TRANSLATION = "translations/project/messages/de"
# Model-written. The catalogue's own word is "Tabelle".
TERM = ("table", "Datentafel")


def until(holds: Callable[[], object]) -> None:
    for _ in range(600):
        with contextlib.suppress(requests.ConnectionError):
            if holds():
                return
        time.sleep(1)
    raise TimeoutError("Weblate has not got there in ten minutes")


class Site:
    def __init__(self, environment: Path, folder: Path, stack: contextlib.ExitStack) -> None:
        with socket.create_server(("127.0.0.1", 0)) as free:
            port = free.getsockname()[1]
        (folder / "site_settings.py").write_text(SETTINGS.format(folder=folder, port=port))
        self.url, self.folder, self.stack = f"http://127.0.0.1:{port}", folder, stack
        self.variables = os.environ | {
            "DJANGO_SETTINGS_MODULE": "site_settings",
            "PYTHONPATH": str(folder),
            "PATH": f"{environment / 'bin'}:{os.environ['PATH']}",
            "no_proxy": "127.0.0.1",
        }
        self.start_database()
        self.start("redis-server", "--port", 0, "--unixsocket", folder / "redis", "--save", "")
        self.manage("migrate")
        self.manage("createadmin", "--no-password")
        token, session = self.manage("shell", "--command", SIGN_IN).split()[-2:]
        self.api, self.editor = requests.Session(), requests.Session()
        self.api.trust_env = self.editor.trust_env = False
        self.api.headers["Authorization"] = f"Token {token}"
        self.editor.cookies["sessionid"] = session
        self.start("weblate", "runserver", "--noreload", "--insecure", port)
        self.start("celery", "--app=weblate.utils", "worker", "--pool=solo", f"--queues={QUEUES}")
        until(lambda: self.api.get(f"{self.url}/healthz/").ok)

    def start(self, *command: Argument, user: str | None = None) -> None:
        log = self.stack.enter_context((self.folder / "log").open("a"))
        process = subprocess.Popen(
            list(map(str, command)), cwd=self.folder, env=self.variables, stdout=log, stderr=log, user=user
        )
        self.stack.enter_context(process)
        self.stack.callback(process.terminate)

    def start_database(self) -> None:
        """PostgreSQL refuses to run as root."""
        programs, data = max(Path("/usr/lib/postgresql").glob("*/bin")), self.folder / "database"
        user = "postgres" if os.geteuid() == 0 else None
        self.folder.chmod(0o711)
        data.mkdir()
        if user:
            shutil.chown(data, user)
        command: list[str | Path] = [programs / "initdb", "-U", "weblate", "-E", "UTF8", "--no-sync", data]
        subprocess.run(command, cwd=self.folder, user=user, check=True, capture_output=True)
        self.start(programs / "postgres", "-D", data, "-k", data, "-h", "", "-F", user=user)
        until(lambda: subprocess.run([programs / "pg_isready", "-q", "-h", data]).returncode == 0)

    def manage(self, *arguments: str) -> str:
        ran = subprocess.run(
            ["weblate", *arguments], cwd=self.folder, env=self.variables, capture_output=True, text=True
        )
        if ran.returncode:
            raise RuntimeError(ran.stderr)
        return ran.stdout

    def call(
        self, route: str, fields: dict[str, Any] | None = None, files: dict[str, Any] | None = None
    ) -> requests.Response:
        answer = self.api.request("POST" if fields else "GET", f"{self.url}/api/{route}", data=fields, files=files)
        if not answer.ok:
            raise RuntimeError(f"{route}: {answer.text[:500]}\n{(self.folder / 'log').read_text()[-3000:]}")
        return answer

    def units(self, query: str) -> Any:
        return self.call(f"{TRANSLATION}/units/?q={query}").json()

    def add_catalogue(self, catalogue: Any) -> None:
        archive = io.BytesIO()
        with zipfile.ZipFile(archive, "w") as files:
            files.writestr("po/de.po", str(catalogue))
        self.call("projects/", {"name": "Project", "slug": "project", "web": "https://example.org/"})
        fields = {
            "name": "Messages",
            "slug": "messages",
            "file_format": "po",
            "filemask": "po/*.po",
            "new_lang": "none",
        }
        self.call("projects/project/components/", fields, {"zipfile": ("messages.zip", archive.getvalue())})
        until(lambda: self.api.get(f"{self.url}/api/{TRANSLATION}/").json().get("total") == len(catalogue))

    def suggestion(self, service: str, unit: int) -> str:
        """What the editor shows among its automatic suggestions."""
        self.editor.get(f"{self.url}/translate/project/messages/de/").raise_for_status()
        page = self.editor.get(f"{self.url}/accounts/profile/").text
        token = re.findall(r'name="csrfmiddlewaretoken" value="(\w+)"', page)[0]
        found = self.editor.post(f"{self.url}/js/translate/{service}/{unit}/", {"csrfmiddlewaretoken": token}).json()
        return str(found["translations"][0]["text"]) if found["translations"] else str(found)


@contextlib.contextmanager
def running(bench: Bench) -> Iterator[Site]:
    environment = bench.peer("weblate")
    with tempfile.TemporaryDirectory() as folder, contextlib.ExitStack() as stack:
        yield Site(environment, Path(folder), stack)


def whole_site(bench: Bench) -> None:
    references = dict(zip(*map(lines, bench.catalogues[0].split("test")), strict=True))
    catalogue = polib.pofile(str(bench.catalogues[0].memory.with_name("new.po")))
    with running(bench) as site, serving(engines(bench)["phrase"], "--key", "secret") as server:
        site.add_catalogue(catalogue)
        settings = json.dumps({"url": f"{server.url}/", "key": "secret"})
        for service in ["deepl", "libretranslate"]:
            site.manage("install_machinery", "--service", service, "--configuration", settings)
        fields = {"mode": "fuzzy", "q": "state:empty", "auto_source": "mt", "engines": "deepl", "threshold": 10}
        site.call(f"{TRANSLATION}/autotranslate/", fields)
        drafted, direct = bench.work / "weblate.po", bench.work / "direct.po"
        drafted.write_bytes(site.call(f"{TRANSLATION}/file/").content)
        left, broken = site.units("state:empty")["count"], site.units("check:c_format")["count"]
        unit = site.units(f'source:" {TERM[0]} "')["results"][0]["id"]
        plain = site.suggestion("libretranslate", unit)
        until(lambda: site.api.get(f"{site.url}/api/translations/project/glossary/de/").ok)
        site.call("translations/project/glossary/de/units/", {"source": TERM[0], "target": TERM[1], "state": 20})
        with_term = site.suggestion("deepl", unit)
    is_valid = subprocess.run(["msgfmt", "--check", "--use-fuzzy", "-o", os.devnull, drafted]).returncode == 0
    measured = f"{len(catalogue) - left} of {len(catalogue)}; {broken} fail its check of placeholders"
    report(
        "Messages that a Weblate site drafts by automatic translation",
        measured,
        "all, none failing",
        is_valid and not left + broken,
    )
    lichen("translate", "--engine", engines(bench)["phrase"], catalogue.fpath, "-o", direct)
    ours, theirs = (score(path, references) for path in [drafted, direct])
    report("  their BLEU, against that of `lichen translate` on the file", f"{ours:.1f} against {theirs:.1f}")
    has_term = TERM[1] in with_term and TERM[1] not in plain and "Tabelle" in plain
    report(
        "  a new term of its glossary, in the editor's suggestion", "used" if has_term else with_term, "used", has_term
    )


def score(path: Path, references: dict[str, str]) -> float:
    known = [entry for entry in polib.pofile(str(path)) if entry.msgid in references and not entry.msgid_plural]
    return float(sacrebleu.corpus_bleu([one.msgstr for one in known], [[references[one.msgid] for one in known]]).score)
