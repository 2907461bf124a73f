"""From a vectorizer's parameters and overridden methods to an analyzer, and a plan to run it.

Nothing here needs scikit-learn, so a saved model can count texts without importing it.
"""

import re
import warnings
from collections.abc import Callable, Iterable
from functools import lru_cache, partial
from operator import attrgetter, index
from typing import Any, NamedTuple

import numpy as np

from termwise import limits
from termwise.analysis.analyzer import Analyzer, AnalyzerConfig, as_plain_str
from termwise.analysis.ngrams import SPACES, char_ngrams, char_wb_ngrams
from termwise.analysis.preprocess import ACCENT_STRIPPERS, NO_PREPROCESSING, Preprocessor
from termwise.analysis.stop_words import built_in_stop_words, stray_tokens
from termwise.analysis.word_rule import PATTERN_OF_RULE, RULE_OF_PATTERN, WordRule, rule_for
from termwise.errors import InputError
from termwise.state import State
from termwise.vectorizers.inputs.documents import DocumentReader
from termwise.vectorizers.overrides import refuse_private_overrides

_EDITABLE = list, set
_NO_COUNTERPART = (
    *("_check_vocabulary", "_count_vocab", "_get_hasher", "_sort_features"),
    "_validate_vocabulary",
)
_NGRAM_HOOKS = {"word": "_word_ngrams", "char": "_char_ngrams", "char_wb": "_char_wb_ngrams"}


class ExecutionPlan(NamedTuple):
    """An analyzer in two halves: Python on the calling thread, then what kernels can run."""

    reader: DocumentReader
    config: AnalyzerConfig
    any_objects: bool = False
    """Whether the user's code may give terms that are not str. Batches that hold any run plain."""
    verbose: bool = False


@lru_cache(maxsize=16)
def _with_user_words(rule: WordRule, words: tuple[str, ...], preprocess: Preprocessor) -> WordRule:
    return rule.with_user_words(map(preprocess, words))


def _token_list(document: Any) -> list[str]:
    tokens = None if isinstance(document, str | bytes) else list(document)
    kinds = set(map(type, tokens or ()))
    if tokens is None or not all(issubclass(kind, str) for kind in kinds):
        raise TypeError('With input="tokens", each document must be a list of str.')
    return tokens if kinds == {str} else list(map(as_plain_str, tokens))


def _preprocess_tokens(preprocess: Callable[[str], str], document: Any) -> list[str]:
    return _token_list(map(preprocess, _token_list(document)))


def _with_stop_words(word_ngrams: Callable[..., Any], stop_words: Any, tokens: Any) -> Any:
    return word_ngrams(tokens) if stop_words is None else word_ngrams(tokens, stop_words)


