"""The error for a column that a file lacks, with the options that would probably read the file.

The guesses here only ever word a message. Nothing is read by them.
"""

import re
from collections import Counter
from collections.abc import Sequence
from difflib import get_close_matches
from typing import NamedTuple

import pyarrow as pa

from termwise.column_names import normalize_name
from termwise.errors import InputError, OptionsNeeded, join_names
from termwise.tables.cells import text_column
from termwise.tables.header import (
    MAX_COLUMNS,
    NUMBER,
    WantedColumn,
    check_width,
    find_header,
    is_comment,
    n_filled,
    numbered_header,
)

SAMPLE_ROWS = 1_000
Grid = Sequence[Sequence[str]]

_LONGEST_LABEL, _LONGEST_HEADING = 60, 150
_LABEL_WORDS = re.compile(
    r"label|class|categor|target|sentiment|intent|topic|tags?\b|标签|类别|分类", re.IGNORECASE
)
_CODE = re.compile(r"(?=.*[0-9/_])[!-~]+")
_FLAGS = {"0", "1"}, {"0.0", "1.0"}, {"true", "false"}


class Reading(NamedTuple):
    """A file's first rows as one separator splits them, or as one sheet has them."""

    rows: Grid
    options: Sequence[str] = ()
    """What the user must add to have the file read in this way."""


def usual_width(rows: Grid) -> tuple[int, float]:
    """Return the commonest number of fields, and the share of rows that have it, if it is over 1."""
    widths = Counter(len(row) for row in rows if n_filled(row))
    width, count = max(widths.items(), key=lambda item: item[1], default=(1, 0))
    return width, count / widths.total() if width > 1 else 0.0


def repeats(cells: Sequence[str]) -> bool:
    """Say whether a column's cells are short, and repeat as labels do."""
    filled = [cell for cell in cells if cell.strip()]
    is_short = sum(map(len, filled)) <= _LONGEST_LABEL * len(filled)
    return is_short and 0 < 2 * len(set(filled)) <= len(filled)


def missing_from_table(file: str, table: pa.Table, wanted: Sequence[WantedColumn]) -> InputError:
    """Return the error for a batch that lacks one of the wanted columns."""
    sample = table[:SAMPLE_ROWS].columns
    cells = [[cell or "" for cell in text_column(column).to_pylist()] for column in sample]
    return _missing(file, dict(zip(table.column_names, cells, strict=True)), wanted)


def missing_header(
    file: str, readings: Sequence[Reading], wanted: Sequence[WantedColumn], remark: str = ""
) -> InputError:
    """Return the error for a file in which no row has all the wanted names."""

    def rank(reading: Reading) -> tuple[bool, float]:
        return find_header(reading.rows, wanted[:1]) is not None, usual_width(reading.rows)[1]

    rows, options = max(readings, key=rank)
    index = find_header(rows, wanted[:1])
    first, *body = _without_titles(rows) if index is None else rows[index:]
    check_width(file, len(first))
    has_all = all(column.among(first) for column in wanted) and not _is_data(first, body)
    if has_all and options:
        cause = f"{file} has the columns {join_names(first)} only if {options[0]} is given."
        return OptionsNeeded(cause, options)
    if has_all:
        return InputError(f"{file} has rows of data above its header: remove them.")
    if index is not None or not _is_data(first, body):
        return _missing(file, _columns(first, body), wanted, options, remark)
    shown = " | ".join(join_names([cell]) for cell in first[:10])
    names = numbered_header(len(first), wanted)
    cause = (
        f'{file} has no column "{wanted[0].name}", and seems to have no header: its first row is '
        f'"{shown}". With --no-header, the columns are named 1, 2 and so on.{remark}'
    )
    guessed = _guessed_options(_columns(names, [first, *body]), wanted) or ()
    return OptionsNeeded(cause, ["--no-header", *options, *guessed])


def _without_titles(rows: Grid) -> Grid:
    filled = [row for row in rows if n_filled(row) and not is_comment(row)] or [[]]
    if len(filled) > 1 and n_filled(filled[0]) == 1 < n_filled(filled[1]) and filled[0][0]:
        filled = filled[1:]  # A title, padded to the table's width.
    width = usual_width(filled)[0]
    return filled[next((index for index, row in enumerate(filled) if len(row) == width), 0) :]


def _columns(names: Sequence[str], rows: Grid) -> dict[str, list[str]]:
    whole = [row for row in rows if len(row) == len(names)]
    return {name.strip(): [row[index] for row in whole] for index, name in enumerate(names)}


