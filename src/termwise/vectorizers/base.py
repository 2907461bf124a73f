"""What the text vectorizers share as scikit-learn estimators: the checks of their parameters."""

import warnings
from numbers import Integral
from typing import Any

from sklearn.base import BaseEstimator
from sklearn.utils._param_validation import StrOptions

from termwise.analysis.preprocess import ACCENT_STRIPPERS
from termwise.analysis.stems import stemmer
from termwise.analysis.word_rule import AUTO_PATTERN, SEGMENTERS, SKLEARN_PATTERN
from termwise.vectorizers.plan import AnalyzerBuilder


class TextVectorizer(AnalyzerBuilder, BaseEstimator):
    """The base class of `CountVectorizer` and `HashingVectorizer`."""

    _parameter_constraints: dict[str, Any] = {
        "input": [StrOptions({"filename", "file", "content", "tokens"})],
        "encoding": [str],
        "decode_error": [StrOptions({"strict", "ignore", "replace"})],
        "strip_accents": [StrOptions(set(ACCENT_STRIPPERS)), None, callable],
        "lowercase": ["boolean"],
        "preprocessor": [callable, None],
        "tokenizer": [callable, None],
        "stop_words": [str, list, tuple, set, frozenset, None],
        "token_pattern": [str, None],
        "ngram_range": [tuple],
        "analyzer": [StrOptions({"word", "char", "char_wb"}), callable],
        "binary": ["boolean"],
        "dtype": "no_validation",
        "segmenter": [StrOptions({name for name in SEGMENTERS if name}), None],
        "user_words": [list, tuple, set, frozenset, None],
        "stem_language": [str, None],
        "missing": [StrOptions({"error", "empty"})],
        "n_jobs": [Integral, None],
        "verbose": ["verbose"],
    }

    def _check_parameters(self) -> None:
        """Refuse bad parameters before a fit, and warn of those that will have no effect."""
        self._validate_params()
        self._check_ngram_range()
        if self.stem_language is not None:
            stemmer(self.stem_language)

        def warn_if(is_set: object, name: str, reason: str) -> None:
            if is_set:
                message = f"The parameter '{name}' will not be used since {reason}"
                warnings.warn(message, stacklevel=4)

        has_pattern = self.token_pattern not in (None, AUTO_PATTERN, SKLEARN_PATTERN)
        if self.tokenizer is not None:
            warn_if(has_pattern, "token_pattern", "'tokenizer' is not None'")
        if callable(self.analyzer):
            warn_if(self.preprocessor is not None, "preprocessor", "'analyzer' is callable'")
            warn_if(self.ngram_range != (1, 1), "ngram_range", "'analyzer' is callable'")
        if self.analyzer != "word":
            warn_if(self.stop_words is not None, "stop_words", "'analyzer' != 'word'")
            warn_if(has_pattern, "token_pattern", "'analyzer' != 'word'")
            warn_if(self.tokenizer is not None, "tokenizer", "'analyzer' != 'word'")
            warn_if(self.stem_language, "stem_language", "'analyzer' != 'word'")
        if not self._uses_dictionary():
            warn_if(self.user_words, "user_words", "no dictionary cuts the text")

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.string = True
        tags.input_tags.two_d_array = False
        return tags
