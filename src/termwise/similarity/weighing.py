"""Fitting a scheme on counts that have no labels."""

import numpy as np

from termwise.engine.csr.matrix import Matrix
from termwise.engine.runtime.dtypes import Counts
from termwise.weighting.fitted_scheme import FittedScheme
from termwise.weighting.statistics import TermStats
from termwise.weighting.weights import SchemeConfig


def fit_scheme(config: SchemeConfig, counts: Matrix, doc_freq: Counts) -> FittedScheme:
    """Fit a scheme that uses no labels. The vectorizer has counted `doc_freq` already."""
    stats = TermStats(
        classes=np.zeros(0),
        sums=(),
        df=doc_freq.astype(np.float64),
        class_totals=np.zeros((0, 3)),
        n_docs=counts.shape[0],
        n_tokens=float(counts.data.sum(dtype=np.float64)),
        n_terms=int(np.count_nonzero(doc_freq)),
        n_postings=counts.nnz,
    )
    return config.fitted(stats)
