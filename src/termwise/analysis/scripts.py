"""The class of every character: the one definition that both routes use.

What is a letter, a digit or a mark comes from the running Python's Unicode tables, and the other
properties from `regex`, which ASCII never needs. Classes are worked out as characters are met.
"""

import unicodedata
from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np

from termwise.engine.buffers.codepoints import PointTable
from termwise.engine.runtime.dtypes import Flags, Ids
from termwise.engine.tokenize import chars

COMMON_HAN = "\u3400-\u4dbf\u4e00-\u9fff"
"""The ideographs of the basic plane, as ranges for a pattern."""

_PAST_IDEOGRAPHS = 0x40000
_HAN = r"[\p{Script_Extensions=Han}--\p{Other_Number}]"
_KANA = r"[\p{Script_Extensions=Hiragana}\p{Script_Extensions=Katakana}]"

_LETTER_CLASSES = {
    chars.HAN: _HAN,
    chars.KANA: _KANA,
    # Written without spaces: a line breaks by a dictionary, or at any syllable or ideograph.
    chars.UNSPACED: r"""[
        \p{Line_Break=SA}\p{Line_Break=AK}\p{Line_Break=AP}\p{Line_Break=AS}\p{Ideographic}\p{Yi}
    ]""",
    # One letter is a whole syllable, and so may be a word.
    chars.SYLLABLE: r"""[
        \p{Indic_Syllabic_Category=Consonant}\p{Indic_Syllabic_Category=Vowel_Independent}
        [\p{Letter}&&[\p{Hangul}\p{Tibetan}\p{Ethiopic}\p{Cherokee}\p{Canadian_Aboriginal}\p{Vai}]]
    ]""",
}
_OTHER_CLASSES = {
    chars.PICTOGRAPH: r"\p{Extended_Pictographic}",
    chars.SKIN_TONE: r"\p{Emoji_Modifier}",
    chars.FLAG_LETTER: r"\p{Regional_Indicator}",
    chars.EMOJI_JOINER: r"\p{Word_Break=ZWJ}",
    chars.MARK: r"[\p{Emoji_Component}&&\p{Format}]",  # The tags that spell a region's flag.
    chars.JOINER: r"[\p{Format}--\p{Word_Break=Other}--\p{Word_Break=Numeric}]",
    chars.MIDDLE_DOT: "·",
    # Forms of the colon and the apostrophe belong to no one script, and end a word as in ASCII.
    chars.INNER_SYMBOL: r"""[
        [\p{Word_Break=ALetter}&&[\p{Punctuation}\p{Modifier_Symbol}]]
        [\p{Word_Break=MidLetter}--\p{Script=Common}]
    ]""",
}
_CLASSES_BY_CATEGORY = {"M": chars.MARK, "P": chars.SYMBOL, "S": chars.SYMBOL}


@cache
def unicode_pattern(pattern: str) -> Any:
    """Compile a pattern that names Unicode properties. Whitespace in it is ignored."""
    import regex

    return regex.compile("".join(pattern.split()), regex.VERSION1)


def characters_with(properties: str, end: int) -> str:
    """Return the characters below code point `end` that are in a set of Unicode properties."""
    every = np.arange(end, dtype="<u4").tobytes().decode("utf-32-le", "surrogatepass")
    return "".join(unicode_pattern(f"{properties}+").findall(every))


def _as_groups(classes: dict[int, str]) -> str:
    """Make one pattern with a group for each class, which is named by the class's letter."""
    return "|".join(f"(?P<{chr(kind)}>{properties})" for kind, properties in classes.items())


_LETTER_GROUPS, _OTHER_GROUPS = _as_groups(_LETTER_CLASSES), _as_groups(_OTHER_CLASSES)


def _first_class(groups: str, character: str, default: int) -> int:
    found = None if character.isascii() else unicode_pattern(groups).match(character)
    return ord(found.lastgroup) if found else default


def class_of(character: str) -> int:
    """Classify one character. The six classes that start words are exactly Python's `\\w`."""
    if character.isdecimal() or character == "_":
        return chars.WORD
    if character in "lL":
        return chars.LETTER_L
    if character.isalnum():
        return _first_class(_LETTER_GROUPS, character, chars.WORD)
    if character.isspace():
        return chars.SPACE if character.splitlines() == [character] else chars.LINE_BREAK
    by_category = _CLASSES_BY_CATEGORY.get(unicodedata.category(character)[0], chars.OTHER)
    return _first_class(_OTHER_GROUPS, character, by_category)


class Translation(dict[int, Any]):
    """A table for `str.translate` that asks a function about each character once."""

    def __init__(self, translate: Callable[[str], int | str]) -> None:
        self._translate = translate

    def __missing__(self, point: int) -> int | str:
        self[point] = self._translate(chr(point))
        return self[point]


_CLASS_LETTERS = Translation(class_of)
CLASS_TABLE = PointTable()


def classes_of_text(text: str) -> str:
    """Return a string as long as the text, with each character's class in its place."""
    return text.translate(_CLASS_LETTERS)


def classes_of_points(code_points: Ids) -> Ids:
    return CLASS_TABLE.values(code_points, lambda new: list(map(class_of, new)))


@cache
def _cjk_flags() -> Flags:
    """Flag Han, kana and Hangul letters. The last flag stands for all higher code points."""
    letters = rf"[[{_HAN}{_KANA}\p{{Hangul}}]&&[\p{{Letter}}\p{{Letter_Number}}]]"
    flags = np.zeros(_PAST_IDEOGRAPHS + 1, np.bool_)
    flags[_points_of(characters_with(letters, _PAST_IDEOGRAPHS))] = True
    return flags


def _points_of(text: str) -> Ids:
    return np.frombuffer(text.encode("utf-32-le", "surrogatepass"), "<i4")


def count_cjk(text: str) -> int:
    """Count the Han, kana and Hangul characters of a text. Give it long texts, not many short ones.

    >>> count_cjk("猫が好き, 고양이, cats。")
    7
    """
    if text.isascii():
        return 0
    return int(np.count_nonzero(_cjk_flags().take(_points_of(text), mode="clip")))


@cache
def needs_whole_document() -> Flags:
    """Flag the code points whose words depend on text beyond the next ASCII separator.

    Capital sigma lowers by its context, U+0338 composes with `=`, and Han and kana (or what
    normalising turns into them) are cut in a way that the whole document decides. Whole blocks are
    flagged, so that a job on ASCII loads no table.
    """
    flags = np.zeros(_PAST_IDEOGRAPHS, np.bool_)
    flags[[0x338, ord("Σ")]] = True
    for first, last in (
        (0x2E80, 0x312F),
        (0x3190, 0x9FFF),
        (0xF900, 0xFAFF),
        (0xFF66, 0xFF9F),
        (0x16FE0, 0x16FFF),
        (0x1AFF0, 0x1B16F),
        (0x1F200, 0x1F2FF),
        (0x20000, _PAST_IDEOGRAPHS - 1),
    ):
        flags[first : last + 1] = True
    return flags