class AnalyzerBuilder:
    """The analysis parameters of a text vectorizer, and the methods that a subclass may override.

    The vectorizers inherit from it. By itself it takes their parameters by keyword, ignoring those
    that do not concern analysis, and `set_state` gives it a saved stop list.

    >>> AnalyzerBuilder(ngram_range=(1, 2)).execution_plan().config("Red fox")
    ['red', 'fox', 'red fox']
    """

    # The parameters, with `token_pattern` below. `CountVectorizer` describes them.
    input: str = "content"
    encoding: str = "utf-8"
    decode_error: str = "strict"
    strip_accents: str | Callable[[str], str] | None = None
    lowercase: bool = True
    preprocessor: Callable[[Any], str] | None = None
    tokenizer: Callable[[str], Iterable[Any]] | None = None
    stop_words: str | Iterable[Any] | None = None
    ngram_range: tuple[int, int] = (1, 1)
    analyzer: str | Callable[[Any], Iterable[Any]] = "word"
    segmenter: str | None = "auto"
    user_words: Iterable[str] | None = None
    stem_language: str | None = None
    missing: str = "error"
    n_jobs: int | None = -1
    verbose: bool = False

    _saved_stop_words: tuple[Any, frozenset[str]] | None = None
    """The name of a built-in stop list, and its words as a model file had them."""
    _checked_stop_words: frozenset[Any] | None = None
    _white_spaces = SPACES

    def __init__(self, **parameters: Any) -> None:
        vars(self).update(parameters)

    @property
    def token_pattern(self) -> Any:
        """Other libraries use this as a regular expression, so a word rule's name reads as one."""
        given = self.__dict__.get("token_pattern", "auto")
        return PATTERN_OF_RULE.get(given, given) if isinstance(given, str) else given

    @token_pattern.setter
    def token_pattern(self, value: Any) -> None:
        self.__dict__["token_pattern"] = value

    def decode(self, doc: Any) -> Any:
        """Read a document if `input` says that it is a file, and decode it if it is bytes.

        Parameters
        ----------
        doc : str, bytes, path or file
            One document, of the kind that `input` names.

        Returns
        -------
        text : str
            Its text. A document that is not bytes is returned as it is.
        """
        if self.input == "filename":
            with open(doc, "rb") as file:
                doc = file.read()
        elif self.input == "file":
            doc = doc.read()
        if doc is np.nan:
            raise InputError("np.nan is an invalid document, expected byte or unicode string.")
        return doc.decode(self.encoding, self.decode_error) if isinstance(doc, bytes) else doc

    def build_preprocessor(self) -> Callable[[Any], Any]:
        """Make the step that comes before tokenizing.

        Returns
        -------
        preprocess : callable
            `preprocessor` if there is one, or else a function that lowers a text and strips its
            accents as `lowercase` and `strip_accents` say.
        """
        if self.preprocessor is not None:
            return self.preprocessor
        strip = self.strip_accents or None
        if not (strip is None or callable(strip)):
            if strip not in ACCENT_STRIPPERS:
                raise InputError(f'Invalid value for "strip_accents": {strip}')
            strip = ACCENT_STRIPPERS[strip]
        return Preprocessor(bool(self.lowercase), strip)

    def build_tokenizer(self) -> Callable[[Any], Any]:
        """Make the step that cuts a preprocessed text into tokens.

        Returns
        -------
        tokenize : callable
            `tokenizer` if there is one, or else a function from a text to the list of tokens that
            `token_pattern` finds.
        """
        if self.tokenizer is not None:
            return self.tokenizer
        if self.token_pattern is None:
            raise InputError('token_pattern=None needs a tokenizer. The default is "auto".')
        if (rule := rule_for(self.token_pattern, self.segmenter)) is None:
            pattern = re.compile(self.token_pattern)
            if pattern.groups > 1:
                raise InputError(
                    "More than 1 capturing group in token pattern. Write the others as (?:...)."
                )
            return pattern.findall
        if self.user_words and self._uses_dictionary():
            return _with_user_words(rule, tuple(self.user_words), self._known_preprocessor())
        return rule

    def get_stop_words(self) -> frozenset[Any] | None:
        """Resolve `stop_words`.

        Returns
        -------
        stop_words : frozenset or None
            The words that are dropped. A built-in list is spelled and cut as the text will be.
        """
        if not isinstance(self.stop_words, str):
            return None if self.stop_words is None else frozenset(self.stop_words)
        if self._saved_stop_words and self._saved_stop_words[0] == self.stop_words:
            return self._saved_stop_words[1]
        cuts_text = self.input != "tokens" and self.analyzer == "word"
        tokenize = self.build_tokenizer() if cuts_text else None
        rule = tokenize if isinstance(tokenize, WordRule) else None
        return built_in_stop_words(self.stop_words, self._known_preprocessor(), rule)

    def build_analyzer(self) -> Callable[[Any], Iterable[Any]]:
        """Make the whole analysis: decoding, preprocessing, tokenizing, stop words and n-grams.

        Returns
        -------
        analyze : callable
            A function from one raw document to its terms, with repeats.
        """
        if callable(self.analyzer):
            return Analyzer((self.decode, self.analyzer))
        if self.analyzer not in _NGRAM_HOOKS:
            raise InputError(f"{self.analyzer} is not a valid tokenization scheme/analyzer")
        if self.input == "tokens" and self.analyzer != "word":
            raise InputError(f'input="tokens" needs analyzer="word", not "{self.analyzer}".')
        if self._overrides(_NGRAM_HOOKS[self.analyzer]) or self._overrides("_white_spaces"):
            return self._analyzer_in_python(getattr(self, _NGRAM_HOOKS[self.analyzer]))

        # Built-in preprocessing goes into the config, where kernels run it. Any other is a step.
        preprocess, (shortest, longest) = self.build_preprocessor(), self.ngram_range
        known = preprocess if isinstance(preprocess, Preprocessor) else NO_PREPROCESSING
        is_built_in = known is preprocess and known.is_built_in
        in_config = known if is_built_in else NO_PREPROCESSING
        if self.input == "tokens":
            step = _token_list if is_built_in else partial(_preprocess_tokens, preprocess)
            config = self._word_config(self.get_stop_words(), in_config)
            return Analyzer((self.decode, step), config, preprocess=known, any_objects=False)
        steps: tuple[Callable[[Any], Any], ...]
        if self.analyzer != "word":
            config = AnalyzerConfig(self.analyzer, (shortest, longest), in_config)
        else:
            tokenize, stop_words = self.build_tokenizer(), self.get_stop_words()
            self._check_stop_words(stop_words, preprocess, tokenize)
            if not isinstance(tokenize, WordRule) or tokenize.literal_words:  # Python must cut.
                steps = self.decode, preprocess, tokenize, list
                any_objects = self.tokenizer is not None or self._overrides("build_tokenizer")
                return Analyzer(steps, self._word_config(stop_words), known, tokenize, any_objects)
            config = self._word_config(stop_words, in_config, tokenize)
        steps = (self.decode,) if is_built_in else (self.decode, preprocess)
        keeps_text = is_built_in and self.input == "content" and not self._overrides("decode")
        return Analyzer(steps, config, known, any_objects=False, keeps_text=keeps_text)

    def _word_config(
        self, stop_words: Any, preprocess: Preprocessor = NO_PREPROCESSING, rule: Any = None
    ) -> AnalyzerConfig:
        """Make the config for word n-grams: of texts if there is a rule, or else of token lists."""
        kind, sizes = "word" if rule else "tokens", (self.ngram_range[0], self.ngram_range[1])
        return AnalyzerConfig(kind, sizes, preprocess, rule, stop_words, self.stem_language)

    def _analyzer_in_python(self, form_ngrams: Callable[..., Any]) -> Analyzer:
        """Run every step in Python, and end in the overridden method that forms the n-grams."""
        preprocess = self.build_preprocessor()
        if self.analyzer != "word":
            return Analyzer((self.decode, preprocess, form_ngrams))
        form_ngrams = partial(_with_stop_words, form_ngrams, self.get_stop_words())
        if self.input == "tokens":
            return Analyzer((self.decode, partial(_preprocess_tokens, preprocess), form_ngrams))
        return Analyzer((self.decode, preprocess, self.build_tokenizer(), form_ngrams))

    def execution_plan(self) -> ExecutionPlan:
        """Split the analyzer, overrides and all, into the part for Python and the part for kernels.

        Returns
        -------
        plan : ExecutionPlan
            What termwise's other packages need to count documents. It may change in any release.
        """
        refuse_private_overrides(self, _NO_COUNTERPART, "override a public method instead")
        analyzer = self.build_analyzer()
        if not isinstance(analyzer, Analyzer):
            analyzer = Analyzer((analyzer,))
        config, keeps_text = analyzer.config, analyzer.keeps_text
        if config.kind != "terms":
            self._check_ngram_range()
        empty_if_missing = self.missing == "empty"
        reader = DocumentReader(analyzer.prepare, keeps_text, config.reads_lists, empty_if_missing)
        return ExecutionPlan(reader, config, analyzer.any_objects, bool(self.verbose))

    def get_state(self) -> State:
        """Return the words of a built-in stop list, which a later release might change."""
        is_named = isinstance(self.stop_words, str) and self.analyzer == "word"
        return {"stop_words": sorted(self.get_stop_words() or ()) if is_named else None}

    def set_state(self, state: State) -> None:
        """Use the saved words in place of the built-in stop list, until the next fit."""
        self._check_ngram_range()
        if state["stop_words"] is not None:
            self._saved_stop_words = self.stop_words, frozenset(map(str, state["stop_words"]))

    def versioned_parts(self) -> list[str]:
        """Name what decides the terms, and might change in a later release."""
        uses = {
            "word rule": self.analyzer == "word" and self.token_pattern in RULE_OF_PATTERN,
            "segmenter": self._uses_dictionary(),
            "stemmer": self.stem_language,
        }
        return [part for part, is_used in uses.items() if is_used]

    # scikit-learn's private n-gram methods, which subclasses often override or call.

    def _word_ngrams(self, tokens: Any, stop_words: Any = None) -> list[Any]:
        return self._word_config(stop_words)(list(tokens))

    def _char_ngrams(self, text_document: str) -> list[str]:
        return char_ngrams(self._white_spaces.sub(" ", text_document), *self.ngram_range)

    def _char_wb_ngrams(self, text_document: str) -> list[str]:
        return char_wb_ngrams(self._white_spaces.sub(" ", text_document), *self.ngram_range)

    def _overrides(self, hook: str) -> bool:
        built_in = _BUILT_IN_HOOKS[_HOOKS.index(hook)]
        return hook in vars(self) or getattr(type(self), hook) is not built_in

    def _known_preprocessor(self) -> Preprocessor:
        preprocess = self.build_preprocessor()
        return preprocess if isinstance(preprocess, Preprocessor) else NO_PREPROCESSING

    def _uses_dictionary(self) -> bool:
        by_rule = self.tokenizer is None and self.token_pattern in RULE_OF_PATTERN
        cuts_words = self.analyzer == "word" and self.input != "tokens"
        return by_rule and cuts_words and self.segmenter in ("auto", "chinese")

    def _check_stop_words(self, stop_words: Any, preprocess: Any, tokenize: Any) -> None:
        """Warn once for each list whose words the tokenizer would not leave whole."""
        checked = self._checked_stop_words
        if not stop_words or stop_words is checked or stop_words == checked:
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

    def _check_ngram_range(self) -> None:
        shortest, longest = self.ngram_range
        if shortest > longest:
            cause = " lower boundary larger than the upper boundary."
        elif index(shortest) < 0 or not 1 <= index(longest) <= limits.LONGEST_NGRAM:
            cause = f": give numbers from 1 to {limits.LONGEST_NGRAM}."
        else:
            return
        raise InputError(f"Invalid value for ngram_range={self.ngram_range}{cause}")


_HOOKS = (
    *("decode", "build_preprocessor", "build_tokenizer", "get_stop_words", "build_analyzer"),
    *("_white_spaces", *_NGRAM_HOOKS.values()),
)
_get_hooks = attrgetter(*_HOOKS)
_BUILT_IN_HOOKS = _get_hooks(AnalyzerBuilder)
_PARAMETERS = {name for name in AnalyzerBuilder.__annotations__ if not name.startswith("_")}
_get_parameters = attrgetter("token_pattern", *_PARAMETERS - {"stop_words", "user_words"})


def _frozen(words: Any) -> Any:
    return tuple(words) if isinstance(words, _EDITABLE) else words


def plan_key(builder: AnalyzerBuilder) -> tuple[Any, ...] | None:
    """Return a key that stays equal as long as the plan does, and is quicker to make.

    Return None if an overridden method or a parameter that can be edited might change the plan.
    """
    if _get_hooks(type(builder)) != _BUILT_IN_HOOKS or not vars(builder).keys().isdisjoint(_HOOKS):
        return None
    words = _frozen(builder.stop_words), _frozen(builder.user_words)
    key = _get_parameters(builder), words
    try:
        hash(key)
    except TypeError:
        return None
    return key
