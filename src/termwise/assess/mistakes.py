"""A bounded collection of a model's mistakes, and the terms behind them."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from termwise.classify.explanation import explanations
from termwise.classify.features.texts import Texts
from termwise.classify.learners.linear import LinearScorer
from termwise.classify.model import Model

_EXAMPLES_A_PAIR = 30
_MOST_PAIRS_WITH_EXAMPLES = 200
_SHOWN_MISTAKES, _SHOWN_PAIRS, _SHOWN_TERMS = 20, 10, 6


class Case(NamedTuple):
    """A class that was missed, or chosen wrongly, or both. None stands for neither."""

    confidence: float
    row: int
    actual: str | None
    predicted: str | None
    cells: tuple[str, ...]


@dataclass(frozen=True)
class Mistake:
    row: int
    """Counted from 0, among the rows that were evaluated."""
    actual: str | None
    predicted: str | None
    confidence: float
    text: str
    misleading: list[str]
    """The terms that spoke for the wrong answer."""
    helping: list[str]


@dataclass(frozen=True)
class Confusion:
    actual: str | None
    predicted: str | None
    count: int
    terms: list[str]


class Mistakes:
    def __init__(self, model: Model) -> None:
        self._model = model
        self._numbers = {str(label): number for number, label in enumerate(model.classes.tolist())}
        self._worst: list[Case] = []
        self._examples: defaultdict[tuple[str | None, str | None], list[Case]] = defaultdict(list)
        self.pairs: Counter[tuple[str | None, str | None]] = Counter()

    def add(self, cases: list[Case]) -> None:
        for case in cases:
            pair = case.actual, case.predicted
            self.pairs[pair] += 1
            if len(self._examples[pair]) < _EXAMPLES_A_PAIR:
                self._examples[pair].append(case)
        common = [pair for pair, _ in self.pairs.most_common(_MOST_PAIRS_WITH_EXAMPLES)]
        self._examples = defaultdict(list, {pair: self._examples[pair] for pair in common})
        by_row = {case.row: case for case in reversed(self._worst + cases)}
        self._worst = sorted(by_row.values(), key=lambda c: (-c.confidence, c.row))[
            :_SHOWN_MISTAKES
        ]

    def _pulls(self, case: Case) -> list[tuple[str, float]]:
        """Return each term's pull towards the wrong answer."""
        if not isinstance(self._model.scorer, LinearScorer):
            return []
        texts = Texts(tuple([cell] for cell in case.cells), self._model.names)
        wrong, right = (self._numbers.get(label or "") for label in (case.predicted, case.actual))
        if wrong is None and right is None:
            return []
        rival = None if wrong is None or right is None else np.array([right])
        label = np.array([right if wrong is None else wrong])
        pulls = next(explanations(self._model, texts, label, rival)).contributions
        return pulls if wrong is not None else [(term, -value) for term, value in reversed(pulls)]

    def worst(self) -> list[Mistake]:
        """Return the mistakes that the model was surest of."""
        found = []
        for case in self._worst:
            pulls, text = self._pulls(case), "\n".join(filter(None, case.cells))
            misleading = [term for term, value in pulls[:_SHOWN_TERMS] if value > 0]
            helping = [term for term, value in pulls[: -_SHOWN_TERMS - 1 : -1] if value < 0]
            found.append(
                Mistake(
                    case.row,
                    case.actual,
                    case.predicted,
                    case.confidence,
                    text,
                    misleading,
                    helping,
                )
            )
        return found

    def confusions(self) -> list[Confusion]:
        found = []
        for pair, count in self.pairs.most_common(_SHOWN_PAIRS):
            totals: Counter[str] = Counter()
            for case in self._examples[pair]:
                totals.update(dict(self._pulls(case)))
            terms = [term for term, value in totals.most_common(_SHOWN_TERMS) if value > 0]
            found.append(Confusion(*pair, count, terms))
        return found
