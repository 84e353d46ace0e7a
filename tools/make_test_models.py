"""Save tiny random-weight models, with what `transformers` computes from them, as test fixtures.

Each folder is laid out like a repository on the Hugging Face hub, and between them they cover every
weight format that Lichen reads. Needs torch, transformers, sentencepiece and protobuf.
"""

import argparse
import io
import json
import shutil
import string
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import sentencepiece
import torch
import transformers
from sentencepiece import sentencepiece_model_pb2

FIXTURES = Path(__file__).resolve().parent.parent / "crates/neural/tests/fixtures"

ENGLISH = """translate English to German: the file is open
translate English to French: the server could not read the file
Open the file and save the table before you close the window.
The name of the user is not valid, so the connection was closed.
There is no table with this name in the database.
Could not write to the folder: the disk is full.""".splitlines()
GERMAN = """Die Datei ist offen, und der Server konnte die Datei nicht lesen.
Öffnen Sie die Datei und speichern Sie die Tabelle, bevor Sie das Fenster schließen.
Der Name des Benutzers ist ungültig, daher wurde die Verbindung geschlossen.
Es gibt keine Tabelle mit diesem Namen in der Datenbank.
Konnte nicht in den Ordner schreiben: Der Datenträger ist voll.""".splitlines()
# Like t5-small, the models cannot write < \ ^ { } ~.
ALPHABET = string.ascii_letters + string.digits + "!\"#$%&'()*+,-./:;=>?@[]_`|"
GERMAN_ALPHABET = "äöüÄÖÜß»«„“"
# A few of SentencePiece's usual rules. The whole table would take 240 KB in each file.
RULES = {"…": "...", "ﬁ": "fi", "\u00a0": " ", "\t": " ", "\n": " ", "u\u0308": "ü", "\uff21": "A", "\u0007": ""}

PAIRS = [
    ("Open the file.", "Die Datei"),
    ("The server could not read table 7, so it was closed!", "Der Name ist voll."),
]
TEXTS = [
    "",
    "Could not open the file: %s (error 42)",
    "  Die Größe der Tabelle   ist »ungültig«.",
    "tab\there,\u00a0no\u0007 break…",
    "\uff21 ﬁle fu\u0308r you",
    "{name} 日本語 a~^b",
    "the there these theme",
]

Json = dict[str, Any]


def write_json(path: Path, value: object) -> None:
    path.write_text(json.dumps(value, ensure_ascii=False, separators=(",", ":")) + "\n", encoding="utf-8")


def train_pieces(path: Path, lines: list[str], alphabet: str, **options: Any) -> list[str]:
    """Write a SentencePiece model and return its pieces."""
    model = io.BytesIO()
    with tempfile.TemporaryDirectory() as folder:
        rules = Path(folder) / "rules.tsv"
        rows = ("\t".join(" ".join(f"{ord(c):X}" for c in side) for side in rule) for rule in RULES.items())
        rules.write_text("\n".join(rows) + "\n", encoding="utf-8")
        sentencepiece.SentencePieceTrainer.train(
            sentence_iterator=iter([*lines, " ".join(alphabet)]),
            model_writer=model,
            vocab_size=len(alphabet) + 70,
            hard_vocab_limit=False,
            character_coverage=1.0,
            normalization_rule_tsv=str(rules),
            num_threads=1,
            minloglevel=2,
            **options,
        )
    # The trainer records the temporary path, which would differ on each run.
    proto = sentencepiece_model_pb2.ModelProto.FromString(model.getvalue())
    proto.normalizer_spec.ClearField("normalization_rule_tsv")
    path.write_bytes(proto.SerializeToString())
    return [piece.piece for piece in proto.pieces]


def write_vocabulary(path: Path, tokens: list[str]) -> int:
    ids = {token: index for index, token in enumerate(dict.fromkeys(tokens))}
    write_json(path, ids)
    return len(ids)


def randomise(model: Any, dtype: torch.dtype = torch.float32) -> Any:
    """Give every weight, gain and bias a value that matters, and make the logits of order 1 to 10."""
    width = model.config.d_model
    for name, weight in model.named_parameters():
        if "embed_positions" in name:
            continue
        if weight.dim() == 1:
            weight.normal_(1.0 if name.endswith("weight") else 0.0, 0.2)
        elif "relative_attention_bias" in name or (name == "shared.weight" and model.config.model_type == "t5"):
            weight.normal_(0.0, 1.5)
        elif any(part in name for part in ("shared", "embed_tokens", "lm_head")):
            weight.normal_(0.0, 2.0 / width**0.5)
        elif name.endswith(".q.weight"):
            # T5 does not scale its attention scores.
            weight.normal_(0.0, (width * model.config.d_kv) ** -0.5)
        else:
            weight.normal_(0.0, weight.shape[1] ** -0.5)
        weight.copy_(weight.to(dtype))
    if hasattr(model, "final_logits_bias"):
        model.final_logits_bias.normal_()
    return model.eval()


