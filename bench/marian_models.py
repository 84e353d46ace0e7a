"""Makes the Marian models of the benchmark with `transformers`, each in a folder that is laid out as OPUS-MT's are."""

import gzip
import io
import itertools
import json
import random
import re
import shutil
import string
import sys
import time
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy
import polib
import safetensors.torch
import sentencepiece
import torch
import transformers

SPM_FILES = ["source.spm", "target.spm"]
LONGEST = 80
MNEMONIC = re.compile(r"~|(?<![A-Z]{2})_(?=[^\W_])")
PLACEHOLDER = re.compile(r"%[A-Z][A-Z_]+\d?%?|%[sdn\d]|\$\(\w+\)|\$\w+\$?|#\d")


@dataclass(frozen=True)
class Shape:
    layers: int
    width: int
    heads: int
    hidden: int


SMALL = Shape(layers=3, width=160, heads=5, hidden=512)
OPUS_MT = Shape(layers=6, width=512, heads=8, hidden=2048)
OPUS_MT_PIECES = 60_000
# The output bias of a piece that a model is never to write.
BARRED = -20


@dataclass(frozen=True)
class Stage:
    # The size of each language's SentencePiece model.
    pieces: int
    batch_pieces: int
    # The share of the peak learning rates at some steps, up to the last one. It is linear between them.
    schedule: dict[int, float]


# Few pieces are each seen often, and so are learned quickly. The second stage's are mostly words, as OPUS-MT's are.
STAGES = [Stage(2000, 4000, {0: 0, 100: 1, 661: 1, 1000: 0.78}), Stage(7000, 3000, {0: 0, 20: 1, 200: 1, 700: 0})]


def training_pairs(catalogue: Path) -> list[tuple[str, str]]:
    """Distinct lines without mnemonics. A placeholder becomes any capital or number, since general text has those."""
    chance, found = random.Random(0), []
    for entry in polib.pofile(gzip.decompress(catalogue.read_bytes()).decode()).translated_entries():
        sides = [MNEMONIC.sub("", text).splitlines() for text in [entry.msgid, entry.msgstr]]
        if len(sides[0]) == len(sides[1]):
            found += [(source.strip(), target.strip()) for source, target in zip(*sides, strict=True)]
    names: dict[str, str] = defaultdict(
        lambda: chance.choice(string.ascii_uppercase) if chance.random() < 0.7 else str(chance.randrange(30))
    )
    pairs = []
    for pair in dict.fromkeys(found):
        names.clear()
        source, target = (PLACEHOLDER.sub(lambda match: names[match[0]], text) for text in pair)
        pairs += [(source, target)] if source and target else []
    return pairs


def learn_pieces(path: Path, texts: list[str], size: int) -> Any:
    model = io.BytesIO()
    options = {"vocab_size": size, "character_coverage": 0.9999, "num_threads": 1, "minloglevel": 2}
    sentencepiece.SentencePieceTrainer.train(sentence_iterator=iter(texts), model_writer=model, **options)
    path.write_bytes(model.getvalue())
    return sentencepiece.SentencePieceProcessor(model_file=str(path))


def write_vocabulary(folder: Path, pieces: list[str]) -> dict[str, int]:
    ids = {piece: number for number, piece in enumerate(dict.fromkeys(["</s>", "<unk>", *pieces, "<pad>"]))}
    (folder / "vocab.json").write_text(json.dumps(ids))
    (folder / "tokenizer_config.json").write_text(json.dumps({"source_lang": "en", "target_lang": "es"}))
    return ids


def network(shape: Shape, pieces: int) -> Any:
    sizes = {"layers": shape.layers, "attention_heads": shape.heads, "ffn_dim": shape.hidden}
    settings: dict[str, Any] = {
        **{f"{stack}_{name}": size for stack in ["encoder", "decoder"] for name, size in sizes.items()},
        **dict.fromkeys(["pad_token_id", "decoder_start_token_id"], pieces - 1),
        **dict.fromkeys(["eos_token_id", "forced_eos_token_id"], 0),
        "vocab_size": pieces,
        "d_model": shape.width,
        "activation_function": "swish",
        "scale_embedding": True,
        "max_position_embeddings": 512,
        "dropout": 0.1,
    }
    torch.manual_seed(0)
    model: Any = transformers.MarianMTModel(transformers.MarianConfig(**settings))
    # The padding piece is last, starts each output, has a vector of zeros and is never written.
    model.model.shared.weight.data[:-1].normal_(0, shape.width**-0.5)
    model.generation_config.bad_words_ids = [[pieces - 1]]
    return model


