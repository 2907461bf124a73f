"""Finding the strings that are not ASCII, and putting what they became back among the others."""

import numpy as np

from termwise.engine.buffers.strings import IdRows, StringRows, Strings
from termwise.engine.jit.decorators import intrinsics, kernel_with_gil
from termwise.engine.runtime.dtypes import Array, Bytes, Offsets, offsets_of
from termwise.engine.runtime.scratch import Buffer
from termwise.engine.tokenize.ascii_split import first_bits

_BLOCK = _STRIDE = 64


@kernel_with_gil
def _find(data: Bytes, starts: Offsets, ends: Offsets, found: Offsets) -> int:
    """Fill `found`, and return how many. It scans bytes and not strings, as most blocks are ASCII."""
    at, last = starts[0], ends[ends.size - 1]
    size = item = 0
    while at < last and size < found.size:
        high = intrinsics.bytes_between(data, at, 0x80, 0xFF) & first_bits(last - at)
        if not high:
            at += _BLOCK
            continue
        at += intrinsics.lowest_bit(high)
        while item + _STRIDE < ends.size and ends[item + _STRIDE] <= at:
            item += _STRIDE
        while ends[item] <= at:
            item += 1
        found[size], at = item, ends[item]
        size += 1
    return size


def find_non_ascii(strings: Strings, most: int | None = None) -> Offsets:
    """Return the numbers of the strings that are not ASCII, stopping after `most` of them.

    The strings lie in order, with only ASCII between them.
    """
    found = np.empty(strings.size if most is None else most, np.int64)
    return found[: _find(*strings, found) if strings.size else 0]


def set_aside(strings: Strings, which: Offsets) -> StringRows:
    """Take out some of the strings, as a row each. At least one string must be left.

    Their places in `strings` are filled with the first string that is left. So all can then be
    interned in one call, and the table never sees those that were taken out.
    """
    taken = StringRows(strings.take(which), np.arange(len(which) + 1))
    if len(which):
        filler = np.count_nonzero(which == taken.offsets[:-1])
        strings.starts[which], strings.ends[which] = strings.starts[filler], strings.ends[filler]
    return taken


@kernel_with_gil
def _splice(items: Array, which: Offsets, others: Array, bounds: Offsets, out: Array) -> None:
    """Copy the items, with `others[bounds[i]:bounds[i + 1]]` in the place of item `which[i]`."""
    size = first = 0
    for number in range(which.size + 1):
        end = which[number] if number < which.size else items.size
        for at in range(end - first):
            out[np.uint64(size + at)] = items[np.uint64(first + at)]
        size, first = size + end - first, end + 1
        if number < which.size:
            for at in range(bounds[number], bounds[number + 1]):
                out[size] = others[at]
                size += 1


def splice_ids(rows: IdRows, which: Offsets, others: IdRows, out: Buffer) -> IdRows:
    """Return the rows with the id at `which[i]` replaced by row i of `others`."""
    shifts = others.offsets - np.arange(len(others.offsets))
    ids = out(len(rows.ids) + shifts[-1])
    _splice(rows.ids, which, *others, ids)
    return IdRows(ids, rows.offsets + shifts[which.searchsorted(rows.offsets)])


def splice_words(chunks: Strings, which: Offsets, cut: StringRows | None) -> StringRows:
    """Give each chunk a row of words: row i of `cut` for chunk `which[i]`, and else the chunk.

    The chunks lie in order in their buffer.
    """
    if cut is None:
        return StringRows(chunks, np.arange(chunks.size + 1))
    if len(which) == chunks.size:
        return cut
    sizes = np.ones(chunks.size, np.int64)
    sizes[which] = np.diff(cut.offsets)
    offsets, first, last = offsets_of(sizes), chunks.starts[0], chunks.ends[-1]
    starts, ends = np.empty((2, offsets[-1]), np.int64)
    _splice(chunks.starts - first, which, cut.strings.starts + (last - first), cut.offsets, starts)
    _splice(chunks.ends - first, which, cut.strings.ends + (last - first), cut.offsets, ends)
    data = np.concatenate([chunks.data[first:last], cut.strings.data])
    return StringRows(Strings(data, starts, ends), offsets)
