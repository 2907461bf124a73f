"""Why a text got its class: its score, shared out among its words."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice, pairwise, repeat
from operator import itemgetter
from typing import Any

import numpy as np

from termwise.classify.features.texts import Texts
from termwise.classify.model import Model
from termwise.classify.scoring import CompiledScorer, Features
from termwise.engine.runtime.backend import use_route
from termwise.engine.runtime.dtypes import Array, Floats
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


def _features(
    model: Model, row: Texts, scorer: CompiledScorer | None, scores: Floats
) -> Iterator[Features]:
    """Yield one row's features in each view, and add what they score to `scores`."""
    for number, view in enumerate(model.views):
        text = row.columns[view.column][0]
        found = scorer.views[number].features_of_one(text, scores) if scorer else None
        if found is None:
            counts = view.count(row).astype(np.float64)
            values = model.weighter.weightings[number].apply(counts).data * view.share**0.5
            found = Features(counts.indices.astype(np.int32), counts.data, values)
            scores += values @ model.linear_scorer().rows(model.firsts[number] + found.columns)
        yield found


def _share_among_words(
    totals: dict[str, float], chunk: str, words: list[str], values: Iterator[float], sizes: range
) -> None:
    """Give the value of each character n-gram of a run between spaces to the words that it lies in."""
    padded, at = f" {chunk} ", 0
    owners = [""] * len(padded)
    for word in words:
        if (found := padded.find(word, at)) >= 0:
            at = found + 1  # Pairs of characters overlap.
            owners[found : found + len(word)] = [word] * len(word)
    for n in range(min(sizes[0], len(padded)), min(sizes[-1], len(padded)) + 1):
        for start in range(len(padded) - n + 1):
            if value := next(values):
                window = slice(start, start + n)
                own = set(owners[window]) - {""} or {padded[window].strip() or chunk}
                for word in own:
                    totals[word] += value / len(own)


def _add_characters(
    totals: dict[str, float], model: Model, number: int, row: Texts, own: Features, added: Floats
) -> None:
    """Add to each word what its n-grams in one view add."""
    view, previous = model.views[number], model.views[number - 1]
    config, has_words = view.plan.config, previous.is_words and previous.column == view.column
    cut = previous.tokenizer if has_words else str.split
    text = config.preprocess(view.documents(row)[0])
    columns, offsets = own.by_word or view.columns_by_word(text)
    value_of = dict(zip(own.columns.tolist(), (added / own.counts).tolist(), strict=True))
    values = list(map(value_of.get, columns, repeat(0.0)))
    sizes = range(config.ngram_range[0], config.ngram_range[1] + 1)
    for chunk, (start, end) in zip(text.split(), pairwise(offsets), strict=True):
        if chunk.isascii() and chunk.isalnum():
            totals[chunk] += sum(values[start:end])
        elif len(words := [word for word in cut(chunk) if word[:1].isalnum()]) > 1:
            _share_among_words(totals, chunk, words, iter(values[start:end]), sizes)
        else:
            totals[words[0] if words else chunk] += sum(values[start:end])


def _explain(
    model: Model,
    row: Texts,
    encoded: Floats,
    label: int | None,
    rival: int | None,
    scorer: CompiledScorer | None,
) -> Explanation:
    linear = model.linear_scorer()
    scores = (linear.intercepts + encoded)[None]
    features = list(_features(model, row, scorer, scores))
    ranking = (-scores[0]).argsort(kind="stable")[:2].tolist()
    if label is None:
        label = ranking[-1] if ranking[0] == rival else ranking[0]
    if rival is None and not model.multilabel:
        rival = next((other for other in ranking if other != label), None)

    def margin(by_class: Floats) -> float:
        return by_class.item(label) - (0 if rival is None else by_class.item(rival))

    totals: defaultdict[str, float] = defaultdict(float, {ENCODER: margin(encoded)})
    for number, (view, own) in enumerate(zip(model.views, features, strict=True)):
        added = (scorer or linear).margins(
            own.columns + model.firsts[number], own.values, label, rival
        )
        if view.is_words:
            for name, value in zip(view.names(own.columns, row), added.tolist(), strict=True):
                totals[name] += value
        else:
            _add_characters(totals, model, number, row, own, added)
    by_name = sorted(filter(itemgetter(1), totals.items()), key=itemgetter(0))
    return Explanation(
        label=model.classes.item(label),
        against=None if rival is None else model.classes.item(rival),
        score=margin(scores),
        intercept=margin(linear.intercepts),
        contributions=sorted(by_name, key=itemgetter(1), reverse=True),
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
    scorer = model.compiled_scorer if compiled else None
    for row, encoded in enumerate(_encoder_scores(model, texts)):
        label, rival = (None if given is None else int(given[row]) for given in (labels, rivals))
        with use_route("compiled" if compiled else "plain"):
            found = _explain(model, texts.between(row, row + 1), encoded, label, rival, scorer)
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
    coef, found = model.linear_scorer().of_class(label), dict[str, float]()
    for view, weighting, first in zip(
        model.views, model.weighter.weightings, model.firsts, strict=True
    ):
        if view.is_words:
            effects = coef[first : first + view.width] * weighting.term_weights
            if weighting.classic_idf is not None:
                effects *= weighting.classic_idf
            if view.is_hashed and texts is not None:
                effects *= np.bincount(view.count(texts).indices, minlength=view.width) > 0
            best = np.argpartition(-effects, min(n, len(effects)) - 1)[:n]
            for term, value in zip(view.names(best, texts), effects[best].tolist(), strict=True):
                found[term] = max(value, found.get(term, 0.0))
    ranked = sorted(found.items(), key=lambda item: (-item[1], item[0]))
    return [(term, value) for term, value in ranked[:n] if value > 0]
