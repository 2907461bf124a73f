"""Why a text got its class: its score, shared out among its words."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice, repeat
from operator import itemgetter
from typing import Any

import numpy as np

from termwise.analysis.ngrams import char_wb_ngrams
from termwise.classify.features.texts import Texts
from termwise.classify.features.views import View
from termwise.classify.model import Model
from termwise.classify.scoring import Effects
from termwise.engine.runtime.backend import use_route
from termwise.engine.runtime.dtypes import Array, Floats, Ids
from termwise.errors import InputError
from termwise.weighting.labels import class_number

ENCODER = "(encoder)"
"""The name of the one contribution that a sentence encoder makes."""
_ROWS_ENCODED_AT_ONCE = 1024


@dataclass(frozen=True)
class Explanation:
    """The contributions and the intercept add up to the score: `label`'s, less that of `against`."""

    label: Any
    against: Any
    score: float
    intercept: float
    contributions: list[tuple[str, float]]
    """Terms with what they add, from the strongest for `label` to the strongest against it.
    A sentence encoder's whole part is among them, as "(encoder)"."""

    def reasons(self, n: int) -> list[str]:
        """Return the terms that speak most for the label."""
        terms = (term for term, value in self.contributions if value > 0 and term != ENCODER)
        return list(islice(terms, max(n, 0)))


def _effects(model: Model, row: Texts, compiled: bool) -> list[Effects]:
    """Return what the terms of each view add to one row's scores."""
    found, first = [], 0
    scorer = model.compiled_scorer if compiled else None
    for number, view in enumerate(model.views):
        effects = scorer.effects(number, row.columns[view.column][0]) if scorer else None
        if effects is None:
            counts = view.count(row).astype(np.float64)
            values = model.weighter.weightings[number].apply(counts).data * view.share**0.5
            coef = model.linear_scorer().rows(first + counts.indices)
            effects = Effects(counts.indices, counts.data, values[:, None] * coef)
        found.append(effects)
        first += view.width
    return found


def _add_to_words(
    totals: dict[str, float],
    chunk: str,
    words: list[str],
    value_of: dict[str, float],
    sizes: tuple[int, int],
) -> None:
    """Give what each character n-gram of a run between spaces adds to the words that it lies in."""
    if len(words) < 2:
        totals[words[0] if words else chunk] += sum(
            map(value_of.get, char_wb_ngrams(chunk, *sizes), repeat(0.0))
        )
        return
    padded, at = f" {chunk} ", 0
    owners: list[str | None] = [None] * len(padded)
    for word in words:
        if (found := padded.find(word, at)) >= 0:
            at = found + 1  # Pairs of characters overlap.
            owners[found : found + len(word)] = [word] * len(word)
    for n in range(min(sizes[0], len(padded)), min(sizes[1], len(padded)) + 1):
        for start in range(len(padded) - n + 1):
            if value := value_of.get(ngram := padded[start : start + n]):
                own = dict.fromkeys(filter(None, owners[start : start + n])) or [
                    ngram.strip() or chunk
                ]
                for word in own:
                    totals[word] += value / len(own)


def _contributions(
    model: Model, row: Texts, terms: list[Effects], values: list[Floats], encoded: float
) -> list[tuple[str, float]]:
    """Add up by term. A character n-gram's part goes to the words that it lies in."""
    totals: defaultdict[str, float] = defaultdict(float)
    totals[ENCODER] = encoded
    word_views = {view.column: view for view in model.views if view.is_words}
    for view, own, added in zip(model.views, terms, values, strict=True):
        if view.is_words:
            for name, value in zip(view.names(own.columns, row), added.tolist(), strict=True):
                totals[name] += value
            continue
        config = view.plan.config
        text = config.preprocess(view.documents(row)[0])
        value_of = _value_of_each_occurrence(view, row, own.columns, added / own.counts)
        cut = (
            word_views[view.column].analysis.build_tokenizer()
            if view.column in word_views
            else str.split
        )
        for chunk in text.split():
            words = [chunk]
            if not (chunk.isascii() and chunk.isalnum()):
                words = [word for word in cut(chunk) if word[:1].isalnum()]
            _add_to_words(totals, chunk, words, value_of, config.ngram_range)
    by_name = sorted(filter(itemgetter(1), totals.items()), key=itemgetter(0))
    return sorted(by_name, key=itemgetter(1), reverse=True)


