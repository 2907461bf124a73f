"""Cutting a stream of items into batches of about one size, so that memory stays bounded."""

from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from typing import TypeVar

Item = TypeVar("Item")


def take_batch(items: Iterator[Item], size_of: Callable[[Item], int], limit: int) -> list[Item]:
    """Take items until their sizes add up to `limit`, or they run out. It never reads ahead.

    >>> take_batch(iter(["ab", "cde", "f"]), len, 4)
    ['ab', 'cde']
    """
    batch, size = [], 0
    for item in items:
        batch.append(item)
        size += size_of(item)
        if size >= limit:
            break
    return batch


def batches_by_size(
    items: Iterable[Item], size_of: Callable[[Item], int], limit: int
) -> Iterator[list[Item]]:
    """Yield all the items, in the batches that `take_batch` makes.

    >>> list(batches_by_size(["ab", "cde", "f"], len, 4))
    [['ab', 'cde'], ['f']]
    """
    stream = iter(items)
    return iter(lambda: take_batch(stream, size_of, limit), [])


def batches_by_slices(
    items: Iterable[Item],
    measure: Callable[[list[Item]], int],
    limit_for: Callable[[float], int],
    most_items: int,
) -> Iterator[tuple[list[Item], int]]:
    """Yield batches with their sizes, where a Python call for each item would cost too much.

    Items are read a slice at a time, and the sizes in one slice decide the length of the next. So a
    batch is near its limit only while neighbouring items are alike in size.

    Parameters
    ----------
    items : iterable
        They are read once.
    measure : callable
        Returns the total size of a slice. It may replace the slice's items in place.
    limit_for : callable
        Returns the size to aim at, given the mean size of the items read so far.
    most_items : int
        A batch ends once it has this many items, however small they are. No slice is longer.

    Examples
    --------
    >>> batches = batches_by_slices(["ab"] * 25, lambda part: len("".join(part)), lambda _: 20, 99)
    >>> [(len(batch), size) for batch, size in batches]
    [(10, 20), (10, 20), (5, 10)]
    """
    stream, wanted = iter(items), 4
    batch: list[Item] = []
    size = n_read = size_read = 0
    while part := list(islice(stream, wanted)):
        part_size = measure(part)
        batch += part
        size, n_read, size_read = size + part_size, n_read + len(part), size_read + part_size
        limit = limit_for(size_read / n_read)
        if size >= 0.8 * limit or len(batch) >= most_items:
            yield batch, size
            batch, size = [], 0
        fitting = 1 + len(part) * (limit - size) // (part_size + 1)
        wanted = min(fitting, 16 * wanted, most_items)
    if batch:
        yield batch, size
