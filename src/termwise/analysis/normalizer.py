"""Normalising many strings at once on the compiled route.

Most characters become one other character wherever they stand. Python is asked about each of those
once, and a table does the rest without the GIL. A string with any other character goes to Python.
"""

import unicodedata
from functools import lru_cache

import numpy as np

from termwise.analysis.preprocess import HEBREW_LETTER, HEBREW_SIGNS, Preprocessor, compose, tidy
from termwise.analysis.scripts import unicode_pattern
from termwise.engine.buffers.codepoints import PointTable, decode
from termwise.engine.buffers.from_str import pack_points
from termwise.engine.buffers.strings import Strings

_NEEDS_PYTHON = -1
_QUOTES = np.array(list(map(ord, HEBREW_SIGNS)))


def _stands_alone(character: str) -> bool:
    """Rule out capital sigma, and all that might compose with the character before it."""
    is_rare_letter = character > "\uffff" and character.isalpha()
    is_jamo = "\u1160" <= character <= "\u11ff"
    return not (
        is_rare_letter or is_jamo or character == "Σ" or unicodedata.category(character)[0] == "M"
    )


class Normalizer:
    """Preprocesses strings and, if `for_words`, also tidies and composes them."""

    def __init__(self, preprocess: Preprocessor, for_words: bool) -> None:
        self._preprocess, self._for_words, self.table = preprocess, for_words, PointTable()

    def change(self, text: str) -> str:
        text = self._preprocess(text)
        return compose(tidy(text)) if self._for_words else text

    def _fold(self, character: str) -> int:
        """Return what a character becomes, negated if that holds only when no quote follows it."""
        changed = self.change(character)
        if not (len(changed) == 1 and _stands_alone(character) and _stands_alone(changed)):
            return _NEEDS_PYTHON
        if (
            self._for_words
            and not changed.isascii()
            and unicode_pattern(HEBREW_LETTER).match(changed)
        ):
            return -ord(changed)
        return ord(changed)

    def __call__(self, strings: Strings) -> Strings:
        points, bounds = decode(strings)
        folded = self.table.values(points, lambda new: list(map(self._fold, new)))
        unsettled = np.flatnonzero(folded < 0)
        if len(unsettled):
            before_quote = np.isin(folded.take(unsettled + 1, mode="clip"), _QUOTES)
            unsettled = unsettled[before_quote | (folded[unsettled] == _NEEDS_PYTHON)]
            np.abs(folded, out=folded)
        result = pack_points(folded, bounds)
        if not len(unsettled):
            return result
        rest = np.unique(bounds.searchsorted(unsettled, "right") - 1)
        changed = list(map(self.change, strings.take(rest).packed().to_list()))
        return result.replacing(rest, Strings.of_words(changed))


normalizer_for = lru_cache(maxsize=None)(Normalizer)
