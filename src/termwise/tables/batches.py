"""What every reader yields: a bounded run of one file's rows."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice
from typing import TypeVar

import pyarrow as pa

from termwise.batching import take_batch

BATCH_SIZE = 8_000_000
"""About how many characters a batch holds."""
ROW_SIZE, CELL_SIZE = 64, 16
"""What a row and a cell count as besides their text, so that batches of tiny rows are bounded too."""

Row = TypeVar("Row")


@dataclass(frozen=True)
class FileBatch:
    """Rows of one file. A reader yields at least one batch, so columns are known without rows.

    Attributes
    ----------
    table : pyarrow.Table
        Every column, under its name in the file.
    numbers : sequence of int
        The line or row at which the user finds each row, counted from 1.
    files : list of str or None
        Each row's own file, where the batch comes from a folder.
    may_grow : bool
        Whether a later batch of this file can bring a column that this one lacks.
    has_keyed_rows : bool
        Whether each row names its own fields, as in JSON Lines, and so may spell them differently.
    """

    table: pa.Table
    numbers: Sequence[int]
    files: list[str] | None = None
    may_grow: bool = False
    has_keyed_rows: bool = False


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
