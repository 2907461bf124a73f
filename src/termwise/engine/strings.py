"""Many strings in one buffer of UTF-8, and rows of strings or of ids.

Lone surrogates are encoded like any other code point, so byte order is always code point order.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from termwise.engine.arrays import Array, Bytes, Ids, Offsets, offsets_of
from termwise.engine.jit import bits, inlined, kernel

PADDING = 64
"""Spare bytes after the last string of a buffer, so that kernels may read whole blocks."""

_PAD = bytes(PADDING)


@inlined
def copy_bytes(source: Bytes, start: int, length: int, target: Bytes, at: int) -> None:
    """Copy eight bytes at a time. Up to eight bytes after the copy are overwritten."""
    bits.store64(target, at, bits.load64(source, start))
    for done in range(8, length, 8):
        bits.store64(target, at + done, bits.load64(source, start + done))


@kernel
def _lay_out(data: Bytes, starts: Offsets, ends: Offsets, out: Bytes, at: Offsets) -> None:
    """Copy each string to its place in `at`, followed by a NUL."""
    for item in range(starts.size):
        length = ends[item] - starts[item]
        copy_bytes(data, starts[item], length, out, at[item])
        out[at[item] + length] = 0


class Strings(NamedTuple):
    """String i is `data[starts[i]:ends[i]]`. PADDING bytes follow the last one in `data`."""

    data: Bytes
    starts: Offsets
    ends: Offsets

    @classmethod
    def of_texts(cls, texts: Sequence[str]) -> "Strings":
        """Pack long strings. Encoding them one by one keeps the ASCII ones a plain copy."""
        try:
            parts = list(map(str.encode, texts))
        except UnicodeEncodeError:
            parts = [text.encode("utf-8", "surrogatepass") for text in texts]
        return cls.of_bytes(parts)

    @classmethod
    def of_bytes(cls, parts: list[bytes]) -> "Strings":
        data = np.frombuffer(bytearray(1).join([*parts, _PAD]), np.uint8)
        if len(parts) == 1:
            return cls(data, np.zeros(1, np.int64), np.array([len(parts[0])]))
        at = offsets_of(np.fromiter(map(len, parts), np.int64, len(parts)) + 1)
        return cls(data, at[:-1], at[1:] - 1)

    @classmethod
    def of_words(cls, words: Sequence[str]) -> "Strings":
        """Pack short strings, with one call to the encoder unless they hold NUL."""
        joined = bytearray("\0".join(words), "utf-8", "surrogatepass")
        size = len(joined) + 1
        joined += b"\0" + _PAD
        data = np.frombuffer(joined, np.uint8)
        ends = (data[:size] == 0).nonzero()[0]
        return cls.ending_at(data, ends) if len(ends) == len(words) else cls.of_texts(words)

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

    def packed(self) -> "Strings":
        """Copy the strings to a buffer of their own, in order, each followed by a NUL."""
        at = offsets_of(self.ends - self.starts + 1)
        data = np.zeros(at[-1] + PADDING, np.uint8)
        _lay_out(*self, data, at)
        return Strings(data, at[:-1], at[1:] - 1)

    def text(self) -> str:
        """Decode strings that are packed as one text, with NUL between them."""
        return str(self.data[: self.ends[-1] if self.size else 0].data, "utf-8", "surrogatepass")

    def to_list(self) -> list[str]:
        """Decode strings that are packed."""
        strings = self.text().split("\0")
        if len(strings) == self.size:
            return strings
        spans = zip(self.starts.tolist(), self.ends.tolist(), strict=True)
        return [str(self.data[a:b].data, "utf-8", "surrogatepass") for a, b in spans]

    def rewritten(self, which: Offsets, rewrite: Callable[["Strings"], "Strings"]) -> "Strings":
        """Replace some of the strings by what `rewrite` makes of them, packed."""
        new = rewrite(self.take(which).packed())
        if len(which) == self.size:
            return new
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
