"""The locale files of the benchmark's repositories, read without Lichen: by each format's own tool where it has one."""

import json
import re
import subprocess
import tempfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import openstep_plist
import yaml
from fluent import syntax as fluent

# By key. A message with plural forms has a key for each.
Texts = dict[str, str]

LOAD_PROPERTIES = """
import java.nio.file.*;
import java.util.*;
class Load {
    public static void main(String[] paths) throws Exception {
        var bundle = new PropertyResourceBundle(Files.newInputStream(Path.of(paths[0])));
        var out = new java.io.PrintStream(System.out, true, "UTF-8");
        for (String key : bundle.keySet()) out.print(key + "\\0" + bundle.getString(key) + "\\0");
    }
}
"""


def tool(*command: str | Path) -> str:
    with tempfile.TemporaryDirectory() as folder:
        (Path(folder) / "Load.java").write_text(LOAD_PROPERTIES)
        return subprocess.run(command, cwd=folder, check=True, capture_output=True).stdout.decode()


def leaves(tree: Any, path: str = "") -> Iterator[tuple[str, str]]:
    if isinstance(tree, str):
        yield path, tree
    elif isinstance(tree, dict | list):
        for name, value in tree.items() if isinstance(tree, dict) else enumerate(tree):
            yield from leaves(value, f"{path}.{name}" if path else str(name))


def android(path: Path, _: str) -> Texts:
    tool("aapt2", "compile", path, "-o", ".")
    texts = {}
    for resource in ElementTree.parse(path).getroot():
        for item in resource.findall("item") or [resource]:
            key = ".".join(filter(None, [resource.get("name"), item.get("quantity")]))
            texts[key] = re.sub(r"\\(['\"])", r"\1", "".join(item.itertext())).replace("\\n", "\n")
    return texts


def plain_json(path: Path, _: str) -> Texts:
    return dict(leaves(json.loads(path.read_bytes())))


def apple_strings(path: Path, _: str) -> Texts:
    return dict(openstep_plist.loads("{" + path.read_text("utf-8") + "\n}"))


def string_catalog(path: Path, language: str) -> Texts:
    texts = {}
    for key, entry in json.loads(path.read_bytes())["strings"].items():
        own = entry.get("localizations", {}).get(language, {"value": key} if language == "en" else {})
        # Xcode calls a key stale once the code no longer uses it.
        for place, text in leaves({} if entry.get("extractionState") == "stale" else own):
            if place.endswith("value"):
                texts[key + "".join(f".{form}" for form in re.findall(r"(?:plural|device)\.(\w+)", place))] = text
    return texts


def properties(path: Path, _: str) -> Texts:
    fields = tool("java", "Load.java", path).split("\0")
    return dict(zip(fields[::2], fields[1::2], strict=False))


def qt(path: Path, language: str) -> Texts:
    tool("/usr/lib/qt6/bin/lrelease", "-silent", path, "-qm", "out.qm")
    texts: Texts = {}
    for context in ElementTree.parse(path).getroot().findall("context"):
        for message in context.findall("message"):
            key = "|".join(
                [context.findtext("name", ""), message.findtext("source", ""), message.findtext("comment", "")]
            )
            forms = [form.text or "" for form in message.iter("numerusform")] if language != "en" else []
            texts |= {f"{key}.{at}": form for at, form in enumerate(forms)}
            if not forms:
                texts[key] = message.findtext("source" if language == "en" else "translation", "")
    return texts


def fluent_file(path: Path, _: str) -> Texts:
    text, texts = path.read_text("utf-8"), {}
    for entry in fluent.parse(text).body:
        if isinstance(entry, fluent.ast.Junk):
            raise ValueError(f"{path}: {entry.content}")
        if isinstance(entry, fluent.ast.Message) and entry.value and entry.value.span:
            texts[entry.id.name] = text[entry.value.span.start : entry.value.span.end].strip()
    return texts


def rails(path: Path, _: str) -> Texts:
    tool("ruby", "-ryaml", "-e", "YAML.load_file(ARGV[0], permitted_classes: [Symbol], aliases: true)", path)
    [tree] = yaml.safe_load(path.read_bytes()).values()
    return dict(leaves(tree))


