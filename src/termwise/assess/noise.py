"""How likely each label is to be wrong, given out-of-fold probabilities.

A model's errors thin out as it grows surer, but wrong labels do not: they occur however sure it is.
So the labels are modelled as true ones, which follow the recalibrated probabilities, of which a fixed
share was replaced at random. That share is fitted by maximum likelihood, along with the calibration.
"""

from collections.abc import Callable, Sequence

import numpy as np
from scipy import optimize, special

from termwise.classify.confidence.calibration import gaps_to_best
from termwise.engine.runtime.dtypes import Flags, Floats

_MOST_CELLS = 2**20
"""Of rows by classes, to fit on and to work on at once."""
_LEAST_FITTED_ROWS = 5_000
_PRIOR_WRONG, _PRIOR_ROWS = 1, 10
"""Rows that the fit counts besides. Without a wrong one, it often finds none in a few hundred rows."""
_SHARE_BOUNDS = (-12.0, 0.0)
"""Of the logit of the share of wrong rows: at most half are."""
_CURVE_BOUNDS = [(-2.0, 3.0), (0.0, 1.0)]
"""Of the logarithms of a curve's slope and power. A power under 1 would pass for wrong labels."""
_OFFSET_BOUNDS = (-10.0, 10.0)
_TINY, _MOST_LOGIT = 1e-300, 200

Likelihoods = Callable[[Floats, Floats, Flags], tuple[Floats, Floats]]
"""From a curve's parameters, evidence and labels to two logarithms for each row: of the chance of its
labels if they are right, and if they are wrong."""


def _one_label(curve: Floats, gaps: Floats, given: Flags) -> tuple[Floats, Floats]:
    """A wrong label is any of the other classes. The curve is that of `Calibration`."""
    slope, power = np.exp(curve)
    true = special.log_softmax(-slope * gaps**power, axis=1)[given]
    return true, np.log(_TINY - np.expm1(true) / (gaps.shape[1] - 1))


def _multilabel(curve: Floats, logits: Floats, given: Flags) -> tuple[Floats, Floats]:
    """A wrong row has lost a label, gained one, or both."""
    slope, power = np.exp(curve[:2])
    bent = slope * np.sign(logits) * np.abs(logits) ** power + curve[2]
    against = np.where(given, -bent, bent).clip(-_MOST_LOGIT, _MOST_LOGIT)
    odds, n_given = np.exp(against), given.sum(axis=1)
    lost = odds.sum(axis=1, where=~given) / (n_given + 1)
    gained = odds.sum(axis=1, where=given) / (given.shape[1] - n_given + 1)
    true = -np.log1p(odds).sum(axis=1)
    return true, true + np.log((lost + gained + lost * gained) / 3)


def _posterior(
    likelihoods: Likelihoods, bounds: Sequence[tuple[float, float]], evidence: Floats, given: Flags
) -> Floats:
    """Fit the logit of the share of wrong rows, and then the curve's parameters within `bounds`."""
    n_rows, step = len(given), 1 + _MOST_CELLS // given.shape[1]
    sample = np.random.default_rng(0).permutation(n_rows)[: max(step, _LEAST_FITTED_ROWS)]
    fitted_on = evidence[sample], given[sample]

    def loss(parameters: Floats) -> float:
        logit, curve = parameters[0], parameters[1:]
        if_right, if_wrong = likelihoods(curve, *fitted_on)
        total = np.logaddexp(if_right, if_wrong + logit).sum() + _PRIOR_WRONG * logit
        return -(total + (len(sample) + _PRIOR_ROWS) * special.log_expit(-logit)) / len(sample)

    start = [-3.0] + [0.0] * len(bounds)
    best = optimize.minimize(loss, start, method="L-BFGS-B", bounds=[_SHARE_BOUNDS, *bounds]).x
    runs = (slice(at, at + step) for at in range(0, n_rows, step))
    parts = (likelihoods(best[1:], evidence[rows], given[rows]) for rows in runs)
    return special.expit(best[0] + np.hstack([if_wrong - if_right for if_right, if_wrong in parts]))


def chances_of_error(probabilities: Floats, given: Flags, multilabel: bool) -> Floats:
    """Return for each row the probability that its labels are wrong."""
    if multilabel:
        logits = special.logit(probabilities.clip(1e-15, 1 - 1e-15))
        return _posterior(_multilabel, [*_CURVE_BOUNDS, _OFFSET_BOUNDS], logits, given)
    return _posterior(_one_label, _CURVE_BOUNDS, gaps_to_best(np.log(probabilities + _TINY)), given)
