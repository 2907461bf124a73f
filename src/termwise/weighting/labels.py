"""Labels, single or multilabel, as a sparse indicator matrix of rows by classes."""

from collections.abc import Iterable
from itertools import chain
from numbers import Real
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from termwise import limits
from termwise.engine.csr.matrix import Matrix
from termwise.engine.runtime.dtypes import Array, Ids, offsets_of
from termwise.errors import InputError
from termwise.missing import is_missing
from termwise.state import require

_COLLECTION = list | tuple | set | frozenset | np.ndarray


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


def restored_classes(labels: Any) -> Array:
    """Return the classes that a model file lists, which must be distinct and of one kind."""
    classes = class_array(labels)
    require(classes.tolist() == sorted(labels), "the classes")
    return np.array(labels, classes.dtype)


def joined_classes(first: Array, second: Array) -> Array:
    """Return the sorted union of two arrays of classes.

    If `second` adds nothing to `first`, or `first` is empty, the order given is kept: it may be that of
    an indicator matrix's columns.
    """
    both = class_array([*first, *second])
    if len(both) == len(first):
        return first
    return both if len(first) else second


def class_numbers(classes: Array, labels: Array) -> Ids:
    """Return the place of each label among the classes."""
    numbers = {label: number for number, label in enumerate(classes.tolist())}
    return np.array([numbers[label] for label in labels.tolist()], np.int32)


def _column_classes(y: Any, width: int) -> Array:
    """Name an indicator matrix's classes by its columns if those are text, or else number them."""
    import narwhals as nw

    frame = nw.from_native(y, pass_through=True)
    if isinstance(frame, nw.DataFrame) and all(isinstance(name, str) for name in frame.columns):
        return np.array(frame.columns, object)
    return class_array(range(width))


def _as_indicator(y: Any) -> Array | None:
    """Return y as an array if it is an indicator matrix, or else None.

    Nested lists such as [[0, 1], [1, 0]] could be lists of labels too. They count as a matrix only if
    some row repeats a value, which a list of labels would not.
    """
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
    is_indicator = (
        table.shape[1] > 1 and table.dtype.kind in "biuf" and np.isin(table, (0, 1)).all()
    )
    return table if is_indicator else None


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
    """Each row's classes, whatever form they were given in.

    Attributes
    ----------
    classes : ndarray of shape (n_classes,)
        The distinct labels.
    membership : CSR array of shape (n_rows, n_classes)
        The indicator matrix, with a 1 for each label.
    multilabel : bool
        Whether a row may have any number of labels.
    is_indicator : bool
        Whether the labels were given as an indicator matrix.
    """

    classes: Array
    membership: Matrix
    multilabel: bool
    is_indicator: bool = False

    @classmethod
    def of(cls, y: Any, n_rows: int | None = None) -> "Labels":
        """Read labels, lists of labels, or an indicator matrix. There must be `n_rows`, if given."""
        indicator = _as_indicator(y)
        rows = _as_list(y) if indicator is None else [row.nonzero()[0] for row in indicator]
        if n_rows not in (None, len(rows)):
            raise InputError(f"There are {n_rows:,} documents but {len(rows):,} labels.")
        multilabel = any(issubclass(kind, _COLLECTION) for kind in set(map(type, rows)))
        lengths, flat = np.ones(len(rows), np.int64), rows
        if multilabel:
            rows = [set(row) if isinstance(row, _COLLECTION) else [row] for row in rows]
            lengths[:] = list(map(len, rows))
            flat = list(chain.from_iterable(rows))
        offsets, distinct = offsets_of(lengths), set(flat)
        if any(map(is_missing, distinct)):
            place = next(place for place, label in enumerate(flat) if is_missing(label))
            row = offsets.searchsorted(place, "right") - 1
            raise InputError(f"The label in row {row} is missing: drop that row, or label it.")
        classes = class_array(distinct if indicator is None else range(indicator.shape[1]))
        number = {label: place for place, label in enumerate(classes.tolist())}
        columns = np.fromiter(map(number.__getitem__, flat), np.int32, len(flat))
        ones = np.ones(len(flat), np.float32)
        membership = sparse.csr_array((ones, columns, offsets), (len(rows), len(classes)))
        if indicator is not None:
            classes = _column_classes(y, len(classes))
        return cls(classes, membership.sorted_indices(), multilabel, indicator is not None)

    def among(self, classes: Array) -> "Labels":
        """Return the same labels, with a column for each of `classes`, which must include them."""
        old = self.membership
        columns = class_numbers(classes, self.classes)[old.indices]
        membership = sparse.csr_array((old.data, columns, old.indptr), (old.shape[0], len(classes)))
        return self._replace(classes=classes, membership=membership)

    def matched_to(self, classes: Array) -> "Labels":
        """Give an indicator matrix's columns these classes by position, unless both sides have names."""
        is_as_wide = self.is_indicator and len(classes) == len(self.classes)
        if is_as_wide and (classes.dtype != object or self.classes.dtype != object):
            return self._replace(classes=classes)
        return self

    def without_unused_classes(self) -> "Labels":
        """Drop the classes that no row has, unless they were given as an indicator matrix."""
        used = np.flatnonzero((self.membership.sum(axis=0) > 0) | self.is_indicator)
        return self._replace(classes=self.classes[used], membership=self.membership[:, used])

    def take(self, rows: Array) -> "Labels":
        return self._replace(membership=self.membership[rows])

    def indicator(self) -> Array:
        """Return the indicator matrix as dense booleans."""
        return self.membership.astype(bool).toarray()


def _look_like_ids(classes: Array, share: float) -> bool:
    """Tell ids and free text from a small data set, which may have a row or two for each class."""
    if len(classes) > 1_000:
        return share > 0.5
    are_sentences = np.median([len(str(label).encode(errors="replace")) for label in classes]) > 40
    return share > 0.9 and len(classes) >= (20 if are_sentences else 201)


def check_classes(classes: Array, n_rows: int, multilabel: bool) -> None:
    """Refuse labels that nothing can be learned from."""
    if not n_rows:
        raise InputError("There are no documents to learn from.")
    if len(classes) < 2:
        found = f"only one class, {classes.tolist()[0]!r}" if len(classes) else "no class"
        raise InputError(f"The labels have {found}: at least two classes are needed.")
    if not multilabel and _look_like_ids(classes, len(classes) / n_rows):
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
