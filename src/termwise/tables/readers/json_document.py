"""One JSON document that holds a table, in any of the shapes that pandas writes. It is loaded whole."""

import json
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from termwise.errors import InputError, OptionsNeeded, join_names
from termwise.tables.advice import SAMPLE_ROWS, Reading, missing_header
from termwise.tables.batches import FileBatch
from termwise.tables.header import WantedColumn, check_names
from termwise.tables.readers.grid import as_text, data_start, value_batches
from termwise.tables.readers.jsonl import Fields, decoder, object_batches, too_deep
from termwise.tables.source import Source

MAX_DOCUMENT = 1_000_000_000
_SPACE = re.compile(r"[\s\ufeff]*")


def is_json_lines(filled: Sequence[str]) -> bool:
    """Say whether the first lines that are not blank start JSON Lines, and not one document."""
    first = filled[0].strip()
    return (
        len(filled) > 1 and not first.startswith("[") and not first.endswith(("{", "[", ",", ":"))
    )


def read_json(
    name: str, lines: Iterable[str], source: Source, wanted: Sequence[WantedColumn]
) -> Iterator[FileBatch]:
    values, size = _parse(name, lines)
    rows = _rows_of(name, values[0], source, wanted[0]) if len(values) == 1 else values
    kinds = set(map(type, rows))
    if kinds <= {dict}:
        mean = size // max(len(rows), 1)
        return object_batches(name, ((number, row, mean) for number, row in enumerate(rows, 1)))
    if kinds == {str}:
        return value_batches(name, [[source.text[0]], *([row] for row in rows)], 1, wanted)
    if kinds != {list} or len(set(map(len, rows))) > 1:
        raise InputError(
            f"{name} holds no table: its rows must all be objects, such as "
            '{"text": "..."}, or lists of one length.'
        )
    if (start := data_start(rows, wanted, source.no_header)) is None:
        raise missing_header(name, [Reading(as_text(rows[:SAMPLE_ROWS]))], wanted)
    return value_batches(name, rows, start, wanted)


def _parse(name: str, lines: Iterable[str]) -> tuple[list[Any], int]:
    """Return the values at the top, of which jq writes several, and the number of characters."""
    parts, size = [], 0
    for line in lines:
        parts.append(line)
        size += len(line)
        if size > MAX_DOCUMENT:
            raise InputError(
                f"{name} has more than {MAX_DOCUMENT:,} characters: write it as JSON Lines."
            )
    text, decode, values, end = "".join(parts), decoder().raw_decode, [], 0
    try:
        while (space := _SPACE.match(text, end)) and space.end() < size:
            value, end = decode(text, space.end())
            values.append(value)
    except json.JSONDecodeError as error:
        raise InputError(
            f"{name}, line {error.lineno}: this is not valid JSON ({error.msg}, character "
            f"{error.colno}). Correct it, or name another --format."
        ) from None
    except ValueError as error:
        raise InputError(f"{name}: {error}.") from None
    except RecursionError:
        raise too_deep(name) from None
    return values, size


def _rows_of(name: str, document: Any, source: Source, text: WantedColumn) -> list[Any]:
    """Find the rows: the document itself, one of its members, or its columns turned round."""
    if not isinstance(document, dict):
        return document if isinstance(document, list) else [document]
    if source.member in document:
        return _rows_of(name, document[source.member], Source(source.paths), text)
    kinds = set(map(type, document.values()))
    if kinds == {dict}:
        return _keyed_rows(document, text)
    tables = [key for key, value in document.items() if _holds_rows(value)]
    if text.among(list(document)) or not tables:
        if kinds != {list} or len(set(map(len, document.values()))) > 1:
            return [document]
        rows = zip(*document.values(), strict=True)
        return [dict(zip(document, row, strict=True)) for row in rows]
    if "data" in tables and isinstance(names := document.get("columns"), list):
        return _split_rows(name, as_text([names])[0], document)
    if len(tables) > 1 or source.member is not None:
        raise OptionsNeeded(
            f"{name} has rows under {join_names(tables)}: name one with --member.",
            ["--member", max(tables, key=lambda key: len(document[key]))],
        )
    return list(document[tables[0]])


def _holds_rows(value: Any) -> bool:
    return isinstance(value, list) and set(map(type, value)) in ({dict}, {list})


def _keyed_rows(document: dict[str, Fields], text: WantedColumn) -> list[Fields]:
    """Read {column: {row: value}}, which is pandas's default, or {row: {column: value}}."""
    inner = list(next(iter(document.values())))
    if not text.among(list(document)) and (text.among(inner) or len(document) > len(inner)):
        return _with_index(list(document.values()), list(document))
    rows: dict[str, Fields] = {}
    for column, cells in document.items():
        for key, cell in cells.items():
            rows.setdefault(key, {})[column] = cell
    return _with_index(list(rows.values()), list(rows))


def _split_rows(name: str, names: list[str], document: Fields) -> list[Fields]:
    """Read {"columns": [...], "index": [...], "data": [[...], ...]}."""
    check_names(name, names)
    if any(not isinstance(row, list) or len(row) != len(names) for row in document["data"]):
        raise InputError(f'{name}: each row of "data" must have a value for each of "columns".')
    rows = [dict(zip(names, row, strict=True)) for row in document["data"]]
    index = document.get("index")
    return _with_index(rows, index) if isinstance(index, list) and len(index) == len(rows) else rows


def _with_index(rows: list[Fields], keys: list[Any]) -> list[Fields]:
    """Keep the rows' keys as the column "index", unless they only count from 0."""
    if all(str(key) == str(number) for number, key in enumerate(keys)):
        return rows
    return [{"index": key, **row} for key, row in zip(keys, rows, strict=True)]
