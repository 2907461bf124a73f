"""Reading a folder of corpora: NAME/train.parquet and NAME/test.parquet, with `text` and a label."""

import argparse
from functools import cache
from pathlib import Path

import pyarrow.parquet as pq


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
