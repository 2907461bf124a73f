"""The built-in analysis on the compiled route: from a batch of documents to the ids of its terms.

A compiled analyzer belongs to one thread. It caches what each distinct chunk or word stands for, so
Python (lowering, NFC, stop words, stems) only ever sees the new ones.
"""

from typing import Any, NamedTuple

import numpy as np

from termwise.analysis.analyzer import AnalyzerConfig
from termwise.analysis.chinese import cut_lines
from termwise.analysis.normalizer import normalizer_for
from termwise.analysis.scripts import classes_of_points, needs_whole_document
from termwise.analysis.traditional import is_traditional
from termwise.analysis.word_rule import WordRule
from termwise.engine.buffers.codepoints import PointTable, decode
from termwise.engine.buffers.from_str import lengths_of, pack_rows
from termwise.engine.buffers.strings import PADDING, IdRows, StringRows, Strings
from termwise.engine.runtime.dtypes import Flags, Ids, Offsets, offsets_of
from termwise.engine.runtime.scratch import Buffer
from termwise.engine.termdict.ngram_trie import TermTrie
from termwise.engine.termdict.token_cache import TokenCache
from termwise.engine.tokenize import ascii_split, char_ngrams, chars, non_ascii, unicode_split

_CHUNKS_PER_NON_ASCII = 100
"""Text is mostly ASCII if at most one chunk in this many is not."""
_RUNS_AT_ONCE = 2**11
_IS_TRADITIONAL = PointTable()


class NgramRows(NamedTuple):
    """Row r's terms are `ids[:, offsets[r]:offsets[r + 1]]`, in any order, apart from the -1s."""

    ids: Ids
    offsets: Offsets


class CompiledAnalyzer:
    """Turns batches into a trie's ids. If it does not learn, terms new to the trie are -1."""

    def __init__(self, config: AnalyzerConfig, trie: TermTrie, learn: bool) -> None:
        self.config, self.trie, self.learn = config, trie, learn
        self._out = Buffer(np.int32)

    def __call__(self, batch: Any) -> NgramRows:
        """Analyse lists of tokens, or `Strings` that may be overwritten, as the config's kind says."""
        raise NotImplementedError

    def _ngrams(self, units: IdRows) -> NgramRows:
        shortest, longest = self.config.ngram_range
        ids = self.trie.ngram_ids(units, longest, self.learn, self._out)
        return NgramRows(ids[shortest - 1 :], units.offsets)


class _TokenAnalyzer(CompiledAnalyzer):
    """Analyses lists of tokens."""

    def __init__(self, config: AnalyzerConfig, trie: TermTrie, learn: bool) -> None:
        super().__init__(config, trie, learn)
        self._words, self._met_spaces = TokenCache(), False

    def __call__(self, batch: list[list[str]]) -> NgramRows:
        if not self._met_spaces:
            units = self._words.expand(pack_rows(batch), self._resolve_words)
            if not self._met_spaces:
                return self._ngrams(units)
        # The token "new york" must share its id with the bigram. So Python forms the terms, and the
        # trie splits them at their spaces.
        terms = pack_rows(list(map(self.config, batch)))
        return NgramRows(self.trie.term_ids(terms.strings, self.learn)[None], terms.offsets)

    def _resolve_words(self, new: Strings) -> IdRows:
        """Give each new word a row: the id of its stem, or nothing if it is a stop word."""
        config, words = self.config, new.packed().to_list()
        if config.reads_lists and config.preprocess.changes_text:
            words = list(map(config.preprocess, words))
        is_stop_word = map((config.stop_words or frozenset()).__contains__, words)
        offsets = offsets_of(~np.fromiter(is_stop_word, np.bool_, len(words)))
        units = Strings.of_words(config.stop_and_stem(words))
        if (units.data[:-PADDING] == ord(" ")).any():
            self._met_spaces = True
            return IdRows(np.full(units.size, -1, np.int32), offsets)
        return IdRows(self.trie.unit_ids(units, self.learn), offsets)


def _which_are_traditional(points: Ids, bounds: Offsets) -> Flags:
    """Flag the texts that have a traditional character."""
    found = _IS_TRADITIONAL.values(points, lambda new: list(map(is_traditional, new))).nonzero()[0]
    return np.diff(found.searchsorted(bounds)) > 0


