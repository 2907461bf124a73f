"""Training on an encoder's vectors, with the same held-out rows as the terms have."""

import weakref
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse
from threadpoolctl import threadpool_limits

from termwise.classify.encoder.ridge import VectorRows, fit_ridge
from termwise.classify.encoder.scoring import EncoderScorer, KernelScorer
from termwise.classify.encoder.vectors import CachedEncoder, EncoderParameter
from termwise.classify.training.examples import Examples, SplitExamples
from termwise.engine.runtime.dtypes import Array, Floats, Keys
from termwise.engine.runtime.threads import thread_map
from termwise.progress import tracked

_LEAST_WEIGHT = 1e-6
_FEW_ROWS = 4_000


class EncoderModel(NamedTuple):
    """The encoder's own classifier, with its scores on the held-out rows."""

    scorer: EncoderScorer
    held_scores: Floats


def _class_names(encoder: CachedEncoder, classes: Array) -> dict[int, str]:
    """Return the labels that read as words, by class number. Each is one more row of its class.

    A callable gets none, since it may only look up vectors that were computed for the texts.
    """
    if callable(encoder.encoder.source):
        return {}
    return {
        number: label.replace("_", " ")
        for number, label in enumerate(classes.tolist())
        if isinstance(label, str) and sum(map(str.isalpha, label)) > 1
    }


class EncodedRows(NamedTuple):
    """The vectors of the training rows, which must be in memory."""

    encoder: CachedEncoder
    vectors: Floats
    balance: float

    @classmethod
    def of(cls, examples: Examples, given: EncoderParameter, balance: float) -> "EncodedRows":
        encoder = examples.encoders.get(given)
        return cls(encoder, encoder(examples.texts.joined()), balance)


def _fit(
    encoded: EncodedRows, examples: Examples, rows: Array, names: dict[int, str], seed: int
) -> KernelScorer:
    labels = examples.labels
    targets, weights = labels.membership[rows], examples.weights[rows].astype(np.float64)
    if not labels.multilabel:
        class_rows = np.maximum(targets.sum(axis=0), 1)
        weights *= targets @ (class_rows.mean() / class_rows) ** encoded.balance
    name_targets = sparse.eye_array(len(labels.classes), format="csr")[list(names)]
    with_names = VectorRows(
        np.vstack([encoded.vectors[rows], encoded.encoder(list(names.values()))]),
        sparse.vstack([targets, name_targets], "csr"),
        np.append(np.maximum(weights, _LEAST_WEIGHT), np.ones(len(names))),
    )
    return fit_ridge(with_names, seed)


def _first_rows(split: SplitExamples, clusters: Keys) -> Array:
    """Return the row that stands for each of these clusters when it is held out."""
    candidates = np.flatnonzero(split.fold_keys < 1)
    known, firsts = np.unique(split.clusters[candidates], return_index=True)
    return candidates[firsts[known.searchsorted(clusters)]]


def train_encoder(
    split: SplitExamples,
    encoded: EncodedRows,
    folds: list[tuple[float, float]],
    held_clusters: Keys,
    seed: int,
) -> EncoderModel:
    """Fit on all rows, and again without each fold, to score that.

    Few rows are fitted both with the classes' names and without, since names can mislead. The fit with
    the smaller error on the held-out rows is kept.
    """
    examples, keys, held = split.examples, split.fold_keys, _first_rows(split, held_clusters)
    truth = examples.labels.take(held).indicator()

    def train(names: dict[int, str]) -> EncoderModel:
        held_scores = np.zeros(truth.shape)

        def fit(fold: tuple[float, float] | None) -> Any:
            if fold is None:
                return _fit(encoded, examples, np.arange(len(keys)), names, seed)
            inside = (keys >= fold[0]) & (keys < fold[1])
            if (own := inside[held]).any():
                scorer = _fit(encoded, examples, np.flatnonzero(~inside), names, seed)
                held_scores[own] = scorer(encoded.vectors[held[own]])
            return None

        kernel, *_ = tracked(thread_map(fit, [None, *folds]), "Learning", 1 + len(folds))
        cache = weakref.ref(encoded.encoder)
        return EncoderModel(EncoderScorer(encoded.encoder.encoder, kernel, cache), held_scores)

    names = _class_names(encoded.encoder, examples.labels.classes) if len(keys) <= _FEW_ROWS else {}
    with threadpool_limits(1, "blas"):  # The last bits would depend on the number of cores.
        models = list(map(train, [names, {}] if names else [{}]))
    return min(models, key=lambda model: np.square(model.held_scores - truth).sum())
