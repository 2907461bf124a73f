"""Zip archives: a workbook, or a download with one file of rows in it."""

import io
import lzma
import re
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO, Any

from termwise.errors import InputError, OptionsNeeded, join_names
from termwise.tables.folder_walk import is_hidden
from termwise.tables.source import extension

_WORKBOOK_PARTS = {"[Content_Types].xml", "mimetype", "xl/workbook.xml", "META-INF/manifest.xml"}
_ABOUT = re.compile(r"(readme|licen[cs]e|citation)(\.\w+)?", re.IGNORECASE)
_DAMAGE = (
    zipfile.BadZipFile,
    zlib.error,
    lzma.LZMAError,
    EOFError,
    NotImplementedError,
    UnicodeDecodeError,  # In a file's name.
)


@contextmanager
def open_member(
    name: str, file: IO[bytes], member: str | None
) -> Iterator[tuple[str, io.BufferedReader] | None]:
    """Yield the name and the bytes of the file that holds the rows, or None for a sound workbook."""
    try:
        with zipfile.ZipFile(file) as archive:
            if any(entry.flag_bits & 1 for entry in archive.infolist()):
                raise InputError(f"{name} has a password: unpack it first.")
            if _WORKBOOK_PARTS.intersection(archive.namelist()):
                # calamine checks no sums, and would read altered text.
                if damaged := archive.testzip():
                    raise zipfile.BadZipFile(f"{damaged} fails its checksum")
                yield None
                return
            entry = _chosen(name, archive, member)
            stream: Any = archive.open(entry)
            with io.BufferedReader(stream, 1 << 16) as buffered:
                yield entry.filename, buffered
    except _DAMAGE as error:
        raise InputError(
            f"{name} is not a readable Excel workbook or zip archive ({error}). "
            "Copy it again, or unpack it first."
        ) from None


def is_named(path: str, member: str | None) -> bool:
    """Say whether `member` is a file's path in an archive, or the last parts of that."""
    return member is not None and f"/{path}".endswith(f"/{member}")


def _chosen(name: str, archive: zipfile.ZipFile, member: str | None) -> zipfile.ZipInfo:
    """Take the named file, or else the only one with data."""
    files = {
        entry.filename: entry
        for entry in archive.infolist()
        if entry.filename.rpartition("/")[2]
        and not any(is_hidden(part) for part in entry.filename.removeprefix("./").split("/"))
    }
    if member in files:
        return files[member]
    data = [path for path in files if not _ABOUT.fullmatch(path.rpartition("/")[2])]
    named = [path for path in files if is_named(path, member)]
    found = named or data
    # The name may be meant for something inside the only file.
    if len(found) == 1 and (named or member is None or extension(found[0]) in (".json", ".zip")):
        return files[found[0]]
    if not found:
        raise InputError(f"{name} holds no file of rows: check the path.")
    likeliest = max(found, key=lambda path: ("train" in path.lower(), files[path].file_size))
    raise OptionsNeeded(
        f"{name} holds {join_names(found)}: name one with --member, or unpack it first.",
        ["--member", likeliest],
    )
