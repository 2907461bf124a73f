"""What the text vectorizers share: from their parameters and overrides to an analyzer and a plan."""

import re
import warnings
from collections.abc import Callable, Iterable
from functools import lru_cache, partial
from numbers import Integral
from operator import attrgetter, index
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.utils._param_validation import StrOptions

from termwise import limits
from termwise.analysis.preprocess import ACCENT_STRIPPERS, Preprocessor
from termwise.analysis.recipe import (
    FINISHED_TERMS,
    SPACES,
    Analyzer,
    AnalyzerConfig,
    as_plain_str,
    character_grams,
    padded_word_grams,
)
from termwise.analysis.stems import stemmer
from termwise.analysis.stop_words import built_in_stop_words, stray_tokens
from termwise.analysis.word_rule import SEGMENTERS, SKLEARN_PATTERN, WordRule, rule_for
from termwise.errors import InputError
from termwise.state import State
from termwise.vectorizers.counting.job import ExecutionPlan
from termwise.vectorizers.inputs.documents import DocumentReader
from termwise.vectorizers.overrides import is_override, refuse_private_overrides

AUTO_PATTERN = SKLEARN_PATTERN + "(?#auto)"
_PATTERN_OF_RULE = {"auto": AUTO_PATTERN, "auto+symbols": r"(?u)\w+|[!-~](?#auto+symbols)"}
"""Regular expressions that give each word rule's tokens on ASCII, and name it in a comment."""
RULE_OF_PATTERN = {pattern: name for name, pattern in _PATTERN_OF_RULE.items()}

_AS_IT_IS = Preprocessor()
_EDITABLE = list, set
_GRAM_HOOKS = {"word": "_word_ngrams", "char": "_char_ngrams", "char_wb": "_char_wb_ngrams"}
_NO_COUNTERPART = (
    "_check_vocabulary",
    "_count_vocab",
    "_get_hasher",
    "_sort_features",
    "_validate_vocabulary",
)


@lru_cache(maxsize=16)
def _with_user_words(rule: WordRule, words: tuple[str, ...], preprocess: Preprocessor) -> WordRule:
    return rule.with_user_words(map(preprocess, words))


def _token_list(document: Any) -> list[str]:
    tokens = None if isinstance(document, str | bytes) else list(document)
    kinds = set(map(type, tokens or ()))
    if tokens is None or not all(issubclass(kind, str) for kind in kinds):
        raise TypeError('With input="tokens", each document must be a list of str.')
    return tokens if kinds == {str} else list(map(as_plain_str, tokens))


def _each_token(change: Callable[[str], str], tokens: list[str]) -> list[str]:
    return _token_list(map(change, tokens))


def _with_stop_words(
    word_ngrams: Callable[..., Any], stop_words: frozenset[Any] | None, tokens: Any
) -> Any:
    return word_ngrams(tokens) if stop_words is None else word_ngrams(tokens, stop_words)


def _gives_strings(steps: tuple[Callable[[Any], Any], ...]) -> bool:
    """Say whether these steps are known to end in a list of str: a user's tokenizer may not."""
    return any(
        step is _token_list
        or isinstance(step, WordRule)
        or getattr(step, "__qualname__", "") == "Pattern.findall"
        for step in steps[-2:]
    )


def _frozen(words: Any) -> Any:
    return tuple(words) if isinstance(words, _EDITABLE) else words


