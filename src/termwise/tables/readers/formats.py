"""Which reader a file gets: by --format, by extension, or else by how it begins."""

import io
import os
import re
import shutil
import tempfile
from collections.abc import Generator, Iterator, Sequence
from contextlib import closing, contextmanager
from itertools import chain
from typing import IO

from termwise.errors import InputError
from termwise.tables.batches import FileBatch
from termwise.tables.header import HEADER_ROWS, WantedColumn
from termwise.tables.readers.delimited import read_delimited
from termwise.tables.readers.dialect import find_dialect, looks_like_table
from termwise.tables.readers.folders import read_folder
from termwise.tables.readers.jsonl import read_jsonl
from termwise.tables.readers.lines import LABEL, LABEL_PREFIX, read_fasttext, read_plain
from termwise.tables.readers.streams import open_bytes, read_lines, take_lines
from termwise.tables.source import EXTENSIONS, STANDARD_STREAM, Source, display_name, extension

MAGIC = {b"PAR1\x15": "parquet", b"PK\x03\x04": "xlsx", b"\xd0\xcf\x11\xe0": "xlsx"}
JSON_START = re.compile(r'\s*(?:\[\s*)?\{\s*"')
FASTTEXT_START = re.compile(rf"\s*{LABEL_PREFIX}[^\s,;]")


def read_batches(
    path: str, source: Source, wanted: Sequence[WantedColumn]
) -> Generator[FileBatch, None, None]:
    """Read one file, one folder or standard input."""
    if path != STANDARD_STREAM and os.path.isdir(path):
        yield from read_folder(path, source)
        return
    name = display_name(path)
    with open_bytes(path) as stream:
        start = stream.peek(8)
        by_magic = next((kind for magic, kind in MAGIC.items() if start.startswith(magic)), None)
        kind = source.format or by_magic or EXTENSIONS.get(extension(path))
        if kind == "parquet":
            from termwise.tables.readers.parquet import read_parquet

            with _seekable(stream) as file:
                yield from read_parquet(name, file, wanted)
        elif kind == "xlsx":
            from termwise.tables.readers.workbook import read_workbook

            with _seekable(stream) as file:
                yield from read_workbook(name, file, source.sheet, wanted)
        else:
            with closing(read_lines(stream, name, source)) as lines:
                yield from _read_text(path, lines, kind, source, wanted)


def _read_text(
    path: str,
    lines: Iterator[str],
    kind: str | None,
    source: Source,
    wanted: Sequence[WantedColumn],
) -> Iterator[FileBatch]:
    name = display_name(path)
    head = take_lines(lines)
    if not head:
        raise InputError(f"{name} is empty: check the path, or export it again.")
    lines = chain(head, lines)
    kind = source.format or _recognise(path, head, kind, source, wanted)
    if kind == "jsonl":
        return read_jsonl(name, lines)
    if kind == "fasttext":
        return read_fasttext(lines, source)
    if kind != "lines":
        return read_delimited(name, lines, source, wanted, tsv=kind == "tsv")
    if len(wanted) > 1:
        raise InputError(
            f'{name} has one text a line, so no column "{wanted[1].name}". Add a header row that '
            f"names the columns, start each line with {LABEL_PREFIX}NAME, or name its --format."
        )
    return read_plain(lines, source)


def _recognise(
    path: str,
    head: list[str],
    by_extension: str | None,
    source: Source,
    wanted: Sequence[WantedColumn],
) -> str:
    """Tell a text file's format from its first lines and its extension."""
    filled = [line for line in head[:HEADER_ROWS] if not line.isspace()] or [""]
    if FASTTEXT_START.match(filled[0]):
        return "fasttext"
    if by_extension:
        return by_extension
    if JSON_START.match("".join(filled[:3])):
        return "jsonl"
    dialect = find_dialect(head, wanted, source.delimiter) or find_dialect(head, wanted[:1], None)
    if dialect and len(dialect.header) > 1:
        # In prose, the word "text" can stand between two commas.
        if dialect.first_line == 1 or not dialect.padded:
            return "csv"
    elif dialect and dialect.first_line == 1 and extension(path) != ".txt":
        return "csv"
    if 2 * sum(1 for line in filled if LABEL.search(line)) >= len(filled):
        return "fasttext"
    return "csv" if source.delimiter or looks_like_table(head) else "lines"


@contextmanager
def _seekable(stream: io.BufferedReader) -> Iterator[IO[bytes]]:
    """Parquet and xlsx keep their index at the end, so a pipe is copied to disk first."""
    if isinstance(stream, io.BufferedReader) and stream.seekable():
        yield stream
        return
    with tempfile.TemporaryFile() as copy:
        shutil.copyfileobj(stream, copy)
        copy.seek(0)
        yield copy
