"""When two column names mean the same column."""

import unicodedata

LONGEST_NAME = 1_000
"""Longer text is no name, and is not normalised, which can take quadratic time."""


def normalize_name(name: str) -> str:
    """Return a column's name without the differences that people do not mean.

    >>> normalize_name(" Review_Text ") == normalize_name("review text")
    True
    """
    if len(name) > LONGEST_NAME:
        return name
    return " ".join(unicodedata.normalize("NFKC", name).casefold().replace("_", " ").split())
