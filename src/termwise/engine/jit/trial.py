"""A small kernel that needs each of Numba's private names that the others need.

A new Numba compiles it afresh. If that works, so will they; if not, no work has been lost yet.
"""

import numpy as np

from termwise.engine.jit.decorators import cpython, inlined, intrinsics, kernel, kernel_with_gil
from termwise.engine.runtime.dtypes import Bytes

_TEXT, _NUMBERS = "termwise", {"half": 0.5}


@inlined
def _first_value(mapping: int) -> float:
    cursor = intrinsics.on_stack(np.int64, 1)
    cursor[0] = 0
    return float(cpython.number_of(cpython.next_entry(mapping, cursor)[1], False))


@kernel
def _copy(address: int, length: int, out: Bytes) -> None:
    cpython.copy_from(out, 0, address, length)


@kernel_with_gil
def _read(text: int, mapping: int, out: Bytes) -> float:
    """Copy an ASCII text to `out`, and return a dict's first value."""
    address, length, _ = cpython.text_of(text)
    _copy(address, length, out)
    return _first_value(mapping)


def run_trial() -> None:
    """Raise unless Numba loads, compiles a kernel, and reads Python's objects as we expect."""
    out = np.zeros(2 * len(_TEXT), np.uint8)
    number = _read(id(_TEXT), id(_NUMBERS), out)
    if number != _NUMBERS["half"] or out[: len(_TEXT)].tobytes() != _TEXT.encode():
        raise RuntimeError("a trial kernel gave a wrong result")
