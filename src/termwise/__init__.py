"""Turn text into features and classify it.

Names load on first use, so that importing the package costs nothing.
"""

from importlib import import_module
from typing import Any

__version__ = "0.1.0"

_SUBMODULES = ("assess", "dask", "image", "report", "tables", "text", "workflows")
_HOMES = {
    "CountVectorizer": "vectorizers.count",
    "DictVectorizer": "vectorizers.dicts",
    "FeatureHasher": "vectorizers.hasher",
    "HashingVectorizer": "vectorizers.hashing",
    "TermWeighter": "weighting.weighter",
    "TextClassifier": "classify.classifier",
    "TfidfTransformer": "weighting.tfidf",
    "TfidfVectorizer": "vectorizers.tfidf",
    "from_sklearn": "persistence.convert",
    "grid_to_graph": "image",
    "img_to_graph": "image",
    "load": "persistence.file",
    "save": "persistence.file",
    "to_sklearn": "persistence.convert",
    "use_route": "engine.runtime.backend",
    "warmup": "warming",
}

__all__ = [*_HOMES, "image", "text"]


def __getattr__(name: str) -> Any:
    if name in _SUBMODULES:
        return import_module(f"{__name__}.{name}")
    if name in _HOMES:
        return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return sorted(__all__)
