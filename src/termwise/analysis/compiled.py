"""The built-in analysis on the compiled route: from a batch of documents to the ids of its terms.

A reader belongs to one thread. It remembers what each distinct chunk or word stands for, so Python
(lowering, NFC, stop words, stems) only ever sees the new ones.
"""

from typing import Any, NamedTuple

import numpy as np

from termwise.analysis.analyzer import AnalyzerConfig
from termwise.analysis.chinese import cut_han, simplify_runs
from termwise.analysis.normalizer import normalizer_for
from termwise.analysis.scripts import classes_of_points, needs_whole_document
from termwise.analysis.traditional import is_traditional
from termwise.analysis.word_rule import WordRule
from termwise.engine.buffers.codepoints import EMOJI_JOINER, JOINER, MARK, PointTable, decode
from termwise.engine.buffers.from_str import lengths_of, pack_rows
from termwise.engine.buffers.strings import PADDING, IdRows, StringRows, Strings
from termwise.engine.runtime.dtypes import Flags, Ids, Offsets, offsets_of
from termwise.engine.runtime.scratch import Buffer
from termwise.engine.termdict.ngram_trie import TermTrie
from termwise.engine.termdict.token_cache import TokenCache
from termwise.engine.tokenize import ascii_split as chunks
from termwise.engine.tokenize.char_ngrams import pad_words, squeeze_spaces, word_grams
from termwise.engine.tokenize.non_ascii import beyond_ascii, set_aside, with_ids, with_words
from termwise.engine.tokenize.unicode_split import cut_words, subdivide

_ASCII_PER_WIDE = 100
_RUNS_AT_ONCE = 2**11
_IS_TRADITIONAL = PointTable()


class Grams(NamedTuple):
    """Row r's terms are `ids[:, offsets[r]:offsets[r + 1]]`, in any order, apart from the -1s."""

    ids: Ids
    offsets: Offsets


class Reader:
    """Reads batches into a trie's ids. If it does not learn, terms new to the trie are -1."""

    def __init__(self, config: AnalyzerConfig, trie: TermTrie, learn: bool) -> None:
        self.config, self.trie, self.learn = config, trie, learn
        self._out = Buffer(np.int32)

    def read(self, batch: Any) -> Grams:
        raise NotImplementedError

    def _grams(self, units: IdRows) -> Grams:
        shortest, longest = self.config.ngram_range
        return Grams(
            self.trie.ngram_ids(units, longest, self.learn, self._out)[shortest - 1 :],
            units.offsets,
        )


class _TokenReader(Reader):
    """Reads lists of tokens."""

    def __init__(self, config: AnalyzerConfig, trie: TermTrie, learn: bool) -> None:
        super().__init__(config, trie, learn)
        self._words = TokenCache()
        self._met_spaces = False

    def read(self, batch: list[list[str]]) -> Grams:
        if not self._met_spaces:
            units = self._words.expand(pack_rows(batch), self._resolve_words)
            if not self._met_spaces:
                return self._grams(units)
        # "new york" must share its id with the bigram, so such terms are spelled out and split.
        terms = pack_rows(list(map(self.config, batch)))
        return Grams(self.trie.term_ids(terms.strings, self.learn)[None], terms.offsets)

    def _resolve_words(self, new: Strings) -> IdRows:
        config = self.config
        prepare = config.kind == "tokens" and config.preprocess.changes_text
        words = new.packed().to_list()
        words = list(map(config.preprocess, words)) if prepare else words
        stops = map((config.stop_words or frozenset()).__contains__, words)
        kept = offsets_of(~np.fromiter(stops, np.bool_, len(words)))
        units = Strings.of_words(config.stop_and_stem(words))
        if (units.data[:-PADDING] == ord(" ")).any():
            self._met_spaces = True
            return IdRows(np.full(units.size, -1, np.int32), kept)
        return IdRows(self.trie.unit_ids(units, self.learn), kept)


def _which_are_traditional(points: Ids, bounds: Offsets) -> Flags:
    """Flag the texts that have a traditional character."""
    found = _IS_TRADITIONAL.values(points, lambda new: list(map(is_traditional, new))).nonzero()[0]
    return np.diff(found.searchsorted(bounds)) > 0


