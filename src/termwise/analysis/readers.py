"""The built-in analysis on the compiled route: from a batch of documents to the ids of its terms.

A reader belongs to one thread. It remembers what each distinct chunk or word stands for, so Python
(lowering, NFC, stop words, stems) only ever sees the new ones.
"""

from collections.abc import Callable
from itertools import chain
from typing import Any, NamedTuple

import numpy as np

from termwise.analysis.chinese import cut_han
from termwise.analysis.preprocess import compose, tidy
from termwise.analysis.recipe import Recipe
from termwise.analysis.scripts import classes_of_points, needs_whole_document
from termwise.analysis.word_rule import WordRule
from termwise.engine import chunks
from termwise.engine.arrays import Ids, Offsets, offsets_of
from termwise.engine.characters import pad_words, squeeze_spaces, word_grams
from termwise.engine.memo import Memo
from termwise.engine.points import PointTable, decode
from termwise.engine.strings import IdRows, StringRows, Strings
from termwise.engine.trie import TermTrie
from termwise.engine.words import cut_words, subdivide

_NEVER_WHOLE = np.zeros(0, np.bool_)


class Grams(NamedTuple):
    """Row r's terms are `ids[:, offsets[r]:offsets[r + 1]]`, in any order, apart from the -1s."""

    ids: Ids
    offsets: Offsets


def _each(strings: Strings, change: Callable[[str], str]) -> list[str]:
    """Change packed strings: with one call for all, unless they hold the NUL that parts them."""
    text = strings.text()
    if text.count("\0") == strings.size - 1:
        return change(text).split("\0")
    return list(map(change, strings.to_list()))


def _beyond_ascii(strings: Strings, change: Callable[[Strings], list[str]]) -> Strings:
    """Change the strings that are not ASCII. Kernels have already lowered the others."""
    which = chunks.beyond_ascii(*strings)
    if not len(which):
        return strings
    return strings.rewritten(which, lambda chosen: Strings.of_words(change(chosen)))


def _token_rows(documents: list[list[str]]) -> StringRows:
    lengths = np.fromiter(map(len, documents), np.int64, len(documents))
    return StringRows(Strings.of_words(list(chain.from_iterable(documents))), offsets_of(lengths))


class Reader:
    """Reads batches into a trie's ids. If it does not learn, terms new to the trie are -1."""

    def __init__(self, recipe: Recipe, trie: TermTrie, learn: bool) -> None:
        self.recipe, self.trie, self.learn = recipe, trie, learn

    def read(self, batch: Any) -> Grams:
        raise NotImplementedError

    def _grams(self, units: IdRows) -> Grams:
        shortest, longest = self.recipe.ngram_range
        return Grams(self.trie.gram_ids(units, longest, self.learn)[shortest - 1 :], units.offsets)


class _TokenReader(Reader):
    """Reads lists of tokens."""

    def __init__(self, recipe: Recipe, trie: TermTrie, learn: bool) -> None:
        super().__init__(recipe, trie, learn)
        self._words = Memo()
        self._met_spaces = False

    def read(self, batch: list[list[str]]) -> Grams:
        if not self._met_spaces:
            units = self._words.expand(_token_rows(batch), self._resolve_words)
            if not self._met_spaces:
                return self._grams(units)
        # "new york" must share its id with the bigram, so such terms are spelled out and split.
        terms = _token_rows(list(map(self.recipe, batch)))
        return Grams(self.trie.term_ids(terms.strings, self.learn)[None], terms.offsets)

    def _resolve_words(self, new: Strings) -> IdRows:
        recipe = self.recipe
        prepare = recipe.kind == "tokens" and any(recipe.preprocess)
        words = _each(new.packed(), recipe.preprocess) if prepare else new.packed().to_list()
        stops = map((recipe.stop_words or frozenset()).__contains__, words)
        kept = offsets_of(~np.fromiter(stops, np.bool_, len(words)))
        units = Strings.of_words(recipe.refine(words))
        if (units.data == ord(" ")).any():
            self._met_spaces = True
            return IdRows(np.full(units.size, -1, np.int32), kept)
        return IdRows(self.trie.unit_ids(units, self.learn), kept)


