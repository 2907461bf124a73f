"""From labelled texts to a model, on one shard or many."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from termwise.classify.folds import draws
from termwise.classify.learning import BAYES, MARGINS, Learned, learn
from termwise.classify.linear import Counted
from termwise.classify.model import Model
from termwise.classify.settings import Choices, Profile, Settings
from termwise.classify.shards import InMemory, Shards
from termwise.classify.texts import Texts
from termwise.classify.tuning import HeldOut, held_out_ranges, tune
from termwise.classify.views import View
from termwise.engine.arrays import Array, Floats, Keys
from termwise.engine.tally import Tally
from termwise.engine.threads import thread_map
from termwise.progress import tracked
from termwise.vectorizers.count import CountVectorizer
from termwise.vectorizers.pruning import EmptyVocabularyError
from termwise.weighting.labels import Labels, check_classes, class_array

MOST_FINGERPRINTS = 2**20


class Examples(NamedTuple):
    texts: Texts
    labels: Labels
    fingerprints: Keys
    draws: Floats

    @classmethod
    def of(cls, X: Any, y: Any, seed: int, groups: Any = None) -> "Examples":
        texts = Texts.of(X)
        fingerprints = texts.fingerprints()
        return cls(
            texts, Labels.of(y, texts.n_rows), fingerprints, draws(fingerprints, seed, groups)
        )

    def take(self, rows: Array) -> "Examples":
        return Examples(
            self.texts.take(rows), self.labels.take(rows), self.fingerprints[rows], self.draws[rows]
        )


def joined_fingerprints(*parts: Keys) -> Keys:
    return np.unique(np.concatenate(parts))[:MOST_FINGERPRINTS]


@dataclass(frozen=True)
class Survey:
    """What must be known of all the examples before any is counted."""

    profile: Profile
    classes: Array
    several: bool
    as_flags: bool
    names: tuple[str, ...] | None
    fingerprints: Keys

    @classmethod
    def of(cls, examples: Examples) -> "Survey":
        texts, labels = examples.texts, examples.labels
        fingerprints = joined_fingerprints(examples.fingerprints)
        return cls(
            Profile.of(texts),
            labels.classes,
            labels.several,
            labels.as_flags,
            texts.names,
            fingerprints,
        )

    def checked(self) -> "Survey":
        check_classes(self.classes, self.profile.n_rows, self.several)
        return self

    def __add__(self, other: "Survey") -> "Survey":
        return Survey(
            self.profile + other.profile,
            class_array([*self.classes, *other.classes]),
            self.several or other.several,
            self.as_flags or other.as_flags,
            self.names,
            joined_fingerprints(self.fingerprints, other.fingerprints),
        )


class Trained(NamedTuple):
    """A model, and what more batches would build on."""

    model: Model
    settings: Settings
    learned: Learned
    held: HeldOut


def counted(examples: Examples, views: tuple[View, ...], classes: Array, several: bool) -> Counted:
    return _labelled(examples, [view.count(examples.texts) for view in views], classes, several)


def _labelled(examples: Examples, counts: list[Any], classes: Array, several: bool) -> Counted:
    labels = examples.labels.among(classes)._replace(several=several)
    return Counted(tuple(counts), labels, examples.draws)


def _tally(examples: Examples, view: View) -> Tally:
    assert isinstance(view.vectorizer, CountVectorizer)
    return view.vectorizer._gather(view.documents(examples.texts))


def _count(examples: Shards, views: list[View], survey: Survey) -> tuple[tuple[View, ...], Shards]:
    """Fit the vocabularies and count. Rows in memory are read once; a view with no terms is dropped."""
    kept, counts, failure = [], [], None
    for view in tracked(views, "Counting terms", len(views)):
        try:
            if isinstance(examples, InMemory):
                counts.append(view.count(examples.only.texts, fit=True))
            elif isinstance(view.vectorizer, CountVectorizer):
                view.vectorizer._fit_gathered(examples.total(_tally, view))
            kept.append(view)
        except EmptyVocabularyError as error:
            failure = failure or error
    if not kept:
        raise failure or ValueError("All the texts are empty: there is nothing to learn from.")
    if isinstance(examples, InMemory):
        return tuple(kept), examples.map(_labelled, counts, survey.classes, survey.several)
    return tuple(kept), examples.map(counted, tuple(kept), survey.classes, survey.several)


def _class_rows(rows: Counted) -> Floats:
    return rows.labels.membership.sum(axis=0)


def train(examples: Shards, survey: Survey, choices: Choices) -> Trained:
    """Fit on all rows, and again without each held-out fold, whose scores tune the final model."""
    settings, several = choices.settings(), survey.several
    views, rows = _count(examples, choices.views(), survey)
    shares = tuple(view.share for view in views)

    def fit(fold: tuple[float, float] | None) -> Any:
        if fold is None:
            return learn(rows, settings, shares, several)
        rest = rows.map(Counted.fold, *fold, False)
        if np.count_nonzero(rest.total(_class_rows)) < 2:
            return None
        learned = learn(rest, settings, shares, several)._replace(stats=())
        return rows.map(Counted.fold, *fold, True).total(HeldOut.of, learned, settings.n_jobs)

    # Some of scikit-learn's learners share a random state between threads.
    in_parallel = isinstance(rows, InMemory) and settings.learner in MARGINS + BAYES
    folds = [None, *held_out_ranges(survey.profile.n_rows, len(survey.classes))]
    fits = thread_map(fit, folds, settings.n_jobs if in_parallel else 1)
    learned, *parts = tracked(fits, "Learning", len(folds))
    assert isinstance(learned, Learned)
    held = sum(filter(None, parts), HeldOut.empty(learned.n_components, len(survey.classes)))
    scorer, calibration, record = tune(held, learned, settings, several)
    model = Model(
        survey.classes,
        survey.as_flags,
        survey.names,
        len(survey.profile.characters),
        views,
        learned.weigher,
        scorer,
        calibration,
        record,
        survey.fingerprints,
    )
    return Trained(model, settings, learned, held)