def batches(
    pairs: list[tuple[str, str]], cutters: list[Any], ids: dict[str, int], size: int
) -> Iterator[list[torch.Tensor]]:
    """Endless batches of pairs of like length. A source is now and then recased, or cut into other pieces."""
    chance = random.Random(0)

    def numbered(pieces: list[str]) -> list[int]:
        return [*(ids.get(piece, ids["<unk>"]) for piece in pieces), ids["</s>"]]

    def varied(source: str) -> list[str]:
        if chance.random() < 0.15 and source.count(" ") < 5:
            recase = chance.choice([str.lower, str.capitalize])
            first, *rest = source.split(" ")
            source = " ".join([first, *(recase(word) if word[1:].islower() else word for word in rest)])
        return list(chance.choice(cutters[0].nbest_encode_as_pieces(source, 4 if chance.random() < 0.2 else 1)))

    def padded(rows: list[list[int]]) -> torch.Tensor:
        longest = max(map(len, rows))
        return torch.tensor([row + [ids["<pad>"]] * (longest - len(row)) for row in rows])

    targets = [numbered(cutters[1].encode(target, out_type=str)) for _, target in pairs]
    while True:
        examples = [(numbered(varied(pair[0])), target) for pair, target in zip(pairs, targets, strict=True)]
        examples = [example for example in examples if max(map(len, example)) <= LONGEST]
        chance.shuffle(examples)
        examples.sort(key=lambda example: (max(map(len, example)), len(example[1]) - len(example[0])))
        groups: list[list[tuple[list[int], list[int]]]] = [[]]
        for example in examples:
            if 2 * max(map(len, example)) * len(groups[-1]) > size:
                groups.append([])
            groups[-1].append(example)
        chance.shuffle(groups)
        yield from ([padded(list(side)) for side in zip(*group, strict=True)] for group in groups)


def muon_step(matrices: list[Any], momenta: list[torch.Tensor], rate: float) -> None:
    """Muon (Jordan et al., 2024), which needs fewer steps than Adam. PyTorch's works in bf16, which many CPUs lack."""
    for matrix, momentum in zip(matrices, momenta, strict=True):
        update = matrix.grad.lerp(momentum.lerp_(matrix.grad, 0.05), 0.95)
        is_tall = len(matrix) > len(matrix.T)
        update = (update.T if is_tall else update) / (update.norm() + 1e-12)
        for _ in range(5):
            gram = update @ update.T
            update = update.addmm(gram.addmm(gram, gram, beta=-4.775, alpha=2.0315), update, beta=3.4445)
        scale = max(1, len(matrix) / len(matrix.T)) ** 0.5
        matrix.mul_(1 - 0.1 * rate).sub_(update.T if is_tall else update, alpha=rate * scale)
        matrix.grad = None


def inherit(model: Any, ids: dict[str, int], earlier: Path) -> None:
    """Takes the weights of a model with fewer pieces. A new piece starts from those that it was cut into there."""
    old_ids = json.loads((earlier / "vocab.json").read_text())
    cutters = [sentencepiece.SentencePieceProcessor(model_file=str(earlier / name)) for name in SPM_FILES]
    weights = safetensors.torch.load_file(earlier / "model.safetensors")
    model.load_state_dict({name: one for name, one in weights.items() if ".layers." in name}, strict=False)
    for piece, number in ids.items():
        cuts = ([one for one in cutter.encode(piece.lower(), out_type=str) if one != "▁"] for cutter in cutters)
        cut = [piece] if piece in old_ids else min(cuts, key=len) or ["<unk>"]
        parts = [old_ids.get(one, old_ids["<unk>"]) for one in cut]
        model.model.shared.weight.data[number] = weights["model.shared.weight"][parts].mean(0)
        rarity = 0 if piece in old_ids else 1
        model.final_logits_bias[0, number] = weights["final_logits_bias"][0, parts].mean() - rarity


