"""Giving a result the class and the index type that the installed scikit-learn would give it.

Both vary with its release, SciPy's and the configuration, so they are read off a tiny result of its own.
"""

import numpy as np

from termwise.engine.csr.matrix import Matrix, index_dtype


def shaped_like(example: Matrix, matrix: Matrix) -> Matrix:
    """Return a matrix in the class of an example, which is COO, CSR or CSC, and with its index type."""
    result = type(example)(matrix)
    indices = example.row if example.format == "coo" else example.indices
    dtype = np.promote_types(indices.dtype, index_dtype(result.nnz, *result.shape))
    if example.format == "coo":
        result.coords = tuple(axis.astype(dtype, copy=False) for axis in result.coords)
    else:
        result.indices = result.indices.astype(dtype, copy=False)
        result.indptr = result.indptr.astype(dtype, copy=False)
    return result
