"""N-grams as strings, on the plain route. `engine.termdict.ngram_trie` forms them as ids."""

import re

SPACES = re.compile(r"\s\s+")
"""A run of whitespace, which character n-grams read as one space."""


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


def char_wb_ngrams(text: str, shortest: int, longest: int) -> list[str]:
    """Take n-grams inside each word, padded with spaces. A word that is too short is one term."""
    grams: list[str] = []
    for word in text.split():
        grams += char_ngrams(f" {word} ", min(shortest, len(word) + 2), longest)
    return grams
