"""Removing what tells how a text was saved, not what it says: control codes, and other spellings of
the same characters. The word rule ignores all that, and a classifier's character n-grams should too."""

import re
from functools import cache

from termwise.analysis.normalizer import NEEDS_PYTHON, Normalizer, normalizer_for
from termwise.analysis.preprocess import NO_PREPROCESSING, Preprocessor, compose, tidy
from termwise.engine.buffers.codepoints import PointTable, decode
from termwise.engine.buffers.from_str import pack_texts
from termwise.engine.runtime.backend import use_kernels

_CONTROLS = re.compile("[\0-\x08\x0e-\x1b\x7f-\x9f\u200b\ufeff]")
_IS_FORMATTING = PointTable()
_LEAST_SCREENED, _SCREENED_AT_ONCE = 2**7, 2**11


def without_formatting(text: str) -> str:
    if not text.isascii():
        text = compose(tidy(text))
    return text if text.isprintable() else _CONTROLS.sub(" ", text)


def _may_be_formatting(character: str) -> bool:
    keeps = normalizer_for(NO_PREPROCESSING, True).always_keeps
    return not keeps(character) or bool(_CONTROLS.match(character))


def all_without_formatting(texts: list[str]) -> list[str]:
    """Change the list in place. Kernels find the few texts that may need it, if there are many."""
    if len(texts) < _LEAST_SCREENED or not use_kernels("char_wb", sum(map(len, texts))):
        return list(map(without_formatting, texts))
    for first in range(0, len(texts), _SCREENED_AT_ONCE):
        some = texts[first : first + _SCREENED_AT_ONCE]
        rows = _IS_FORMATTING.which_may_be_nonzero(some)
        # Enter their characters, so that later texts are not flagged merely for having them.
        points = decode(pack_texts([some[row] for row in rows])).ids
        _IS_FORMATTING.values(points, lambda new: list(map(_may_be_formatting, new)))
        for row in rows:
            texts[first + row] = without_formatting(some[row])
    return texts


class _FormattingNormalizer(Normalizer):
    """Removes formatting, and then preprocesses."""

    def __init__(self, preprocess: Preprocessor) -> None:
        super().__init__(preprocess, for_words=False)

    def normalize(self, text: str) -> str:
        return super().normalize(without_formatting(text))

    def _normal_form(self, character: str) -> int:
        return NEEDS_PYTHON if _may_be_formatting(character) else super()._normal_form(character)


formatting_normalizer_for = cache(_FormattingNormalizer)
