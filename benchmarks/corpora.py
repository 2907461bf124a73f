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
    label = "label" if "label" in table.column_names else "labels"
    return table["text"].to_pylist(), table[label].to_pylist()


def print_row(*cells):
    """Print a row of a Markdown table."""
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def print_header(*cells):
    print()
    print_row(*cells)
    print_row(*["---"] * len(cells))


def sample(folder, name, size, seed=0):
    """Return at most `size` random training rows."""
    texts, labels = read(folder, name)
    rows = np.random.default_rng(seed).permutation(len(texts))[:size]
    return [texts[row] for row in rows], [labels[row] for row in rows]
