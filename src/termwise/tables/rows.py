"""Rows from any number of files, in batches or all at once."""

import os
from collections.abc import Generator, Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, field, replace
from itertools import chain, compress
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from termwise.column_names import normalize_name
from termwise.docstrings import borrows_from
from termwise.errors import InputError, join_names
from termwise.tables.advice import missing_from_table
from termwise.tables.batches import FileBatch
from termwise.tables.cells import MIXED
from termwise.tables.header import WantedColumn, wanted_columns
from termwise.tables.labels import Label, LabelReader
from termwise.tables.readers.folders import with_class_folders
from termwise.tables.readers.formats import read_batches
from termwise.tables.roles import groups_of, has_text, matching_columns, texts_of
from termwise.tables.schemas import common_schema, conform, with_columns
from termwise.tables.source import STANDARD_STREAM, Source, as_paths, display_name, unreadable
from termwise.tables.spellings import Spellings, respelled


@dataclass(frozen=True)
class Rows:
    """One batch of rows, or all of them. `len` counts them.

    Attributes
    ----------
    table : pyarrow.Table
        Every column of the input.
    texts : pyarrow.Table
        The text columns, named as in `Source.text`: large strings without nulls.
    labels : list of str, list of list of str, or None
        Each row's label or labels, if they were read.
    groups : list of str or None
        Each row's value in the column `Source.group`, if it was read.
    files : list of str
        The file that each row came from.
    numbers : ndarray of int
        The line or row at which the user finds each row in its file, counted from 1.
    without_label : int, default=0
        How many rows were left out for lack of a label.
    without_text : int, default=0
        How many rows had a label, but were left out for lack of text.
    origins : tuple of str, default=()
        The inputs that these rows, and those left out, came from.
    spellings : Spellings, default=Spellings()
        How often each label was written in each way, in all the batches that have been read.

    Examples
    --------
    >>> rows = next(read_rows(Source("sample/test.csv")))
    >>> len(rows), rows.files[0], int(rows.numbers[0])
    (80, 'sample/test.csv', 2)
    """

    table: pa.Table
    texts: pa.Table
    labels: list[str] | list[list[str]] | None
    groups: list[str] | None
    files: list[str]
    numbers: NDArray[np.int64]
    without_label: int = 0
    without_text: int = 0
    origins: tuple[str, ...] = ()
    spellings: Spellings = field(default_factory=Spellings, compare=False, repr=False)

    def __len__(self) -> int:
        return len(self.files)


def read_rows(source: Source, with_labels: bool = False) -> Generator[Rows, None, None]:
    """Yield every data row, in order, in batches that have the columns of all the files.

    Parameters
    ----------
    source : Source
        The files, and the columns to take from them.
    with_labels : bool, default=False
        Also read labels. They are empty where a row has none, or its file lacks the default column.

    Yields
    ------
    rows : Rows
        A batch of bounded size. Input that has a header and no rows gives one empty batch.

    Examples
    --------
    >>> sum(len(rows) for rows in read_rows(Source("sample/train.csv")))
    320
    """
    wanted = wanted_columns(source, labelled=False)
    columns, reader = _Columns(), LabelReader(source)
    empty, any_rows = None, False
    for index, (name, batch) in enumerate(_batches(source, wanted)):
        rows = _rows(name, batch, wanted)
        if index == 0 and (batch.may_grow or len(as_paths(source.paths)) > 1):
            columns.align(batch.table)  # These come first.
            columns.look_ahead(source, wanted)
        rows = replace(rows, table=columns.align(batch.table))
        if with_labels:
            labelled = wanted_columns(replace(source, group=None), labelled=True)
            names = batch.table.column_names
            if source.label != Source.label and not all(own.among(names) for own in labelled):
                raise missing_from_table(name, batch.table, labelled)
            labels = _empty_for_none(reader.read(name, batch, rows.texts))
            rows = replace(rows, labels=labels, spellings=reader.spellings)
        if len(rows):
            any_rows = True
            yield rows
        else:
            empty = rows
    reader.finish(names_of(source))
    if empty is not None and not any_rows:
        yield empty


@borrows_from(read_rows)
def read_labelled(source: Source) -> Iterator[Rows]:
    """Yield the rows that have a label and some text, and count the rest.

    An empty list is a label too: it says that none of the classes applies.

    Parameters
    ----------
    {source}

    Yields
    ------
    rows : Rows
        A batch of bounded size, which may be empty.

    Examples
    --------
    >>> from pathlib import Path
    >>> _ = Path("reviews.csv").write_text("text,label\\nGreat film,good\\nNot seen yet,\\n")
    >>> [(rows.labels, rows.without_label) for rows in read_labelled(Source("reviews.csv"))]
    [(['good'], 1)]
    """
    wanted = wanted_columns(source, labelled=True)
    columns, reader = _Columns(), LabelReader(source)
    for name, batch in _batches(source, wanted):
        rows = _rows(name, batch, wanted[: len(source.text)])
        labels = reader.read(name, batch, rows.texts)
        groups = None
        if source.group is not None:
            # Rows that name no group have nothing in common, so each is its own.
            named = zip(
                groups_of(matching_columns(name, batch, wanted[-1])),
                rows.files,
                rows.numbers,
                strict=True,
            )
            groups = [value or f"{file}:{number}" for value, file, number in named]
        table = columns.align(batch.table)
        yield _usable(replace(rows, table=table, groups=groups, spellings=reader.spellings), labels)
    reader.finish(names_of(source))


