"""Many strings in one buffer of UTF-8, and rows of strings or of ids.

Lone surrogates are encoded like any other code point, so byte order is always code point order.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from termwise.engine.jit.decorators import inlined, intrinsics, kernel
from termwise.engine.runtime.dtypes import Array, Bytes, Ids, Offsets, offsets_of

PADDING = 64
"""Spare bytes after the last string of a buffer, so that kernels may read whole blocks."""

Spans = tuple[Bytes, Offsets, Offsets]
"""`Strings` as a plain tuple, whose type Numba finds sooner. For kernels that every call runs."""

_PAD, _BLANKS = bytes(PADDING), " " * PADDING


@inlined
def copy_bytes(source: Bytes, start: int, length: int, target: Bytes, at: int) -> None:
    """Copy eight bytes at a time. Up to eight bytes after the copy are overwritten."""
    intrinsics.store64(target, at, intrinsics.load64(source, start))
    for done in range(8, length, 8):
        intrinsics.store64(target, at + done, intrinsics.load64(source, start + done))


@kernel
def _lay_out(
    data: Bytes, starts: Offsets, ends: Offsets, out: Bytes, at: Offsets, gap: int
) -> None:
    """Copy each string to its place in `at`, followed by the byte `gap`."""
    for item in range(starts.size):
        length = ends[item] - starts[item]
        copy_bytes(data, starts[item], length, out, at[item])
        out[at[item] + length] = gap


class Strings(NamedTuple):
    """String i is `data[starts[i]:ends[i]]`. PADDING bytes follow the last one in `data`."""

    data: Bytes
    starts: Offsets
    ends: Offsets

    @classmethod
    def of_bytes(cls, parts: list[bytes]) -> "Strings":
        data = np.frombuffer(bytearray(1).join([*parts, _PAD]), np.uint8)
        at = offsets_of(np.fromiter(map(len, parts), np.int64, len(parts)) + 1)
        return cls(data, at[:-1], at[1:] - 1)

    @classmethod
    def of_words(cls, words: Sequence[str]) -> "Strings":
        """Pack strings without kernels, with one call to the encoder unless they hold NUL."""
        joined = "\0".join([*words, _BLANKS])
        data = np.frombuffer(bytearray(joined, "utf-8", "surrogatepass"), np.uint8)
        ends = (data == 0).nonzero()[0]
        if len(ends) == len(words):
            return cls.ending_at(data, ends)
        return cls.of_bytes([word.encode("utf-8", "surrogatepass") for word in words])

    @classmethod
    def ending_at(cls, data: Bytes, ends: Offsets) -> "Strings":
        """View a padded buffer in which the strings follow each other, one byte apart."""
        starts = np.zeros(len(ends), np.int64)
        np.add(ends[:-1], 1, out=starts[1:])
        return cls(data, starts, ends)

    @property
    def size(self) -> int:
        return len(self.starts)

    def take(self, which: Array) -> "Strings":
        return Strings(self.data, self.starts[which], self.ends[which])

    def packed(self, gap: int = 0) -> "Strings":
        """Copy the strings to a buffer of their own, in order, each followed by NUL or `gap`."""
        at = offsets_of(self.ends - self.starts + 1)
        data = np.zeros(at[-1] + PADDING, np.uint8)
        _lay_out(*self, data, at, gap)
        return Strings(data, at[:-1], at[1:] - 1)

    def text(self) -> str:
        """Decode `packed` strings as one text, with the gap byte between them."""
        return str(self.data[: self.ends[-1] if self.size else 0].data, "utf-8", "surrogatepass")

    def to_list(self) -> list[str]:
        """Decode `packed` strings."""
        strings = self.text().split("\0")
        return strings if len(strings) == self.size else self.decode_each()

    def list_some(self, which: Array) -> list[str]:
        """Decode some `packed` strings, without a kernel."""
        starts = self.starts[which]
        at = offsets_of(self.ends[which] - starts + 1)
        sources = (starts - at[:-1]).repeat(at[1:] - at[:-1]) + np.arange(at[-1])
        return Strings(self.data[sources], at[:-1], at[1:] - 1).to_list()

    def decode_each(self) -> list[str]:
        """Decode the strings one by one. They need not be packed."""
        spans = zip(self.starts.tolist(), self.ends.tolist(), strict=True)
        return [str(self.data[a:b].data, "utf-8", "surrogatepass") for a, b in spans]

    def replacing(self, which: Offsets, new: "Strings") -> "Strings":
        """Return a copy in which string `which[i]` is string i of `new`."""
        first, last = self.starts.min(), self.ends.max()
        starts, ends = self.starts - first, self.ends - first
        starts[which], ends[which] = new.starts + (last - first), new.ends + (last - first)
        return Strings(np.concatenate([self.data[first:last], new.data]), starts, ends)


class StringRows(NamedTuple):
    """Row r holds the strings from `offsets[r]` up to `offsets[r + 1]`."""

    strings: Strings
    offsets: Offsets


class IdRows(NamedTuple):
    """Row r holds `ids[offsets[r]:offsets[r + 1]]`. An id of -1 is a term that is not known."""

    ids: Ids
    offsets: Offsets
