"""Weighing rows by a scheme that has been fitted. It needs neither statistics nor scikit-learn."""

from typing import NamedTuple

import numpy as np

from termwise.engine.csr.matrix import Matrix
from termwise.engine.csr.normalize import Scaling, scaled
from termwise.engine.runtime.dtypes import Floats
from termwise.state import State, require, saved_array

_BM25_K1, _BM25_B = 1.2, 0.75


class FittedScheme(NamedTuple):
    """All that is needed to weigh rows. It holds nothing about any document's label."""

    term_weights: Floats
    classic_idf: Floats | None
    """If given, rows first become the paper's normalised tf-idf."""
    mean_length: float | None
    """If given, counts are first saturated as in BM25."""
    sublinear: bool
    norm: str | None

    def apply(self, counts: Matrix) -> Matrix:
        """Weigh a CSR matrix without repeated entries or stored zeros, leaving it as it is."""
        sublinear, copy, signs = self.sublinear, True, None
        if (sublinear or self.mean_length) and counts.data.min(initial=0) < 0:
            signs, counts = np.sign(counts.data), counts.copy()
            counts.data *= signs
        if self.classic_idf is not None:
            counts = scaled(counts, Scaling(self.classic_idf, sublinear, "l2"), copy=True)
            sublinear = copy = False
        elif self.mean_length is not None:
            lengths = np.asarray(counts.sum(axis=1)).ravel() / self.mean_length
            counts = scaled(counts, Scaling(sublinear=sublinear), copy=True)
            length_norms = _BM25_K1 * (1 - _BM25_B + _BM25_B * lengths)
            counts.data /= counts.data + length_norms.repeat(np.diff(counts.indptr))
            sublinear = copy = False
        weights = scaled(counts, Scaling(self.term_weights, sublinear, self.norm), copy)
        if signs is not None:
            weights.data *= signs
        return weights

    def saved(self) -> State:
        return {
            "term_weights": self.term_weights,
            "classic_idf": self.classic_idf,
            "mean_length": self.mean_length,
            "sublinear": self.sublinear,
            "norm": self.norm,
        }

    @classmethod
    def restored(cls, state: State, n_terms: int) -> "FittedScheme":
        def by_term(name: str) -> Floats:
            return saved_array(state, name, "float32 float64", n_terms)

        require(state["norm"] in ("l1", "l2", None), "the norm")
        return cls(
            term_weights=by_term("term_weights"),
            classic_idf=None if state["classic_idf"] is None else by_term("classic_idf"),
            mean_length=None if state["mean_length"] is None else float(state["mean_length"]),
            sublinear=bool(state["sublinear"]),
            norm=state["norm"],
        )
