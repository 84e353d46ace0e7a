"""Joins the two directions of a peer's word alignment."""

from pathlib import Path

from harness import lines

Links = set[tuple[int, int]]
NEIGHBOURS = [(-1, 0), (0, -1), (1, 0), (0, 1), (-1, -1), (-1, 1), (1, -1), (1, 1)]


def read_links(path: Path, count: int | None = None, marks: str = "-") -> list[Links]:
    def parse(line: str) -> Links:
        found = (link.partition(mark) for link in line.split() for mark in marks if mark in link)
        return {(int(source), int(target)) for source, _, target in found}

    return [parse(line) for line in lines(path)[:count]]


def grow_diag_final_and(forward: Links, reverse: Links) -> Links:
    links, union = sorted(forward & reverse), forward | reverse
    sources, targets = {i for i, _ in links}, {j for _, j in links}

    def add(i: int, j: int) -> None:
        links.append((i, j))
        sources.add(i)
        targets.add(j)

    for i, j in links:
        for near in [(i + down, j + right) for down, right in NEIGHBOURS]:
            if near in union and (near[0] not in sources or near[1] not in targets):
                add(*near)
    for i, j in [*sorted(forward), *sorted(reverse)]:
        if i not in sources and j not in targets:
            add(i, j)
    return set(links)
