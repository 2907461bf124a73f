"""Which files of a folder are inputs. Readers read them, and writers must not overwrite them."""

import os
from collections.abc import Collection, Iterator
from pathlib import Path

from termwise.tables.source import extension, unreadable

RESULTS = (".termwise", ".html", ".npz", ".svm")
SYSTEM_FILES = {"thumbs.db", "desktop.ini", "__macosx"}


def is_hidden(name: str) -> bool:
    return name.startswith(".") or name.lower() in SYSTEM_FILES


def has_subfolders(folder: Path) -> bool:
    return any(entry.is_dir() for entry in _entries(folder))


def inputs_in(folder: Path, passed_over: Collection[str]) -> Iterator[Path]:
    """Yield a folder's files, except those with these extensions that lie beside its subfolders."""
    has_classes = has_subfolders(folder)
    for path in files_in(folder):
        if not (has_classes and path.parent == folder and extension(path) in passed_over):
            yield path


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
    return [folder / name for name in names if not is_hidden(name)]
