"""Reading a folder of corpora: NAME/train.parquet and NAME/test.parquet, with `text` and a label."""

import argparse
from functools import cache
from pathlib import Path

import numpy as np
import pyarrow.parquet as pq

CLASSIFIED = [
    "imdb",
    "20newsgroups",
    "reuters-r52",
    "sogou",
    "thucnews-titles",
    "agnews",
    "germeval",
    "banking77",
    "clinc150",
]
"""The corpora with one label a row whose scores mean something."""


def parser(description):
    """Start the arguments that every benchmark has."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("corpora", type=Path, help="the folder of corpora")
    return parser


@cache
def read(folder, name, split="train"):
    """Return a corpus's texts and labels as lists."""
    table = pq.read_table(folder / name / f"{split}.parquet")
    labels = [table[name].to_pylist() for name in ("label", "labels") if name in table.column_names]
    return table["text"].to_pylist(), labels[0] if labels else None


def print_row(*cells):
    """Print a row of a Markdown table."""
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def print_header(*cells):
    print()
    print_row(*cells)
    print_row(*["---"] * len(cells))


def sample(folder, name, size, seed=0, split="train"):
    """Return at most `size` random rows."""
    texts, labels = read(folder, name, split)
    rows = np.random.default_rng(seed).permutation(len(texts))[:size]
    return [texts[row] for row in rows], [labels[row] for row in rows]
