"""A classifier's features: for each text column, a view of its words and perhaps of its characters."""

import re
from typing import NamedTuple

import numpy as np

from termwise.analysis.preprocess import compose, tidy
from termwise.classify.features.texts import Texts
from termwise.engine.csr.matrix import Matrix
from termwise.engine.runtime.dtypes import Array, Floats
from termwise.engine.termdict.murmur import hash_columns
from termwise.errors import InputError
from termwise.state import State, require, saved_count
from termwise.vectorizers.count import CountVectorizer
from termwise.vectorizers.counting.counters import plain_hashes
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
    """Its part of the squared length of its column's features."""
    reach: int | None = None
    """How many characters of a text it reads; None for all."""
    lead_weight: float = 0.0
    """What an occurrence near the start of the text counts, on top of its 1."""
    least_density: float = 0.0
    """A text with no more known words per character than this is foreign to a view of words."""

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
        return vectorizer.current_vocabulary().size

    def space_columns(self) -> list[int]:
        """Return the column of the bare space, if there is one. It only counts the words."""
        vectorizer = self.vectorizer
        if self.is_words or vectorizer.ngram_range[0] > 1:
            return []
        if isinstance(vectorizer, HashingVectorizer):
            return hash_columns(plain_hashes([" "]), self.width).tolist()
        return [0] if self.names(np.array([0]), None) == [" "] else []  # It sorts first.

    def lengths(self, texts: Texts) -> Floats:
        return np.fromiter(map(len, texts.columns[self.column]), np.float32, texts.n_rows)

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
        return {
            "column": self.column,
            "vectorizer": self.vectorizer,
            "share": self.share,
            "reach": self.reach,
            "lead_weight": self.lead_weight,
            "least_density": self.least_density,
        }

    @classmethod
    def restored(cls, state: State, n_columns: int) -> "View":
        vectorizer = state["vectorizer"]
        require(type(vectorizer) in (CountVectorizer, HashingVectorizer), "a view's vectorizer")
        require(vectorizer.input == "content", "a view's input")
        require(vectorizer.dtype == np.float32, "a view's dtype")
        require(saved_count(state, "column") < n_columns, "a view's column")
        return cls(
            column=state["column"],
            vectorizer=vectorizer,
            share=float(state["share"]),
            reach=None if state["reach"] is None else saved_count(state, "reach"),
            lead_weight=float(state["lead_weight"]),
            least_density=float(state["least_density"]),
        )

    def names(self, columns: Array, texts: Texts | None) -> list[str]:
        """Name columns. Hashed ones are named by the terms of `texts` that fall in them, or ""."""
        vectorizer = self.vectorizer
        if isinstance(vectorizer, CountVectorizer):
            return vectorizer.current_vocabulary().terms_at(columns)
        if texts is None:
            raise InputError(
                "A model on hashed features keeps no terms: pass some texts to name them."
            )
        listed = vectorizer.terms_by_column(self.documents(texts))
        return [listed.get(column, [""])[0] for column in columns.tolist()]
