"""Each query's largest dot products with some documents, by either route, on all threads."""

from collections.abc import Iterator
from functools import cached_property
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from termwise.engine.csr.best_rows import LONGEST_QUERY, MAGNITUDES, Scratch, find_best_rows
from termwise.engine.csr.matrix import Matrix
from termwise.engine.csr.postings import CsrArrays, Postings, invert
from termwise.engine.runtime.backend import use_kernels, warms_up
from termwise.engine.runtime.dtypes import Array, Counts, Floats, Ids
from termwise.engine.runtime.threads import thread_count, thread_map

_PAIRS_A_SLAB = 2**26
"""Queries times documents in one call of the kernel, which Ctrl-C has to wait for."""
_PAIRS_A_PLAIN_SLAB = 2**21
"""The same for SciPy's product, which holds them all."""
_HITS_A_SLAB = 2**20
_TERMS_A_THREAD = 2**13
"""Queries with this many terms between them repay a thread, even against few documents."""
_PLAIN_WORK_A_QUERY = 2000
"""Choosing one query's hits in NumPy takes as long as this many multiplications."""


class Hits(NamedTuple):
    """A row of k hits for each query, best first. Where they run out, there are -1 and 0."""

    rows: Ids
    scores: Floats


def _arrays(matrix: Matrix) -> CsrArrays:
    """Return a matrix in the kernels' one set of types."""
    indptr = np.require(matrix.indptr, np.int64, ["C", "W"])
    indices = np.require(matrix.indices[: indptr[-1]], np.int32, ["C", "W"])
    return indptr, indices, np.require(matrix.data[: indptr[-1]], np.float64, ["C", "W"])


def _in_range(values: Floats) -> bool:
    sizes = values if values.min(initial=1) > 0 else np.abs(values)
    return bool(MAGNITUDES[0] <= sizes.min(initial=1) and sizes.max(initial=1) <= MAGNITUDES[1])


class Neighbors:
    """Documents to search. Each route builds its index when first used. Threads may share it.

    All matrices are CSR, with sorted rows, finite values, and no repeated entry or stored zero.
    """

    def __init__(self, documents: Matrix) -> None:
        self.matrix = documents
        self._spare_scratch: list[Scratch] = []

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.matrix,)

    @cached_property
    def _documents(self) -> CsrArrays:
        return _arrays(self.matrix)

    @cached_property
    def _suits_kernel(self) -> bool:
        return _in_range(self._documents[2])

    @cached_property
    def _postings(self) -> Postings:
        return invert(self._documents, self.matrix.shape[1])

    @cached_property
    def _transposed(self) -> Matrix:
        return sparse.csr_array(self._documents[::-1], self.matrix.shape).T.tocsr()

    @cached_property
    def _doc_freq(self) -> Counts:
        return np.bincount(self._documents[1], minlength=self.matrix.shape[1])

    def slabs(self, queries: Matrix, k: int, threshold: float = 0.0) -> Iterator[Hits]:
        """Yield the hits of some queries at a time, in order: products that are not zero, and exceed
        the threshold. Ties go to the lower row. There is at least one slab, and k is at least 1."""
        indptr, indices, data = _arrays(queries)
        n_queries, n_documents = len(indptr) - 1, max(self.matrix.shape[0], 1)
        compiled = (
            (use_kernels("top k") or use_kernels("top k", self._plain_work(n_queries, indices)))
            and self._suits_kernel
            and _in_range(data)
            and np.diff(indptr).max(initial=0) <= LONGEST_QUERY
        )
        index = self._postings if compiled else self._transposed  # Before there are threads.
        search = self._search_compiled if compiled else self._search_plain
        pairs = _PAIRS_A_SLAB if compiled else _PAIRS_A_PLAIN_SLAB
        by_terms = _TERMS_A_THREAD * n_queries // max(len(indices), 1)
        worth_a_thread = min(_PAIRS_A_PLAIN_SLAB // n_documents, by_terms)
        share = max(n_queries // (4 * thread_count()), worth_a_thread)
        size = max(1, min(pairs // n_documents, _HITS_A_SLAB // k, share))

        def work(first: int) -> Hits:
            edges = indptr[first : first + size + 1]
            entries, shape = slice(edges[0], edges[-1]), (len(edges) - 1, k)
            hits = Hits(np.full(shape, -1, np.int32), np.zeros(shape))
            search((edges - edges[0], indices[entries], data[entries]), index, threshold, hits)
            return hits

        return thread_map(work, range(0, max(n_queries, 1), size))

    def search(self, queries: Matrix, k: int, threshold: float = 0.0) -> Hits:
        """Return all of the slabs as one."""
        return Hits(*map(np.vstack, zip(*self.slabs(queries, k, threshold), strict=True)))

    def _plain_work(self, n_queries: int, columns: Array) -> int:
        return int(self._doc_freq[columns].sum()) + _PLAIN_WORK_A_QUERY * n_queries

    def _search_compiled(
        self, queries: CsrArrays, postings: Postings, threshold: float, hits: Hits
    ) -> None:
        try:
            scratch = self._spare_scratch.pop()
        except IndexError:
            scratch = Scratch.of(postings)
        find_best_rows(
            queries, self._documents, postings, float(threshold), scratch, hits.scores, hits.rows
        )
        self._spare_scratch.append(scratch)
        hits.scores[hits.rows < 0] = 0

    def _search_plain(
        self, queries: CsrArrays, transposed: Matrix, threshold: float, hits: Hits
    ) -> None:
        n_queries, k = hits.rows.shape
        products = sparse.csr_array(queries[::-1], (n_queries, transposed.shape[0])) @ transposed
        for query, (start, end) in enumerate(pairwise(products.indptr.tolist())):
            rows, scores = products.indices[start:end], products.data[start:end]
            kept = scores > threshold
            if np.count_nonzero(kept) > k:
                kept &= scores >= np.partition(scores[kept], -k)[-k]
            rows, scores = rows[kept], scores[kept]
            best = np.lexsort((rows, -scores))[:k]
            hits.rows[query, : len(best)], hits.scores[query, : len(best)] = (
                rows[best],
                scores[best],
            )


@warms_up("top k")
def warm_up() -> None:
    rows = sparse.csr_array(np.eye(2))
    Neighbors(rows).search(rows, 1)
