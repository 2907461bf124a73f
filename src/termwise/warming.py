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
    # Those that need the kernels of `CountVectorizer` come last.
    needs_counts = (
        "termwise.patching.counts",
        "termwise.vectorizers.hashing",
        "termwise.vectorizers.tfidf",
    )
    registered = sorted(registered_warm_ups(), key=lambda own: (own.name in needs_counts, own.name))
    return [*registered, WarmUp("training", _train_classifiers)]


def _run(number: int) -> None:
    _warm_ups()[number].run()


def compile_on_all_cores() -> None:
    """Fill the disk cache from several processes, since Numba compiles on one thread.

    This one takes `CountVectorizer`, whose kernels call each other and take longest.
    """
    if (n_processes := min(thread_count(), _MOST_PROCESSES)) > 1:
        warm_ups = _warm_ups()
        ours = [own for own in warm_ups if own.name == "termwise.vectorizers.count"]
        theirs = [number for number, own in enumerate(warm_ups) if own not in ours]
        with ProcessPoolExecutor(n_processes - 1, multiprocessing.get_context("spawn")) as pool:
            results = pool.map(_run, theirs)
            for warm_up in ours:
                warm_up.run()
            list(results)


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
