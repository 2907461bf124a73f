"""Writing CSV, TSV and JSON Lines."""

import csv
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from types import SimpleNamespace

import pyarrow as pa

from termwise.console import escaped_json
from termwise.errors import escape_controls
from termwise.tables.cells import escape_formula, text_column, to_json, values_of
from termwise.tables.header import check_names
from termwise.tables.schemas import under_header

_ROWS_AT_ONCE = 4096
"""As Python strings, a whole batch would take tens of megabytes more."""


@dataclass
class DelimitedWriter:
    """Writes CSV or TSV through `emit`. The first batch decides the header."""

    name: str
    emit: Callable[[str], object]
    delimiter: str
    line_end: str
    to_terminal: bool = False
    _header: list[str] | None = None

    def write(self, table: pa.Table) -> None:
        table = under_header(self.name, table, self._header or table.column_names)
        if self._header is None:
            self._header = table.column_names
            self._write_rows([list(map(escape_formula, self._header))])
        for part in table.to_batches(_ROWS_AT_ONCE):
            columns = [
                [escape_formula(cell) if cell else "" for cell in text_column(column).to_pylist()]
                for column in part.columns
            ]
            self._write_rows(zip(*columns, strict=True))

    def _write_rows(self, rows: Iterable[Sequence[str]]) -> None:
        lines: list[str] = []
        # The writer quotes a lone CR only while its own line end is CRLF.
        csv.writer(SimpleNamespace(write=lines.append), delimiter=self.delimiter).writerows(rows)
        text = "".join(line[:-2] + self.line_end for line in lines)
        self.emit(escape_controls(text, keep="\n\t") if self.to_terminal else text)


@dataclass
class JsonLinesWriter:
    """Writes an object a line through `emit`."""

    name: str
    emit: Callable[[str], object]

    def write(self, table: pa.Table) -> None:
        check_names(self.name, table.column_names)
        columns = [
            [f"{key}: {to_json(value)}" for value in values_of(column)]
            for key, column in zip(map(to_json, table.column_names), table.columns, strict=True)
        ]
        text = "".join(f"{{{', '.join(row)}}}\n" for row in zip(*columns, strict=True))
        self.emit(escaped_json(text))
