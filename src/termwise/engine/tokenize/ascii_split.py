"""Splitting documents into chunks at ASCII separators, 64 bytes at a time.

Every byte above ASCII counts as part of a chunk, and so does an ASCII symbol that may belong with such
a byte. What such a chunk holds is decided later, once for each distinct one.
"""

import numpy as np

from termwise.engine.buffers.codepoints import point_at
from termwise.engine.buffers.strings import StringRows, Strings
from termwise.engine.jit.decorators import inlined, intrinsics, kernel, kernel_with_gil
from termwise.engine.runtime.dtypes import Bytes, Flags, Offsets
from termwise.engine.runtime.scratch import Buffer

WORDS, LONG_WORDS, WORDS_AND_SYMBOLS, NON_SPACE = range(4)
"""The modes, which say what a chunk is. In order: a run of word bytes; such a run of two or more; a
run or one printable symbol; a run between whitespace."""
NEVER_WHOLE = np.zeros(0, np.bool_)

_Chunks = tuple[Offsets, Offsets, Offsets]
_BLOCK = 64
_ONE, _NONE = np.uint64(1), np.uint64(0)
_A, _Z, _SMALL_A, _SMALL_Z, _ZERO, _NINE, _UNDERSCORE = b"AZaz09_"
_APOSTROPHE, _QUOTE = b"'\""

_BITS_OF_BYTES = np.unpackbits(np.arange(256, dtype=np.uint8)[:, None], 1, bitorder="little")
_SET_BITS = np.argsort(~_BITS_OF_BYTES, kind="stable")
_PLACES = (np.arange(0, _BLOCK, 8)[:, None, None] + _SET_BITS).astype(np.uint8)
_FIRST_FOUR, _LAST_FOUR = _PLACES.reshape(-1, 8).view(np.uint32).T.copy()
"""At `256 * i + byte`: where a mask's bits are set if that is its byte i, four to an integer."""


@inlined
def first_bits(count: int) -> np.uint64:
    """Return a mask of the lowest `count` bits."""
    return ~_NONE if count >= _BLOCK else (_ONE << np.uint64(count)) - _ONE


@inlined
def _classify(data: Bytes, at: int, mode: int) -> tuple[np.uint64, np.uint64]:
    """Mask the bytes of a block that form runs, and those that stand alone."""
    if mode == NON_SPACE:
        tabs_and_breaks = intrinsics.bytes_between(data, at, 9, 13)
        return ~(tabs_and_breaks | intrinsics.bytes_between(data, at, 28, 32)), _NONE
    runs = (
        intrinsics.bytes_between(data, at, _SMALL_A, _SMALL_Z)
        | intrinsics.bytes_between(data, at, _A, _Z)
        | intrinsics.bytes_between(data, at, _ZERO, _NINE)
        | intrinsics.bytes_between(data, at, _UNDERSCORE, _UNDERSCORE)
        | intrinsics.bytes_between(data, at, 0x80, 0xFF)
    )
    if mode != WORDS_AND_SYMBOLS:
        return runs, _NONE
    return runs, intrinsics.bytes_between(data, at, 33, 126) & ~runs


@inlined
def _attached(data: Bytes, at: int, start: int, end: int, singles: np.uint64) -> np.uint64:
    """Mask the ASCII symbols of a document's block that must stay with a neighbour beyond ASCII.

    A quote after one may be inside a Hebrew word, and a symbol before one may have a mark.
    """
    high = intrinsics.bytes_between(data, at, 0x80, 0xFF) & first_bits(end - at)
    after_high, before_high = high << _ONE, high >> _ONE
    if at > start and data[at - 1] >= 0x80:
        after_high |= _ONE
    if singles and at + _BLOCK < end and data[at + _BLOCK] >= 0x80:
        before_high |= _ONE << np.uint64(63)
    if not (after_high | before_high):
        return _NONE
    quotes = intrinsics.bytes_between(data, at, _QUOTE, _QUOTE)
    quotes |= intrinsics.bytes_between(data, at, _APOSTROPHE, _APOSTROPHE)
    return quotes & after_high | singles & before_high


