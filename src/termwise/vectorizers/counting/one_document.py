"""The quick way for `transform([text])`, as a server calls it: no batch, and two kernel calls."""

from typing import Any

import numpy as np

from termwise.analysis.analyzer import AnalyzerConfig
from termwise.analysis.normalizer import normalizer_for
from termwise.analysis.scripts import CLASS_TABLE, classes_of_points
from termwise.analysis.word_rule import WordRule
from termwise.engine.buffers.from_str import pack_texts
from termwise.engine.buffers.strings import PADDING
from termwise.engine.csr.count_rows import Block
from termwise.engine.one_document import NEEDS_NORMALIZING, TermTables, count_words, find_words
from termwise.engine.runtime.backend import use_kernels
from termwise.engine.termdict.string_table import StringTable
from termwise.engine.tokenize.ascii_split import NEVER_WHOLE
from termwise.vectorizers.inputs.documents import DocumentReader
from termwise.vectorizers.plan import AnalyzerBuilder, ExecutionPlan, plan_key
from termwise.vectorizers.vocabulary.terms import Vocabulary

_LONGEST_TEXT = 2**15
_NO_TABLE = np.zeros(0, np.int32)


def is_supported(plan: ExecutionPlan) -> bool:
    """Say whether a plan uses only the options that this path implements, which are named here.

    Every other field must have its default, so a new option takes the general path.
    """
    reader, config = plan.reader, plan.config
    if config.rule is None or not config.can_compile:
        return False
    rule = WordRule(config.rule.options, config.rule.han_words)
    return plan == ExecutionPlan(
        DocumentReader(reader.prepare, keeps_text=True, empty_if_missing=reader.empty_if_missing),
        AnalyzerConfig("word", config.ngram_range, config.preprocess, rule, config.stop_words),
    )


class _OneDocumentCounter:
    """Counts one text by the word rule. Threads may share it."""

    def __init__(self, config: AnalyzerConfig, vocabulary: Vocabulary) -> None:
        assert config.rule is not None
        self._normalizer = normalizer_for(config.preprocess, config.rule.options.by_script)
        # Fill both tables for ASCII. Batches seldom do, since they handle ASCII without tables.
        self._normalizer(pack_texts(["".join(map(chr, range(128)))]))
        classes_of_points(np.arange(128, dtype=np.int32))
        options = tuple(config.rule.options)
        self._rule = CLASS_TABLE.array, NEVER_WHOLE, config.preprocess.lowercase, options
        (trie, column_of), stops = vocabulary.trie(word_level=True), StringTable()
        stops.ids(pack_texts([word for word in config.stop_words or () if isinstance(word, str)]))
        shortest, self._longest = map(int, config.ngram_range)
        sizes, terms = (shortest, self._longest), (trie.units.state, trie.roots, trie.pairs.state)
        self._tables = tuple(TermTables(sizes, stops.state, *terms, column_of, vocabulary.size))

    def __call__(self, text: str, is_normalised: bool = False) -> Block | None:
        """Return the text's row, or None if it needs the general path."""
        data = np.empty(4 * len(text) + PADDING, np.uint8)
        spans, scratch = np.empty((3, len(text) + 8), np.int64), np.empty(2 * len(text), np.int32)
        normal_forms = _NO_TABLE if is_normalised else self._normalizer.table.array
        size = find_words(id(text), normal_forms, self._rule, data, spans, scratch)
        if size == NEEDS_NORMALIZING:
            return self(self._normalizer.normalize(text), is_normalised=True)
        if size < 0:
            return None
        offsets, room = np.empty(2, np.int64), size * self._longest + 1
        ids, counts = np.empty(room, np.int32), np.empty(room, np.int32)
        size = count_words(data, spans, size, self._tables, offsets, ids, counts)
        return Block(offsets, ids[:size], counts[:size])


def count_one_document(
    builder: AnalyzerBuilder, documents: Any, vocabulary: Vocabulary
) -> Block | None:
    """Count a list of one short text by the word rule. Return None for anything else."""
    if not (type(documents) is list and len(documents) == 1 and type(text := documents[0]) is str):
        return None
    if not (use_kernels("word") and use_kernels("one document", 1)):
        return None
    if len(text) > _LONGEST_TEXT or (key := plan_key(builder)) is None:
        return None
    last_key, counter = vocabulary.counters.get(_OneDocumentCounter, (None, None))
    if last_key != key:
        plan, counter = builder.execution_plan(), None
        if is_supported(plan) and vocabulary.is_text:
            counter = _OneDocumentCounter(plan.config, vocabulary)
        vocabulary.counters[_OneDocumentCounter] = key, counter
    return None if counter is None else counter(text)
