"""`TermWeighter`: any weighting scheme, as a transformer over a count matrix."""

from collections.abc import Callable, Mapping
from typing import Any, Self

from sklearn.base import BaseEstimator, OneToOneFeatureMixin, TransformerMixin
from sklearn.utils._param_validation import StrOptions
from sklearn.utils.validation import check_is_fitted

from termwise.engine.csr.doc_freq import without_repeats
from termwise.engine.csr.matrix import Matrix, configured_csr
from termwise.engine.runtime.dtypes import Array, Floats
from termwise.engine.runtime.rollback import all_or_nothing
from termwise.state import State
from termwise.weighting.labels import Labels, check_classes, class_number
from termwise.weighting.schemes import SCHEMES
from termwise.weighting.statistics import TermStats
from termwise.weighting.tfidf import checked_counts, restore_columns, saved_columns
from termwise.weighting.weights import FittedScheme, SchemeConfig

SCHEME_CONSTRAINTS: dict[str, Any] = {
    "scheme": [StrOptions(set(SCHEMES)), callable],
    "scheme_options": [dict, None],
}


class TermWeighter(  # type: ignore[call-arg]
    OneToOneFeatureMixin, TransformerMixin, BaseEstimator, auto_wrap_output_keys=None
):
    """Weigh counts by what the training labels say about each term.

    `transform` never takes labels. Under a per-class scheme each term gets its largest weight over
    the classes, for training rows and new rows alike.

    Parameters
    ----------
    scheme : str or callable
        A name from `docs/weighting.md`, or a function from a `TermStats` to an array of shape
        (n_terms,) or (n_classes, n_terms).
    scheme_options : dict or None
        Keyword arguments for the scheme, such as `{"unit": "share"}` for "ci".
    sublinear_tf : bool
        Use 1 + ln(count) for a count.
    norm : "auto", "l2", "l1" or None
        "auto" is L2, except where the scheme has its own rule: "ci", "ci-scaled", "di" and "bm25".

    Attributes
    ----------
    term_weights_ : array of shape (n_terms,)
        For "ci", "ci-scaled" and "di", the factor that multiplies the paper's tf-idf.
    class_term_weights_ : array of shape (n_classes, n_terms)
        Only for per-class schemes. It is computed when asked for.
    classes_ : array
    stats_ : TermStats

    Examples
    --------
    >>> counts, labels = [[2, 1], [1, 1], [0, 1]], ["sport", "sport", "law"]
    >>> TermWeighter("rf").fit(counts, labels).class_term_weights_.round(2)
    array([[1.  , 1.32],
           [2.  , 2.  ]])
    """

    _parameter_constraints = {
        **SCHEME_CONSTRAINTS,
        "sublinear_tf": ["boolean"],
        "norm": [StrOptions({"auto", "l1", "l2"}), None],
    }

    def __init__(
        self,
        scheme: str | Callable[..., Any] = "entropy",
        *,
        scheme_options: Mapping[str, Any] | None = None,
        sublinear_tf: bool = False,
        norm: str | None = "auto",
    ) -> None:
        self.scheme = scheme
        self.scheme_options = scheme_options
        self.sublinear_tf = sublinear_tf
        self.norm = norm

    @all_or_nothing
    def fit(self, X: Any, y: Any = None) -> Self:
        """Gather the statistics. `y` has a label, or a list of labels, for each row."""
        self.fit_statistics(self.collect_statistics(X, y))
        return self

    @all_or_nothing
    def partial_fit(self, X: Any, y: Any = None) -> Self:
        """Add rows, which may bring new classes. The result equals one `fit` on all rows."""
        is_first = not hasattr(self, "stats_")
        stats = self.collect_statistics(X, y, reset=is_first)
        self._adopt(stats if is_first else self.stats_ + stats)
        return self

    def transform(self, X: Any) -> Matrix:
        """Weigh rows whose class is unknown."""
        return self._apply(self._current(), X)

    def transform_for_class(self, X: Any, label: Any) -> Matrix:
        """Weigh rows as candidates for one class: the paper's W(t, d, c)."""
        check_is_fitted(self)
        return self._apply(
            self._method().fitted(self.stats_, class_number(self.classes_, label)), X
        )

    @property
    def classes_(self) -> Array:
        return self.stats_.classes

    @property
    def term_weights_(self) -> Floats:
        return self._current().term_weights

    @property
    def class_term_weights_(self) -> Floats:
        check_is_fitted(self)
        table = self._method().by_class(self.stats_)
        if table.ndim == 1:
            raise AttributeError(
                f"The scheme {self.scheme!r} has one weight a term: see term_weights_."
            )
        return table

    def _method(self) -> SchemeConfig:
        return SchemeConfig(self.scheme, self.scheme_options, self.sublinear_tf, self.norm)

    def collect_statistics(self, X: Any, y: Any, reset: bool = True) -> TermStats:
        self._validate_params()
        counts = without_repeats(checked_counts(self, X, reset, ensure_min_samples=0))
        if y is None and not self._method().definition.uses_labels:
            y = [()] * counts.shape[0]
        return TermStats.of(counts, Labels.of(y, counts.shape[0]))

    @all_or_nothing
    def fit_statistics(self, stats: TermStats) -> None:
        if self._method().definition.uses_labels:
            check_classes(stats.classes, stats.n_docs, stats.class_docs.sum() != stats.n_docs)
        self.n_features_in_ = len(stats.df)
        self._adopt(stats)
        self._current()

    def _adopt(self, stats: TermStats) -> None:
        self.stats_: TermStats = stats
        self._weighting: FittedScheme | None = None

    def _current(self) -> FittedScheme:
        """Evaluate the scheme once it is needed, not after every batch."""
        check_is_fitted(self)
        if self._weighting is None:
            self._weighting = self._method().fitted(self.stats_)
        return self._weighting

    def _apply(self, weighting: FittedScheme, X: Any) -> Matrix:
        counts = without_repeats(checked_counts(self, X, reset=False, ensure_min_samples=0))
        return configured_csr(weighting.apply(counts))

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "stats_")

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags

    def get_state(self) -> State:
        if not hasattr(self, "stats_"):
            return {"stats": None}
        return {
            "stats": self.stats_.saved(),
            "weighting": self._current().saved(),
            **saved_columns(self),
        }

    def set_state(self, state: State) -> None:
        if state["stats"] is not None:
            restore_columns(self, state)
            self.stats_ = TermStats.restored(state["stats"])
            self._weighting = FittedScheme.restored(state["weighting"], len(self.stats_.df))
