"""What counts as a missing value."""

import sys
from typing import Any

import numpy as np


def is_missing(value: Any) -> bool:
    if value is None or (isinstance(value, float | np.floating) and value != value):
        return True
    pandas = sys.modules.get("pandas")
    return pandas is not None and (value is pandas.NA or value is pandas.NaT)
