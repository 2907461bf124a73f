"""Where each mark of a chart goes. The templates draw them, and so escape all text."""

import math
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from termwise.assess import Evaluation
from termwise.assess.scores import CurvePoint

_STEPS = (0.005, 0.01, 0.02, 0.05, 0.1, 0.2, 0.25, 0.5)
_MOST_STEPS = 5
_FEW_CLASSES = 12
_MOST_ERROR_CELLS = 3_000


class Axis(NamedTuple):
    """A range of shares, from `first` steps to `last` steps."""

    first: int
    last: int
    step: float

    @classmethod
    def around(cls, shares: Sequence[float]) -> "Axis":
        """Return the narrowest axis with round ticks that holds these values, from -1 to 1."""
        low, high = min(shares), max(shares)
        for step in _STEPS:
            first, last = math.floor(round(low / step, 9)), math.ceil(round(high / step, 9))
            if last - first <= _MOST_STEPS:
                break
        if first == last:
            first, last = (first - 1, last) if first > 0 else (first, last + 1)
        return cls(first, last, step)

    @property
    def ticks(self) -> list[float]:
        return [number * self.step for number in range(self.first, self.last + 1)]

    def place(self, share: float) -> float:
        """Return how far along the axis a value lies, in percent."""
        return round(100 * (share / self.step - self.first) / (self.last - self.first), 2)


class CoveragePlot(NamedTuple):
    precision: Axis
    curve: list[CurvePoint]


def coverage_plot(evaluation: Evaluation) -> CoveragePlot:
    """Leave out the surest few rows, where one error would set the scale for the whole plot."""
    least = min(max(0.02, 10 / evaluation.rows), 0.5)
    curve = [point for point in evaluation.curve if point.coverage >= least]
    marked = [*evaluation.routing, *(evaluation.baseline.routing if evaluation.baseline else ())]
    shares = [own.precision for own in marked if own.precision is not None]
    shares += [point.precision for point in curve]
    return CoveragePlot(Axis.around([*shares, 0.95, 1.0]), curve)


class Cell(NamedTuple):
    row: int
    column: int
    rows: int
    share: float
    """Of the rows that have the label."""


class HeatMap(NamedTuple):
    classes: list[str]
    cells: list[Cell]
    """The errors from the rarest to the commonest, and then the diagonal: later cells lie on top."""
    n_left_out: int


def _side_by_side(classes: Iterable[str], pairs: Iterable[tuple[str, str]]) -> list[str]:
    """Order the classes so that those of the first pairs lie closest together."""
    runs = {label: [label] for label in classes}
    for one, other in pairs:
        left, right = runs[one], runs[other]
        if left is not right:
            # Turn each run so that its member of the pair is nearer to the joint.
            if 2 * left.index(one) < len(left) - 1:
                left.reverse()
            if 2 * right.index(other) > len(right) - 1:
                right.reverse()
            left += right
            runs.update(dict.fromkeys(right, left))
    distinct = {run[0]: run for run in runs.values()}
    return [label for run in sorted(distinct.values(), key=len, reverse=True) for label in run]


def heat_map(evaluation: Evaluation) -> HeatMap:
    """Lay out the confusion matrix. Among many classes, those that get confused are neighbours."""
    matrix, classes = evaluation.confusion_matrix, list(evaluation.classes)
    errors = [(actual, own) for actual, row in matrix.items() for own in row if own != actual]
    errors.sort(key=lambda pair: -matrix[pair[0]][pair[1]])
    shown = errors[:_MOST_ERROR_CELLS]
    if len(classes) > _FEW_CLASSES:
        classes = _side_by_side(classes, shown)
    places = {label: place for place, label in enumerate(classes)}
    cells = []
    for actual, predicted in [*reversed(shown), *zip(classes, classes, strict=True)]:
        if rows := matrix[actual][predicted]:
            share = rows / evaluation.classes[actual].support
            cells.append(Cell(places[actual], places[predicted], rows, share))
    return HeatMap(classes, cells, len(errors) - len(shown))
