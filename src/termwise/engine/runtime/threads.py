"""Running kernels on plain threads. No pool outlives a call, so forking is safe."""

import os
import sys
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, nullcontext, suppress
from functools import cache
from itertools import chain, islice
from queue import Empty, SimpleQueue
from threading import Event, Thread
from typing import Any, TypeVar

from termwise.engine.runtime.context import changed_context, run_context
from termwise.errors import InputError

Item = TypeVar("Item")
Result = TypeVar("Result")

_SAME_LIMIT = nullcontext()


@cache
def _cores() -> int:
    import joblib

    return joblib.cpu_count()


def _usable_cores() -> int:
    """Count the cores, or this process's share of them inside a joblib or Dask worker.

    OMP_NUM_THREADS is no guide: a Dask LocalCluster leaves it at 1 in the parent too.
    """
    import joblib

    if limit := os.environ.get("NUMBA_NUM_THREADS"):
        return min(int(limit), _cores())
    if joblib.parallel.get_active_backend()[0].nesting_level:
        return 1
    if "distributed" in sys.modules:
        with suppress(ValueError):
            sys.modules["distributed"].get_worker()
            return 1
    return _cores()


def thread_limit(n_jobs: int | None) -> AbstractContextManager[None]:
    """Give each `thread_map` in a block this many threads. -1 keeps an enclosing block's limit."""
    return _SAME_LIMIT if n_jobs == -1 else changed_context(n_jobs=n_jobs)


def thread_count(n_jobs: int | None = -1) -> int:
    """Resolve `n_jobs`: -1 is the `thread_limit` or else all cores, -2 all but one, None one."""
    n_jobs = run_context.get().n_jobs if n_jobs == -1 else n_jobs
    if n_jobs is None:
        return 1
    if n_jobs == 0:
        raise InputError("n_jobs=0 means nothing: use 1 for one thread, or -1 for all cores.")
    return n_jobs if n_jobs > 0 else max(1, _usable_cores() + 1 + n_jobs)


class Cancelled(BaseException):
    """Ends a helper thread's work once nobody waits for its result. No caller ever receives it."""


def raise_if_cancelled() -> None:
    """Stop a helper thread if the caller of an enclosing `thread_map` was interrupted or has failed.

    Ctrl-C reaches only the main thread, which then waits for its helpers: call this in long loops.
    """
    for cancelled in run_context.get().cancellations:
        if cancelled.is_set():
            raise Cancelled


def thread_map(
    work: Callable[[Item], Result], items: Iterable[Item], n_jobs: int | None = -1
) -> Iterator[Result]:
    """Yield `work(item)` in order, computed on threads, of which the caller is one.

    Only the calling thread reads `items`, a few ahead of the results. A lone item starts no thread.
    Whatever `work` raises is raised in the caller, once the helper threads have stopped.
    `n_jobs` applies to this map alone; `thread_limit` also reaches the maps inside `work`.
    """
    items = iter(items)
    first = list(islice(items, 2))
    threads = thread_count(n_jobs) if len(first) == 2 else 1
    if threads == 1:
        for item in chain(first, items):
            raise_if_cancelled()
            yield work(item)
        return
    # Each item's (result, error) comes back in a queue of its own. Ctrl-C can leave a Future's lock
    # held, and its helper blocked for ever; a SimpleQueue is written in C, so it cannot.
    tasks: SimpleQueue[Any] = SimpleQueue()
    pending: deque[SimpleQueue[tuple[Any, BaseException | None]]] = deque()
    cancelled, context = Event(), run_context.get()

    def run(item: Item, outcome: SimpleQueue[Any], caught: type[BaseException]) -> None:
        try:
            raise_if_cancelled()
            outcome.put((work(item), None))
        except caught as error:
            outcome.put((None, error))

    def serve() -> None:
        run_context.set(context._replace(cancellations=(*context.cancellations, cancelled)))
        for item, outcome in iter(tasks.get, None):
            run(item, outcome, BaseException)
            del item, outcome

    def oldest_result() -> Result:
        with suppress(Empty):
            while pending[0].empty():
                item, outcome = tasks.get_nowait()
                run(item, outcome, Exception)  # An error waits for its turn, but Ctrl-C does not.
        result, error = pending.popleft().get()
        if error is not None:
            raise error
        return result

    helpers: list[Thread] = []
    try:
        for item in chain(first, items):
            pending.append(SimpleQueue())
            tasks.put((item, pending[-1]))
            if len(helpers) < threads - 1:
                helpers.append(Thread(target=serve, name="termwise", daemon=True))
                helpers[-1].start()
            if len(pending) > 2 * threads:
                yield oldest_result()
        while pending:
            yield oldest_result()
    finally:
        cancelled.set()
        for _ in helpers:
            tasks.put(None)
        for helper in filter(Thread.is_alive, helpers):
            helper.join()
