"""Fails if the modules of a crate import one another in a cycle.

Each module counts together with the modules inside it. A module may use what its parent defines, but two siblings may
not lead back to each other, at any depth. A name that a parent re-exports counts as the module's that defines it. Tests
are left out.
"""

import sys
from collections import defaultdict
from collections.abc import Iterator
from graphlib import CycleError, TopologicalSorter
from pathlib import Path

import tree_sitter_rust
from tree_sitter import Language, Node, Parser

# The names that lead from the crate's root to a module or an item.
RustPath = tuple[str, ...]

PARSER = Parser(Language(tree_sitter_rust.language()))


def text(node: Node | None) -> str:
    return (node.text or b"").decode() if node else ""


def imports(node: Node, prefix: RustPath = ()) -> Iterator[tuple[str, RustPath]]:
    """The names that one `use` brings in, each with its path as written."""
    path = prefix + tuple(filter(None, text(node.child_by_field_name("path")).split("::")))
    if node.type == "use_list":
        for child in node.named_children:
            yield from imports(child, prefix)
    elif node.type == "scoped_use_list":
        yield from imports(node.named_children[-1], path)
    elif node.type == "use_as_clause":
        yield text(node.child_by_field_name("alias")), path
    else:
        whole = prefix + tuple(text(node).split("::"))
        yield whole[-1], whole


def mentions(node: Node) -> Iterator[tuple[str, RustPath]]:
    """The paths in some code that is no test. One that is not imported has no name."""
    is_test = False
    for child in node.children:
        if child.type == "attribute_item":
            is_test |= text(child) in ("#[test]", "#[cfg(test)]")
        elif is_test:
            is_test = "comment" in child.type
        elif child.type == "use_declaration":
            yield from imports(child.named_children[-1])
        elif child.type in ("scoped_identifier", "scoped_type_identifier"):
            yield "", tuple(text(child).split("::"))
        else:
            yield from mentions(child)


def cycles(source: Path) -> Iterator[str]:
    """A line for each module whose children form a cycle. `source` is a crate's `src` folder."""
    modules = {
        tuple(name for name in file.relative_to(source).with_suffix("").parts if name not in ("mod", "lib")): list(
            mentions(PARSER.parse(file.read_bytes()).root_node)
        )
        for file in sorted(source.rglob("*.rs"))
        if "tests" not in file.relative_to(source).with_suffix("").parts
    }

    def home(module: RustPath, path: RustPath, seen: frozenset[tuple[RustPath, str]] = frozenset()) -> RustPath:
        """The module that defines what `path` names in `module`. Another crate's item stays with its importer."""
        for at, name in enumerate(path):
            if name in ("crate", "super", "self"):
                module = {"crate": (), "super": module[:-1], "self": module}[name]
            elif (*module, name) in modules:
                module = (*module, name)
            else:
                imported = dict(modules.get(module, [])).get(name)
                if not imported or (module, name) in seen:
                    break
                return home(module, imported + path[at + 1 :], seen | {(module, name)})
        return module

    siblings: dict[RustPath, dict[str, set[str]]] = defaultdict(lambda: defaultdict(set))
    for module, paths in modules.items():
        for used in (home(module, path) for _, path in paths):
            for depth, (own, other) in enumerate(zip(module, used, strict=False)):
                if own != other:
                    siblings[module[:depth]][own].add(other)
                    break
    for parent, graph in siblings.items():
        try:
            TopologicalSorter(graph).prepare()
        except CycleError as error:
            yield f"{source.joinpath(*parent)}: {' imports '.join(reversed(error.args[1]))}"


if __name__ == "__main__":
    sys.exit("\n".join(line for source in sorted(Path("crates").glob("*/src")) for line in cycles(source)) or None)
