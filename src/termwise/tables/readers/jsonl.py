"""JSON Lines, through Python's parser: Arrow's refuses mixed types and late fields."""

import json
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import Any

import pyarrow as pa

from termwise.errors import InputError, join_names
from termwise.tables.batches import CELL_SIZE, FileBatch, batched
from termwise.tables.cells import column_of, parse_float, valid_unicode
from termwise.tables.header import check_width

Fields = dict[str, Any]
ONE_A_LINE = 'Write one object a line, such as {"text": "..."}, or name another --format.'


def read_jsonl(name: str, lines: Iterable[str]) -> Iterator[FileBatch]:
    return object_batches(name, _objects(name, lines))


def object_batches(name: str, objects: Iterable[tuple[int, Fields, int]]) -> Iterator[FileBatch]:
    """Batch (number, object, size), where each object is a row."""
    for numbers, rows, more in batched(_with_cell_sizes(name, objects)):
        keys = dict.fromkeys(chain.from_iterable(rows))
        try:
            columns = {
                valid_unicode(key): column_of([row.get(key) for row in rows]) for key in keys
            }
        except RecursionError:
            raise too_deep(f"{name}, lines {numbers[0]} to {numbers[-1]}") from None
        # A table without columns has no length, unless they were dropped from one that had some.
        table = pa.table(columns or {"": pa.nulls(len(rows))})
        yield FileBatch(table.select(list(columns)), numbers, may_grow=more, has_keyed_rows=True)


def _with_cell_sizes(
    name: str, objects: Iterable[tuple[int, Fields, int]]
) -> Iterator[tuple[int, Fields, int]]:
    """In a table, a row has a cell for every key, its own or not."""
    keys: set[str] = set()
    for number, row, size in objects:
        if not keys.issuperset(row):
            keys.update(row)
            check_width(f"{name}, row {number}", len(keys))
        yield number, row, size + CELL_SIZE * len(keys)


def decoder() -> json.JSONDecoder:
    """Return a parser that keeps numbers' spellings, and refuses a duplicate key."""
    return json.JSONDecoder(
        object_pairs_hook=_without_duplicates,
        parse_float=parse_float,
        parse_constant=lambda word: None if word == "NaN" else float(word),
        strict=False,
    )


def _objects(name: str, lines: Iterable[str]) -> Iterator[tuple[int, Fields, int]]:
    decode = decoder().decode
    for number, line in enumerate(lines, 1):
        if line.isspace():
            continue
        try:
            # Files joined end to end keep their byte-order marks.
            row = decode(line.removeprefix("\ufeff"))
        except json.JSONDecodeError as error:
            raise InputError(
                f"{name}, line {number}: this is not a whole JSON object "
                f"({error.msg}, character {error.pos + 1}). {ONE_A_LINE}"
            ) from None
        except ValueError as error:
            raise InputError(f"{name}, line {number}: {error}.") from None
        except RecursionError:
            raise too_deep(f"{name}, line {number}") from None
        if not isinstance(row, dict):
            raise InputError(f"{name}, line {number}: this is not a JSON object. {ONE_A_LINE}")
        yield number, row, len(line)


def _without_duplicates(pairs: list[tuple[str, Any]]) -> Fields:
    fields = dict(pairs)
    if len(fields) < len(pairs):
        key = Counter(key for key, _ in pairs).most_common(1)[0][0]
        raise ValueError(f'the key "{join_names([key])}" is a duplicate. Keep one of them')
    return fields


def too_deep(place: str) -> InputError:
    return InputError(f"{place}: a value is nested too deeply. Flatten it.")
