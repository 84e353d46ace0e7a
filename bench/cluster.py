"""Jobs on a Ray cluster of two workers on loopback, one of which is killed at work. It prints what it saw, as JSON.

It is a script for the Python that has Lichen's wheel, and `python_api.py` runs it.
"""

import argparse
import contextlib
import json
import os
import tempfile
import threading
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

LOOPBACK = "127.0.0.1"


@contextlib.contextmanager
def two_workers() -> Iterator[Any]:
    """Its processes listen and talk on loopback alone."""
    with tempfile.TemporaryDirectory(prefix="ray-") as home:
        # Even with no dashboard or statistics, Ray asks the clouds' metadata addresses unless it finds this file.
        Path(home, "ray_bootstrap_config.yaml").write_text("{}")
        os.environ.setdefault(
            "HF_HOME", str(Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache"), "huggingface"))
        )
        # The last one, on any system, has Ray take loopback as its address and not look for a route to the outside.
        os.environ.update(
            HOME=home, RAY_TMPDIR=home, RAY_USAGE_STATS_ENABLED="0", RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER="0"
        )
        import ray
        from ray.cluster_utils import Cluster

        cluster = Cluster()
        try:
            cluster.add_node(num_cpus=0, node_ip_address=LOOPBACK, include_dashboard=False, object_store_memory=1 << 30)
            for _ in range(2):
                cluster.add_node(num_cpus=1, node_ip_address=LOOPBACK, object_store_memory=1 << 30)
            ray.init(address=cluster.address, _node_ip_address=LOOPBACK, log_to_driver=False)
            yield cluster
        finally:
            ray.shutdown()
            cluster.shutdown()


@contextlib.contextmanager
def killing_a_worker(cluster: Any, task: str, seconds: float) -> Iterator[threading.Event]:
    """Kills a node once it has spent so long on tasks with this in their name. The event says whether it did."""
    import psutil

    victim, killed, over = next(iter(cluster.worker_nodes)), threading.Event(), threading.Event()
    raylet = psutil.Process(victim.all_processes["raylet"][0].process.pid)

    def is_at_work(process: Any) -> bool:
        # A worker's title names its task.
        with contextlib.suppress(psutil.Error):
            return task in " ".join(process.cmdline())
        return False

    def watch() -> None:
        spent = 0.0
        while not over.wait(0.1):
            busy = [process for process in raylet.children(recursive=True) if is_at_work(process)]
            spent += 0.1 * bool(busy)
            if busy and spent >= seconds:
                raylet.kill()
                for process in busy:
                    with contextlib.suppress(psutil.Error):
                        process.kill()
                cluster.remove_node(victim, allow_graceful=False)
                return killed.set()

    watcher = threading.Thread(target=watch)
    watcher.start()
    try:
        yield killed
    finally:
        over.set()
        watcher.join()


def translate(engine: Path, source: Path, output: Path) -> None:
    import ray.data

    import lichen.ray

    lines = source.read_text(encoding="utf-8").removesuffix("\n").split("\n")
    rows = [{"line": number, "text": text} for number, text in enumerate([*lines, None])]
    dataset = ray.data.from_items(rows, override_num_blocks=1)
    found = sorted(lichen.ray.translate(dataset, engine).take_all(), key=lambda row: row["line"])
    if found.pop()["translation"] is not None:
        raise SystemExit("a null was translated")
    output.write_text("".join(f"{row['translation']}\n" for row in found), encoding="utf-8")


def build(engine: Path, keywords: str) -> None:
    import lichen.ray

    lichen.ray.build(engine, **json.loads(keywords), quiet=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    job = parser.add_mutually_exclusive_group(required=True)
    job.add_argument("--translate", nargs=3, type=Path, metavar=("ENGINE", "SOURCE", "OUTPUT"))
    job.add_argument("--build", nargs=2, metavar=("ENGINE", "KEYWORDS_AS_JSON"))
    parser.add_argument("--kill-after", type=float, required=True, metavar="SECONDS")
    arguments = parser.parse_args()
    task = "translate_rows" if arguments.translate else "_work_on"
    with two_workers() as cluster, killing_a_worker(cluster, task, arguments.kill_after) as killed:
        began = time.monotonic()
        if arguments.translate:
            translate(*arguments.translate)
        else:
            build(*arguments.build)
        seconds = time.monotonic() - began
    print(json.dumps({"seconds": seconds, "killed": killed.is_set()}))


if __name__ == "__main__":
    main()
