"""How a CSV or TSV file is laid out: its separator, its header and what its quotes mean."""

import csv
import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import islice
from typing import Any

from termwise.tables.advice import SAMPLE_ROWS, Reading, repeats, usual_width
from termwise.tables.header import HEADER_ROWS, WantedColumn, find_header, numbered_header
from termwise.tables.readers.streams import MAX_CHARACTERS
from termwise.tables.source import Source, is_plain_split

DELIMITERS = "\t,;|"
# Noncharacters: one that splits nothing, and one that stands in for a longer separator.
NO_DELIMITER, _STAND_IN = "\ufdd0", "\ufdd1"
SEPARATOR_HINT = re.compile(r'"?sep=(.)"?[,;\t]*\s*', re.IGNORECASE)
LONG_DELIMITER = re.compile(r"[_!|:;$+#@~^*=%&]{2,10}")
QUOTED = re.compile(r'"(?:[^"]++|"")*+"')
NAME = re.compile(r"(?:[^\W\d][\w.-]{0,30}(?: [\w.-]{1,30})?)?")


@dataclass(frozen=True)
class Splitter:
    """How lines are cut into fields."""

    delimiter: str
    quotechar: str = '"'
    """Empty if quotes are characters like any other."""
    escapechar: str | None = None
    no_header: bool = False

    def reader(self, lines: Iterable[str], padded: bool, strict: bool = False) -> Any:
        """Return a `csv.reader`. If `padded`, it drops the spaces after a separator."""
        # The limit belongs to the whole process, so it is only ever raised.
        csv.field_size_limit(max(csv.field_size_limit(), MAX_CHARACTERS))
        if is_plain_split(self.delimiter, self.no_header):
            cuts = 1 if self.delimiter == " " else -1
            lines = (line.replace(self.delimiter, _STAND_IN, cuts) for line in lines)
            return Splitter(_STAND_IN, "").reader(lines, padded, strict)
        return csv.reader(
            lines,
            delimiter=self.delimiter,
            quotechar=self.quotechar or None,
            quoting=csv.QUOTE_MINIMAL if self.quotechar else csv.QUOTE_NONE,
            escapechar=self.escapechar,
            skipinitialspace=padded and self.delimiter != " ",
            strict=strict,
        )


@dataclass(frozen=True)
class Dialect:
    """How a file's lines are cut, and its header with the lines that it spans, counted from 1."""

    splitter: Splitter
    header: list[str]
    first_line: int
    last_line: int
    padded: bool
    """Whether a space follows each separator."""

    @property
    def named_width(self) -> int:
        """The number of columns, without nameless ones at the end."""
        return max((i + 1 for i, name in enumerate(self.header) if name.strip()), default=0)


def find_dialect(
    head: Sequence[str], wanted: Sequence[WantedColumn], source: Source
) -> Dialect | None:
    """Choose the separator under which the wanted names come first."""
    if source.no_header:
        return _numbered_dialect(head, wanted, source)
    found = []
    for splitter in _candidates(head, source):
        rows, ends = _first_rows(head, splitter)
        index = find_header(rows, wanted)
        if index is not None:
            start, end = ends[index], ends[index + 1]
            padded = splitter.delimiter + " " in "".join(head[start:end])
            found.append(Dialect(splitter, rows[index], start + 1, end, padded))
    return min(found, key=lambda each: (each.first_line, -len(each.header)), default=None)


def _numbered_dialect(
    head: Sequence[str], wanted: Sequence[WantedColumn], source: Source
) -> Dialect:
    """Choose the separator under which the most rows have one width, for a file without a header."""
    widths = {own: usual_width(_sample(head, own)) for own in _candidates(head, source)}
    splitter = max(widths, key=lambda own: widths[own][1])
    width, share = widths[splitter]
    header = numbered_header(width if share > 0.5 or source.delimiter else 1, wanted)
    skipped = int(_separator_hint(head) is not None)
    padded = 2 * sum(splitter.delimiter + " " in line for line in head) > len(head)
    return Dialect(splitter, header, skipped + 1, skipped, padded)


