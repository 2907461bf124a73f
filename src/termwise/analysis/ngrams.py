"""N-grams as strings, on the plain route. `engine.termdict.ngram_trie` forms them as ids."""

import re
from collections.abc import Callable, Sequence
from functools import lru_cache
from operator import itemgetter

SPACES = re.compile(r"\s\s+")
"""A run of whitespace, which character n-grams read as one space."""
_LONGEST_SLICED = 32


def word_ngrams(words: list[str], shortest: int, longest: int) -> list[str]:
    """Join each run of n words with spaces. For n = 0 scikit-learn gives empty terms, so we do."""
    if longest == 1:
        return words
    grams: list[str] = []
    for n in range(shortest, min(longest, len(words)) + 1):
        if n > 1:
            grams += map(" ".join, zip(*(words[skip:] for skip in range(n)), strict=False))
        else:
            grams += words if n else [""] * (len(words) + 1)
    return grams


def char_ngrams(text: str, shortest: int, longest: int) -> list[str]:
    sizes = range(shortest, min(longest, len(text)) + 1)
    return [text[start : start + n] for n in sizes for start in range(len(text) - n + 1)]


@lru_cache(maxsize=1024)
def _slicer(length: int, shortest: int, longest: int) -> Callable[[str], Sequence[str]]:
    """Return `char_ngrams` for texts of one length, as one call that runs no Python."""
    sizes = range(shortest, min(longest, length) + 1)
    slices = [slice(start, start + n) for n in sizes for start in range(length - n + 1)]
    return itemgetter(*slices) if len(slices) > 1 else lambda text: [text[own] for own in slices]


def char_wb_ngrams(text: str, shortest: int, longest: int) -> list[str]:
    """Take n-grams inside each word, padded with spaces. A word that is too short is one term."""
    grams: list[str] = []
    for word in text.split():
        padded = f" {word} "
        if shortest <= len(padded) <= _LONGEST_SLICED:
            grams += _slicer(len(padded), shortest, longest)(padded)
        else:
            grams += char_ngrams(padded, min(shortest, len(padded)), longest)
    return grams