def save_pickled(model: Any, folder: Path, *, legacy: bool = False, sharded: bool = False) -> None:
    """Write `pytorch_model.bin`, which `transformers` no longer does."""
    model.config.architectures = [type(model).__name__]
    model.config.save_pretrained(folder)
    weights = model.state_dict()
    for name in [name for name in weights if "embed_positions" in name]:
        del weights[name]
    if not sharded:
        torch.save(weights, folder / "pytorch_model.bin", _use_new_zipfile_serialization=not legacy)
        return
    files = {name: f"pytorch_model-0000{2 if '.layers.' in name else 1}-of-00002.bin" for name in weights}
    for file in set(files.values()):
        torch.save({name: weights[name] for name in weights if files[name] == file}, folder / file)
    write_json(folder / "pytorch_model.bin.index.json", {"metadata": {}, "weight_map": files})


def t5(folder: Path, full_size: bool, *, gated: bool = False) -> Any:
    ids = {"pad_id": 0, "eos_id": 1, "unk_id": 2, "bos_id": -1}
    pieces = train_pieces(folder / "spiece.model", ENGLISH + GERMAN, ALPHABET + GERMAN_ALPHABET, **ids)
    write_json(folder / "tokenizer_config.json", {"tokenizer_class": "T5Tokenizer", "extra_ids": 4})
    prompts = {"de": "translate English to German: ", "fr": "translate English to French: "}
    settings: Json = {
        "vocab_size": 32128 if full_size else len(pieces) + 7,
        "d_model": 512 if full_size else 16,
        "d_kv": 64 if full_size else 8,
        "d_ff": 2048 if full_size else 32,
        "num_heads": 8 if full_size else 3 if gated else 2,
        "num_layers": 2,
        "num_decoder_layers": 3 if gated else 2,
        "feed_forward_proj": "gated-gelu" if gated else "relu",
        "tie_word_embeddings": not gated,
        "decoder_start_token_id": 0,
        "task_specific_params": {f"translation_en_to_{to}": {"prefix": prompt} for to, prompt in prompts.items()},
    }
    model = transformers.T5ForConditionalGeneration(transformers.T5Config(**settings))
    if gated:
        model.lm_head.weight = torch.nn.Parameter(model.lm_head.weight.clone())
    dtype = torch.bfloat16 if gated else torch.float32
    randomise(model, dtype).to(dtype).save_pretrained(folder)
    # Version 5 writes `tie_word_embeddings` as true for every T5; the hub's files say what is so.
    write_json(folder / "config.json", {"model_type": "t5", "eos_token_id": 1, "pad_token_id": 0, **settings})
    return model.float()


def layers(width: int, heads: int, encoder: int, decoder: int, *, inner: int) -> Json:
    sizes = {"attention_heads": heads, "ffn_dim": inner}
    both = {f"{stack}_{name}": size for stack in ("encoder", "decoder") for name, size in sizes.items()}
    return {"d_model": width, "encoder_layers": encoder, "decoder_layers": decoder, "scale_embedding": True, **both}


def marian(folder: Path, full_size: bool, *, separate: bool = False) -> Any:
    """One vocabulary and a legacy pickle, as most OPUS-MT models have; or two, `>>deu<<` and a zip."""
    source = train_pieces(folder / "source.spm", ENGLISH, ALPHABET)[3:]
    target = train_pieces(folder / "target.spm", GERMAN, ALPHABET + GERMAN_ALPHABET)[3:]
    first = ["</s>", "<unk>"]
    if separate:
        targets = write_vocabulary(folder / "target_vocab.json", [*first, *target, "<pad>"])
        # The one `pad_token_id` has to serve both sides.
        tokens = [*first, ">>nld<<", ">>deu<<", *source, *(f"▁spare{index}" for index in range(targets))]
        sources = write_vocabulary(
            folder / "vocab.json", [*tokens[: targets - 1], "<pad>", *tokens[targets - 1 :][:30]]
        )
    else:
        sources = targets = write_vocabulary(folder / "vocab.json", [*first, *sorted(source + target), "<pad>"])
    languages = {"source_lang": "en", "target_lang": "gmw" if separate else "de"}
    write_json(folder / "tokenizer_config.json", {**languages, "separate_vocabs": separate})
    settings: Json = {
        "vocab_size": 58101 if full_size else sources,
        "decoder_vocab_size": 58101 if full_size else targets,
        "share_encoder_decoder_embeddings": not separate,
        "activation_function": "swish",
        "max_position_embeddings": 512,
        "pad_token_id": targets - 1,
        "decoder_start_token_id": targets - 1,
        "eos_token_id": 0,
        "forced_eos_token_id": 0,
        **(layers(512, 8, 2, 2, inner=2048) if full_size else layers(16, 2, 1 if separate else 2, 2, inner=32)),
    }
    model = randomise(transformers.MarianMTModel(transformers.MarianConfig(**settings)))
    save_pickled(model, folder, legacy=not separate)
    return model


