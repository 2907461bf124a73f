"""Opening a saved classifier. Nothing that reads tables is imported, so `explain` starts quickly."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING

import termwise
from termwise.classify.model import Model
from termwise.errors import InputError
from termwise.persistence.container import read_model

if TYPE_CHECKING:
    from termwise.classify.classifier import TextClassifier


def load_classifier(path: str | os.PathLike[str]) -> TextClassifier:
    """Open a model file, and check that it holds a fitted classifier.

    Parameters
    ----------
    path : str or path
        A file from `train` or `termwise.save`.

    Returns
    -------
    model : TextClassifier
        The fitted classifier.

    Examples
    --------
    >>> from termwise.tables import Source
    >>> from termwise.workflows import train
    >>> _ = train(Source("sample/train.csv"), "shop.termwise")
    >>> "delivery" in load_classifier("shop.termwise").classes_
    True
    """
    model = termwise.load(path)
    if not isinstance(model, termwise.TextClassifier) or not model.__sklearn_is_fitted__():
        raise InputError(f"{path} holds no fitted TextClassifier: make one with termwise train.")
    return model


def load_model(path: str | os.PathLike[str]) -> Model:
    """Open a classifier for prediction alone. Only a file of an older format needs scikit-learn."""
    return read_model(path) or load_classifier(path).model_
