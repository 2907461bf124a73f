"""A batch's texts, groups and label cells, taken from the columns that the user named."""

import unicodedata
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from termwise.column_names import LONGEST_NAME
from termwise.errors import InputError, join_names
from termwise.tables.batches import FileBatch
from termwise.tables.cells import TEXT, escape_formula, text_column, to_text, values_of
from termwise.tables.header import WantedColumn


def matching_columns(name: str, batch: FileBatch, wanted: WantedColumn) -> list[pa.ChunkedArray]:
    """Return the wanted column in a list, as a column of nulls if the batch lacks it.

    Where each row names its own fields, the list has a column for each spelling of the name.
    """
    found = wanted.among(batch.table.column_names)
    if len(found) > 1 and not batch.has_keyed_rows:
        if found[0] != wanted.name:
            raise InputError(
                f'{name} has several columns like "{wanted.name}", {join_names(found)}: '
                f"name one exactly with {wanted.option}."
            )
        found = found[:1]
    return [batch.table[key] for key in found] or [pa.chunked_array([pa.nulls(len(batch.numbers))])]


def texts_of(columns: list[pa.ChunkedArray]) -> pa.ChunkedArray:
    """Return each row's first value that is not null, as text, or else an empty text."""
    texts = [text_column(column) for column in columns]
    if len(texts) == 1 and not texts[0].null_count:
        return texts[0]
    return pc.coalesce(*texts, pa.scalar("", TEXT))


def has_text(texts: pa.Table) -> list[bool]:
    """Whether each row has more than white space in some text column."""
    blank = pa.scalar(True)
    for column in texts.columns:
        blank = pc.and_(blank, pc.or_(pc.equal(column, ""), pc.utf8_is_space(column)))
    return pc.invert(blank).to_pylist()


def groups_of(columns: list[pa.ChunkedArray]) -> list[str]:
    texts = [cell if type(cell) is str else to_text(cell) for cell in cells_of(columns)]
    normalized = {text: normalize_label(text or "") for text in set(texts)}
    return [normalized[text] for text in texts]


def cells_of(columns: list[pa.ChunkedArray]) -> list[Any]:
    """Return each row's first value that is not null."""
    if len(columns) > 1:
        rows = zip(*map(values_of, columns), strict=True)
        return [next((cell for cell in row if cell is not None), None) for row in rows]
    return values_of(columns[0])


def normalize_label(label: str) -> str:
    """Give one form to labels that look alike on screen, and undo `escape_formula`."""
    label = label.strip()
    if label.startswith("'") and escape_formula(label[1:]) == label:
        label = label[1:]
    return unicodedata.normalize("NFC", label) if len(label) <= LONGEST_NAME else label