class TextVectorizer(BaseEstimator):
    """The analysis parameters, and the methods that a subclass may override."""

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
    _saved_stop_words: tuple[str, frozenset[str]] | None = None
    _checked_stop_words: frozenset[Any] | None = None
    _white_spaces = SPACES

    @property
    def token_pattern(self) -> Any:
        """Other libraries use this as a regular expression, so a word rule's name reads as one."""
        given = self.__dict__.get("token_pattern")
        return _PATTERN_OF_RULE.get(given, given) if isinstance(given, str) else given

    @token_pattern.setter
    def token_pattern(self, value: Any) -> None:
        self.__dict__["token_pattern"] = value

    @property
    def _pattern_or_rule(self) -> Any:
        """`token_pattern`, with a word rule under its name."""
        given = self.token_pattern
        return RULE_OF_PATTERN.get(given, given) if isinstance(given, str) else given

    def decode(self, doc: Any) -> Any:
        """Read a document if `input` says it is a file, and decode it if it is bytes."""
        if self.input == "filename":
            with open(doc, "rb") as file:
                doc = file.read()
        elif self.input == "file":
            doc = doc.read()
        if doc is np.nan:
            raise InputError("np.nan is an invalid document, expected byte or unicode string.")
        return doc.decode(self.encoding, self.decode_error) if isinstance(doc, bytes) else doc

    def build_preprocessor(self) -> Callable[[Any], Any]:
        """Return the function that lowers a text and strips its accents, or `preprocessor`."""
        if self.preprocessor is not None:
            return self.preprocessor
        strip = self.strip_accents or None
        if not (strip is None or callable(strip) or strip in ACCENT_STRIPPERS):
            raise InputError(f'Invalid value for "strip_accents": {strip}')
        return Preprocessor(
            bool(self.lowercase), ACCENT_STRIPPERS[strip] if isinstance(strip, str) else strip
        )

    def build_tokenizer(self) -> Callable[[Any], Any]:
        """Return the function that cuts a preprocessed text into tokens."""
        if self.tokenizer is not None:
            return self.tokenizer
        if (rule := rule_for(self._pattern_or_rule, self.segmenter)) is None:
            if self.token_pattern is None:
                raise InputError('token_pattern=None needs a tokenizer. The default is "auto".')
            pattern = re.compile(self.token_pattern)
            if pattern.groups > 1:
                raise InputError(
                    "More than 1 capturing group in token pattern. Write the others as (?:...)."
                )
            return pattern.findall
        if self.user_words and self._uses_dictionary():
            return _with_user_words(rule, tuple(self.user_words), self._built_in_preprocessor())
        return rule

    def get_stop_words(self) -> frozenset[Any] | None:
        """Return the stop list in effect."""
        if not isinstance(self.stop_words, str):
            return None if self.stop_words is None else frozenset(self.stop_words)
        if self._saved_stop_words and self._saved_stop_words[0] == self.stop_words:
            return self._saved_stop_words[1]
        cuts_text = self.input != "tokens" and self.analyzer == "word"
        tokenize = self.build_tokenizer() if cuts_text else None
        rule = tokenize if isinstance(tokenize, WordRule) else None
        return built_in_stop_words(self.stop_words, self._built_in_preprocessor(), rule)

    def build_analyzer(self) -> Callable[[Any], Iterable[Any]]:
        """Return the function from a raw document to its terms."""
        if callable(self.analyzer):
            return Analyzer((self.decode, self.analyzer), None)
        if self.analyzer not in ("word", "char", "char_wb"):
            raise InputError(f"{self.analyzer} is not a valid tokenization scheme/analyzer")
        if self.input == "tokens" and self.analyzer != "word":
            raise InputError(f'input="tokens" needs analyzer="word", not "{self.analyzer}".')
        if self._overrides(_GRAM_HOOKS[self.analyzer]) or self._overrides("_white_spaces"):
            return self._analyzer_of_overrides()
        preprocess, sizes = self.build_preprocessor(), tuple(self.ngram_range)
        steps: tuple[Callable[[Any], Any], ...] = (self.decode,)
        own = (
            preprocess if isinstance(preprocess, Preprocessor) and preprocess.is_built_in else None
        )
        if self.input == "tokens":
            steps += (_token_list,) if own else (_token_list, partial(_each_token, preprocess))
            tokens = AnalyzerConfig(
                "tokens", sizes, own or _AS_IT_IS, None, self.get_stop_words(), self.stem_language
            )
            return Analyzer(steps, tokens)
        text_steps = steps if own else (*steps, preprocess)
        if self.analyzer != "word":
            return Analyzer(text_steps, AnalyzerConfig(self.analyzer, sizes, own or _AS_IT_IS))
        tokenize, stop_words = self.build_tokenizer(), self.get_stop_words()
        if stop_words:
            self._check_stop_words(stop_words, preprocess, tokenize)
        refine = stop_words, self.stem_language
        if isinstance(tokenize, WordRule) and not tokenize.literal_words:
            return Analyzer(
                text_steps, AnalyzerConfig("word", sizes, own or _AS_IT_IS, tokenize, *refine)
            )
        tokens = AnalyzerConfig("tokens", sizes, _AS_IT_IS, None, *refine)
        return Analyzer((*steps, preprocess, tokenize, list), tokens, tokenize)

    def _overrides(self, hook: str) -> bool:
        return is_override(getattr(self, hook), _BUILT_IN_HOOKS[_HOOKS.index(hook)])

    def _analyzer_of_overrides(self) -> Analyzer:
        """Run every step in Python, and end in the method that forms the n-grams."""
        preprocess, form_grams = (
            self.build_preprocessor(),
            getattr(self, _GRAM_HOOKS[self.analyzer]),
        )
        if self.analyzer != "word":
            return Analyzer((self.decode, preprocess, form_grams), None)
        form_grams = partial(_with_stop_words, form_grams, self.get_stop_words())
        steps: tuple[Callable[[Any], Any], ...]
        if self.input == "tokens":
            steps = _token_list, partial(_each_token, preprocess)
        else:
            steps = preprocess, self.build_tokenizer()
        return Analyzer((self.decode, *steps, form_grams), None)

    # scikit-learn's private n-gram methods, which subclasses often override or call.

    def _word_ngrams(self, tokens: Any, stop_words: Any = None) -> list[Any]:
        sizes = tuple(self.ngram_range)
        return AnalyzerConfig("tokens", sizes, _AS_IT_IS, None, stop_words, self.stem_language)(
            list(tokens)
        )

    def _char_ngrams(self, text_document: str) -> list[str]:
        return character_grams(self._white_spaces.sub(" ", text_document), *self.ngram_range)

    def _char_wb_ngrams(self, text_document: str) -> list[str]:
        return padded_word_grams(self._white_spaces.sub(" ", text_document), *self.ngram_range)

    def _built_in_preprocessor(self) -> Preprocessor:
        preprocess = self.build_preprocessor()
        return preprocess if isinstance(preprocess, Preprocessor) else _AS_IT_IS

    def _uses_dictionary(self) -> bool:
        by_rule = self.tokenizer is None and self._pattern_or_rule in _PATTERN_OF_RULE
        cuts_words = self.analyzer == "word" and self.input != "tokens"
        return by_rule and cuts_words and self.segmenter in ("auto", "chinese")

    def _check_stop_words(self, stop_words: frozenset[Any], preprocess: Any, tokenize: Any) -> None:
        """Warn once for each list whose words the tokenizer would not leave whole."""
        if stop_words is self._checked_stop_words or stop_words == self._checked_stop_words:
            return
        self._checked_stop_words = stop_words
        if isinstance(self.stop_words, str) and isinstance(tokenize, WordRule):
            return
        if strays := stray_tokens(stop_words, lambda word: tokenize(preprocess(word))):
            warnings.warn(
                "Your stop_words may be inconsistent with your preprocessing. Tokenizing the stop "
                f"words generated tokens {strays!r} not in stop_words.",
                stacklevel=2,
            )

    def _settings(self) -> tuple[Any, ...] | None:
        """Return a key that is equal only if the plan is, or None if an override has a say in it."""
        if _get_hooks(type(self)) != _BUILT_IN_HOOKS or not vars(self).keys().isdisjoint(_HOOKS):
            return None
        settings = _get_settings(self), _frozen(self.stop_words), _frozen(self.user_words)
        try:
            hash(settings)
        except TypeError:
            return None
        return settings

    def _plan(self) -> ExecutionPlan:
        """Inspect the analyzer, overrides and all, for the part that kernels can run."""
        refuse_private_overrides(self, _NO_COUNTERPART, "override a public method instead")
        analyzer = self.build_analyzer()
        if not isinstance(analyzer, Analyzer):
            analyzer = Analyzer((analyzer,), None)
        steps, recipe = analyzer.steps, analyzer.recipe
        if recipe is not None:
            self._check_ngram_range()
        gives_lists = recipe is None or recipe.kind == "tokens"
        shortest = (recipe or FINISHED_TERMS).ngram_range[0]
        any_objects = gives_lists and not _gives_strings(steps)
        only_decodes = (
            len(steps) == 1 and getattr(steps[0], "__func__", None) is TextVectorizer.decode
        )
        keeps_text = only_decodes and steps[0].__self__.input == "content"  # type: ignore[attr-defined]
        intake = DocumentReader(analyzer.prepare, keeps_text, gives_lists, self.missing == "empty")
        return ExecutionPlan(intake, recipe, shortest > 0, any_objects, self.verbose)

    def _check_ngram_range(self) -> None:
        shortest, longest = self.ngram_range
        if shortest > longest:
            raise InputError(
                f"Invalid value for ngram_range={self.ngram_range} lower boundary larger than the "
                "upper boundary."
            )
        if not (index(shortest) >= 0 and 1 <= index(longest) <= limits.LONGEST_NGRAM):
            raise InputError(
                f"Invalid value for ngram_range={self.ngram_range}: give numbers from 1 to "
                f"{limits.LONGEST_NGRAM}."
            )

    def _check_parameters(self) -> None:
        """Refuse bad parameters before a fit, and warn of those that will have no effect."""
        self._validate_params()
        self._check_ngram_range()
        if self.stem_language is not None:
            stemmer(self.stem_language)
        custom, not_words = callable(self.analyzer), self.analyzer != "word"
        has_pattern = self._pattern_or_rule not in (None, "auto", SKLEARN_PATTERN)
        for name, is_unused, reason in (
            (
                "token_pattern",
                self.tokenizer is not None and has_pattern,
                "'tokenizer' is not None'",
            ),
            ("preprocessor", custom and self.preprocessor is not None, "'analyzer' is callable'"),
            ("ngram_range", custom and self.ngram_range != (1, 1), "'analyzer' is callable'"),
            ("stop_words", not_words and self.stop_words is not None, "'analyzer' != 'word'"),
            ("token_pattern", not_words and has_pattern, "'analyzer' != 'word'"),
            ("tokenizer", not_words and self.tokenizer is not None, "'analyzer' != 'word'"),
            ("stem_language", not_words and self.stem_language, "'analyzer' != 'word'"),
            (
                "user_words",
                self.user_words and not self._uses_dictionary(),
                "no dictionary cuts the text",
            ),
        ):
            if is_unused:
                warnings.warn(
                    f"The parameter '{name}' will not be used since {reason}", stacklevel=3
                )

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.string = True
        tags.input_tags.two_d_array = False
        return tags

    def versioned_parts(self) -> list[str]:
        """Name what decides this estimator's terms, and might change in a later release."""
        by_rule = self.analyzer == "word" and self._pattern_or_rule in _PATTERN_OF_RULE
        uses = {
            "word rule": by_rule,
            "segmenter": self._uses_dictionary(),
            "stemmer": self.stem_language,
        }
        return [part for part, is_used in uses.items() if is_used]

    def get_state(self) -> State:
        named = isinstance(self.stop_words, str) and self.analyzer == "word"
        return {"stop_words": sorted(self.get_stop_words() or ()) if named else None}

    def set_state(self, state: State) -> None:
        self._check_ngram_range()
        if state["stop_words"] is not None:
            self._saved_stop_words = self.stop_words, frozenset(map(str, state["stop_words"]))


_HOOKS = (
    *("decode", "build_preprocessor", "build_tokenizer", "get_stop_words", "build_analyzer"),
    *_GRAM_HOOKS.values(),
    "_white_spaces",
)
_get_hooks = attrgetter(*_HOOKS)
_BUILT_IN_HOOKS = _get_hooks(TextVectorizer)
_get_settings = attrgetter(
    *TextVectorizer._parameter_constraints.keys() - {"stop_words", "user_words"}
)