class _WordAnalyzer(_TokenAnalyzer):
    """Analyses texts by the word rule."""

    def __init__(self, config: AnalyzerConfig, trie: TermTrie, learn: bool) -> None:
        super().__init__(config, trie, learn)
        self._chunks, self._rule = TokenCache(), config.rule or WordRule()
        options, lower = self._rule.options, config.preprocess.lowercase
        self._normalize = normalizer_for(config.preprocess, options.by_script)
        mode = ascii_split.word_mode.function(options.shortest, options.symbols)
        self._split = ascii_split.Splitter(mode, lower, needs_whole_document())
        self._stops_or_stems = self._caches_ascii = bool(config.stop_words or config.stem_language)
        self._ascii_ids, self._all_ids = Buffer(np.int32), Buffer(np.int32)

    def __call__(self, batch: Any) -> NgramRows:
        rows = self._split(batch)
        if not self._caches_ascii:
            most = rows.strings.size // _CHUNKS_PER_NON_ASCII
            if len(which := non_ascii.find_non_ascii(rows.strings, most + 1)) <= most:
                return self._ngrams(self._mostly_ascii(rows, which))
            self._caches_ascii = True
        return self._ngrams(self._chunks.expand(rows, self._resolve_chunks))

    def _mostly_ascii(self, rows: StringRows, which: Offsets) -> IdRows:
        """Look ASCII chunks up as words, and send only the others, `which`, through the cache."""
        words, others = rows.strings, non_ascii.set_aside(rows.strings, which)
        ids = self.trie.unit_ids(words, self.learn, self._ascii_ids(words.size))
        if not len(which):
            return IdRows(ids, rows.offsets)
        other_ids = self._chunks.expand(others, self._resolve_chunks)
        return non_ascii.splice_ids(IdRows(ids, rows.offsets), which, other_ids, self._all_ids)

    def _resolve_chunks(self, new: Strings) -> IdRows:
        """Give each new chunk a row of ids. An ASCII chunk is a word; others go through the rule."""
        which = non_ascii.find_non_ascii(new)
        cut = self._cut(self._normalize(new.take(which))) if len(which) else None
        words = non_ascii.splice_words(new, which, cut)
        if self._stops_or_stems:
            return self._words.expand(words, self._resolve_words)
        return IdRows(self.trie.unit_ids(words.strings, self.learn), words.offsets)

    def _cut(self, texts: Strings) -> StringRows:
        """Cut normalised texts by the rule, and then their runs of Han by the dictionary."""
        points, bounds = decode(texts)
        classes = IdRows(classes_of_points(points), bounds)
        (words, offsets), is_run = unicode_split.cut_words(texts, classes, self._rule.options)
        if not len(runs := is_run.nonzero()[0]):
            return StringRows(words, offsets)
        marks = chars.MARK, chars.JOINER, chars.EMOJI_JOINER
        has_marks = any((classes.ids == kind).any() for kind in marks)
        in_traditional_text = np.repeat(_which_are_traditional(points, bounds), np.diff(offsets))
        lengths = [
            self._piece_lengths(words.take(part), has_marks, bool(in_traditional_text[part].any()))
            for part in np.array_split(runs, 1 + len(runs) // _RUNS_AT_ONCE)
        ]
        pieces, firsts = unicode_split.subdivide(words, is_run, np.concatenate(lengths))
        return StringRows(pieces, firsts[offsets])

    def _piece_lengths(self, runs: Strings, has_marks: bool, has_traditional: bool) -> Offsets:
        """Measure the dictionary's pieces of some runs, and the line break after each run."""
        lines = runs.packed(ord("\n")).text() + "\n"
        return lengths_of(cut_lines(lines, self._rule.han_words, has_marks, has_traditional))


class _CharAnalyzer(CompiledAnalyzer):
    """Analyses texts as n-grams of characters."""

    def __init__(self, config: AnalyzerConfig, trie: TermTrie, learn: bool) -> None:
        super().__init__(config, trie, learn)
        self._characters = PointTable()

    def __call__(self, batch: Strings) -> NgramRows:
        if self.config.preprocess.lowercase:
            ascii_split.lower_ascii(batch.data)
        points, offsets = decode(self._preprocessed(batch))
        points, offsets = char_ngrams.squeeze_spaces(points, offsets, classes_of_points(points))
        return self._ngrams(IdRows(self._unit_ids(points), offsets))

    def _preprocessed(self, texts: Strings) -> Strings:
        """Preprocess the texts that are not ASCII. A kernel has already lowered the others."""
        which, preprocess = non_ascii.find_non_ascii(texts), self.config.preprocess
        if not (len(which) and preprocess.changes_text):
            return texts
        return texts.replacing(which, normalizer_for(preprocess, False)(texts.take(which)))

    def _unit_ids(self, points: Ids) -> Ids:
        return self._characters.values(
            points, lambda new: self.trie.unit_ids(Strings.of_words(new), self.learn)
        )


class _CharWbAnalyzer(_CharAnalyzer):
    """Analyses texts as n-grams of characters inside words, expanding each distinct word once."""

    def __init__(self, config: AnalyzerConfig, trie: TermTrie, learn: bool) -> None:
        super().__init__(config, trie, learn)
        self._chunks, lower = TokenCache(), config.preprocess.lowercase
        self._split = ascii_split.Splitter(ascii_split.NON_SPACE, lower, ascii_split.NEVER_WHOLE)

    def __call__(self, batch: Strings) -> NgramRows:
        terms = self._chunks.expand(self._split(batch), self._resolve_chunks)
        return NgramRows(terms.ids[None], terms.offsets)

    def _resolve_chunks(self, new: Strings) -> IdRows:
        """Give each new chunk the n-grams of its words. Whitespace outside ASCII may make several."""
        shortest, longest = self.config.ngram_range
        points, offsets = decode(self._preprocessed(new))
        points, bounds, firsts = char_ngrams.pad_words(points, offsets, classes_of_points(points))
        units = IdRows(self._unit_ids(points), bounds)
        ngrams = self.trie.ngram_ids(units, longest, self.learn, self._out)
        ids, offsets = char_ngrams.ngrams_by_word(ngrams, bounds, shortest)
        return IdRows(ids, offsets[firsts])


def compiled_analyzer(config: AnalyzerConfig, trie: TermTrie, learn: bool) -> CompiledAnalyzer:
    of_texts = {"word": _WordAnalyzer, "char": _CharAnalyzer, "char_wb": _CharWbAnalyzer}
    return (_TokenAnalyzer if config.reads_lists else of_texts[config.kind])(config, trie, learn)
