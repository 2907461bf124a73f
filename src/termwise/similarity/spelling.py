"""Features that survive a typing mistake: character n-grams of a text's plain spelling."""

import unicodedata
from typing import Any

from scipy import sparse

from termwise.analysis.preprocess import strip_accents_unicode, tidy
from termwise.analysis.scripts import Translation, count_cjk
from termwise.analysis.traditional import to_simplified
from termwise.engine.csr.matrix import Matrix
from termwise.vectorizers.tfidf import TfidfVectorizer
from termwise.vectorizers.vocabulary.pruning import EmptyVocabularyError


def _plain(character: str) -> str:
    category = unicodedata.category(character)
    if character.isspace() or character in ",;":
        return " "
    if category[0] in "PC":
        return ""
    if count_cjk(character):
        return f" {unicodedata.normalize('NFKC', to_simplified(character))} "
    return strip_accents_unicode(character).casefold()


_PLAIN = Translation(_plain)
_PLAIN_ASCII = bytes(ord(_plain(chr(point)) or "?") for point in range(128)).ljust(256)
_DROPPED_ASCII = bytes(point for point in range(128) if not _plain(chr(point)))


def plain_spelling(text: str) -> str:
    """Drop case, accents and punctuation, and simplify Chinese. A blank text gives "".

    Spaces go round the text, and round each character of Chinese, Japanese and Korean. An n-gram
    then spans half as many of those, each of which says about as much as two or three letters.

    >>> plain_spelling("Café  SX-70,臺灣")
    ' cafe sx70 台 湾 '
    """
    if text.isascii():
        plain = text.encode().translate(_PLAIN_ASCII, _DROPPED_ASCII).decode()
    else:
        plain = tidy(text).translate(_PLAIN)
    words = plain.split() or text.split()
    return f" {' '.join(words)} " if words else ""


def idf_rows(spellings: list[str], **options: Any) -> Matrix:
    """Return for each text the idf of the terms that it has. `options` are a vectorizer's."""
    try:
        vectorizer = TfidfVectorizer(lowercase=False, binary=True, norm=None, **options)
        return vectorizer.fit_transform(spellings)
    except EmptyVocabularyError:
        return sparse.csr_matrix((len(spellings), 0))
