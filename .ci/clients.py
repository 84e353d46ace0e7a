"""Runs DeepL's and LibreTranslate's own Python clients against `lichen serve`. Its argument is the binary."""

import io
import os
import subprocess
import sys
import tempfile
import unittest
import urllib.error
import zipfile
from pathlib import Path

import deepl
from deepl.api_data import MultilingualGlossaryDictionaryEntries as Entries
from deepl.api_data import MultilingualGlossaryInfo
from libretranslatepy import LibreTranslateAPI

LICHEN = Path(sys.argv[1]).resolve()
MEMORY = Path(__file__).resolve().parent.parent / "example/old.po"


def word_document(runs: str) -> bytes:
    """A DOCX file of one paragraph."""
    main = "application/vnd.openxmlformats-officedocument.wordprocessingml.document.main+xml"
    namespace = "http://schemas.openxmlformats.org/wordprocessingml/2006/main"
    types = f'<Types><Override PartName="/word/document.xml" ContentType="{main}"/></Types>'
    body = f'<w:document xmlns:w="{namespace}"><w:body><w:p>{runs}</w:p></w:body></w:document>'
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("[Content_Types].xml", types)
        archive.writestr("word/document.xml", body)
    return file.getvalue()


class Clients(unittest.TestCase):
    def setUp(self) -> None:
        self.engine = Path(self.enterContext(tempfile.TemporaryDirectory())) / "vault"
        subprocess.run([LICHEN, "-q", "build", self.engine, "--from=en", "--to=de", "--memory", MEMORY], check=True)
        self.start()

    def start(self) -> None:
        command = [str(LICHEN), "serve", str(self.engine), "--port=0", "--key=owner", "--read-key=guest"]
        self.server = self.enterContext(subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE))
        self.addCleanup(self.server.terminate)
        assert self.server.stdout
        self.url = self.server.stdout.readline().decode().strip()
        self.assertRegex(self.url, r"^http://127\.0\.0\.1:\d+$")
        self.deepl = deepl.DeepLClient("owner", server_url=self.url)

    def translated(self, text: str, glossary: deepl.GlossaryInfo | MultilingualGlossaryInfo) -> str:
        return str(self.deepl.translate_text(text, source_lang="EN", target_lang="DE", glossary=glossary))

    def test_deepl_text(self) -> None:
        found = self.deepl.translate_text(["the vault is full", "wrong passphrase"], target_lang="de")
        assert isinstance(found, list)
        self.assertEqual([one.text for one in found], ["der Tresor ist voll", "falsches Kennwort"])
        self.assertEqual((found[0].detected_source_lang, found[0].billed_characters), ("EN", 17))
        tagged = self.deepl.translate_text("Open the <b>vault</b>", target_lang="DE", tag_handling="xml")
        self.assertIn("<b>Tresor</b>", str(tagged))
        self.assertEqual([one.code for one in self.deepl.get_source_languages()], ["EN"])
        self.assertEqual([one.name for one in self.deepl.get_target_languages()], ["German"])
        usage = self.deepl.get_usage()
        self.assertTrue(usage.character.valid and not usage.any_limit_reached)

    def document(self, name: str, content: bytes, glossary: deepl.GlossaryInfo | None = None) -> bytes:
        output = io.BytesIO()
        source = "EN" if glossary else None
        self.deepl.translate_document(
            content, output, filename=name, source_lang=source, target_lang="DE", glossary=glossary
        )
        return output.getvalue()

    def test_deepl_documents(self) -> None:
        letter = word_document("<w:r><w:t>the va</w:t></w:r><w:r><w:t>ult is full</w:t></w:r>")
        with zipfile.ZipFile(io.BytesIO(self.document("letter.docx", letter))) as archive:
            self.assertIn(">der Tresor ist voll<", archive.read("word/document.xml").decode())
        cue = b"1\n00:00:01,000 --> 00:00:02,000\n"
        glossary = self.deepl.create_glossary("Tresore", "EN", "DE", {"vault": "Safe"})
        self.assertRegex(self.document("film.srt", cue + b"the vault is empty\n", glossary), cue + b".*Safe")
        with self.assertRaisesRegex(deepl.DocumentTranslationException, "letter.docx: its zip archive is damaged"):
            self.document("letter.docx", letter[:100])
        with self.assertRaisesRegex(deepl.DeepLException, "not translated; send one of"):
            self.document("letter.pdf", b"%PDF")

        handle = self.deepl.translate_document_upload("wrong passphrase", filename="a.txt", target_lang="DE")
        with self.assertRaisesRegex(deepl.DeepLException, "Not found"):
            self.deepl.translate_document_get_status(deepl.DocumentHandle(handle.document_id, "0"))
        self.assertTrue(self.deepl.translate_document_wait_until_done(handle).done)
        output = io.BytesIO()
        self.deepl.translate_document_download(handle, output)
        self.assertEqual(output.getvalue(), b"falsches Kennwort\n")
        with self.assertRaisesRegex(deepl.DeepLException, "Not found"):
            self.deepl.translate_document_download(handle, output)

    def test_deepl_refusals(self) -> None:
        with self.assertRaises(deepl.AuthorizationException):
            deepl.DeepLClient("stranger", server_url=self.url).get_usage()
        with self.assertRaises(deepl.AuthorizationException):
            deepl.DeepLClient("guest", server_url=self.url).create_glossary("a", "EN", "DE", {"a": "b"})
        with self.assertRaisesRegex(deepl.DeepLException, "en to de"):
            self.deepl.translate_text("a", target_lang="JA")
        with self.assertRaisesRegex(deepl.DeepLException, "over 1 MiB"):
            self.deepl.translate_text("a " * 2_000_000, target_lang="DE")

    def test_deepl_glossaries_of_one_pair(self) -> None:
        pairs = [(one.source_lang, one.target_lang) for one in self.deepl.get_glossary_languages()]
        self.assertEqual(pairs, [("en", "de")])
        made = self.deepl.create_glossary("Tresore", "EN", "DE", {"vault": "Safe"})
        table = self.deepl.create_glossary_from_csv("table", "EN", "DE", '"a, b",c\nvault,Gewölbe,en,de\nd,e,en,fr')
        self.server.terminate()
        self.assertEqual(self.server.wait(), 0)
        self.start()
        self.assertEqual([one.name for one in self.deepl.list_glossaries()], ["Tresore", "table"])
        self.assertEqual(self.deepl.get_glossary(made.glossary_id).creation_time, made.creation_time)
        self.assertEqual(self.deepl.get_glossary_entries(table), {"a, b": "c", "vault": "Gewölbe"})
        self.assertIn("Safe", self.translated("the vault is empty", made))
        self.deepl.delete_glossary(made)
        with self.assertRaises(deepl.GlossaryNotFoundException):
            self.deepl.get_glossary(made.glossary_id)

    def test_deepl_glossaries_of_several_pairs(self) -> None:
        both = [Entries("EN", "DE", {"vault": "Safe"}), Entries("EN", "FR", {"vault": "coffre"})]
        made = self.deepl.create_multilingual_glossary("both", both)
        self.assertIn("Safe", self.translated("the vault is empty", made))
        more = self.deepl.update_multilingual_glossary_dictionary(made, Entries("EN", "DE", {"file": "Akte"}))
        self.assertEqual([one.entry_count for one in more.dictionaries], [2, 1])
        self.deepl.replace_multilingual_glossary_dictionary(made, Entries("EN", "DE", {"vault": "Bunker"}))
        self.assertIn("Bunker", self.translated("the vault is empty", made))
        entries = self.deepl.get_multilingual_glossary_entries(made, "EN", "DE").dictionaries[0].entries
        self.assertEqual(entries, "vault\tBunker")
        self.deepl.update_multilingual_glossary_name(made, "one")
        self.deepl.delete_multilingual_glossary_dictionary(made, source_lang="EN", target_lang="FR")
        left = self.deepl.get_multilingual_glossary(made.glossary_id)
        self.assertEqual((left.name, [one.target_lang for one in left.dictionaries]), ("one", ["DE"]))
        self.deepl.delete_multilingual_glossary(made)
        self.assertEqual(self.deepl.list_multilingual_glossaries(), [])

    def test_libretranslate(self) -> None:
        client = LibreTranslateAPI(self.url, "guest")
        self.assertEqual(client.translate("the vault is full", "en", "de"), "der Tresor ist voll")
        self.assertEqual(client.detect("the passphrase is much too short for this")[0]["language"], "en")
        self.assertEqual([one["code"] for one in client.languages()], ["de", "en"])
        with self.assertRaisesRegex(urllib.error.HTTPError, "403"):
            LibreTranslateAPI(self.url).translate("a passphrase", "en", "de")
        self.server.terminate()
        log = self.server.communicate()[1].decode()
        self.assertIn("Serving vault", log)
        self.assertNotRegex(log, "full|passphrase|Tresor|guest")


if __name__ == "__main__":
    os.environ["no_proxy"] = "127.0.0.1"
    unittest.main(argv=sys.argv[:1])
