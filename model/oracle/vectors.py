"""Prints what a model's reference implementation makes of awkward texts, for the Go tests to compare with.

The references are the model2vec package, and sentence-transformers on PyTorch in 32-bit floats.

Usage: vectors.py BUNDLE_DIR_OR_HUB_NAME
"""
import json
import sys
from collections.abc import Iterator
from typing import Any

import torch
from model2vec import StaticModel
from sentence_transformers import CrossEncoder, SentenceTransformer
from transformers import PretrainedConfig

from texts import QUERIES, TEXTS

# These are in the model card, and in no file.
PROMPTS = {"intfloat/e5-small-v2": {"query": "query: ", "document": "passage: "}}
FLOATS = {"dtype": torch.float32}

Case = dict[str, Any]


def rounded(vector: Any, digits: int) -> list[float]:
    return [round(float(value), digits) for value in vector]


def static_cases(source: str) -> Iterator[Case]:
    model = StaticModel.from_pretrained(source, normalize=True)
    for name, (phrase, repeat) in TEXTS.items():
        yield {"name": name, "phrase": phrase, "repeat": repeat, "vector": rounded(model.encode(phrase * repeat), 6)}


def encoder_cases(source: str) -> Iterator[Case]:
    model = SentenceTransformer(source, device="cpu", prompts=PROMPTS.get(source), model_kwargs=FLOATS)
    for name, (phrase, repeat) in TEXTS.items():
        is_query = name in ("question", "accents", "long, cut by tokens")
        encode = model.encode_query if is_query else model.encode_document
        vector = encode(phrase * repeat, normalize_embeddings=True)
        yield {"name": name, "phrase": phrase, "repeat": repeat, "is_query": is_query, "vector": rounded(vector, 4)}


def reranker_cases(source: str) -> Iterator[Case]:
    model = CrossEncoder(source, device="cpu", activation_fn=torch.nn.Identity(), model_kwargs=FLOATS)
    for index, (query, query_repeat) in enumerate(QUERIES):
        for name, (phrase, repeat) in TEXTS.items():
            if index == 0 or name in ("plain", "long prose"):
                [score] = rounded(model.predict([(query * query_repeat, phrase * repeat)]), 4)
                yield {"name": name, "phrase": phrase, "repeat": repeat, "query": query, "query_repeat": query_repeat, "score": score}


def golden(source: str) -> str:
    config, _ = PretrainedConfig.get_config_dict(source)
    if config.get("model_type", "model2vec") == "model2vec":
        cases = static_cases(source)
    elif "BertForSequenceClassification" in config.get("architectures", []):
        cases = reranker_cases(source)
    else:
        cases = encoder_cases(source)
    return "[\n" + ",\n".join(json.dumps(case, separators=(",", ":")) for case in cases) + "\n]"


if __name__ == "__main__":
    print(golden(sys.argv[1]))
