"""What "auto" means: a classifier's settings, from the script, length and size of its training text.

Every number here was chosen by cross-validation on training data: see `benchmarks/defaults.py`.
"""

from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from termwise.analysis.scripts import count_cjk
from termwise.classify.features.texts import Texts
from termwise.classify.features.views import View
from termwise.engine.runtime.dtypes import Counts
from termwise.state import State, saved_count
from termwise.vectorizers.count import CountVectorizer
from termwise.weighting.weights import SchemeConfig

_SHORT_TEXT = 400
_PRUNED_CORPUS = 3_000_000
_LARGE_CORPUS = 8_000_000
_CHARACTER_REACH = 500
WEIGHTS_A_VIEW = 2**27
_PAPERS_SCHEMES = ("tfidf-classic", "ci", "ci-scaled", "di")
_SAMPLED = 100


@dataclass(frozen=True)
class TextStats:
    """Sizes of the training text, which add up over shards. The arrays have an entry a column."""

    n_rows: int
    characters: Counts
    sampled: Counts
    syllables: Counts
    """How many of the sampled characters are Han, kana or Hangul, each a syllable or a word."""

    @classmethod
    def of(cls, texts: Texts) -> "TextStats":
        rows = []
        for column in texts.columns:
            sample = "".join([text[:_SAMPLED] for text in column])
            rows.append((sum(map(len, column)), len(sample), count_cjk(sample)))
        return cls(texts.n_rows, *np.array(rows, np.int64).T)

    def __add__(self, other: "TextStats") -> "TextStats":
        return TextStats(*(ours + vars(other)[name] for name, ours in vars(self).items()))


class Settings(NamedTuple):
    """How to weigh and learn, with nothing left on "auto" but naive Bayes's alpha."""

    method: SchemeConfig
    min_df: int
    learner: Any
    C: float
    balance: float
    alpha: float | None
    blend: float

    def saved(self) -> State:
        return {
            "method": self.method.saved(),
            "min_df": self.min_df,
            "learner": self.learner,
            "C": self.C,
            "balance": self.balance,
            "alpha": self.alpha,
            "blend": self.blend,
        }

    @classmethod
    def restored(cls, state: State) -> "Settings":
        return cls(
            method=SchemeConfig.restored(state["method"]),
            min_df=saved_count(state, "min_df"),
            learner=str(state["learner"]),
            C=float(state["C"]),
            balance=float(state["balance"]),
            alpha=None if state["alpha"] is None else float(state["alpha"]),
            blend=float(state["blend"]),
        )


def _is_auto(value: Any) -> bool:
    return isinstance(value, str) and value == "auto"


def _given(value: Any, automatic: Any) -> Any:
    return automatic if _is_auto(value) else value


class AutoSettings(NamedTuple):
    """Resolves a `TextClassifier`'s parameters for one column of training text."""

    model: Any
    text_stats: TextStats
    column: int
    n_classes: int
    multilabel: bool
    n_features: int | None
    is_stream: bool = False

    @property
    def _is_large(self) -> bool:
        return self.is_stream or self.text_stats.characters[self.column] > _LARGE_CORPUS

    @property
    def _is_short(self) -> bool:
        return bool(self.text_stats.characters[self.column] <= _SHORT_TEXT * self.text_stats.n_rows)

    @property
    def _wants_phrases(self) -> bool:
        """Whether these are many long texts in two classes, on which 3-grams of words beat characters."""
        is_binary = self.n_classes == 2 and not self.multilabel
        return is_binary and self._is_large and not self._is_short

    def settings(self) -> Settings:
        model = self.model
        scheme, options = model.scheme, model.scheme_options
        if _is_auto(scheme) and self._wants_phrases:
            scheme, options = "nb-ratio", {"smoothing": 2.0, **(options or {})}
        elif _is_auto(scheme):
            scheme, options = "entropy", {"bias": 0.1, "idf_power": 0.3, **(options or {})}
        method = SchemeConfig(
            scheme, options, _given(model.sublinear_tf, scheme not in _PAPERS_SCHEMES)
        )
        blends = model.learner == "svm" and self._is_short and not self.multilabel
        return Settings(
            method,
            self._min_df,
            model.learner,
            _given(
                model.C,
                20.0 if model.learner == "logistic" else 1.0 if self._wants_phrases else 1.5,
            ),
            0.0 if self.multilabel else model.balance,
            _given(model.alpha, None),
            _given(model.nb_blend, 0.5 * blends),
        )

    @property
    def _min_df(self) -> int:
        prunes = self.text_stats.characters[self.column] > _PRUNED_CORPUS and not self.n_features
        return int(_given(self.model.min_df, 1 + prunes))

    def views(self) -> list[View]:
        """Return a view of the column's words, and perhaps one of its characters."""
        model, column = self.model, self.column
        syllables = self.text_stats.syllables[column] / max(self.text_stats.sampled[column], 1)
        phrases = self._wants_phrases and syllables < 0.1
        longest = 1 if syllables > 0.5 else 3 if phrases and not self.n_features else 2
        # Whoever sets the n-grams or a stop list means words, and only words.
        is_free = _is_auto(model.ngram_range) and model.stop_words is None
        words = self._analysis(
            ngram_range=_given(model.ngram_range, (1, longest)),
            token_pattern=model.token_pattern or ("auto+symbols" if is_free else "auto"),
            stop_words=model.stop_words,
            segmenter=model.segmenter,
            user_words=model.user_words,
            stem_language=model.stem_language,
        )
        sizes: tuple[int, int] | None
        sizes, reach = (3, 4 if self._is_short else 5), None
        if self._is_large:
            sizes, reach = (4, 4), _CHARACTER_REACH
        if syllables >= 0.1:
            sizes, reach = (1, 2 if syllables > 0.5 else 4), None
        if not _is_auto(model.char_ngram_range):
            sizes, reach = model.char_ngram_range, None
        elif phrases or not is_free:
            sizes = None
        word_view = View(column, words, lead_weight=model.lead_weight, n_features=self.n_features)
        if sizes is None:
            return [word_view]
        part = 0.3 if reach else 0.5
        characters = self._analysis(analyzer="char_wb", ngram_range=sizes)
        return [
            replace(word_view, share=1 - part),
            View(column, characters, part, reach, n_features=self.n_features),
        ]

    def _analysis(self, **parameters: Any) -> dict[str, Any]:
        model = self.model
        return {**parameters, "lowercase": model.lowercase, "strip_accents": model.strip_accents}

    def vectorizer(self, view: View) -> CountVectorizer:
        """Return what checks a view's parameters, and learns its vocabulary."""
        most = _given(self.model.max_features, WEIGHTS_A_VIEW // self.n_classes)
        return CountVectorizer(
            min_df=self._min_df, max_features=most, dtype=np.float32, **view.parameters
        )
