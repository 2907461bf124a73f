"""The quick way for `transform([text])`, as a server calls it."""

from typing import Any

import numpy as np

from termwise.analysis.recipe import Recipe
from termwise.engine import chunks
from termwise.engine.route import use_kernels
from termwise.engine.rows import Block
from termwise.engine.single import count_one
from termwise.engine.strings import PADDING, Strings
from termwise.engine.table import StringTable
from termwise.vectorizers.job import Plan
from termwise.vectorizers.vocabulary import Vocabulary

_LONGEST_TEXT = 2**14
_SECONDS_SAVED = 2e-3
"""More than a call really saves: whoever makes fifty such calls will make many more."""
_PAD = bytes(PADDING)


def _arguments(recipe: Recipe, vocabulary: Vocabulary) -> tuple[Any, ...]:
    assert recipe.rule is not None
    (trie, column_of), stop_words = vocabulary.index(spaced=True), StringTable()
    stop_words.ids(
        Strings.of_words([word for word in recipe.stop_words or () if isinstance(word, str)])
    )
    mode = chunks.WORDS_AND_SYMBOLS if recipe.rule.style.symbols else chunks.WORDS
    settings = mode, recipe.rule.style.shortest, *map(int, recipe.ngram_range)
    return (
        *settings,
        stop_words.state,
        trie.units.state,
        trie.roots,
        trie.pairs.state,
        column_of,
        vocabulary.size,
    )


def count_single(plan: Plan, documents: Any, vocabulary: Vocabulary) -> Block | None:
    """Count a list of one short ASCII text by the word rule. Return None for anything else."""
    recipe = plan.recipe
    if not (type(documents) is list and len(documents) == 1 and type(text := documents[0]) is str):
        return None
    if not (plan.can_compile and plan.intake.keeps_text and recipe and recipe.rule):
        return None
    if not text.isascii() or len(text) > _LONGEST_TEXT or recipe.stem_language or plan.verbose:
        return None
    if not (
        vocabulary.is_text and use_kernels("word", 0) and use_kernels("single", _SECONDS_SAVED)
    ):
        return None
    if (arguments := vocabulary.prepared.get((count_one, recipe))) is None:
        arguments = vocabulary.prepared[count_one, recipe] = _arguments(recipe, vocabulary)
    data = bytearray(text.lower() if recipe.preprocess.lowercase else text, "ascii") + _PAD
    offsets, (ids, counts) = (
        np.empty(2, np.int64),
        np.empty((2, len(text) * arguments[3] + 1), np.int32),
    )
    size = count_one(np.frombuffer(data, np.uint8), len(text), *arguments, offsets, ids, counts)
    return Block(offsets, ids[:size], counts[:size])
