"""Why a text got its class: its score, shared out among its words."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from termwise.classify.features.texts import Texts
from termwise.classify.model import Model
from termwise.engine.csr.matrix import Matrix
from termwise.engine.runtime.dtypes import Array, offsets_of

_MOST_OWNERS = 16


@dataclass(frozen=True)
class Explanation:
    """The contributions and the intercept add up to the score: `label`'s, less that of `against`."""

    label: Any
    against: Any
    score: float
    intercept: float
    contributions: list[tuple[str, float]]
    """Terms with what they add, from the strongest for `label` to the strongest against it."""

    def reasons(self, n: int) -> list[str]:
        """Return the terms that speak most for the label."""
        return [term for term, value in self.contributions[:n] if value > 0]


def _words_by_position(text: str, words: list[str]) -> list[str | None]:
    """Say, for each character of a text, which of its words (given in order) it belongs to."""
    owners: list[str | None] = [None] * len(text)
    at = 0
    for word in words:
        if (found := text.find(word, at)) >= 0:
            at = found + 1  # Pairs of characters overlap.
            if word[0].isalnum():
                owners[found : found + len(word)] = [word] * len(word)
    return owners


def _owners(gram: str, text: str, owners: list[str | None]) -> list[str]:
    """Return the words that the first few occurrences of a character n-gram lie in."""
    if gram == " ":  # It counts the words.
        return list(dict.fromkeys(filter(None, owners))) or [text.strip()]
    found: list[str] = []
    at = text.find(gram)
    while at >= 0 and len(found) < _MOST_OWNERS:
        found += dict.fromkeys(filter(None, owners[at : at + len(gram)]))
        at = text.find(gram, at + 1) if found else -1
    return found or [gram.strip()]


class _Attribution:
    """Turns a batch's features into contributions by term."""

    def __init__(self, model: Model, texts: Texts, features: Matrix) -> None:
        self._model, self._texts = model, texts
        self._firsts = offsets_of(np.array([view.width for view in model.views]))
        self._configs = [view.vectorizer.execution_plan().config for view in model.views]
        used = np.unique(features.indices)
        self._names: dict[int, str] = {}
        for view, first, end in zip(model.views, self._firsts, self._firsts[1:], strict=False):
            own = used[(used >= first) & (used < end)]
            self._names.update(zip(own.tolist(), view.names(own - first, texts), strict=True))

    def by_term(self, row: int, columns: Array, values: Array) -> list[tuple[str, float]]:
        """A character n-gram's contribution goes, in equal parts, to the words that it lies in."""
        totals: defaultdict[str, float] = defaultdict(float)
        view_of = self._firsts.searchsorted(columns, "right") - 1
        for number, view in enumerate(self._model.views):
            located = None if view.is_words else self._located(row, number)
            own = (view_of == number) & (values != 0)
            for column, value in zip(columns[own].tolist(), values[own].tolist(), strict=True):
                name = self._names[column]
                terms = (name,) if located is None else _owners(name, *located)
                for term in terms:
                    totals[term] += value / len(terms)
        return sorted(totals.items(), key=lambda item: -item[1])

    def _located(self, row: int, number: int) -> tuple[str, list[str | None]]:
        """Return the text as a character view reads it, and the word at each of its positions."""
        view, config, words = (
            self._model.views[number],
            self._configs[number],
            self._configs[number - 1],
        )
        (text,) = view.documents(self._texts.take([row]))
        text = f" {' '.join(config.preprocess(text).split())} "
        return text, _words_by_position(text, words.rule(text) if words and words.rule else [])


def explanations(
    model: Model, texts: Texts, labels: Array | None = None, rivals: Array | None = None
) -> Iterator[Explanation]:
    """Explain each text's score for a class number against another's.

    By default they are the top class and, where a row has one label, the best of the others.
    """
    weights, features, classes = model.weights(), model.features(texts), model.classes.tolist()
    scores, attribution = model.scorer(features), _Attribution(model, texts, features)
    for row, ranking in enumerate(np.argsort(-scores, axis=1, kind="stable")):
        allowed = (
            ranking if rivals is None or len(ranking) == 1 else ranking[ranking != rivals[row]]
        )
        label = allowed[0] if labels is None else labels[row]
        others = ranking[ranking != label]
        rival = (
            rivals[row]
            if rivals is not None
            else None
            if model.multilabel or not len(others)
            else others[0]
        )
        own = slice(features.indptr[row], features.indptr[row + 1])
        columns = np.append(features.indices[own], -1)
        effects = weights[columns, label].astype(np.float64) - (
            0 if rival is None else weights[columns, rival]
        )
        contributions = attribution.by_term(row, columns[:-1], features.data[own] * effects[:-1])
        score = float(features.data[own] @ effects[:-1] + effects[-1])
        against = None if rival is None else classes[rival]
        yield Explanation(classes[label], against, score, float(effects[-1]), contributions)


def top_terms(model: Model, label: int, n: int, texts: Texts | None) -> list[tuple[str, float]]:
    """Rank words and phrases by how much one occurrence raises a class's score."""
    weights, first, found = model.weights(), 0, dict[str, float]()
    for view, weighting in zip(model.views, model.weighter.weightings, strict=True):
        if view.is_words:
            effects = weights[first : first + view.width, label] * weighting.term_weights
            effects = effects if weighting.classic_idf is None else effects * weighting.classic_idf
            if view.is_hashed and texts is not None:
                effects = effects * np.bincount(
                    view.count(texts).indices, minlength=view.width
                ).clip(0, 1)
            best = np.argpartition(-effects, min(n, len(effects)) - 1)[:n]
            for term, value in zip(view.names(best, texts), effects[best].tolist(), strict=True):
                found[term] = max(value, found.get(term, 0.0))
        first += view.width
    return sorted(
        (item for item in found.items() if item[1] > 0), key=lambda item: (-item[1], item[0])
    )[:n]
