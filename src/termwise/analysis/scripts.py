"""The class of every character: the one definition that both routes use.

Classes come from the running Python's Unicode tables, and are worked out as characters are met.
"""

import re
import unicodedata
from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np

from termwise.engine import points
from termwise.engine.arrays import Flags, Ids

_HAN = re.compile(
    "[\u3005-\u3007\u3021-\u3029\u3038-\u303b\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff"
    "\U00020000-\U0003ffff]"
)
_KANA = re.compile("[\u3031-\u3035\u3041-\u30ff\u31f0-\u31ff\uff66-\uff9f\U0001aff0-\U0001b16f]")
_HANGUL = re.compile("[\u1100-\u11ff\u3131-\u318e\ua960-\ua97f\uac00-\ud7ff\uffa0-\uffdc]")
_THAI_LAO_BURMESE_KHMER = re.compile(
    "[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\ua9e0-\ua9ff\uaa60-\uaa7f]"
)
_SCRIPTS = (
    (_HAN, points.HAN),
    (_KANA, points.KANA),
    (_HANGUL, points.HANGUL),
    (_THAI_LAO_BURMESE_KHMER, points.UNSPACED),
)


def class_of(character: str) -> int:
    """Classify one character. The five classes that start words are exactly Python's `\\w`."""
    if character.isdecimal() or character == "_":
        return points.WORD
    if character.isalnum():
        return next((kind for script, kind in _SCRIPTS if script.match(character)), points.WORD)
    if character.isspace():
        return points.SPACE if character.splitlines() == [character] else points.LINE_BREAK
    if character in "\u200c\u200d":
        return points.JOINER
    category = unicodedata.category(character)[0]
    return {"M": points.MARK, "P": points.SYMBOL, "S": points.SYMBOL}.get(category, points.OTHER)


class Translation(dict[int, Any]):
    """A table for `str.translate` that asks a function about each character once."""

    def __init__(self, translate: Callable[[str], int | str]) -> None:
        self._translate = translate

    def __missing__(self, point: int) -> int | str:
        self[point] = self._translate(chr(point))
        return self[point]


_CLASS_LETTERS = Translation(class_of)
CLASS_TABLE = points.PointTable()


def classes_of_text(text: str) -> str:
    """Return a string as long as the text, with each character's class in its place."""
    return text.translate(_CLASS_LETTERS)


def classes_of_points(code_points: Ids) -> Ids:
    return CLASS_TABLE.values(code_points, lambda new: list(map(class_of, new)))


@cache
def needs_whole_document() -> Flags:
    """Flag the code points whose words depend on text beyond the next ASCII separator.

    Capital sigma lowers by its context, U+0338 composes with `=`, and Han and kana (or what
    stripping accents turns into them) are cut by a judgement of the whole document.
    """
    flags = np.zeros(0x40000, np.bool_)
    flags[[0x338, ord("Σ")]] = True
    for first, last in (
        (0x2E80, 0x312F),
        (0x3190, 0x9FFF),
        (0xF900, 0xFAFF),
        (0xFF66, 0xFF9F),
        (0x1AFF0, 0x1B16F),
        (0x1F200, 0x1F2FF),
        (0x20000, 0x3FFFF),
    ):
        flags[first : last + 1] = True
    return flags
