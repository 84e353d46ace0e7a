"""The peers, each run as a process of its own on one thread. They import late, so that none pays for another."""

import functools
import os
import random
import sys
import time
from pathlib import Path

BASE = "google-t5/t5-small"
PROMPT = "translate English to German: "
PROMPTS = {"de": PROMPT, "fr": "translate English to French: "}
SAMPLED_BATCHES = 25


@functools.cache
def has_bf16(device: str = "cpu") -> bool:
    """Without the instructions, PyTorch is faster in f32."""
    return device == "cuda" or "avx512_bf16" in Path("/proc/cpuinfo").read_text()


def clock(device: str) -> float:
    """CPU time, or on a GPU the wall time when its work is done."""
    if device == "cpu":
        return time.process_time()
    sys.modules["torch"].cuda.synchronize()
    return time.perf_counter()


def convert(folder: str, kind: str = "int8") -> None:
    import ctranslate2.converters
    import huggingface_hub

    ctranslate2.converters.TransformersConverter(BASE).convert(folder, quantization=kind)
    Path(folder, "spiece.model").symlink_to(huggingface_hub.hf_hub_download(BASE, "spiece.model"))


def translate(folder: str, source: str, output: str, batch: str, kind: str = "int8", language: str = "de") -> None:
    """CTranslate2 with beam 4: in int8 on the CPU, and else on a GPU. It sorts the whole input by length itself."""
    # It would import these for its converters, and they take seconds that translating does not need.
    sys.modules["torch"] = sys.modules["transformers"] = None  # type: ignore[assignment]
    import ctranslate2
    import sentencepiece

    pieces = sentencepiece.SentencePieceProcessor(model_file=f"{folder}/spiece.model")
    translator = ctranslate2.Translator(folder, "cpu" if kind == "int8" else "cuda", compute_type=kind, intra_threads=1)
    with open(source, encoding="utf-8") as file:
        inputs = [[*pieces.encode(PROMPTS[language] + line.strip(), out_type=str), "</s>"] for line in file]
    results = translator.translate_batch(inputs, beam_size=4, max_batch_size=int(batch))
    Path(output).write_text("".join(pieces.decode(one.hypotheses[0]) + "\n" for one in results), encoding="utf-8")


def convert_marian(model: str, folder: str) -> None:
    import ctranslate2.converters

    converter = ctranslate2.converters.TransformersConverter(model, copy_files=["source.spm", "target.spm"])
    converter.convert(folder, quantization="int8")


def translate_marian(folder: str, source: str, output: str, most_pieces: str = "256") -> None:
    """CTranslate2 as in `translate`, in batches of 32."""
    sys.modules["torch"] = sys.modules["transformers"] = None  # type: ignore[assignment]
    import ctranslate2
    import sentencepiece

    pieces = sentencepiece.SentencePieceProcessor(model_file=f"{folder}/source.spm")
    translator = ctranslate2.Translator(folder, compute_type="int8", intra_threads=1)
    with open(source, encoding="utf-8") as file:
        inputs = [[*pieces.encode(line.strip(), out_type=str), "</s>"] for line in file]
    results = translator.translate_batch(inputs, beam_size=4, max_batch_size=32, max_decoding_length=int(most_pieces))
    texts = ("".join(one.hypotheses[0]).replace("▁", " ").strip() for one in results)
    Path(output).write_text("".join(f"{text}\n" for text in texts), encoding="utf-8")