def resx(path: Path, _: str) -> Texts:
    root = ElementTree.parse(path).getroot()
    texts = [data for data in root.findall("data") if not data.get("type") and not data.get("mimetype")]
    return {data.attrib["name"]: data.findtext("value", "") for data in texts if data.attrib["name"][0] != ">"}


def paragraphs(path: Path, _: str) -> Texts:
    return {block: block for block in path.read_text("utf-8").split("\n\n")}


def cut_from_json(path: Path, _: str, first: int) -> None:
    tree = json.loads(path.read_bytes())
    for key, _text in list(leaves(tree))[first::10]:
        *parents, name = key.split(".")
        holder = tree
        for parent in parents:
            holder = holder[parent]
        del holder[name]
    path.write_text(json.dumps(tree, indent=2, ensure_ascii=False) + "\n", "utf-8")


def cut_from_catalog(path: Path, language: str, first: int) -> None:
    tree = json.loads(path.read_bytes())
    for entry in [one for one in tree["strings"].values() if language in one.get("localizations", {})][first::10]:
        del entry["localizations"][language]
    text = json.dumps(tree, indent=2, ensure_ascii=False, separators=(",", " : "))
    path.write_text(text, "utf-8")


def cut_by(pattern: str, replacement: str = "") -> Callable[[Path, str, int], None]:
    def cut(path: Path, _: str, first: int) -> None:
        places = iter(range(1 << 30))
        text = path.read_bytes().decode()
        text = re.sub(pattern, lambda found: replacement if next(places) % 10 == first else found[0], text, flags=re.M)
        path.write_bytes(text.encode())

    return cut


@dataclass(frozen=True)
class Repository:
    name: str
    load: Callable[[Path, str], Texts]
    # Takes every tenth entry of a language out, from the one at a given place.
    cut: Callable[[Path, str, int], None]
    # The paths of a source and of its translation, with {} for the language as the repository spells it.
    source: str
    target: str
    german: str = "de"
    other: str = "pl"


REPOSITORIES = [
    Repository(
        "newpipe",
        android,
        cut_by(r"^ *<(string|plurals) name=(?s:.*?)</\1>\r?\n"),
        "app/src/main/res/values/strings.xml",
        "app/src/main/res/values-{}/strings.xml",
    ),
    Repository(
        "excalidraw",
        plain_json,
        cut_from_json,
        "packages/excalidraw/locales/en.json",
        "packages/excalidraw/locales/{}.json",
        "de-DE",
        "pl-PL",
    ),
    Repository(
        "stats",
        apple_strings,
        cut_by(r'^".*";.*\n'),
        "Stats/Supporting Files/en.lproj/Localizable.strings",
        "Stats/Supporting Files/{}.lproj/Localizable.strings",
    ),
    Repository(
        "icecubes",
        string_catalog,
        cut_from_catalog,
        "IceCubesApp/Resources/Localization/Localizable.xcstrings",
        "IceCubesApp/Resources/Localization/Localizable.xcstrings",
    ),
    Repository(
        "jabref",
        properties,
        cut_by(r"^[^#\s].*=.*\n"),
        "jablib/src/main/resources/l10n/JabRef_en.properties",
        "jablib/src/main/resources/l10n/JabRef_{}.properties",
    ),
    Repository(
        "qbittorrent",
        qt,
        cut_by(r"<translation>[^<]*</translation>", '<translation type="unfinished"></translation>'),
        "src/lang/qbittorrent_en.ts",
        "src/lang/qbittorrent_{}.ts",
    ),
    Repository(
        "send",
        fluent_file,
        cut_by(r"^\w.*=.*\n(?: .*\n)*"),
        "public/locales/en-US/send.ftl",
        "public/locales/{}/send.ftl",
    ),
    Repository(
        "redmine", rails, cut_by(r"^  \w+: [^|>\s].*\n(?!   )"), "config/locales/en.yml", "config/locales/{}.yml"
    ),
    Repository(
        "sharex",
        resx,
        cut_by(r'^ *<data name="[^"]*" xml:space="preserve">(?s:.*?)</data>\r?\n'),
        "ShareX/Properties/Resources.resx",
        "ShareX/Properties/Resources.{}.resx",
    ),
    Repository(
        "opensource-guide",
        paragraphs,
        cut_by(r"(?<=\n\n)\w.*\n\n"),
        "_articles/finding-users.md",
        "_articles/{}/finding-users.md",
        other="es",
    ),
]
