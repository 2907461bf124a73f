"""How batches with different columns or types come to share one schema, and lose nothing."""

from collections.abc import Iterable, Sequence

import pyarrow as pa
import pyarrow.compute as pc

from termwise.errors import InputError, join_names
from termwise.tables.cells import MIXED, TEXT, mixed, text_column, values_of
from termwise.tables.header import check_names

LARGEST_EXACT_FLOAT = 2**53


def common_schema(tables: Iterable[pa.Table], fallback: pa.DataType) -> pa.Schema:
    """Every column of the tables. One whose types disagree gets `fallback`: TEXT or MIXED."""
    fields: dict[str, pa.Field] = {}
    too_long_for_floats = set()
    for table in tables:
        for field, column in zip(table.schema, table.columns, strict=True):
            fields[field.name] = _common_field(fields.get(field.name, field), field, fallback)
            if pa.types.is_integer(field.type):
                ends = pc.min_max(column).as_py().values()
                if any(abs(end or 0) > LARGEST_EXACT_FLOAT for end in ends):
                    too_long_for_floats.add(field.name)
    for name in too_long_for_floats:
        if pa.types.is_floating(fields[name].type):
            fields[name] = pa.field(name, fallback)
    return pa.schema(field.with_nullable(True) for field in fields.values())


def _common_field(one: pa.Field, other: pa.Field, fallback: pa.DataType) -> pa.Field:
    if pa.types.is_null(one.type):
        return other
    if {one.type, other.type} != {pa.int64(), pa.uint64()}:
        schemas = [pa.schema([one]), pa.schema([other])]
        try:
            return pa.unify_schemas(schemas, promote_options="permissive").field(0)
        except pa.ArrowException:
            pass
    return pa.field(one.name, fallback)


def conform(table: pa.Table, schema: pa.Schema) -> pa.Table:
    """Give a table the columns and types of a schema from `common_schema`."""
    columns = []
    for field, column in zip(schema, with_columns(table, schema.names).columns, strict=True):
        if column.type == field.type:
            columns.append(column)
        elif field.type == MIXED:
            columns.append(mixed(values_of(column)))
        elif field.type == TEXT:
            columns.append(text_column(column))
        else:
            columns.append(column.cast(field.type))
    return pa.Table.from_arrays(columns, schema=schema)


def with_columns(table: pa.Table, names: Sequence[str]) -> pa.Table:
    """Select columns by name. One that the table lacks is null."""
    present = set(table.column_names)
    for name in names:
        if name not in present:
            table = table.append_column(name, pa.nulls(table.num_rows))
    return table.select(names)


def under_header(name: str, table: pa.Table, header: Sequence[str]) -> pa.Table:
    """Line a batch up with the header that an output already has."""
    check_names(name, table.column_names)
    known = set(header)
    if late := [column for column in table.column_names if column not in known]:
        raise InputError(
            f'{name}: the column "{join_names(late[:1])}" first appears after the header was written. '
            "Read from a file instead of a pipe, or write .jsonl or .parquet with -o."
        )
    return with_columns(table, header)
