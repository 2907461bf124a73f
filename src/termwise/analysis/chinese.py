"""Cutting runs of Han into dictionary words, with rjieba, whose dictionary is simplified."""

import re
from functools import lru_cache
from itertools import accumulate, pairwise
from typing import Any

from termwise.analysis.scripts import COMMON_HAN
from termwise.analysis.traditional import is_traditional, to_simplified

_KNOWN_TO_JIEBA = re.compile(f"[{COMMON_HAN}]+")
_NOT_A_LETTER = re.compile(rf"[^{COMMON_HAN}\n\w]")


def fits_dictionary(word: str) -> bool:
    """Say whether the dictionary can find this user word. It only ever sees runs of Han."""
    return _KNOWN_TO_JIEBA.fullmatch(word) is not None


@lru_cache(maxsize=4)
def _jieba(user_words: tuple[str, ...]) -> Any:
    """Build a dictionary of our own, which nobody's `rjieba.add_word` can change."""
    import rjieba

    jieba = rjieba.Jieba()
    for word in dict.fromkeys([*user_words, *map(to_simplified, user_words)]):
        jieba.add_word(word, None, None)
    return jieba


def _simplify_runs(runs: str) -> str:
    """Convert those runs of Han, one a line, that have a traditional character."""
    lines = runs.split("\n")
    return "\n".join([to_simplified(run) if is_traditional(run) else run for run in lines])


def cut_lines(
    runs: str, user_words: tuple[str, ...], has_marks: bool, has_traditional: bool
) -> list[str]:
    """Cut runs of Han, one a line, into pieces as long as their words. They may be respelled."""
    return cut_han(_simplify_runs(runs) if has_traditional else runs, user_words, has_marks)


def dictionary_words(run: str, user_words: tuple[str, ...], has_marks: bool = True) -> list[str]:
    """Cut a run of Han where its simplified form is cut."""
    if not is_traditional(run):
        return cut_han(run, user_words, has_marks)
    ends = accumulate(map(len, cut_han(to_simplified(run), user_words)), initial=0)
    return [run[start:end] for start, end in pairwise(ends)]


def cut_han(runs: str, user_words: tuple[str, ...], may_have_marks: bool = True) -> list[str]:
    """Cut runs of Han as they are spelled, one a line. Each line break is a piece of its own."""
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
