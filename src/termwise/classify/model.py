"""A trained model: all that prediction needs, and nothing else."""

from typing import Any, NamedTuple

import numpy as np

from termwise.classify.calibration import Calibration, Record
from termwise.classify.linear import Linear, Scorer, Weigher
from termwise.classify.texts import Texts, read_like
from termwise.classify.views import View
from termwise.engine.arrays import Array, Flags, Floats, Keys
from termwise.engine.matrix import Matrix
from termwise.state import State, require, saved_array, saved_count
from termwise.weighting.statistics import restored_classes
from termwise.weighting.weights import Weighting


class Model(NamedTuple):
    classes: Array
    as_flags: bool
    names: tuple[str, ...] | None
    n_columns: int
    views: tuple[View, ...]
    weigher: Weigher
    scorer: Scorer
    calibration: Calibration
    record: Record
    fingerprints: Keys
    """Of the training texts, sorted: the lowest million, if there were more."""

    @property
    def several(self) -> bool:
        return self.calibration.threshold is not None

    def read(self, X: Any) -> Texts:
        return read_like(X, self.names, self.n_columns)

    def features(self, texts: Texts, n_jobs: int | None = -1) -> Matrix:
        return self.weigher(tuple(view.count(texts) for view in self.views), n_jobs)

    def labels(self, chosen: Flags) -> Any:
        """Turn decisions into an array of labels, or a list of lists of labels."""
        if self.several:
            return [self.classes[row].tolist() for row in chosen]
        return self.classes[chosen.argmax(axis=1)]

    def weights(self) -> Floats:
        if not isinstance(self.scorer, Linear):
            raise ValueError(f"The learner {self.scorer.estimator!r} has no weight for each term.")
        return self.scorer.weights

    def saved(self) -> State:
        weights = self.weights()
        is_mirrored = weights.shape[1] == 2 and np.array_equal(weights[:, 0], -weights[:, 1])
        return {
            "classes": self.classes.tolist(),
            "as_flags": self.as_flags,
            "names": self.names,
            "n_columns": self.n_columns,
            "views": [view.saved() for view in self.views],
            "weightings": [weighting.saved() for weighting in self.weigher.weightings],
            "weights": weights[:, 1] if is_mirrored else weights,
            "calibration": self.calibration._asdict(),
            "record": self.record._asdict(),
            "fingerprints": self.fingerprints,
        }

    @classmethod
    def restored(cls, state: State) -> "Model":
        classes, n_columns = restored_classes(state["classes"]), saved_count(state, "n_columns")
        names = None if state["names"] is None else tuple(map(str, state["names"]))
        views = tuple(View.restored(view, n_columns) for view in state["views"])
        require(views and (names is None or len(names) == n_columns), "the text columns")
        weightings = tuple(
            Weighting.restored(weighting, view.width)
            for weighting, view in zip(state["weightings"], views, strict=True)
        )
        height = sum(view.width for view in views) + 1
        if len(classes) == 2 and np.ndim(state["weights"]) == 1:
            weights = saved_array(state, "weights", "float32", height)[:, None] * np.array(
                [-1, 1], np.float32
            )
        else:
            weights = saved_array(state, "weights", "float32", height, len(classes))
        line = {
            key: None if value is None else float(value)
            for key, value in state["calibration"].items()
        }
        require(None not in (line["slope"], line["power"], line["offset"]), "the calibration")
        return cls(
            classes,
            bool(state["as_flags"]),
            names,
            n_columns,
            views,
            Weigher(weightings, tuple(view.share for view in views)),
            Linear(weights),
            Calibration(**line),  # type: ignore[arg-type]
            Record.restored(state["record"]),
            saved_array(state, "fingerprints", "uint64", None),
        )
