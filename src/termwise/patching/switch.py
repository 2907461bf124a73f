"""Turning the patch on and off, here and in joblib's workers."""

from collections.abc import Callable
from contextlib import AbstractContextManager, ExitStack
from threading import RLock
from typing import Any

import sklearn
from joblib.parallel import BatchedCalls

import termwise.vectorizers.hasher  # noqa: F401 - It registers the warm-ups of kernels used here.
from termwise.patching import counts, dicts, hashes, images, tfidf
from termwise.patching.replacement import log

TESTED_SERIES = "1.6", "1.7", "1.8", "1.9", "1.10"
"""Before adding one, read how its `feature_extraction` differs, and run tests/patching on it."""

_REPLACEMENTS = [
    own for part in (counts, tfidf, hashes, dicts, images) for own in part.REPLACEMENTS
]
_lock = RLock()
_undo_steps: list[Callable[[], None]] = []


def patch_sklearn() -> AbstractContextManager[Any]:
    """Make scikit-learn's own feature extraction run on termwise, with the same results.

    It reaches the text vectorizers, `TfidfTransformer`, `DictVectorizer`, `FeatureHasher` and the
    image functions, on every thread and even if they were imported earlier. Their types and their
    fitted state stay scikit-learn's, so their pickles load without termwise. The tasks that joblib
    sends to other processes run under the patch too.

    A call that could not be made exact, or would gain nothing, runs scikit-learn's code. The logger
    `termwise.patching` says which way each call went, at the level INFO.

    Returns
    -------
    context manager
        The patch holds at once. In a `with` statement it ends with the block, unless it held before.

    Examples
    --------
    >>> from sklearn.feature_extraction.text import CountVectorizer
    >>> with patch_sklearn():
    ...     CountVectorizer().fit(["same class, same result"]).vocabulary_
    {'same': 2, 'class': 0, 'result': 1}
    """
    block = ExitStack()
    with _lock:
        if not _undo_steps:
            _install()
            block.callback(unpatch_sklearn)
    return block


def unpatch_sklearn() -> None:
    """Undo `patch_sklearn`, if it holds. Estimators that were fitted under it go on working.

    Examples
    --------
    >>> _ = patch_sklearn()
    >>> unpatch_sklearn()
    """
    with _lock:
        while _undo_steps:
            _undo_steps.pop()()


def _install() -> None:
    refusal = None
    if ".".join(sklearn.__version__.split(".")[:2]) not in TESTED_SERIES:
        refusal = f"termwise was not tested with scikit-learn {sklearn.__version__}"
        log.warning("The patch speeds nothing up: %s.", refusal)
    for replacement in _REPLACEMENTS:
        # An untested release may lack a private method, or wrap its functions in another way.
        if refusal is None or (isinstance(replacement.owner, type) and replacement.exists()):
            _undo_steps.append(replacement.install(refusal))
    if refusal is None:
        _undo_steps.append(_send_patch_to_workers())


class _PatchedCalls(BatchedCalls):
    """A batch of joblib's tasks, as another process receives it."""

    def __call__(self) -> list[Any]:
        with patch_sklearn():
            return super().__call__()


def _send_patch_to_workers() -> Callable[[], None]:
    """Pickle each batch as `_PatchedCalls`, and return what undoes that.

    joblib keeps its workers between calls, so they may be older than the patch, or outlive it.
    """
    reduce = BatchedCalls.__reduce__
    BatchedCalls.__reduce__ = lambda calls: (_PatchedCalls, *reduce(calls)[1:])
    return lambda: setattr(BatchedCalls, "__reduce__", reduce)
