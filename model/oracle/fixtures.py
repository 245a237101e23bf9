"""Writes the tests' tiny bundles, one for each way to store a table, with their golden vectors.

Usage: fixtures.py TESTDATA_DIR
"""
import string
import sys
from pathlib import Path

import numpy as np
from safetensors.numpy import save_file
from tokenizers import Tokenizer, models, normalizers, pre_tokenizers

from vectors import golden

WIDTH = 8
CLUSTERS = 40
SPECIAL = ["[PAD]", "[UNK]", "[CLS]", "[MASK]"]
LETTERS = string.ascii_lowercase + string.digits + "ßłøοδσςприветмдテータヘスのは한국مرحبनमसतสว"
SIGNS = string.punctuation + "“”—’…¿«»。×=✓€生数中文日金"
WORDS = "the drone hold route until migration complete hello world cafe naive zurich test func main err conn log"
ENDINGS = "s es ing ed tion ul om"


def make_tokenizer() -> Tokenizer:
    pieces = [*SPECIAL, *LETTERS, *SIGNS, *WORDS.split(), *(f"##{rest}" for rest in [*LETTERS, *ENDINGS.split()])]
    vocabulary = {piece: index for index, piece in enumerate(dict.fromkeys(pieces))}
    tokenizer = Tokenizer(models.WordPiece(vocabulary, unk_token="[UNK]"))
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


def main(testdata: Path) -> None:
    tokenizer = make_tokenizer()
    for name, tensors in make_tables(tokenizer.get_vocab_size()).items():
        bundle = testdata / name
        bundle.mkdir(parents=True, exist_ok=True)
        (bundle / "config.json").write_text('{"model_type": "model2vec", "normalize": true}\n')
        tokenizer.save(str(bundle / "tokenizer.json"), pretty=False)
        save_file(tensors, bundle / "model.safetensors")
        (testdata / f"{name}.golden.json").write_text(golden(str(bundle)) + "\n")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
