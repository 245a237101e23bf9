"""Distils a Model2Vec bundle for measurements on machines that cannot download the pinned models.

Usage: distill.py OUTPUT_DIR
"""
import sys

from model2vec.distill import distill

TEACHER = "sentence-transformers/all-MiniLM-L6-v2"


def main(output_dir: str) -> None:
    model = distill(TEACHER, device="cpu", pca_dims="auto", quantize_to="float32")
    model.save_pretrained(output_dir)


if __name__ == "__main__":
    main(sys.argv[1])
