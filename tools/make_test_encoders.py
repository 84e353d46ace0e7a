"""Save two tiny random-weight encoders, with what `transformers` computes from them, as test fixtures."""

import tokenizers
import torch
import transformers
from make_test_models import ENGLISH, FIXTURES, GERMAN, write_json

TEXTS = ["Open the file.", "Die Größe der Tabelle ist ungültig", ""]
SPECIAL = ["<s>", "<pad>", "</s>", "<unk>"]
# The second is saved with a head, which puts the encoder's tensors under a name of their own.
MODELS = [
    ("bert", transformers.BertConfig, transformers.BertModel),
    ("xlm-roberta", transformers.XLMRobertaConfig, transformers.XLMRobertaForMaskedLM),
]


def main() -> None:
    tokenizer = tokenizers.Tokenizer(tokenizers.models.BPE(unk_token="<unk>"))
    tokenizer.pre_tokenizer = tokenizers.pre_tokenizers.Metaspace()
    tokenizer.train_from_iterator(
        ENGLISH + GERMAN, tokenizers.trainers.BpeTrainer(vocab_size=90, special_tokens=SPECIAL)
    )
    marks = [("<s>", 0), ("</s>", 2)]
    tokenizer.post_processor = tokenizers.processors.TemplateProcessing("<s> $A </s>", special_tokens=marks)
    for name, configuration, architecture in MODELS:
        torch.manual_seed(0)
        shape = {"hidden_size": 16, "num_hidden_layers": 2, "num_attention_heads": 2, "intermediate_size": 24}
        model = architecture(configuration(vocab_size=90, max_position_embeddings=40, **shape)).eval()
        # Fresh biases are zero and fresh gains are one, which would hide a mistake in either.
        for parameter in model.parameters():
            parameter.data += 0.2 * torch.randn_like(parameter)
        model.save_pretrained(FIXTURES / name)
        tokenizer.save(str(FIXTURES / name / "tokenizer.json"), pretty=False)
        states = [model.base_model(torch.tensor([tokenizer.encode(text).ids])).last_hidden_state for text in TEXTS]
        vectors = [[round(value, 5) for value in state.flatten().tolist()] for state in states]
        write_json(FIXTURES / name / "expected.json", list(zip(TEXTS, vectors, strict=True)))


if __name__ == "__main__":
    main()
