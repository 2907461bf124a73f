"""Reading samples of named values from Python's dicts and pairs, without a Python step for each.

One kernel holds the GIL from the first item to the last, so nothing changes or goes while it reads.
"""

from typing import Any

import numpy as np

from termwise.engine.buffers.from_str import write_piece
from termwise.engine.buffers.strings import PADDING, Strings
from termwise.engine.jit.decorators import cpython, inlined, intrinsics, kernel_with_gil
from termwise.engine.runtime.dtypes import Bytes, Floats, Offsets

_Arrays = tuple[Bytes, Offsets, Floats, Offsets]
_DONE, _UNUSUAL, _FULL = range(3)
_BYTES_PER_NAME = 24
_EXACT = 2.0**53
"""A float holds every integer below this."""
_STR, _DICT, _LIST, _TUPLE, _INT = range(5)
_TYPES = np.array(
    [id(kind) for kind in (str, dict, list, tuple, int, float, bool)]
    + [id(np.dtype(code).type) for code in "dlf?qibBhHILQe"]
)
"""From _INT on, the types whose conversion to float runs no Python code, the commonest first."""


@inlined
def _number(value: int, types: Offsets) -> float:
    """Convert a plain number to a float. Anything else gives _EXACT, which the caller refuses."""
    kind = cpython.type_of(value)
    for known in range(_INT, types.size):
        if types[known] == kind:
            return float(cpython.number_of(value, known == _INT))
    return _EXACT


@inlined
def _next_item(sample: int, cursor: Offsets, types: Offsets) -> tuple[int, int]:
    """Step through a dict or a list of pairs. At the end the name is 0, and the value says why."""
    if cpython.type_of(sample) == types[_DICT]:
        name, value = cpython.next_entry(sample, cursor)
        return name, value if name else _DONE
    if cpython.type_of(sample) != types[_LIST]:
        return 0, _UNUSUAL
    if cursor[0] == cpython.size_of(sample):
        return 0, _DONE
    pair = cpython.item_of(sample, cursor[0])
    cursor[0] += 1
    if cpython.type_of(pair) == types[_TUPLE] and cpython.size_of(pair) == 2:
        return cpython.tuple_item_of(pair, 0), cpython.tuple_item_of(pair, 1)
    if cpython.type_of(pair) == types[_LIST] and cpython.size_of(pair) == 2:
        return cpython.item_of(pair, 0), cpython.item_of(pair, 1)
    return 0, _UNUSUAL


@kernel_with_gil
def _read(samples: int, separator: int, types: Offsets, out: _Arrays) -> int:
    """Write each item's name to `data` from `at[item]`, its number, and each sample's first item."""
    data, at, numbers, offsets = out
    cursor, parts = intrinsics.on_stack(np.int64, 1), intrinsics.on_stack(np.int64, 3)
    offsets[0] = at[0] = size = item = 0
    for row in range(offsets.size - 1):
        sample, cursor[0] = cpython.item_of(samples, row), 0
        while True:
            name, value = _next_item(sample, cursor, types)
            if not name:
                break
            is_text = cpython.type_of(value) == types[_STR]
            number = 1.0 if is_text else _number(value, types)
            if cpython.type_of(name) != types[_STR] or abs(number) >= _EXACT:
                return _UNUSUAL
            parts[0], parts[1], parts[2] = name, separator, value
            for part in range(3 if is_text else 1):
                address, length, width = cpython.text_of(parts[part])
                if size + 4 * length + PADDING > data.size or item == numbers.size:
                    return _FULL
                size = write_piece(address, length, width, data, size)
            numbers[item], at[item + 1] = number, size
            item += 1
        if value == _UNUSUAL:
            return _UNUSUAL
        offsets[row + 1] = item
    return _DONE


def read_samples(
    samples: list[Any], n_items: int, separator: str
) -> tuple[Strings, Floats, Offsets] | None:
    """Return the names, the numbers and the samples' offsets. `n_items` is a guess.

    A str value gives `name + separator + value` and 1. Return None unless all is plain str, or a
    number that a float holds exactly. No other thread may know the list.
    """
    assert type(samples) is list
    if type(separator) is not str:
        return None
    offsets, room = np.empty(len(samples) + 1, np.int64), n_items + n_items // 4 + 16
    while True:
        data = np.empty(_BYTES_PER_NAME * room + PADDING, np.uint8)
        at, numbers = np.empty(room + 1, np.int64), np.empty(room, np.float64)
        status = _read(id(samples), id(separator), _TYPES, (data, at, numbers, offsets))
        if status == _UNUSUAL:
            return None
        if status == _DONE:
            size = offsets[-1]
            return Strings(data, at[:size], at[1 : size + 1]), numbers[:size], offsets
        room *= 4
