"""Which writer an output gets."""

import gzip
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any, Protocol

import pyarrow as pa

from termwise.console import write_to_console
from termwise.errors import InputError
from termwise.tables.source import EXTENSIONS, STANDARD_STREAM, Location, extension
from termwise.tables.writers.atomic import Inputs, atomic_output
from termwise.tables.writers.text import DelimitedWriter, JsonLinesWriter

JSON_STREAM = "-.jsonl"
"""The path that means JSON Lines on standard output."""

TEXT_OUTPUTS = (".csv", ".tsv", ".jsonl", ".ndjson")
BINARY_OUTPUTS = (".parquet", ".xlsx")


class Writer(Protocol):
    def write(self, table: pa.Table) -> None:
        """Append a batch of rows. Its columns are matched to earlier batches' by name."""


@contextmanager
def open_writer(path: Location | None, inputs: Inputs = ()) -> Iterator[Writer]:
    """Open an output for batches of rows, as a context manager.

    A file appears only when the block succeeds. Text that a spreadsheet would run as a formula is
    written so that it stays text.

    Parameters
    ----------
    path : str, path or None
        Its extension gives the format: .csv, .tsv or .jsonl, each with .gz or without, .parquet or
        .xlsx. None and "-" mean CSV on standard output.
    inputs : sequence of str or path, default=()
        Files and folders that the output must not overwrite.

    Yields
    ------
    writer : Writer
        Its `write(table)` appends a `pyarrow.Table`. Columns are matched to earlier ones by name.

    Examples
    --------
    >>> import pyarrow as pa
    >>> from pathlib import Path
    >>> with open_writer("labels.jsonl") as writer:
    ...     writer.write(pa.table({"label": ["billing"]}))
    >>> Path("labels.jsonl").read_text()
    '{"label": "billing"}\\n'
    """
    if path is None or str(path) == STANDARD_STREAM:
        yield DelimitedWriter("standard output", write_to_console, ",", "\n", sys.stdout.isatty())
        return
    if path == JSON_STREAM:
        yield JsonLinesWriter("standard output", write_to_console)
        return
    name, suffix = str(path), extension(path)
    zipped = name.lower().endswith(".gz")
    with atomic_output(path, inputs) as temporary, ExitStack() as stack:
        if suffix not in TEXT_OUTPUTS and (zipped or suffix not in BINARY_OUTPUTS):
            raise InputError(
                f"{name} has no extension that can be written: "
                "end it in .csv, .tsv, .jsonl, .parquet or .xlsx."
            )
        kind = EXTENSIONS[suffix]
        if kind == "parquet":
            from termwise.tables.writers.parquet import parquet_writer

            yield stack.enter_context(parquet_writer(name, temporary))
        elif kind == "xlsx":
            from termwise.tables.writers.workbook import workbook_writer

            yield stack.enter_context(workbook_writer(name, temporary))
        else:
            file: Any = stack.enter_context(temporary.open("wb"))
            if zipped:
                file = stack.enter_context(gzip.GzipFile("", "wb", 6, file, mtime=0))

            def emit(text: str) -> None:
                file.write(text.encode())

            if kind == "jsonl":
                yield JsonLinesWriter(name, emit)
            else:
                # Without a byte-order mark, Excel reads the file in the local code page.
                emit("\ufeff")
                yield DelimitedWriter(name, emit, "\t" if kind == "tsv" else ",", "\r\n")
