"""Measures Lichen beside its peers, and prints each figure with its target."""

import argparse
import dataclasses
import os
import tempfile
from pathlib import Path

import adequacy
import alignment
import background
import checking
import damage
import fidelity
import figures
import files
import glossaries
import gpu
import growth
import hybrids
import labels
import large_merges
import learning
import llm
import marian
import marian_trial
import misalignment
import networks
import ngrams
import page
import phrases
import python_api
import quality
import repositories
import research
import review_order
import reviewing
import server
import size
import speed
import transducers
import trees
import weblate_site
from harness import REPORTED, Bench, MissingPeerError

PARTS = {
    "catalogues": quality.catalogues,
    "strangers": quality.strangers,
    "drafts": quality.drafts,
    "panel": adequacy.whole_panel,
    "faults": adequacy.labelled,
    "edits": adequacy.edited,
    "address": adequacy.address,
    "agreement": adequacy.agreement,
    "review": review_order.gains,
    "check": checking.seeded_faults,
    "pofilter": checking.pofilter,
    "check-time": checking.check_time,
    "encoders": checking.encoder_outputs,
    "encoder-speed": checking.encoder_speed,
    "misaligned": misalignment.losses,
    "background": background.guided,
    "background-alone": background.no_memory,
    "best": background.best,
    "decoding": speed.decoding,
    "avx2": speed.avx2,
    "main-job": speed.main_job,
    "one-sentence": speed.one_sentence,
    "starting": speed.starting,
    "building": speed.building,
    "tenfold": growth.tenfold,
    "million": size.million,
    "opening": size.opening,
    "merging": size.merging,
    "many-engines": size.many_engines,
    "gates": quality.gates,
    "marian": marian.quality,
    "marian-speed": marian.speed,
    "trial": marian_trial.trial,
    "memories": files.memories,
    "documents": files.documents,
    "large-tmx": files.large_tmx,
    "sync": repositories.held_out,
    "sync-threshold": repositories.threshold,
    "sync-stale": repositories.reworded,
    "sync-speed": repositories.speed,
    "sync-kills": repositories.kills,
    "termbases": glossaries.termbases,
    "terms": glossaries.news,
    "dev-terms": glossaries.captions,
    "online": learning.online,
    "confidence": learning.confidence,
    "llm-mocks": llm.mocks,
    "llm-real": llm.real,
    "learning-time": learning.learning_time,
    "kills": learning.kills,
    "full-disk": learning.full_disk,
    "large-merge-kills": large_merges.interrupted,
    "migration-kills": damage.migrations,
    "flipped-bytes": damage.flipped_bytes,
    "scores": fidelity.scores,
    "logits": fidelity.logits,
    "model1": research.model1,
    "gpt2": research.gpt2,
    "significance": research.significance,
    "perplexity": ngrams.perplexity,
    "ngrams": ngrams.speed,
    "aligners": alignment.aligners,
    "aligner-full": alignment.full,
    "aligner-base": alignment.pretrained,
    "imported": phrases.imported,
    "phrase-languages": phrases.languages,
    "phrases": phrases.quality,
    "search": phrases.search,
    "japanese": phrases.japanese,
    "products": networks.products,
    "epoch": networks.epoch,
    "ptb": networks.ptb,
    "captions": networks.captions,
    "outputs": networks.outputs,
    "tomita": networks.tomita,
    "taggers": labels.taggers,
    "small-taggers": labels.small_taggers,
    "tagger-base": labels.pretrained_taggers,
    "splitting": labels.splitting,
    "classifier": labels.classifier,
    "latent-trees": trees.latent_trees,
    "pronunciation": transducers.pronunciation,
    "katakana": transducers.katakana,
    "hybrids": hybrids.engines,
    "hierarchical": hybrids.hierarchical,
    "counts": hybrids.counts,
    "variants": hybrids.variants,
    "fine-tuning": hybrids.fine_tuning,
    "training-speed": hybrids.training_speed,
    "neural-aligners": alignment.neural,
    "server-clients": server.clients,
    "server-weblate": server.weblate,
    "weblate-site": weblate_site.whole_site,
    "server-throughput": server.throughput,
    "server-latency": server.latency,
    "server-fairness": server.fairness,
    "server-load": server.load,
    "workbench": server.workbench,
    "review-repositories": reviewing.repositories,
    "review-size": reviewing.size,
    "python": python_api.speed,
    "ray": python_api.cluster,
    "ray-segments": python_api.cluster_segments,
    "installing": python_api.installing,
}
GPU_PARTS = {"gpu-results": gpu.results, "gpu-training": gpu.training, "gpu-decoding": gpu.decoding}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds l10n/ and multi30k/, or the one above it")
    parser.add_argument("--only", nargs="*", choices=PARTS | GPU_PARTS, default=list(PARTS), help="the parts to run")
    parser.add_argument("--page", nargs="?", const="", metavar="MACHINE", help="put the figures in docs/benchmark.md")
    parser.add_argument("--kenlm", type=Path, help="the folder that holds lmplz, build_binary and query")
    parser.add_argument("--moses", type=Path, help="the folder that holds Moses's bin/ and scripts/")
    parser.add_argument("--keep", type=Path, help="a folder in which the peers' models last between runs")
    parser.add_argument("--labelled", type=Path, help="a folder of NAME.train and NAME.test, in fastText's format")
    parser.add_argument("--weblate", type=Path, help="a virtual environment that has Weblate")
    parser.add_argument("--llama-server", type=Path, help="llama.cpp's server")
    parser.add_argument("--load-minutes", type=float, default=10, help="the length of server-load")
    parser.add_argument("--quick", action="store_true", help="the hybrids get a tenth of the time and 200 test lines")
    arguments = parser.parse_args()
    data = next((path for path in [arguments.data, arguments.data / "data"] if (path / "l10n").is_dir()), None)
    if data is None:
        parser.error(f"{arguments.data} has no l10n folder; see docs/benchmark.md")
    if arguments.page is not None and arguments.only and (arguments.quick or not arguments.page):
        parser.error("--page takes a short name for this machine, and no figures of --quick")
    os.environ["LICHEN_DEVICE"] = "cpu"
    with tempfile.TemporaryDirectory() as work:
        peers = {"kenlm": arguments.kenlm, "moses": arguments.moses, "labelled": arguments.labelled}
        peers["llama-server"] = arguments.llama_server
        peers["weblate"], kept = arguments.weblate, (arguments.keep or Path(work)).resolve()
        bench = Bench(data.resolve(), Path(work), kept, peers, arguments.quick, arguments.load_minutes)
        bench.kept.mkdir(exist_ok=True)
        for name in arguments.only:
            REPORTED.clear()
            try:
                (PARTS | GPU_PARTS)[name](bench)
            except MissingPeerError as missing:
                print(f"{name} is not run: it needs --{missing}")
                continue
            if arguments.page and REPORTED:
                new = [dataclasses.replace(one, part=name, machine=arguments.page) for one in REPORTED]
                figures.replace(name, new, list(PARTS | GPU_PARTS))
    if arguments.page is not None:
        page.write()


if __name__ == "__main__":
    main()
