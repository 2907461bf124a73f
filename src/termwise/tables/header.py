"""Which row is the header, and which of its names the user means.

The header lies within the first `HEADER_ROWS` rows, and has at most `MAX_COLUMNS` names.
"""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from termwise.column_names import normalize_name
from termwise.errors import InputError, join_names
from termwise.tables.source import Source

HEADER_ROWS = 100
MAX_COLUMNS = 16_384
NUMBER = re.compile(r"[+-]?[0-9]+(?:[.,][0-9]+)?")


@dataclass(frozen=True)
class WantedColumn:
    """A column that the user named, and the option that names it."""

    name: str
    option: str

    def among(self, names: Sequence[str]) -> list[str]:
        """Return the names that match this column's, an exact match first."""
        spellings = [self.name]
        if (self.name, self.option) == ("label", "--label"):
            spellings.append("labels")
        for spelling in spellings:
            key = normalize_name(spelling)
            if found := [name for name in names if normalize_name(name) == key]:
                return sorted(found, key=lambda name: name != spelling)
        return []

    def missing(self, file: str, names: Sequence[str]) -> InputError:
        """Return the error for a file whose columns, `names`, lack this one."""
        start = f'{file} has no column "{self.name}".'
        names = [name.strip() for name in names if name.strip()]
        if any("\0" in name for name in names):
            return InputError(f"{start} Its header has NUL bytes: try --encoding utf-16-le.")
        if not names:
            return InputError(f"{start} It is empty: check the path, or export it again.")
        if len(names) == 1:
            return InputError(
                f"{start} Its only column is {join_names(names)}: name one with {self.option}, "
                "or check --delimiter and --format."
            )
        return InputError(
            f"{start} Its columns are {join_names(names)}: name one with {self.option}."
        )


def wanted_columns(source: Source, labelled: bool) -> list[WantedColumn]:
    """The columns that must exist: the texts, then the label, then the group."""
    wanted = [WantedColumn(name, "--text") for name in source.text]
    if labelled:
        wanted.append(WantedColumn(source.label, "--label"))
        if source.group is not None:
            wanted.append(WantedColumn(source.group, "--group"))
    return wanted


def find_header(rows: Sequence[Sequence[str]], wanted: Sequence[WantedColumn]) -> int | None:
    """The index of the first row that has every wanted name and is not plainly data."""
    for index, row in enumerate(rows[:HEADER_ROWS]):
        row = row[: MAX_COLUMNS + 1]
        if not all(column.among(row) for column in wanted):
            continue
        names = {column.among(row)[0] for column in wanted}
        names.update(WantedColumn("label", "--label").among(row))
        if len(names) > 1 or _only_titles(rows[:index], row):
            return index
    return None


def _only_titles(above: Sequence[Sequence[str]], header: Sequence[str]) -> bool:
    """Say whether the rows above a possible header are only titles, comments and blank rows.

    One matching name is weak evidence: a data cell may say "text", and the rows above would be lost.
    """
    widths = [_n_filled(row) for row in above if not _is_comment(row)]
    if not any(widths):
        return True
    if any(NUMBER.fullmatch(cell.strip()) for cell in header):
        return False
    return widths[-1] == 0 or max(widths) == 1 < _n_filled(header)


def _n_filled(row: Sequence[str]) -> int:
    return sum(1 for cell in row if cell.strip())


def _is_comment(row: Sequence[str]) -> bool:
    return bool(row) and row[0].startswith("#") and row[0].strip() != "#"


def no_header(
    file: str, readings: Sequence[Sequence[Sequence[str]]], wanted: Sequence[WantedColumn]
) -> InputError:
    """Return the error for a file in which no row has all the wanted names.

    `readings` holds the first rows as each delimiter splits them, or as each sheet has them. The message
    lists the names in the row that looks most like a header.
    """

    def likeliest(rows: Sequence[Sequence[str]]) -> tuple[tuple[bool, bool, int], Sequence[str]]:
        """Return a rank, higher for a likelier header, and the best row of one reading."""
        index = find_header(rows, wanted[:1])
        if index is not None:
            return (True, True, len(rows[index])), rows[index]
        filled = [row for row in rows if _n_filled(row) and not _is_comment(row)] or [[]]
        if len(filled) > 1 and _n_filled(filled[0]) == 1 < _n_filled(filled[1]) and filled[0][0]:
            # A title, padded to the table's width.
            filled = filled[1:]
        usual = Counter(map(len, filled)).most_common(1)[0][0]
        row = next(row for row in filled if len(row) == usual)
        return (False, len(row) > 1, -filled.index(row)), row

    _, names = max(map(likeliest, readings), key=lambda guess: guess[0])
    for column in wanted:
        if not column.among(names[: MAX_COLUMNS + 1]):
            check_width(file, len(names))
            return column.missing(file, names)
    return InputError(f"{file} has rows of data above its header: remove them.")


def check_width(place: str, count: int) -> None:
    if count > MAX_COLUMNS:
        raise InputError(f"{place}: there are more than {MAX_COLUMNS:,} columns. Keep fewer.")


def check_names(place: str, names: Sequence[str]) -> None:
    """Refuse too many columns, or two of one name."""
    check_width(place, len(names))
    for name, count in Counter(names).items():
        if count > 1:
            raise InputError(
                f'{place}: the column name "{join_names([name])}" is a duplicate. '
                "Give each column its own name."
            )
