"""Snowball stems, through PyStemmer."""

import threading
from typing import Any

from termwise.errors import InputError

_per_thread = threading.local()


def stemmer(language: str) -> Any:
    """Return this thread's stemmer for a language: one stemmer cannot serve two threads."""
    stemmers = vars(_per_thread)
    if language not in stemmers:
        import Stemmer

        try:
            stemmers[language] = Stemmer.Stemmer(language.lower(), 0)  # No cache of users' words.
        except (KeyError, UnicodeError):
            known = ", ".join(Stemmer.algorithms())
            message = f'No stemmer for stem_language="{language}". Choose from {known}.'
            raise InputError(message) from None
    return stemmers[language]


def stem(words: list[str], language: str) -> list[str]:
    """Stem each word. One with a lone surrogate, which Snowball refuses, stays as it is."""
    try:
        return stemmer(language).stemWords(words)
    except UnicodeEncodeError:
        return words if len(words) == 1 else [stem([word], language)[0] for word in words]
