"""Keeping a short command from importing what it will not use."""

import sys
from typing import Any


class _WithoutPandas:
    """A module finder under which pandas is not installed."""

    @staticmethod
    def find_spec(name: str, *_: Any) -> None:
        if name == "pandas":
            raise ModuleNotFoundError(name=name)


def keep_pyarrow_from_importing_pandas() -> None:
    """Let pyarrow look for pandas now, and not find it.

    It looks once, when it makes its first array, and importing pandas takes longer than predicting a
    small file does. Any other import of pandas still works.
    """
    import pyarrow as pa

    finder = _WithoutPandas()
    sys.meta_path.insert(0, finder)
    try:
        pa.array([None])
    finally:
        sys.meta_path.remove(finder)
