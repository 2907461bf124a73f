"""Choosing the vocabulary from a tally: `min_df`, `max_df` and `max_features`."""

import math
from numbers import Integral
from typing import NamedTuple

import numpy as np

from termwise.engine.runtime.dtypes import Ids
from termwise.engine.termdict.term_counts import TermCounts
from termwise.errors import InputError


class EmptyVocabularyError(InputError):
    """No term was found, or none was kept."""


def _documents(limit: float, n_documents: int) -> float:
    """Read a share as the fraction that was meant: 0.07 of 100 is 7, and 1/3 of 3 is 1."""
    if isinstance(limit, Integral):
        return int(limit)
    exact = float(str(limit)) * n_documents
    return round(exact) if math.isclose(exact, round(exact), rel_tol=1e-14) else exact


class Pruning(NamedTuple):
    min_df: float
    max_df: float
    max_features: int | None
    binary: bool

    def bounds(self, n_documents: int) -> tuple[float, float]:
        """Return the fewest and the most documents that a term may be in."""
        fewest, most = _documents(self.min_df, n_documents), _documents(self.max_df, n_documents)
        if most < fewest:
            raise EmptyVocabularyError(
                f"max_df corresponds to < documents than min_df: {most:g} against {fewest:g}."
            )
        return fewest, most

    def choose(self, tally: TermCounts) -> Ids:
        """Return the ids of the terms to keep, in the order of their columns."""
        assert tally.index is not None
        counts, documents = tally.totals.T
        fewest, most = self.bounds(tally.n_documents)
        wanted = documents >= max(1, math.ceil(fewest))
        if most < tally.n_documents:
            wanted &= documents <= math.floor(most)
        ids = tally.index.in_order(wanted)
        if not len(ids):
            error = EmptyVocabularyError(
                "After pruning, no terms remain. Try a lower min_df or a higher max_df."
            )
            error.add_note(
                f"Pruning emptied the vocabulary: no term is in {math.ceil(fewest)} to "
                f"{math.floor(most)} of the {tally.n_documents} documents."
            )
            raise error
        if self.max_features is not None and len(ids) > self.max_features:
            ranks = (documents if self.binary else counts)[ids]
            ids = ids[np.sort(np.argsort(-ranks, kind="stable")[: self.max_features])]
        return ids
