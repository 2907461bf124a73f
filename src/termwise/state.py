"""An estimator's state: its parameters, what it hands over to be saved, and what it gets back.

An estimator that can be saved has `get_state() -> State` and `set_state(state)`. A state comes from a
file, so `set_state` trusts nothing in it.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from termwise.errors import InputError

State = dict[str, Any]


def keep_parameters(estimator: Any, parameters: dict[str, Any]) -> None:
    """Store a constructor's `locals()` as attributes, which is all that a constructor may do."""
    vars(estimator).update({name: value for name, value in parameters.items() if name != "self"})


def require(holds: Any, what: str) -> None:
    if not holds:
        raise InputError(f"something is wrong with {what}")


def saved_array(state: State, name: str, dtypes: str, *shape: int | None) -> NDArray[Any]:
    """Return an array that has one of these space-separated dtypes, and this shape. None is any."""
    array = state[name]
    require(
        isinstance(array, np.ndarray) and array.dtype.name in dtypes.split(), f"the type of {name}"
    )
    fits = all(size in (None, actual) for size, actual in zip(shape, array.shape, strict=False))
    require(fits and array.ndim == len(shape), f"the shape of {name}")
    return array


def saved_count(state: State, name: str) -> int:
    require(type(state[name]) is int and 0 <= state[name] < 2**63, name)
    return int(state[name])