class _WordReader(_TokenReader):
    """Reads texts by the word rule."""

    def __init__(self, recipe: Recipe, trie: TermTrie, learn: bool) -> None:
        super().__init__(recipe, trie, learn)
        self._chunks = Memo()
        self._rule = recipe.rule or WordRule()
        self._mode = chunks.WORDS_AND_SYMBOLS if self._rule.style.symbols else chunks.WORDS

    def read(self, batch: Any) -> Grams:
        lower = self.recipe.preprocess.lowercase
        rows = chunks.split_chunks(batch, self._mode, lower, needs_whole_document())
        return self._grams(self._chunks.expand(rows, self._resolve_chunks))

    def _resolve_chunks(self, new: Strings) -> IdRows:
        words = self._cut(_beyond_ascii(new, self._normalise))
        if self.recipe.stop_words or self.recipe.stem_language:
            return self._words.expand(words, self._resolve_words)
        return IdRows(self.trie.unit_ids(words.strings, self.learn), words.offsets)

    def _normalise(self, strings: Strings) -> list[str]:
        if not self._rule.style.scripts:
            return _each(strings, self.recipe.preprocess)
        # One at a time, since NFC is quick only while it finds nothing to compose.
        return list(map(compose, _each(strings, lambda text: tidy(self.recipe.preprocess(text)))))

    def _cut(self, texts: Strings) -> StringRows:
        points, bounds = decode(texts)
        starts, ends, for_dictionary, offsets = cut_words(
            texts.data, texts.starts, classes_of_points(points), bounds, *self._rule.style
        )
        words = Strings(texts.data, starts, ends)
        chosen = for_dictionary.nonzero()[0]
        if not len(chosen):
            return StringRows(words, offsets)
        runs = words.take(chosen).packed().text().replace("\0", "\n")
        pieces = cut_han(runs, self._rule.han_words)
        lengths = np.fromiter(map(len, pieces), np.int64, len(pieces))
        starts, ends, firsts = subdivide(*words, for_dictionary, lengths)
        return StringRows(Strings(texts.data, starts, ends), firsts[offsets])


class _CharacterReader(Reader):
    """Reads texts as n-grams of characters."""

    def __init__(self, recipe: Recipe, trie: TermTrie, learn: bool) -> None:
        super().__init__(recipe, trie, learn)
        self._characters = PointTable()

    def read(self, batch: Strings) -> Grams:
        if self.recipe.preprocess.lowercase:
            chunks.lower_ascii(batch.data)
        points, offsets = decode(self._preprocessed(batch))
        points, offsets = squeeze_spaces(points, offsets, classes_of_points(points))
        return self._grams(IdRows(self._unit_ids(points), offsets))

    def _preprocessed(self, texts: Strings) -> Strings:
        preprocess = self.recipe.preprocess
        return (
            _beyond_ascii(texts, lambda some: _each(some, preprocess)) if any(preprocess) else texts
        )

    def _unit_ids(self, points: Ids) -> Ids:
        return self._characters.values(
            points, lambda new: self.trie.unit_ids(Strings.of_words(new), self.learn)
        )


class _PaddedWordReader(_CharacterReader):
    """Reads texts as n-grams of characters inside words, expanding each distinct word once."""

    def __init__(self, recipe: Recipe, trie: TermTrie, learn: bool) -> None:
        super().__init__(recipe, trie, learn)
        self._chunks = Memo()

    def read(self, batch: Strings) -> Grams:
        lower = self.recipe.preprocess.lowercase
        rows = chunks.split_chunks(batch, chunks.NON_SPACE, lower, _NEVER_WHOLE)
        terms = self._chunks.expand(rows, self._resolve_chunks)
        return Grams(terms.ids[None], terms.offsets)

    def _resolve_chunks(self, new: Strings) -> IdRows:
        shortest, longest = self.recipe.ngram_range
        points, offsets = decode(self._preprocessed(new))
        points, bounds, first_words = pad_words(points, offsets, classes_of_points(points))
        grams = self.trie.gram_ids(IdRows(self._unit_ids(points), bounds), longest, self.learn)
        ids, offsets = word_grams(grams, bounds, shortest)
        return IdRows(ids, offsets[first_words])


_READERS = {
    "tokens": _TokenReader,
    "word": _WordReader,
    "char": _CharacterReader,
    "char_wb": _PaddedWordReader,
}


def reader_for(recipe: Recipe, trie: TermTrie, learn: bool) -> Reader:
    return _READERS[recipe.kind](recipe, trie, learn)