@inlined
def _holds_any(data: Bytes, start: int, end: int, wanted: Flags) -> bool:
    """Look for a wanted code point. Only Greek, marks and those from U+2000 on can be wanted."""
    for at in range(start, end, _BLOCK):
        leads = intrinsics.bytes_between(data, at, 0xCC, 0xCE)
        leads |= intrinsics.bytes_between(data, at, 0xE2, 0xF4)
        leads &= first_bits(end - at)
        while leads:
            point = point_at(data, at + intrinsics.lowest_bit(leads))[0]
            if point < wanted.size and wanted[point]:
                return True
            leads &= leads - _ONE
    return False


@inlined
def _write_positions(mask: np.uint64, at: int, dense: bool, out: Offsets, size: int) -> int:
    """Append the positions of the set bits, a byte at a time from a table, so without a branch.

    Unless the mask is `dense`, no two bits are neighbours, and a byte has at most four.
    """
    for part in range(8):
        byte = mask >> np.uint64(8 * part) & np.uint64(0xFF)
        intrinsics.put_four(out, size, at, _FIRST_FOUR[np.uint64(256 * part) + byte])
        if dense:
            intrinsics.put_four(out, size + 4, at, _LAST_FOUR[np.uint64(256 * part) + byte])
        size += intrinsics.count_bits(byte)
    return size


@kernel_with_gil
def lower_ascii(data: Bytes) -> None:
    """Lower A to Z in place. LLVM vectorises this loop."""
    for at in range(data.size):
        data[at] |= np.uint8(np.uint8(data[at] - _A) < 26) << 5


@kernel
def find_chunks(
    data: Bytes, starts: Offsets, ends: Offsets, mode: int, keep_whole: Flags, out: _Chunks
) -> int:
    """Write the chunks' starts and ends, and each document's first chunk. Return how many."""
    chunk_starts, chunk_ends, offsets = out
    offsets[0] = begun = ended = 0
    dense, skips_first = mode == WORDS_AND_SYMBOLS, mode == LONG_WORDS
    for document in range(starts.size):
        start, end = starts[document], ends[document]
        if keep_whole.size and _holds_any(data, start, end, keep_whole):
            chunk_starts[begun], chunk_ends[ended] = start, end
            begun = ended = begun + 1
        else:
            last_byte = last_run = last_single = _NONE
            for at in range(start, end + 1, _BLOCK):
                runs, singles = _classify(data, at, mode)
                if mode != NON_SPACE:
                    runs |= _attached(data, at, start, end, singles)
                runs &= first_bits(end - at)
                singles &= first_bits(end - at) & ~runs
                if skips_first:  # That removes the runs of one byte; the others start one late.
                    runs, last_byte = runs & (runs << _ONE | last_byte), runs >> np.uint64(63)
                after_run, after_single = runs << _ONE | last_run, singles << _ONE | last_single
                firsts, lasts = runs & ~after_run | singles, after_run & ~runs | after_single
                begun = _write_positions(firsts, at - skips_first, dense, chunk_starts, begun)
                ended = _write_positions(lasts, at, dense, chunk_ends, ended)
                last_run, last_single = runs >> np.uint64(63), singles >> np.uint64(63)
        offsets[document + 1] = begun
    return begun


@inlined
def word_mode(shortest: int, symbols: bool) -> int:
    """Return the mode whose ASCII chunks are the words of a rule."""
    return WORDS_AND_SYMBOLS if symbols else LONG_WORDS if shortest == 2 else WORDS


class Splitter:
    """Splits one thread's batches. A document with a code point set in `keep_whole` is one chunk."""

    def __init__(self, mode: int, lower: bool, keep_whole: Flags) -> None:
        self._mode, self._lower, self._keep_whole = mode, lower, keep_whole
        self._starts, self._ends = Buffer(np.int64), Buffer(np.int64)

    def __call__(self, documents: Strings) -> StringRows:
        """Split documents that do not overlap, lowering their ASCII letters in place if asked."""
        data, n_documents = documents.data, len(documents.starts)
        if self._lower:
            lower_ascii(data)
        room = len(data) // (1 if self._mode == WORDS_AND_SYMBOLS else 2) + n_documents + 8
        starts, ends = self._starts(room), self._ends(room)
        offsets = np.empty(n_documents + 1, np.int64)
        size = find_chunks(*documents, self._mode, self._keep_whole, (starts, ends, offsets))
        return StringRows(Strings(data, starts[:size], ends[:size]), offsets)
