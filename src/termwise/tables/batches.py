"""What every reader yields: a bounded run of one file's rows."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice
from typing import TypeVar

import pyarrow as pa

from termwise.batching import take_batch

BATCH_SIZE = 8_000_000
# What a row or a cell weighs besides its text, so that batches of tiny rows are bounded too.
ROW_SIZE = 64
CELL_SIZE = 16

Row = TypeVar("Row")


@dataclass(frozen=True)
class Batch:
    """Rows of one file. A reader yields at least one batch, so columns are known without rows."""

    table: pa.Table
    numbers: Sequence[int]
    # Each row's own file, where the batch comes from a folder.
    files: list[str] | None = None
    # Whether a later batch of this file can bring a column that this one lacks.
    may_grow: bool = False
    # Whether each row names its own fields, and so may spell them in its own way.
    sparse: bool = False


def batched(rows: Iterable[tuple[int, Row, int]]) -> Iterator[tuple[list[int], list[Row], bool]]:
    """Group (number, row, size) into (numbers, rows, whether more follow). Yield at least once."""
    rows = iter(rows)
    ahead: list[tuple[int, Row, int]] = []
    while True:
        batch = take_batch(chain(ahead, rows), lambda row: row[2] + ROW_SIZE, BATCH_SIZE)
        ahead = list(islice(rows, 1))
        yield [row[0] for row in batch], [row[1] for row in batch], bool(ahead)
        if not ahead:
            return
