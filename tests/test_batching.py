from itertools import chain

from hypothesis import given
from hypothesis import strategies as st

from termwise.batching import batches_by_size, batches_by_slices, take_batch

SIZES = st.lists(st.integers(0, 30), max_size=200)


@given(SIZES, st.integers(1, 100))
def test_a_batch_ends_with_the_item_that_fills_it(sizes, limit):
    batches = list(batches_by_size(sizes, int, limit))
    assert list(chain(*batches)) == sizes and all(batches)
    assert all(sum(batch) >= limit for batch in batches[:-1])
    assert all(sum(batch[:-1]) < limit for batch in batches)


def test_nothing_is_read_ahead():
    stream = iter([2, 2, 7])
    assert (take_batch(stream, int, 4), list(stream)) == ([2, 2], [7])


@given(SIZES, st.integers(1, 100), st.integers(4, 50))
def test_slices_keep_every_item_and_count_its_size(sizes, limit, most_items):
    found = list(batches_by_slices(iter(sizes), sum, lambda mean: limit, most_items))
    assert [item for batch, _ in found for item in batch] == sizes
    assert all(sum(batch) == size and 0 < len(batch) < 2 * most_items for batch, size in found)


def test_slices_of_even_items_come_near_the_limit():
    found = list(batches_by_slices([10] * 5000, sum, lambda mean: int(100 * mean), 10_000))
    assert all(800 <= size <= 1010 for _, size in found[:-1])
