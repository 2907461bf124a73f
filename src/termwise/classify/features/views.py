"""A classifier's features: for each text column, a view of its words and perhaps of its characters."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field, fields
from functools import cached_property, partial
from itertools import accumulate, chain, repeat
from typing import Any

import numpy as np

from termwise.analysis.formatting import all_without_formatting
from termwise.analysis.ngrams import char_wb_ngrams
from termwise.classify.features.texts import Texts
from termwise.engine.csr.assemble import OutputFormat, stack
from termwise.engine.csr.matrix import Matrix
from termwise.engine.runtime.dtypes import INT32_MAX, Array, Floats
from termwise.engine.termdict.murmur import hash_columns
from termwise.errors import InputError
from termwise.state import State, require, saved_count
from termwise.vectorizers.counting import passes
from termwise.vectorizers.counting.counters import HashingCounter, plain_hashes
from termwise.vectorizers.counting.job import Job
from termwise.vectorizers.plan import AnalyzerBuilder, ExecutionPlan
from termwise.vectorizers.vocabulary.terms import Vocabulary

LEAD_CHARACTERS = 100
ANALYSIS_PARAMETERS = (
    *("analyzer", "ngram_range", "token_pattern", "stop_words", "lowercase", "strip_accents"),
    *("segmenter", "user_words", "stem_language"),
)

_COUNTS = OutputFormat(np.dtype(np.float32))
_LEAD = re.compile(rf"(?s)\s*.{{0,{LEAD_CHARACTERS}}}[^\W\u0e00-\U0010ffff]{{0,30}}")


def _lead(text: str) -> str:
    return text[: _LEAD.match(text).end()]  # type: ignore[union-attr]


@dataclass(frozen=True, eq=False)
class View:
    """One kind of term from one text column. It counts them without scikit-learn."""

    column: int
    parameters: dict[str, Any]
    """Some of a vectorizer's `ANALYSIS_PARAMETERS`."""
    share: float = 1.0
    """Its part of the squared length of its column's features."""
    reach: int | None = None
    """How many characters of a text it reads; None for all."""
    lead_weight: float = 0.0
    """What an occurrence near the start of the text counts, on top of its 1."""
    n_features: int | None = None
    """The number of columns, if terms are hashed. Otherwise the fit gives it a `vocabulary`."""
    vocabulary: Vocabulary | None = None
    least_density: float = 0.0
    """A text with no more known words per character than this is foreign to a view of words."""
    stop_list: list[str] | None = None
    """The words of a built-in stop list, as a model file had them."""
    _hashers: list[HashingCounter] = field(default_factory=list, init=False)

    @cached_property
    def analysis(self) -> AnalyzerBuilder:
        builder = AnalyzerBuilder(**self.parameters)
        builder.set_state({"stop_words": self.stop_list})
        return builder

    @cached_property
    def plan(self) -> ExecutionPlan:
        return self.analysis.execution_plan()

    @cached_property
    def tokenizer(self) -> Callable[[str], list[str]]:
        return self.analysis.build_tokenizer()

    def __getstate__(self) -> dict[str, Any]:
        """Leave out what is cached."""
        return {own.name: getattr(self, own.name) for own in fields(self)} | {"_hashers": []}

    @cached_property
    def is_words(self) -> bool:
        return bool(self.analysis.analyzer == "word")

    @property
    def is_hashed(self) -> bool:
        return self.n_features is not None

    @property
    def width(self) -> int:
        return int(self.n_features or 0) if self.vocabulary is None else self.vocabulary.size

    def space_columns(self) -> list[int]:
        """Return the column of the bare space, if there is one. It only counts the words."""
        if self.is_words or self.analysis.ngram_range[0] > 1:
            return []
        if self.is_hashed:
            return hash_columns(plain_hashes([" "]), self.width).tolist()
        return [0] if self.names(np.array([0]), None) == [" "] else []  # It sorts first.

    def lengths(self, texts: Texts) -> Floats:
        return np.fromiter(map(len, texts.columns[self.column]), np.float32, texts.n_rows)

    def documents(self, texts: Texts) -> list[str]:
        """Return the column's texts as this view reads them."""
        column = texts.columns[self.column]
        if self.is_words:
            return column
        return all_without_formatting([text[: self.reach] for text in column])

    def count(self, texts: Texts) -> Matrix:
        documents = self.documents(texts)
        return self.with_leads(self._count(documents), documents)

    def with_leads(self, counts: Matrix, documents: list[str]) -> Matrix:
        """Add what the starts of the documents count on top."""
        if not self.lead_weight:
            return counts
        return counts + np.float32(self.lead_weight) * self._count(list(map(_lead, documents)))

    def _count(self, documents: list[str]) -> Matrix:
        job = Job(self.plan, documents)
        if self.vocabulary is None:
            blocks = job.run(partial(HashingCounter, job.config, self.width, False), self._hashers)
        else:
            blocks = passes.count_terms(job, self.vocabulary)
        return stack(list(blocks), self.width, _COUNTS, job.compiled)

    def names(self, columns: Array, texts: Texts | None) -> list[str]:
        """Name columns. Hashed ones are named by the terms of `texts` that fall in them, or ""."""
        if self.vocabulary is not None:
            return self.vocabulary.terms_at(columns)
        if texts is None:
            raise InputError(
                "A model on hashed features keeps no terms: pass some texts to name them."
            )
        listed = self.terms_by_column(texts)
        return [listed.get(column, [""])[0] for column in columns.tolist()]

    def columns_by_word(self, text: str) -> tuple[list[int], list[int]]:
        """Return the column or -1 of each character n-gram of a preprocessed text, word by word,
        and the words' offsets among them."""
        by_word = [char_wb_ngrams(word, *self.plan.config.ngram_range) for word in text.split()]
        ngrams, offsets = list(chain.from_iterable(by_word)), [0, *accumulate(map(len, by_word))]
        if self.vocabulary is None:
            return hash_columns(plain_hashes(ngrams), self.width).tolist(), offsets
        return list(map(self.vocabulary.lookup().get, ngrams, repeat(-1))), offsets

    def terms_by_column(self, texts: Texts) -> dict[int, list[Any]]:
        return passes.terms_by_column(Job(self.plan, self.documents(texts)), self.width)

    def saved(self) -> State:
        return {
            "column": self.column,
            "parameters": self.parameters,
            "stop_words": self.analysis.get_state()["stop_words"],
            "n_features": self.n_features,
            "vocabulary": self.vocabulary and self.vocabulary.saved(),
            "share": self.share,
            "reach": self.reach,
            "lead_weight": self.lead_weight,
            "least_density": self.least_density,
        }

    @classmethod
    def restored(cls, state: State, n_columns: int) -> "View":
        require(set(state["parameters"]) <= set(ANALYSIS_PARAMETERS), "a view's parameters")
        require(saved_count(state, "column") < n_columns, "a view's column")
        is_hashed = state["vocabulary"] is None
        view = cls(
            column=state["column"],
            parameters=state["parameters"],
            share=float(state["share"]),
            reach=None if state["reach"] is None else saved_count(state, "reach"),
            lead_weight=float(state["lead_weight"]),
            n_features=saved_count(state, "n_features") if is_hashed else None,
            vocabulary=None if is_hashed else Vocabulary.restored(state["vocabulary"], True),
            least_density=float(state["least_density"]),
            stop_list=state["stop_words"],
        )
        require(0 < view.width <= INT32_MAX and view.share >= 0, "a view's size")
        list(view.analysis.build_analyzer()("a test"))  # It raises if a parameter is wrong.
        return view
