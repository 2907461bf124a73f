"""Progress bars, on standard error."""

from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

Batch = TypeVar("Batch")


def tracked(
    batches: Iterable[Batch],
    size: Callable[[Batch], int],
    description: str,
    total: int | None = None,
) -> Iterator[Batch]:
    """Yield the batches, with a bar that counts their sizes."""
    from rich import progress
    from rich.console import Console

    columns = (
        progress.TextColumn(description, markup=False),
        progress.BarColumn(),
        progress.MofNCompleteColumn(),
        progress.TimeElapsedColumn(),
    )
    with progress.Progress(*columns, console=Console(stderr=True), redirect_stdout=False) as bar:
        task = bar.add_task("", total=total)
        for batch in batches:
            yield batch
            bar.advance(task, size(batch))
