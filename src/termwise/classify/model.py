"""A trained model: all that prediction needs, and nothing else. It does not import scikit-learn."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, fields, replace
from functools import cached_property
from itertools import accumulate
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar
from weakref import WeakMethod

import numpy as np

from termwise.classify.confidence.calibration import Calibration
from termwise.classify.confidence.review import HeldOutReport
from termwise.classify.duplicates.clusters import TrainingTexts
from termwise.classify.features.texts import Texts
from termwise.classify.features.views import View
from termwise.classify.learners.linear import FeatureWeighter, LinearScorer, Scorer
from termwise.classify.scoring import CompiledScorer, Scores, can_score
from termwise.engine.runtime.backend import use_kernels, use_route
from termwise.engine.runtime.background import WarmUp
from termwise.engine.runtime.dtypes import Array, Flags, Floats
from termwise.engine.runtime.threads import thread_count, thread_map
from termwise.errors import InputError
from termwise.state import State, require, saved_count
from termwise.vectorizers.counting.samples import SAMPLE_BATCH, SAMPLE_TEXTS
from termwise.weighting.fitted_scheme import FittedScheme
from termwise.weighting.labels import restored_classes

if TYPE_CHECKING:
    from termwise.classify.encoder.scoring import EncoderScorer

Result = TypeVar("Result")
Finish = Callable[[Floats], Any]

_MOST_SCORES = 2**20
_SCORES_A_TASK = 2**18
_WORTH_THREADS = 2**15
_CHARACTERS_A_TASK = 200_000
"""A task's texts are one batch for each view, so that its counters and their caches are kept."""


class Prediction(NamedTuple):
    """What a model makes of some rows."""

    scores: Floats
    chosen: Flags
    confidences: Floats
    """The probability that a row's labels are exactly right."""
    is_foreign: Flags
    """Whether a row has far fewer known words than held-out rows had, or none."""


