"""The settings that a block of code runs under: its route, its threads and its cancellation.

They are local to a thread or an asyncio task. `thread_map` hands them on to its helper threads.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from threading import Event
from typing import Any, NamedTuple


class RunContext(NamedTuple):
    route: str | None = None
    """What `use_route` asked for. None leaves the choice to TERMWISE_ROUTE."""
    n_jobs: int | None = -1
    cancellations: tuple[Event, ...] = ()
    """An event for each enclosing `thread_map`, which is set when its caller stops waiting."""


run_context = ContextVar("termwise_run_context", default=RunContext())  # noqa: B039 - Immutable.


@contextmanager
def changed_context(**changes: Any) -> Iterator[None]:
    """Run a block with other values for some fields of the `RunContext`."""
    before = run_context.get()
    try:
        run_context.set(before._replace(**changes))
        yield
    finally:
        run_context.set(before)
