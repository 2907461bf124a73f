"""Cutting runs of Han into dictionary words, with rjieba."""

import re
from functools import lru_cache
from typing import Any

_KNOWN_TO_JIEBA = re.compile("[\u3400-\u4dbf\u4e00-\u9fff]+")
_NOT_A_LETTER = re.compile(r"[^\u4e00-\u9fff\n\w]")


def fits_dictionary(word: str) -> bool:
    """Say whether the dictionary can find this user word. It only ever sees runs of Han."""
    return _KNOWN_TO_JIEBA.fullmatch(word) is not None


@lru_cache(maxsize=4)
def _jieba(user_words: tuple[str, ...]) -> Any:
    """Build a dictionary of our own, which nobody's `rjieba.add_word` can change."""
    import rjieba

    jieba = rjieba.Jieba()
    for word in user_words:
        jieba.add_word(word, None, None)
    return jieba


def cut_han(runs: str, user_words: tuple[str, ...], may_have_marks: bool = True) -> list[str]:
    """Cut runs of Han, one a line. Each line break comes back as a piece of its own."""
    pieces: list[str] = _jieba(user_words).cut(runs)
    if not (may_have_marks and _NOT_A_LETTER.search(runs)):
        return pieces
    words: list[list[str]] = []
    for piece in pieces:
        if _NOT_A_LETTER.match(piece):
            words[-1].append(piece)  # A mark or a joiner stays with its character.
        else:
            words.append([piece])
    return list(map("".join, words))
