"""Sending the commands' batches to a Dask cluster. Workers need not see the files."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager
from typing import Any

import termwise
from termwise.classify.classifier import TextClassifier
from termwise.tables import InputError, Rows, Source
from termwise.tables.source import as_paths
from termwise.workflows.reading import labelled_batches, log, naming

_ATTEMPTS = 3
_CONNECT_SECONDS = 10


@contextmanager
def _connected(address: str) -> Iterator[Any]:
    sending_models = termwise.dask._sending_models  # Says which extra is missing, if one is.
    from distributed import Client

    try:
        client = Client(address, timeout=_CONNECT_SECONDS)
    except (OSError, ValueError):
        raise InputError(f"No Dask scheduler answers at {address}: check --scheduler.") from None
    with client, sending_models():
        yield client


def _same(value: Any) -> Any:
    return value


def fit_on_cluster(model: TextClassifier, source: Source, address: str) -> TextClassifier:
    """Hand each batch to a worker as it is read. If that worker is lost, read the files again."""
    with _connected(address) as client:
        import dask

        attempts = _ATTEMPTS if all(map(os.path.exists, as_paths(source.paths))) else 1
        for _ in range(attempts):
            batches = ([(rows.texts, rows.labels)] for rows in labelled_batches(source))
            held = [client.scatter(batch, hash=False)[0] for batch in batches]
            pairs = [dask.delayed(_same)(pair) for pair in held]
            try:
                with naming(source):
                    return termwise.dask.fit(model, [p[0] for p in pairs], [p[1] for p in pairs])
            except CancelledError:
                log.warning("A worker was lost, and its rows with it.")
    raise InputError(f"The cluster at {address} lost the rows that it was sent: run this again.")


def map_on_cluster(
    function: Callable[..., Any], shared: Any, jobs: Iterable[tuple[Rows, Any]], address: str
) -> Iterator[tuple[Rows, Any]]:
    """Yield each batch with `function(shared, its argument)`, in order, a few batches ahead."""
    with _connected(address) as client:
        once = client.submit(_same, [shared], pure=False)
        ahead = 2 * max(sum(client.nthreads().values()), 1)
        pending: deque[tuple[Rows, Any]] = deque()
        for rows, argument in jobs:
            pending.append((rows, client.submit(_apply, function, once, argument, pure=False)))
            if len(pending) > ahead:
                done, future = pending.popleft()
                yield done, future.result()
        yield from ((done, future.result()) for done, future in pending)


def _apply(function: Callable[..., Any], shared: list[Any], argument: Any) -> Any:
    return function(*shared, argument)
