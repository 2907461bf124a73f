"""`TermWeighter`: any weighting scheme, as a transformer over a count matrix."""

from collections.abc import Callable, Mapping
from typing import Any, Self

import numpy as np
from sklearn.utils._param_validation import StrOptions
from sklearn.utils.validation import check_is_fitted

from termwise.docstrings import borrows_from
from termwise.engine.csr.doc_freq import without_repeats
from termwise.engine.csr.matrix import Matrix, configured_csr
from termwise.engine.runtime.backend import warms_up
from termwise.engine.runtime.dtypes import Array, Floats
from termwise.engine.runtime.rollback import all_or_nothing
from termwise.state import State
from termwise.weighting.fitted_scheme import FittedScheme
from termwise.weighting.labels import Labels, check_classes, class_number
from termwise.weighting.schemes import SCHEMES
from termwise.weighting.statistics import TermStats
from termwise.weighting.tfidf import CountsTransformer, TfidfTransformer
from termwise.weighting.weights import SchemeConfig


@borrows_from(TfidfTransformer)
class TermWeighter(CountsTransformer, auto_wrap_output_keys=None):  # type: ignore[call-arg]
    """Weigh counts by what the training labels say about each term.

    `transform` never takes labels. Under a per-class scheme each term gets its largest weight over
    the classes, for training rows and new rows alike.

    Parameters
    ----------
    scheme : str or callable, default="entropy"
        "tfidf", "tfidf-classic" and "bm25" use no labels. "ci", "ci-scaled", "di", "ctd", "icf",
        "chi2", "ig", "mi", "rf", "bns", "nb-ratio", "igm" and "entropy" do; `docs/weighting.md` has
        their formulas. A function takes a `TermStats`, and returns an array of shape (n_terms,) or
        (n_classes, n_terms).
    scheme_options : dict or None, default=None
        Keyword arguments for the scheme, such as `{"unit": "share"}` for "ci".
    {sublinear_tf}
    norm : {"auto", "l1", "l2"} or None, default="auto"
        How each row is scaled at the end. "auto" is "l2", except under "ci", "ci-scaled", "di" and
        "bm25", which allow for a row's length in their own way.

    Attributes
    ----------
    term_weights_ : ndarray of shape (n_terms,)
        What each count is multiplied by. Under "ci", "ci-scaled" and "di", it multiplies the weight
        that "tfidf-classic" gives.
    class_term_weights_ : ndarray of shape (n_classes, n_terms)
        Each class's weights, only under a per-class scheme. They are computed when asked for.
    classes_ : ndarray of shape (n_classes,)
        The labels.
    stats_ : TermStats
        The counts by term and class that the scheme is computed from.
    {n_features_in_, feature_names_in_}

    Examples
    --------
    >>> counts, labels = [[2, 1], [1, 1], [0, 1]], ["sport", "sport", "law"]
    >>> TermWeighter("rf").fit(counts, labels).class_term_weights_.round(2)
    array([[1.  , 1.32],
           [2.  , 2.  ]])
    """

    _parameter_constraints = {
        "scheme": [StrOptions(set(SCHEMES)), callable],
        "scheme_options": [dict, None],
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

    @borrows_from(TfidfTransformer.fit)
    @all_or_nothing
    def fit(self, X: Any, y: Any = None) -> Self:
        """Count terms by class, and compute their weights.

        Parameters
        ----------
        {X}
        y : array-like or None, default=None
            A label or a list of labels for each row, or an indicator matrix. It may be None only under a
            scheme that uses no labels.

        Returns
        -------
        {self}
        """
        self.fit_statistics(self.collect_statistics(X, y))
        return self

    @borrows_from(fit)
    @all_or_nothing
    def partial_fit(self, X: Any, y: Any = None) -> Self:
        """Add rows, which may bring new classes. The result equals one `fit` on all rows.

        Parameters
        ----------
        {X, y}

        Returns
        -------
        {self}
        """
        is_first = not hasattr(self, "stats_")
        stats = self.collect_statistics(X, y, reset=is_first)
        self._set_stats(stats if is_first else self.stats_ + stats)
        return self

    @borrows_from(TfidfTransformer.transform)
    def transform(self, X: Any) -> Matrix:
        """Weigh rows whose class is unknown.

        Parameters
        ----------
        {X}

        Returns
        -------
        {weights}
        """
        return self._apply(self._fitted_scheme(), X)

    @borrows_from(transform)
    def transform_for_class(self, X: Any, label: Any) -> Matrix:
        """Weigh rows as candidates for one class, by that class's own weights.

        Parameters
        ----------
        {X}
        label : str or number
            One of `classes_`.

        Returns
        -------
        {weights}
        """
        check_is_fitted(self)
        row = class_number(self.classes_, label)
        return self._apply(self._config().fitted(self.stats_, row), X)

    @property
    def classes_(self) -> Array:
        """The labels, in the order of the rows of `class_term_weights_`."""
        return self.stats_.classes

    @property
    def term_weights_(self) -> Floats:
        """Each term's weight: under a per-class scheme, its largest."""
        return self._fitted_scheme().term_weights

    @property
    def class_term_weights_(self) -> Floats:
        """Each class's weight for each term, under a per-class scheme."""
        check_is_fitted(self)
        table = self._config().by_class(self.stats_)
        if table.ndim == 1:
            raise AttributeError(
                f"The scheme {self.scheme!r} has one weight a term: see term_weights_."
            )
        return table

    def _config(self) -> SchemeConfig:
        return SchemeConfig(self.scheme, self.scheme_options, self.sublinear_tf, self.norm)

    def collect_statistics(self, X: Any, y: Any, reset: bool = True) -> TermStats:
        """Return the rows' counts by term and class. Unless `reset`, the columns must be as before."""
        self._validate_params()
        counts = without_repeats(self._checked(X, reset))
        if y is None and not self._config().definition.uses_labels:
            y = [()] * counts.shape[0]
        return TermStats.of(counts, Labels.of(y, counts.shape[0]))

    @all_or_nothing
    def fit_statistics(self, stats: TermStats) -> None:
        """Compute the weights from merged counts."""
        if self._config().definition.uses_labels:
            multilabel = stats.class_docs.sum() != stats.n_docs
            check_classes(stats.classes, stats.n_docs, multilabel)
        self.n_features_in_ = len(stats.df)
        self._set_stats(stats)
        self._fitted_scheme()  # Now, so that a faulty scheme fails in `fit`.

    def _set_stats(self, stats: TermStats) -> None:
        self.stats_: TermStats = stats
        self._weighting: FittedScheme | None = None

    def _fitted_scheme(self) -> FittedScheme:
        """Evaluate the scheme once it is needed, not after every batch."""
        check_is_fitted(self)
        if self._weighting is None:
            self._weighting = self._config().fitted(self.stats_)
        return self._weighting

    def _apply(self, weighting: FittedScheme, X: Any) -> Matrix:
        counts = without_repeats(self._checked(X, reset=False))
        return configured_csr(weighting.apply(counts))

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "stats_")

    def get_state(self) -> State:
        """Return the statistics and the weights, for the model file."""
        if not hasattr(self, "stats_"):
            return {"stats": None}
        return {
            "stats": self.stats_.saved(),
            "weighting": self._fitted_scheme().saved(),
            **self._saved_columns(),
        }

    def set_state(self, state: State) -> None:
        """Check and take back what `get_state` returned."""
        if state["stats"] is not None:
            self._restore_columns(state)
            self.stats_ = TermStats.restored(state["stats"])
            self._weighting = FittedScheme.restored(state["weighting"], len(self.stats_.df))


@warms_up("class sums", "scaling")
def warm_up() -> None:
    for dtype in (np.int64, np.float32, np.float64):
        TermWeighter().fit_transform(np.ones((3, 2), dtype), [0, 1, 0])
