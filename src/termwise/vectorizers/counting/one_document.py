"""The quick way for `transform([text])`, as a server calls it."""

from typing import Any

import numpy as np

from termwise.analysis.folding import normalizer_for
from termwise.analysis.recipe import AnalyzerConfig
from termwise.analysis.scripts import CLASS_TABLE, classes_of_points
from termwise.engine.buffers.from_str import pack_texts
from termwise.engine.buffers.strings import PADDING
from termwise.engine.csr.count_rows import Block
from termwise.engine.one_document import UNFOLDED, count_words, find_words
from termwise.engine.runtime.backend import use_kernels
from termwise.engine.termdict.string_table import StringTable
from termwise.engine.tokenize.ascii_split import NEVER_WHOLE
from termwise.vectorizers.base import TextVectorizer
from termwise.vectorizers.counting.job import ExecutionPlan
from termwise.vectorizers.vocabulary.terms import Vocabulary

_LONGEST_TEXT = 2**15
_AS_IT_IS = np.zeros(0, np.int32)


class _SingleCounter:
    """Counts one text by the word rule. Threads may share it."""

    def __init__(self, recipe: AnalyzerConfig, vocabulary: Vocabulary) -> None:
        assert recipe.rule is not None
        self._folder = normalizer_for(recipe.preprocess, recipe.rule.style.scripts)
        self._folder(pack_texts(["".join(map(chr, range(128)))]))  # Batches fold little ASCII.
        classes_of_points(np.arange(128, dtype=np.int32))
        self._rule = CLASS_TABLE.array, NEVER_WHOLE, recipe.preprocess.lowercase, *recipe.rule.style
        (trie, column_of), stop_words = vocabulary.index(spaced=True), StringTable()
        stop_words.ids(
            pack_texts([word for word in recipe.stop_words or () if isinstance(word, str)])
        )
        shortest, self._longest = map(int, recipe.ngram_range)
        tables = stop_words.state, trie.units.state, trie.roots, trie.pairs.state
        self._terms = shortest, self._longest, *tables, column_of, vocabulary.size

    def __call__(self, text: str, is_normalised: bool = False) -> Block | None:
        data, spans = (
            np.empty(4 * len(text) + PADDING, np.uint8),
            np.empty((3, len(text) + 8), np.int64),
        )
        folds = _AS_IT_IS if is_normalised else self._folder.table.array
        size = find_words(
            id(text), folds, *self._rule, data, spans, np.empty(2 * len(text), np.int32)
        )
        if size < 0:
            return self(self._folder.change(text), True) if size == UNFOLDED else None
        offsets, room = np.empty(2, np.int64), size * self._longest + 1
        ids, counts = np.empty(room, np.int32), np.empty(room, np.int32)
        size = count_words(data, spans, size, offsets, ids, counts, *self._terms)
        return Block(offsets, ids[:size], counts[:size])


def _counter_for(plan: ExecutionPlan, vocabulary: Vocabulary) -> _SingleCounter | None:
    recipe = plan.recipe
    if not (plan.can_compile and plan.intake.keeps_text and recipe and recipe.rule):
        return None
    if recipe.stem_language or plan.verbose or not vocabulary.is_text:
        return None
    return _SingleCounter(recipe, vocabulary)


def count_single(
    vectorizer: TextVectorizer, documents: Any, vocabulary: Vocabulary
) -> Block | None:
    """Count a list of one short text by the word rule. Return None for anything else."""
    if not (type(documents) is list and len(documents) == 1 and type(text := documents[0]) is str):
        return None
    if not (use_kernels("word") and use_kernels("one document", 1)):
        return None
    if len(text) > _LONGEST_TEXT or (settings := vectorizer._settings()) is None:
        return None
    known, counter = vocabulary.prepared.get(_SingleCounter, (None, None))
    if known != settings:
        counter = _counter_for(vectorizer._plan(), vocabulary)
        vocabulary.prepared[_SingleCounter] = settings, counter
    return counter and counter(text)
