"""What to read, and how: the options that every reader shares."""

import io
import os
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import PurePath

from termwise.errors import InputError, join_names
from termwise.tables.cells import SURROGATE

Location = str | os.PathLike[str]

STANDARD_STREAM = "-"
FORMATS = ("csv", "tsv", "jsonl", "parquet", "xlsx", "lines", "fasttext")
EXTENSIONS = {
    ".csv": "csv",
    ".tsv": "tsv",
    ".tab": "tsv",
    ".jsonl": "jsonl",
    ".ndjson": "jsonl",
    ".json": "jsonl",
    ".parquet": "parquet",
    ".pq": "parquet",
    ".xlsx": "xlsx",
    ".xlsm": "xlsx",
    ".xls": "xlsx",
    ".ods": "xlsx",
}


@dataclass(frozen=True)
class Source:
    """What to read: the files, the columns to take from them, and how they are written.

    Column names match in any case, and with spaces or underscores. The fields are the command line's
    options for reading, and error messages name them as such.

    Parameters
    ----------
    paths : str, path or sequence of them
        Files, folders that hold a folder of texts for each class, or "-" for standard input.
    text : str or sequence of str, default=("text",)
        The columns that hold text.
    label : str, default="label"
        The column that holds labels. The default also finds a column named "labels".
    group : str or None, default=None
        A column whose equal values keep rows in one fold.
    label_sep : str or None, default=None
        What separates several labels in one cell. With None, a cell of text is one label.
    encoding : str, default="utf-8"
        The encoding of text files.
    decode_error : {"strict", "replace", "ignore"}, default="strict"
        Whether bytes that are not valid in that encoding raise, become U+FFFD, or are dropped.
    format : {"csv", "tsv", "jsonl", "parquet", "xlsx", "lines", "fasttext"} or None, default=None
        None tells each file's format by its extension and its first bytes.
    sheet : str or None, default=None
        The sheet of a workbook. None takes the one visible sheet that has the columns.
    delimiter : str or None, default=None
        The character that separates fields, or "tab". None takes the one under which the header has
        the wanted columns.

    Examples
    --------
    >>> Source("reviews.csv", text="review").text
    ('review',)
    """

    paths: Sequence[Location] | Location
    text: Sequence[str] = ("text",)
    label: str = "label"
    group: str | None = None
    label_sep: str | None = None
    encoding: str = "utf-8"
    decode_error: str = "strict"
    format: str | None = None
    sheet: str | None = None
    delimiter: str | None = None

    def __post_init__(self) -> None:
        text = [self.text] if isinstance(self.text, str) else self.text
        object.__setattr__(self, "text", tuple(dict.fromkeys(text)))
        object.__setattr__(self, "paths", as_paths(self.paths))
        if self.delimiter in ("tab", "\\t"):
            object.__setattr__(self, "delimiter", "\t")
        self._check_options()
        self._check_decoding()

    def _check_options(self) -> None:
        if not self.paths:
            raise InputError("There is nothing to read: name a file, a folder or -.")
        for name in (*self.text, self.label, self.encoding, self.decode_error):
            if SURROGATE.search(name):
                raise InputError(f'"{name}" is not valid Unicode: check the terminal\'s encoding.')
        if not self.text:
            raise InputError("There is no text column: name one with --text.")
        if self.format is not None and self.format not in FORMATS:
            raise InputError(
                f'--format "{self.format}" is unknown: use {join_names(FORMATS, "or")}.'
            )
        if self.delimiter is not None and (len(self.delimiter) != 1 or self.delimiter in '"\r\n'):
            raise InputError(
                f'--delimiter "{self.delimiter}" cannot separate fields: '
                'give one character, such as ";", or "tab".'
            )
        if self.group is not None and self.group.casefold() == self.label.casefold():
            raise InputError("--group names the label column, which would hold out whole classes.")
        if self.label_sep == "":
            raise InputError('--label-sep is empty: give what separates labels, such as ";".')

    def _check_decoding(self) -> None:
        try:
            io.TextIOWrapper(io.BytesIO(), self.encoding)
        except LookupError:
            raise InputError(
                f'--encoding "{self.encoding}" is unknown: '
                "use a name such as utf-8, utf-16, cp1252 or gb18030."
            ) from None
        try:
            with suppress(UnicodeDecodeError):
                b"\xff".decode("utf-8", self.decode_error)
        except (LookupError, TypeError):  # The second comes from a handler that only encodes.
            raise InputError(
                f'--decode-error "{self.decode_error}" is unknown: use strict, replace or ignore.'
            ) from None


def as_paths(paths: Sequence[Location] | Location) -> tuple[str, ...]:
    """One path or several, as strings."""
    listed = [paths] if isinstance(paths, str | os.PathLike) else paths
    return tuple(os.fspath(path) for path in listed)


def extension(path: Location) -> str:
    """The extension that tells a file's format, looking past `.gz`."""
    return PurePath(os.fspath(path).lower().removesuffix(".gz")).suffix


def display_name(path: str) -> str:
    return "standard input" if path == STANDARD_STREAM else path


def unreadable(name: str, error: OSError) -> InputError:
    """Return the error for a file or folder that cannot be opened."""
    if isinstance(error, FileNotFoundError):
        return InputError(f"{name} does not exist: check the path.")
    return InputError(
        f"{name} cannot be read ({error.strerror or error}): check the path and its permissions."
    )
