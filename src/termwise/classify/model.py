"""A trained model: all that prediction needs, and nothing else."""

from typing import Any, NamedTuple

import numpy as np

from termwise.classify.confidence.calibration import Calibration
from termwise.classify.confidence.review import HeldOutReport
from termwise.classify.duplicates.clusters import TrainingTexts
from termwise.classify.features.texts import Texts
from termwise.classify.features.views import View
from termwise.classify.learners.linear import FeatureWeighter, LinearScorer, Scorer
from termwise.engine.csr.matrix import Matrix
from termwise.engine.runtime.dtypes import Array, Flags, Floats
from termwise.errors import InputError
from termwise.state import State, require, saved_array, saved_count
from termwise.weighting.statistics import restored_classes
from termwise.weighting.weights import FittedScheme


class Prediction(NamedTuple):
    """What a model makes of some rows."""

    scores: Floats
    chosen: Flags
    confidences: Floats
    """The probability that a row's labels are exactly right."""
    is_foreign: Flags
    """Whether a row has far fewer known words than held-out rows had, or none."""


class Model(NamedTuple):
    classes: Array
    is_indicator: bool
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

    @property
    def multilabel(self) -> bool:
        return self.calibration.threshold is not None

    def read(self, X: Any) -> Texts:
        """Read the columns that the model was trained on, by name where both sides have names."""
        texts = Texts.of(X, self.names)
        if len(texts.columns) != self.n_columns:
            names = self.names
            wanted = (
                f"a text for each of {list(names)}" if names else f"{self.n_columns} text column(s)"
            )
            raise InputError(f"The model needs {wanted}, but got {len(texts.columns)}.")
        return texts

    def features(self, texts: Texts) -> Matrix:
        return self.weighter(tuple(view.count(texts) for view in self.views))

    def scores(self, X: Any) -> Floats:
        return self.scorer(self.features(self.read(X)))

    def predict(self, texts: Texts) -> Prediction:
        counts = tuple(view.count(texts) for view in self.views)
        scores, is_foreign = self.scorer(self.weighter(counts)), np.ones(texts.n_rows, np.bool_)
        for number, view in enumerate(self.views):
            if number == 0 or view.column != self.views[number - 1].column:
                densities = self.weighter.densities(number, counts[number], view.lengths(texts))
                is_foreign &= densities <= view.least_density
        return Prediction(scores, *self.calibration.decide(scores), is_foreign)

    def needs_review(self, prediction: Prediction, precision: float) -> Flags:
        """Flag the rows that are not confident enough, or that may belong to no class."""
        is_unsure = prediction.confidences < self.held_out.threshold_for(precision)
        fits_no_class = prediction.scores.max(axis=1) < self.held_out.least_score_for(precision)
        return is_unsure | fits_no_class | prediction.is_foreign

    def labels(self, chosen: Flags) -> Any:
        """Turn decisions into an array of labels, or a list of lists of labels."""
        if self.multilabel:
            return [self.classes[row].tolist() for row in chosen]
        return self.classes[chosen.argmax(axis=1)]

    def weights(self) -> Floats:
        if not isinstance(self.scorer, LinearScorer):
            raise InputError("This scikit-learn learner has no weight for each term.")
        return self.scorer.weights

    def saved(self) -> State:
        weights = self.weights()
        is_mirrored = weights.shape[1] == 2 and np.array_equal(weights[:, 0], -weights[:, 1])
        return {
            "classes": self.classes.tolist(),
            "as_flags": self.is_indicator,
            "names": self.names,
            "n_columns": self.n_columns,
            "views": [view.saved() for view in self.views],
            "weightings": [weighting.saved() for weighting in self.weighter.weightings],
            "weights": weights[:, 1] if is_mirrored else weights,
            "calibration": self.calibration.saved(),
            "record": self.held_out.saved(),
            "training_texts": self.training_texts.saved(),
            "notes": self.notes,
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
        height = sum(view.width for view in views) + 1
        if len(classes) == 2 and np.ndim(state["weights"]) == 1:
            weights = saved_array(state, "weights", "float32", height)[:, None] * np.array(
                [-1, 1], np.float32
            )
        else:
            weights = saved_array(state, "weights", "float32", height, len(classes))
        return cls(
            classes,
            bool(state["as_flags"]),
            names,
            n_columns,
            views,
            FeatureWeighter(weightings, tuple(view.share for view in views)),
            LinearScorer(weights),
            Calibration.restored(state["calibration"]),
            HeldOutReport.restored(state["record"]),
            TrainingTexts.restored(state["training_texts"]),
            dict(state["notes"]),
        )
