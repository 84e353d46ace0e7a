"""Translation networks trained in PyTorch, on one thread or a GPU."""

import json
import math
import random
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import huggingface_hub
import sentencepiece
import tokenizers
import torch
import transformers
from harness import BASE, Catalogue, lines, write_lines
from peers import clock, has_bf16
from sentencepiece import sentencepiece_model_pb2
from torch import Tensor, nn
from torch.nn import functional

WIDTH = 256
DROPOUT = 0.15
Pair = tuple[list[int], list[int]]


class Rnn(nn.Module):  # type: ignore[misc]
    """Lichen's: bidirectional LSTMs, and GRUs that are each followed by attention. It reads padding, in its favour."""

    def __init__(self, layers: int) -> None:
        super().__init__()
        self.encoder = nn.ModuleList(
            nn.LSTM(WIDTH, WIDTH // 2, batch_first=True, bidirectional=True) for _ in range(layers)
        )
        self.decoder = nn.ModuleList(
            nn.ModuleList(
                [
                    nn.GRU(WIDTH, WIDTH, batch_first=True),
                    nn.LayerNorm(WIDTH),
                    nn.Linear(WIDTH, WIDTH),
                    nn.Linear(WIDTH, WIDTH),
                ]
            )
            for _ in range(layers)
        )
        self.norms, self.drop = nn.ModuleList(nn.LayerNorm(WIDTH) for _ in range(2)), nn.Dropout(DROPOUT)

    def forward(self, source: Tensor, target: Tensor, padding: Tensor) -> Tensor:
        for layer in self.encoder:
            source = source + self.drop(layer(source)[0])
        source = self.norms[0](source)
        for recurrent, norm, query, context in self.decoder:
            target = target + self.drop(recurrent(target)[0])
            scores = (query(norm(target)) @ source.mT / WIDTH**0.5).masked_fill(padding[:, None], -math.inf)
            target = target + self.drop(context(scores.softmax(-1) @ source))
        return self.norms[1](target)


class Transformer(nn.Module):  # type: ignore[misc]
    """It has no positions, in its favour, and drops only what Lichen's does."""

    def __init__(self, layers: int) -> None:
        super().__init__()
        self.inner = nn.Transformer(
            WIDTH, WIDTH // 64, layers, layers, 2 * WIDTH, 0.0, batch_first=True, norm_first=True
        )
        for name, module in self.inner.named_modules():
            if name.endswith(("dropout1", "dropout2", "dropout3")):
                module.p = DROPOUT

    def forward(self, source: Tensor, target: Tensor, padding: Tensor) -> Tensor:
        causal = nn.Transformer.generate_square_subsequent_mask(target.size(1), target.device)
        return self.inner(
            source,
            target,
            tgt_mask=causal,
            tgt_is_causal=True,
            src_key_padding_mask=padding,
            memory_key_padding_mask=padding,
        )


def size(pair: Pair) -> int:
    return len(pair[0]) + len(pair[1])


def batches(pairs: list[Pair], tokens: int, chance: random.Random) -> list[list[Pair]]:
    """Of like lengths, so that there is little padding."""
    found: list[list[Pair]] = [[]]
    for pair in sorted(chance.sample(pairs, len(pairs)), key=lambda pair: (len(pair[1]), len(pair[0]))):
        if sum(map(size, found[-1])) >= tokens:
            found.append([])
        found[-1].append(pair)
    return chance.sample(found, len(found))


def padded(batch: list[Pair], side: int, padding: int) -> Tensor:
    return nn.utils.rnn.pad_sequence([torch.tensor(pair[side]) for pair in batch], True, padding)


def update(loss: Tensor, optimizer: torch.optim.Optimizer) -> None:
    loss.backward()
    nn.utils.clip_grad_norm_(optimizer.param_groups[0]["params"], 1.0)
    optimizer.step()
    optimizer.zero_grad()


def epoch(kind: str, layers: str, subwords: str, sources: str, targets: str, device: str = "cpu") -> None:
    """Prints the seconds of an epoch, on an engine's own subwords."""
    stored = json.loads(Path(subwords).read_text(encoding="utf-8"))
    pieces, written = [("</s>", 0.0), ("<unk>", 0.0), *map(tuple, stored["pieces"])], 2 + stored["writable"]
    sides = []
    for text, count in zip([sources, targets], [len(pieces), written], strict=True):
        cutter = tokenizers.Tokenizer(tokenizers.models.Unigram(pieces[:count], 1))
        cutter.pre_tokenizer = tokenizers.pre_tokenizers.Metaspace()
        sides.append([[*cutter.encode(line).ids, 0] for line in lines(Path(text))])
    table, bias = nn.Embedding(len(pieces), WIDTH, device=device), nn.Parameter(torch.zeros(written, device=device))
    nn.init.normal_(table.weight, std=0.5 / WIDTH**0.5)
    network, drop = (Rnn if kind == "rnn" else Transformer)(int(layers)).to(device), nn.Dropout(DROPOUT)
    optimizer = torch.optim.AdamW([table.weight, bias, *network.parameters()], lr=1e-3, fused=True)
    every = batches(list(zip(*sides, strict=True)), 1200, random.Random(0))
    for warm in [every[:5] if device == "cpu" else every, every]:
        start = clock(device)
        for batch in warm:
            source, target = (padded(batch, side, -1).to(device) for side in range(2))
            inputs = [drop(8 * table(ids.clamp(0))) for ids in [source, functional.pad(target[:, :-1], (1, 0))]]
            with torch.autocast(device, dtype=torch.bfloat16, enabled=has_bf16(device)):
                logits = functional.linear(network(*inputs, source < 0)[target >= 0], table.weight[:written], bias)
                loss = functional.cross_entropy(logits, target[target >= 0], label_smoothing=0.1)
            update(loss, optimizer)
    print(clock(device) - start)


def with_missing(texts: list[str], room: int) -> sentencepiece.SentencePieceProcessor:
    """The base's tokeniser, with the commonest characters that it lacks in the rows that no text uses."""
    model = sentencepiece_model_pb2.ModelProto()
    model.ParseFromString(Path(huggingface_hub.hf_hub_download(BASE, "spiece.model")).read_bytes())
    known = {piece.piece for piece in model.pieces}
    missing = Counter(one for text in texts for one in text if one not in known and not one.isspace())
    for character, _ in missing.most_common(room - len(known)):
        model.pieces.add(piece=character, score=-12.0)
    return sentencepiece.SentencePieceProcessor(model_proto=model.SerializeToString())


def fine_tune(folder: str, seconds: str, source: str, output: str) -> None:
    """Trains on a catalogue's memory for so many CPU seconds, and then translates with CTranslate2 and beam 4."""
    catalogue, model = Catalogue(Path(folder)), transformers.AutoModelForSeq2SeqLM.from_pretrained(BASE).train()
    prompt = model.config.task_specific_params[f"translation_en_to_{catalogue.language}"]["prefix"]
    texts = [(prompt + entry.msgid, entry.msgstr) for entry in catalogue.entries() if entry.msgstr]
    cutter = with_missing([text for pair in texts for text in pair], 32100)
    pairs = [([*cutter.encode(first), 1], [*cutter.encode(second), 1]) for first, second in texts]
    optimizer, chance = torch.optim.AdamW(model.parameters(), lr=1e-3, fused=True), random.Random(0)

    def stream() -> Iterator[list[Pair]]:
        while True:
            yield from batches([pair for pair in pairs if size(pair) <= 400], 700, chance)

    start = time.process_time()
    for batch in stream():
        if (left := 1 - (time.process_time() - start) / float(seconds)) <= 0:
            break
        optimizer.param_groups[0]["lr"], inputs = 1e-3 * left, padded(batch, 0, 0)
        with torch.autocast("cpu", dtype=torch.bfloat16, enabled=has_bf16()):
            loss = model(inputs, inputs > 0, labels=padded(batch, 1, -100)).loss
        update(loss, optimizer)

    import ctranslate2

    with tempfile.TemporaryDirectory() as saved:
        tokenizer = transformers.AutoTokenizer.from_pretrained(BASE)
        model.save_pretrained(saved)
        tokenizer.save_pretrained(saved)
        translator = ctranslate2.Translator(
            ctranslate2.converters.TransformersConverter(saved).convert(f"{saved}/fast"),
            compute_type="int8",
            intra_threads=1,
        )
        names = [tokenizer.convert_ids_to_tokens([*cutter.encode(prompt + line), 1]) for line in lines(Path(source))]
        found = translator.translate_batch(names, beam_size=4, max_batch_size=32)
    written = (tokenizer.convert_tokens_to_ids(one.hypotheses[0]) for one in found)
    write_lines(Path(output), (cutter.decode([piece for piece in ids if piece < len(cutter)]) for ids in written))


if __name__ == "__main__":
    torch.set_num_threads(1)
    globals()[sys.argv[1]](*sys.argv[2:])
