"""From labelled texts to a model, on one shard or many."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from termwise.classify.confidence.review import HeldOutReport, least_density
from termwise.classify.duplicates.clusters import Clusters, TrainingTexts
from termwise.classify.features.settings import AutoSettings, Settings
from termwise.classify.features.views import View
from termwise.classify.learners.linear import CountedRows, FeatureWeighter, joined_scorer
from termwise.classify.model import Model
from termwise.classify.training.calibrating import fit_calibration
from termwise.classify.training.encoding import EncodedRows, EncoderModel, train_encoder
from termwise.classify.training.examples import CorpusSummary, SplitExamples, Task
from termwise.classify.training.learning import BAYES, MARGINS, FittedLearner, learn
from termwise.classify.training.shards import Shards
from termwise.classify.training.stacking import encoder_weight, stacking_weights
from termwise.classify.training.tuning import HeldOut, held_out_ranges, tune
from termwise.engine.runtime.dtypes import Array, Flags, Floats
from termwise.engine.runtime.threads import thread_map
from termwise.errors import InputError
from termwise.progress import tracked
from termwise.state import State
from termwise.vectorizers.hashing import HashingVectorizer
from termwise.vectorizers.vocabulary.pruning import EmptyVocabularyError


class ColumnModel(NamedTuple):
    """A text column's own classifier, before its tuning, with its scores on the held-out rows."""

    views: tuple[View, ...]
    settings: Settings
    learned: FittedLearner
    held: HeldOut


class Trained(NamedTuple):
    """A model, and what more batches would build on: nothing, unless its features are hashed."""

    model: Model
    columns: tuple[ColumnModel, ...]


def _count(
    rows: Shards[SplitExamples], auto: AutoSettings
) -> tuple[tuple[View, ...], Shards[CountedRows]]:
    """Fit the vocabularies and count. Rows in memory are read once; a view with no terms is dropped."""
    views, kept, counts, failures = auto.views(), [], [], []
    for view in tracked(views, "Counting terms", len(views)):
        vectorizer = auto.vectorizer(view)
        if view.is_hashed:
            HashingVectorizer(**view.parameters).fit([])  # It checks the parameters.
            kept.append(view)
            continue
        try:
            counts.append(rows.fit_vocabulary(view, vectorizer))
            kept.append(replace(view, vocabulary=vectorizer.current_vocabulary()))
        except EmptyVocabularyError as error:
            failures.append(error)
    if not kept:
        raise failures[0]
    fitted = tuple(kept) if len(kept) > 1 else (replace(kept[0], share=1.0),)
    return fitted, rows.map(SplitExamples.counted, fitted, counts)


def _class_rows(rows: CountedRows) -> Floats:
    return rows.labels.membership.sum(axis=0)


def _train_column(
    examples: Shards[SplitExamples], auto: AutoSettings, folds: list[tuple[float, float]]
) -> ColumnModel:
    """Fit on all rows, and again without each fold, to score that."""
    settings, multilabel = auto.settings(), auto.multilabel
    views, rows = _count(examples, auto)

    def fit(fold: tuple[float, float] | None) -> Any:
        if fold is None:
            return learn(rows, settings, views, multilabel)
        rest = rows.map(CountedRows.select_fold, *fold, False)
        if np.count_nonzero(rest.total(_class_rows)) < 2:
            return None
        learned = learn(rest, settings, views, multilabel)._replace(stats=())
        return rows.map(CountedRows.select_fold, *fold, True).total(HeldOut.of, learned)

    # Some of scikit-learn's learners share a random state between threads.
    n_jobs = rows.concurrent_fits if settings.learner in MARGINS + BAYES else 1
    fits = thread_map(fit, [None, *folds], n_jobs)
    learned, *parts = tracked(fits, "Learning", 1 + len(folds))
    held = sum(filter(None, parts), HeldOut.empty(learned.n_components, auto.n_classes))
    return ColumnModel(views, settings, learned, held)


def _train_columns(
    examples: Shards[SplitExamples],
    auto_settings: list[AutoSettings],
    folds: list[tuple[float, float]],
) -> Iterator[ColumnModel]:
    """Train each column that has terms, and fail if none has."""
    failures = []
    for auto in auto_settings:
        try:
            yield _train_column(examples, auto, folds)
        except EmptyVocabularyError as error:
            failures.append(error)
    if len(failures) == len(auto_settings):
        raise next(
            iter(failures), InputError("All the texts are empty: there is nothing to learn from.")
        )


def _judged(scores: Floats, truth: Flags, task: Task) -> tuple[Flags, Array]:
    """Flag the held-out rows that these scores get exactly right, and rank each row's classes."""
    calibration = fit_calibration(scores, truth, task.multilabel, task.allows_none)
    return (calibration.decide(scores)[0] == truth).all(axis=1), scores.argsort(axis=1)


def _with_earlier_answers(
    before: Floats, after: Floats, tuned: list[Floats], truth: Flags, task: Task
) -> Floats:
    """Return `after`, but with the answers from `before` for the rows that were wrong and are right.

    Both are by component, row and class. `tuned` has what their components add up to.
    """
    (was_right, old_order), (is_right, new_order) = (_judged(own, truth, task) for own in tuned)
    scores = after.copy()
    for row in np.flatnonzero(is_right & ~was_right):
        if task.multilabel:
            scores[:, row] = before[:, row]
        else:
            scores[:, row, old_order[row]] = after[:, row, new_order[row]]
    return scores


