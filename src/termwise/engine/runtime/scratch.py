"""Memory that lasts no longer than a job: each thread's buffers, and the rows that await stacking.

In a large job these share regions of huge pages, and a few regions wait for the next job.
"""

import threading
import weakref
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

import numpy as np

from termwise.engine.runtime.dtypes import Array, Bytes
from termwise.engine.runtime.memory import HAS_HUGE_PAGES, HUGE_PAGE, empty, huge_pages

_REGION = 8 * HUGE_PAGE
_WORTH_SHARING = 2**16


class _Loan(weakref.ref[Bytes]):
    """A weak reference to a region, which holds the pages under it."""

    pages: Bytes


_free_regions: deque[_Loan] = deque(maxlen=3)
_lent: dict[int, tuple[_Loan, weakref.ref[Bytes]]] = {}
"""Keeps the weak references alive, as they must be for their callbacks to run."""


class _Shared(threading.local):
    """Whether this thread shares pages now, and what it has left of its region."""

    is_on = False
    rest = np.zeros(0, np.uint8)


_shared = _Shared()


@contextmanager
def sharing_pages() -> Iterator[None]:
    """Let this thread's scratch arrays come from shared regions.

    Use it only where none outlives the job, since one small array would keep a whole region alive.
    """
    before, _shared.is_on = _shared.is_on, HAS_HUGE_PAGES
    try:
        yield
    finally:
        _shared.is_on = before


def _region() -> Bytes:
    """Return a region that goes back to the free ones when the last view of it is gone."""
    try:
        pages = _free_regions.pop().pages
    except IndexError:
        pages = huge_pages(_REGION)
    region = np.frombuffer(pages.data, np.uint8)  # Views keep this array alive, and not `pages`.
    # Both callbacks are C. In a Python one, such as `weakref.finalize`'s, a Ctrl-C would be lost.
    loan = _Loan(region, _free_regions.append)
    loan.pages = pages
    _lent[id(region)] = loan, weakref.ref(region, partial(_lent.pop, id(region)))
    return region


def _scratch(length: int, dtype: np.dtype[Any]) -> Array:
    size = length * dtype.itemsize
    if size >= 2 * HUGE_PAGE:
        return empty(length, dtype)
    if size < _WORTH_SHARING or not _shared.is_on:
        return np.empty(length, dtype)
    memory = _shared.rest if size <= len(_shared.rest) else _region()
    _shared.rest = memory[size + -size % 64 :]
    return memory[:size].view(dtype)


def copied(array: Array) -> Array:
    """Copy a flat array for the length of a job."""
    copy = _scratch(len(array), array.dtype)
    copy[:] = array
    return copy


class Buffer:
    """Memory that one thread uses again for every batch."""

    def __init__(self, dtype: Any) -> None:
        self._array = np.empty(0, dtype)

    def __call__(self, size: int) -> Array:
        """Return room for this many items. What the call before returned is overwritten."""
        if size > len(self._array):
            self._array = _scratch(size + size // 4, self._array.dtype)
        return self._array[:size]