def readings(head: Sequence[str], source: Source) -> list[Reading]:
    """Return the first rows as the given options cut them, and as other options would."""
    given = _candidates(head, source)
    found = [Reading(_sample(head, splitter)) for splitter in given]
    if source.quotechar is None and source.escapechar != "'" and head[0].startswith("'"):
        quoted = [replace(own, quotechar="'") for own in given if own.delimiter != "'"]
        found[:0] = [Reading(_sample(head, own), ["--quotechar", "'"]) for own in quoted]
    for delimiter in () if source.delimiter else _long_delimiters(head):
        found.insert(0, Reading(_sample(head, Splitter(delimiter)), ["--delimiter", delimiter]))
    return found


def looks_like_table(head: Sequence[str]) -> bool:
    """Whether lines have one number of fields, and tabs, a row of names or a column of labels."""
    for delimiter in [*DELIMITERS, *_long_delimiters(head)]:
        lines = [line.strip() for line in head[:HEADER_ROWS]] if delimiter == "\t" else head
        rows = [row for row in _sample(lines, Splitter(delimiter), padded=False) if row]
        width, share = usual_width(rows)
        if len(rows) < 2 or share < 0.9:
            continue
        if delimiter == "\t" or (len(rows[0]) == width and all(map(NAME.fullmatch, rows[0]))):
            return True
        columns = list(zip(*(row for row in rows if len(row) == width), strict=True))
        is_prose = delimiter in ",;" and all(cell.startswith(" ") for cell in columns[1])
        if not is_prose and any(len(set(cells)) > 1 and repeats(cells) for cells in columns):
            return True
    return False


def _long_delimiters(head: Sequence[str]) -> list[str]:
    return list(dict.fromkeys(LONG_DELIMITER.findall(head[0][:10_000])))[:3]


def _separator_hint(head: Sequence[str]) -> str | None:
    hint = SEPARATOR_HINT.fullmatch(head[0][:20]) if head else None
    return hint[1] if hint else None


def _candidates(head: Sequence[str], source: Source) -> list[Splitter]:
    """Return the separators to try: the user's, the one on Excel's `sep=` line, or the usual ones."""
    quote, hint = '"' if source.quotechar is None else source.quotechar, _separator_hint(head)
    usual = DELIMITERS if hint is None or hint in (quote, source.escapechar, "\r") else hint
    delimiters = [source.delimiter] if source.delimiter else usual
    return [Splitter(own, quote, source.escapechar, source.no_header) for own in delimiters]


def _first_rows(
    head: Sequence[str], splitter: Splitter, padded: bool = True, limit: int = HEADER_ROWS
) -> tuple[list[list[str]], list[int]]:
    """The first rows, read leniently, and how many lines lie before each and after the last."""
    reader = splitter.reader(head, padded)
    rows, ends = [], [0]
    with suppress(csv.Error):
        for row in islice(reader, limit):
            rows.append(row)
            ends.append(reader.line_num)
    if rows and _separator_hint(head):
        rows[0] = []
    return rows, ends


def _sample(head: Sequence[str], splitter: Splitter, padded: bool = True) -> list[list[str]]:
    """Return enough rows to judge the columns by. Between tabs, quotes may be text."""
    tried = [splitter, replace(splitter, quotechar="")][: 1 + (splitter.delimiter == "\t")]
    samples = [_first_rows(head, own, padded, SAMPLE_ROWS)[0] for own in tried]
    return max(samples, key=lambda rows: (usual_width(rows)[1], len(rows)))


def quotes_are_literal(lines: Sequence[str], dialect: Dialect, complete: bool) -> bool | None:
    """Whether quotes in these tab-separated lines are text, or None if they prove nothing.

    Spreadsheets quote fields, and `"\\t".join` does not. Where both readings fit, the one that
    keeps every line as a row wins. `complete` says that the lines reach the end of the file.
    """
    if not any('"' in line for line in lines):
        return None
    reader = csv.reader(lines, delimiter="\t", strict=True)
    try:
        rows = sum(1 for _ in reader)
    except csv.Error:
        if complete or reader.line_num < len(lines):
            return True
        rows = 0
    fewest, most = dialect.named_width - 1, len(dialect.header) - 1
    filled = [line for line in lines if line.strip()]
    if any(line.count("\t") < fewest or line.rstrip().count("\t") > most for line in filled):
        return False
    if not fewest and rows < len(lines):
        return False
    cells = [cell for line in filled for cell in line.rstrip("\r\n").split("\t") if '"' in cell]
    if not all(map(QUOTED.fullmatch, cells)):
        return True
    return False if any('""' in cell[1:-1] for cell in cells) else None
