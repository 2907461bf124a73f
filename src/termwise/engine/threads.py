"""Running kernels on plain threads. No pool outlives a call, so forking is safe."""

import os
import sys
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future
from contextlib import suppress
from functools import cache
from itertools import chain, islice
from queue import Empty, SimpleQueue
from threading import Thread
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
    """Yield `work(item)` in order, computed on threads, of which the caller is one.

    Only the calling thread reads `items`, a few ahead of the results. A lone item starts no thread.
    """
    items = iter(items)
    first = list(islice(items, 2))
    threads = thread_count(n_jobs) if len(first) == 2 else 1
    if threads == 1:
        yield from map(work, chain(first, items))
        return
    queue: SimpleQueue[tuple[Future[Result], Item] | None] = SimpleQueue()
    pending: deque[Future[Result]] = deque()

    def run(task: tuple[Future[Result], Item]) -> None:
        if task[0].set_running_or_notify_cancel():
            try:
                task[0].set_result(work(task[1]))
            except Exception as error:
                task[0].set_exception(error)

    def serve() -> None:
        for task in iter(queue.get, None):
            run(task)
            del task

    def oldest_result() -> Result:
        with suppress(Empty):
            while not pending[0].done():
                run(queue.get_nowait())  # type: ignore[arg-type]
        return pending.popleft().result()

    helpers: list[Thread] = []
    try:
        for item in chain(first, items):
            pending.append(Future())
            queue.put((pending[-1], item))
            if len(helpers) < threads - 1:
                helpers.append(Thread(target=serve, name="termwise", daemon=True))
                helpers[-1].start()
            if len(pending) > 2 * threads:
                yield oldest_result()
        while pending:
            yield oldest_result()
    finally:
        for future in pending:
            future.cancel()
        for _ in helpers:
            queue.put(None)
        for helper in helpers:
            helper.join()
