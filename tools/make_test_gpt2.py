"""Save a tiny random-weight GPT-2, with what `transformers` computes from it, as a test fixture."""

import tokenizers
import torch
import transformers
from make_test_models import ENGLISH, FIXTURES, GERMAN, write_json

TEXTS = ["Open the file.", "Die Größe ist ungültig", "x"]


def main() -> None:
    tokenizer = tokenizers.Tokenizer(tokenizers.models.BPE())
    tokenizer.pre_tokenizer = tokenizers.pre_tokenizers.ByteLevel(add_prefix_space=False)
    alphabet = tokenizers.pre_tokenizers.ByteLevel.alphabet()
    trainer = tokenizers.trainers.BpeTrainer(
        vocab_size=300, special_tokens=["<|endoftext|>"], initial_alphabet=alphabet
    )
    tokenizer.train_from_iterator(ENGLISH + GERMAN, trainer)
    torch.manual_seed(0)
    shape = {"n_embd": 16, "n_layer": 2, "n_head": 2, "n_positions": 40, "bos_token_id": 0, "eos_token_id": 0}
    model = transformers.GPT2LMHeadModel(transformers.GPT2Config(vocab_size=300, **shape)).eval()
    # Fresh biases are zero and fresh gains are one, which would hide a mistake in either.
    for parameter in model.parameters():
        parameter.data += 0.2 * torch.randn_like(parameter)
    model.save_pretrained(FIXTURES / "gpt2")
    (FIXTURES / "gpt2/generation_config.json").unlink()
    tokenizer.save(str(FIXTURES / "gpt2/tokenizer.json"), pretty=False)
    expected = []
    for text in TEXTS:
        ids = torch.tensor([0, *tokenizer.encode(text).ids, 0])
        log_probs = model(ids[None, :-1]).logits[0].log_softmax(-1).gather(1, ids[1:, None])
        expected.append((text, [round(value, 5) for value in log_probs.flatten().tolist()]))
    write_json(FIXTURES / "gpt2/expected.json", expected)


if __name__ == "__main__":
    main()
