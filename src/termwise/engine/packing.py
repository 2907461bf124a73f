"""Python's strings as UTF-8 in one buffer, read from where they lie.

With the GIL held, a kernel notes each string as a piece: the address of its code points, their
number and their width. Another copies or encodes the pieces without the GIL. Strings never change,
so this is safe as long as a list that no other thread knows keeps them alive.
"""

from typing import Any

import numpy as np

from termwise.engine.arrays import Array, Bytes, Floats, Offsets, Slots
from termwise.engine.jit import bits, inlined, kernel, kernel_with_gil, objects
from termwise.engine.memory import Buffer
from termwise.engine.strings import PADDING, Strings

_ASCII = 0
_BLOCK = 256
_EXACT = 2.0**53
_NUMBER_TYPES = np.array(
    [id(kind) for kind in (int, float, bool)]
    + [id(np.dtype(code).type) for code in "dlf?qibBhHILQe"]
)
"""The types whose conversion to float runs no Python code, the commonest first."""


@inlined
def _note(text: int, pieces: Offsets, piece: int) -> int:
    """Note a str as a piece, and return the most bytes that it can need."""
    address, length, width = objects.text_of(text)
    pieces[piece, 0], pieces[piece, 1], pieces[piece, 2] = address, length, width
    return length * (width + (width < 4))


@kernel_with_gil
def _note_texts(texts: int, str_type: int, pieces: Offsets) -> int:
    """Note each item of a list. Return the most bytes that they need, or -1 if one is no str."""
    room = 0
    for item in range(len(pieces)):
        text = objects.item_of(texts, item)
        kind = objects.type_of(text)
        if kind != str_type and not objects.is_subtype(kind, str_type):
            return -1
        room += _note(text, pieces, item)
    return room


@kernel_with_gil
def _note_items(
    names: int,
    values: int,
    separator: int,
    number_types: Offsets,
    pieces: Offsets,
    firsts: Offsets,
    numbers: Floats,
) -> int:
    """Note each name, and after it the separator and the value if that is a str.

    Return the most bytes that they need, or -1 if anything is not a plain str or number.
    """
    str_type = objects.type_of(separator)
    firsts[0] = room = size = 0
    for item in range(numbers.size):
        name, value = objects.item_of(names, item), objects.item_of(values, item)
        if objects.type_of(name) != str_type:
            return -1
        room += _note(name, pieces, size)
        kind = objects.type_of(value)
        if kind == str_type:
            room += _note(separator, pieces, size + 1) + _note(value, pieces, size + 2)
            numbers[item] = 1
            size += 2
        else:
            known = 0
            while known < number_types.size and number_types[known] != kind:
                known += 1
            numbers[item] = objects.number_of(value) if known < number_types.size else _EXACT
            if abs(numbers[item]) >= _EXACT:
                return -1
        size += 1
        firsts[item + 1] = size
    return room


@inlined
def _widen(address: int, width: int, count: int, points: Slots) -> int:
    """Read code points into 32 bits each, and return all of their bits together."""
    together = np.uint32(0)
    for at in range(count):
        if width == 1:
            points[at] = objects.point_of(address, 1, at)
        elif width == 2:
            points[at] = objects.point_of(address, 2, at)
        else:
            points[at] = objects.point_of(address, 4, at)
        together = np.uint32(together | points[at])
    return int(together)


@inlined
def _utf8(point: np.uint32) -> tuple[np.uint32, np.uint32]:
    """Return a code point's bytes as one little-endian integer, and their number."""
    last = 0x80 | point & 63
    last_two = 0x80 | point >> 6 & 63 | last << 8
    form, length = point, 1
    if point >= 0x80:
        form, length = 0xC0 | point >> 6 | last << 8, 2
    if point >= 0x800:
        form, length = 0xE0 | point >> 12 | last_two << 8, 3
    if point >= 0x10000:
        form, length = 0x80F0 | point >> 18 | (point >> 12 & 63) << 8 | last_two << 16, 4
    return np.uint32(form), np.uint32(length)


@kernel
def _encode(pieces: Offsets, data: Bytes, at: Offsets) -> None:
    """Write each piece as UTF-8 from `at[piece]`, which is found on the way.

    A block's bytes are worked out in a loop that vectorises, so that none of it hangs on a branch.
    """
    forms, lengths = bits.on_stack(np.uint32, _BLOCK), bits.on_stack(np.uint32, _BLOCK)
    at[0] = size = 0
    for piece in range(len(pieces)):
        address, left, width = pieces[piece, 0], pieces[piece, 1], pieces[piece, 2]
        if width == _ASCII:
            objects.copy_from(data, size, address, left)
            size, left = size + left, 0
        while left:
            count = left if left < _BLOCK else _BLOCK
            if _widen(address, width, count, forms) < 0x80:
                for place in range(count):
                    data[np.uint64(size + place)] = forms[place]
                size += count
            else:
                for place in range(count):
                    forms[place], lengths[place] = _utf8(forms[place])
                for place in range(count):
                    bits.store64(data, size, forms[place])
                    size += lengths[place]
            address, left = address + count * width, left - count
        at[piece + 1] = size


def _encoded(pieces: Offsets, room: int, out: Buffer | None) -> tuple[Bytes, Offsets]:
    data = np.empty(room + PADDING, np.uint8) if out is None else out(room + PADDING)
    at = np.empty(len(pieces) + 1, np.int64)
    _encode(pieces, data, at)
    return data[: at[-1] + PADDING], at


def _pieces(texts: list[str]) -> tuple[Offsets, int]:
    assert type(texts) is list
    pieces = np.empty((len(texts), 3), np.int64)
    if (room := _note_texts(id(texts), id(str), pieces)) < 0:
        raise TypeError("Only str can be packed as text.")
    return pieces, room


def lengths_of(texts: list[str]) -> Offsets:
    """Return `len` of each text."""
    return _pieces(texts)[0][:, 1].copy()


def pack_texts(texts: list[str], out: Buffer | None = None) -> Strings:
    """Lay texts end to end, in `out` if it is given. No other thread may know the list."""
    data, at = _encoded(*_pieces(texts), out)
    return Strings(data, at[:-1], at[1:])


def pack_points(points: Array, bounds: Offsets) -> Strings:
    """Lay texts end to end, given as contiguous 32-bit `points[bounds[i]:bounds[i + 1]]`."""
    pieces = np.empty((len(bounds) - 1, 3), np.int64)
    pieces[:, 0], pieces[:, 2] = points.ctypes.data + 4 * bounds[:-1], 4
    pieces[:, 1] = bounds[1:] - bounds[:-1]
    data, at = _encoded(pieces, 4 * len(points), None)
    return Strings(data, at[:-1], at[1:])


def pack_items(
    names: list[Any], values: list[Any], separator: str
) -> tuple[Strings, Floats] | None:
    """Return names and numbers, where a str value gives `name + separator + value` and 1.

    Return None unless all is plain str, or a number that a float holds exactly.
    """
    assert type(names) is type(values) is list
    assert len(names) == len(values)
    if type(separator) is not str:
        return None
    pieces, numbers = np.empty((3 * len(names), 3), np.int64), np.empty(len(names))
    firsts = np.empty(len(names) + 1, np.int64)
    room = _note_items(id(names), id(values), id(separator), _NUMBER_TYPES, pieces, firsts, numbers)
    if room < 0:
        return None
    data, at = _encoded(pieces[: firsts[-1]], room, None)
    at = at[firsts]
    return Strings(data, at[:-1], at[1:]), numbers
