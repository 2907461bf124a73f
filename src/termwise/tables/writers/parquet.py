"""Writing Parquet. A file has one schema, so each change starts a part, and parts are merged."""

import tempfile
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from termwise.tables.cells import MIXED, TEXT, strings, to_json, to_text, values_of
from termwise.tables.header import check_names
from termwise.tables.schemas import LARGEST_EXACT_FLOAT, common_schema, conform


class ParquetWriter:
    """Writes the first part straight to `path`.

    On Windows, a file that is made in the private `folder` stays private wherever it is moved.
    """

    def __init__(self, name: str, path: Path, folder: Path) -> None:
        self._name = name
        self._path = path
        self._folder = folder
        self._open: pq.ParquetWriter | None = None
        self.parts: list[Path] = []

    def write(self, table: pa.Table) -> None:
        check_names(self._name, table.column_names)
        table = pa.table(list(map(_one_type, table.columns)), names=table.column_names)
        if self._open is None or self._open.schema != table.schema:
            self.close()
            self.parts.append(self._folder / str(len(self.parts)) if self.parts else self._path)
            self._open = pq.ParquetWriter(self.parts[-1], table.schema)
        self._open.write_table(table)

    def close(self) -> None:
        if self._open is not None:
            self._open.close()


@contextmanager
def parquet_writer(name: str, path: Path) -> Iterator[ParquetWriter]:
    with tempfile.TemporaryDirectory(prefix=".termwise-", dir=path.parent) as folder:
        with closing(ParquetWriter(name, path, Path(folder))) as writer:
            yield writer
        if len(writer.parts) == 1:
            return
        if writer.parts:
            writer.parts[0] = path.rename(Path(folder, "0"))
        schema = common_schema(_row_groups(writer.parts), TEXT)
        with pq.ParquetWriter(path, schema) as merged:
            for table in _row_groups(writer.parts):
                merged.write_table(conform(table, schema))


def _row_groups(parts: list[Path]) -> Iterator[pa.Table]:
    for part in parts:
        with pq.ParquetFile(part) as file:
            yield from map(file.read_row_group, range(file.num_row_groups))


def _one_type(column: pa.ChunkedArray) -> pa.Array | pa.ChunkedArray:
    """Mixed numbers become floats. Any other mixture becomes text, with JSON for nested values."""
    if column.type != MIXED:
        return column
    values = values_of(column)
    if all(value is None or _fits_a_float(value) for value in values):
        return pa.array(values, pa.float64())
    return strings([to_json(v) if isinstance(v, list) else to_text(v) for v in values])


def _fits_a_float(value: object) -> bool:
    return isinstance(value, float) or (type(value) is int and abs(value) <= LARGEST_EXACT_FLOAT)
