"""Writing CSV, TSV and JSON Lines."""

import csv
import re
import sys
from collections.abc import Callable, Iterable, Sequence
from types import SimpleNamespace

import pyarrow as pa

from termwise.errors import CONTROL, visible
from termwise.tables.cells import text_column, to_json, values_of
from termwise.tables.header import check_names
from termwise.tables.schemas import under_header

# What starts a formula in some spreadsheet, which may first trim the cell.
FORMULA = re.compile(r"[\t\r]|[\s\0]*+[=+\-@＝＋－＠]")
SIGNED_NUMBER = re.compile(r" *[+-](?:[0-9][0-9.,]*+|\.[0-9]+)(?:[eE][+-]?[0-9]+)?%? *")


def defused(cell: str) -> str:
    """Put an apostrophe before text that a spreadsheet would run.

    >>> [defused(cell) for cell in ("=1+1", "-5", "-5+A1")]
    ["'=1+1", '-5', "'-5+A1"]
    """
    return "'" + cell if FORMULA.match(cell) and not SIGNED_NUMBER.fullmatch(cell) else cell


def escaped_json(text: str) -> str:
    """Escape what is legal inside a JSON string, but a terminal would obey or take for a line end."""
    return CONTROL.sub(lambda hit: hit[0] if hit[0] == "\n" else f"\\u{ord(hit[0]):04x}", text)


def write_to_console(text: str) -> None:
    """Write UTF-8 to standard output, whatever the locale says."""
    if not hasattr(sys.stdout, "buffer"):
        sys.stdout.write(text)
        return
    sys.stdout.flush()
    data = memoryview(text.encode())
    while data:
        # An unbuffered standard output may take only part of a write.
        data = data[sys.stdout.buffer.write(data) :]
    sys.stdout.buffer.flush()


class DelimitedWriter:
    def __init__(
        self,
        name: str,
        emit: Callable[[str], None],
        delimiter: str,
        line_end: str,
        terminal: bool = False,
    ) -> None:
        self._name = name
        self._emit = emit
        self._delimiter = delimiter
        self._line_end = line_end
        self._terminal = terminal
        self._header: list[str] | None = None

    def write(self, table: pa.Table) -> None:
        table = under_header(self._name, table, self._header or table.column_names)
        if self._header is None:
            self._header = table.column_names
            self._write_rows([list(map(defused, self._header))])
        columns = [
            [defused(cell) if cell else "" for cell in text_column(column).to_pylist()]
            for column in table.columns
        ]
        self._write_rows(zip(*columns, strict=True))

    def _write_rows(self, rows: Iterable[Sequence[str]]) -> None:
        lines: list[str] = []
        # The writer quotes a lone CR only while its own line end is CRLF.
        csv.writer(SimpleNamespace(write=lines.append), delimiter=self._delimiter).writerows(rows)
        text = "".join(line[:-2] + self._line_end for line in lines)
        self._emit(visible(text, keep="\n\t") if self._terminal else text)


class JsonLinesWriter:
    def __init__(self, name: str, emit: Callable[[str], None]) -> None:
        self._name = name
        self._emit = emit

    def write(self, table: pa.Table) -> None:
        check_names(self._name, table.column_names)
        columns = [
            [f"{key}: {to_json(value)}" for value in values_of(column)]
            for key, column in zip(map(to_json, table.column_names), table.columns, strict=True)
        ]
        text = "".join(f"{{{', '.join(row)}}}\n" for row in zip(*columns, strict=True))
        self._emit(escaped_json(text))
