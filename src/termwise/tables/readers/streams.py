"""From a path to bytes, and from bytes to lines. A line holds at most `MAX_CHARACTERS`."""

import gzip
import io
import sys
import zlib
from collections.abc import Generator, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any, cast

from termwise.batching import take_batch
from termwise.errors import InputError
from termwise.tables.source import STANDARD_STREAM, Source, display_name, unreadable

MAX_CHARACTERS = 64_000_000
LOOK_AHEAD = 1_000_000
GZIP_MAGIC = b"\x1f\x8b"


@contextmanager
def open_bytes(path: str) -> Iterator[io.BufferedReader]:
    """Open a file or standard input, unzipped. Failures to open or read become `InputError`."""
    name = display_name(path)
    stream: Any
    try:
        with ExitStack() as stack:
            if path == STANDARD_STREAM:
                stream = io.BufferedReader(cast(io.RawIOBase, sys.stdin.buffer))
                stack.callback(stream.detach)
            else:
                stream = stack.enter_context(open(path, "rb", buffering=1 << 16))
            yield stack.enter_context(gunzipped(name, stream))
    except OSError as error:
        raise unreadable(name, error) from None


@contextmanager
def gunzipped(name: str, stream: io.BufferedReader) -> Iterator[io.BufferedReader]:
    """Yield a stream's bytes, decompressed if they are gzip."""
    if not stream.peek(2).startswith(GZIP_MAGIC):
        yield stream
        return
    try:
        with gzip.GzipFile(fileobj=stream) as file:
            yield cast(io.BufferedReader, file)
    except (gzip.BadGzipFile, zlib.error, EOFError) as error:
        raise InputError(f"{name} is a damaged gzip file ({error}): copy it again.") from None


def read_lines(
    stream: io.BufferedReader, name: str, source: Source, limit: int | None = None
) -> Generator[str, None, None]:
    """Yield each line with its line end as written. A byte-order mark is not text."""
    text = io.TextIOWrapper(stream, source.encoding, source.decode_error, newline="")
    number, limit = 1, limit or MAX_CHARACTERS
    try:
        line = text.readline(limit + 2).removeprefix("\ufeff")
        while line:
            if len(line) > limit:
                raise InputError(
                    f"{name}, line {number}: the line has more than {limit:,} "
                    "characters. Split it, or check --format and --encoding."
                )
            yield line
            number += 1
            line = text.readline(limit + 2)
    except UnicodeError as error:
        if isinstance(error, UnicodeDecodeError):
            # The decoder works a block ahead of the lines that it has handed out.
            before = error.object[: error.start]
            number += max(before.count(b"\n"), before.count(b"\r"))
        raise InputError(
            f"{name}, line {number}: the bytes are not valid {source.encoding}. Name the file's "
            "encoding with --encoding (such as utf-16, cp1252 or gb18030), "
            "or pass over bad bytes with --decode-error replace."
        ) from None
    finally:
        if not stream.closed:
            text.detach()


def take_lines(lines: Iterator[str]) -> list[str]:
    """The next lines, about `LOOK_AHEAD` characters of them."""
    return take_batch(lines, len, LOOK_AHEAD)
