"""Weblate's own classes against a server. It runs in Weblate's Python, with the server's address as its argument.

The engine is phrase-based, from example/old.po. Weblate's models are never saved, so no database is needed.
"""

import os
import sys
import tempfile
import unittest
from typing import Any

URL = sys.argv[1]


def unit(source: str, glossary: str = "") -> Any:
    from django.core.cache import cache
    from weblate.checks.flags import Flags
    from weblate.lang.models import Language, Plural
    from weblate.trans.models import Component, Project, Translation, Unit

    english, german = Language(id=1, code="en"), Language(id=2, code="de")
    for language in [english, german]:
        language.plural = Plural(id=language.id, language=language, number=2, formula="n != 1")
    project = Project(id=1, slug="vault")
    component = Component(id=1, slug="messages", project=project, source_language=english, file_format="po")
    translation = Translation(id=1, component=component, language=german, plural=german.plural)
    # Weblate reads a project's terms from its cache before it asks the database.
    cache.set(project.get_glossary_tsv_cache_key(english, german), glossary)
    made = Unit(id=hash(source), translation=translation, source=source, target="")
    made.all_flags = Flags("c-format")
    return made


def service(name: str, url: str = URL) -> Any:
    from django.core.cache import cache
    from weblate.machinery import apertium, deepl, libretranslate

    cache.clear()
    kinds = [deepl.DeepLTranslation, libretranslate.LibreTranslateTranslation, apertium.ApertiumAPYTranslation]
    return next(kind for kind in kinds if kind.name == name)({"url": url, "key": "any"})


class Machinery(unittest.TestCase):
    def test_settings_are_accepted_even_with_no_german(self) -> None:
        for name in ["DeepL", "LibreTranslate", "Apertium APy"]:
            for url in [URL, f"{URL}/", f"{URL}/engines/french/"]:
                self.assertIsNone(service(name, url).validate_settings())

    def test_placeholders_and_escapes_survive(self) -> None:
        for name in ["DeepL", "LibreTranslate", "Apertium APy"]:
            found = service(name).translate(unit('could not read snapshot "%s": %s'))[0][0]["text"]
            self.assertRegex(found, r"^[^%&]*Sicherungspunkt »%s«[^%&]*: %s$")
            found = service(name).translate(unit("%s isn't < 5 & the vault is empty"))[0][0]["text"]
            self.assertRegex(found, r"%s isn't < 5 & .*Tresor")

    def test_a_batch_of_twenty(self) -> None:
        for name in ["DeepL", "LibreTranslate"]:
            machine, units = service(name), [unit(f"%s: the vault is full {number}") for number in range(20)]
            machine.batch_translate(units)
            expected = [[f"%s: der Tresor ist voll {number}"] for number in range(20)]
            self.assertEqual([one.machinery["translation"] for one in units], expected)

    def test_the_glossary_is_made_and_then_updated(self) -> None:
        machine = service("DeepL")
        for term in ["Safe", "Bunker"]:
            self.assertIn(term, machine.translate(unit("the vault is empty", f"vault\t{term}"))[0][0]["text"])
        self.assertEqual(len(machine.list_glossaries()), 1)
        machine.delete_oldest_glossary()
        self.assertEqual(machine.list_glossaries(), {})


def main() -> None:
    import django
    from django.conf import settings
    from weblate import settings_example

    os.environ["no_proxy"] = "127.0.0.1"
    with tempfile.TemporaryDirectory() as data:
        usual = {name: value for name, value in vars(settings_example).items() if name.isupper()}
        caches = {"default": {"BACKEND": "django.core.cache.backends.locmem.LocMemCache"}}
        own = {"DATA_DIR": data, "CACHE_DIR": data, "CACHES": caches, "DATABASES": {}, "LOGGING_CONFIG": None}
        settings.configure(**usual | own | {"SECRET_KEY": "unused", "SITE_DOMAIN": "localhost"})
        django.setup()
        unittest.main(argv=sys.argv[:1])


if __name__ == "__main__":
    main()
