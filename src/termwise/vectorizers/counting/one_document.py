"""The quick way for `transform([text])`, as a server calls it: no batch, and two kernel calls."""

from typing import Any

import numpy as np

from termwise.analysis.analyzer import AnalyzerConfig
from termwise.analysis.normalizer import normalizer_for
from termwise.analysis.scripts import CLASS_TABLE, classes_of_points
from termwise.analysis.word_rule import WordRule
from termwise.engine.buffers.codepoints import PointTable, decode
from termwise.engine.buffers.from_str import pack_texts
from termwise.engine.buffers.strings import PADDING, Strings
from termwise.engine.csr.count_rows import Block
from termwise.engine.one_document import (
    NEEDS_NORMALIZING,
    TermTables,
    count_and_sort_words,
    count_char_wb,
    count_words,
    find_words,
)
from termwise.engine.runtime.backend import use_kernels
from termwise.engine.runtime.dtypes import Bytes, Ids, Offsets
from termwise.engine.termdict.string_table import StringTable
from termwise.engine.tokenize.ascii_split import NEVER_WHOLE
from termwise.vectorizers.inputs.documents import DocumentReader
from termwise.vectorizers.plan import AnalyzerBuilder, ExecutionPlan, plan_key
from termwise.vectorizers.vocabulary.terms import Vocabulary

LONGEST_TEXT = 2**15
_NO_TABLE = np.zeros(0, np.int32)


def is_supported(plan: ExecutionPlan) -> bool:
    """Say whether a plan uses only the options that this path implements, which are named here.

    Every other field must have its default, so a new option takes the general path.
    """
    reader, config = plan.reader, plan.config
    if config.kind not in ("word", "char_wb") or not config.can_compile:
        return False
    rule = config.rule and WordRule(config.rule.options, config.rule.han_words)
    return plan == ExecutionPlan(
        DocumentReader(reader.prepare, keeps_text=True, empty_if_missing=reader.empty_if_missing),
        AnalyzerConfig(config.kind, config.ngram_range, config.preprocess, rule, config.stop_words),
    )


class _Counter:
    """Counts one text at a time. Threads may share it."""

    def __init__(self, config: AnalyzerConfig, vocabulary: Vocabulary) -> None:
        self._config, self._longest = config, int(config.ngram_range[1])
        self._trie, self.column_of = vocabulary.trie(config.word_level)
        self._free_tallies: list[Ids] = []
        # Fill the table for ASCII. Batches seldom do, since they handle ASCII without tables.
        classes_of_points(np.arange(128, dtype=np.int32))

    def _count(self, count: Any, text: Any, tables: Any, n_units: int) -> Block | None:
        """Call a kernel with room for its result, and a zeroed tally that no other thread has."""
        try:
            seen = self._free_tallies.pop()
        except IndexError:
            seen = np.zeros(len(self._trie) + 1, np.int32)
        offsets, room = np.empty(2, np.int64), n_units * self._longest + 1
        ids, counts = np.empty(room, np.int32), np.empty(room, np.int32)
        size = count(text, tables, seen, offsets, ids, counts)
        self._free_tallies.append(seen)
        return None if size < 0 else Block(offsets, ids[:size], counts[:size])


class CharCounter(_Counter):
    """Gives the trie's ids of a text's character n-grams inside words, in any order."""

    def __init__(self, config: AnalyzerConfig, vocabulary: Vocabulary) -> None:
        super().__init__(config, vocabulary)
        trie, unit_of = self._trie, PointTable()
        unit_of.set(decode(trie.units.strings()).ids, trie.roots[: trie.units.size])
        sizes = int(config.ngram_range[0]), self._longest
        self._tables = sizes, CLASS_TABLE.array, unit_of.array, trie.pairs.state

    def __call__(self, text: str) -> Block | None:
        """Return the text's row, or None if it needs the general path."""
        text = self._config.preprocess(text)
        return self._count(count_char_wb, id(text), self._tables, 2 * len(text) + 2)


class WordCounter(_Counter):
    """Counts by the word rule. It gives sorted columns, or else the trie's ids in any order."""

    def __init__(self, config: AnalyzerConfig, vocabulary: Vocabulary, sort: bool = False) -> None:
        super().__init__(config, vocabulary)
        self._kernel = count_and_sort_words if sort else count_words
        assert config.rule is not None
        self._normalizer = normalizer_for(config.preprocess, config.rule.options.by_script)
        self._normalizer(pack_texts(["".join(map(chr, range(128)))]))
        options = tuple(config.rule.options)
        self._rule = CLASS_TABLE.array, NEVER_WHOLE, config.preprocess.lowercase, options
        trie, stops = self._trie, StringTable()
        stops.ids(pack_texts([word for word in config.stop_words or () if isinstance(word, str)]))
        shortest = int(config.ngram_range[0])
        sizes, terms = (shortest, self._longest), (trie.units.state, trie.roots, trie.pairs.state)
        self._tables = tuple(
            TermTables(sizes, stops.state, *terms, self.column_of, vocabulary.size)
        )

    def __call__(self, text: str) -> Block | None:
        """Return the text's row."""
        words = self._find_words(text, self._normalizer.table.array)
        if words[2] == NEEDS_NORMALIZING:
            words = self._find_words(self._normalizer.normalize(text), _NO_TABLE)
        if words[2] < 0:
            words = self._cut_in_python(text)
        return self._count(self._kernel, words, self._tables, words[2])

    def _find_words(self, text: str, normal_forms: Ids) -> tuple[Bytes, Offsets, int]:
        data = np.empty(4 * len(text) + PADDING, np.uint8)
        spans, scratch = np.empty((3, len(text) + 8), np.int64), np.empty(2 * len(text), np.int32)
        return data, spans, find_words(id(text), normal_forms, self._rule, data, spans, scratch)

    def _cut_in_python(self, text: str) -> tuple[Bytes, Offsets, int]:
        """Cut Chinese, or a text with characters that the tables have not met."""
        assert self._config.rule is not None
        data, starts, ends = Strings.of_words(self._config.rule(self._config.preprocess(text)))
        return data, np.array([starts, ends]), len(starts)


def count_one_document(
    builder: AnalyzerBuilder, documents: Any, vocabulary: Vocabulary
) -> Block | None:
    """Count a list of one short text by the word rule. Return None for anything else."""
    if not (type(documents) is list and len(documents) == 1 and type(text := documents[0]) is str):
        return None
    if not use_kernels("word", 1):
        return None
    if len(text) > LONGEST_TEXT or (key := plan_key(builder)) is None:
        return None
    last_key, counter = vocabulary.counters.get(WordCounter, (None, None))
    if last_key != key:
        plan, counter = builder.execution_plan(), None
        if plan.config.word_level and is_supported(plan) and vocabulary.is_text:
            counter = WordCounter(plan.config, vocabulary, sort=True)
        vocabulary.counters[WordCounter] = key, counter
    return None if counter is None else counter(text)
