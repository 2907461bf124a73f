"""Which reader a file gets: by --format, by extension, or else by how it begins."""

import io
import os
import re
import shutil
import stat
import tempfile
from collections.abc import Generator, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from dataclasses import replace
from itertools import chain, islice
from typing import IO

from termwise.errors import InputError, OptionsNeeded
from termwise.tables.advice import SAMPLE_ROWS, repeats
from termwise.tables.batches import FileBatch
from termwise.tables.header import HEADER_ROWS, WantedColumn
from termwise.tables.readers.delimited import read_delimited
from termwise.tables.readers.dialect import find_dialect, looks_like_table
from termwise.tables.readers.folders import read_folder
from termwise.tables.readers.json_document import MAX_DOCUMENT, is_json_lines, read_json
from termwise.tables.readers.jsonl import read_jsonl
from termwise.tables.readers.lines import LABEL, LABEL_PREFIX, read_fasttext, read_plain
from termwise.tables.readers.streams import gunzipped, open_bytes, read_lines, take_lines
from termwise.tables.source import EXTENSIONS, STANDARD_STREAM, Source, display_name, extension

MAGIC = {
    b"PAR1\x15": "parquet",
    b"PK\x03\x04": "zip",
    b"PK\x05\x06": "zip",
    b"\xd0\xcf\x11\xe0": "xlsx",
}
# bzip2, xz, Zstandard, 7-Zip, RAR and tar.
PACKED = re.compile(
    rb"BZh\d1AY&SY|\xfd7zXZ\0|\x28\xb5\x2f\xfd|7z\xbc\xaf|Rar!\x1a|.{257}ustar(?:\0|  \0)",
    re.DOTALL,
)
MOST_NESTED_ARCHIVES = 2
JSON_START = re.compile(r'\s*(?:\[\s*)?\{\s*"')
FASTTEXT_START = re.compile(rf"\s*{LABEL_PREFIX}[^\s,;]")


def read_batches(
    path: str, source: Source, wanted: Sequence[WantedColumn]
) -> Generator[FileBatch, None, None]:
    """Read one file, one folder or standard input."""
    if path != STANDARD_STREAM and os.path.isdir(path):
        yield from read_folder(path, source)
        return
    with open_bytes(path) as stream:
        yield from _read_stream(display_name(path), extension(path), stream, source, wanted)


def _read_stream(
    name: str,
    suffix: str,
    stream: io.BufferedReader,
    source: Source,
    wanted: Sequence[WantedColumn],
    depth: int = 0,
) -> Iterator[FileBatch]:
    start = stream.peek(512)
    if not start:
        raise InputError(f"{name} is empty: check the path, or export it again.")
    by_magic = next((kind for magic, kind in MAGIC.items() if start.startswith(magic)), None)
    told = source.format and EXTENSIONS.get(f".{source.format}", source.format)
    kind = told or by_magic or EXTENSIONS.get(suffix)
    if PACKED.match(start) or (by_magic == "zip" and depth == MOST_NESTED_ARCHIVES):
        raise InputError(f"{name} is packed in a way that termwise does not read: unpack it first.")
    if by_magic == "zip":
        from termwise.tables.readers.archive import is_named, open_member

        with _seekable(stream) as file, open_member(name, file, source.member) as member:
            if member is None:
                file.seek(0)
                yield from _read_workbook(name, file, source, wanted)
                return
            path, packed = member
            if is_named(path, source.member):
                source = replace(source, member=None)
            name = f"{path} in {name}"
            with gunzipped(name, packed) as inner:
                yield from _read_stream(name, extension(path), inner, source, wanted, depth + 1)
    elif kind == "parquet":
        from termwise.tables.readers.parquet import read_parquet

        with _seekable(stream) as file:
            yield from read_parquet(name, file, source, wanted)
    elif kind == "xlsx":
        with _seekable(stream) as file:
            yield from _read_workbook(name, file, source, wanted)
    else:
        limit = MAX_DOCUMENT if kind == "json" else None
        with closing(read_lines(stream, name, source, limit)) as lines:
            yield from _read_text(name, suffix, lines, source, wanted)


def _read_workbook(
    name: str, file: IO[bytes], source: Source, wanted: Sequence[WantedColumn]
) -> Iterator[FileBatch]:
    from termwise.tables.readers.workbook import read_workbook

    return read_workbook(name, file, source, wanted)


def _read_text(
    name: str, suffix: str, lines: Iterator[str], source: Source, wanted: Sequence[WantedColumn]
) -> Iterator[FileBatch]:
    head = take_lines(lines) or ["\n"]  # There may be only a byte-order mark.
    head += islice(lines, 2)  # One line alone may fill the look-ahead.
    lines = chain(head, lines)
    filled = list(islice((line for line in head if not line.isspace()), SAMPLE_ROWS)) or [""]
    kind = source.format or _recognise(suffix, head, filled[:HEADER_ROWS], source, wanted)
    if kind in ("json", "jsonl"):
        return (
            read_jsonl(name, lines)
            if is_json_lines(filled)
            else read_json(name, lines, source, wanted)
        )
    if kind == "fasttext":
        return read_fasttext(lines, source)
    if kind != "lines":
        return read_delimited(name, lines, source, wanted, kind)
    if len(wanted) > 1:
        raise _only_texts(name, filled, wanted)
    return read_plain(lines, source)


def _only_texts(name: str, lines: list[str], wanted: Sequence[WantedColumn]) -> InputError:
    cause = (
        f'{name} has one text a line, so no column "{wanted[1].name}". If it is a table, name its '
        f"--delimiter, with --no-header if it has none. Or start each line with {LABEL_PREFIX}NAME."
    )
    if wanted[1].option == "--label" and repeats([line.partition(" ")[0] for line in lines]):
        options = ["--no-header", "--delimiter", "space", "--label", "1", "--text", "2"]
        return OptionsNeeded(f"{cause} Is the first word the label?", options)
    return InputError(cause)


def _recognise(
    suffix: str,
    head: list[str],
    filled: list[str],
    source: Source,
    wanted: Sequence[WantedColumn],
) -> str:
    """Tell a text file's format from its extension and first lines. `filled` has no blank ones."""
    if FASTTEXT_START.match(filled[0]):
        return "fasttext"
    if suffix in EXTENSIONS:
        return EXTENSIONS[suffix]
    if JSON_START.match("".join(filled[:3])):
        return "json"
    if source.no_header:
        return "table"
    usual = Source(source.paths)
    dialect = find_dialect(head, wanted, source) or find_dialect(head, wanted[:1], usual)
    if dialect and len(dialect.header) > 1:
        # In prose, the word "text" can stand between two commas.
        if dialect.first_line == 1 or not dialect.padded:
            return "table"
    elif dialect and dialect.first_line == 1 and suffix != ".txt":
        return "table"
    if 2 * sum(1 for line in filled if LABEL.search(line)) >= len(filled):
        return "fasttext"
    return "table" if source.delimiter or looks_like_table(head) else "lines"


@contextmanager
def _seekable(stream: io.BufferedReader) -> Iterator[IO[bytes]]:
    """Parquet and zip keep their index at the end, so all but a plain file is copied to disk first.

    `seekable` cannot tell: a pipe on Windows claims to be.
    """
    is_file = False
    with suppress(OSError):  # A stream in memory, or in an archive, has no descriptor.
        is_file = isinstance(stream, io.BufferedReader) and stat.S_ISREG(
            os.fstat(stream.fileno()).st_mode
        )
    if is_file:
        yield stream
        return
    with tempfile.TemporaryFile() as copy:
        shutil.copyfileobj(stream, copy)
        copy.seek(0)
        yield copy