def epoch(folder: str) -> None:
    """Prints the CPU seconds of a fine-tuning epoch, from a sample of its batches of 16, which are sorted by length."""
    import torch
    import transformers
    from harness import Catalogue

    torch.set_num_threads(1)
    tokenizer = transformers.AutoTokenizer.from_pretrained(BASE)
    model = transformers.AutoModelForSeq2SeqLM.from_pretrained(BASE).train()
    optimizer = torch.optim.AdamW(model.parameters(), lr=1e-3, fused=True)
    pairs = [(PROMPT + entry.msgid, entry.msgstr) for entry in Catalogue(Path(folder)).entries() if entry.msgstr]
    pairs.sort(key=lambda pair: len(pair[0]) + len(pair[1]))
    batches = [pairs[first : first + 16] for first in range(0, len(pairs), 16)]

    def step(batch: list[tuple[str, str]]) -> float:
        start = time.process_time()
        sources, targets = map(list, zip(*batch, strict=True))
        inputs = tokenizer(sources, text_target=targets, padding=True, truncation=True, return_tensors="pt")
        with torch.autocast("cpu", dtype=torch.bfloat16, enabled=has_bf16()):
            loss = model(**inputs).loss
        loss.backward()
        optimizer.step()
        optimizer.zero_grad()
        return time.process_time() - start

    step(random.Random(0).choice(batches))
    sample = [batches[(2 * index + 1) * len(batches) // (2 * SAMPLED_BATCHES)] for index in range(SAMPLED_BATCHES)]
    print(sum(map(step, sample)) * len(batches) / len(sample))


def fast_align(joined: str) -> None:
    """Trains both directions with the usual -d -o -v. Aligning the text with them is left out, in its favour."""
    os.environ["OMP_NUM_THREADS"] = "1"
    import systran_align

    options = {"favor_diagonal": True, "optimize_tension": True, "variational_bayes": True}
    systran_align.generate_alignment_probabilities(joined, f"{joined}.forward", f"{joined}.reverse", **options)


def lstm(text: str, device: str = "cpu", width: str = "256", count: str = "35") -> None:
    """An epoch of a tied LSTM, in batches of so many streams by 20, with no padding. A GPU's second one is timed."""
    import torch
    from harness import lines

    torch.set_num_threads(1)
    ids: dict[str, int] = {}
    words = [ids.setdefault(word, len(ids)) for line in lines(Path(text)) for word in [*line.split(), "</s>"]]
    size, rows = int(width), int(count)
    streams = torch.tensor(words[: len(words) // rows * rows], device=device).view(rows, -1).t().contiguous()
    output, layer = torch.nn.Linear(size, len(ids), device=device), torch.nn.LSTM(size, size, device=device)
    weights, drop = [*output.parameters(), *layer.parameters()], torch.nn.Dropout(0.25)
    optimizer = torch.optim.AdamW(weights, lr=4e-3, fused=True)
    for _ in range(1 if device == "cpu" else 2):
        start = clock(device)
        for first in range(0, len(streams) - 1, 20):
            batch = streams[first : first + 21]
            with torch.autocast(device, dtype=torch.bfloat16, enabled=has_bf16(device)):
                logits = output(drop(layer(drop(torch.nn.functional.embedding(batch[:-1], output.weight)))[0]))
                loss = torch.nn.functional.cross_entropy(logits.flatten(0, 1), batch[1:].flatten())
            loss.backward()
            torch.nn.utils.clip_grad_norm_(weights, 1.0)
            optimizer.step()
            optimizer.zero_grad()
    if device != "cpu":
        print(clock(device) - start)


def udpipe_train(text: str, model: str) -> None:
    from ufal import udpipe

    reader, sentences = udpipe.InputFormat.newConlluInputFormat(), udpipe.Sentences()
    reader.setText(Path(text).read_text(encoding="utf-8"))
    while reader.nextSentence(sentence := udpipe.Sentence()):
        sentences.append(sentence)
    os.dup2(os.open(os.devnull, os.O_WRONLY), 2)
    options = "use_lemma=0;provide_lemma=0;provide_xpostag=0;provide_feats=0;use_xpostag=0;use_feats=0"
    trained = udpipe.Trainer.train("morphodita_parsito", sentences, udpipe.Sentences(), "none", options, "none")
    Path(model).write_bytes(trained)


def udpipe_tag(model: str, text: str, output: str) -> None:
    from ufal import udpipe

    loaded = udpipe.Model.load(model)
    pipeline = udpipe.Pipeline(loaded, "conllu", udpipe.Pipeline.DEFAULT, udpipe.Pipeline.NONE, "conllu")
    Path(output).write_text(pipeline.process(Path(text).read_text(encoding="utf-8")), encoding="utf-8")


def tf_idf(train: str, test: str) -> None:
    """Prints the accuracy of a linear SVM on words and pairs of words, whose C is chosen by cross-validation."""
    from harness import lines
    from sklearn.feature_extraction.text import TfidfVectorizer
    from sklearn.model_selection import GridSearchCV
    from sklearn.svm import LinearSVC

    (labels, texts), (answers, questions) = (
        zip(*(line.split(" ", 1) for line in lines(Path(path))), strict=True) for path in [train, test]
    )
    features = TfidfVectorizer(ngram_range=(1, 2), token_pattern=r"\S+", sublinear_tf=True)
    model = GridSearchCV(LinearSVC(), {"C": [0.1, 0.3, 1, 3, 10]}).fit(features.fit_transform(texts), labels)
    print(100 * model.score(features.transform(questions), answers))


def phonetisaurus_train(pairs: str, model: str) -> None:
    """With its defaults: an 8-gram model."""
    import phonetisaurus

    with open(pairs, encoding="utf-8") as file:
        phonetisaurus.train(phonetisaurus.load_lexicon(file), model)


def phonetisaurus_run(model: str, words: str, output: str) -> None:
    import phonetisaurus

    inputs = Path(words).read_text(encoding="utf-8").splitlines()
    found = dict(phonetisaurus.predict(inputs, model))
    Path(output).write_text("".join(" ".join(found.get(word, [])) + "\n" for word in inputs), encoding="utf-8")


def convert_encoder(name: str, path: str) -> None:
    """Writes an encoder for ONNX Runtime, with its attention fused and its weights in int8."""
    import torch
    import transformers
    from onnxruntime.quantization import quantize_dynamic
    from onnxruntime.transformers.optimizer import optimize_model

    model = transformers.AutoModel.from_pretrained(name, attn_implementation="eager", add_pooling_layer=False).eval()
    inputs = {key: torch.ones((2, 8), dtype=torch.int64) for key in ["input_ids", "attention_mask"]}
    axes = {key: {0: "batch", 1: "length"} for key in inputs}
    wrapper = torch.nn.Sequential(model)
    wrapper.forward = lambda ids, mask: model(input_ids=ids, attention_mask=mask).last_hidden_state
    torch.onnx.export(wrapper, tuple(inputs.values()), path, input_names=list(inputs), dynamic_axes=axes, dynamo=False)
    optimize_model(path, "bert", model.config.num_attention_heads, model.config.hidden_size).save_model_to_file(path)
    quantize_dynamic(path, path, extra_options={"DefaultTensorType": 1})


def encode(path: str, tokenizer_file: str, source: str) -> None:
    """ONNX Runtime, in batches of 32 that are sorted by length."""
    import onnxruntime
    import tokenizers

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(path, options)
    tokenizer = tokenizers.Tokenizer.from_file(tokenizer_file)
    tokenizer.no_padding()
    tokenizer.enable_truncation(128)
    texts = sorted((tokenizer.encode(line).ids for line in Path(source).read_text("utf-8").splitlines()), key=len)
    for batch in (texts[first : first + 32] for first in range(0, len(texts), 32)):
        padded = [ids + [0] * (len(batch[-1]) - len(ids)) for ids in batch]
        masks = [[1] * len(ids) + [0] * (len(batch[-1]) - len(ids)) for ids in batch]
        session.run(None, {"input_ids": padded, "attention_mask": masks})


if __name__ == "__main__":
    globals()[sys.argv[1]](*sys.argv[2:])
