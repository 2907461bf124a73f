"""What to read, and how: the options that every reader shares."""

import codecs
import io
import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import PurePath

from termwise.errors import InputError, listing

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
    """Files, folders or "-" for standard input, with the columns to take from them.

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
        if not self.text:
            raise InputError("There is no text column: name one with --text.")
        if self.format is not None and self.format not in FORMATS:
            raise InputError(f'--format "{self.format}" is unknown: use {listing(FORMATS, "or")}.')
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
            codecs.lookup_error(self.decode_error)
        except LookupError:
            raise InputError(
                f'--decode-error "{self.decode_error}" is unknown: use strict, replace or ignore.'
            ) from None


def as_paths(paths: Sequence[Location] | Location) -> tuple[str, ...]:
    """One path or several, as strings."""
    several = [paths] if isinstance(paths, str | os.PathLike) else paths
    return tuple(os.fspath(path) for path in several)


def extension(path: Location) -> str:
    """The extension that tells a file's format, looking past `.gz`."""
    return PurePath(os.fspath(path).lower().removesuffix(".gz")).suffix


def display_name(path: str) -> str:
    return "standard input" if path == STANDARD_STREAM else path
