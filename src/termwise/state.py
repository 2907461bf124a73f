"""The protocols by which an estimator's fitted state is saved or merged, and checks on saved state."""

from typing import Any, Protocol, TypeVar, runtime_checkable

import numpy as np
from numpy.typing import NDArray

from termwise.errors import InputError

State = dict[str, Any]
Statistics = TypeVar("Statistics")


@runtime_checkable
class Saveable(Protocol):
    """An estimator with fitted state that goes into a model file."""

    def get_state(self) -> State:
        """Return what was fitted, without the parameters.

        Returns
        -------
        state : dict
            Plain values, arrays and termwise's estimators. Its keys are part of the file format.
        """

    def set_state(self, state: State) -> None:
        """Take back what `get_state` returned, on a new estimator with the same parameters.

        Parameters
        ----------
        state : dict
            It comes from a file, and kernels check no bounds, so check every type and shape.
        """


@runtime_checkable
class Versioned(Protocol):
    """An estimator whose terms depend on rules or libraries that may change between releases."""

    def versioned_parts(self) -> list[str]:
        """Name those rules and libraries, so that `load` can warn if one has changed.

        Returns
        -------
        parts : list of str
            Any of "word rule", "segmenter" and "stemmer".
        """


@runtime_checkable
class FitsFromStatistics(Protocol[Statistics]):
    """An estimator that can be fitted on the sum of statistics from separate parts of the data."""

    def collect_statistics(self, X: Any, y: Any, /) -> Statistics:
        """Reduce one part of the data to statistics.

        Parameters
        ----------
        X : iterable or sparse matrix
            Some of the rows that `fit` would take.
        y : array-like or None
            Their labels.

        Returns
        -------
        statistics : object
            It merges with another part's by `+`, or item by item if it is a plain tuple.
        """

    def fit_statistics(self, statistics: Statistics, /) -> None:
        """End in the state that `fit` on all of the rows would give.

        Parameters
        ----------
        statistics : object
            The sum of every part's statistics.
        """


def keep_parameters(estimator: object, parameters: dict[str, Any]) -> None:
    """Store a constructor's `locals()` as attributes, which is all that a constructor may do."""
    vars(estimator).update({name: value for name, value in parameters.items() if name != "self"})


def require(condition: object, what: str) -> None:
    """Refuse a saved state unless a condition holds. `what` names the part, for the message."""
    if not condition:
        raise InputError(f"something is wrong with {what}")


def saved_array(state: State, name: str, dtypes: str, *shape: int | None) -> NDArray[Any]:
    """Return `state[name]`, checked to be an array of one of the space-separated dtypes.

    It must also have the given shape, in which None stands for any length.
    """
    array = state[name]
    require(
        isinstance(array, np.ndarray) and array.dtype.name in dtypes.split(), f"the type of {name}"
    )
    fits = all(size in (None, actual) for size, actual in zip(shape, array.shape, strict=False))
    require(fits and array.ndim == len(shape), f"the shape of {name}")
    return array


def saved_count(state: State, name: str) -> int:
    """Return `state[name]`, checked to be an integer from 0 that fits in 64 bits."""
    require(type(state[name]) is int and 0 <= state[name] < 2**63, name)
    return int(state[name])
