"""Labels, one or several a row, as a sparse table of which row is in which class."""

from collections.abc import Iterable
from itertools import chain
from numbers import Real
from typing import Any, NamedTuple

import narwhals as nw
import numpy as np
from scipy import sparse

from termwise import limits
from termwise.engine.csr.matrix import Matrix
from termwise.engine.runtime.dtypes import Array, Ids, offsets_of
from termwise.errors import InputError
from termwise.missing import is_missing

_SEVERAL = list | tuple | set | frozenset | np.ndarray


def class_array(labels: Iterable[Any]) -> Array:
    """Return the distinct labels, sorted. They must be all text or all numbers."""
    distinct = {label.item() if isinstance(label, np.generic) else label for label in set(labels)}
    if len(distinct) > limits.CLASSES:
        raise InputError(
            f"There are {len(distinct):,} different labels, and the limit is {limits.CLASSES:,}. "
            "Is the label column an id?"
        )
    if all(isinstance(label, str) for label in distinct):
        return np.array(sorted(distinct), object)
    if not all(isinstance(label, Real) for label in distinct):
        kinds = " and ".join(sorted({type(label).__name__ for label in distinct}))
        raise InputError(f"Labels must be all text or all numbers, but these are {kinds}.")
    return np.array(sorted(distinct))


def joined_classes(first: Array, second: Array) -> Array:
    """Return the classes of both. A table's columns keep their order, unless others join them."""
    both = class_array([*first, *second])
    return first if len(both) == len(first) else second if not len(first) else both


def class_numbers(classes: Array, labels: Array) -> Ids:
    """Return the place of each label among the classes."""
    numbers = {label: number for number, label in enumerate(classes.tolist())}
    return np.array([numbers[label] for label in labels.tolist()], np.int32)


def _column_classes(y: Any, width: int) -> Array:
    """Name a table's classes by its columns if those are named in text, or else number them."""
    frame = nw.from_native(y, pass_through=True)
    if isinstance(frame, nw.DataFrame) and all(isinstance(name, str) for name in frame.columns):
        return np.array(frame.columns, object)
    return class_array(range(width))


def _flags(y: Any) -> Array | None:
    """Return y as an array if it is a table of 0 and 1. Lists must repeat a value to count as one."""
    if sparse.issparse(y):
        return np.asarray(y.toarray())
    if isinstance(y, list) and y and isinstance(y[0], list):
        is_grid = all(isinstance(row, list) and len(row) == len(y[0]) for row in y)
        if not (is_grid and any(len(set(row)) < len(row) for row in y)):
            return None
    elif len(getattr(y, "shape", ())) != 2:
        return None
    table = np.asarray(y)
    if table.dtype == object and all(isinstance(cell, Real | np.bool_) for cell in table.flat):
        table = table.astype(float)  # A frame whose columns differ in type.
    is_flags = table.shape[1] > 1 and table.dtype.kind in "biuf" and np.isin(table, (0, 1)).all()
    return table if is_flags else None


def _as_list(y: Any) -> list[Any]:
    if y is None or isinstance(y, str):
        raise InputError("This requires y to be passed, but the target y is None or one string.")
    if len(getattr(y, "shape", ())) == 2:
        table = np.asarray(y)
        return (table[:, 0] if table.shape[1] == 1 else table).tolist()
    for method in ("to_pylist", "to_list", "tolist"):
        if hasattr(y, method):
            return getattr(y, method)()
    return list(y)


class Labels(NamedTuple):
    classes: Array
    membership: Matrix
    """Rows by classes, with a 1 for each label."""
    multilabel: bool
    """Whether the rows came with lists of labels."""
    is_indicator: bool = False
    """Whether they came as a table of 0 and 1, whose columns are the classes."""

    @classmethod
    def of(cls, y: Any, n_rows: int | None = None) -> "Labels":
        """Read labels, lists of labels, or a table of 0 and 1 whose columns are the classes."""
        flags = _flags(y)
        rows = _as_list(y) if flags is None else [row.nonzero()[0] for row in flags]
        if n_rows not in (None, len(rows)):
            raise InputError(f"There are {n_rows:,} documents but {len(rows):,} labels.")
        multilabel = any(issubclass(kind, _SEVERAL) for kind in set(map(type, rows)))
        lengths, flat = np.ones(len(rows), np.int64), rows
        if multilabel:
            rows = [set(row) if isinstance(row, _SEVERAL) else [row] for row in rows]
            lengths[:], flat = list(map(len, rows)), list(chain.from_iterable(rows))
        offsets, distinct = offsets_of(lengths), set(flat)
        if any(map(is_missing, distinct)):
            place = next(place for place, label in enumerate(flat) if is_missing(label))
            row = offsets.searchsorted(place, "right") - 1
            raise InputError(f"The label in row {row} is missing: drop that row, or label it.")
        classes = class_array(distinct if flags is None else range(flags.shape[1]))
        number = {label: place for place, label in enumerate(classes.tolist())}
        columns = np.fromiter(map(number.__getitem__, flat), np.int32, len(flat))
        ones = np.ones(len(flat), np.float32)
        membership = sparse.csr_array((ones, columns, offsets), (len(rows), len(classes)))
        if flags is not None:
            classes = _column_classes(y, len(classes))
        return cls(classes, membership.sorted_indices(), multilabel, flags is not None)

    def among(self, classes: Array) -> "Labels":
        """Number the same labels by an array of classes that includes them."""
        old = self.membership
        columns = class_numbers(classes, self.classes)[old.indices]
        membership = sparse.csr_array((old.data, columns, old.indptr), (old.shape[0], len(classes)))
        return self._replace(classes=classes, membership=membership)

    def matched_to(self, classes: Array) -> "Labels":
        """Read a table of 0 and 1 by position, if either it or these classes have no names."""
        is_as_wide = self.is_indicator and len(classes) == len(self.classes)
        if is_as_wide and (classes.dtype != object or self.classes.dtype != object):
            return self._replace(classes=classes)
        return self

    def without_unused_classes(self) -> "Labels":
        """Drop the classes that no row has, unless they are a table's columns."""
        used = np.flatnonzero((self.membership.sum(axis=0) > 0) | self.is_indicator)
        return self._replace(classes=self.classes[used], membership=self.membership[:, used])

    def take(self, rows: Array) -> "Labels":
        return self._replace(membership=self.membership[rows])

    def flags(self) -> Array:
        """Return the table as dense booleans."""
        return self.membership.astype(bool).toarray()


def check_classes(classes: Array, n_rows: int, multilabel: bool) -> None:
    """Refuse labels that nothing can be learned from."""
    if not n_rows:
        raise InputError("There are no documents to learn from.")
    if len(classes) < 2:
        found = f"only one class, {classes.tolist()[0]!r}" if len(classes) else "no class"
        raise InputError(f"The labels have {found}: at least two classes are needed.")
    share = len(classes) / n_rows
    if not multilabel and (
        (len(classes) >= 20 and share > 0.9) or (len(classes) > 200 and share > 0.5)
    ):
        raise InputError(
            f"There are {len(classes):,} different labels in {n_rows:,} rows, so the label column "
            "looks like an id or free text. Choose a column whose values repeat."
        )


def class_number(classes: Array, label: Any) -> int:
    """Find a label among the classes."""
    known = classes.tolist()
    if label not in known:
        shown = ", ".join(map(repr, known[:20])) + (", ..." if len(known) > 20 else "")
        raise InputError(f"There is no class {label!r}. The classes are {shown}.")
    return int(known.index(label))
