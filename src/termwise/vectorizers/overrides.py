"""Subclasses that were written for scikit-learn: each override takes effect, or is refused."""

import math
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
from scipy import sparse

from termwise.engine.csr.doc_freq import canonical
from termwise.engine.csr.matrix import Matrix, configured_csr
from termwise.engine.runtime.dtypes import Counts
from termwise.engine.termdict.term_counts import TermCounts, TermDict
from termwise.errors import InputError
from termwise.vectorizers.vocabulary.pruning import Pruning


def refuse_private_overrides(estimator: Any, names: Iterable[str], remedy: str) -> None:
    """Refuse attributes that change scikit-learn's results, and have no counterpart here."""
    for name in names:
        if hasattr(estimator, name):
            raise TypeError(
                f"{type(estimator).__name__} has its own {name}, which is private to scikit-learn "
                f"and would have no effect in termwise: {remedy}, or use scikit-learn's class."
            )


def column_totals(counts: Matrix) -> Counts:
    """Return each column's sum and its number of rows, for a matrix that the user's code has had."""
    counts = canonical(configured_csr(counts))
    sums = np.bincount(counts.indices, counts.data, counts.shape[1])
    return np.column_stack([sums, np.bincount(counts.indices, None, len(sums))]).astype(np.int64)


def limit_features(
    self: Any, X: Matrix, vocabulary: Any, high: Any = None, low: Any = None, limit: Any = None
) -> Matrix:
    """scikit-learn's private pruning method, for subclasses whose override calls it.

    Keep the `limit` commonest of the terms that are in `low` to `high` documents. Return their
    columns, and renumber `vocabulary` in place.
    """
    terms, n_documents = sorted(vocabulary, key=vocabulary.__getitem__), X.shape[0]
    counts = TermCounts(TermDict(terms), column_totals(X), n_documents)
    most = n_documents if high is None else math.floor(min(high, n_documents))
    kept = np.sort(Pruning(math.ceil(low or 0), most, limit).choose(counts))
    vocabulary.clear()
    vocabulary.update({terms[old]: new for new, old in enumerate(kept.tolist())})
    return X[:, kept]


def pruned_by_override(
    override: Callable[..., Any], counts: Matrix, terms: list[Any], pruning: Pruning
) -> tuple[Matrix, list[Any]]:
    """Call a `_limit_features` as scikit-learn does; return the matrix and the terms that are left."""
    vocabulary = {term: column for column, term in enumerate(terms)}
    fewest, most = pruning.bounds(counts.shape[0])
    kept = override(counts, vocabulary, most, fewest, pruning.max_features)
    if not sparse.issparse(kept) or sorted(vocabulary.values()) != list(range(kept.shape[1])):
        raise InputError(
            "_limit_features must return a sparse matrix, and leave in the vocabulary one term for "
            "each of its columns."
        )
    terms = sorted(vocabulary, key=None if pruning.max_features is None else vocabulary.__getitem__)
    return canonical(configured_csr(kept)[:, [vocabulary[term] for term in terms]]), terms