def read_all(batches: Iterable[Rows]) -> Rows:
    """Join batches into one, in memory.

    Parameters
    ----------
    batches : iterable of Rows
        From `read_rows` or `read_labelled`.

    Returns
    -------
    rows : Rows
        All of them. If any batch has lists of labels, single labels become lists of one. Each class
        has its commonest spelling.

    Raises
    ------
    InputError
        If there is no row.

    Examples
    --------
    >>> rows = read_all(read_labelled(Source(["sample/train.csv", "sample/test.csv"])))
    >>> len(rows), rows.texts.column_names
    (400, ['text'])
    """
    parts = list(batches)
    without_label = sum(part.without_label for part in parts)
    without_text = sum(part.without_text for part in parts)
    origins = tuple(dict.fromkeys(chain.from_iterable(part.origins for part in parts)))
    parts = [part for part in parts if len(part)]
    if not parts:
        raise no_rows(_listed(origins), without_label, without_text)
    changes = {own: own.to_commonest() for own in {part.spellings for part in parts}}
    labels = [
        own for part in parts for own in respelled(part.labels or [], changes[part.spellings])
    ]
    if any(part.labels and isinstance(part.labels[0], list) for part in parts):
        labels = [
            label if isinstance(label, list) else [label] if label else [] for label in labels
        ]
    schema = common_schema((part.table for part in parts), MIXED)
    return Rows(
        table=pa.concat_tables(conform(part.table, schema) for part in parts),
        texts=pa.concat_tables(part.texts for part in parts),
        labels=labels or None,
        groups=[group for part in parts for group in part.groups or ()] or None,
        files=[file for part in parts for file in part.files],
        numbers=np.concatenate([part.numbers for part in parts]),
        without_label=without_label,
        without_text=without_text,
        origins=origins,
        spellings=parts[-1].spellings,
    )


def names_of(source: Source) -> str:
    """Name a source's files, for a message."""
    return _listed([display_name(path) for path in as_paths(source.paths)])


def _listed(files: Sequence[str]) -> str:
    return files[0] if len(files) == 1 else join_names(files)


def no_rows(names: str, without_label: int, without_text: int) -> InputError:
    """Return the error for input that has no usable row."""
    if without_label or without_text:
        return InputError(
            f"No row of {names} can be used: {without_label:,} without a label, "
            f"{without_text:,} without text. Check --label and --text."
        )
    return InputError(f"There are no rows in {names or 'the input'}: add some below the header.")


def _batches(source: Source, wanted: Sequence[WantedColumn]) -> Iterator[tuple[str, FileBatch]]:
    """Each file's batches, once the file is known to have the wanted columns."""
    paths = as_paths(source.paths)
    for path in paths:
        # A mistyped last file should not wait for the reading of the others.
        try:
            if path != STANDARD_STREAM:
                os.stat(path)
        except OSError as error:
            raise unreadable(path, error) from None
    source = with_class_folders(source)
    for path in paths:
        name = display_name(path)
        missing = list(wanted)
        for batch in read_batches(path, source, wanted):
            missing = [column for column in missing if not column.among(batch.table.column_names)]
            if missing and (missing[0].option == "--text" or not batch.may_grow):
                raise missing_from_table(name, batch.table, wanted)
            yield name, batch


def _rows(name: str, batch: FileBatch, text: Sequence[WantedColumn]) -> Rows:
    texts = pa.table(
        {column.name: texts_of(matching_columns(name, batch, column)) for column in text}
    )
    numbers = np.asarray(batch.numbers, dtype=np.int64)
    files = batch.files or [name] * len(numbers)
    return Rows(
        batch.table, texts, labels=None, groups=None, files=files, numbers=numbers, origins=(name,)
    )


def _empty_for_none(labels: list[Label]) -> list[Any]:
    has_lists = list in set(map(type, labels))
    return [label or ([] if has_lists else "") for label in labels]


def _usable(rows: Rows, labels: list[Any]) -> Rows:
    """Give the rows their labels, and drop and count those without a label or without text."""
    labelled = np.array([label is not None for label in labels], bool)
    keep = labelled & np.array(has_text(rows.texts), bool)
    if keep.all():
        return replace(rows, labels=labels)
    return replace(
        rows,
        table=rows.table.filter(keep),
        texts=rows.texts.filter(keep),
        labels=list(compress(labels, keep)),
        groups=rows.groups and list(compress(rows.groups, keep)),
        files=list(compress(rows.files, keep)),
        numbers=rows.numbers[keep],
        without_label=int((~labelled).sum()),
        without_text=int((labelled & ~keep).sum()),
    )


class _Columns:
    """The columns met so far, in the order and spelling in which they first came."""

    def __init__(self) -> None:
        self.names: dict[str, None] = {}

    def align(self, table: pa.Table) -> pa.Table:
        """Note a table's new columns. Return it with all known columns, under their first spellings."""
        own = set(table.column_names)
        free = {normalize_name(name): name for name in self.names if name not in own}
        names = [
            n if n in self.names else free.pop(normalize_name(n), n) for n in table.column_names
        ]
        self.names.update(dict.fromkeys(names))
        return with_columns(table.rename_columns(names), list(self.names))

    def look_ahead(self, source: Source, wanted: Sequence[WantedColumn]) -> None:
        """Note later batches' columns now, since a CSV header cannot grow. Pipes cannot be read twice."""
        for path in as_paths(source.paths):
            if path != STANDARD_STREAM and (os.path.isfile(path) or os.path.isdir(path)):
                with closing(read_batches(path, source, wanted)) as batches:
                    for batch in batches:
                        self.align(batch.table)
                        if not batch.may_grow:
                            break
