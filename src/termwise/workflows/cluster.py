"""Sending the commands' batches to a Dask cluster. Workers need not see the files."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager
from functools import partial
from types import SimpleNamespace
from typing import Any, TypeVar

import termwise
from termwise.classify.classifier import TextClassifier
from termwise.classify.features.texts import Texts
from termwise.tables import InputError, Rows, Source
from termwise.tables.source import as_paths
from termwise.tables.spellings import Spellings, respelled
from termwise.workflows.reading import labelled_batches, log, naming

Result = TypeVar("Result")

_ATTEMPTS = 3
_CONNECT_SECONDS = 10


@contextmanager
def _connected(address: str) -> Iterator[Any]:
    sending_models = termwise.dask.sending_models  # If Dask is missing, this names the extra.
    from distributed import Client

    try:
        client = Client(address, timeout=_CONNECT_SECONDS)
    except (OSError, ValueError):
        raise InputError(f"No Dask scheduler answers at {address}: check --scheduler.") from None
    with client, sending_models():
        yield client


def _identity(value: Any) -> Any:
    return value


def _call(function: Callable[[Texts], Any], texts: Texts) -> SimpleNamespace:
    """Hide the result from Dask's serializer for Arrow, which fails unless pyarrow.fs is imported."""
    return SimpleNamespace(value=function(texts))


def fit_on_cluster(model: TextClassifier, source: Source, address: str) -> TextClassifier:
    """Hand each batch to a worker as it is read. If that worker is lost, read the files again."""
    with _connected(address) as client:
        import dask

        attempts = _ATTEMPTS if all(map(os.path.exists, as_paths(source.paths))) else 1
        for _ in range(attempts):
            held, spellings = [], Spellings()
            for rows in labelled_batches(source):
                # Not in a tuple, where Dask's serializer for Arrow would take the table. It fails on
                # a scheduler that has not imported pyarrow.fs.
                batch = SimpleNamespace(texts=rows.texts, labels=rows.labels)
                held += client.scatter([batch], hash=False)
                spellings = rows.spellings
            respell = dask.delayed(partial(respelled, changes=spellings.to_commonest()))
            batches = [dask.delayed(_identity)(batch) for batch in held]
            texts = [batch.texts for batch in batches]
            labels = [respell(batch.labels) for batch in batches]
            try:
                with naming(source):
                    return termwise.dask.fit(model, texts, labels)
            except CancelledError:
                log.warning("A worker was lost, and its rows with it.")
    raise InputError(f"The cluster at {address} lost the rows that it was sent: run this again.")


def map_on_cluster(
    function: Callable[[Texts], Result], jobs: Iterable[tuple[Rows, Texts]], address: str
) -> Iterator[tuple[Rows, Result]]:
    """Yield each batch with `function(its texts)`, in order, while the next few are worked on."""
    with _connected(address) as client:
        shared = client.submit(_identity, function, pure=False)  # Each worker fetches it once.
        ahead = 2 * max(sum(client.nthreads().values()), 1)
        pending: deque[tuple[Rows, Any]] = deque()
        for rows, texts in jobs:
            pending.append((rows, client.submit(_call, shared, texts, pure=False)))
            if len(pending) > ahead:
                done, future = pending.popleft()
                yield done, future.result().value
        yield from ((done, future.result().value) for done, future in pending)
