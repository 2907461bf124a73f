"""From rows of cells under a header to batches: what CSV files, sheets and lists share."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain
from typing import Any

import pyarrow as pa

from termwise.tables.batches import CELL_SIZE, FileBatch, batched
from termwise.tables.cells import column_of, to_text, valid_unicode
from termwise.tables.header import (
    HEADER_ROWS,
    WantedColumn,
    check_names,
    check_width,
    find_header,
    numbered_header,
)

NumberedRow = tuple[int, Sequence[Any], int]
"""A row's number in its file, its cells and its size. A blank row has no cells."""


def grid_batches(
    place: str,
    header: Sequence[str],
    records: Iterable[NumberedRow],
    to_column: Callable[[Sequence[Any]], pa.Array],
) -> Iterator[FileBatch]:
    """Batch rows that are as wide as the header. A column with no name and no value is dropped."""
    check_width(place, len(header))
    names = [valid_unicode(name.strip()) for name in header]
    named = [name for name in names if name]
    check_names(place, named)
    keys = _with_unnamed(names)
    if len(named) == 1:
        records = keep_inner_blanks(records, [None] * len(names))
    else:
        records = (record for record in records if record[1])
    for numbers, rows, more in batched(records):
        cells = list(chain.from_iterable(rows))
        columns = {}
        for index, name in enumerate(names):
            values = cells[index :: len(names)]
            if name or any(value is not None and str(value).strip() for value in values):
                columns[keys[index]] = to_column(values)
        yield FileBatch(pa.table(columns), numbers, may_grow=more and len(columns) < len(names))


def as_text(rows: Iterable[Sequence[Any]]) -> list[list[str]]:
    return [[to_text(cell) or "" for cell in row] for row in rows]


def is_blank(row: Sequence[Any]) -> bool:
    return all(cell is None or (isinstance(cell, str) and not cell.strip()) for cell in row)


def data_start(
    rows: Sequence[Sequence[Any]], wanted: Sequence[WantedColumn], no_header: bool
) -> int | None:
    """Return how many rows lie above the data, or None if no header has the wanted names."""
    index = -1 if no_header else find_header(as_text(rows[:HEADER_ROWS]), wanted)
    return None if index is None else index + 1


def value_batches(
    place: str, rows: Sequence[Sequence[Any]], start: int, wanted: Sequence[WantedColumn]
) -> Iterator[FileBatch]:
    """Batch rows of typed values, all of one width unless empty, from their `data_start`."""

    def records() -> Iterator[NumberedRow]:
        for number, row in enumerate(rows[start:], start + 1):
            size = sum(len(cell) for cell in row if isinstance(cell, str)) + CELL_SIZE * len(row)
            yield number, () if is_blank(row) else row, size

    if start:
        (header,) = as_text([rows[start - 1]])
    else:
        header = numbered_header(max(map(len, rows), default=0) or 1, wanted)
    return grid_batches(f"{place}, row {start or 1}", header, records(), column_of)


def keep_inner_blanks(
    records: Iterable[NumberedRow], blank: Sequence[Any]
) -> Iterator[NumberedRow]:
    """With one column, a blank row is an empty text, unless only blank rows follow it."""
    first_blank = None
    for record in records:
        if not record[1]:
            first_blank = first_blank or record[0]
            continue
        if first_blank:
            yield from ((number, blank, 0) for number in range(first_blank, record[0]))
            first_blank = None
        yield record


def _with_unnamed(names: Sequence[str]) -> list[str]:
    """Name each column that has no name by its position.

    The first may keep its empty name, which is how pandas writes an index.
    """
    taken = set(names)
    keys = list(names)
    for index, name in enumerate(names):
        if index and not name:
            keys[index] = f"column {index + 1}"
            while keys[index] in taken:
                keys[index] += "_"
    return keys
