"""The quick way for `transform([text])`, as a server calls it: no batch, and one kernel call."""

import re
from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any

import numpy as np

from termwise.analysis.analyzer import AnalyzerConfig
from termwise.analysis.normalizer import normalizer_for
from termwise.analysis.scripts import CLASS_TABLE, classes_of_points
from termwise.analysis.word_rule import WordRule
from termwise.engine.buffers.codepoints import PointTable, decode
from termwise.engine.buffers.from_str import pack_texts
from termwise.engine.csr.count_rows import Block
from termwise.engine.csr.products import Coefficients, Weighting
from termwise.engine.jit.decorators import Kernel
from termwise.engine.one_document import (
    CUT,
    NEEDS_DICTIONARY,
    NEEDS_NORMALIZING,
    NEEDS_TABLES,
    NORMALIZED,
    RAW,
    Text,
    WordTables,
    count_and_sort_words,
    count_char_wb,
    count_words,
    list_char_wb,
    score_char_wb,
    score_words,
)
from termwise.engine.runtime.backend import use_kernels
from termwise.engine.runtime.dtypes import Floats, Ids
from termwise.engine.termdict.string_table import StringTable
from termwise.engine.tokenize.ascii_split import NEVER_WHOLE
from termwise.engine.tokenize.unicode_split import AUTO, DICTIONARY
from termwise.vectorizers.inputs.documents import DocumentReader
from termwise.vectorizers.plan import AnalyzerBuilder, ExecutionPlan, plan_key
from termwise.vectorizers.vocabulary.terms import Vocabulary

LONGEST_TEXT = 2**15
_LOOKS_CHINESE = re.compile("[\u4e00-\u9fff]{5}")
"""Only a shortcut: it spares a call of the kernel, which would give up."""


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


class _Counter(ABC):
    """Counts or scores one text at a time. Threads may share it."""

    _tables: tuple[Any, ...]
    _counting: Kernel
    _scoring: Kernel

    def __init__(self, config: AnalyzerConfig, vocabulary: Vocabulary) -> None:
        self._config, self._longest = config, int(config.ngram_range[1])
        self._trie, self._column_of = vocabulary.trie(config.word_level)
        self._width = vocabulary.size
        self._free_tallies: list[Ids] = []
        # Fill the table for ASCII. Batches seldom do, since they handle ASCII without tables.
        classes_of_points(np.arange(128, dtype=np.int32))

    @abstractmethod
    def _run(self, call: Callable[[Text, Ids], int], text: str, seen: Ids) -> int:
        """Prepare the text as far as a kernel needs, and return what `call` returned last."""

    def _with_tally(self, call: Callable[[Text, Ids], int], text: str) -> int:
        """Lend a call zeros that no other thread has. Kernels leave them as they found them."""
        try:
            seen = self._free_tallies.pop()
        except IndexError:
            seen = np.zeros(len(self._trie) + 1, np.int32)
        size = self._run(call, text, seen)
        self._free_tallies.append(seen)
        return size

    def count(self, text: str, sort: bool = False) -> Block | None:
        """Return the trie's ids in any order or, for words, sorted columns. None means that the
        text needs the general path."""
        row: Any = None

        def call(prepared: Text, seen: Ids) -> int:
            nonlocal row
            room = (2 * prepared[2] + 2) * self._longest + 1
            row = np.empty(2, np.int64), np.empty(room, np.int32), np.empty(room, np.int32)
            if sort:
                return count_and_sort_words(
                    prepared, self._tables, seen, row, self._column_of, self._width
                )
            return self._counting(prepared, self._tables, seen, *row)

        size = self._with_tally(call, text)
        return None if size < 0 else Block(row[0], row[1][:size], row[2][:size])

    def scorer(self, weighting: Weighting, table: Coefficients) -> Callable[[str, Floats], bool]:
        """Return a function that adds a text's part to one row of scores, which is a float64 array
        in C order. It returns False if the text needs the general path."""
        tables, no_tally, no_scores = self._tables, np.zeros(1, np.int32), np.zeros((1, 1))
        kernel = self._scoring.specialized((0, 0, 0), tables, no_tally, weighting, table, no_scores)

        def score(text: str, scores: Floats) -> bool:
            def call(prepared: Text, seen: Ids) -> int:
                return kernel(prepared, tables, seen, weighting, table, scores)

            return self._with_tally(call, text) >= 0

        return score


