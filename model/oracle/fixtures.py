"""Writes the tests' tiny bundles, and the golden files of those and of the pinned models.

Usage: fixtures.py MODEL_PACKAGE_DIR
"""
import string
import sys
import tempfile
from pathlib import Path

import numpy as np
import sentencepiece
import torch
from safetensors.numpy import save_file
from sentence_transformers import SentenceTransformer
from sentence_transformers.sentence_transformer.modules import Pooling, Transformer
from sentencepiece.sentencepiece_model_pb2 import ModelProto
from tokenizers import Tokenizer, models, normalizers, pre_tokenizers, processors
from transformers import BertConfig, BertForSequenceClassification, BertModel, BertTokenizer, PreTrainedTokenizerFast

from vectors import golden

WIDTH = 8
CLUSTERS = 40
SPECIAL = ["[PAD]", "[UNK]", "[CLS]", "[MASK]"]
LETTERS = string.ascii_lowercase + string.digits + "ßłøοδσςприветмдテータヘスのは한국مرحبनमसतสว"
SIGNS = string.punctuation + "“”—’…¿«»。×=✓€生数中文日金"
WORDS = "the drone hold route until migration complete hello world cafe naive zurich test func main err conn log"
ENDINGS = "s es ing ed tion ul om"


def make_vocabulary(*extra: str) -> dict[str, int]:
    pieces = [*SPECIAL, *LETTERS, *SIGNS, *WORDS.split(), *(f"##{rest}" for rest in [*LETTERS, *ENDINGS.split()])]
    return {piece: index for index, piece in enumerate(dict.fromkeys([*pieces, *extra]))}


def make_tokenizer() -> Tokenizer:
    tokenizer = Tokenizer(models.WordPiece(make_vocabulary(), unk_token="[UNK]"))
    tokenizer.normalizer = normalizers.BertNormalizer()
    tokenizer.pre_tokenizer = pre_tokenizers.BertPreTokenizer()
    tokenizer.add_special_tokens(SPECIAL)
    return tokenizer


def make_tables(tokens: int) -> dict[str, dict[str, np.ndarray]]:
    random = np.random.default_rng(7)
    rows = random.normal(size=(tokens, WIDTH))
    return {
        "f32": {"embeddings": rows.astype(np.float32)},
        "f16": {"embeddings": rows.astype(np.float16)},
        "i8-mapped": {
            "embeddings": random.integers(-127, 128, size=(CLUSTERS, WIDTH), dtype=np.int8),
            "mapping": random.integers(CLUSTERS, size=tokens),
            "weights": random.uniform(0.1, 2, size=tokens),
        },
    }


def write_static_bundles(testdata: Path) -> None:
    """One for each way to store a table."""
    tokenizer = make_tokenizer()
    for name, tensors in make_tables(tokenizer.get_vocab_size()).items():
        bundle = testdata / name
        bundle.mkdir(parents=True, exist_ok=True)
        (bundle / "config.json").write_text('{"model_type": "model2vec", "normalize": true}\n')
        tokenizer.save(str(bundle / "tokenizer.json"), pretty=False)
        save_file(tensors, bundle / "model.safetensors")


def make_wordpiece(cased: bool = False) -> PreTrainedTokenizerFast:
    capitals = [*string.ascii_uppercase, *(f"##{letter}" for letter in string.ascii_uppercase), "##é", "##\u0301"]
    return BertTokenizer(vocab=make_vocabulary("[SEP]", *(capitals if cased else [])), do_lower_case=not cased, model_max_length=100)


def make_unigram() -> PreTrainedTokenizerFast:
    replacements = {"\t": " ", "\n": " ", "\u00a0": " ", "\u200b": " ", "ﬁ": "fi", "…": "...", "Ａ": "a", "e\u0301": "é", "\ufeff": ""}
    with tempfile.NamedTemporaryFile("w") as rules:
        for pair in replacements.items():
            print(*(" ".join(f"{ord(char):X}" for char in side) for side in pair), sep="\t", file=rules, flush=True)
        compiled = ModelProto.FromString(sentencepiece.SentencePieceNormalizer(rule_tsv=rules.name).serialized_model_proto())
    special = ["<s>", "<pad>", "</s>", "<unk>"]
    pieces = dict.fromkeys([*special, "▁", "é", *LETTERS, *SIGNS, *ENDINGS.split(), *WORDS.split(), *(f"▁{word}" for word in WORDS.split())])
    scores = np.random.default_rng(7).uniform(-12, -3, size=len(pieces))
    tokenizer = Tokenizer(models.Unigram(list(zip(pieces, scores.round(3))), unk_id=3))
    tokenizer.normalizer = normalizers.Precompiled(compiled.normalizer_spec.precompiled_charsmap)
    tokenizer.pre_tokenizer = pre_tokenizers.Sequence([pre_tokenizers.WhitespaceSplit(), pre_tokenizers.Metaspace()])
    tokenizer.post_processor = processors.TemplateProcessing("<s> $A </s>", special_tokens=[("<s>", 0), ("</s>", 2)])
    tokenizer.add_special_tokens(special)
    return PreTrainedTokenizerFast(tokenizer_object=tokenizer, pad_token="<pad>", model_max_length=100)


def write_bert(bundle: Path, architecture: type, tokenizer: PreTrainedTokenizerFast, width: int, dtype: torch.dtype) -> None:
    """Random weights, with every bias and scale far enough from its default to matter."""
    config = BertConfig(vocab_size=len(tokenizer), hidden_size=width, intermediate_size=2 * width, num_hidden_layers=2,
                        num_attention_heads=2, max_position_embeddings=128, num_labels=1)
    model = architecture(config)
    torch.manual_seed(7)
    for name, values in model.named_parameters():
        deviation = 1 if "word_embeddings" in name else 0.25 if values.ndim == 1 or "embeddings" in name else width**-0.5
        torch.nn.init.normal_(values, mean=float(name.endswith("LayerNorm.weight")), std=deviation)
    model.to(dtype).save_pretrained(bundle)
    tokenizer.save_pretrained(bundle)


def write_encoder(bundle: Path, tokenizer: PreTrainedTokenizerFast, width: int, dtype: torch.dtype, pooling: str, **prompts: str) -> None:
    write_bert(bundle, BertModel, tokenizer, width, dtype)
    modules = [Transformer(str(bundle), model_kwargs={"dtype": dtype}), Pooling(width, pooling)]
    SentenceTransformer(modules=modules, prompts=prompts).save(str(bundle), create_model_card=False)


def main(package: Path) -> None:
    testdata, tiny = package / "testdata", package / "modeltest" / "tiny"
    write_static_bundles(testdata)
    write_encoder(tiny, make_wordpiece(), 64, torch.float16, "mean", query="hello: ", document="log: ")
    write_encoder(testdata / "cased-cls", make_wordpiece(cased=True), 32, torch.bfloat16, "cls")
    write_encoder(testdata / "unigram-max", make_unigram(), 32, torch.float16, "max")
    write_bert(tiny / "reranker", BertForSequenceClassification, make_wordpiece(), 32, torch.float32)
    bundles = [testdata / name for name in ["f32", "f16", "i8-mapped", "cased-cls", "unigram-max"]]
    for model in [*bundles, tiny, tiny / "reranker", "intfloat/e5-small-v2", "cross-encoder/ms-marco-MiniLM-L6-v2"]:
        (testdata / f"{Path(model).name}.golden.json").write_text(golden(str(model)) + "\n")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
