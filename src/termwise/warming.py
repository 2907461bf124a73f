"""Compiling the kernels ahead of time, by running a tiny job of each kind."""

import gc
import multiprocessing
from concurrent.futures import ProcessPoolExecutor
from pkgutil import resolve_name

import termwise
from termwise.engine.runtime.backend import mark_kernels_loaded, use_route
from termwise.engine.runtime.background import WarmUp
from termwise.engine.runtime.threads import thread_count

JOBS = (
    "termwise.vectorizers.count:warm_up_words",
    "termwise.engine.csr.neighbors:warm_up",
    "termwise.warming:warm_up_solver",
    "termwise.vectorizers.count:warm_up_one_document",
    "termwise.warming:warm_up_classifiers",
    "termwise.vectorizers.dicts:warm_up",
    "termwise.weighting.tfidf:warm_up",
    "termwise.weighting.weighter:warm_up",
    "termwise.image.reconstruction:warm_up",
    "termwise.vectorizers.count:warm_up_characters",
    "termwise.warming:warm_up_large_jobs",
    "termwise.vectorizers.hashing:warm_up",
    "termwise.vectorizers.hasher:warm_up",
    "termwise.vectorizers.tfidf:warm_up",
    "termwise.patching.counts:warm_up",
    "termwise.patching.tfidf:warm_up",
)
"""They are names, so that a process imports only what it runs. Long jobs come early, and each comes
well after those whose kernels it calls, so that it finds them on disk."""
_MOST_PROCESSES = 4


def _fitted_classifiers() -> list["termwise.TextClassifier"]:
    """Fit enough rows for the solver's kernels, in few classes and in many."""
    texts = [f"text number {row} of class {row % 20} " * 3 + "é" * (row % 7) for row in range(200)]
    return [
        termwise.TextClassifier().fit(texts, [row % n_classes for row in range(200)])
        for n_classes in (2, 20)
    ]


def warm_up_solver() -> None:
    with use_route("plain"):  # Which leaves only the solver's kernels.
        _fitted_classifiers()


def warm_up_classifiers() -> None:
    for classifier in _fitted_classifiers():
        classifier.model_.warm_up()


def warm_up_large_jobs() -> None:
    """Merge two threads' counts, and join two views that are large enough for a kernel."""
    import numpy as np
    from scipy import sparse

    from termwise.engine.csr.assemble import side_by_side
    from termwise.engine.termdict.ngram_trie import TermTrie
    from termwise.engine.termdict.term_counts import TermCounts

    TermCounts(TermTrie(True)).merge_in(TermCounts(TermTrie(True)))
    side_by_side([sparse.csr_array(np.ones((512, 512), np.float32))] * 2, [1, 1])


def _run(job: str) -> None:
    WarmUp(job, resolve_name(job)).run()


def _run_in_worker(job: str) -> None:
    """Numba's objects are not garbage, and looking through them takes seconds, most of all at exit."""
    gc.disable()
    _run(job)
    gc.freeze()


def fill_disk_cache() -> None:
    """Compile every common kernel in several processes, since Numba compiles on one thread."""
    n_processes = min(thread_count(), _MOST_PROCESSES)
    with ProcessPoolExecutor(n_processes, multiprocessing.get_context("spawn")) as pool:
        try:
            list(pool.map(_run_in_worker, JOBS))
        except KeyboardInterrupt:  # Leaving the block would wait for the jobs that have begun.
            for worker in multiprocessing.active_children():
                worker.terminate()
            raise


def warmup() -> None:
    """Compile or load every common kernel, and use kernels from now on even for small jobs.

    They are cached on disk, so running this while building a container image spares its users the wait.

    Examples
    --------
    >>> warmup()
    """
    for job in JOBS:
        _run(job)
    mark_kernels_loaded()
