"""Finding the strings that are not ASCII, and putting what they became back among the others."""

import numpy as np

from termwise.engine.buffers.strings import IdRows, StringRows, Strings
from termwise.engine.jit.decorators import bits, kernel_with_gil
from termwise.engine.runtime.dtypes import Array, Bytes, Offsets, offsets_of
from termwise.engine.runtime.scratch import Buffer
from termwise.engine.tokenize.ascii_split import first_bits

_BLOCK = _STRIDE = 64


@kernel_with_gil
def _list_wide(data: Bytes, starts: Offsets, ends: Offsets, found: Offsets) -> int:
    """Scan the bytes, not the strings: most blocks have nothing to find."""
    at, last = starts[0], ends[ends.size - 1]
    size = item = 0
    while at < last and size < found.size:
        high = bits.bytes_between(data, at, 0x80, 0xFF) & first_bits(last - at)
        if not high:
            at += _BLOCK
            continue
        at += bits.lowest_bit(high)
        while item + _STRIDE < ends.size and ends[item + _STRIDE] <= at:
            item += _STRIDE
        while ends[item] <= at:
            item += 1
        found[size], at = item, ends[item]
        size += 1
    return size


def beyond_ascii(strings: Strings, most: int | None = None) -> Offsets:
    """Return the numbers of the strings that are not ASCII, or of the first so many.

    The strings lie in order, with only ASCII between them.
    """
    found = np.empty(strings.size if most is None else most, np.int64)
    return found[: _list_wide(*strings, found) if strings.size else 0]


def set_aside(strings: Strings, wide: Offsets) -> StringRows:
    """Return some of the strings, a row each. One that stays, as one must, takes their places."""
    taken = StringRows(strings.take(wide), np.arange(len(wide) + 1))
    if len(wide):
        stays = np.count_nonzero(wide == taken.offsets[:-1])
        strings.starts[wide], strings.ends[wide] = strings.starts[stays], strings.ends[stays]
    return taken


@kernel_with_gil
def _splice(items: Array, wide: Offsets, others: Array, bounds: Offsets, out: Array) -> None:
    """Copy the items, with `others[bounds[i]:bounds[i + 1]]` in the place of item `wide[i]`."""
    size = first = 0
    for number in range(wide.size + 1):
        end = wide[number] if number < wide.size else items.size
        for at in range(end - first):
            out[np.uint64(size + at)] = items[np.uint64(first + at)]
        size, first = size + end - first, end + 1
        if number < wide.size:
            for at in range(bounds[number], bounds[number + 1]):
                out[size] = others[at]
                size += 1


def with_ids(rows: IdRows, wide: Offsets, theirs: IdRows, out: Buffer) -> IdRows:
    """Replace each `wide` id by its row of `theirs`."""
    shifts = theirs.offsets - np.arange(len(theirs.offsets))
    ids = out(len(rows.ids) + shifts[-1])
    _splice(rows.ids, wide, *theirs, ids)
    return IdRows(ids, rows.offsets + shifts[wide.searchsorted(rows.offsets)])


def with_words(chunks: Strings, wide: Offsets, cut: StringRows | None) -> StringRows:
    """Give each chunk a row: its words in `cut` if it is `wide`, else itself.

    The chunks lie in order in their buffer.
    """
    if cut is None:
        return StringRows(chunks, np.arange(chunks.size + 1))
    if len(wide) == chunks.size:
        return cut
    sizes = np.ones(chunks.size, np.int64)
    sizes[wide] = np.diff(cut.offsets)
    offsets, first, last = offsets_of(sizes), chunks.starts[0], chunks.ends[-1]
    starts, ends = np.empty((2, offsets[-1]), np.int64)
    _splice(chunks.starts - first, wide, cut.strings.starts + (last - first), cut.offsets, starts)
    _splice(chunks.ends - first, wide, cut.strings.ends + (last - first), cut.offsets, ends)
    data = np.concatenate([chunks.data[first:last], cut.strings.data])
    return StringRows(Strings(data, starts, ends), offsets)
