"""From statistics to term weights, and from term weights to weighted rows."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from termwise.engine.csr.matrix import Matrix
from termwise.engine.csr.normalize import Scaling, scaled
from termwise.engine.runtime.dtypes import Floats
from termwise.engine.runtime.threads import thread_map
from termwise.errors import InputError
from termwise.state import State, require, saved_array
from termwise.weighting.schemes import SCHEMES, Scheme, classic_idf
from termwise.weighting.statistics import TermStats, check_table_size

_CELLS_AT_ONCE = 2**16
_BM25_K1, _BM25_B = 1.2, 0.75


class SchemeConfig(NamedTuple):
    """A scheme with its settings."""

    scheme: str | Callable[..., Any]
    options: Mapping[str, Any] | None = None
    sublinear: bool = False
    norm: str | None = "auto"

    @property
    def definition(self) -> Scheme:
        return SCHEMES[self.scheme] if isinstance(self.scheme, str) else Scheme(self.scheme)

    def saved(self) -> State:
        return {
            "scheme": self.scheme,
            "options": self.options,
            "sublinear": self.sublinear,
            "norm": self.norm,
        }

    @classmethod
    def restored(cls, state: State) -> "SchemeConfig":
        return cls(state["scheme"], state["options"], bool(state["sublinear"]), state["norm"])

    def _evaluate(self, stats: TermStats) -> Floats:
        """Call the scheme, and check what it returns, since it may be the user's own function."""
        weights = np.asarray(self.definition.weigh(stats, **self.options or {}), np.float64)
        shapes = stats.df.shape, (stats.n_classes, len(stats.df))
        if weights.shape not in shapes:
            raise InputError(
                f"The scheme gave the shape {weights.shape}, not {shapes[0]} or {shapes[1]}."
            )
        if self.definition.uses_labels:
            weights = np.where(stats.df > 0, weights, 0)
        if not np.isfinite(weights).all():
            raise InputError("The scheme gave NaN or infinity for a term that occurs.")
        return weights

    def _weights(self, stats: TermStats, reduce: Callable[[Floats], Floats]) -> Floats:
        """Evaluate the scheme, passing weights by class through `reduce`.

        A built-in scheme gets a slice of the terms at a time, so no table of all classes by all
        terms is ever made. Terms that never occurred weigh 0 under a scheme that uses labels.
        """

        def evaluate(part: TermStats) -> Floats:
            weights = self._evaluate(part)
            return reduce(weights) if weights.ndim == 2 else weights

        if not (isinstance(self.scheme, str) and self.definition.uses_labels):
            return evaluate(replace(stats))  # A copy, so that its dense tables are not kept.
        seen, width = np.flatnonzero(stats.df), 1 + _CELLS_AT_ONCE // max(stats.n_classes, 1)
        if not len(seen):
            return np.zeros(len(stats.df))
        slices = (seen[first : first + width] for first in range(0, len(seen), width))
        parts = list(thread_map(lambda terms: evaluate(stats.of_terms(terms)), slices))
        weights = np.zeros((*parts[0].shape[:-1], len(stats.df)))
        weights[..., seen] = np.concatenate(parts, axis=-1)
        return weights

    def by_class(self, stats: TermStats) -> Floats:
        """Return the whole table of a per-class scheme, or the one row of any other."""

        def whole(table: Floats) -> Floats:
            check_table_size(stats.n_classes, len(stats.df))
            return table

        return self._weights(stats, whole)

    def fitted(self, stats: TermStats, row: int | None = None) -> "FittedScheme":
        """Return the weights of the class in `row`, or with None each term's largest over the classes."""

        def pick(table: Floats) -> Floats:
            return table.max(axis=0) if row is None else table[row]

        base = self.definition.base
        own_norm = "l2" if base == "counts" else None
        mean_length = stats.n_tokens / max(stats.n_docs, 1) or 1.0
        return FittedScheme(
            term_weights=self._weights(stats, pick),
            classic_idf=classic_idf(stats) if base == "classic" else None,
            mean_length=mean_length if base == "bm25" else None,
            sublinear=bool(self.sublinear),
            norm=own_norm if self.norm == "auto" else self.norm,
        )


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
