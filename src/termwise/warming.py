"""Compiling the kernels ahead of time, by running a tiny job of each kind."""

import numpy as np

from termwise.classify.classifier import TextClassifier
from termwise.engine.runtime.backend import mark_kernels_loaded, use_route
from termwise.image import grid_to_graph, img_to_graph, reconstruct_from_patches_2d
from termwise.text import CountVectorizer, HashingVectorizer, TfidfTransformer, TfidfVectorizer
from termwise.vectorizers.dicts import DictVectorizer
from termwise.vectorizers.hasher import FeatureHasher
from termwise.weighting.weighter import TermWeighter

_TEXTS = ["Café au lait, 我喜欢猫", " ".join(f"word{number}" for number in range(3000))] * 2


def warmup() -> None:
    """Compile or load every common kernel, and use kernels from now on even for small jobs.

    They are cached on disk, so running this while building a container image spares its users the wait.

    Examples
    --------
    >>> warmup()
    """
    with use_route("compiled"):
        for analyzer in ("word", "char", "char_wb"):
            vectorizer = TfidfVectorizer(analyzer=analyzer, ngram_range=(1, 2))
            vectorizer.partial_fit(_TEXTS).partial_fit(_TEXTS).transform(_TEXTS)
            vectorizer.transform(["one document"])
            HashingVectorizer(analyzer=analyzer).transform(_TEXTS)
        CountVectorizer(analyzer=str.split).fit(_TEXTS)
        counts = CountVectorizer().fit_transform(_TEXTS)
        for dtype in ("int64", "float32", "float64"):
            TfidfTransformer().fit_transform(counts.astype(dtype))
            TermWeighter().fit_transform(counts.astype(dtype), [0, 1, 0, 1])
        DictVectorizer().fit_transform([{"key": "text"}])
        FeatureHasher().transform([{"key": 1}])
        TextClassifier(lead_weight=1).fit(_TEXTS, [0, 1, 0, 1]).predict(_TEXTS)
        for dtype in ("uint8", "float32", "float64"):
            reconstruct_from_patches_2d(np.ones((4, 2, 2), dtype), (3, 3))
            img_to_graph(np.ones((3, 3), dtype), mask=np.eye(3, dtype=bool))
        grid_to_graph(3, 3)
    mark_kernels_loaded()
