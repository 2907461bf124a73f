"""F1, from counts or from indicator matrices."""

import numpy as np
from numpy.typing import ArrayLike, NDArray


def f1(hits: ArrayLike, predicted: ArrayLike, actual: ArrayLike) -> NDArray[np.float64]:
    """Return F1 from the counts of true positives, of predicted labels and of true labels.

    Counts may be weighted. Counts by class give each class's F1, and their totals the micro-F1.
    It is 0 where no label is predicted or true.

    >>> f1([1, 0], [1, 0], [3, 0]).tolist()
    [0.5, 0.0]
    """
    labels = np.add(predicted, actual)
    return np.multiply(2, hits) / np.where(labels > 0, labels, 1)


def macro_f1_of_counts(hits: ArrayLike, predicted: ArrayLike, actual: ArrayLike) -> float:
    """Return the mean F1 of the classes that occur or are predicted, or 0 if none does."""
    scores = f1(hits, predicted, actual)[np.add(predicted, actual) > 0]
    return float(scores.mean()) if len(scores) else 0.0


def macro_f1(truth: NDArray[np.bool_], chosen: NDArray[np.bool_]) -> float:
    """Return the macro-F1 of two indicator matrices of rows by classes."""
    return macro_f1_of_counts((truth & chosen).sum(axis=0), chosen.sum(axis=0), truth.sum(axis=0))
