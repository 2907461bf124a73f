"""A classifier's features: for each text column, a view of its words and perhaps of its characters."""

import re
from typing import NamedTuple

import numpy as np

from termwise.analysis.preprocess import compose, tidy
from termwise.classify.texts import Texts
from termwise.engine.arrays import Array
from termwise.engine.matrix import Matrix
from termwise.state import State, require, saved_count
from termwise.vectorizers.count import CountVectorizer
from termwise.vectorizers.hashing import HashingVectorizer

LEAD_CHARACTERS = 100

_CONTROLS = re.compile("[\0-\x08\x0e-\x1b\x7f-\x9f\u200b\ufeff]")
_LEAD = re.compile(rf"(?s)\s*.{{0,{LEAD_CHARACTERS}}}[^\W\u0e00-\U0010ffff]{{0,30}}")


def _without_formatting(text: str) -> str:
    """Remove what tells how a text was saved, not what it says. Words never include it anyway."""
    return _CONTROLS.sub(" ", text if text.isascii() else compose(tidy(text)))


def _lead(text: str) -> str:
    return text[: _LEAD.match(text).end()]  # type: ignore[union-attr]


class View(NamedTuple):
    column: int
    vectorizer: CountVectorizer | HashingVectorizer
    share: float
    """Its part of a row's squared length."""
    reach: int | None = None
    """How many characters of a text it reads; None for all."""
    lead_weight: float = 0.0
    """What an occurrence near the start of the text counts, on top of its 1."""

    @property
    def is_words(self) -> bool:
        return bool(self.vectorizer.analyzer == "word")

    @property
    def is_hashed(self) -> bool:
        return isinstance(self.vectorizer, HashingVectorizer)

    @property
    def width(self) -> int:
        vectorizer = self.vectorizer
        if isinstance(vectorizer, HashingVectorizer):
            return int(vectorizer.n_features)
        return vectorizer._vocabulary().size

    def documents(self, texts: Texts) -> list[str]:
        column = texts.columns[self.column]
        return (
            column
            if self.is_words
            else [_without_formatting(text[: self.reach]) for text in column]
        )

    def count(self, texts: Texts, fit: bool = False) -> Matrix:
        documents, vectorizer = self.documents(texts), self.vectorizer
        counts = vectorizer.fit_transform(documents) if fit else vectorizer.transform(documents)
        if self.lead_weight:
            counts = counts + np.float32(self.lead_weight) * vectorizer.transform(
                list(map(_lead, documents))
            )
        return counts

    def saved(self) -> State:
        return self._asdict()

    @classmethod
    def restored(cls, state: State, n_columns: int) -> "View":
        view = cls(**state)
        require(
            type(view.vectorizer) in (CountVectorizer, HashingVectorizer), "a view's vectorizer"
        )
        require(view.vectorizer.input == "content", "a view's input")
        require(view.vectorizer.dtype == np.float32, "a view's dtype")
        require(saved_count(state, "column") < n_columns, "a view's column")
        reach = None if view.reach is None else saved_count(state, "reach")
        return view._replace(
            share=float(view.share), reach=reach, lead_weight=float(view.lead_weight)
        )

    def names(self, columns: Array, texts: Texts | None) -> list[str]:
        """Name columns. Hashed ones are named by the terms of `texts` that fall in them, or ""."""
        vectorizer = self.vectorizer
        if isinstance(vectorizer, CountVectorizer):
            return vectorizer._vocabulary().terms_at(columns)
        if texts is None:
            raise ValueError(
                "A model on hashed features keeps no terms: pass some texts to name them."
            )
        listed = vectorizer.terms_by_column(self.documents(texts))
        return [listed.get(column, [""])[0] for column in columns.tolist()]
