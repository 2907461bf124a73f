"""Which files of a folder are inputs. Readers read them, and writers must not overwrite them."""

import os
from collections.abc import Iterator
from pathlib import Path

from termwise.tables.source import EXTENSIONS, extension, unreadable

RESULTS = (".termwise", ".html", ".npz", ".svm")
SYSTEM_FILES = {"thumbs.db", "desktop.ini", "__macosx"}


def is_beside_classes(path: Path, folder: Path) -> bool:
    """Say whether a file is an index or an earlier result that lies next to the classes' folders."""
    is_result = path.parent == folder and extension(path) in (*EXTENSIONS, *RESULTS)
    return is_result and any(entry.is_dir() for entry in _entries(folder))


def files_in(folder: Path, above: frozenset[Path] = frozenset()) -> Iterator[Path]:
    """Every file below a folder that is not hidden, in order of name, through links."""
    real = folder.resolve()
    if real in above:
        return
    for entry in _entries(folder):
        if entry.is_dir():
            yield from files_in(entry, above | {real})
        elif entry.is_file() or not entry.exists():
            # A broken link is a lost text, which reading will report.
            yield entry


def _entries(folder: Path) -> list[Path]:
    try:
        names = sorted(os.listdir(folder))
    except OSError as error:
        raise unreadable(str(folder), error) from None
    return [folder / name for name in names if name[0] != "." and name.lower() not in SYSTEM_FILES]
