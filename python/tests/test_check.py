"""`lichen.check`."""

from pathlib import Path

import lichen


def test_an_error_is_a_finding_and_no_exception() -> None:
    Path("-de.po").write_text('#, c-format\nmsgid "Delete %s"\nmsgstr "Löschen"\n', encoding="utf-8")
    found = lichen.check("-de.po", Path("absent.po"), target="de")
    assert [(one.file, one.kind, one.is_error) for one in found] == [
        ("absent.po", "unreadable", True),
        ("./-de.po", "placeholder", True),
    ]
    assert (found[1].source, found[1].words) == ("Delete %s", ["%s"])