class _WordReader(_TokenReader):
    """Reads texts by the word rule."""

    def __init__(self, config: AnalyzerConfig, trie: TermTrie, learn: bool) -> None:
        super().__init__(config, trie, learn)
        self._chunks = TokenCache()
        self._rule = config.rule or WordRule()
        self._fold = normalizer_for(config.preprocess, self._rule.style.scripts)
        mode = chunks.word_mode.function(self._rule.style.shortest, self._rule.style.symbols)
        self._split = chunks.Splitter(mode, config.preprocess.lowercase, needs_whole_document())
        self._refines = self._all_by_memo = bool(config.stop_words or config.stem_language)
        self._ascii_ids, self._all_ids = Buffer(np.int32), Buffer(np.int32)

    def read(self, batch: Any) -> Grams:
        rows = self._split(batch)
        if not self._all_by_memo:
            most = rows.strings.size // _ASCII_PER_WIDE
            if len(wide := beyond_ascii(rows.strings, most + 1)) <= most:
                return self._grams(self._mostly_ascii(rows, wide))
            self._all_by_memo = True
        return self._grams(self._chunks.expand(rows, self._resolve_chunks))

    def _mostly_ascii(self, rows: StringRows, wide: Offsets) -> IdRows:
        """ASCII chunks are words as they stand, so only the few others need the memo."""
        words, others = rows.strings, set_aside(rows.strings, wide)
        ids = self.trie.unit_ids(words, self.learn, self._ascii_ids(words.size))
        if not len(wide):
            return IdRows(ids, rows.offsets)
        theirs = self._chunks.expand(others, self._resolve_chunks)
        return with_ids(IdRows(ids, rows.offsets), wide, theirs, self._all_ids)

    def _resolve_chunks(self, new: Strings) -> IdRows:
        """An ASCII chunk is a word. The others go through the whole rule."""
        wide = beyond_ascii(new)
        words = with_words(new, wide, self._cut(self._fold(new.take(wide))) if len(wide) else None)
        if self._refines:
            return self._words.expand(words, self._resolve_words)
        return IdRows(self.trie.unit_ids(words.strings, self.learn), words.offsets)

    def _cut(self, texts: Strings) -> StringRows:
        points, bounds = decode(texts)
        classes = classes_of_points(points)
        (words, offsets), for_dictionary = cut_words(texts, classes, bounds, self._rule.style)
        chosen = for_dictionary.nonzero()[0]
        if not len(chosen):
            return StringRows(words, offsets)
        has_marks = any((classes == kind).any() for kind in (MARK, JOINER, EMOJI_JOINER))
        in_traditional_text = np.repeat(_which_are_traditional(points, bounds), np.diff(offsets))
        parts = np.array_split(chosen, 1 + len(chosen) // _RUNS_AT_ONCE)
        lengths = [
            self._piece_lengths(words.take(part), has_marks, bool(in_traditional_text[part].any()))
            for part in parts
        ]
        starts, ends, firsts = subdivide(*words, for_dictionary, np.concatenate(lengths))
        return StringRows(Strings(texts.data, starts, ends), firsts[offsets])

    def _piece_lengths(self, runs: Strings, has_marks: bool, has_traditional: bool) -> Offsets:
        """Measure the dictionary's pieces of some runs, and the line break after each run."""
        lines = runs.packed(ord("\n")).text() + "\n"
        if has_traditional:
            lines = simplify_runs(lines)
        return lengths_of(cut_han(lines, self._rule.han_words, has_marks))


class _CharacterReader(Reader):
    """Reads texts as n-grams of characters."""

    def __init__(self, config: AnalyzerConfig, trie: TermTrie, learn: bool) -> None:
        super().__init__(config, trie, learn)
        self._characters = PointTable()

    def read(self, batch: Strings) -> Grams:
        if self.config.preprocess.lowercase:
            chunks.lower_ascii(batch.data)
        points, offsets = decode(self._preprocessed(batch))
        points, offsets = squeeze_spaces(points, offsets, classes_of_points(points))
        return self._grams(IdRows(self._unit_ids(points), offsets))

    def _preprocessed(self, texts: Strings) -> Strings:
        """Change the texts that are not ASCII. A kernel has already lowered the others."""
        wide = beyond_ascii(texts)
        if not (len(wide) and self.config.preprocess.changes_text):
            return texts
        return texts.replacing(
            wide, normalizer_for(self.config.preprocess, False)(texts.take(wide))
        )

    def _unit_ids(self, points: Ids) -> Ids:
        return self._characters.values(
            points, lambda new: self.trie.unit_ids(Strings.of_words(new), self.learn)
        )


class _PaddedWordReader(_CharacterReader):
    """Reads texts as n-grams of characters inside words, expanding each distinct word once."""

    def __init__(self, config: AnalyzerConfig, trie: TermTrie, learn: bool) -> None:
        super().__init__(config, trie, learn)
        self._chunks = TokenCache()
        self._split = chunks.Splitter(
            chunks.NON_SPACE, config.preprocess.lowercase, chunks.NEVER_WHOLE
        )

    def read(self, batch: Strings) -> Grams:
        terms = self._chunks.expand(self._split(batch), self._resolve_chunks)
        return Grams(terms.ids[None], terms.offsets)

    def _resolve_chunks(self, new: Strings) -> IdRows:
        shortest, longest = self.config.ngram_range
        points, offsets = decode(self._preprocessed(new))
        points, bounds, first_words = pad_words(points, offsets, classes_of_points(points))
        grams = self.trie.ngram_ids(
            IdRows(self._unit_ids(points), bounds), longest, self.learn, self._out
        )
        ids, offsets = word_grams(grams, bounds, shortest)
        return IdRows(ids, offsets[first_words])


_READERS = {
    "tokens": _TokenReader,
    "terms": _TokenReader,
    "word": _WordReader,
    "char": _CharacterReader,
    "char_wb": _PaddedWordReader,
}


def compiled_analyzer(config: AnalyzerConfig, trie: TermTrie, learn: bool) -> Reader:
    return _READERS[config.kind](config, trie, learn)
