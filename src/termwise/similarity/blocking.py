"""Cutting many rows into blocks, so that only the rows of one block need to be compared."""

import numpy as np

from termwise.classify.duplicates.clusters import components
from termwise.classify.duplicates.sketches import N_HASHES, scrambled, similar_pairs, sketch_terms
from termwise.engine.csr.matrix import Matrix, row_slabs
from termwise.engine.runtime.backend import use_kernels
from termwise.engine.runtime.dtypes import Flags, Floats, Offsets, offsets_of
from termwise.engine.runtime.threads import thread_map
from termwise.progress import tracked

_ROUNDS = 4
"""How many independent sketches a row gets. Each finds most of the pairs that the others missed."""
_LENIENCY = 0.85
"""A pair is checked if its sketches agree in this share of the hashes that the threshold implies."""
_BLOCK_ROWS = 20_000


def _candidates(features: Matrix, weights: Floats, fewest_equal: int, seed: int) -> Offsets:
    """Return pairs of rows whose sketches are alike, each as `lower * n_rows + higher`."""
    n_rows, n_terms = features.shape
    hashes = scrambled(np.arange(1, n_terms + 1, dtype=np.uint64) + np.uint64(seed * n_terms))
    words = np.column_stack([hashes.astype(np.uint32), (255 / weights**2).astype(np.uint32)])
    compiled, sketches = use_kernels("sketches", features.nnz), []
    for rows in row_slabs(features.indptr):
        offsets = features.indptr[rows.start : rows.stop + 1].astype(np.int64)
        ids = features.indices[offsets[0] : offsets[-1]]
        sketches.append(sketch_terms(offsets - offsets[0], ids, words, compiled))
    left, right, _ = similar_pairs(np.vstack(sketches), fewest_equal)
    return np.unique(np.minimum(left, right) * n_rows + np.maximum(left, right))


def _exceed(features: Matrix, left: Offsets, right: Offsets, threshold: float) -> Flags:
    """Flag the pairs of rows whose dot products exceed the threshold."""

    def check(pairs: slice) -> Flags:
        products = features[left[pairs]].multiply(features[right[pairs]])
        return products @ np.ones(features.shape[1]) > threshold

    slabs = row_slabs(offsets_of(np.diff(features.indptr)[left]))
    return np.concatenate([np.zeros(0, np.bool_), *thread_map(check, slabs)])


def blocks_of_similar_rows(features: Matrix, weights: Floats, threshold: float) -> list[Offsets]:
    """Return disjoint, sorted sets of rows. Two rows whose cosine exceeds the threshold are very
    likely in the same one, and a row that is like no other is in none.

    `features` has rows of length 1, each a multiple of `weights` where it is not zero. The weights are
    from 1 to 15. The time is that of sorting the rows.
    """
    n_rows = features.shape[0]
    fewest_equal = int(_LENIENCY * N_HASHES * threshold**2)  # The least Jaccard index is cosine².
    rounds = thread_map(
        lambda seed: _candidates(features, weights, fewest_equal, seed), range(_ROUNDS)
    )
    pairs = np.unique(np.concatenate(list(tracked(rounds, "Sketching", _ROUNDS))))
    left, right = np.divmod(pairs, n_rows)
    linked = _exceed(features, left, right, threshold)
    component = components(left[linked], right[linked], n_rows)

    sizes = np.bincount(component)
    sizes[sizes == 1] = 0
    rows = np.flatnonzero(sizes[component])
    block = (offsets_of(sizes) // _BLOCK_ROWS)[component[rows]]
    return [rows[block == number] for number in np.unique(block)]