def _without_gain(column: ColumnModel, uncorrected: ColumnModel, task: Task) -> ColumnModel:
    """Take out of a column's held-out scores what corrected labels seem to gain.

    Corrections mostly take a model's side, so rows are judged by their labels from before. That model
    had also seen the held-out rows, whose labels leak through the corrections to similar rows. So a row
    that is right only after the corrections gets its earlier answer back, with its new confidence.
    """
    shared = np.isin(column.held.clusters, uncorrected.held.clusters)
    before = uncorrected.held.take(np.isin(uncorrected.held.clusters, column.held.clusters))
    after = replace(column.held.take(shared), truth=before.truth)
    tuned = [
        tune(held, own.learned, own.settings, task)[1]
        for own, held in ((uncorrected, before), (column, after))
    ]
    scores = _with_earlier_answers(before.scores, after.scores, tuned, before.truth, task)
    return column._replace(held=replace(after, scores=scores))


def _train_encoder(
    split: Shards[SplitExamples],
    encoded: EncodedRows,
    folds: list[tuple[float, float]],
    held: HeldOut,
    summary: CorpusSummary,
    seed: int,
) -> EncoderModel:
    """Train on the vectors, and treat corrected labels as `_without_gain` does."""
    model = split.total(train_encoder, encoded, folds, held.clusters, seed)
    if not summary.is_corrected:
        return model
    uncorrected = split.map(SplitExamples.before_corrections)
    before = uncorrected.total(train_encoder, encoded, folds, held.clusters, seed).held_scores
    after = model.held_scores
    scores = _with_earlier_answers(
        before[None], after[None], [before, after], held.truth, summary.task
    )
    return model._replace(held_scores=scores[0])


def train(
    examples: Shards[SplitExamples],
    summary: CorpusSummary,
    auto_settings: list[AutoSettings],
    seed: int,
    encoded: EncodedRows | None = None,
) -> Trained:
    """Train a classifier for each text column and for the encoder, on the same folds, and join them."""
    clusters = Clusters.of(summary.sketches)
    split = examples.map(SplitExamples.of, summary.task, clusters, seed)
    folds = held_out_ranges(len(np.unique(clusters.ids)), len(summary.task.classes))
    columns = tuple(_train_columns(split, auto_settings, folds))
    if summary.is_corrected:
        before = _train_columns(split.map(SplitExamples.before_corrections), auto_settings, folds)
        pairs = zip(columns, before, strict=True)
        columns = tuple(_without_gain(*pair, summary.task) for pair in pairs)
    encoder = encoded and _train_encoder(split, encoded, folds, columns[0].held, summary, seed)
    n_columns, training_texts = len(summary.text_stats.characters), TrainingTexts.of(clusters)
    return assemble(columns, summary.task, summary.names, n_columns, training_texts, {}, encoder)


def _described(column: ColumnModel, share: float) -> State:
    """Say what was chosen for a text column."""
    settings = column.settings
    lengths = {view.is_words: view.analysis.ngram_range for view in column.views}
    return {
        "column": column.views[0].column,
        "share": float(share),
        "ngram_range": lengths.get(True),
        "char_ngram_range": lengths.get(False),
        "scheme": getattr(settings.method.scheme, "__name__", str(settings.method.scheme)),
        "learner": str(settings.learner),
    }


def assemble(
    columns: tuple[ColumnModel, ...],
    task: Task,
    names: tuple[str, ...] | None,
    n_columns: int,
    training_texts: TrainingTexts,
    notes: State,
    encoder: EncoderModel | None = None,
) -> Trained:
    """Tune each column's classifier, weigh them and the encoder, and calibrate, on held-out rows."""
    truth = columns[0].held.truth
    scorers, tables = zip(
        *(tune(own.held, own.learned, own.settings, task) for own in columns), strict=True
    )
    weights = stacking_weights(np.stack(tables), truth, task)
    used = np.flatnonzero(weights).tolist()
    views: list[View] = []
    for column in (columns[number] for number in used):
        words, *others = column.views
        views += [replace(words, least_density=least_density(column.held.densities)), *others]
    scores = np.tensordot(weights, tables, 1)
    encoder_scorer = None
    if encoder is not None:
        share, factor = encoder_weight(scores, encoder.held_scores, truth, task)
        notes = {**notes, "encoder_share": share}
        scores = scores + factor * encoder.held_scores
        encoder_scorer = encoder.scorer.times(factor) if share else None
    calibration = fit_calibration(scores, truth, task.multilabel, task.allows_none)
    held_out = HeldOutReport.of(scores, truth, calibration)
    weightings = [own for number in used for own in columns[number].learned.weighter.weightings]
    model = Model(
        classes=task.classes,
        is_indicator=task.is_indicator,
        names=names,
        n_columns=n_columns,
        views=tuple(views),
        weighter=FeatureWeighter(tuple(weightings), tuple(view.share for view in views)),
        scorer=joined_scorer([scorers[number] for number in used], weights[used]),
        calibration=calibration,
        held_out=held_out if encoder_scorer is None else held_out.with_raised_rivals(scores),
        training_texts=training_texts,
        notes={**notes, "settings": [_described(columns[n], weights[n]) for n in used]},
        encoder=encoder_scorer,
    )
    return Trained(model, columns if views[0].is_hashed and encoder is None else ())
