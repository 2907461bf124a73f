"""From statistics to term weights, and from term weights to weighted rows."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from termwise.engine.runtime.dtypes import Floats
from termwise.engine.runtime.threads import thread_map
from termwise.errors import InputError
from termwise.state import State
from termwise.weighting.fitted_scheme import FittedScheme
from termwise.weighting.schemes import SCHEMES, Scheme, classic_idf
from termwise.weighting.statistics import TermStats, check_table_size

_CELLS_AT_ONCE = 2**16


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

        makes_tables = self.definition.uses_labels and not self.definition.is_sparse
        if not (isinstance(self.scheme, str) and makes_tables):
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

    def fitted(self, stats: TermStats, row: int | None = None) -> FittedScheme:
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
