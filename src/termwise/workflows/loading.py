"""Opening a saved classifier. Nothing that reads tables is imported, so `explain` starts quickly."""

import os

from termwise.classify.classifier import TextClassifier
from termwise.errors import InputError
from termwise.persistence.file import load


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
    model = load(path)
    if not isinstance(model, TextClassifier) or not model.__sklearn_is_fitted__():
        raise InputError(f"{path} holds no fitted TextClassifier: make one with termwise train.")
    return model
