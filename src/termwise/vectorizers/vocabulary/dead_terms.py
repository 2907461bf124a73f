"""Warning of fixed terms that the analyzer can never produce."""

import re
import warnings
from collections.abc import Callable, Iterator
from itertools import islice, repeat
from typing import Any

from termwise.analysis.analyzer import Analyzer, AnalyzerConfig
from termwise.analysis.preprocess import NO_PREPROCESSING
from termwise.engine.tokenize.unicode_split import WHOLE

_TERMS_AT_ONCE = 1_000
_LOOKS_AROUND = re.compile(r"\(\?<?[=!]")

Tokenizer = Callable[[str], Any]


def warn_of_dead_terms(terms: list[object], analyzer: object) -> None:
    """Warn if some terms can never match. An analyzer that is the user's own is not checked."""
    if not isinstance(analyzer, Analyzer) or analyzer.config.kind == "terms":
        return
    texts = [term for term in terms if isinstance(term, str)]
    if analyzer.preprocess.lowercase and (joined := "".join(texts)) != joined.lower():
        warnings.warn(
            "Upper case characters found in vocabulary while 'lowercase' is True. These entries "
            "will not be matched with any documents",
            stacklevel=2,
        )
    elif dead := list(islice(_dead_terms(texts, analyzer), 5)):
        warnings.warn(
            f"Some terms of the vocabulary can never match, such as {dead}: the analyzer "
            "spells, cuts or drops them otherwise, or they lie outside ngram_range.",
            stacklevel=2,
        )


def _dead_terms(terms: list[str], analyzer: Analyzer) -> Iterator[str]:
    config, preprocess, tokenize = analyzer.config, analyzer.preprocess, analyzer.tokenizer
    if not config.word_level:
        return (term for term in terms if not _is_character_gram(term, config))
    # Han is cut by its context, so any run of it might come out whole.
    tokenize = tokenize if config.rule is None else config.rule.with_options(han_mode=WHOLE)
    if tokenize is None or (config.rule is None and not _ignores_context(tokenize)):
        return (term for term in terms if not _might_fit(term, config, tokenize))
    prepare = preprocess if preprocess.is_built_in else NO_PREPROCESSING
    return _not_read_back(terms, config, lambda text: list(tokenize(prepare(text))))


def _is_character_gram(term: str, config: AnalyzerConfig) -> bool:
    shortest, longest = config.ngram_range
    if config.preprocess(term) != term or len(term) > longest:
        return False
    if config.kind == "char":
        return shortest <= len(term) and "  " not in term
    is_whole_word = term.startswith(" ") and term.endswith(" ")
    return " " not in term[1:-1] and (is_whole_word or shortest <= len(term))


def _ignores_context(tokenize: Tokenizer) -> bool:
    """Say whether this is a regular expression whose tokens would also be found standing alone."""
    pattern = getattr(tokenize, "__self__", None)
    if not isinstance(pattern, re.Pattern) or tokenize != pattern.findall:
        return False
    return not (pattern.groups or _LOOKS_AROUND.search(pattern.pattern))


def _might_fit(term: str, config: AnalyzerConfig, tokenize: Tokenizer | None) -> bool:
    """Decide by length alone, since a token may be anything, and may even hold spaces."""
    shortest, longest = config.ngram_range
    n_words = term.count(" ") + 1
    if n_words <= longest or tokenize is None:
        return n_words >= shortest
    try:
        tokens = list(tokenize(term))
        return len(tokens) <= longest or any(" " in token for token in tokens)
    except Exception:  # A user's tokenizer may take only their own kind of document.
        return True


def _not_read_back(terms: list[str], config: AnalyzerConfig, tokens_of: Tokenizer) -> Iterator[str]:
    """Yield the terms that do not give themselves when they are analysed as a text."""
    shortest, longest = config.ngram_range

    def all_read_back(some: list[str]) -> bool:
        spaces = set(map(str.count, some, repeat(" ")))
        if not shortest <= min(spaces) + 1 <= max(spaces) + 1 <= longest:
            return False
        if config.stem_language:  # Any stem might appear.
            return True
        text = " ".join(some)
        return config.stop_and_stem(tokens_of(text)) == text.split(" ")

    for first in range(0, len(terms), _TERMS_AT_ONCE):
        some = terms[first : first + _TERMS_AT_ONCE]
        if all_read_back(some):  # One call settles most terms.
            continue
        for term in some:
            if not (all_read_back([term]) or " " in "".join(tokens_of(term))):
                yield term
