"""Cells as Python values, Arrow columns, text and JSON.

A column whose values share no Arrow type has the type `MIXED`, and holds each one as JSON.
"""

import base64
import datetime as dt
import json
import math
import re
from collections.abc import Sequence
from decimal import Decimal
from typing import Any, Self

import pyarrow as pa

TEXT = pa.large_string()
MIXED = pa.json_(TEXT)
LIST_SEPARATOR = "; "
UNTYPED = {b"termwise": b"untyped"}
"""Field metadata for text that came from a format without types, and so may stand for numbers."""

SURROGATE = re.compile("[\ud800-\udfff]")
# What starts a formula in some spreadsheet, which may first trim the cell.
FORMULA = re.compile(r"[\t\r]|[\s\0]*+[=+\-@＝＋－＠]")
SIGNED_NUMBER = re.compile(r" *[+-](?:[0-9][0-9.,]*+|\.[0-9]+)(?:[eE][+-]?[0-9]+)?%? *")
SCALARS = {bool, int, float, dt.date, dt.datetime, dt.time, dt.timedelta}
_json_scalar = json.JSONEncoder(ensure_ascii=False).encode


class VerbatimFloat(float):
    """A number whose spelling Python would not give back, such as 1.10 or 1e3."""

    spelling: str

    def __new__(cls, spelling: str) -> Self:
        number = super().__new__(cls, spelling)
        number.spelling = spelling
        return number


def parse_float(spelling: str) -> float:
    """Read a JSON number so that it is written back as it was spelled."""
    number = float(spelling)
    return number if repr(number) == spelling else VerbatimFloat(spelling)


_from_json = json.JSONDecoder(parse_float=parse_float).decode


def valid_unicode(text: str) -> str:
    """Replace halves of surrogate pairs, which UTF-8 and so Arrow cannot hold."""
    return SURROGATE.sub("\ufffd", text)


def escape_formula(cell: str) -> str:
    """Put an apostrophe before text that a spreadsheet would run.

    >>> [escape_formula(cell) for cell in ("=1+1", "-5", "-5+A1")]
    ["'=1+1", '-5', "'-5+A1"]
    """
    return "'" + cell if FORMULA.match(cell) and not SIGNED_NUMBER.fullmatch(cell) else cell


def strings(values: Sequence[str | None]) -> pa.Array:
    """Return an Arrow column of text, with U+FFFD for what is not valid Unicode."""
    try:
        return pa.array(values, TEXT)
    except UnicodeError:
        return pa.array([value and valid_unicode(value) for value in values], TEXT)


def column_of(values: Sequence[Any]) -> pa.Array:
    """Store values under the Arrow type that they share, or else as `MIXED`."""
    kinds = _types_of(values)
    if kinds == {str}:
        return strings(values)
    if kinds == {dt.date, dt.datetime}:
        midnight = dt.time()
        return pa.array(
            [dt.datetime.combine(v, midnight) if type(v) is dt.date else v for v in values]
        )
    if kinds == {list}:
        kinds = _types_of([item for value in values for item in value or ()])
    if len(kinds) <= 1 and kinds <= SCALARS | {str}:
        try:
            return pa.array(values)
        except (OverflowError, UnicodeError):
            pass
    return mixed(values)


def _types_of(values: Sequence[Any]) -> set[type]:
    return set(map(type, values)) - {type(None)}


def mixed(values: Sequence[Any]) -> pa.Array:
    """Return a column of the type `MIXED`."""
    storage = strings([None if value is None else to_json(value) for value in values])
    return pa.ExtensionArray.from_storage(MIXED, storage)


def values_of(column: pa.Array | pa.ChunkedArray) -> list[Any]:
    """A column's cells as Python values."""
    kind = column.type
    if kind == MIXED:
        return [cell and _from_json(cell) for cell in column.to_pylist()]
    if pa.types.is_float32(kind):
        # Widening directly would turn 0.1 into 0.10000000149011612.
        column = column.cast(TEXT).cast(pa.float64())
    try:
        return column.to_pylist()
    except (ValueError, OverflowError):
        # Python's times have no nanoseconds, and end with the year 9999.
        return column.cast(TEXT).to_pylist()


def is_text(kind: pa.DataType) -> bool:
    return bool(pa.types.is_string(kind) or pa.types.is_large_string(kind))


def text_column(column: pa.Array | pa.ChunkedArray) -> pa.Array | pa.ChunkedArray:
    """A column's cells as text. Nulls and NaN are null."""
    if is_text(column.type) or pa.types.is_integer(column.type):
        return column.cast(TEXT)
    return strings([to_text(value) for value in values_of(column)])


def to_text(value: Any) -> str | None:
    """A cell as a person would write it.

    >>> [to_text(value) for value in (7, 1.0, True, ["a", "b"], float("nan"))]
    ['7', '1.0', 'true', 'a; b', None]
    """
    match value:
        case str() | None:
            return value
        case VerbatimFloat():
            return value.spelling
        case float() if math.isnan(value):
            return None
        case list() if not any(isinstance(item, list | tuple | dict) for item in value):
            return LIST_SEPARATOR.join(to_text(item) or "" for item in value)
        case bool() | list() | dict():
            return to_json(value)
        case bytes():
            return base64.b64encode(value).decode()
    return str(value)


def to_json(value: Any) -> str:
    """A cell as JSON. Unlike `json.dumps`, this keeps spellings and never writes NaN."""
    match value:
        case str() | bool() | None:
            return _json_scalar(value)
        case VerbatimFloat():
            return value.spelling
        case float() if not math.isfinite(value):
            return _json_scalar(to_text(value))
        case int() | float() | Decimal():
            return str(value)
        case list() | tuple():
            return f"[{', '.join(map(to_json, value))}]"
        case dict():
            pairs = (f"{_json_scalar(key)}: {to_json(item)}" for key, item in value.items())
            return f"{{{', '.join(pairs)}}}"
    return _json_scalar(to_text(value))