@dataclass(frozen=True, eq=False)
class Model:
    classes: Array
    is_indicator: bool
    """Whether the labels came as an indicator matrix, so that predictions should too."""
    names: tuple[str, ...] | None
    n_columns: int
    views: tuple[View, ...]
    weighter: FeatureWeighter
    scorer: Scorer
    calibration: Calibration
    held_out: HeldOutReport
    training_texts: TrainingTexts
    notes: State
    """Plain data on how the model came about: the `settings` of each text column in use, and what
    the commands add, such as how the labels were read."""
    encoder: "EncoderScorer | None" = None
    """What a sentence encoder adds to the terms' scores."""

    @property
    def multilabel(self) -> bool:
        return self.calibration.threshold is not None

    @cached_property
    def firsts(self) -> list[int]:
        """Where each view's columns start among the features."""
        return [0, *accumulate(view.width for view in self.views[:-1])]

    def read(self, X: Any) -> Texts:
        """Read the columns that the model was trained on, by name where both sides have names."""
        texts = Texts.of(X, self.names)
        if len(texts.columns) != self.n_columns:
            names, count = self.names, self.n_columns
            wanted = f"a text for each of {list(names)}" if names else f"{count} text column(s)"
            raise InputError(f"The model needs {wanted}, but got {len(texts.columns)}.")
        return texts

    def batches(self, texts: Texts) -> Iterator[Texts]:
        """Cut rows into runs, at least one, whose tables by row and class stay small."""
        size = 1 + _MOST_SCORES // len(self.classes)
        return (texts.between(at, at + size) for at in range(0, max(texts.n_rows, 1), size))

    def scores(self, X: Any) -> Floats:
        """Return the score of each row and class."""
        return self._from_scores(X, np.asarray)

    def probabilities(self, X: Any) -> Floats:
        calibration = self.calibration
        return self._from_scores(X, calibration.probabilities, calibration.probabilities_of_one)

    def predict_labels(self, X: Any) -> Any:
        """Return labels in the form that training had them: an array, lists or an indicator matrix."""
        return self._from_scores(X, self._labels_of)

    def _labels_of(self, scores: Floats) -> Any:
        if not self.multilabel:
            return self.classes[scores.argmax(axis=1)]
        chosen = self.calibration.choose(scores)
        return chosen.astype(int) if self.is_indicator else self.labels(chosen)

    def predict(self, texts: Texts) -> Prediction:
        """Score and decide. For many rows in many classes, call it on each of their `batches`."""
        return Prediction(*map(_joined, zip(*self._map(texts, self._prediction), strict=True)))

    def _prediction(self, texts: Texts, scores: Scores) -> Prediction:
        is_foreign = np.ones(texts.n_rows, np.bool_)
        for number, view in enumerate(self.views):
            if number == 0 or view.column != self.views[number - 1].column:
                is_foreign &= scores.known[number] <= view.least_density * view.lengths(texts)
        return Prediction(scores.by_class, *self.calibration.decide(scores.by_class), is_foreign)

    def needs_review(self, prediction: Prediction, precision: float) -> Flags:
        """Flag the rows that are not confident enough, or that may belong to no class."""
        if precision not in self._review_limits:
            report = self.held_out
            limits = report.threshold_for(precision), report.least_score_for(precision)
            self._review_limits[precision] = limits
        threshold, least_score = self._review_limits[precision]
        fits_no_class = prediction.scores.max(axis=1) < least_score
        return (prediction.confidences < threshold) | fits_no_class | prediction.is_foreign

    def labels(self, chosen: Flags) -> Any:
        """Turn decisions into an array of labels, or a list of lists of labels."""
        if self.multilabel:
            return [self.classes[row].tolist() for row in chosen]
        return self.classes[chosen.argmax(axis=1)]

    def linear_scorer(self) -> LinearScorer:
        if not isinstance(self.scorer, LinearScorer):
            raise InputError("This scikit-learn learner has no weight for each term.")
        return self.scorer

    def open_encoder(self) -> None:
        """Load the encoder, if there is one, or raise an error that says how to get it."""
        if self.encoder is not None:
            self.encoder.encoder.open()

    def uses_kernels(self, n_characters: int) -> bool:
        """Choose the route for a whole call. Small calls have this model's own kernels loaded."""
        return use_kernels("prediction", n_characters + 1, self._warm_up)

    def warm_up(self) -> None:
        """Call every kernel that this model needs, and build its tables."""
        if self.encoder is not None:  # It needs no kernel, and may be a callable of the user's.
            replace(self, encoder=None).warm_up()
            return
        for rows in (SAMPLE_TEXTS, SAMPLE_BATCH, *([text] for text in SAMPLE_TEXTS)):
            self.probabilities(
                rows if self.n_columns == 1 else Texts((rows,) * self.n_columns, None)
            )
            self._scores_by_matrix(Texts((rows,) * self.n_columns, None))
        if scorer := self.compiled_scorer:
            scorer.margins(np.zeros(0, np.int32), np.zeros(0), 0, None)

    def _from_scores(self, X: Any, finish: Finish, finish_one: Finish | None = None) -> Any:
        """Return `finish` of X's scores. A list of one str, as a server sends it, goes a quick way,
        which ends in `finish_one` if there is one."""
        is_one = type(X) is list and len(X) == 1 and type(X[0]) is str and self.n_columns == 1
        scorer = self.compiled_scorer if is_one and self.uses_kernels(0) else None
        if scorer is None or (scores := scorer.one(X[0])) is None:
            return _joined(self._map(self.read(X), lambda _, scores: finish(scores.by_class)))
        if self.encoder is not None:
            scores += self.encoder(Texts((X,), None))
        return (finish_one or finish)(scores)

    def _map(self, texts: Texts, finish: Callable[[Texts, Scores], Result]) -> list[Result]:
        """Score even runs of rows on threads, and return `finish` of each run and its scores."""
        sizes = sum(
            np.fromiter(map(len, column), np.int64, len(column)) for column in texts.columns
        )
        sizes = np.asarray(sizes) + 1 + len(self.classes) * _CHARACTERS_A_TASK // _SCORES_A_TASK
        totals = sizes.cumsum()
        total = int(totals[-1]) if texts.n_rows else 0
        compiled = self.uses_kernels(total)
        n_threads = thread_count() if compiled and total > _WORTH_THREADS else 1
        n_runs = n_threads * math.ceil(total / (n_threads * _CHARACTERS_A_TASK))
        cuts = totals.searchsorted(np.arange(1, n_runs) * total // max(n_runs, 1))
        starts = sorted({0, *cuts.tolist()})
        with use_route("compiled" if compiled else "plain"):
            scorer = self.compiled_scorer if compiled else None
            score = scorer.many if scorer else self._scores_by_matrix
            runs = map(texts.between, starts, [*starts[1:], texts.n_rows])
            if self.encoder is not None:  # It has threads of its own, and a callable may bear none.
                return [finish(run, self._with_encoder(run, score(run))) for run in runs]
            return list(thread_map(lambda run: finish(run, score(run)), runs, -1 if scorer else 1))

    def _with_encoder(self, texts: Texts, scores: Scores) -> Scores:
        assert self.encoder is not None
        return scores._replace(by_class=scores.by_class + self.encoder(texts))

    def _scores_by_matrix(self, texts: Texts) -> Scores:
        """The general way, which the plain route takes too."""
        counts = tuple(view.count(texts).astype(np.float64) for view in self.views)
        known = [self.weighter.known(number, own) for number, own in enumerate(counts)]
        return Scores(self.scorer(self.weighter(counts)), np.array(known))

    @cached_property
    def compiled_scorer(self) -> CompiledScorer | None:
        is_linear = isinstance(self.scorer, LinearScorer) and can_score(self.views, self.weighter)
        return (
            CompiledScorer(self.views, self.firsts, self.weighter, self.linear_scorer())
            if is_linear
            else None
        )

    @cached_property
    def _warm_up(self) -> WarmUp:
        weak_method = WeakMethod(self.warm_up)  # A waiting thread must not keep the model alive.

        def job() -> None:
            if warm_up := weak_method():
                warm_up()

        return WarmUp("a classifier", job)

    @cached_property
    def _review_limits(self) -> dict[float, tuple[float, float]]:
        return {}

    def __getstate__(self) -> dict[str, Any]:
        """Leave out what is cached."""
        return {field.name: getattr(self, field.name) for field in fields(self)}

    def saved(self) -> State:
        return {
            "classes": self.classes.tolist(),
            "as_flags": self.is_indicator,
            "names": self.names,
            "n_columns": self.n_columns,
            "views": [view.saved() for view in self.views],
            "weightings": [weighting.saved() for weighting in self.weighter.weightings],
            "scorer": self.linear_scorer().saved(),
            "calibration": self.calibration.saved(),
            "record": self.held_out.saved(),
            "training_texts": self.training_texts.saved(),
            "notes": self.notes,
            **({} if self.encoder is None else {"encoder": self.encoder.saved()}),
        }

    @classmethod
    def restored(cls, state: State) -> "Model":
        classes, n_columns = restored_classes(state["classes"]), saved_count(state, "n_columns")
        names = None if state["names"] is None else tuple(map(str, state["names"]))
        views = tuple(View.restored(view, n_columns) for view in state["views"])
        require(views and (names is None or len(names) == n_columns), "the text columns")
        weightings = tuple(
            FittedScheme.restored(weighting, view.width)
            for weighting, view in zip(state["weightings"], views, strict=True)
        )
        width = sum(view.width for view in views)
        if (encoder := state.get("encoder")) is not None:
            from termwise.classify.encoder.scoring import EncoderScorer  # Most models have none.

            encoder = EncoderScorer.restored(encoder, len(classes))
        return cls(
            classes=classes,
            is_indicator=bool(state["as_flags"]),
            names=names,
            n_columns=n_columns,
            views=views,
            weighter=FeatureWeighter(weightings, tuple(view.share for view in views)),
            scorer=LinearScorer.restored(state["scorer"], width, len(classes)),
            calibration=Calibration.restored(state["calibration"]),
            held_out=HeldOutReport.restored(state["record"]),
            training_texts=TrainingTexts.restored(state["training_texts"]),
            notes=dict(state["notes"]),
            encoder=encoder,
        )


def _joined(parts: Any) -> Any:
    if isinstance(parts[0], list):
        return [row for part in parts for row in part]
    return parts[0] if len(parts) == 1 else np.concatenate(parts)
