"""What counts as a missing value."""

import sys

import numpy as np


def is_missing(value: object) -> bool:
    """Say whether a value is None, NaN, or pandas's NA or NaT."""
    if value is None or (isinstance(value, float | np.floating) and value != value):
        return True
    pandas = sys.modules.get("pandas")
    return pandas is not None and (value is pandas.NA or value is pandas.NaT)
