"""Snowball stems, through snowballstemmer, which runs PyStemmer's C code wherever that is installed."""

import threading
from importlib.util import find_spec
from typing import Any

from termwise.errors import InputError

_per_thread = threading.local()


def stemmer(language: str) -> Any:
    """Return this thread's stemmer for a language: one stemmer cannot serve two threads."""
    stemmers = vars(_per_thread)
    if language not in stemmers:
        import snowballstemmer

        try:
            found = snowballstemmer.stemmer(language.lower())
        except (KeyError, UnicodeError):
            known = ", ".join(snowballstemmer.algorithms())
            message = f'No stemmer for stem_language="{language}". Choose from {known}.'
            raise InputError(message) from None
        found.maxCacheSize = 0  # PyStemmer would keep users' words.
        stemmers[language] = found
    return stemmers[language]


def stemmer_package() -> str:
    """Name the package whose version decides the stems."""
    return "PyStemmer" if find_spec("Stemmer") else "snowballstemmer"


def stem(words: list[str], language: str) -> list[str]:
    """Stem each word. One with a lone surrogate, which Snowball refuses, stays as it is."""
    try:
        return stemmer(language).stemWords(words)
    except UnicodeEncodeError:
        return words if len(words) == 1 else [stem([word], language)[0] for word in words]
