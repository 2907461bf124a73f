"""`top_k`: the largest entries of a sparse product, without the product."""

import math
from numbers import Integral, Real
from typing import Any

import numpy as np
from scipy import sparse

from termwise.engine.csr.doc_freq import canonical
from termwise.engine.csr.matrix import Matrix, configured_csr
from termwise.engine.csr.neighbors import Neighbors
from termwise.engine.runtime.dtypes import INT32_MAX, offsets_of
from termwise.engine.runtime.threads import thread_limit
from termwise.errors import InputError
from termwise.progress import tracked

_FEW_COLUMNS = 2**16


def check_k(k: Any) -> None:
    if not isinstance(k, Integral) or int(k) < 1:
        raise InputError(f"k is {k!r}: give a whole number from 1.")


def check_threshold(threshold: Any) -> None:
    if not isinstance(threshold, Real) or math.isnan(threshold):
        raise InputError(f"threshold is {threshold!r}: give a number.")


def checked_matrix(matrix: Any, name: str) -> Matrix:
    """Return a user's matrix as `Neighbors` takes it, and leave the user's as it is."""
    if not (sparse.issparse(matrix) or isinstance(matrix, np.ndarray)) or matrix.ndim != 2:
        raise InputError(
            f"{name} is a {type(matrix).__name__}, not a matrix with two dimensions. Vectorize texts "
            "first, or search them with TextIndex."
        )
    if matrix.dtype.kind not in "biuf":
        raise InputError(f"{name} holds {matrix.dtype}: give real numbers.")
    if matrix.shape[0] > INT32_MAX:
        raise InputError(f"{name} has over {INT32_MAX:,} rows: search it in parts.")
    rows = configured_csr(matrix)
    rows = canonical(rows if rows.dtype in (np.float32, np.float64) else rows.astype(np.float64))
    if not np.isfinite(rows.data).all():
        raise InputError(f"{name} holds NaN or infinity: replace them, as numpy.nan_to_num does.")
    return rows


def check_columns(queries: Any, documents: Any) -> None:
    if queries.shape[1] != documents.shape[1]:
        raise InputError(
            f"The queries have {queries.shape[1]:,} columns and the documents "
            f"{documents.shape[1]:,}. Make both with one fitted vectorizer, and transpose neither."
        )


def _without_unused_columns(queries: Matrix, documents: Matrix) -> list[Matrix]:
    """Renumber the columns in use, so that a wide space of hashes takes no memory."""
    used, columns = np.unique(np.append(queries.indices, documents.indices), return_inverse=True)
    parts = zip((queries, documents), np.split(columns, [len(queries.indices)]), strict=True)
    return [
        sparse.csr_array((own.data, indices, own.indptr), (own.shape[0], len(used)))
        for own, indices in parts
    ]


def nearest_rows(
    neighbors: Neighbors, queries: Matrix, k: int, threshold: float, own_row: int | None = None
) -> Matrix:
    """Do `top_k` on checked input. If the queries are the documents from `own_row` on, each
    leaves itself out."""
    shape = queries.shape[0], neighbors.matrix.shape[0]
    k = max(1, min(int(k), shape[1]))
    slabs = neighbors.slabs(queries, k + (own_row is not None), threshold)
    parts = []
    for rows, scores in tracked(slabs, "Comparing", shape[0], lambda hits: len(hits.rows)):
        kept = rows >= 0
        if own_row is not None:
            kept &= rows != own_row + np.arange(len(rows))[:, None]
            kept &= kept.cumsum(axis=1) <= k
            own_row += len(rows)
        parts.append((scores[kept], rows[kept], kept.sum(axis=1)))
    data, indices, lengths = map(np.concatenate, zip(*parts, strict=True))
    dtype = np.result_type(queries.dtype, neighbors.matrix.dtype)
    indptr = offsets_of(lengths)
    nearest = sparse.csr_matrix((data.astype(dtype, copy=False), indices, indptr), shape)
    nearest.sort_indices()
    return configured_csr(nearest)


def top_k(
    queries: Any,
    documents: Any = None,
    k: int = 10,
    threshold: float = 0.0,
    *,
    n_jobs: int | None = -1,
) -> Matrix:
    """Keep the k largest entries in each row of `queries @ documents.T`, without making the rest.

    The result is exact, and ties go to the lower row. Between rows of `TfidfVectorizer`, a dot
    product is the cosine similarity.

    Parameters
    ----------
    queries : sparse matrix of shape (n_queries, n_features)
        Rows of any real values. They are not normalised here.
    documents : sparse matrix of shape (n_documents, n_features) or None, default=None
        The rows to search. With None, each query is compared with the other queries.
    k : int, default=10
        The most documents to keep for a query.
    threshold : float, default=0.0
        Keep only products that exceed it. A negative one admits negative products. A product of
        zero is never kept, since a sparse matrix cannot tell it from no product.
    n_jobs : int or None, default=-1
        The number of threads: -1 is all cores, and None is one. It does not change the result.

    Returns
    -------
    nearest : CSR matrix of shape (n_queries, n_documents)
        Each row holds up to k products, in the order of their columns. They are summed in
        float64, and returned as float32 only if both matrices are.

    Examples
    --------
    >>> from termwise import TfidfVectorizer
    >>> rows = TfidfVectorizer().fit_transform(["red wine", "red apple", "green apple pie"])
    >>> top_k(rows, k=1).toarray().round(2)
    array([[0.  , 0.43, 0.  ],
           [0.43, 0.  , 0.  ],
           [0.  , 0.33, 0.  ]])
    """
    check_k(k)
    check_threshold(threshold)
    own_row = 0 if documents is None else None
    queries = checked_matrix(queries, "queries")
    documents = queries if documents is None else checked_matrix(documents, "documents")
    check_columns(queries, documents)
    if queries.shape[1] > min(_FEW_COLUMNS + queries.nnz + documents.nnz, INT32_MAX):
        queries, documents = _without_unused_columns(queries, documents)
    with thread_limit(n_jobs):
        return nearest_rows(Neighbors(documents), queries, k, threshold, own_row)
