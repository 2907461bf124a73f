"""Copying Python's strings to one buffer of UTF-8, straight from their own memory.

With the GIL held, a kernel notes each string as a piece: the address of its code points, their
number and their width. Another copies or encodes the pieces without the GIL. Strings never change,
so this is safe as long as a list that no other thread knows keeps them alive.
"""

from typing import Any

import numpy as np

from termwise.engine.buffers.strings import PADDING, StringRows, Strings
from termwise.engine.jit.decorators import cpython, inlined, intrinsics, kernel, kernel_with_gil
from termwise.engine.runtime.dtypes import Array, Bytes, Flags, Ids, Offsets, row_offsets
from termwise.engine.runtime.scratch import Buffer

ASCII = 0
"""The width of a piece that is all ASCII."""
_BLOCK = 64


@inlined
def widen(address: int, width: int, count: int, points: Array) -> int:
    """Read code points into 32 bits each, and return all of their bits together."""
    together = np.uint32(0)
    for at in range(count):
        if width == 1:
            points[at] = cpython.point_of(address, 1, at)
        elif width == 2:
            points[at] = cpython.point_of(address, 2, at)
        else:
            points[at] = cpython.point_of(address, 4, at)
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


@inlined
def write_piece(address: int, length: int, width: int, data: Bytes, size: int) -> int:
    """Append a piece as UTF-8, and return the new size. Up to 32 more bytes may be overwritten.

    A block's bytes are worked out in a loop that vectorises, with no branch for each one.
    """
    if width == ASCII:
        cpython.copy_from(data, size, address, length)
        return size + length
    points = intrinsics.on_stack(np.uint32, _BLOCK)
    forms, lengths = intrinsics.on_stack(np.uint32, _BLOCK), intrinsics.on_stack(np.uint32, _BLOCK)
    while length:
        count = length if length < _BLOCK else _BLOCK
        whole = count + 31 & ~31  # Whole vectors: a loop's remainder is slow, and its end a branch.
        if widen(address, width, count, points) < 0x80:
            for at in range(whole):
                data[np.uint64(size + at)] = points[at]
            size += count
        else:
            for at in range(whole):
                forms[at], lengths[at] = _utf8(points[at])
            for at in range(count):
                intrinsics.store64(data, size, forms[at])
                size += lengths[at]
        address, length = address + count * width, length - count
    return size


@kernel
def _encode(pieces: Offsets, data: Bytes, at: Offsets) -> None:
    """Write each piece from `at[piece]`, which is found on the way."""
    at[0] = size = 0
    for piece in range(len(pieces)):
        size = write_piece(pieces[piece, 0], pieces[piece, 1], pieces[piece, 2], data, size)
        at[piece + 1] = size


@kernel_with_gil
def _note_texts(rows: int, offsets: Offsets, str_type: int, pieces: Offsets) -> int:
    """Note the items of some lists. Return the most bytes that they need, or -1 if one is no str."""
    room = 0
    for row in range(offsets.size - 1):
        texts = cpython.item_of(rows, row)
        for item in range(offsets[row], offsets[row + 1]):
            text = cpython.item_of(texts, item - offsets[row])
            kind = cpython.type_of(text)
            if kind != str_type and not cpython.is_subtype(kind, str_type):
                return -1
            address, length, width = cpython.text_of(text)
            pieces[item, 0], pieces[item, 1], pieces[item, 2] = address, length, width
            room += length * (width + (width < 4))
    return room


@kernel_with_gil
def _all_of_type(rows: int, offsets: Offsets, kind: int) -> bool:
    for row in range(offsets.size - 1):
        items = cpython.item_of(rows, row)
        for item in range(offsets[row + 1] - offsets[row]):
            if cpython.type_of(cpython.item_of(items, item)) != kind:
                return False
    return True


def _offsets(rows: list[list[Any]]) -> Offsets:
    assert {list}.issuperset(map(type, [rows, *rows]))
    return row_offsets(rows)


def hold_only_str(rows: list[list[Any]]) -> bool:
    """Say whether every item is a str, and of no subclass."""
    return bool(_all_of_type(id(rows), _offsets(rows), id(str)))


def _pieces(rows: list[list[str]], offsets: Offsets) -> tuple[Offsets, int]:
    pieces = np.empty((offsets[-1], 3), np.int64)
    if (room := _note_texts(id(rows), offsets, id(str), pieces)) < 0:
        kind = next(type(item) for row in rows for item in row if not issubclass(type(item), str))
        raise TypeError(f"A text or a token must be str, not {kind.__name__}.")
    return pieces, room


def _encoded(pieces: Offsets, room: int, out: Buffer | None) -> Strings:
    data = np.empty(room + PADDING, np.uint8) if out is None else out(room + PADDING)
    at = np.empty(len(pieces) + 1, np.int64)
    _encode(pieces, data, at)
    return Strings(data[: at[-1] + PADDING], at[:-1], at[1:])


def lengths_of(texts: list[str]) -> Offsets:
    """Return `len` of each text."""
    return _pieces([texts], _offsets([texts]))[0][:, 1].copy()


@kernel
def _flag_pieces(pieces: Offsets, table: Ids, usual: int, flags: Flags) -> None:
    points = intrinsics.on_stack(np.uint32, _BLOCK)
    for piece in range(len(pieces)):
        address, length, width = pieces[piece, 0], pieces[piece, 1], pieces[piece, 2]
        width, differences = width + (width == ASCII), 0
        for first in range(0, length, _BLOCK):
            count = length - first if length - first < _BLOCK else _BLOCK
            widen(address + first * width, width, count, points)
            for at in range(count):
                differences |= table[points[at]] ^ usual
        flags[piece] = differences != 0


def which_hold_others(texts: list[str], table: Ids, usual: int) -> list[int]:
    """List the texts with a code point whose entry in a table of all code points is not `usual`."""
    flags = np.empty(len(texts), np.bool_)
    _flag_pieces(_pieces([texts], _offsets([texts]))[0], table, usual, flags)
    return flags.nonzero()[0].tolist()


def pack_rows(rows: list[list[str]], out: Buffer | None = None) -> StringRows:
    """Lay the rows' texts end to end, in `out` if it is given. No other thread may edit the lists."""
    offsets = _offsets(rows)
    return StringRows(_encoded(*_pieces(rows, offsets), out), offsets)


def pack_texts(texts: list[str], out: Buffer | None = None) -> Strings:
    return pack_rows([texts], out).strings


def pack_points(points: Array, bounds: Offsets) -> Strings:
    """Lay texts end to end, given as contiguous 32-bit `points[bounds[i]:bounds[i + 1]]`."""
    pieces = np.empty((len(bounds) - 1, 3), np.int64)
    pieces[:, 0], pieces[:, 2] = points.ctypes.data + 4 * bounds[:-1], 4
    pieces[:, 1] = bounds[1:] - bounds[:-1]
    return _encoded(pieces, 4 * len(points), None)
