"""Adding a command's columns to those of its input."""

import re

import pyarrow as pa

from termwise.column_names import normalize_name

_EXTRA_COLUMN = re.compile(r"(predicted|confidence)_\d+|reasons|needs_review")


def with_new_columns(table: pa.Table, new: pa.Table) -> pa.Table:
    """Append columns. Those of an earlier prediction are kept, with `input_` before their names."""
    present = set(map(normalize_name, table.column_names))
    clashes = present & set(map(normalize_name, new.column_names))
    fields = []
    for field in table.schema:
        name = field.name
        is_earlier_extra = "predicted" in clashes and _EXTRA_COLUMN.fullmatch(name)
        if is_earlier_extra or normalize_name(name) in clashes:
            while normalize_name(name) in present:
                name = f"input_{name}"
        fields.append(field.with_name(name))
    return pa.table([*table.columns, *new.columns], schema=pa.schema([*fields, *new.schema]))
