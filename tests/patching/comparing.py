"""Running the same code with and without the patch, and comparing all that can be observed."""

import warnings

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator

from termwise import patch_sklearn


def observed(value):
    """Describe a result down to its types, its bits and the order of its entries."""
    if sparse.issparse(value):
        places = value.coords if value.format == "coo" else (value.indices, value.indptr)
        is_sorted = getattr(value, "has_sorted_indices", None)
        return type(value), value.shape, bool(is_sorted), observed([value.data, *places])
    if isinstance(value, np.ndarray):
        return value.dtype, value.shape, repr(value.tolist())
    if isinstance(value, BaseEstimator):
        state = dict(sorted(vars(value).items()))
        if "_stop_words_id" in state:
            state["_stop_words_id"] = state["_stop_words_id"] == id(value.stop_words)
        parameters = value.get_params()
        return type(value), observed(
            {name: state[name] for name in state if name not in parameters}
        )
    if isinstance(value, dict):
        return type(value), observed(list(value.items()))
    if isinstance(value, list | tuple):
        return [observed(item) for item in value]
    return type(value), value


def outcome(work):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        try:
            result = observed(work())
        except Exception as error:
            result = type(error), str(error), getattr(error, "__notes__", None)
    return result, [(warning.category, str(warning.message)) for warning in caught]


def assert_patch_changes_nothing(work):
    """`work` gives the same result or error, and the same warnings."""
    expected = outcome(work)
    with patch_sklearn():
        assert outcome(work) == expected
