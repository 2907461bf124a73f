"""From one of scikit-learn's text vectorizers and its documents to a job for the engine.

The engine takes over as early in the analysis as it can be exact. The steps before that are the
vectorizer's own, so they raise its errors, and run the user's callables once and in order.
"""

from collections.abc import Callable, Iterable, Iterator, Sized
from itertools import chain
from numbers import Integral
from typing import Any

import numpy as np
from sklearn.feature_extraction.text import CountVectorizer

from termwise import limits
from termwise.analysis.analyzer import FINISHED_TERMS, AnalyzerConfig, as_plain_str
from termwise.analysis.preprocess import ACCENT_STRIPPERS, NO_PREPROCESSING, Preprocessor
from termwise.analysis.word_rule import WordRule, rule_for
from termwise.patching.replacement import Hooks, Unsupported
from termwise.vectorizers.counting.job import Job
from termwise.vectorizers.inputs.documents import DocumentReader
from termwise.vectorizers.plan import ExecutionPlan

SMALL_CALL = 3000
"""Under this many characters, times the n-gram lengths, setting kernels up costs more than it saves."""

_CALLABLE_COST = 1 / 16
"""What a character counts for if the user's code cuts the text, since kernels then save little."""
_CHARACTERS_PER_ITEM = 6
_TEXTS, _ROWS = (str, bytes), (list, tuple)
_TEXT_TYPES = frozenset({str, np.str_})
_ANALYSIS_HOOKS = Hooks(
    CountVectorizer,
    *("decode", "build_preprocessor", "build_tokenizer", "get_stop_words", "build_analyzer"),
    *("_word_ngrams", "_char_ngrams", "_char_wb_ngrams", "_white_spaces"),
)


def check_supported(vectorizer: Any, documents: Any) -> None:
    """Hand back a call whose analysis the engine cannot match, or which scikit-learn will refuse."""
    _ANALYSIS_HOOKS.refuse_overrides(vectorizer)
    if isinstance(documents, str) or not isinstance(documents, Iterable):
        raise Unsupported(f"the documents are one {type(documents).__name__}")
    match vectorizer.ngram_range:
        case (int() | Integral() as low, int() | Integral() as high):
            if 1 <= int(low) <= int(high) <= limits.LONGEST_NGRAM:
                return
    raise Unsupported(f"ngram_range is {vectorizer.ngram_range}")


def has_own_terms(vectorizer: Any) -> bool:
    """Say whether a callable, or a pattern that is not a str, decides what the terms are."""
    if vectorizer.analyzer == "word":
        return vectorizer.tokenizer is not None or type(vectorizer.token_pattern) is not str
    return callable(vectorizer.analyzer)


def work_per_character(vectorizer: Any) -> float:
    if has_own_terms(vectorizer):
        return _CALLABLE_COST
    shortest, longest = vectorizer.ngram_range
    return longest - shortest + 1


def is_collection(documents: Any) -> bool:
    """Say whether the documents can be read twice. A class of the user's might work only once."""
    kind = type(documents)
    if kind in (list, tuple, np.ndarray):
        return True
    return kind.__module__.startswith(("pandas", "polars")) and isinstance(documents, Sized)


def peek(vectorizer: Any, documents: Any) -> tuple[Any, bool]:
    """Return the documents, still unread, and whether they are known to be few and short.

    What was passed in may be partly used up. An iterator is read ahead only over text, since it might
    hand out one changeable object again and again.
    """
    if vectorizer.input != "content":
        return documents, False
    is_reread = is_collection(documents)
    room, head, rest = SMALL_CALL / work_per_character(vectorizer), [], iter(documents)
    for document in rest:
        head.append(document)
        if isinstance(document, _TEXTS):
            room -= len(document) + 1
        elif is_reread:
            room -= _CHARACTERS_PER_ITEM * (len(document) + 1 if isinstance(document, _ROWS) else 1)
        else:
            room = 0
        if room <= 0:
            return documents if is_reread else chain(head, rest), False
    return head, True


def job_for(vectorizer: Any, documents: Any) -> Job:
    """Start a pass that gives the terms of `vectorizer.build_analyzer()`, in the same order."""
    analyze = vectorizer.build_analyzer()  # This also checks the parameters and the stop words.
    if has_own_terms(vectorizer):
        terms = (list(analyze(document)) for document in documents)
        return _job(FINISHED_TERMS, terms)

    kind, rule, stop_words = vectorizer.analyzer, None, None
    sizes = int(vectorizer.ngram_range[0]), int(vectorizer.ngram_range[1])
    if kind == "word":
        rule, stop_words = word_rule_for(vectorizer.token_pattern), vectorizer.get_stop_words()
        if rule is None:
            tokens = map(vectorizer.build_tokenizer(), _preprocessed(vectorizer, documents))
            return _job(AnalyzerConfig("tokens", sizes, stop_words=stop_words), tokens)

    preprocess = _built_in_preprocessor(vectorizer)
    if preprocess is not None and is_collection(documents):
        documents = documents if type(documents) is list else list(documents)
        if _TEXT_TYPES.issuperset(map(type, documents)):
            if max(map(len, documents), default=0) > limits.DOCUMENT_CHARACTERS:
                return _job(FINISHED_TERMS, map(analyze, documents))
            config = AnalyzerConfig(kind, sizes, preprocess, rule, stop_words)
            return _job(config, documents)
    config = AnalyzerConfig(kind, sizes, NO_PREPROCESSING, rule, stop_words)
    return _job(config, _preprocessed(vectorizer, documents))


def word_rule_for(token_pattern: Any) -> WordRule | None:
    """Return the rule that equals a pattern. To scikit-learn, "auto" is a pattern like any other."""
    rule = rule_for(token_pattern, None) if type(token_pattern) is str else None
    return None if rule is None or rule.options.by_script else rule


def _built_in_preprocessor(vectorizer: Any) -> Preprocessor | None:
    """Return the engine's form of all that happens to a str before it is cut, if it has one."""
    strip = vectorizer.strip_accents
    if vectorizer.input != "content" or vectorizer.preprocessor is not None or callable(strip):
        return None
    return Preprocessor(bool(vectorizer.lowercase), ACCENT_STRIPPERS[strip] if strip else None)


def _preprocessed(vectorizer: Any, documents: Iterable[Any]) -> Iterator[str]:
    preprocess: Callable[[Any], Any] = vectorizer.build_preprocessor()
    for document in documents:
        text = preprocess(vectorizer.decode(document))
        if type(text) is not str:
            # Unless it is a subclass of str, this raises what scikit-learn's patterns raise.
            vectorizer._white_spaces.match(text)
            text = as_plain_str(text)
        yield text


def _job(config: AnalyzerConfig, prepared: Iterable[Any]) -> Job:
    lists = config.reads_lists
    reader = DocumentReader(lambda document: document, keeps_text=not lists, gives_lists=lists)
    return Job(ExecutionPlan(reader, config, any_objects=config is FINISHED_TERMS), prepared)
