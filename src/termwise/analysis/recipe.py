"""The built-in analysis in plain Python: the reference that the kernels are tested against."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from typing import Any

from termwise.analysis.preprocess import Preprocessor
from termwise.analysis.stems import stem
from termwise.analysis.word_rule import WordRule

SPACES = re.compile(r"\s\s+")

as_plain_str = str.__str__
"""Return a str's characters without its subclass, whose own `__str__` might say something else."""


def word_grams(words: list[str], shortest: int, longest: int) -> list[str]:
    if longest == 1:
        return words
    grams: list[str] = []
    for n in range(shortest, min(longest, len(words)) + 1):
        if n > 1:
            grams += map(" ".join, zip(*(words[skip:] for skip in range(n)), strict=False))
        else:
            grams += words if n else [""] * (len(words) + 1)
    return grams


def character_grams(text: str, shortest: int, longest: int) -> list[str]:
    sizes = range(shortest, min(longest, len(text)) + 1)
    return [text[start : start + n] for n in sizes for start in range(len(text) - n + 1)]


def padded_word_grams(text: str, shortest: int, longest: int) -> list[str]:
    grams: list[str] = []
    for word in text.split():
        grams += character_grams(f" {word} ", min(shortest, len(word) + 2), longest)
    return grams


@dataclass(frozen=True)
class AnalyzerConfig:
    """How a text, or a list of tokens, becomes terms. It runs none of the user's code."""

    kind: str
    """"word", "char" or "char_wb" for a text; "tokens" for a list."""
    ngram_range: tuple[int, int]
    preprocess: Preprocessor
    rule: WordRule | None = None
    stop_words: frozenset[Any] | None = None
    stem_language: str | None = None

    @property
    def spaced(self) -> bool:
        """Whether the units of a term are words, with a space between them."""
        return self.kind in ("word", "tokens")

    def refine(self, words: list[Any]) -> list[Any]:
        """Drop stop words, then stem the rest."""
        if self.stop_words:
            words = [word for word in words if word not in self.stop_words]
        return stem(words, self.stem_language) if self.stem_language else words

    def _preprocessed(self, text: str) -> str:
        """A subclass of str is lowered by its own method, as in scikit-learn, and is then plain text."""
        if type(text) is str:
            return self.preprocess(text)
        lowered = text.lower() if self.preprocess.lowercase else text
        return replace(self.preprocess, lowercase=False)(as_plain_str(lowered))

    def __call__(self, document: Any) -> list[Any]:
        shortest, longest = self.ngram_range
        if self.kind == "tokens":
            tokens = (
                list(map(self.preprocess, document)) if self.preprocess.changes_text else document
            )
            return word_grams(self.refine(tokens), shortest, longest)
        text = self._preprocessed(document)
        if self.rule is not None:
            return word_grams(self.refine(self.rule(text)), shortest, longest)
        if self.kind == "char":
            return character_grams(SPACES.sub(" ", text), shortest, longest)
        return padded_word_grams(text, shortest, longest)


FINISHED_TERMS = AnalyzerConfig("tokens", (1, 1), Preprocessor())
"""Leaves a list of terms as it is."""


@dataclass(frozen=True)
class Analyzer:
    """Turns a document into terms: first the steps, which may be the user's code, then a recipe."""

    steps: tuple[Callable[[Any], Any], ...]
    recipe: AnalyzerConfig | None
    tokenizer: Callable[[Any], Any] | None = None
    """The step that cuts the text, if one does."""

    def prepare(self, document: Any) -> Any:
        for step in self.steps:
            document = step(document)
        return document

    def __call__(self, document: Any) -> Iterable[Any]:
        prepared = self.prepare(document)
        return prepared if self.recipe is None else self.recipe(prepared)
