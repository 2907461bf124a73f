"""CSV and TSV, through Python's strict reader: Arrow's lets an unclosed quote swallow rows."""

import csv
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain

import pyarrow as pa

from termwise.errors import InputError, OptionsNeeded
from termwise.tables.advice import missing_header
from termwise.tables.batches import CELL_SIZE, FileBatch
from termwise.tables.cells import UNTYPED, strings
from termwise.tables.header import WantedColumn, wanted_columns
from termwise.tables.readers.dialect import (
    NO_DELIMITER,
    Dialect,
    find_dialect,
    quotes_are_literal,
    readings,
)
from termwise.tables.readers.grid import NumberedRow, grid_batches
from termwise.tables.readers.streams import MAX_CHARACTERS, take_lines
from termwise.tables.source import Source


def read_delimited(
    name: str, lines: Iterator[str], source: Source, wanted: Sequence[WantedColumn], kind: str
) -> Iterator[FileBatch]:
    """Read a file of the `kind` "csv" or "tsv", or a "table" that only its content shows to be one."""
    head = take_lines(lines)
    dialect = find_dialect(head, wanted, source)
    if dialect is None:
        remark = " If each line is one text, pass --format lines." if kind == "table" else ""
        raise missing_header(name, readings(head, source), wanted, remark * (len(wanted) == 1))
    splitter = dialect.splitter
    if len(dialect.header) == 1 and source.delimiter is None:
        # Where the separator is ";", a spreadsheet leaves the commas of its one column unquoted.
        splitter = replace(splitter, delimiter="\t" if kind == "tsv" else NO_DELIMITER)
        if kind == "table" and source.no_header:
            splitter = replace(splitter, quotechar=source.quotechar or "")
    body = chain(head[dialect.last_line :], lines)
    parser = _Parser(name, replace(dialect, splitter=splitter))
    header_is_quoted = not source.no_header and head[dialect.first_line - 1].startswith('"')
    is_told = source.format == "csv" or source.quotechar is not None or source.escapechar
    if splitter.delimiter == "\t" and not (is_told or header_is_quoted):
        records = parser.guessing_quotes(body)
    else:
        records = parser.records(body, literal=False)
    place = f"{name}, line {dialect.first_line}"
    for batch in grid_batches(place, dialect.header, records, strings):
        yield replace(batch, table=_mark_untyped(batch.table, source))


def _mark_untyped(table: pa.Table, source: Source) -> pa.Table:
    """Texts and labels are text whatever they look like. Other columns may hold numbers."""
    names = table.column_names
    text = {name for column in wanted_columns(source, True) for name in column.among(names)}
    fields = [f if f.name in text else f.with_metadata(UNTYPED) for f in table.schema]
    return pa.Table.from_arrays(table.columns, schema=pa.schema(fields))


class _Parser:
    """Splits the lines below a header into rows of the header's width."""

    def __init__(self, name: str, dialect: Dialect) -> None:
        self.name = name
        self.dialect = dialect
        self.next_line = dialect.last_line + 1
        self.named_width = dialect.named_width
        self.first_width = 0

    def guessing_quotes(self, lines: Iterator[str]) -> Iterator[NumberedRow]:
        """Read tab-separated lines a block at a time, until one shows whether quotes are plain text."""
        block = take_lines(lines)
        while block:
            following = take_lines(lines)
            literal = quotes_are_literal(block, self.dialect, complete=not following)
            if literal is not None:
                yield from self.records(chain(block, following, lines), literal)
                return
            yield from self.records(block, literal=False)
            block = following

    def records(self, lines: Iterable[str], literal: bool) -> Iterator[NumberedRow]:
        """Yield the rows. If `literal`, a quote is a character like any other."""
        splitter = self.dialect.splitter
        splitter = replace(splitter, quotechar="") if literal else splitter
        reader = splitter.reader(lines, self.dialect.padded, strict=True)
        width = len(self.dialect.header)
        overhead = CELL_SIZE * width
        start = number = self.next_line
        try:
            for row in reader:
                joined = "".join(row)
                # With one column, a quoted empty field is how writers mark an empty text.
                if (not joined or joined.isspace()) and not (width == 1 == len(row)):
                    yield number, (), 0
                else:
                    self.first_width = self.first_width or len(row)
                    if len(row) != width:
                        row = self._fitted(row, number)
                    yield number, row, len(joined) + overhead
                number = start + reader.line_num
        except csv.Error as error:
            raise self._bad_quote(number, error) from None
        self.next_line = number

    def _fitted(self, row: list[str], number: int) -> list[str]:
        """Pad or cut a row if only trailing separators make its width differ, and otherwise refuse it."""
        width = len(self.dialect.header)
        if self.named_width <= len(row) < width:
            return row + [""] * (width - len(row))
        if width < len(row) == self.first_width and not "".join(row[width:]).strip():
            return row[:width]
        splitter = self.dialect.splitter
        cause = (
            f"{self.name}, line {number}: the row has {len(row):,} field{'s' * (len(row) != 1)}, "
            f"but {'most rows have' if splitter.no_header else 'the header has'} {width:,}."
        )
        if splitter.quotechar != "'" and any(field.startswith("'") for field in row):
            raise OptionsNeeded(f"{cause} It seems to use single quotes.", ["--quotechar", "'"])
        if splitter.escapechar is None and any(field.endswith("\\") for field in row):
            raise OptionsNeeded(f"{cause} It seems to use backslashes.", ["--escapechar", "\\"])
        if len(row) > width:
            remedy = "Put double quotes around a field that holds the separator"
        else:
            remedy = "Add the missing fields, put double quotes around a field with a line break"
        raise InputError(f"{cause} {remedy}, or check --delimiter and --quotechar.")

    def _bad_quote(self, number: int, error: csv.Error) -> InputError:
        if "field limit" in str(error):
            cause = f"a quote is not closed within the {MAX_CHARACTERS:,} characters of a field"
        elif "end of data" in str(error):
            cause = "a quote is never closed"
        else:
            cause = "a quote is not closed, or text follows the closing quote"
        return InputError(
            f"{self.name}, line {number}: {cause}. "
            'Put quotes around the whole field, and write each quote inside it twice (""). If the '
            'file has \\" for a quote, pass --escapechar with a backslash; if its quotes are plain '
            "text, pass --quotechar none."
        )
