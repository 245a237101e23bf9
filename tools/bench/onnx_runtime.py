"""Times ONNX Runtime's int8 build of a model on one thread, for encode.go.

Usage: onnx_runtime.py TOKENIZER_JSON
Reads a request on each line of its input, and answers on a line of its output. Only the network is timed.
"""
import json
import sys
import time

import numpy as np
import onnxruntime
from huggingface_hub import hf_hub_download
from tokenizers import Tokenizer

REPOSITORY, FILE = "Xenova/all-MiniLM-L6-v2", "onnx/model_quantized.onnx"


def main(tokenizer_path: str) -> None:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    session = onnxruntime.InferenceSession(hf_hub_download(REPOSITORY, FILE), options, providers=["CPUExecutionProvider"])
    tokenizer = Tokenizer.from_file(tokenizer_path)
    tokenizer.no_padding()
    for line in sys.stdin:
        request = json.loads(line)
        ids = np.array([tokenizer.encode(request["Text"]).ids], dtype=np.int64)
        inputs = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        vector = session.run(None, inputs)[0][0].mean(axis=0)
        started = time.process_time()
        for _ in range(request["Runs"]):
            session.run(None, inputs)
        cpu_ms = (time.process_time() - started) * 1000 / request["Runs"]
        print(json.dumps({"Tokens": ids.size, "CPUMS": cpu_ms, "Vector": (vector / np.linalg.norm(vector)).tolist()}), flush=True)


if __name__ == "__main__":
    main(sys.argv[1])
