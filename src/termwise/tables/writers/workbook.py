"""Writing xlsx, a row at a time. What Excel cannot hold is refused, never cut short."""

import datetime as dt
import math
import re
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from decimal import Decimal
from pathlib import Path
from typing import Any

import pyarrow as pa
import xlsxwriter
from xlsxwriter.exceptions import FileCreateError

from termwise.errors import InputError, join_names
from termwise.tables.cells import UNTYPED, to_text, values_of
from termwise.tables.schemas import under_header

MAX_ROWS = 1_048_576
MAX_CELL = 32_767
MAX_DIGITS = 15
# A leading zero marks a code, not a quantity.
NUMBER = re.compile(r"([+-]?)(?:0|[1-9][0-9]*)(?:\.([0-9]+))?")
TIME_FORMATS = {
    dt.date: "yyyy-mm-dd",
    dt.datetime: "yyyy-mm-dd hh:mm:ss",
    dt.time: "hh:mm:ss",
    dt.timedelta: "[h]:mm:ss",
}
OTHER_FORMATS = "Write .csv, .jsonl or .parquet instead."


class WorkbookWriter:
    def __init__(self, name: str, book: xlsxwriter.Workbook) -> None:
        self._name = name
        self._book = book
        self._sheet = book.add_worksheet()
        self._styles: dict[str, Any] = {}
        self._header: list[str] = []
        self._row = 0

    def write(self, table: pa.Table) -> None:
        table = under_header(self._name, table, self._header or table.column_names)
        if not self._header:
            self._write_header(table.column_names)
        if self._row + table.num_rows >= MAX_ROWS:
            raise InputError(
                f"{self._name}: an Excel sheet holds at most {MAX_ROWS:,} rows. {OTHER_FORMATS}"
            )
        writers = [
            self._write_untyped if field.metadata == UNTYPED else self._write_value
            for field in table.schema
        ]
        for row in zip(*map(values_of, table.columns), strict=True):
            self._row += 1
            for column, value in enumerate(row):
                if value is not None:
                    writers[column](column, value)

    def _write_header(self, names: list[str]) -> None:
        self._header = names
        self._sheet.freeze_panes(1, 0)
        self._sheet.set_column(0, len(names) - 1, 20)
        self._sheet.set_row(0, None, self._book.add_format({"bold": True}))
        for column, name in enumerate(names):
            self._write_text(column, name)

    def _write_untyped(self, column: int, value: Any) -> None:
        """A number from a CSV file becomes a number that shows as it was written."""
        number = NUMBER.fullmatch(value) if isinstance(value, str) else None
        if number is None or sum(map(str.isdigit, value)) > MAX_DIGITS:
            self._write_value(column, value)
            return
        shape = "+" * (number[1] == "+") + "0" + ("." + "0" * len(number[2]) if number[2] else "")
        self._sheet.write_number(self._row, column, float(value), self._style(shape))

    def _write_value(self, column: int, value: Any) -> None:
        if isinstance(value, bool):
            self._sheet.write_boolean(self._row, column, value)
        elif _is_excel_number(value):
            self._sheet.write_number(self._row, column, float(value))
        elif shape := _time_format(value):
            self._sheet.write_datetime(self._row, column, value, self._style(shape))
        elif text := to_text(value):
            self._write_text(column, text)

    def _write_text(self, column: int, text: str) -> None:
        # Excel counts UTF-16 units, of which an emoji has two.
        if len(text) > MAX_CELL // 2 and len(text.encode("utf-16-le")) // 2 > MAX_CELL:
            raise InputError(
                f'{self._name}, row {self._row + 1}: column "{join_names([self._header[column]])}" '
                f"has more than the {MAX_CELL:,} characters of an Excel cell. {OTHER_FORMATS}"
            )
        if text.startswith("<r>") and text.endswith("</r>"):
            # XlsxWriter takes such a string for its own markup, and copies it in unescaped.
            self._sheet.write_rich_string(self._row, column, text[0], text[1], text[2:])
        else:
            self._sheet.write_string(self._row, column, text)

    def _style(self, number_format: str) -> Any:
        if number_format not in self._styles:
            self._styles[number_format] = self._book.add_format({"num_format": number_format})
        return self._styles[number_format]


def _is_excel_number(value: Any) -> bool:
    """Say whether Excel can hold a value as a number.

    It would round a longer integer, which is an identifier more often than not.
    """
    if isinstance(value, float):
        return math.isfinite(value)
    return isinstance(value, int | Decimal) and abs(value) < 10**MAX_DIGITS


def _time_format(value: Any) -> str | None:
    """Return a date's or time's number format, or None if it has a time zone or is before 1900."""
    if getattr(value, "tzinfo", None) or getattr(value, "year", 1900) < 1900:
        return None
    return next((TIME_FORMATS[kind] for kind in type(value).__mro__ if kind in TIME_FORMATS), None)


@contextmanager
def workbook_writer(name: str, path: Path) -> Iterator[WorkbookWriter]:
    with tempfile.TemporaryDirectory(prefix=".termwise-", dir=path.parent) as folder:
        options = {"constant_memory": True, "tmpdir": folder, "use_zip64": True}
        book = xlsxwriter.Workbook(path, options)
        try:
            yield WorkbookWriter(name, book)
            book.close()
        except FileCreateError as error:
            raise error.args[0] from None
        finally:
            for sheet in book.worksheets():
                sheet.row_data_fh.close()
