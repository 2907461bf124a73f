"""Compiling the kernels ahead of time, by running a tiny job of each kind."""

import multiprocessing
from concurrent.futures import ProcessPoolExecutor
from importlib import import_module

import termwise
from termwise.engine.runtime.backend import mark_kernels_loaded, registered_warm_ups
from termwise.engine.runtime.background import WarmUp
from termwise.engine.runtime.threads import thread_count

_MODULES = (
    "vectorizers.count",
    "vectorizers.tfidf",
    "vectorizers.hashing",
    "vectorizers.dicts",
    "vectorizers.hasher",
    "weighting.weighter",
    "engine.csr.neighbors",
    "image.reconstruction",
    "patching.switch",
)
"""Each registers its warm-ups as it is imported."""
_MOST_PROCESSES = 4


def _train_classifiers() -> None:
    """Enough rows for the solver's kernels, in few classes and in many."""
    texts = [f"text number {row} of class {row % 20} " * 3 + "é" * (row % 7) for row in range(200)]
    for n_classes in (2, 20):
        model = termwise.TextClassifier().fit(texts, [row % n_classes for row in range(200)])
        model.model_.warm_up()


def _warm_ups() -> list[WarmUp]:
    for module in _MODULES:
        import_module(f"termwise.{module}")
    registered = sorted(registered_warm_ups(), key=lambda warm_up: warm_up.name)
    return [*registered, WarmUp("training", _train_classifiers)]


def _run(number: int) -> None:
    _warm_ups()[number].run()


def compile_on_all_cores() -> None:
    """Fill the disk cache from several processes, since Numba compiles on one thread."""
    if (n_processes := min(thread_count(), _MOST_PROCESSES)) > 1:
        with ProcessPoolExecutor(n_processes, multiprocessing.get_context("spawn")) as pool:
            list(pool.map(_run, range(len(_warm_ups()))))


def warmup() -> None:
    """Compile or load every common kernel, and use kernels from now on even for small jobs.

    They are cached on disk, so running this while building a container image spares its users the wait.

    Examples
    --------
    >>> warmup()
    """
    for warm_up in _warm_ups():
        warm_up.run()
    mark_kernels_loaded()
