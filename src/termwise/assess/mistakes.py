"""A bounded collection of a model's mistakes, and the terms behind them."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from termwise.classify.explanation import ENCODER, explanations
from termwise.classify.features.texts import Texts
from termwise.classify.learners.linear import LinearScorer
from termwise.classify.model import Model

_EXAMPLES_PER_PAIR = 30
_MOST_PAIRS_WITH_EXAMPLES = 200
_SHOWN_MISTAKES, _SHOWN_PAIRS, _SHOWN_TERMS = 20, 10, 6

LabelPair = tuple[str | None, str | None]
"""A label that was missed, and one that was predicted wrongly. With multilabel, one may be None."""


class WrongRow(NamedTuple):
    """One pair of labels that a row confuses, and the row's text in each column."""

    row: int
    pair: LabelPair
    confidence: float
    cells: tuple[str, ...]


@dataclass(frozen=True)
class Mistake:
    """A wrong prediction, with the terms behind it.

    Attributes
    ----------
    row : int
        Counted from 0, among the rows that were evaluated.
    actual, predicted : str or None
        The label that was missed, and the one given wrongly. With multilabel, one may be None.
    confidence : float
        The model's confidence in its answer.
    text : str
        The row's text columns, a line each.
    misleading, helping : list of str
        The terms that spoke most for the wrong answer, and most for the right one.
    """

    row: int
    actual: str | None
    predicted: str | None
    confidence: float
    text: str
    misleading: list[str]
    helping: list[str]


@dataclass(frozen=True)
class Confusion:
    """How often one label was predicted for another, and the terms that spoke most for that."""

    actual: str | None
    predicted: str | None
    count: int
    terms: list[str]


class MistakeCollector:
    """Counts each confused pair of labels. It keeps the worst rows, and some of each common pair."""

    def __init__(self, model: Model) -> None:
        self._model = model
        self._numbers = {str(label): number for number, label in enumerate(model.classes.tolist())}
        self._worst: list[WrongRow] = []
        self._examples: defaultdict[LabelPair, list[WrongRow]] = defaultdict(list)
        self.pairs: Counter[LabelPair] = Counter()

    def add(self, cases: list[WrongRow]) -> None:
        for case in cases:
            self.pairs[case.pair] += 1
            if len(self._examples[case.pair]) < _EXAMPLES_PER_PAIR:
                self._examples[case.pair].append(case)
        common = [pair for pair, _ in self.pairs.most_common(_MOST_PAIRS_WITH_EXAMPLES)]
        self._examples = defaultdict(list, {pair: self._examples[pair] for pair in common})
        first_of_row = {case.row: case for case in reversed(self._worst + cases)}
        ranked = sorted(first_of_row.values(), key=lambda case: (-case.confidence, case.row))
        self._worst = ranked[:_SHOWN_MISTAKES]

    def _contributions(self, case: WrongRow) -> list[tuple[str, float]]:
        """Return what each term added to the wrong answer's lead, from most to least."""
        right, wrong = (self._numbers.get(label or "") for label in case.pair)
        if not isinstance(self._model.scorer, LinearScorer) or (wrong is None and right is None):
            return []
        texts = Texts(tuple([cell] for cell in case.cells), self._model.names)
        if wrong is None:  # A label was only missed, so what spoke against it misled.
            found = next(explanations(self._model, texts, np.array([right])))
            parts = [(term, -value) for term, value in reversed(found.contributions)]
        else:
            rival = None if right is None else np.array([right])
            parts = next(explanations(self._model, texts, np.array([wrong]), rival)).contributions
        return [(term, value) for term, value in parts if term != ENCODER]

    def _explained(self, case: WrongRow) -> Mistake:
        terms = self._contributions(case)
        return Mistake(
            case.row,
            *case.pair,
            confidence=case.confidence,
            text="\n".join(cell for cell in case.cells if cell),
            misleading=[term for term, value in terms[:_SHOWN_TERMS] if value > 0],
            helping=[term for term, value in reversed(terms[-_SHOWN_TERMS:]) if value < 0],
        )

    def worst(self) -> list[Mistake]:
        """Return the mistakes that the model was surest of."""
        return [self._explained(case) for case in self._worst]

    def confusions(self) -> list[Confusion]:
        """Return the pairs of labels that were confused most often."""
        found = []
        for pair, count in self.pairs.most_common(_SHOWN_PAIRS):
            totals: Counter[str] = Counter()
            for case in self._examples[pair]:
                totals.update(dict(self._contributions(case)))
            terms = [term for term, value in totals.most_common(_SHOWN_TERMS) if value > 0]
            found.append(Confusion(*pair, count, terms))
        return found
