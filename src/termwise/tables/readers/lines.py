"""Files with one text a line: plain, or with fastText's labels."""

import re
from collections.abc import Iterable, Iterator

import pyarrow as pa

from termwise.tables.batches import FileBatch, batched
from termwise.tables.cells import column_of, strings, valid_unicode
from termwise.tables.readers.grid import keep_inner_blanks
from termwise.tables.source import Source

LABEL_PREFIX = "__label__"
# fastText takes a label anywhere in a line. Its own example scripts put " , " after one.
LABEL = re.compile(rf"{LABEL_PREFIX}(?<!\S{LABEL_PREFIX})(\S*)(?: ,(?= ))?\s*")


def read_plain(lines: Iterable[str], source: Source) -> Iterator[FileBatch]:
    records = (
        (number, () if line.isspace() else (line.rstrip("\r\n"),), len(line))
        for number, line in enumerate(lines, 1)
    )
    for numbers, rows, _ in batched(keep_inner_blanks(records, ("",))):
        yield FileBatch(pa.table({source.text[0]: strings([row[0] for row in rows])}), numbers)


def read_fasttext(lines: Iterable[str], source: Source) -> Iterator[FileBatch]:
    records = (
        (number, LABEL.split(line), len(line))
        for number, line in enumerate(lines, 1)
        if not line.isspace()
    )
    for numbers, rows, _ in batched(records):
        texts = strings(["".join(pieces[::2]).strip() for pieces in rows])
        if any(len(pieces) > 3 for pieces in rows):
            labels = column_of([list(map(valid_unicode, pieces[1::2])) or None for pieces in rows])
        else:
            labels = strings([pieces[1] if len(pieces) > 1 else None for pieces in rows])
        yield FileBatch(pa.table({source.single_label: labels, source.text[0]: texts}), numbers)