def _is_data(first: Sequence[str], body: Grid) -> bool:
    """Say whether a row is more like the rows below it than like their names."""
    filled = [cell for cell in first if cell]
    if filled == list(map(str, range(len(filled)))) or any("\0" in cell for cell in first):
        return False  # The names that pandas gives, or UTF-16.
    votes = int(any(len(cell) > _LONGEST_HEADING for cell in first))
    for top, cells in _columns(first, [row for row in body if row != first]).items():
        if top and cells and all(NUMBER.fullmatch(cell.strip()) for cell in cells):
            votes += 1 if NUMBER.fullmatch(top) else -1
        elif top and repeats(cells):
            votes += 1 if top in map(str.strip, cells) else -1
    has_sentence = any(
        len(cell.encode(errors="replace")) > 30 or cell.count(" ") > 2 for cell in first
    )
    return votes > 0 or (votes == 0 and has_sentence)


def _missing(
    file: str,
    columns: dict[str, list[str]],
    wanted: Sequence[WantedColumn],
    options: Sequence[str] = (),
    remark: str = "",
) -> InputError:
    names = [name for name in columns if name.strip()][:MAX_COLUMNS]
    column = next((own for own in wanted if not own.among(names)), wanted[0])
    start = f'{file} has no column "{column.name}".'
    if any("\0" in name for name in names):
        return OptionsNeeded(f"{start} Its header has NUL bytes.", ["--encoding", "utf-16-le"])
    if not names:
        return InputError(f"{start} It is empty: check the path, or export it again.")
    if len(names) == 1:
        found = f"Its only column is {join_names(names)}: check {column.option} and --delimiter."
    else:
        found = f"Its columns are {join_names(names)}: name one with {column.option}."
    guessed = _guessed_options({name: columns[name] for name in names}, wanted)
    return OptionsNeeded(
        f"{start} {found}{remark}", [] if guessed is None else [*options, *guessed]
    )


def _guessed_options(
    columns: dict[str, list[str]], wanted: Sequence[WantedColumn]
) -> list[str] | None:
    """Choose a column for each one that is missing, or return None if there are too few."""
    names = list(columns)
    chosen = {column: column.among(names)[:1] for column in wanted}
    options = {column.option for column in wanted if not chosen[column]}
    for column in (own for own in wanted if not chosen[own]):
        taken = {name for own in chosen.values() for name in own}
        free = {name: cells for name, cells in columns.items() if name not in taken}
        by_key = {normalize_name(name): name for name in free}
        is_typed = column.name not in ("text", "label") and not column.name.isdigit()
        if is_typed and (close := get_close_matches(normalize_name(column.name), by_key, 1, 0.75)):
            chosen[column] = [by_key[close[0]]]
        elif not free or column.option == "--group":
            return None
        elif column.option == "--text":
            chosen[column] = [max(free, key=lambda name: _prose_length(free[name]))]
            if not _prose_length(free[chosen[column][0]]):
                return None
        elif not any(chosen[own] for own in wanted if own.option == "--label"):
            chosen[column] = _label_columns(free)
    return [
        word
        for column, own in chosen.items()
        if column.option in options
        for name in own
        for word in (column.option, name)
    ]


def _prose_length(cells: Sequence[str]) -> int:
    """Count the letters of a column's different texts, leaving out ids and addresses."""
    texts = (cell[:300] for cell in set(cells))
    return sum(sum(map(str.isalpha, text)) for text in texts if not _CODE.fullmatch(text))


def _label_columns(columns: dict[str, list[str]]) -> list[str]:
    """Take a column that is named like a label, or all the 0/1 columns, or the one that repeats most."""
    values = {name: set(map(str.lower, cells)) - {""} for name, cells in columns.items()}
    named = [name for name in columns if _LABEL_WORDS.search(name) and values[name]]
    for pair in _FLAGS:
        flags = [name for name in columns if values[name] and values[name] <= pair]
        if len(flags) > 1 and (not named or len({*named} & {*flags}) > 1):
            return [name for name in named if name in flags] or flags

    def rank(name: str) -> tuple[bool, bool, bool, int, bool]:
        cells, n_values = columns[name], len(values[name])
        is_sparse = 2 * cells.count("") > len(cells)
        return is_sparse, not repeats(cells), n_values < 2, n_values, "".join(cells).isdigit()

    return [min(named or columns, key=rank)]
