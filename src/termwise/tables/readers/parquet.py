"""Parquet, a few rows at a time however large its row groups are."""

import json
from collections.abc import Iterator, Sequence
from typing import IO, Any

import pyarrow as pa
import pyarrow.parquet as pq

from termwise.errors import InputError
from termwise.tables.batches import BATCH_SIZE, ROW_SIZE, FileBatch, batched
from termwise.tables.cells import TEXT, column_of, valid_unicode
from termwise.tables.header import WantedColumn, check_names
from termwise.tables.source import Source

# Sizes in the footer are averages after dictionary encoding, so they cannot bound a read alone.
MOST_ROWS_A_READ = 256


def read_parquet(
    name: str, stream: IO[bytes], source: Source, wanted: Sequence[WantedColumn]
) -> Iterator[FileBatch]:
    try:
        # By default Arrow loads a row group's whole columns before it decodes a row.
        file = pq.ParquetFile(stream, pre_buffer=False, buffer_size=1 << 20)
        names = file.schema_arrow.names
        check_names(name, names)
        needed = {found for column in wanted for found in column.among(names)}
        schema = pa.schema(f.with_type(_plain_type(f.type)) for f in file.schema_arrow)
        class_names = _class_names(file.schema_arrow, source)
        first = 1
        for _, pieces, _ in batched(_pieces(file, schema)):
            table = pa.Table.from_batches(pieces, schema)
            columns = {key: _checked(table[key], key in needed, name, key, first) for key in names}
            for key, own in class_names.items():
                columns[key] = column_of([_named(cell, own) for cell in columns[key].to_pylist()])
            yield FileBatch(pa.table(columns), range(first, first + table.num_rows))
            first += table.num_rows
    except (pa.ArrowException, OSError, UnicodeError) as error:
        raise InputError(
            f"{name} is not a readable Parquet file ({str(error).strip()[:100]}). "
            "Export it again, or name its --format."
        ) from None


def _class_names(schema: pa.Schema, source: Source) -> dict[str, dict[int, str | None]]:
    """Return the names that Hugging Face's metadata gives to the label column's numbers.

    A model that was trained on the numbers goes on getting numbers.
    """
    if source.exact_labels or not isinstance(source.label, str):
        return {}
    try:
        key = WantedColumn(source.label, "--label").among(schema.names)[0]
        feature = json.loads(schema.metadata[b"huggingface"])["info"]["features"][key]
        # A list of labels is described by its item.
        feature = feature[0] if isinstance(feature, list) else feature.get("feature", feature)
        names = [valid_unicode(name) for name in feature["names"]]
    except (LookupError, TypeError, ValueError, AttributeError, RecursionError):
        return {}
    known = set(source.classes)
    if known.isdisjoint(names) and not known.isdisjoint(map(str, range(len(names)))):
        return {}
    return {key: {-1: None, **dict(enumerate(names))}}


def _named(cell: Any, names: dict[int, str | None]) -> Any:
    if isinstance(cell, list):
        return [_named(item, names) for item in cell]
    return names.get(cell, str(cell)) if isinstance(cell, int) else cell


def _pieces(file: pq.ParquetFile, schema: pa.Schema) -> Iterator[tuple[int, pa.RecordBatch, int]]:
    needs_cast = schema != file.schema_arrow
    for index in range(file.num_row_groups):
        group = file.metadata.row_group(index)
        fitting = BATCH_SIZE * group.num_rows // max(group.total_byte_size, 1)
        step = max(1, min(fitting // 4, MOST_ROWS_A_READ))
        for piece in file.iter_batches(step, row_groups=[index], use_threads=False):
            piece = piece.cast(schema) if needs_cast else piece
            yield index, piece, piece.get_total_buffer_size() + ROW_SIZE * piece.num_rows


def _plain_type(kind: pa.DataType) -> pa.DataType:
    """The type without dictionaries and views, which few of Arrow's functions accept."""
    if pa.types.is_dictionary(kind):
        return _plain_type(kind.value_type)
    if pa.types.is_string_view(kind):
        return TEXT
    if pa.types.is_binary_view(kind):
        return pa.large_binary()
    return kind


def _checked(column: pa.ChunkedArray, needed: bool, name: str, key: str, first: int) -> pa.Array:
    """Return a column as one array, and refuse text that is not UTF-8.

    Arrow does not check that in Parquet, and the kernels rely on it. A `needed` column of bytes is read
    as text. `first` is the number of the batch's first row.
    """
    array = column.combine_chunks()
    if needed and (pa.types.is_binary(array.type) or pa.types.is_large_binary(array.type)):
        array = array.cast(pa.large_binary()).view(TEXT)
    if _is_valid(array):
        return array
    row = next((row for row in range(len(array)) if not _is_valid(array.take([row]))), 0)
    raise InputError(
        f'{name}, row {first + row}: column "{key}" is not valid UTF-8. '
        "Export the file again with its text in UTF-8."
    )


def _is_valid(array: pa.Array) -> bool:
    try:
        array.validate(full=True)
    except pa.ArrowInvalid:
        return False
    return True
