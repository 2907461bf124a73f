"""Choosing the vocabulary from the terms' counts: `min_df`, `max_df` and `max_features`."""

import math
from numbers import Integral
from typing import NamedTuple

import numpy as np

from termwise.engine.runtime.dtypes import Ids
from termwise.engine.termdict.term_counts import TermCounts
from termwise.errors import InputError


class EmptyVocabularyError(InputError):
    """No term was found, or none was kept."""


def _in_documents(limit: float, n_documents: int) -> float:
    """Read a share as the fraction that was meant: 0.07 of 100 is 7, and 1/3 of 3 is 1."""
    if isinstance(limit, Integral):
        return int(limit)
    exact = float(str(limit)) * n_documents
    return round(exact) if math.isclose(exact, round(exact), rel_tol=1e-14) else exact


class Pruning(NamedTuple):
    """The limits of `CountVectorizer`. By default every term is kept."""

    min_df: float = 1
    max_df: float = 1.0
    max_features: int | None = None
    binary: bool = False

    def bounds(self, n_documents: int) -> tuple[float, float]:
        """Return the fewest and the most documents that a term may be in."""
        fewest, most = (_in_documents(limit, n_documents) for limit in (self.min_df, self.max_df))
        if most < fewest:
            raise EmptyVocabularyError(
                f"max_df corresponds to < documents than min_df: {most:g} against {fewest:g}."
            )
        return fewest, most

    def choose(self, term_counts: TermCounts) -> Ids:
        """Return the ids of the terms to keep, in the order of their columns."""
        counts, documents = term_counts.totals.T
        fewest, most = self.bounds(term_counts.n_documents)
        wanted = documents >= max(1, math.ceil(fewest))
        if most < term_counts.n_documents:
            wanted &= documents <= math.floor(most)
        ids = term_counts.index.in_order(wanted)
        if not len(ids):
            error = EmptyVocabularyError(
                "After pruning, no terms remain. Try a lower min_df or a higher max_df."
            )
            error.add_note(
                f"Pruning emptied the vocabulary: no term is in {math.ceil(fewest)} to "
                f"{math.floor(most)} of the {term_counts.n_documents} documents."
            )
            raise error
        if self.max_features is not None and len(ids) > self.max_features:
            ranks = (documents if self.binary else counts)[ids]
            ids = ids[np.sort(np.argsort(-ranks, kind="stable")[: self.max_features])]
        return ids
