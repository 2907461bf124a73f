"""The built-in analysis in plain Python: the reference that the kernels are tested against."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from typing import Any

from termwise.analysis.ngrams import SPACES, char_ngrams, char_wb_ngrams, word_ngrams
from termwise.analysis.preprocess import NO_PREPROCESSING, Preprocessor
from termwise.analysis.stems import stem
from termwise.analysis.word_rule import WordRule

as_plain_str = str.__str__
"""Return a str's characters without its subclass, whose own `__str__` might say something else."""


@dataclass(frozen=True)
class AnalyzerConfig:
    """How a text, or a list of tokens, becomes terms. It runs none of the user's code."""

    kind: str
    """What it reads: a text for "word", "char" and "char_wb"; a list for "tokens" and "terms"."""
    ngram_range: tuple[int, int] = (1, 1)
    preprocess: Preprocessor = NO_PREPROCESSING
    rule: WordRule | None = None
    """Cuts the text into words. Only the kind "word" has one."""
    stop_words: frozenset[Any] | None = None
    stem_language: str | None = None

    @property
    def reads_lists(self) -> bool:
        return self.kind in ("tokens", "terms")

    @property
    def word_level(self) -> bool:
        """Whether terms are made of words, with a space between them, and not of characters."""
        return self.kind not in ("char", "char_wb")

    @property
    def can_compile(self) -> bool:
        """Whether kernels can form these n-grams. They have no n-gram of length 0."""
        return self.ngram_range[0] > 0

    def stop_and_stem(self, words: list[Any]) -> list[Any]:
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
        if self.reads_lists:
            if self.preprocess.changes_text:
                document = list(map(self.preprocess, document))
            return word_ngrams(self.stop_and_stem(document), *self.ngram_range)
        text = self._preprocessed(document)
        if self.rule is not None:
            return word_ngrams(self.stop_and_stem(self.rule(text)), *self.ngram_range)
        if self.kind == "char":
            return char_ngrams(SPACES.sub(" ", text), *self.ngram_range)
        return char_wb_ngrams(text, *self.ngram_range)


FINISHED_TERMS = AnalyzerConfig("terms")
"""Leaves a list of terms as it is. It follows an analyzer that is the user's own code."""


@dataclass(eq=False)
class Analyzer:
    """Turns a document into terms: first the steps, which may be the user's code, then a config.

    The other fields declare what the steps do, so that nobody has to inspect them.
    """

    steps: tuple[Callable[[Any], Any], ...]
    config: AnalyzerConfig = FINISHED_TERMS
    preprocess: Preprocessor = NO_PREPROCESSING
    """The lowering and stripping that is known to happen, in a step or in the config."""
    tokenizer: Callable[[Any], Any] | None = None
    """The step that cuts the text, if one does."""
    any_objects: bool = True
    """Whether the steps may give a list of tokens or terms that are not str."""
    keeps_text: bool = False
    """Whether the steps return a str as it is."""

    def prepare(self, document: Any) -> Any:
        """Run the steps, and return what the config reads."""
        for step in self.steps:
            document = step(document)
        return document

    def __call__(self, document: Any) -> Iterable[Any]:
        return self.config(self.prepare(document))
