"""What to read, and how: the options that every reader shares."""

import glob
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
FORMATS = ("csv", "tsv", "jsonl", "json", "parquet", "xlsx", "xls", "ods", "lines", "fasttext")
EXTENSIONS = {
    ".csv": "csv",
    ".tsv": "tsv",
    ".tab": "tsv",
    ".jsonl": "jsonl",
    ".ndjson": "jsonl",
    ".json": "json",
    ".parquet": "parquet",
    ".pq": "parquet",
    ".xlsx": "xlsx",
    ".xlsm": "xlsx",
    ".xlsb": "xlsx",
    ".xls": "xlsx",
    ".ods": "xlsx",
}
_SPELLED_OUT = {"tab": "\t", "\\t": "\t", "space": " ", "none": ""}


@dataclass(frozen=True)
class Source:
    """What to read: the files, the columns to take from them, and how they are written.

    Column names match in any case, and with spaces or underscores. The fields are the command line's
    options for reading, and error messages name them as such.

    Parameters
    ----------
    paths : str, path or sequence of them
        Files, folders of classes, class folders, or "-" for standard input. `*` and `?` are expanded.
    text : str or sequence of str, default=("text",)
        The columns that hold text.
    label : str or sequence of str, default="label"
        The column that holds labels. The default also finds a column named "labels". Several names
        are columns of 0 and 1, one for each label.
    group : str or None, default=None
        A column whose equal values keep rows in one fold.
    label_sep : str or None, default=None
        What separates several labels in one cell. With None, a cell of text is one label.
    encoding : str, default="utf-8"
        The encoding of text files.
    decode_error : {"strict", "replace", "ignore"}, default="strict"
        Whether bytes that are not valid in that encoding raise, become U+FFFD, or are dropped.
    format : str or None, default=None
        "csv", "tsv", "jsonl", "json", "parquet", "xlsx", "xls", "ods", "lines" or "fasttext".
        None tells each file's format by its extension and its first bytes.
    sheet : str or None, default=None
        The sheet of a workbook. None takes the one visible sheet that has the columns.
    delimiter : str or None, default=None
        What separates fields: one or more characters, "tab" or "space". None takes the usual separator
        under which the header has the wanted columns.
    no_header : bool, default=False
        Whether the first row is data. The columns are then named "1", "2" and so on.
    quotechar : str or None, default=None
        The character around a field that holds the separator, or "none". None means the double quote.
    escapechar : str or None, default=None
        The character that makes the next one plain text, such as a backslash.
    member : str or None, default=None
        The file in a zip archive, or the key in a JSON object, that holds the rows, if several could.
    exact_labels : bool, default=False
        Take each label as it is written: join no spellings, and see no list in a cell of text.
    classes : sequence of str, default=()
        A model's classes. A label that is another spelling of one is read as that class.

    Examples
    --------
    >>> Source("reviews.csv", text="review").text
    ('review',)
    """

    paths: Sequence[Location] | Location
    text: Sequence[str] = ("text",)
    label: str | Sequence[str] = "label"
    group: str | None = None
    label_sep: str | None = None
    encoding: str = "utf-8"
    decode_error: str = "strict"
    format: str | None = None
    sheet: str | None = None
    delimiter: str | None = None
    no_header: bool = False
    quotechar: str | None = None
    escapechar: str | None = None
    member: str | None = None
    exact_labels: bool = False
    classes: Sequence[str] = ()

    def __post_init__(self) -> None:
        labels = self.label_columns
        tidied = {
            "paths": as_paths(self.paths),
            "text": _distinct(self.text),
            "label": labels[0] if len(labels) == 1 else labels,
            "delimiter": _SPELLED_OUT.get(self.delimiter or "", self.delimiter),
            "quotechar": _SPELLED_OUT.get(self.quotechar or "", self.quotechar),
            "classes": _distinct(self.classes),
        }
        for name, value in tidied.items():
            object.__setattr__(self, name, value)
        self._check_options()
        self._check_dialect()
        self._check_decoding()

    @property
    def label_columns(self) -> tuple[str, ...]:
        return _distinct(self.label)

    @property
    def single_label(self) -> str:
        """What a format without names calls its column of labels."""
        return self.label if isinstance(self.label, str) else "label"

    def _check_options(self) -> None:
        if not self.paths:
            raise InputError("There is nothing to read: name a file, a folder or -.")
        for name in (*self.text, *self.label_columns, self.encoding, self.decode_error):
            if SURROGATE.search(name):
                raise InputError(f'"{name}" is not valid Unicode: check the terminal\'s encoding.')
        if not self.text:
            raise InputError("There is no text column: name one with --text.")
        if self.format is not None and self.format not in FORMATS:
            raise InputError(
                f'--format "{self.format}" is unknown: use {join_names(FORMATS, "or")}.'
            )
        if not self.label_columns:
            raise InputError("There is no label column: name one with --label.")
        if self.group is not None and self.group.casefold() in map(
            str.casefold, self.label_columns
        ):
            raise InputError("--group names the label column, which would hold out whole classes.")
        if self.label_sep == "":
            raise InputError('--label-sep is empty: give what separates labels, such as ";".')

    def _check_dialect(self) -> None:
        quote = '"' if self.quotechar is None else self.quotechar
        if self.delimiter in ("", quote) or {*"\r\n"} & {*(self.delimiter or "")}:
            raise InputError(
                f'--delimiter "{self.delimiter}" cannot separate fields: '
                'give what stands between them, such as ";" or "tab".'
            )
        taken = {*" \r\n", *(self.delimiter or ",\t;|")}
        if len(quote) > 1 or quote in taken:
            raise InputError(f'--quotechar "{quote}" cannot quote: give one character, or "none".')
        escape = self.escapechar
        if escape is not None and (len(escape) != 1 or escape in {*taken, quote}):
            raise InputError(
                f'--escapechar "{escape}" cannot escape: give one character that is neither the '
                "separator nor the quote, such as a backslash."
            )
        if (self.quotechar or escape) and is_plain_split(self.delimiter, self.no_header):
            raise InputError(
                f'--delimiter "{self.delimiter}" cuts lines whatever their quotes: '
                "drop --quotechar and --escapechar."
            )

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


def is_plain_split(delimiter: str | None, no_header: bool) -> bool:
    """Say whether lines are cut at a long separator, or after their first word, with no quoting."""
    return len(delimiter or "") > 1 or (delimiter == " " and no_header)


def _distinct(names: str | Sequence[str]) -> tuple[str, ...]:
    return (names,) if isinstance(names, str) else tuple(dict.fromkeys(names))


def as_paths(paths: Sequence[Location] | Location) -> tuple[str, ...]:
    """One path or several, as strings. Wildcards are expanded, which Windows leaves to programs."""
    listed = [paths] if isinstance(paths, str | os.PathLike) else paths
    return tuple(match for path in listed for match in _expanded(os.fspath(path)))


def _expanded(path: str) -> list[str]:
    if not {*"*?"} & {*path} or os.path.lexists(path):
        return [path]
    return sorted(glob.glob(path.replace("[", "[[]"))) or [path]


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
