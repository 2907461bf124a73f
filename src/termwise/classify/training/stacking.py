"""How much each of several classifiers counts, judged by their scores on the same held-out rows."""

import numpy as np
from scipy import optimize, special

from termwise.classify.training.examples import Task
from termwise.classify.training.tuning import first_good
from termwise.engine.runtime.dtypes import Flags, Floats

_CLEAR_GAIN = 3.0
"""By how much a classifier must raise the log-likelihood. A useless one does once in 140 times."""
_MINOR = 0.2
"""A weight under this share of the largest must earn its place."""
_PENALTY = 0.1
"""On the squared weights. It shares the weight evenly among classifiers that know the same."""
_MUCH = 0.75
"""The part of the gain in log-likelihood that earns an encoder at least the next share."""
_LEAST_ENCODER_SHARE = 0.35
_MOST_ENCODER_SHARE = 0.9
"""The terms always keep a part, so that an explanation has words in it."""


def _fit(tables: Floats, truth: Flags, multilabel: bool) -> tuple[Floats, float]:
    """Return the weights of 0 or more under which the labels are likeliest, and the loss there.

    The classes' frequencies are given, so that no classifier earns weight just for knowing those.
    """
    rates = (truth.sum(axis=0) + 0.5) / (len(truth) + 1)
    priors = np.broadcast_to(special.logit(rates) if multilabel else np.log(rates), truth.shape)
    inputs = np.concatenate([tables, [priors, np.ones(truth.shape)]])

    def loss(weights: Floats) -> tuple[float, Floats]:
        odds = np.tensordot(weights, inputs, 1)
        totals = np.logaddexp(0, odds) if multilabel else special.logsumexp(odds, 1, keepdims=True)
        value = totals.sum() - odds[truth].sum() + _PENALTY * weights @ weights / 2
        return value, np.tensordot(inputs, np.exp(odds - totals) - truth) + _PENALTY * weights

    bounds = [(0, None)] * len(tables) + [(None, None)] * 2
    found = optimize.minimize(loss, np.ones(len(inputs)), jac=True, bounds=bounds)
    return found.x[:-2], found.fun


def _standardised(scores: Floats) -> tuple[Floats, Floats]:
    """Return each classifier's scores, centred by class and divided by their spread, and that spread."""
    tables = scores - scores.mean(axis=1, keepdims=True, dtype=np.float64)
    spreads = tables.std(axis=(1, 2)) + 1e-6
    return tables / spreads[:, None, None], spreads


def stacking_weights(scores: Floats, truth: Flags, task: Task) -> Floats:
    """Weigh `scores[classifier, row, class]`. The weights add up to 1.

    A classifier gets 0 unless it clearly adds to the others, or knows much of what they do. If none
    clearly knows anything, as on a handful of rows, all count alike.
    """
    alike = np.full(len(scores), 1 / len(scores))
    if len(scores) == 1 or not len(truth):
        return alike
    tables, spreads = _standardised(scores)
    kept = np.ones(len(scores), np.bool_)
    found, loss = _fit(tables, truth, task.multilabel)
    blind = _fit(tables[:0], truth, task.multilabel)[1]
    knows = [
        blind - _fit(table[None], truth, task.multilabel)[1] >= _CLEAR_GAIN for table in tables
    ]
    if not any(knows):
        return alike
    minor = [n for n in found.argsort() if not knows[n] or found[n] < _MINOR * found.max()]
    for weakest in minor:
        others = kept & (np.arange(len(kept)) != weakest)
        without, their_loss = _fit(tables[others], truth, task.multilabel)
        if their_loss - loss < _CLEAR_GAIN:
            kept, found, loss = others, without, their_loss
    weights = np.zeros(len(scores))
    weights[kept] = found / spreads[kept] + 1e-12
    # Likelihood is not macro-F1, so the strongest alone gets a last say.
    mixes = [weights / weights.sum(), np.eye(len(scores))[(weights * spreads).argmax()]]
    return mixes[first_good((np.tensordot(mix, scores, 1) for mix in mixes), truth, task, 0.0)]


def encoder_weight(terms: Floats, encoder: Floats, truth: Flags, task: Task) -> tuple[float, float]:
    """Return an encoder's share, from 0 to 1, and the factor by which its scores join the terms'.

    An encoder that alone knows much of what both do always counts, since it reaches words that the rows
    lack. Any other is left out if its share is small and adds nothing clear, as with a language that it
    does not know. If the rows show nothing, as a handful do, the share is a half.
    """
    if len(truth) < 2:
        return 0.5, 1.0
    tables, spreads = _standardised(np.stack([terms, encoder]))
    found, loss = _fit(tables, truth, task.multilabel)
    blind, terms_loss, encoder_loss = (
        _fit(own, truth, task.multilabel)[1] for own in (tables[:0], tables[:1], tables[1:])
    )
    share = 0.5
    if blind - loss >= _CLEAR_GAIN:
        share = min(float(found[1] / found.sum()), _MOST_ENCODER_SHARE)
        if blind - encoder_loss >= _MUCH * (blind - loss):
            share = max(share, _LEAST_ENCODER_SHARE)
        elif share < _MINOR and terms_loss - loss < _CLEAR_GAIN:
            share = 0.0
    return share, float(share / (1 - share) * spreads[0] / spreads[1])
