"""The word rule in plain Python. `engine.words` is its kernel; `docs/languages.md` explains it.

Patterns here run over the text's classes (see `engine.points`), not over the text.
"""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import pairwise
from typing import Any

from termwise.analysis.chinese import dictionary_words, fits_dictionary
from termwise.analysis.preprocess import compose, tidy
from termwise.analysis.scripts import classes_of_text
from termwise.analysis.traditional import spellings_of
from termwise.engine.tokenize import unicode_split as words

VERSION = 2
"""Saved with every model. Raise it with any change to the words that some text gives, and teach
`analysis.stale` to find the terms that the change touches."""

SKLEARN_PATTERN = r"(?u)\b\w\w+\b"
AUTO_PATTERN = SKLEARN_PATTERN + "(?#auto)"
PATTERN_OF_RULE = {"auto": AUTO_PATTERN, "auto+symbols": r"(?u)\w+|[!-~](?#auto+symbols)"}
"""Regular expressions that give each named rule's tokens on ASCII, and name it in a comment."""
RULE_OF_PATTERN = {pattern: name for name, pattern in PATTERN_OF_RULE.items()}

SEGMENTERS = {
    "auto": words.AUTO,
    "chinese": words.DICTIONARY,
    "bigrams": words.PAIRS,
    None: words.WHOLE,
}


_SYMBOLS = "sidptf"
_SPACED_WORD = "[wlg][wlgm]*(?:[jz]+[wlgm]+|(?:i[wlg]|(?<=l)dl)[wlgm]*)*"
_SYMBOL = f"p(?:[mt]|zp)*|(?:ff|[{_SYMBOLS}])[mt]*"


def _runs(*scripts: str) -> re.Pattern[str]:
    """Match a spaced word, a run of another script, a symbol as it is drawn, or a user word."""
    runs = [f"[{letters}][{letters}m]*(?:[jz]+[{letters}m]+)*" for letters in scripts]
    return re.compile("|".join([_SPACED_WORD, *runs, _SYMBOL, "<=*"]))


_HAN_APART, _HAN_WITH_KANA = _runs("H", "K", "U"), _runs("HK", "U")
_HAN_RUN, _HAN_GAP, _CHARACTER = re.compile("H+"), re.compile("H +(?=H)"), re.compile(".[mjz]*")
_TWO_LETTERS = re.compile("[wl][wl]")
_DEFAULT_STYLE = words.Style(words.AUTO, 2, symbols=False, scripts=True)
_SIMPLE = {
    (1, False): re.compile(r"\w+"),
    (2, False): re.compile(r"\w\w+"),
    (1, True): re.compile(r"\w+|[!-~]"),
}


def _pairs(run: str, classes: str) -> list[str]:
    characters = [run[found.start() : found.end()] for found in _CHARACTER.finditer(classes)]
    return [first + second for first, second in pairwise(characters)] or characters


def _judge(classes: str) -> int:
    runs, gaps = len(_HAN_RUN.findall(classes)), len(_HAN_GAP.findall(classes))
    return words.judge.function(classes.count("H"), classes.count("K"), runs, gaps)


def _in_any_spelling(character: str) -> str:
    is_han = classes_of_text(character) == "H"
    return f"[{character}{spellings_of(character)}]" if is_han else re.escape(character)


@lru_cache(maxsize=16)
def _literals(spellings: tuple[str, ...]) -> re.Pattern[str]:
    """Match the longest user word, with its Han in either spelling."""
    longest_first = sorted(spellings, key=len, reverse=True)
    return re.compile("|".join("".join(map(_in_any_spelling, word)) for word in longest_first))


def _mark_literals(text: str, classes: str, spellings: tuple[str, ...]) -> str:
    """Give user words the classes `<===`, except where that would split a spaced word."""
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

    style: words.Style = _DEFAULT_STYLE
    han_words: tuple[str, ...] = ()
    literal_words: tuple[str, ...] = ()
    """User words that the dictionary could never find, such as T恤. They match as written."""

    def with_options(self, **changes: Any) -> "WordRule":
        return replace(self, style=self.style._replace(**changes))

    def with_user_words(self, user_words: Iterable[str]) -> "WordRule":
        spellings = sorted({compose(tidy(word)).strip() for word in user_words} - {""})
        return replace(
            self,
            han_words=tuple(filter(fits_dictionary, spellings)),
            literal_words=tuple(word for word in spellings if not fits_dictionary(word)),
        )

    def __call__(self, text: str) -> list[str]:
        if not self.style.scripts or (text.isascii() and not self.literal_words):
            return _SIMPLE[self.style.shortest, self.style.symbols].findall(text)
        return list(self._cut(compose(tidy(text))))

    def _cut(self, text: str) -> Iterator[str]:
        classes = classes_of_text(text)
        han = _judge(classes) if self.style.han == words.AUTO else self.style.han
        if self.literal_words:
            classes = _mark_literals(text, classes, self.literal_words)
        pattern = _HAN_WITH_KANA if han in (words.PAIRS, words.WHOLE) else _HAN_APART
        for found in pattern.finditer(classes):
            run, kind = text[found.start() : found.end()], found[0][0]
            if kind in "wl":
                if len(run) >= self.style.shortest:
                    yield run
            elif kind in _SYMBOLS:
                if self.style.symbols:
                    yield run
            elif kind == "H" and han == words.DICTIONARY:
                yield from dictionary_words(run, self.han_words)
            elif han == words.PAIRS if kind == "H" else kind in "KU" and han != words.WHOLE:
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
        return WordRule(words.Style(SEGMENTERS[segmenter], 1 if symbols else 2, symbols, True))
    if token_pattern in _SHORTEST_BY_PATTERN:
        return WordRule(words.Style(words.WHOLE, _SHORTEST_BY_PATTERN[token_pattern], False, False))
    return None
