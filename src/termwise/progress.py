"""Progress bars, on standard error. Where long loops nest, the outermost has the bar."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TypeVar

Item = TypeVar("Item")

_wanted = ContextVar("termwise_progress", default=False)


@contextmanager
def showing_progress(wanted: bool = True) -> Iterator[None]:
    """Show a bar for each long loop in this block."""
    before = _wanted.get()
    _wanted.set(wanted)
    try:
        yield
    finally:
        _wanted.set(before)


def tracked(
    items: Iterable[Item],
    description: str,
    total: int | None = None,
    size: Callable[[Item], int] = lambda item: 1,
    always: bool = False,
) -> Iterator[Item]:
    """Yield the items, with a bar inside `showing_progress`, or `always`.

    The bar advances by each item's `size`, towards `total` if that is known.
    """
    if not (always or _wanted.get()):
        yield from items
        return
    from rich import progress
    from rich.console import Console

    bar = progress.Progress(
        progress.TextColumn(description, markup=False),
        progress.BarColumn(),
        progress.MofNCompleteColumn(),
        progress.TimeElapsedColumn(),
        console=Console(stderr=True),
        transient=not always,
        redirect_stdout=False,
    )
    with bar, showing_progress(False):
        task = bar.add_task("", total=total)
        for item in items:
            yield item
            bar.advance(task, size(item))
