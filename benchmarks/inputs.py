"""Inputs that the speed benchmarks derive from real corpora."""

import re
from collections import Counter

import numpy as np

_CYRILLIC = str.maketrans(
    "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ",
    "абцдефгхийклмнопярстувшжызАБЦДЕФГХИЙКЛМНОПЯРСТУВШЖЫЗ",
)


def cyrillic(texts):
    """Spell English in Cyrillic letters: real word statistics, with no ASCII word left."""
    return [text.translate(_CYRILLIC) for text in texts]


def lines(texts, n):
    """Cut texts into n documents of about one line."""
    found = [line for text in texts for line in re.findall(r"\S.{10,70}\b", text)]
    return (found * -(-n // len(found)))[:n]


def new_words(n_documents, length=100, seed=0):
    """Text in which nearly every word occurs once."""
    letters = np.random.default_rng(seed).integers(97, 123, (n_documents, length, 9), np.uint8)
    letters[:, :, -1] = 32
    return [row.tobytes().decode() for row in letters]


def word_counts(texts):
    """Dicts of numbers: each text's words with their counts."""
    return [dict(Counter(text.lower().split())) for text in texts]


def records(texts):
    """Dicts of categories and numbers: a window around each word, as a tagger would make."""
    words = " ".join(texts).split()
    windows = zip(words, words[1:], words[2:], strict=False)
    return [
        {"before": a, "word": b, "after": c, "end": b[-2:], "length": len(b), "title": b.istitle()}
        for a, b, c in windows
    ]