def m2m_100(folder: Path, full_size: bool, *, nllb: bool = False) -> Any:
    path = folder / "sentencepiece.bpe.model"
    pieces = train_pieces(path, ENGLISH + GERMAN, ALPHABET + GERMAN_ALPHABET, model_type="bpe")
    if nllb:
        languages = ["deu_Latn", "eng_Latn", "fra_Latn", "zho_Hans", "zho_Hant"]
        settings: Json = {"tokenizer_class": "NllbTokenizer", "src_lang": "eng_Latn", "tgt_lang": "deu_Latn"}
        size = len(pieces) + 1
    else:
        # The shorter of the two lists of languages that `transformers` knows.
        codes = transformers.models.m2m_100.tokenization_m2m_100.FAIRSEQ_LANGUAGE_CODES["wmt21"]
        languages = [f"__{code}__" for code in codes]
        settings = {"tokenizer_class": "M2M100Tokenizer", "language_codes": "wmt21", "src_lang": "en", "tgt_lang": "de"}
        size = write_vocabulary(folder / "vocab.json", ["<s>", "<pad>", "</s>", "<unk>", *sorted(pieces[3:])])
    write_json(folder / "tokenizer_config.json", settings)
    write_json(folder / "special_tokens_map.json", {"additional_special_tokens": languages})
    if nllb:
        # NLLB's language tokens get their ids from tokenizer.json.
        fast = json.loads(transformers.NllbTokenizer.from_pretrained(folder).backend_tokenizer.to_str())
        fast["added_tokens"] = [token for token in fast["added_tokens"] if token["id"] < size]
        like = fast["added_tokens"][0]
        fast["added_tokens"] += [{**like, "id": size + i, "content": n} for i, n in enumerate([*languages, "<mask>"])]
        write_json(folder / "tokenizer.json", fast)
    sizes = layers(1024, 16, 2, 2, inner=4096) if full_size else layers(16, 2, 2, 2 if nllb else 3, inner=32)
    config = transformers.M2M100Config(vocab_size=128112 if full_size else size + len(languages) + 3, **sizes)
    model = transformers.M2M100ForConditionalGeneration(config)
    if nllb:
        save_pickled(randomise(model), folder, sharded=True)
    else:
        randomise(model, torch.float16).half().save_pretrained(folder, max_shard_size="200MB" if full_size else "24KB")
    return model.float()


def expectations(folder: Path, built: Any, prompt: str) -> Json:
    """What `transformers` makes of the folder as it was saved."""
    tokenizer = transformers.AutoTokenizer.from_pretrained(folder)
    model = built
    # `transformers` no longer loads the legacy pickle. Marian is saved unrounded, so the model in memory is the same.
    if built.config.model_type != "marian":
        model = transformers.AutoModelForSeq2SeqLM.from_pretrained(folder, dtype=torch.float32).eval()
        torch.testing.assert_close(model.lm_head.weight, built.lm_head.weight)
    cases = []
    for source, target in PAIRS:
        input_ids = tokenizer(prompt + source).input_ids
        decoder_ids = [model.config.decoder_start_token_id, *tokenizer(text_target=target).input_ids[:-1]]
        logits = model(torch.tensor([input_ids]), decoder_input_ids=torch.tensor([decoder_ids])).logits[0]
        rounded = [[round(logit, 5) for logit in row] for row in logits.tolist()]
        ids = {"input_ids": input_ids, "decoder_input_ids": decoder_ids}
        cases.append({"source": source, "target": target, **ids, "logits": rounded})
    texts = [
        {
            "text": text,
            "source_ids": tokenizer(text, add_special_tokens=False).input_ids,
            "target_ids": tokenizer(text_target=text, add_special_tokens=False).input_ids,
        }
        for text in TEXTS
    ]
    return {"cases": cases, "tokenizer_cases": texts}


# Each model's builder, and what goes before its source text.
MODELS: dict[str, tuple[Callable[[Path, bool], Any], str]] = {
    "t5": (t5, "translate English to German: "),
    "t5-gated": (lambda folder, full: t5(folder, full, gated=True), "translate English to German: "),
    "marian": (marian, ""),
    "marian-separate": (lambda folder, full: marian(folder, full, separate=True), ">>deu<< "),
    "m2m100": (m2m_100, ""),
    "nllb": (lambda folder, full: m2m_100(folder, full, nllb=True), ""),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("output", nargs="?", type=Path, help="where the model folders go (default: the fixtures)")
    parser.add_argument("--full-size", action="store_true", help="real widths and vocabularies, with few layers")
    parser.add_argument("--only", action="append", choices=MODELS, help="make only this model; may be repeated")
    arguments = parser.parse_args()
    if arguments.full_size and arguments.output is None:
        parser.error("--full-size writes gigabytes; name an output folder outside the repository")
    torch.set_grad_enabled(False)
    for name in arguments.only or MODELS:
        build, prompt = MODELS[name]
        folder = (arguments.output or FIXTURES) / name
        if (folder / "expected.json").exists():
            shutil.rmtree(folder)
        folder.mkdir(parents=True, exist_ok=True)
        torch.manual_seed(0)
        write_json(folder / "expected.json", expectations(folder, build(folder, arguments.full_size), prompt))
        print(f"{folder}: {sum(file.stat().st_size for file in folder.iterdir()) // 1000} KB")


if __name__ == "__main__":
    main()
