"""How a CSV or TSV file is laid out: its separator, its header and what its quotes mean."""

import csv
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice

from termwise.tables.header import HEADER_ROWS, WantedColumn, find_header, no_header
from termwise.tables.readers.streams import MAX_CHARACTERS

DELIMITERS = ",\t;|"
# A noncharacter, which splits nothing.
NO_DELIMITER = "\ufdd0"
SEPARATOR_HINT = re.compile(r'"?sep=(.)"?[,;\t]*\s*', re.IGNORECASE)
QUOTED = re.compile(r'"(?:[^"]++|"")*+"')
NAME = re.compile(r"(?:[^\W\d][\w.-]{0,30}(?: [\w.-]{1,30})?)?")


@dataclass(frozen=True)
class Dialect:
    """A file's separator, and its header with the lines that it spans, counted from 1."""

    delimiter: str
    header: list[str]
    first_line: int
    last_line: int
    padded: bool
    """Whether a space follows each separator."""

    @property
    def named_width(self) -> int:
        """The number of columns, without nameless ones at the end."""
        return max((i + 1 for i, name in enumerate(self.header) if name.strip()), default=0)


def allow_long_fields() -> None:
    # The limit belongs to the whole process, so it is only ever raised.
    csv.field_size_limit(max(csv.field_size_limit(), MAX_CHARACTERS))


def find_dialect(
    head: Sequence[str], wanted: Sequence[WantedColumn], delimiter: str | None
) -> Dialect | None:
    """Choose the separator under which the wanted names come first."""
    found = []
    for candidate in _candidates(head, delimiter):
        rows, ends = _first_rows(head, candidate)
        index = find_header(rows, wanted)
        if index is not None:
            start, end = ends[index], ends[index + 1]
            padded = candidate + " " in "".join(head[start:end])
            found.append(Dialect(candidate, rows[index], start + 1, end, padded))
    return min(found, key=lambda each: (each.first_line, -len(each.header)), default=None)


def require_dialect(
    name: str, head: Sequence[str], wanted: Sequence[WantedColumn], delimiter: str | None
) -> Dialect:
    """Return what `find_dialect` finds, or raise an error that lists the file's columns."""
    dialect = find_dialect(head, wanted, delimiter)
    if dialect is None:
        readings = [_first_rows(head, each)[0] for each in _candidates(head, delimiter)]
        raise no_header(name, readings, wanted)
    return dialect


def looks_like_table(head: Sequence[str]) -> bool:
    """Whether the first line reads as column names, over rows that have as many fields."""
    for delimiter in DELIMITERS:
        rows = [row for row in _first_rows(head, delimiter, padded=False)[0] if row]
        named = len(rows) > 1 and len(rows[0]) > 1 and all(map(NAME.fullmatch, rows[0]))
        # The last row may be cut short, where the head ends.
        if named and all(len(row) == len(rows[0]) for row in rows[: max(2, len(rows) - 1)]):
            return True
    return False


def _candidates(head: Sequence[str], delimiter: str | None) -> str:
    """Return the separators to try: the user's, the one on Excel's `sep=` line, or the usual ones."""
    hint = SEPARATOR_HINT.fullmatch(head[0][:20]) if head else None
    return delimiter or (hint[1] if hint and hint[1] not in '"\r' else DELIMITERS)


def _first_rows(
    head: Sequence[str], delimiter: str, padded: bool = True
) -> tuple[list[list[str]], list[int]]:
    """The first rows, read leniently, and how many lines lie before each and after the last."""
    allow_long_fields()
    reader = csv.reader(head, delimiter=delimiter, skipinitialspace=padded and delimiter != " ")
    rows, ends = [], [0]
    with suppress(csv.Error):
        for row in islice(reader, HEADER_ROWS):
            rows.append(row)
            ends.append(reader.line_num)
    if head and SEPARATOR_HINT.fullmatch(head[0][:20]) and rows:
        rows[0] = []
    return rows, ends


def quotes_are_literal(lines: Sequence[str], dialect: Dialect, complete: bool) -> bool | None:
    """Whether quotes in these tab-separated lines are text, or None if they prove nothing.

    Spreadsheets quote fields, and `"\\t".join` does not. Where both readings fit, the one that
    keeps every line as a row wins. `complete` says that the lines reach the end of the file.
    """
    if not any('"' in line for line in lines):
        return None
    reader = csv.reader(lines, delimiter="\t", strict=True)
    try:
        rows = sum(1 for _ in reader)
    except csv.Error:
        if complete or reader.line_num < len(lines):
            return True
        rows = 0
    fewest, most = dialect.named_width - 1, len(dialect.header) - 1
    filled = [line for line in lines if line.strip()]
    if any(line.count("\t") < fewest or line.rstrip().count("\t") > most for line in filled):
        return False
    if not fewest and rows < len(lines):
        return False
    cells = [cell for line in filled for cell in line.rstrip("\r\n").split("\t") if '"' in cell]
    if not all(map(QUOTED.fullmatch, cells)):
        return True
    return False if any('""' in cell[1:-1] for cell in cells) else None