class CharCounter(_Counter):
    """For the character n-grams inside words."""

    _counting, _scoring = count_char_wb, score_char_wb

    def __init__(self, config: AnalyzerConfig, vocabulary: Vocabulary) -> None:
        super().__init__(config, vocabulary)
        trie, unit_of = self._trie, PointTable()
        unit_of.set(decode(trie.units.strings()).ids, trie.roots[: trie.units.size])
        sizes = int(config.ngram_range[0]), self._longest
        self._tables = sizes, CLASS_TABLE.array, unit_of.array, trie.pairs.state

    def _run(self, call: Callable[[Text, Ids], int], text: str, seen: Ids) -> int:
        text = self._config.preprocess(text)
        return call((id(text), NORMALIZED, len(text)), seen)

    def columns_by_word(self, text: str) -> tuple[list[int], list[int]] | None:
        """Return the column or -1 of each of a preprocessed text's `char_wb_ngrams`, and the words'
        offsets among them. None means that the text needs the general path."""
        listed = np.empty((2 * len(text) + 2) * self._longest, np.int32)
        ends = np.empty(len(text) + 2, np.int64)
        n_words = list_char_wb((id(text), NORMALIZED, len(text)), self._tables, listed, ends)
        if n_words < 0:
            return None
        listed = listed[: ends[n_words]]
        columns = np.where(listed < 0, -1, self._column_of.take(listed))
        return columns.tolist(), ends[: n_words + 1].tolist()


class WordCounter(_Counter):
    """For the n-grams of the word rule's words."""

    _counting, _scoring = count_words, score_words

    def __init__(self, config: AnalyzerConfig, vocabulary: Vocabulary) -> None:
        super().__init__(config, vocabulary)
        assert config.rule is not None
        self._rule = config.rule
        self._has_dictionary = config.rule.options.han_mode in (AUTO, DICTIONARY)
        self._normalizer = normalizer_for(config.preprocess, config.rule.options.by_script)
        self._fill_tables("".join(map(chr, range(128))))
        trie, stops = self._trie, StringTable()
        stops.ids(pack_texts([word for word in config.stop_words or () if isinstance(word, str)]))
        tables = WordTables(
            normal_forms=self._normalizer.table.array,
            classes=CLASS_TABLE.array,
            never_whole=NEVER_WHOLE,
            lower=config.preprocess.lowercase,
            rule_options=tuple(config.rule.options),
            ngram_range=(int(config.ngram_range[0]), self._longest),
            stop_words=stops.state,
            units=trie.units.state,
            roots=trie.roots,
            pairs=trie.pairs.state,
        )
        self._tables = tuple(tables)

    def _fill_tables(self, text: str) -> None:
        """Enter a text's characters, so that kernels can take the next text that has them."""
        classes_of_points(decode(self._normalizer(pack_texts([text]))).ids)

    def _run(self, call: Callable[[Text, Ids], int], text: str, seen: Ids) -> int:
        is_chinese = (
            self._has_dictionary and not text.isascii() and _LOOKS_CHINESE.search(text, 0, 40)
        )
        size = NEEDS_DICTIONARY if is_chinese else call((id(text), RAW, len(text)), seen)
        if size == NEEDS_NORMALIZING:
            normal = self._normalizer.normalize(text)
            size = call((id(normal), NORMALIZED, len(normal)), seen)
        if size == NEEDS_TABLES:
            self._fill_tables(text)
        if size < 0:
            words = self._rule(self._config.preprocess(text))
            size = call((id(words), CUT, sum(map(len, words))), seen)
        return size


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
            counter = WordCounter(plan.config, vocabulary)
        vocabulary.counters[WordCounter] = key, counter
    return None if counter is None else counter.count(text, sort=True)
