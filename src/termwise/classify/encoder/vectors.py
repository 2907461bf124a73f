"""From texts to vectors of length 1, through an encoder's files or a user's callable."""

import os
from collections.abc import Callable, Iterator
from threading import Lock
from typing import Any

import numpy as np

from termwise.classify.encoder.files import EncoderFiles
from termwise.classify.encoder.network import Network
from termwise.engine.runtime.dtypes import Array, Floats
from termwise.errors import InputError
from termwise.progress import tracked

EncoderFunction = Callable[[list[str]], Any]
EncoderParameter = str | os.PathLike[str] | EncoderFunction

_TEXTS_A_CALL = 256


def unit_length(vectors: Floats) -> Floats:
    """Scale each row to length 1. A row of zeros stays so."""
    return vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-30)


def _called(function: EncoderFunction, texts: list[str]) -> Iterator[tuple[Array, Floats]]:
    """Yield the numbers of some texts of similar length, and their vectors."""
    order = np.argsort(list(map(len, texts)), kind="stable")
    for rows in (order[at : at + _TEXTS_A_CALL] for at in range(0, len(order), _TEXTS_A_CALL)):
        result = function([texts[row] for row in rows])
        try:
            vectors = np.asarray(result, np.float32)
        except (TypeError, ValueError) as error:
            raise InputError(
                f"The encoder gave a {type(result).__name__} that is not a table of numbers: "
                "return a dense array with a row for each text."
            ) from error
        yield rows, vectors


def _check(vectors: Floats, n_texts: int, width: int | None) -> None:
    if (
        vectors.ndim != 2
        or not vectors.size
        or vectors.shape != (n_texts, width or vectors.shape[1])
    ):
        raise InputError(
            f"The encoder gave the shape {vectors.shape} for {n_texts:,} texts: it must give a row "
            f"of {width or 'equally many'} numbers for each."
        )
    if not np.isfinite(vectors).all():
        raise InputError("The encoder gave NaN or infinity: its vectors must be finite.")


class Encoder:
    """Encodes texts. An encoder's files are opened when they are first needed, and not pickled."""

    def __init__(self, source: EncoderFiles | EncoderFunction, width: int | None = None) -> None:
        self.source, self._width = source, width
        self._network: Network | None = None

    def __reduce__(self) -> tuple[Any, ...]:
        return Encoder, (self.source, self._width)

    def open(self) -> None:
        """Find and load the files now, or raise an error that says how to get them."""
        if self._network is None and isinstance(self.source, EncoderFiles):
            self._network = Network(self.source)

    def _batches(self, texts: list[str]) -> Iterator[tuple[Array, Floats]]:
        if callable(self.source):
            return _called(self.source, texts)
        self.open()
        assert self._network is not None
        return self._network.batches(texts)

    def __call__(self, texts: list[str], known: dict[str, Floats] | None = None) -> Floats:
        """Return a vector for each text. Only distinct texts not yet in `known` are encoded, into it."""
        known = {} if known is None else known
        if new := [text for text in dict.fromkeys(texts) if text not in known]:
            batches = tracked(self._batches(new), "Encoding", len(new), lambda own: len(own[0]))
            for rows, vectors in batches:
                _check(vectors, len(rows), self._width)
                self._width = vectors.shape[1]
                known.update(zip((new[row] for row in rows), unit_length(vectors), strict=True))
        return np.array([known[text] for text in texts], np.float32).reshape(-1, self._width or 1)


class CachedEncoder:
    """An encoder that keeps its vectors, for all the fits and predictions on one set of rows."""

    def __init__(self, given: EncoderParameter) -> None:
        self.encoder = Encoder(given if callable(given) else EncoderFiles.fetched(given))
        self._known: dict[str, Floats] = {}
        self._lock = Lock()

    def __call__(self, texts: list[str]) -> Floats:
        with self._lock:
            return self.encoder(texts, self._known)


class EncoderCache:
    """The encoders that have met a set of rows. It is shared by their subsets, such as folds."""

    def __init__(self) -> None:
        self._encoders: dict[object, CachedEncoder] = {}

    def get(self, given: EncoderParameter) -> CachedEncoder:
        key = id(given) if callable(given) else given  # The entry keeps a callable alive.
        return self._encoders.get(key) or self._encoders.setdefault(key, CachedEncoder(given))
