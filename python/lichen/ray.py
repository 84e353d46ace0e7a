"""Translation and builds on a Ray cluster. It needs the extra `ray`, and the same Lichen on every node.

All the work is in tasks, and none in actors, so what a lost node was doing is simply done again on another.
"""

import contextlib
import functools
import os
import uuid
from pathlib import Path
from typing import Literal

try:
    import pyarrow
    import ray
    import ray.data
except ModuleNotFoundError as missing:
    raise ModuleNotFoundError(
        f"{missing}; install Lichen with its extra, as lichen-mt[ray]", name=missing.name
    ) from None

from lichen import _command, _engine, _lichen
from lichen._command import MOST_THREADS, Option
from lichen._engine import Engine, Sources
from lichen._inputs import File, Pairs, Scratch, Text, bounded, named, pairs

__all__ = ["build", "translate"]

# A task's share. Ray's own blocks would be hours of work, to spread unevenly and to lose with a node.
ROWS_FOR_A_THREAD = 1024
MOST_SHARDS = 1000
MANIFEST = "manifest.json"


def translate(
    dataset: ray.data.Dataset,
    engine: Engine | File,
    *,
    column: str = "text",
    output: str = "translation",
    threads: int | None = None,
    method: str = "auto",
    beam: int | None = None,
    terms: Pairs = (),
) -> ray.data.Dataset:
    """The dataset with one more column. It is lazy, and uses the engine as it is now. A null stays a null.

    Each task takes `threads` CPUs: by default all those of the smallest node, so that a node opens the engine once.
    """
    engine, terms = engine if isinstance(engine, Engine) else Engine(engine), pairs("terms", terms)
    if engine._llm is not None:
        raise ValueError("a cluster's tasks do not ask a language model; open the engine without llm")
    # A mistake shows here, and not in every task.
    engine.translate("", method=method, beam=beam, terms=terms)
    threads, parcel = _threads(threads), _Parcel(engine)

    def translate_rows(rows: pyarrow.Table) -> pyarrow.Table:
        if column not in rows.column_names or output in rows.column_names:
            wanted = f"name one of them as `column`, and a new one as `output`, in place of {column!r} and {output!r}"
            raise ValueError(f"the columns are {', '.join(rows.column_names)}; {wanted}")
        _lichen.set_threads(threads)
        texts = rows[column].to_pylist()
        given = ["" if text is None else text for text in texts]
        found = _opened(parcel)[0].translate(given, method=method, beam=beam, terms=terms)
        kept = [None if text is None else one for text, one in zip(texts, found, strict=True)]
        return rows.append_column(output, pyarrow.array(kept, pyarrow.string()))

    shares = dataset.repartition(target_num_rows_per_block=ROWS_FOR_A_THREAD * threads)
    return shares.map_batches(translate_rows, batch_size=None, batch_format="pyarrow", num_cpus=threads)


def build(
    path: File,
    source: str,
    target: str,
    *,
    shards: int | None = None,
    memory: Sources = (),
    parallel: tuple[Text, Text] | None = None,
    glossary: Sources = (),
    dev: tuple[Text, Text] | None = None,
    **options: Option,
) -> Engine:
    """`Engine.build`, with the pairs aligned and counted on the cluster. By default phrases get a shard a node."""
    count = len(_nodes()) or 1 if shards is None else bounded("shards", shards, MOST_SHARDS)
    with Scratch() as scratch:
        words = ["build", named(path), *_engine.texts((source, target), memory, parallel, glossary, dev, scratch)]
        _command.run(words, {"from": source, "to": target, **options}, scratch, _command.Sharding(count, _work_on_all))
    return Engine(path)


def _work_on_all(files: list[Path]) -> None:
    threads = _threads(None)
    task = ray.remote(num_cpus=threads)(_work_on)
    # A shard stays in Ray's memory until its task is done, so only a few are sent ahead.
    most, unsent = 2 * max(1, sum(_nodes()) // threads), files[::-1]
    waiting: dict[object, Path] = {}
    try:
        while unsent or waiting:
            while unsent and len(waiting) < most:
                file = unsent.pop()
                waiting[task.remote(file.read_bytes(), threads)] = file
            [done], _ = ray.wait(list(waiting))
            waiting.pop(done).write_bytes(ray.get(done))
    finally:
        for unfinished in waiting:
            ray.cancel(unfinished, force=True)


def _work_on(shard: bytes, threads: int) -> bytes:
    _lichen.set_threads(threads)
    return _lichen.work_on_shard(shard)


def _nodes() -> list[int]:
    """The CPUs of each node that has any."""
    if not ray.is_initialized():
        ray.init()
    return [count for node in ray.nodes() if node["Alive"] and (count := int(node["Resources"].get("CPU", 0)))]


def _threads(asked: int | None) -> int:
    return min(_nodes(), default=1) if asked is None else bounded("threads", asked, MOST_THREADS)


class _Parcel:
    """An engine's files in Ray's object store, so that the nodes need share no folder."""

    def __init__(self, engine: Engine) -> None:
        self.files, self.name = ray.put(_snapshot(engine.path)), uuid.uuid4()
        self.precision: Literal["int8", "f32"] = engine._precision

    def __hash__(self) -> int:
        return hash(self.name)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, _Parcel) and other.name == self.name


def _snapshot(folder: Path) -> dict[str, bytes]:
    """Only the manifest is ever replaced, so the files belong together if it is the same before and after."""
    while True:
        before, files = (folder / MANIFEST).read_bytes(), {}
        for file in (Path(parent, name) for parent, _, names in os.walk(folder) for name in names):
            # A writer deletes what it has merged.
            with contextlib.suppress(FileNotFoundError):
                files[file.relative_to(folder).as_posix()] = file.read_bytes()
        if (folder / MANIFEST).read_bytes() == before:
            return files


@functools.lru_cache(maxsize=1)
def _opened(parcel: _Parcel) -> tuple[Engine, Scratch]:
    """Ray keeps a worker's process for its next task."""
    home = Scratch()
    files = {Path(home.path(name)): content for name, content in ray.get(parcel.files).items()}
    for file, content in files.items():
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(content)
    engine = Engine(home.folder, precision=parcel.precision)
    # An open engine reads only its manifest again, and a worker that is killed is to leave no text behind.
    for file in files.keys() - {Path(home.path(MANIFEST))}:
        with contextlib.suppress(PermissionError):
            file.unlink()
    return engine, home
