"""The word rule in plain Python. `unicode_split` is its kernel; `docs/languages.md` explains it.

Patterns here run over the text's classes (see `engine.tokenize.chars`), not over the text.
"""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import filterfalse, pairwise
from typing import Any

from termwise.analysis.chinese import dictionary_words, fits_dictionary
from termwise.analysis.preprocess import compose, tidy
from termwise.analysis.scripts import classes_of_text
from termwise.analysis.traditional import spellings_of
from termwise.engine.tokenize import unicode_split
from termwise.engine.tokenize.unicode_split import AUTO, DICTIONARY, PAIRS, WHOLE, RuleOptions

VERSION = 2
"""Saved with every model. Raise it with any change to the words that some text gives, and teach
`analysis.stale` to find the terms that the change touches."""

SKLEARN_PATTERN = r"(?u)\b\w\w+\b"
AUTO_PATTERN = SKLEARN_PATTERN + "(?#auto)"
PATTERN_OF_RULE = {"auto": AUTO_PATTERN, "auto+symbols": r"(?u)\w+|[!-~](?#auto+symbols)"}
"""Regular expressions that give each named rule's tokens on ASCII, and name it in a comment."""
RULE_OF_PATTERN = {pattern: name for name, pattern in PATTERN_OF_RULE.items()}

SEGMENTERS = {"auto": AUTO, "chinese": DICTIONARY, "bigrams": PAIRS, None: WHOLE}

_SYMBOLS = "sidptf"
_WORD = "[wlg][wlgm]*(?:[jz]+[wlgm]+|(?:i[wlg]|(?<=l)dl)[wlgm]*)*"
_SYMBOL = f"p(?:[mt]|zp)*|(?:ff|[{_SYMBOLS}])[mt]*"


def _runs(*scripts: str) -> re.Pattern[str]:
    """Match a word, a run of a script without spaces, a symbol as it is drawn, or a user word."""
    runs = [f"[{letters}][{letters}m]*(?:[jz]+[{letters}m]+)*" for letters in scripts]
    return re.compile("|".join([_WORD, *runs, _SYMBOL, "<=*"]))


_HAN_APART, _HAN_WITH_KANA = _runs("H", "K", "U"), _runs("HK", "U")
_HAN_RUN, _HAN_GAP, _CHARACTER = re.compile("H+"), re.compile(" (?<=H ) *H"), re.compile(".[mjz]*")
_TWO_LETTERS = re.compile("[wl][wl]")
_DEFAULT_OPTIONS = RuleOptions()
_ASCII_PATTERNS = {
    (1, False): re.compile(r"\w+"),
    (2, False): re.compile(r"\w\w+"),
    (1, True): re.compile(r"\w+|[!-~]"),
}


def _pairs(run: str, classes: str) -> list[str]:
    characters = [run[found.start() : found.end()] for found in _CHARACTER.finditer(classes)]
    return [first + second for first, second in pairwise(characters)] or characters


def han_mode_of(classes: str) -> int:
    """Choose how to cut the Han of a text that has these classes."""
    gaps = len(_HAN_GAP.findall(classes))
    runs = len(_HAN_RUN.findall(classes)) if gaps else 0  # Runs matter only beside gaps.
    han, kana = classes.count("H"), classes.count("K")
    return unicode_split.choose_han_mode.function(han, kana, runs, gaps)


def _in_any_spelling(character: str) -> str:
    is_han = classes_of_text(character) == "H"
    return f"[{character}{spellings_of(character)}]" if is_han else re.escape(character)


@lru_cache(maxsize=16)
def _literals(spellings: tuple[str, ...]) -> re.Pattern[str]:
    """Match the longest user word, with its Han in either spelling."""
    longest_first = sorted(spellings, key=len, reverse=True)
    return re.compile("|".join("".join(map(_in_any_spelling, word)) for word in longest_first))


def _mark_literals(text: str, classes: str, spellings: tuple[str, ...]) -> str:
    """Give user words the classes `<===`, except where that would split an alphabetic word."""
    marked = list(classes)
    for found in _literals(spellings).finditer(text):
        start, end = found.span()
        edges = classes[max(start - 1, 0) : start + 1], classes[end - 1 : end + 1]
        if not any(map(_TWO_LETTERS.match, edges)):
            marked[start:end] = "<".ljust(end - start, "=")
    return "".join(marked)


@dataclass(frozen=True)
class WordRule:
    """Cuts lowered text into words.

    >>> WordRule()("crème brûlée, 我不喜欢猫")
    ['crème', 'brûlée', '我', '不', '喜欢', '猫']
    """

    options: RuleOptions = _DEFAULT_OPTIONS
    han_words: tuple[str, ...] = ()
    """User words that join the dictionary."""
    literal_words: tuple[str, ...] = ()
    """User words that the dictionary could never find, such as T恤. They match as written."""

    def with_options(self, **changes: Any) -> "WordRule":
        return replace(self, options=self.options._replace(**changes))

    def with_user_words(self, user_words: Iterable[str]) -> "WordRule":
        spellings = sorted({compose(tidy(word)).strip() for word in user_words} - {""})
        han_words = tuple(filter(fits_dictionary, spellings))
        return WordRule(self.options, han_words, tuple(filterfalse(fits_dictionary, spellings)))

    def __call__(self, text: str) -> list[str]:
        if not self.options.by_script or (text.isascii() and not self.literal_words):
            return _ASCII_PATTERNS[self.options.shortest, self.options.symbols].findall(text)
        return list(self._cut(compose(tidy(text))))

    def _cut(self, text: str) -> Iterator[str]:
        classes = classes_of_text(text)
        han = han_mode_of(classes) if self.options.han_mode == AUTO else self.options.han_mode
        if self.literal_words:
            classes = _mark_literals(text, classes, self.literal_words)
        pattern = _HAN_WITH_KANA if han in (PAIRS, WHOLE) else _HAN_APART
        for found in pattern.finditer(classes):
            run, kind = text[found.start() : found.end()], found[0][0]
            if kind in "wl":
                if len(run) >= self.options.shortest:
                    yield run
            elif kind in _SYMBOLS:
                if self.options.symbols:
                    yield run
            elif kind == "H" and han == DICTIONARY:
                yield from dictionary_words(run, self.han_words, found[0].count("H") < len(run))
            elif (kind == "H" and han == PAIRS) or (kind in "KU" and han != WHOLE):
                yield from _pairs(run, found[0])
            else:
                yield run


_SHORTEST_BY_PATTERN = {
    f"{flag}{edge}{body}{edge}": shortest
    for flag in ("", "(?u)")
    for edge in ("", r"\b")
    for body, shortest in ((r"\w\w+", 2), (r"\w{2,}", 2), (r"\w+", 1), (r"\w{1,}", 1))
}


@lru_cache(maxsize=64)
def rule_for(token_pattern: str, segmenter: str | None) -> WordRule | None:
    """Return the built-in rule that a `token_pattern` names or equals, if there is one."""
    if (name := RULE_OF_PATTERN.get(token_pattern, token_pattern)) in PATTERN_OF_RULE:
        symbols = name == "auto+symbols"
        return WordRule(RuleOptions(SEGMENTERS[segmenter], 1 if symbols else 2, symbols))
    if token_pattern in _SHORTEST_BY_PATTERN:
        return WordRule(RuleOptions(WHOLE, _SHORTEST_BY_PATTERN[token_pattern], by_script=False))
    return None
