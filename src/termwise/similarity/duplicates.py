"""Groups of near-copies, each around its first text.

The classifier joins whole chains of similar texts, to keep them in one fold. Here a chain would be a
fault, so its way of linking texts only narrows the search.
"""

from typing import Any

import numpy as np

from termwise.classify.features.texts import Texts
from termwise.engine.csr.matrix import Matrix
from termwise.engine.csr.neighbors import Neighbors
from termwise.engine.csr.normalize import Scaling, scaled
from termwise.engine.runtime.dtypes import Ids, Offsets
from termwise.errors import InputError
from termwise.progress import tracked
from termwise.similarity.blocking import blocks_of_similar_rows
from termwise.similarity.spelling import idf_rows, plain_spelling

_NGRAM = 4
_HIGHEST_IDF = 5.0
"""Idf keeps a shared footer from making copies. The cap keeps a typing mistake, whose n-grams are
the rarest of all, from hiding one."""
_COMPARED_IN_FULL = 100_000
_LOWEST_SKETCHED = 0.7
"""Below this threshold, sketches would miss too many pairs."""
_FIRST_K = 8
_GROWTH = 16
_FIRST_BATCH, _LARGEST_BATCH = 64, 8192
_ROUNDING = 1e-9


def _all_hits(neighbors: Neighbors, row: int, hits: Ids, threshold: float) -> Ids:
    """Search again for a row, with a larger k, until its hits no longer fill their array."""
    while hits[-1] >= 0:
        k = min(len(hits) * _GROWTH, neighbors.matrix.shape[0] + 1)
        hits = neighbors.search(neighbors.matrix[row : row + 1], k, threshold).rows[0]
    return hits[hits >= 0]


def _batches(n_rows: int) -> list[range]:
    """Start small: rows that an earlier batch has put in a group need no search of their own."""
    batches, first = [], 0
    while first < n_rows:
        size = min(_FIRST_BATCH + first, _LARGEST_BATCH)
        batches.append(range(first, min(first + size, n_rows)))
        first += size
    return batches


def _leaders(features: Matrix, threshold: float) -> Offsets:
    """Return each row's leader. In order, each row that is free leads all free rows that are like it."""
    neighbors, n_rows = Neighbors(features), features.shape[0]
    leaders, is_free = np.arange(n_rows), np.ones(n_rows, np.bool_)
    for batch in tracked(_batches(n_rows), "Comparing", n_rows, len):
        rows = batch.start + np.flatnonzero(is_free[batch.start : batch.stop])
        hits = neighbors.search(features[rows], _FIRST_K, threshold).rows
        for at in np.flatnonzero(hits[:, 1] >= 0):  # A row's one hit is itself.
            if is_free[row := rows[at]]:
                alike = _all_hits(neighbors, row, hits[at], threshold)
                members = alike[is_free[alike]]
                leaders[members], is_free[members] = row, False
    return leaders


def _leaders_of_spellings(spellings: list[str], threshold: float) -> Offsets:
    weights = idf_rows(spellings, analyzer="char", ngram_range=(_NGRAM, _NGRAM))
    np.minimum(weights.data, _HIGHEST_IDF, out=weights.data)
    term_weights = np.ones(weights.shape[1])
    term_weights[weights.indices] = weights.data
    features, least = scaled(weights, Scaling(norm="l2"), copy=False), threshold - _ROUNDING
    if len(spellings) <= _COMPARED_IN_FULL or threshold < _LOWEST_SKETCHED:
        return _leaders(features, least)
    leaders = np.arange(len(spellings))
    blocks = blocks_of_similar_rows(features, term_weights, least)
    for rows in tracked(blocks, "Comparing", len(blocks)):
        leaders[rows] = rows[_leaders(features[rows], least)]
    return leaders


def duplicate_groups(texts: Any, threshold: float = 0.8) -> Offsets:
    """Group texts that are copies or near-copies of one another.

    Every text of a group is like the group's first, so unlike texts are never joined through a chain
    of others. Case, accents and punctuation are dropped first. Blank texts join no group.

    Up to 100,000 distinct texts, every pair counts. Beyond that, and for a threshold from 0.7,
    sketches first rule out most pairs, and may miss a few that are close to the threshold.

    Parameters
    ----------
    texts : iterable of str, or frame
        Short or long texts. A frame's columns are joined, and a null is an empty text.
    threshold : float, default=0.8
        The least similarity of a near-copy, above 0 and up to 1: the cosine of the two texts' sets
        of character 4-grams, weighted by idf. At 1, only the same spellings are grouped.

    Returns
    -------
    groups : ndarray of shape (n_texts,)
        Each text's group, or -1 if it has no duplicate. Groups are numbered from 0, in the order of
        their first texts.

    Examples
    --------
    >>> parcel = "My parcel has not arrived, and nobody answers the phone"
    >>> duplicate_groups([parcel, "Wrong size", f"Re: {parcel}!", "", "WRONG SIZE", "Thanks"])
    array([ 0,  1,  0, -1,  1, -1])
    """
    if not 0 < threshold <= 1:
        raise InputError(
            f"The threshold is {threshold}: give one above 0 and up to 1, such as 0.8."
        )
    numbers: dict[str, int] = {}
    spellings = map(plain_spelling, Texts.of(texts).joined())
    groups = np.fromiter((numbers.setdefault(own, len(numbers)) for own in spellings), np.int64)
    is_blank = groups == numbers.get("", -1)
    if threshold < 1:
        groups = _leaders_of_spellings(list(numbers), threshold)[groups]
    has_copies = np.bincount(groups[~is_blank], minlength=len(numbers)) > 1
    return np.where(has_copies, has_copies.cumsum() - 1, -1)[groups]