def train_stage(pairs: list[tuple[str, str]], stage: Stage, folder: Path, earlier: Path | None) -> None:
    """Leaves a model in `folder`. A second call goes on from the checkpoint of one that was interrupted."""
    folder.mkdir(exist_ok=True)
    sides = zip(SPM_FILES, zip(*pairs, strict=True), strict=True)
    cutters = [learn_pieces(folder / name, list(texts), stage.pieces) for name, texts in sides]
    sources, targets = (cutter.id_to_piece(list(range(3, stage.pieces))) for cutter in cutters)
    ids = write_vocabulary(folder, sources + targets)
    model, padding = network(SMALL, len(ids)).train(), ids["<pad>"]
    written = torch.arange(padding)
    if earlier:
        inherit(model, ids, earlier)
        # The softmax would now take most of a step, so the pieces that only English has are left out of it.
        written = torch.tensor(sorted(ids[piece] for piece in ["</s>", "<unk>", *targets]))
        model.final_logits_bias[0, [ids[piece] for piece in set(sources) - set(targets)]] = BARRED
    weights = {name: one for name, one in model.named_parameters() if "embed_positions" not in name}
    matrices = [one for name, one in weights.items() if one.dim() == 2 and ".layers." in name]
    others = [one for name, one in weights.items() if one.dim() == 1 or ".layers." not in name]
    bias = model.final_logits_bias.requires_grad_()
    adam = torch.optim.AdamW([*others, bias], betas=(0.9, 0.98), weight_decay=0.01, fused=True)
    momenta, done, checkpoint = [torch.zeros_like(matrix) for matrix in matrices], 0, folder / "checkpoint.pt"
    if checkpoint.exists():
        done, saved, adam_state, momenta, generator = torch.load(checkpoint)
        model.load_state_dict(saved)
        adam.load_state_dict(adam_state)
        torch.set_rng_state(generator)
    remaining = itertools.islice(batches(pairs, cutters, ids, stage.batch_pieces), done, max(stage.schedule))
    losses = []
    for step, (source, target) in enumerate(remaining, done + 1):
        before = torch.nn.functional.pad(target[:, :-1], (1, 0), value=padding)
        states = model.model(source, source != padding, before, use_cache=False).last_hidden_state
        logits = torch.nn.functional.linear(states[target != padding], model.lm_head.weight[written], bias[0, written])
        answers = torch.searchsorted(written, target[target != padding])
        loss: Any = torch.nn.functional.cross_entropy(logits, answers, label_smoothing=0.1)
        loss.backward()
        torch.nn.utils.clip_grad_norm_([*weights.values(), bias], 1.0)
        share = float(numpy.interp(step, list(stage.schedule), list(stage.schedule.values())))
        with torch.no_grad():
            muon_step(matrices, momenta, 0.008 * share)
        adam.param_groups[0]["lr"] = (0.006 if earlier else 0.003) * share
        adam.step()
        adam.zero_grad()
        losses.append(loss.item())
        if step % 20 == 0:
            print(f"step {step}: loss {sum(losses[-20:]) / 20:.2f}, {time.process_time():.0f} CPU s", file=sys.stderr)
        if step % 100 == 0:
            torch.save([step, model.state_dict(), adam.state_dict(), momenta, torch.get_rng_state()], checkpoint)
            model.save_pretrained(folder)


def train(catalogue: str, output: str) -> None:
    """Trains the small model. Until it is done, each stage has a folder beside `output`."""
    pairs, folders = training_pairs(Path(catalogue)), [Path(f"{output}.{stage.pieces}") for stage in STAGES]
    for stage, folder, earlier in zip(STAGES, folders, [None, *folders], strict=False):
        train_stage(pairs, stage, folder, earlier)
    shutil.copytree(folders[-1], output, ignore=shutil.ignore_patterns("checkpoint.pt"))
    for folder in folders:
        shutil.rmtree(folder)


def random_opus_mt(small: str, output: str) -> None:
    """A model of OPUS-MT's size with the small one's tokeniser. It never ends, and each piece that it writes is a word.

    Its logits are so even that no search can prune a hypothesis.
    """
    Path(output).mkdir()
    for name in SPM_FILES:
        shutil.copy(Path(small, name), output)
    known = list(json.loads(Path(small, "vocab.json").read_text()))[2:-1]
    words = ("▁zq" + "".join(letters) for letters in itertools.product(string.ascii_lowercase, repeat=4))
    ids = write_vocabulary(Path(output), list(itertools.islice(itertools.chain(known, words), OPUS_MT_PIECES - 3)))
    model = network(OPUS_MT, len(ids))
    model.model.shared.weight.data *= 0.1
    model.final_logits_bias[0, : len(known) + 2] = BARRED
    model.save_pretrained(output)


def shuffled(small: str, output: str) -> None:
    """The small model, with the numbers of each tensor in a random order."""
    path = shutil.copytree(small, Path(output)) / "model.safetensors"
    torch.manual_seed(0)
    tensors = safetensors.torch.load(path.read_bytes())
    mixed = {name: one.flatten()[torch.randperm(one.numel())].view_as(one) for name, one in tensors.items()}
    safetensors.torch.save_file(mixed, path)


if __name__ == "__main__":
    torch.set_num_threads(1)
    torch.set_flush_denormal(True)
    transformers.utils.logging.disable_progress_bar()
    globals()[sys.argv[1]](*sys.argv[2:])
