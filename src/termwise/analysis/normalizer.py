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
from termwise.engine.runtime.dtypes import Ids

NEEDS_PYTHON = -1
_QUOTES = np.array(list(map(ord, HEBREW_SIGNS)))


def _stands_alone(character: str) -> bool:
    """Say whether a character's normal form is the same in any context.

    That rules out capital sigma, and all that might compose with the character before it.
    """
    is_rare_letter = character > "\uffff" and character.isalpha()
    is_jamo = "\u1160" <= character <= "\u11ff"
    is_mark = unicodedata.category(character)[0] == "M"
    return not (is_rare_letter or is_jamo or is_mark or character == "Σ")


class Normalizer:
    """Preprocesses strings and, if `for_words`, also tidies and composes them."""

    def __init__(self, preprocess: Preprocessor, for_words: bool) -> None:
        self._preprocess, self._for_words, self.table = preprocess, for_words, PointTable()

    def normalize(self, text: str) -> str:
        text = self._preprocess(text)
        return compose(tidy(text)) if self._for_words else text

    def _normal_form(self, character: str) -> int:
        """Return what a character becomes, negated if that holds only when no quote follows it."""
        changed = self.normalize(character)
        if not (len(changed) == 1 and _stands_alone(character) and _stands_alone(changed)):
            return NEEDS_PYTHON
        may_be_hebrew = self._for_words and not changed.isascii()
        if may_be_hebrew and unicode_pattern(HEBREW_LETTER).match(changed):
            return -ord(changed)
        return ord(changed)

    def always_keeps(self, character: str) -> bool:
        """Say whether a character stays as it is, and changes none of its neighbours."""
        return self._normal_form(character) == ord(character)

    def normal_forms(self, points: Ids) -> Ids:
        """Return what each code point becomes, or a negative number if that depends on the others."""
        return self.table.values(points, lambda new: list(map(self._normal_form, new)))

    def __call__(self, strings: Strings) -> Strings:
        points, bounds = decode(strings)
        normal = self.normal_forms(points)
        needs_context = np.flatnonzero(normal < 0)
        if len(needs_context):
            before_quote = np.isin(normal.take(needs_context + 1, mode="clip"), _QUOTES)
            needs_context = needs_context[before_quote | (normal[needs_context] == NEEDS_PYTHON)]
            np.abs(normal, out=normal)
        result = pack_points(normal, bounds)
        if not len(needs_context):
            return result
        rest = np.unique(bounds.searchsorted(needs_context, "right") - 1)
        changed = list(map(self.normalize, strings.take(rest).packed().to_list()))
        return result.replacing(rest, Strings.of_words(changed))


normalizer_for = lru_cache(maxsize=None)(Normalizer)
