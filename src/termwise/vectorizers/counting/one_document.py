"""The quick way for `transform([text])`, as a server calls it: no batch, and few kernel calls."""

from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np

from termwise.analysis.analyzer import AnalyzerConfig
from termwise.analysis.chinese import cut_lines
from termwise.analysis.formatting import formatting_normalizer_for
from termwise.analysis.normalizer import Normalizer, normalizer_for
from termwise.analysis.scripts import CLASS_TABLE, classes_of_points
from termwise.analysis.traditional import is_traditional
from termwise.analysis.word_rule import WordRule
from termwise.engine.buffers.codepoints import PointTable, decode
from termwise.engine.buffers.from_str import pack_texts
from termwise.engine.csr.count_rows import Block
from termwise.engine.csr.sort_rows import sorting_space
from termwise.engine.jit.decorators import Kernel
from termwise.engine.one_document import (
    HAN_PIECES,
    NEEDS_DICTIONARY,
    NEEDS_NORMALIZING,
    NORMALIZED,
    RAW,
    WordTables,
    count_char_wb,
    count_words,
    new_scratch,
    sort_row,
)
from termwise.engine.runtime.backend import use_kernels
from termwise.engine.termdict.string_table import StringTable
from termwise.engine.tokenize.ascii_split import NEVER_WHOLE
from termwise.vectorizers.inputs.documents import DocumentReader
from termwise.vectorizers.plan import AnalyzerBuilder, ExecutionPlan, plan_key
from termwise.vectorizers.vocabulary.terms import Vocabulary

LONGEST_TEXT = 2**15
_LEAST_ROOM = 2**8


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


class Workspace:
    """What one thread counts a text in. Its row stays valid until it goes back to its counter."""

    def __init__(self, room: int, longest: int, n_ids: int, n_columns: int) -> None:
        self.room, self._n_columns = room, n_columns
        self.scratch = new_scratch(room, longest, n_ids)
        self.fields, self.row = tuple(self.scratch), self.scratch.row
        self.values = np.empty(len(self.row[1]))
        """For the row's features, once they are weighted."""

    @cached_property
    def sorting_space(self) -> Any:
        return sorting_space(self.row[2], self._n_columns)


class TextCounter:
    """Counts one text at a time. Threads may share it."""

    _kernel: Kernel
    _tables: tuple[Any, ...]
    _han_words: tuple[str, ...] = ()

    def __init__(self, config: AnalyzerConfig, vocabulary: Vocabulary, normalizer: Normalizer):
        self._normalizer, self._shortest = normalizer, int(config.ngram_range[0])
        self._trie, self._column_of = vocabulary.trie(config.word_level)
        self._sizes = int(config.ngram_range[1]), len(self._trie), vocabulary.size
        self.free: list[Workspace] = []
        """The workspaces that no thread is using."""

    @cached_property
    def _count(self) -> Callable[..., int]:
        return self._kernel.specialized(0, RAW, self._tables, Workspace(0, *self._sizes).fields)

    def count(self, text: str, stage: int = RAW) -> Workspace | None:
        """Count a text into the row of a workspace, which the caller then appends to `free`.

        Return None if the text is too long, as it came or once it is normalised.
        """
        if len(text) > LONGEST_TEXT:
            return None
        try:
            space = self.free.pop()
        except IndexError:
            space = Workspace(_LEAST_ROOM, *self._sizes)
        if len(text) > space.room:
            space = Workspace(min(2 * len(text), LONGEST_TEXT), *self._sizes)
        outcome = self._count(id(text), stage, self._tables, space.fields)
        if outcome >= 0:
            return space
        if outcome == NEEDS_DICTIONARY:
            runs = space.scratch.utf8[1, : space.row[0][1]].tobytes().decode()
            pieces = cut_lines(runs, self._han_words, True, is_traditional(runs))
            self._count(id(pieces), HAN_PIECES, self._tables, space.fields)
            return space
        self.free.append(space)
        if outcome == NEEDS_NORMALIZING:
            return self.count(self._normalizer.normalize(text), NORMALIZED)
        self._fill_tables(text, stage)
        return self.count(text, stage)

    def _fill_tables(self, text: str, stage: int) -> None:
        """Enter a text's characters, and what they become, for this text and the next that has them."""
        points = decode(pack_texts([text])).ids
        if stage == RAW:
            points = self._normalizer.normal_forms(points)
        classes_of_points(points[points >= 0])


class CharCounter(TextCounter):
    """For the character n-grams inside the words of a text, once its formatting is removed."""

    _kernel = count_char_wb

    def __init__(self, config: AnalyzerConfig, vocabulary: Vocabulary) -> None:
        normalizer = formatting_normalizer_for(config.preprocess)
        super().__init__(config, vocabulary, normalizer)
        trie, unit_of = self._trie, PointTable()
        unit_of.set(decode(trie.units.strings()).ids, trie.roots[: trie.units.size])
        by_character = normalizer.table.array, CLASS_TABLE.array, unit_of.array
        self._tables = self._shortest, *by_character, trie.pairs.state

    def columns_by_word(self, space: Workspace) -> tuple[list[int], list[int]]:
        """Return the column or -1 of each of the `char_wb_ngrams` of the text that was just counted,
        and the words' offsets among them."""
        spans = space.scratch.spans
        offsets = spans[1, : spans[2, 1] + 1].tolist()
        return self._column_of.take(space.scratch.listed[0, : offsets[-1]]).tolist(), offsets


class WordCounter(TextCounter):
    """For the n-grams of the word rule's words."""

    _kernel = count_words

    def __init__(self, config: AnalyzerConfig, vocabulary: Vocabulary) -> None:
        assert config.rule is not None
        normalizer = normalizer_for(config.preprocess, config.rule.options.by_script)
        super().__init__(config, vocabulary, normalizer)
        trie, stops, self._han_words = self._trie, StringTable(), config.rule.han_words
        stops.ids(pack_texts([word for word in config.stop_words or () if isinstance(word, str)]))
        tables = WordTables(
            normal_forms=normalizer.table.array,
            classes=CLASS_TABLE.array,
            never_whole=NEVER_WHOLE,
            lower=config.preprocess.lowercase,
            rule_options=tuple(config.rule.options),
            shortest=self._shortest,
            stop_words=stops.state,
            units=trie.units.state,
            roots=trie.roots,
            pairs=trie.pairs.state,
        )
        self._tables = tuple(tables)

    def sorted_row(self, text: str) -> Block | None:
        """Return a text's counts by column, or None if it is too long."""
        if (space := self.count(text)) is None:
            return None
        offsets, ids, counts = space.row
        size = sort_row(space.row, self._column_of, space.sorting_space)
        block = Block(offsets.copy(), ids[:size].copy(), counts[:size].copy())
        self.free.append(space)
        return block


def count_one_document(
    builder: AnalyzerBuilder, documents: Any, vocabulary: Vocabulary
) -> Block | None:
    """Count a list of one short text by the word rule. Return None for anything else."""
    if not (type(documents) is list and len(documents) == 1 and type(text := documents[0]) is str):
        return None
    if not use_kernels("word", 1):
        return None
    if (key := plan_key(builder)) is None:
        return None
    last_key, counter = vocabulary.counters.get(WordCounter, (None, None))
    if last_key != key:
        plan, counter = builder.execution_plan(), None
        if plan.config.word_level and is_supported(plan) and vocabulary.is_text:
            counter = WordCounter(plan.config, vocabulary)
        vocabulary.counters[WordCounter] = key, counter
    return None if counter is None else counter.sorted_row(text)