def _value_of_each_occurrence(
    view: View, row: Texts, columns: Ids, values: Floats
) -> dict[str, float]:
    if not view.is_hashed:
        return dict(zip(view.names(columns, row), values.tolist(), strict=True))
    listed = view.terms_by_column(row)
    return {
        term: value
        for column, value in zip(columns.tolist(), values.tolist(), strict=True)
        for term in listed[column]
    }


def _explain(
    model: Model, row: Texts, encoded: Floats, label: int | None, rival: int | None, compiled: bool
) -> Explanation:
    terms, intercepts = (
        _effects(model, row, compiled),
        model.linear_scorer().intercepts.astype(np.float64),
    )
    scores = intercepts + encoded + sum(own.by_class.sum(axis=0) for own in terms)
    ranking = np.argsort(-scores, kind="stable")[:2].tolist()
    if label is None:
        label = ranking[-1] if ranking[0] == rival else ranking[0]
    if rival is None and not model.multilabel:
        rival = next((other for other in ranking if other != label), None)

    def margin(by_class: Floats) -> Floats:
        return by_class[..., label] - (0 if rival is None else by_class[..., rival])

    values = [margin(own.by_class) for own in terms]
    return Explanation(
        label=model.classes.item(label),
        against=None if rival is None else model.classes.item(rival),
        score=float(margin(scores)),
        intercept=float(margin(intercepts)),
        contributions=_contributions(model, row, terms, values, float(margin(encoded))),
    )


def _encoder_scores(model: Model, texts: Texts) -> Iterator[Floats]:
    """Yield what the encoder adds to each row's scores: zeros, if the model has none."""
    if model.encoder is None:
        yield from repeat(np.zeros(len(model.classes)), texts.n_rows)
        return
    for start in range(0, texts.n_rows, _ROWS_ENCODED_AT_ONCE):
        yield from model.encoder(texts.between(start, start + _ROWS_ENCODED_AT_ONCE))


def explanations(
    model: Model, texts: Texts, labels: Array | None = None, rivals: Array | None = None
) -> Iterator[Explanation]:
    """Explain each text's score for a class number against another's.

    By default they are the top class and, where a row has one label, the best of the others.
    """
    compiled = model.uses_kernels(sum(len(text) for column in texts.columns for text in column))
    for row, encoded in enumerate(_encoder_scores(model, texts)):
        label, rival = (None if given is None else int(given[row]) for given in (labels, rivals))
        with use_route("compiled" if compiled else "plain"):
            found = _explain(model, texts.between(row, row + 1), encoded, label, rival, compiled)
        yield found


def explain(model: Model, text: Any, label: Any = None, against: Any = None) -> Explanation:
    """Explain one row, which is a text, or a dict, a list or a frame of texts. Classes are labels."""
    if label is not None and label == against:
        raise InputError(f"{label!r} cannot be explained against itself.")
    if hasattr(text, "columns"):
        row: Any = text
    elif hasattr(text, "items"):
        row = {name: [cell] for name, cell in text.items()}
    else:
        row = np.array([text], object) if isinstance(text, list | tuple) else [text]
    labels, rivals = (
        None if given is None else np.array([class_number(model.classes, given)])
        for given in (label, against)
    )
    if (texts := model.read(row)).n_rows != 1:
        raise InputError(f"explain takes one row, but got {texts.n_rows:,}: call it for each.")
    return next(explanations(model, texts, labels, rivals))


def top_terms(model: Model, label: int, n: int, texts: Texts | None) -> list[tuple[str, float]]:
    """Rank words and phrases by how much one occurrence raises a class's score."""
    coef, first, found = model.linear_scorer().of_class(label), 0, dict[str, float]()
    for view, weighting in zip(model.views, model.weighter.weightings, strict=True):
        if view.is_words:
            effects = coef[first : first + view.width] * weighting.term_weights
            if weighting.classic_idf is not None:
                effects *= weighting.classic_idf
            if view.is_hashed and texts is not None:
                effects *= np.bincount(view.count(texts).indices, minlength=view.width) > 0
            best = np.argpartition(-effects, min(n, len(effects)) - 1)[:n]
            for term, value in zip(view.names(best, texts), effects[best].tolist(), strict=True):
                found[term] = max(value, found.get(term, 0.0))
        first += view.width
    ranked = sorted(found.items(), key=lambda item: (-item[1], item[0]))
    return [(term, value) for term, value in ranked[:n] if value > 0]
