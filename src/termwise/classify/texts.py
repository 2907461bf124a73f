"""A classifier's input: one column of texts, or a frame of several."""

from collections.abc import Sequence
from hashlib import blake2b
from itertools import chain
from typing import Any, NamedTuple

import narwhals as nw
import numpy as np

from termwise.engine.arrays import Array, Keys
from termwise.vectorizers.containers import as_column
from termwise.vectorizers.documents import Intake

_WHITESPACE = b" \t\r\n"


def _as_list(documents: Any) -> list[str]:
    """Read texts; a null is an empty one, as it is in a table with several text columns."""
    intake = Intake(
        lambda text: text.decode() if isinstance(text, bytes) else text, True, False, True
    )
    return list(
        chain.from_iterable(batch.as_list() for batch in intake.batches(as_column(documents)))
    )


class Texts(NamedTuple):
    columns: tuple[list[str], ...]
    names: tuple[str, ...] | None
    """The frame's column names, or None for a plain column."""

    @classmethod
    def of(cls, X: Any) -> "Texts":
        if isinstance(X, Texts):
            return X
        if isinstance(X, dict):
            texts = cls(tuple(map(_as_list, X.values())), tuple(map(str, X)))
        elif isinstance(X, np.ndarray) and X.ndim == 2:
            texts = cls(tuple(map(_as_list, X.T)), None)
        elif isinstance(frame := _as_frame(X), nw.DataFrame):
            columns = (_as_list(frame.get_column(name).to_native()) for name in frame.columns)
            texts = cls(tuple(columns), tuple(map(str, frame.columns)))
        else:
            texts = cls((_as_list(X),), None)
        if len(set(map(len, texts.columns))) != 1:
            raise ValueError("Give at least one text column, and all of the same length.")
        return texts

    @property
    def n_rows(self) -> int:
        return len(self.columns[0])

    def take(self, rows: Array | Sequence[int]) -> "Texts":
        numbers = np.asarray(rows).tolist()
        return self._replace(
            columns=tuple([column[row] for row in numbers] for column in self.columns)
        )

    def joined(self, row: int) -> str:
        """Return a row's columns as one text, for showing."""
        return "\n".join(filter(None, (column[row] for column in self.columns)))

    def fingerprints(self) -> Keys:
        """Return 64 bits a row, which are equal for rows that differ only in case or whitespace."""
        rows = (
            self.columns[0]
            if len(self.columns) == 1
            else map("\0".join, zip(*self.columns, strict=True))
        )
        plain = (
            row.lower().encode("utf-8", "surrogatepass").translate(None, _WHITESPACE)
            for row in rows
        )
        digests = bytearray().join([blake2b(row, digest_size=8).digest() for row in plain])
        return np.frombuffer(digests, np.uint64)


def _as_frame(X: Any) -> Any:
    return None if isinstance(X, list | tuple) else nw.from_native(X, pass_through=True)


def read_like(X: Any, names: Sequence[str] | None, n_columns: int) -> Texts:
    """Read the columns that a model was trained on, by name where both sides have names."""
    if names is not None and not isinstance(X, Texts):
        frame = _as_frame(X)
        present = (
            list(X)
            if isinstance(X, dict)
            else frame.columns
            if isinstance(frame, nw.DataFrame)
            else []
        )
        by_name = {str(name): name for name in present}
        if set(names) <= set(by_name):
            X = {name: X[by_name[name]] for name in names}
        elif len(present) > 1:
            raise ValueError(
                f"The model needs the columns {list(names)}, but these are {list(by_name)}."
            )
    texts = Texts.of(X)
    if len(texts.columns) != n_columns:
        wanted = f"a text for each of {list(names)}" if names else f"{n_columns} text column(s)"
        raise ValueError(f"The model needs {wanted}, but got {len(texts.columns)}.")
    return texts
