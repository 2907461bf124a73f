"""Fitting term weights and a learner on counted rows: for the final model, a fold, or one more batch."""

from typing import Any, NamedTuple

import numpy as np
from scipy import sparse
from sklearn.base import clone
from sklearn.multiclass import OneVsRestClassifier

from termwise.classify.features.settings import Settings
from termwise.classify.features.views import View
from termwise.classify.learners.bayes import ALPHAS, ClassSums
from termwise.classify.learners.linear import (
    CountedRows,
    FeatureWeighter,
    LinearScorer,
    Scorer,
    SklearnScorer,
    WeightedRows,
)
from termwise.classify.learners.margins import Objective, fit_margins
from termwise.classify.learners.shards import InMemory, Shards, added
from termwise.engine.runtime.dtypes import Floats
from termwise.weighting.statistics import TermStats, check_table_size
from termwise.weighting.weights import FittedScheme

BAYES, MARGINS = ("nb", "complement-nb"), ("svm", "logistic")
_BLENDED_ALPHA = 0.01


class Learned(NamedTuple):
    """What some rows taught. Its components are the models that held-out rows choose among."""

    stats: tuple[TermStats, ...]
    weigher: FeatureWeighter
    scorer: Scorer | None
    sums: ClassSums | None
    bayes: tuple[tuple[str, float], ...]
    """The kind and alpha of each naive Bayes component."""

    @property
    def n_components(self) -> int:
        return (self.scorer is not None) + len(self.bayes)

    def component(self, number: int) -> Scorer:
        if self.scorer is not None and number == 0:
            return self.scorer
        assert self.sums is not None
        return self.sums.linear(*self.bayes[number - (self.scorer is not None)])

    def mixed(self, mix: Floats) -> Scorer:
        """Return the weighted sum of the components."""
        first, *rest = np.flatnonzero(mix).tolist()
        if not rest:
            return self.component(first)
        tables = (np.float32(mix[n]) * self.component(n)[0] for n in (first, *rest))
        return LinearScorer(sum(tables))  # type: ignore[arg-type]


def _gather(rows: CountedRows) -> tuple[TermStats, ...]:
    return tuple(TermStats.of(counts, rows.labels) for counts in rows.counts)


def _weigh(rows: CountedRows, weigher: FeatureWeighter) -> WeightedRows:
    return WeightedRows(weigher(rows.counts), rows.labels, rows.weights)


def fit_weigher(
    stats: tuple[TermStats, ...], settings: Settings, views: tuple[View, ...]
) -> FeatureWeighter:
    weightings = (_weighting(own, settings, view) for own, view in zip(stats, views, strict=True))
    return FeatureWeighter(tuple(weightings), tuple(view.share for view in views))


def _weighting(stats: TermStats, settings: Settings, view: View) -> FittedScheme:
    """Terms too rare in these rows weigh 0, as if the vocabulary too had been fitted on them alone."""
    fitted, kept = settings.method.fitted(stats), stats.df >= settings.min_df
    kept[view.space_columns()] = False
    idf = None if fitted.classic_idf is None else (fitted.classic_idf * kept).astype(np.float32)
    return fitted._replace(
        term_weights=(fitted.term_weights * kept).astype(np.float32), classic_idf=idf
    )


def _bayes_components(settings: Settings, multilabel: bool) -> tuple[tuple[str, float], ...]:
    if settings.learner in BAYES:
        kind = "one-vs-rest" if multilabel else settings.learner
        return tuple(
            (kind, alpha) for alpha in (ALPHAS if settings.alpha is None else [settings.alpha])
        )
    if settings.learner in MARGINS and settings.blend and not multilabel:
        return (("balanced", settings.alpha or _BLENDED_ALPHA),)
    return ()


def _fit_users_learner(shards: Shards, learner: Any) -> Scorer:
    """Fit a scikit-learn classifier. One that proves to be linear can be explained like our own."""
    if not isinstance(shards, InMemory):
        raise ValueError(f"A cluster cannot fit {learner!r}: choose from {MARGINS + BAYES}.")
    features, labels = shards.only.features.astype(np.float64), shards.only.labels
    weights, width = shards.only.weights, features.shape[1]
    options = {} if (weights == 1).all() else {"sample_weight": weights}
    if labels.multilabel:
        if options:
            raise ValueError(f"With several labels, sample_weight needs one of {MARGINS + BAYES}.")
        fitted = OneVsRestClassifier(learner).fit(features, labels.flags())
        opaque, parts = (
            SklearnScorer(fitted, np.arange(len(labels.classes)), width),
            fitted.estimators_,
        )
    else:
        fitted = clone(learner).fit(features, labels.classes[labels.membership.indices], **options)
        opaque, parts = SklearnScorer(fitted, labels.classes, width), [fitted]
    if not all(hasattr(part, "coef_") for part in parts):
        return opaque
    coef = np.vstack(
        [own.toarray() if sparse.issparse(own := part.coef_) else own for part in parts]
    )
    table = np.vstack(
        [coef.T, np.broadcast_to(np.hstack([part.intercept_ for part in parts]), len(coef))]
    )
    linear = LinearScorer(
        np.ascontiguousarray(np.hstack([-table, table]) if len(coef) == 1 else table)
    )
    ours, theirs = linear(features[:50]), opaque(features[:50])
    return linear if ours.shape == theirs.shape and np.allclose(ours, theirs) else opaque


def learn(
    counted: Shards,
    settings: Settings,
    views: tuple[View, ...],
    multilabel: bool,
    before: Learned | None = None,
) -> Learned:
    """Learn from these rows alone or, given `before`, on top of what it learned."""
    stats = counted.total(_gather)
    stats = stats if before is None else added(before.stats, stats)
    n_features = sum(len(own.df) for own in stats)
    check_table_size(stats[0].n_classes, n_features)
    weigher = fit_weigher(stats, settings, views)
    weighted = counted.map(_weigh, weigher)
    scorer: Scorer | None = None
    if settings.learner in MARGINS:
        class_rows = stats[0].class_docs.ravel()
        objective = Objective.of(
            settings.learner, settings.C, settings.balance, class_rows, multilabel
        )
        start = before.scorer if before and isinstance(before.scorer, LinearScorer) else None
        scorer = fit_margins(weighted, objective, n_features, start)
    elif settings.learner not in BAYES:
        scorer = _fit_users_learner(weighted, settings.learner)
    bayes = _bayes_components(settings, multilabel) if before is None else before.bayes
    sums = weighted.total(ClassSums.of) if bayes else None
    if before is not None and before.sums is not None:
        sums = added(before.sums, sums)
    return Learned(stats, weigher, scorer, sums, bayes)
