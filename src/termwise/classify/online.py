"""Learning from one more batch, on hashed features.

Each batch is scored before it is learned from, which gives held-out scores at no cost in data.
"""

from dataclasses import replace

import numpy as np
from scipy import sparse

from termwise.classify.bayes import ClassSums
from termwise.classify.learning import MARGINS, Learned, learn
from termwise.classify.linear import Linear
from termwise.classify.model import Model
from termwise.classify.settings import Settings
from termwise.classify.shards import InMemory
from termwise.classify.training import (
    MOST_FINGERPRINTS,
    Examples,
    Trained,
    counted,
    joined_fingerprints,
)
from termwise.classify.tuning import HeldOut, most_held_out, tune
from termwise.engine.arrays import Array
from termwise.state import State, require, saved_array, saved_count
from termwise.weighting.labels import class_array
from termwise.weighting.statistics import TermStats
from termwise.weighting.weights import Method

_RECENT_ROWS = 5_000


def _with_classes(trained: Trained, classes: Array) -> Trained:
    """Make room for new classes. They start far below the margin, as the rows so far would put them."""
    learned, old = trained.learned, trained.model.classes
    if len(classes) == len(old):
        return trained
    place = classes.searchsorted(old)
    spread = sparse.csr_array(
        (np.ones(len(old)), (place, range(len(old)))), (len(classes), len(old))
    )
    if isinstance(learned.scorer, Linear):
        weights = np.zeros((len(learned.scorer.weights), len(classes)), np.float32)
        weights[-1] = -1
        weights[:, place] = learned.scorer.weights
        learned = learned._replace(scorer=Linear(weights))
    if (sums := learned.sums) is not None:
        sums = replace(sums, by_class=spread @ sums.by_class, class_rows=spread @ sums.class_rows)
    scores, truth = trained.held.scores, trained.held.truth
    held = HeldOut(
        scores.min(axis=2, keepdims=True).repeat(len(classes), axis=2),
        np.zeros((len(truth), len(classes)), bool),
    )
    held.scores[:, :, place], held.truth[:, place] = scores, truth
    return trained._replace(learned=learned._replace(sums=sums), held=held)


def learn_more(trained: Trained, examples: Examples) -> Trained:
    """Return the model after one more batch, which may bring new classes."""
    model, settings = trained.model, trained.settings
    if examples.labels.several and not model.several:
        raise ValueError(
            "The first batch had one label a row: give lists of labels from the start."
        )
    classes = class_array([*model.classes, *examples.labels.classes])
    _, _, before, held = _with_classes(trained, classes)
    rows = counted(examples, model.views, classes, model.several)
    is_new = ~np.isin(examples.fingerprints, model.fingerprints)
    if len(model.fingerprints) >= MOST_FINGERPRINTS:
        is_new &= examples.fingerprints < model.fingerprints[-1]
    recent = min(_RECENT_ROWS, most_held_out(len(classes)))
    held += HeldOut.of(rows.take(np.flatnonzero(is_new)[-recent:]), before, settings.n_jobs)
    held = HeldOut(held.scores[:, -recent:], held.truth[-recent:])
    learned = learn(InMemory(rows), settings, model.weigher.shares, model.several, before)
    scorer, calibration, record = tune(held, learned, settings, model.several)
    model = model._replace(
        classes=classes,
        weigher=learned.weigher,
        scorer=scorer,
        calibration=calibration,
        record=record,
        fingerprints=joined_fingerprints(model.fingerprints, examples.fingerprints),
    )
    return Trained(model, settings, learned, held)


def saved_progress(trained: Trained) -> State:
    """Save what `learn_more` needs beyond the model."""
    _, settings, learned, held = trained
    sums = learned.sums
    by_class = None if sums is None else sparse.csr_array(sums.by_class).sorted_indices()
    return {
        "settings": {**settings._asdict(), "method": settings.method._asdict()},
        "stats": [stats.saved() for stats in learned.stats],
        "weights": learned.scorer and learned.scorer[0],
        "bayes": learned.bayes,
        "sums": sums and {**vars(sums), "by_class": by_class},
        "held": vars(held),
    }


def restored_progress(state: State, model: Model) -> Trained:
    settings = Settings(**{**state["settings"], "method": Method(**state["settings"]["method"])})
    stats = tuple(map(TermStats.restored, state["stats"]))
    require(
        [len(own.df) for own in stats] == [view.width for view in model.views], "the statistics"
    )
    height, n_classes = model.weights().shape
    scorer = None
    if settings.learner in MARGINS:
        scorer = Linear(saved_array(state, "weights", "float32", height, n_classes))
    sums = None
    if (saved := state["sums"]) is not None:
        require(saved["by_class"].shape == (n_classes, height - 1), "the sums by class")
        overall = saved_array(saved, "overall", "float64", height - 1)
        class_rows = saved_array(saved, "class_rows", "float64", n_classes)
        sums = ClassSums(saved["by_class"], overall, class_rows, saved_count(saved, "n_rows"))
    learned = Learned(stats, model.weigher, scorer, sums, tuple(state["bayes"]))
    truth = saved_array(state["held"], "truth", "bool", None, n_classes)
    scores = saved_array(state["held"], "scores", "float32", learned.n_components, *truth.shape)
    return Trained(model, settings, learned, HeldOut(scores, truth))
