"""Scoring a text by how near its vector lies to those of the training texts."""

import weakref
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from termwise.classify.encoder.files import EncoderFiles
from termwise.classify.encoder.vectors import CachedEncoder, Encoder, unit_length
from termwise.classify.features.texts import Texts
from termwise.engine.runtime.dtypes import Floats
from termwise.errors import InputError
from termwise.state import State, saved_array

_ROWS_AT_ONCE = 256


def similarities(vectors: Floats, centres: Floats, gamma: float) -> Floats:
    """Return exp(gamma * (cosine - 1)), the Gaussian kernel, between vectors of length 1."""
    table = vectors @ centres.T
    table -= 1
    table *= gamma
    return np.exp(table, out=table)


class KernelScorer(NamedTuple):
    """A class's score is a weighted sum of similarities to centres, so it is near 0 far from all."""

    mean: Floats
    """Taken from each vector first, since some encoders put all texts close together."""
    centres: Floats
    coef: Floats
    """By centre and class."""
    gamma: float

    def __call__(self, vectors: Floats) -> Floats:
        scores = np.empty((len(vectors), self.coef.shape[1]))
        for start in range(0, len(vectors), _ROWS_AT_ONCE):
            rows = slice(start, start + _ROWS_AT_ONCE)
            centred = unit_length(vectors[rows] - self.mean)
            scores[rows] = similarities(centred, self.centres, self.gamma) @ self.coef
        return scores


@dataclass(frozen=True, eq=False)
class EncoderScorer:
    """The encoder's part of a model: what it adds to the score of each row and class."""

    encoder: Encoder
    kernel: KernelScorer
    cache: "weakref.ref[CachedEncoder] | None" = None
    """It lives as long as the training rows do, so cross-validation predicts without encoding."""

    def __call__(self, texts: Texts) -> Floats:
        cached = self.cache and self.cache()
        return self.kernel((cached or self.encoder)(texts.joined()))

    def times(self, factor: float) -> "EncoderScorer":
        return replace(
            self, kernel=self.kernel._replace(coef=self.kernel.coef * np.float32(factor))
        )

    def __getstate__(self) -> dict[str, Any]:
        return vars(replace(self, cache=None))

    def saved(self) -> State:
        if not isinstance(files := self.encoder.source, EncoderFiles):
            raise InputError(
                "Cannot save an encoder that is a callable, since a model file holds no code. Give "
                "its name or its folder instead, or pickle the classifier."
            )
        mean, centres, coef, gamma = self.kernel
        arrays = {"mean": mean, "centres": centres.astype(np.float16), "coef": coef}
        return {**files.saved(), **arrays, "gamma": gamma}

    @classmethod
    def restored(cls, state: State, n_classes: int) -> "EncoderScorer":
        mean = saved_array(state, "mean", "float32", None)
        centres = saved_array(state, "centres", "float16", None, len(mean)).astype(np.float32)
        coef = saved_array(state, "coef", "float32", len(centres), n_classes)
        kernel = KernelScorer(mean, centres, coef, float(state["gamma"]))
        return cls(Encoder(EncoderFiles.restored(state), len(mean)), kernel)
