"""Excel workbooks. A sheet is held in memory whole, as Excel limits it to a million rows."""

from collections.abc import Iterator, Sequence
from typing import IO, Any

from python_calamine import (
    CalamineError,
    CalamineSheet,
    CalamineWorkbook,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from termwise.column_names import normalize_name
from termwise.errors import InputError, join_names
from termwise.tables.batches import CELL_SIZE, FileBatch
from termwise.tables.cells import column_of, to_text
from termwise.tables.header import HEADER_ROWS, WantedColumn, find_header, no_header
from termwise.tables.readers.grid import NumberedRow, grid_batches
from termwise.tables.schemas import LARGEST_EXACT_FLOAT


def read_workbook(
    name: str, stream: IO[bytes], sheet_name: str | None, wanted: Sequence[WantedColumn]
) -> Iterator[FileBatch]:
    try:
        book = CalamineWorkbook.from_filelike(stream)
        sheet, index = _choose_sheet(name, book, sheet_name, wanted)
        rows = sheet.to_python(skip_empty_area=False)
    except CalamineError as error:
        if "limit" in str(error):
            remedy = "Delete stray cells far from the table, or save it as CSV"
        else:
            remedy = "Save it again as xlsx without a password, or name its --format"
        raise InputError(f"{name} is not a readable Excel workbook ({error}). {remedy}.") from None
    _fill_merged(rows, sheet, index)
    place = f'{name}, sheet "{sheet.name}", row {index + 1}'
    yield from grid_batches(place, _as_text(rows[index]), _records(rows, index), column_of)


def _choose_sheet(
    name: str, book: CalamineWorkbook, sheet_name: str | None, wanted: Sequence[WantedColumn]
) -> tuple[CalamineSheet, int]:
    """The one sheet that has the wanted columns, and the index of its header."""
    found, heads = [], {}
    for title in _titles(name, book, sheet_name):
        sheet = book.get_sheet_by_name(title, load_merged_cells=True)
        rows = sheet.to_python(skip_empty_area=False, nrows=HEADER_ROWS)
        heads[title] = [_as_text(row) for row in rows]
        index = find_header(heads[title], wanted)
        if index is not None:
            found.append((sheet, index))
    # An empty template is no rival to a sheet with data.
    found = [(s, index) for s, index in found if s.end and s.end[0] > index] or found[:1]
    if len(found) == 1:
        return found[0]
    if found:
        titles = join_names([sheet.name for sheet, _ in found])
        raise InputError(f"{name} has these columns on the sheets {titles}: name one with --sheet.")
    error = no_header(name, list(heads.values()) or [[]], wanted)
    if len(book.sheet_names) > 1:
        raise InputError(f"{error} Its sheets are {join_names(book.sheet_names)}: see --sheet.")
    raise error


def _titles(name: str, book: CalamineWorkbook, sheet_name: str | None) -> list[str]:
    sheets = [sheet for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
    if sheet_name is None:
        return [sheet.name for sheet in sheets if sheet.visible == SheetVisibleEnum.Visible]
    titles = [sheet.name for sheet in sheets]
    if sheet_name in titles:
        return [sheet_name]
    if alike := [title for title in titles if normalize_name(title) == normalize_name(sheet_name)]:
        return alike
    raise InputError(
        f'{name} has no sheet "{sheet_name}". Its sheets are {join_names(titles)}: '
        "name one with --sheet."
    )


def _fill_merged(rows: list[list[Any]], sheet: CalamineSheet, header: int) -> None:
    """A cell merged over several rows shows on each, but is stored in the first."""
    try:
        ranges = sheet.merged_cell_ranges or []
    except CalamineError:
        return
    for (top, left), (bottom, _) in ranges:
        if header < top < len(rows) and left < len(rows[top]):
            for row in rows[top + 1 : bottom + 1]:
                if not _is_blank(row):
                    row[left] = rows[top][left]


def _records(rows: list[list[Any]], header: int) -> Iterator[NumberedRow]:
    for number, row in enumerate(rows[header + 1 :], header + 2):
        size = sum(len(cell) for cell in row if isinstance(cell, str)) + CELL_SIZE * len(row)
        yield number, () if _is_blank(row) else list(map(_value, row)), size


def _is_blank(row: Sequence[Any]) -> bool:
    return all(isinstance(cell, str) and not cell.strip() for cell in row)


def _value(cell: Any) -> Any:
    """Excel stores every number as a float, and shows whole ones without a point."""
    if isinstance(cell, float) and cell.is_integer() and abs(cell) <= LARGEST_EXACT_FLOAT:
        return int(cell)
    return None if cell == "" else cell


def _as_text(row: Sequence[Any]) -> list[str]:
    return [to_text(_value(cell)) or "" for cell in row]
