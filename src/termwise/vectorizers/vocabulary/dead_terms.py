"""Warning of fixed terms that the analyzer can never produce."""

import re
import warnings
from collections.abc import Callable, Iterator
from functools import partial
from itertools import islice, repeat
from typing import Any

from termwise.analysis.preprocess import Preprocessor
from termwise.analysis.recipe import Analyzer, AnalyzerConfig
from termwise.engine.tokenize import unicode_split as words

_TERMS_AT_ONCE = 1_000
_LOOKS_AROUND = re.compile(r"\(\?<?[=!]")

Tokenizer = Callable[[str], Any]


def warn_of_dead_terms(terms: list[object], analyzer: object) -> None:
    """Check every term. Of an analyzer that is the user's own nothing is known."""
    if not isinstance(analyzer, Analyzer) or (recipe := analyzer.recipe) is None:
        return
    texts = [term for term in terms if isinstance(term, str)]
    steps = (*analyzer.steps, recipe.preprocess)
    preprocess = next(step for step in steps if isinstance(step, Preprocessor))
    if preprocess.lowercase and (joined := "".join(texts)) != joined.lower():
        warnings.warn(
            "Upper case characters found in vocabulary while 'lowercase' is True. These entries "
            "will not be matched with any documents",
            stacklevel=2,
        )
    elif dead := list(islice(_dead_terms(texts, recipe, preprocess, analyzer.tokenizer), 5)):
        warnings.warn(
            f"Some terms of the vocabulary can never match, such as {dead}: the analyzer "
            "spells, cuts or drops them otherwise, or they lie outside ngram_range.",
            stacklevel=2,
        )


def _dead_terms(
    terms: list[str], recipe: AnalyzerConfig, preprocess: Preprocessor, tokenize: Tokenizer | None
) -> Iterator[str]:
    if not recipe.spaced:
        return (term for term in terms if not _is_character_gram(term, recipe))
    # Han is cut by its context, so any run of it might come out whole.
    tokenize = tokenize if recipe.rule is None else recipe.rule.restyled(han=words.WHOLE)
    if tokenize is None or (recipe.rule is None and not _ignores_context(tokenize)):
        return (term for term in terms if not _might_fit(term, recipe, tokenize))
    return _not_read_back(terms, recipe, partial(_tokens, preprocess, tokenize))


def _is_character_gram(term: str, recipe: AnalyzerConfig) -> bool:
    shortest, longest = recipe.ngram_range
    if recipe.preprocess(term) != term or len(term) > longest:
        return False
    if recipe.kind == "char":
        return shortest <= len(term) and "  " not in term
    is_whole_word = term.startswith(" ") and term.endswith(" ")
    return " " not in term[1:-1] and (is_whole_word or shortest <= len(term))


def _ignores_context(tokenize: Tokenizer) -> bool:
    """Say whether this is a regular expression whose tokens would also be found standing alone."""
    pattern = getattr(tokenize, "__self__", None)
    if not isinstance(pattern, re.Pattern) or tokenize != pattern.findall:
        return False
    return not (pattern.groups or _LOOKS_AROUND.search(pattern.pattern))


def _might_fit(term: str, recipe: AnalyzerConfig, tokenize: Tokenizer | None) -> bool:
    """Judge by length alone, since a token may be anything, and may even hold spaces."""
    shortest, longest = recipe.ngram_range
    n_words = term.count(" ") + 1
    if n_words <= longest or tokenize is None:
        return n_words >= shortest
    try:
        tokens = list(tokenize(term))
        return len(tokens) <= longest or any(" " in token for token in tokens)
    except Exception:  # A user's tokenizer may take only their own kind of document.
        return True


def _tokens(preprocess: Preprocessor, tokenize: Tokenizer, text: str) -> list[str]:
    return list(tokenize(preprocess(text) if preprocess.is_built_in else text))


def _not_read_back(terms: list[str], recipe: AnalyzerConfig, tokens_of: Tokenizer) -> Iterator[str]:
    """Yield the terms that do not give themselves when they are analysed as a text."""
    shortest, longest = recipe.ngram_range

    def all_read_back(some: list[str]) -> bool:
        spaces = set(map(str.count, some, repeat(" ")))
        if not shortest <= min(spaces) + 1 <= max(spaces) + 1 <= longest:
            return False
        if recipe.stem_language:  # Any stem might appear.
            return True
        text = " ".join(some)
        return recipe.refine(tokens_of(text)) == text.split(" ")

    for first in range(0, len(terms), _TERMS_AT_ONCE):
        some = terms[first : first + _TERMS_AT_ONCE]
        for term in () if all_read_back(some) else some:
            if not (all_read_back([term]) or " " in "".join(tokens_of(term))):
                yield term
