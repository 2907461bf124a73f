"""Fitting term weights and a learner on counted rows: for the final model, a fold, or one more batch."""

from typing import NamedTuple

import numpy as np

from termwise.classify.features.settings import Settings
from termwise.classify.features.views import View
from termwise.classify.learners.bayes import ALPHAS, ClassSums
from termwise.classify.learners.linear import (
    CountedRows,
    FeatureWeighter,
    LinearScorer,
    Scorer,
    WeightedRows,
)
from termwise.classify.learners.margins import Objective
from termwise.classify.training.shards import Shards, added
from termwise.engine.runtime.dtypes import Floats
from termwise.weighting.fitted_scheme import FittedScheme
from termwise.weighting.statistics import TermStats, check_table_size

BAYES, MARGINS = ("nb", "complement-nb"), ("svm", "logistic")
_BLENDED_ALPHA = 0.01
_MOST_CELLS = 2**23
"""How many pairs of a term and a class settle a stream's term weights."""


class FittedLearner(NamedTuple):
    """Term weights and learner coefficients, fitted on one set of rows.

    Its components are the candidate scorers, among which held-out rows choose.
    """

    stats: tuple[TermStats, ...]
    weighter: FeatureWeighter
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
        """Return one component, or the margin learner plus some naive Bayes."""
        first, *rest = np.flatnonzero(mix).tolist()
        if not rest:
            return self.component(first)
        assert isinstance(self.scorer, LinearScorer) and self.sums is not None
        bayes = self.sums.linear(*self.bayes[0]).times(mix[1])
        return LinearScorer(
            self.scorer.coef + bayes.coef, self.scorer.intercepts + bayes.intercepts
        )


def _gather(rows: CountedRows) -> tuple[TermStats, ...]:
    return tuple(TermStats.of(counts, rows.labels) for counts in rows.counts)


def _weigh(rows: CountedRows, weighter: FeatureWeighter) -> WeightedRows:
    return WeightedRows(weighter(rows.counts), rows.labels, rows.weights)


def fit_weighter(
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


def _is_settled(before: FittedLearner) -> bool:
    """Say whether a stream's statistics stop growing, to bound its memory, until a new class comes."""
    if not isinstance(before.scorer, LinearScorer):
        return False
    has_all_classes = len(before.scorer.intercepts) == before.stats[0].n_classes
    return has_all_classes and sum(own.sums[0].nnz for own in before.stats) > _MOST_CELLS


def learn(
    counted: Shards[CountedRows],
    settings: Settings,
    views: tuple[View, ...],
    multilabel: bool,
    before: FittedLearner | None = None,
) -> FittedLearner:
    """Learn from these rows alone or, given `before`, on top of what it learned."""
    is_settled = before is not None and _is_settled(before)
    if before is not None and is_settled:
        stats = before.stats
    else:
        stats = counted.total(_gather)
        stats = stats if before is None else added(before.stats, stats)
    n_features = sum(len(own.df) for own in stats)
    check_table_size(stats[0].n_classes, n_features)
    weighter = fit_weighter(stats, settings, views)
    weighted = counted.map(_weigh, weighter)
    scorer: Scorer | None = None
    if settings.learner in MARGINS:
        class_rows = stats[0].class_docs.ravel()
        objective = Objective.of(
            settings.learner, settings.C, settings.balance, class_rows, multilabel
        )
        start = before.scorer if before and isinstance(before.scorer, LinearScorer) else None
        scorer = weighted.fit_margins(objective, n_features, start)
    elif settings.learner not in BAYES:
        scorer = weighted.fit_sklearn_learner(settings.learner)
    bayes = _bayes_components(settings, multilabel) if before is None else before.bayes
    if before is not None and is_settled:
        return before._replace(scorer=scorer)
    sums = weighted.total(ClassSums.of) if bayes else None
    if before is not None and before.sums is not None:
        sums = added(before.sums, sums)
    return FittedLearner(stats, weighter, scorer, sums, bayes)
