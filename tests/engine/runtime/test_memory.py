"""Arrays on huge pages behave like any others."""

import multiprocessing
import sys

import numpy as np
import pytest

from termwise.engine.runtime import scratch
from termwise.engine.runtime.memory import zeros
from termwise.engine.runtime.scratch import copied, sharing_pages


@pytest.mark.parametrize("rows", [0, 100, 2**16, 2**17 + 1])
def test_zeros_are_writable_zeros_of_the_shape(rows):
    array = zeros((rows, 2), np.int64)
    assert (array.shape, array.dtype, array.any()) == ((rows, 2), np.int64, False)
    array += 1
    assert array.sum() == 2 * rows


@sharing_pages()
def test_pages_are_used_again_only_when_no_view_of_them_is_left():
    views = []
    for number in range(60):
        copy = copied(np.full(900_000, number, np.int32))
        if number % 20 == 0:
            views.append(copy[5:].view(np.uint32).reshape(5, -1)[1])
    assert [set(view.tolist()) for view in views] == [{0}, {20}, {40}]


@sharing_pages()
def test_copies_that_share_pages_do_not_overlap():
    sizes = [*np.random.default_rng(0).integers(0, 400_000, 40), 3_000_000, 20_001]
    copies = [copied(np.full(size, number, np.int32)) for number, size in enumerate(sizes)]
    for number, (copy, size) in enumerate(zip(copies, sizes, strict=True)):
        assert np.array_equal(copy, np.full(size, number))


def test_a_region_comes_back_without_python_code_that_would_swallow_ctrl_c():
    region, events = scratch._region(), []
    address, n_lent = region.ctypes.data, len(scratch._lent)
    sys.setprofile(lambda frame, event, _: events.append(event))
    del region
    sys.setprofile(None)
    assert "call" not in events
    assert len(scratch._lent) == n_lent - 1
    assert scratch._region().ctypes.data == address


def overwrite(array):
    array[:] = 2
    copied(array)


@pytest.mark.skipif("fork" not in multiprocessing.get_all_start_methods(), reason="needs fork")
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
@sharing_pages()
def test_a_forked_child_does_not_write_to_its_parents_pages():
    mine = copied(np.ones(50_000, np.int32))
    child = multiprocessing.get_context("fork").Process(target=overwrite, args=(mine,))
    child.start()
    child.join()
    assert (child.exitcode, mine.max()) == (0, 1)
