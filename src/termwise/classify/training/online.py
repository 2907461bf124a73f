"""Learning from one more batch, on hashed features.

Each batch is scored before it is learned from, which gives held-out scores at no cost in data.
"""

from dataclasses import replace

import numpy as np
from scipy import sparse

from termwise.classify.duplicates.clusters import Clusters, LabelledSketches, TrainingTexts
from termwise.classify.features.settings import Settings
from termwise.classify.features.views import View
from termwise.classify.learners.bayes import ClassSums
from termwise.classify.learners.linear import LinearScorer
from termwise.classify.learners.pruning import MOST_DENSE_CLASSES
from termwise.classify.model import Model
from termwise.classify.training.examples import Examples, SplitExamples, Task
from termwise.classify.training.fit import ColumnModel, Trained, assemble
from termwise.classify.training.learning import MARGINS, FittedLearner, fit_weighter, learn
from termwise.classify.training.shards import InMemory
from termwise.classify.training.tuning import HeldOut, most_held_out
from termwise.engine.runtime.dtypes import Array
from termwise.errors import InputError
from termwise.state import State, require
from termwise.weighting.labels import class_numbers
from termwise.weighting.statistics import TermStats

_RECENT_ROWS = 5_000


def _with_classes(column: ColumnModel, old: Array, classes: Array) -> ColumnModel:
    """Make room for new classes. They start far below the margin, as the rows so far would put them."""
    if len(classes) == len(old):
        return column
    learned, held, place = column.learned, column.held, class_numbers(classes, old)
    spread = sparse.csr_array(
        (np.ones(len(old)), (place, range(len(old)))), (len(classes), len(old))
    )
    if isinstance(learned.scorer, LinearScorer):
        intercepts = np.full(len(classes), -1, np.float32)
        intercepts[place] = learned.scorer.intercepts
        coef, columns = learned.scorer.coef, spread.T.astype(np.float32)
        if len(classes) > MOST_DENSE_CLASSES:
            coef = sparse.csr_array(sparse.csr_array(coef) @ columns)
        else:
            coef = np.ascontiguousarray(coef @ columns)
        learned = learned._replace(scorer=LinearScorer(coef, intercepts))
    if (sums := learned.sums) is not None:
        sums = replace(sums, by_class=spread @ sums.by_class, class_rows=spread @ sums.class_rows)
    scores = held.scores.min(axis=2, keepdims=True).repeat(len(classes), axis=2)
    truth = np.zeros((len(held.truth), len(classes)), bool)
    scores[:, :, place], truth[:, place] = held.scores, held.truth
    return column._replace(
        learned=learned._replace(sums=sums), held=replace(held, scores=scores, truth=truth)
    )


def learn_more(trained: Trained, examples: Examples) -> Trained:
    """Return the model after one more batch, which may bring new classes."""
    model, seen = trained.model, trained.model.training_texts
    if examples.labels.multilabel and not model.multilabel:
        raise InputError(
            "The first batch had one label a row: give lists of labels from the start."
        )
    before = Task(
        model.classes, model.multilabel, model.is_indicator, model.calibration.allows_none
    )
    task = before.joined(Task.of(examples.labels))
    clusters = Clusters.of(LabelledSketches.of(examples.sketches, examples.labels))
    split = SplitExamples.of(examples, task, clusters, seed=0)
    is_known = seen.contain(examples.texts, examples.sketches)
    is_known |= seen.might_have_dropped(examples.sketches)
    recent = min(_RECENT_ROWS, most_held_out(len(task.classes)))
    new_rows = np.flatnonzero(~np.isin(split.clusters, split.clusters[is_known]))[-recent:]

    def update(column: ColumnModel) -> ColumnModel:
        views, settings, learned, held = _with_classes(column, model.classes, task.classes)
        rows = split.counted(views)
        held = (held + HeldOut.of(rows.take(new_rows), learned)).take(slice(-recent, None))
        learned = learn(InMemory(rows), settings, views, task.multilabel, learned)
        return ColumnModel(views, settings, learned, held)

    columns = tuple(map(update, trained.columns))
    return assemble(
        columns, task, model.names, model.n_columns, TrainingTexts.of(clusters, seen), model.notes
    )


def saved_column(column: ColumnModel) -> State:
    """Save what `learn_more` needs beyond the model."""
    views, settings, learned, held = column
    return {
        "views": [view.saved() for view in views],
        "settings": settings.saved(),
        "stats": [stats.saved() for stats in learned.stats],
        "scorer": learned.scorer.saved() if isinstance(learned.scorer, LinearScorer) else None,
        "bayes": learned.bayes,
        "sums": learned.sums and learned.sums.saved(),
        "held": held.saved(),
    }


def restored_column(state: State, model: Model) -> ColumnModel:
    views = tuple(View.restored(view, model.n_columns) for view in state["views"])
    settings, stats = (
        Settings.restored(state["settings"]),
        tuple(map(TermStats.restored, state["stats"])),
    )
    widths, n_classes = [view.width for view in views], len(model.classes)
    require(views and [len(own.df) for own in stats] == widths, "the statistics")
    scorer = None
    if settings.learner in MARGINS:
        scorer = LinearScorer.restored(state["scorer"], sum(widths), n_classes)
    sums = state["sums"] and ClassSums.restored(state["sums"], n_classes, sum(widths))
    weighter = fit_weighter(stats, settings, views)
    learned = FittedLearner(stats, weighter, scorer, sums, tuple(state["bayes"]))
    held = HeldOut.restored(state["held"], learned.n_components, n_classes)
    return ColumnModel(views, settings, learned, held)
