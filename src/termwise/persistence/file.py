"""Saving and loading estimators."""

import json
import warnings
from typing import Any

from sklearn.base import BaseEstimator

from termwise.errors import InputError
from termwise.persistence.codec import Decoder, Encoder
from termwise.persistence.container import (
    FORMAT_VERSION,
    opened,
    version_of,
    warn_of_other_versions,
    write,
)
from termwise.persistence.migrations import terms_of_word_rule_1
from termwise.state import Versioned, require
from termwise.tables.source import Location


def _versions(estimators: list[BaseEstimator]) -> dict[str, str]:
    """Name the versions of what decides these estimators' terms."""
    versioned = [estimator for estimator in estimators if isinstance(estimator, Versioned)]
    parts = {part for estimator in versioned for part in estimator.versioned_parts()}
    return {part: version_of(part) for part in sorted(parts)}


def save(estimator: BaseEstimator, path: Location) -> None:
    """Save an estimator as data, with no code.

    The file appears whole or not at all, and the same fit gives the same bytes.

    Parameters
    ----------
    estimator : estimator or Pipeline
        One of termwise's own estimators, fitted or not, or a pipeline of them.
    path : str or path
        The file to write. One that exists is replaced.

    Raises
    ------
    InputError
        If the estimator holds code, such as a tokenizer, a subclass or a scikit-learn learner.

    Examples
    --------
    >>> from termwise import CountVectorizer
    >>> save(CountVectorizer().fit(["to be or not"]), "words.termwise")
    """
    encoder = Encoder()
    tree = encoder.encode(estimator, "this object")
    if not encoder.estimators:
        raise InputError(f"Cannot save a {type(estimator).__name__}: it is not an estimator.")
    body = json.dumps({"versions": _versions(encoder.estimators), "estimator": tree})
    try:
        Decoder(encoder.arrays, FORMAT_VERSION).decode(json.loads(body)["estimator"])
    except Exception as error:
        raise InputError(f"Cannot save this estimator, as it would not load: {error}") from error
    write(path, body, encoder.arrays)


def load(path: Location) -> Any:
    """Open a saved estimator. No code in the file is run.

    A warning says if the word rule, the segmenter or the stemmer has changed since it was saved.

    Parameters
    ----------
    path : str or path
        A file from `save` or `termwise train`, of this release or an earlier one.

    Returns
    -------
    estimator : estimator or Pipeline
        What was saved.

    Raises
    ------
    InputError
        If the file is damaged, is not a model, or has a newer format. Also if its encoder is not on
        this machine: nothing is downloaded, and the message says how to get it.

    Examples
    --------
    >>> from termwise import CountVectorizer
    >>> save(CountVectorizer().fit(["to be or not"]), "words.termwise")
    >>> load("words.termwise").get_feature_names_out().tolist()
    ['be', 'not', 'or', 'to']
    """
    with opened(path) as contents:
        decoder = Decoder(contents.arrays, contents.version)
        estimator = decoder.decode(contents.tree)
        require(isinstance(estimator, BaseEstimator), "the structure")
    if contents.versions.get("word rule") == "1":
        del contents.versions["word rule"]
        if stale := terms_of_word_rule_1(decoder.estimators):
            warnings.warn(
                f"{path} was trained with version 1 of the word rule. Texts no longer give "
                f"{len(stale):,} of its terms, such as {stale[:3]}: train it again to use them.",
                stacklevel=2,
            )
    warn_of_other_versions(path, contents.versions)
    for own in decoder.estimators:
        if (model := getattr(own, "model_", None)) is not None:
            model.open_encoder()
    return estimator
