"""Finding the documents in whatever holds them: a list, an array, a series or a frame."""

import sys
from typing import Any

import numpy as np

from termwise.errors import InputError


def is_arrow(column: Any) -> bool:
    arrow = sys.modules.get("pyarrow")
    return arrow is not None and isinstance(column, arrow.Array | arrow.ChunkedArray)


def refuse_single_text(documents: Any) -> None:
    if isinstance(documents, str | bytes):
        raise InputError("Iterable over raw text documents expected, string object received.")


def as_column(documents: Any) -> Any:
    """Return the documents as an Arrow column of text if they are held so, else as an iterable."""
    if isinstance(documents, list | tuple):
        return documents
    refuse_single_text(documents)
    if isinstance(documents, np.ndarray):
        return documents.ravel() if documents.shape[1:] == (1,) else documents
    if not is_arrow(documents):
        documents = _column_of_frame(documents)
    if not is_arrow(documents):
        return documents
    import pyarrow as pa

    if documents.type in (pa.string(), pa.large_string(), pa.string_view()):
        return pa.chunked_array([documents]) if isinstance(documents, pa.Array) else documents
    return documents.to_pylist()


def _column_of_frame(documents: Any) -> Any:
    import narwhals as nw

    data = nw.from_native(documents, allow_series=True, pass_through=True)
    if isinstance(data, nw.LazyFrame):
        raise InputError("The documents are a lazy frame: collect it, or see termwise.dask.")
    if isinstance(data, nw.DataFrame):
        if len(data.columns) != 1:
            raise InputError(
                f"The documents are a frame with {len(data.columns)} columns, {data.columns}: "
                "pass the one column that holds the text."
            )
        data = data.get_column(data.columns[0])
    if not isinstance(data, nw.Series):
        return documents
    if data.implementation.is_pyarrow():
        return data.to_native()
    in_arrow = getattr(data.to_native().dtype, "storage", "") == "pyarrow"
    if (in_arrow or data.implementation.is_polars()) and data.dtype == nw.String:
        return data.to_arrow()
    return data.to_list()
