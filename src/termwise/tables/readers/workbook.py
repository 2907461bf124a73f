"""Excel and OpenDocument workbooks. A sheet is held in memory whole: it has a million rows at most."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import IO, Any

from python_calamine import (
    CalamineError,
    CalamineSheet,
    CalamineWorkbook,
    MergedCellsNotSupported,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from termwise.column_names import normalize_name
from termwise.errors import InputError, join_names
from termwise.tables.advice import SAMPLE_ROWS, Reading, missing_header
from termwise.tables.batches import FileBatch
from termwise.tables.header import WantedColumn
from termwise.tables.readers.grid import as_text, data_start, is_blank, value_batches
from termwise.tables.schemas import LARGEST_EXACT_FLOAT
from termwise.tables.source import Source

Merges = Sequence[tuple[tuple[int, int], tuple[int, int]]]


def read_workbook(
    name: str, stream: IO[bytes], source: Source, wanted: Sequence[WantedColumn]
) -> Iterator[FileBatch]:
    with _calamine_errors(name):
        book = CalamineWorkbook.from_filelike(stream)
        sheet, merges, start = _choose_sheet(name, book, source, wanted)
        rows = _values(sheet)
    _fill_merged(rows, merges, start)
    return value_batches(f'{name}, sheet "{sheet.name}"', rows, start, wanted)


@contextmanager
def _calamine_errors(name: str) -> Iterator[None]:
    try:
        yield
    except CalamineError as error:
        if "limit" in str(error):
            remedy = "Delete stray cells far from the table, or save it as CSV"
        else:
            remedy = "Save it again as xlsx without a password, or name its --format"
        raise InputError(f"{name} is not a readable Excel workbook ({error}). {remedy}.") from None
    except BaseException as error:
        # Rust's panics are of a class that cannot be imported, and is no Exception.
        if not isinstance(error, OverflowError) and type(error).__name__ != "PanicException":
            raise
        raise InputError(
            f"{name} has a cell that cannot be read ({error}), such as a large number that is "
            "formatted as a date or a time. Format it as a number, or save the sheet as CSV."
        ) from None


def _choose_sheet(
    name: str, book: CalamineWorkbook, source: Source, wanted: Sequence[WantedColumn]
) -> tuple[CalamineSheet, Merges, int]:
    """The one sheet that has the wanted columns, its merged cells, and where its data starts."""
    found, heads = [], []
    for title in _titles(name, book, source.sheet):
        sheet, merges = _load(book, title)
        head = _values(sheet, SAMPLE_ROWS)
        heads.append(head)
        start = data_start(head, wanted, source.no_header)
        if start is not None:
            found.append((sheet, merges, start))
    # An empty template is no rival to a sheet with data.
    found = [own for own in found if own[0].end and own[0].end[0] >= own[2]] or found[:1]
    if len(found) == 1:
        return found[0]
    if found:
        titles = join_names([sheet.name for sheet, *_ in found])
        raise InputError(f"{name} has these columns on the sheets {titles}: name one with --sheet.")
    sheets = f" Its sheets are {join_names(book.sheet_names)}: see --sheet."
    readings = [Reading(as_text(head)) for head in sorted(heads, key=len, reverse=True) or [[]]]
    raise missing_header(name, readings, wanted, sheets if len(book.sheet_names) > 1 else "")


def _load(book: CalamineWorkbook, title: str) -> tuple[CalamineSheet, Merges]:
    try:
        sheet = book.get_sheet_by_name(title, load_merged_cells=True)
    except MergedCellsNotSupported:  # OpenDocument
        return book.get_sheet_by_name(title, load_merged_cells=False), []
    return sheet, sheet.merged_cell_ranges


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


def _fill_merged(rows: list[list[Any]], merges: Merges, start: int) -> None:
    """A cell merged over several rows shows on each, but is stored in the first."""
    for (top, left), (bottom, _) in merges:
        if start <= top < len(rows) and left < len(rows[top]):
            for row in rows[top + 1 : bottom + 1]:
                if not is_blank(row):
                    row[left] = rows[top][left]


def _values(sheet: CalamineSheet, n_rows: int | None = None) -> list[list[Any]]:
    rows = sheet.to_python(skip_empty_area=False, nrows=n_rows)
    for row in rows:
        # One stray cell may lie below a great many empty rows, which are left without cells.
        row[:] = map(_value, row) if row.count("") < len(row) else ()
    return rows


def _value(cell: Any) -> Any:
    """Excel stores every number as a float, and shows whole ones without a point."""
    if isinstance(cell, float) and cell.is_integer() and abs(cell) <= LARGEST_EXACT_FLOAT:
        return int(cell)
    return None if cell == "" else cell
