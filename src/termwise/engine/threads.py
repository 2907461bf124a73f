"""Running kernels on plain threads. No pool outlives a call, so forking is safe."""

import os
import sys
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from functools import cache
from itertools import chain, islice
from typing import TypeVar

import joblib

Item = TypeVar("Item")
Result = TypeVar("Result")

_cores = cache(joblib.cpu_count)


def _usable_cores() -> int:
    """Count the cores, or this process's share of them inside a joblib or Dask worker.

    OMP_NUM_THREADS is no guide: a Dask LocalCluster leaves it at 1 in the parent too.
    """
    if limit := os.environ.get("NUMBA_NUM_THREADS"):
        return min(int(limit), _cores())
    if joblib.parallel.get_active_backend()[0].nesting_level:
        return 1
    if "distributed" in sys.modules:
        with suppress(ValueError):
            sys.modules["distributed"].get_worker()
            return 1
    return _cores()


def thread_count(n_jobs: int | None) -> int:
    """Resolve `n_jobs` as scikit-learn does: None is one, -1 all usable cores, -2 all but one."""
    if n_jobs is None:
        return 1
    if n_jobs == 0:
        raise ValueError("n_jobs=0 means nothing: use 1 for one thread, or -1 for all cores.")
    return n_jobs if n_jobs > 0 else max(1, _usable_cores() + 1 + n_jobs)


def thread_map(
    work: Callable[[Item], Result], items: Iterable[Item], n_jobs: int | None = -1
) -> Iterator[Result]:
    """Yield `work(item)` in order, computed on threads.

    Only the calling thread reads `items`, a few ahead of the results. A lone item starts no thread.
    """
    items = iter(items)
    first = list(islice(items, 2))
    threads = thread_count(n_jobs) if len(first) == 2 else 1
    if threads == 1:
        yield from map(work, chain(first, items))
        return
    pending: deque[Future[Result]] = deque()
    pool = ThreadPoolExecutor(threads, thread_name_prefix="termwise")
    try:
        for item in chain(first, items):
            pending.append(pool.submit(work, item))
            if len(pending) > 3 * threads:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)
