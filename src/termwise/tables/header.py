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


def wanted_columns(source: Source, labelled: bool) -> list[WantedColumn]:
    """The columns that must exist: the texts, then the labels, then the group."""
    wanted = [WantedColumn(name, "--text") for name in source.text]
    if labelled:
        wanted += [WantedColumn(name, "--label") for name in source.label_columns]
        if source.group is not None:
            wanted.append(WantedColumn(source.group, "--group"))
    return wanted


def find_header(rows: Sequence[Sequence[str]], wanted: Sequence[WantedColumn]) -> int | None:
    """The index of the first row that has every wanted name and is not plainly data."""
    for index, row in enumerate(rows[:HEADER_ROWS]):
        row = row[: MAX_COLUMNS + 1]
        if not all(column.among(row) for column in wanted):
            continue
        if any(_is_misplaced_number(column, row) for column in wanted):
            continue
        names = {column.among(row)[0] for column in wanted}
        names.update(WantedColumn("label", "--label").among(row))
        if len(names) > 1 or _only_titles(rows[:index], row):
            return index
    return None


def numbered_header(width: int, wanted: Sequence[WantedColumn]) -> list[str]:
    """Name the columns of a file without a header. A single one is the text without being named."""
    if width == 1 and wanted[0].name == "text":
        return ["text"]
    return [str(number) for number in range(1, width + 1)]


def _is_misplaced_number(column: WantedColumn, row: Sequence[str]) -> bool:
    """Say whether a text column was named by its place, and this row only holds that number as data."""
    places = [str(number) for number in range(len(row) + 1)]
    if column.option != "--text" or column.name not in places[1:]:
        return False
    number, index = int(column.name), row.index(column.among(row)[0])
    return index != number - 1 and (index == 0 or row[index - 1] != places[number - 1])


def _only_titles(above: Sequence[Sequence[str]], header: Sequence[str]) -> bool:
    """Say whether the rows above a possible header are only titles, comments and blank rows.

    One matching name is weak evidence: a data cell may say "text", and the rows above would be lost.
    """
    widths = [n_filled(row) for row in above if not is_comment(row)]
    if not any(widths):
        return True
    if any(NUMBER.fullmatch(cell.strip()) for cell in header):
        return False
    return widths[-1] == 0 or max(widths) == 1 < n_filled(header)


def n_filled(row: Sequence[str]) -> int:
    return sum(1 for cell in row if cell.strip())


def is_comment(row: Sequence[str]) -> bool:
    return bool(row) and row[0].startswith("#") and row[0].strip() != "#"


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
