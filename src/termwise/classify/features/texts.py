"""A classifier's input: one column of texts, or a table of several."""

from collections.abc import Iterator, Mapping, Sequence
from hashlib import blake2b
from itertools import chain
from typing import Any, NamedTuple

import numpy as np

from termwise.analysis.analyzer import as_plain_str
from termwise.column_names import normalize_name
from termwise.engine.runtime.dtypes import Array, Keys
from termwise.errors import InputError
from termwise.vectorizers.inputs.containers import as_column
from termwise.vectorizers.inputs.documents import DocumentReader

_WHITESPACE = b" \t\r\n"


def _as_list(documents: Any) -> list[str]:
    """Read texts; a null is an empty one, as it is in a table with several text columns."""
    if type(documents) is list and set(map(type, documents)) <= {str}:
        return documents
    reader = DocumentReader(
        lambda text: text.decode() if isinstance(text, bytes) else text, empty_if_missing=True
    )
    batches = reader.batches(as_column(documents))
    return list(map(as_plain_str, chain.from_iterable(batch.as_list() for batch in batches)))


def _named_columns(X: Any) -> dict[str, Any] | None:
    """Return the columns of a frame, a dict or a list of dicts. Other input has no names."""
    if isinstance(X, Mapping):
        return {str(name): column for name, column in X.items()}
    if isinstance(X, list | tuple):
        if not (X and isinstance(X[0], Mapping)):
            return None
        for number, row in enumerate(X):
            if not isinstance(row, Mapping):
                raise TypeError(f"Row 0 is a dict, but row {number} is {type(row).__name__}.")
        names = dict.fromkeys(chain.from_iterable(X))
        return {str(name): [row.get(name) for row in X] for name in names}
    import narwhals as nw  # Not for a list, which a command on a small file has.

    frame = nw.from_native(X, pass_through=True)
    if not isinstance(frame, nw.DataFrame):
        return None
    return {str(name): frame.get_column(name).to_native() for name in frame.columns}


def _select(columns: dict[str, Any], names: Sequence[str]) -> dict[str, Any]:
    """Find columns as the commands do: by their exact name, or else in any case and spacing."""
    selected = {}
    for name in names:
        alike = [given for given in columns if normalize_name(given) == normalize_name(name)]
        if name not in columns and len(alike) != 1:
            raise InputError(
                f"The model needs the columns {list(names)}, but these are {list(columns)}. "
                "Rename them, or pass one text column by itself."
            )
        selected[name] = columns[name if name in columns else alike[0]]
    return selected


class Texts(NamedTuple):
    columns: tuple[list[str], ...]
    names: tuple[str, ...] | None
    """The table's column names, or None for a plain column."""

    @classmethod
    def of(cls, X: Any, names: Sequence[str] | None = None) -> "Texts":
        """Read all of X's columns or, if both it and the caller have names, those named."""
        if isinstance(X, Texts):
            return X
        X = list(X) if isinstance(X, Iterator) else X
        if (columns := _named_columns(X)) is not None:
            columns = columns if names is None else _select(columns, names)
            texts = cls(tuple(map(_as_list, columns.values())), tuple(columns))
        elif isinstance(X, np.ndarray) and X.ndim == 2:
            texts = cls(tuple(map(_as_list, X.T)), None)
        else:
            texts = cls((_as_list(X),), None)
        if len(set(map(len, texts.columns))) != 1:
            raise InputError("Give at least one text column, and all of the same length.")
        return texts

    @property
    def n_rows(self) -> int:
        return len(self.columns[0])

    def take(self, rows: Array | Sequence[int]) -> "Texts":
        numbers = np.asarray(rows).tolist()
        return self._replace(
            columns=tuple([column[row] for row in numbers] for column in self.columns)
        )

    def between(self, start: int, stop: int) -> "Texts":
        return Texts(tuple(column[start:stop] for column in self.columns), self.names)

    def joined(self) -> list[str]:
        """Return one text a row, with a line break between its columns."""
        if len(self.columns) == 1:
            return self.columns[0]
        return ["\n".join(filter(None, cells)) for cells in zip(*self.columns, strict=True)]

    def fingerprints(self) -> Keys:
        """Return 64 bits a row, which are equal for rows that differ only in case or whitespace."""
        plain = (
            row.lower().encode("utf-8", "surrogatepass").translate(None, _WHITESPACE)
            for row in map("\0".join, zip(*self.columns, strict=True))
        )
        digests = bytearray().join([blake2b(row, digest_size=8).digest() for row in plain])
        return np.frombuffer(digests, np.uint64)
