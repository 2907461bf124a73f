"""The model file: safetensors with one JSON document and a checksum. See `docs/model-file.md`."""

import hashlib
import json
import warnings
from importlib import metadata
from pathlib import Path
from typing import Any

import numpy as np
import safetensors
import safetensors.numpy
from sklearn.base import BaseEstimator

from termwise.analysis import word_rule
from termwise.engine.runtime.dtypes import Array
from termwise.errors import InputError
from termwise.persistence.codec import Decoder, Encoder
from termwise.persistence.migrations import terms_of_word_rule_1
from termwise.state import Versioned, require
from termwise.tables.source import Location
from termwise.tables.writers.atomic import atomic_output

FORMAT_VERSION = 2
_DOCUMENT = "document"
"""The tensor that holds the JSON. The header could not: safetensors limits that to 100 MB."""


class ModelFileError(InputError):
    """A file is not a model that this release can open."""


def _checksum(body: str, arrays: dict[str, Array]) -> str:
    digest = hashlib.sha256(body.encode())
    for key, array in sorted(arrays.items()):
        digest.update(f"{key} {array.dtype.name} {array.shape}".encode())
        digest.update(array.reshape(-1).view("uint8").data)
    return digest.hexdigest()


def _version_of(part: str) -> str:
    packages = {"segmenter": "rjieba", "stemmer": "PyStemmer"}
    return metadata.version(packages[part]) if part in packages else str(word_rule.VERSION)


def _versions(estimators: list[BaseEstimator]) -> dict[str, str]:
    """Name the versions of what decides these estimators' terms."""
    versioned = [estimator for estimator in estimators if isinstance(estimator, Versioned)]
    parts = {part for estimator in versioned for part in estimator.versioned_parts()}
    return {part: _version_of(part) for part in sorted(parts)}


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
    arrays = {**encoder.arrays, _DOCUMENT: np.frombuffer(body.encode(), np.uint8)}
    header = f"{FORMAT_VERSION} {_checksum(_DOCUMENT, arrays)} {_DOCUMENT}"
    with atomic_output(path) as temporary:
        # One metadata key, since the order of several is not reproducible.
        temporary.write_bytes(safetensors.numpy.save(arrays, {"termwise": header}))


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
        If the file is damaged, is not a model, or has a newer format.

    Examples
    --------
    >>> from termwise import CountVectorizer
    >>> save(CountVectorizer().fit(["to be or not"]), "words.termwise")
    >>> load("words.termwise").get_feature_names_out().tolist()
    ['be', 'not', 'or', 'to']
    """
    Path(path).open("rb").close()  # For Python's own error if it is missing or a folder.
    try:
        with safetensors.safe_open(path, "numpy") as file:
            number, checksum, body = (file.metadata() or {})["termwise"].split(" ", 2)
            if (version := int(number)) > FORMAT_VERSION:
                raise ModelFileError(
                    f"{path} has model format {version}, and this release of termwise reads up "
                    f"to {FORMAT_VERSION}: upgrade termwise."
                )
            arrays = {key: file.get_tensor(key) for key in file.keys()}  # noqa: SIM118
        if checksum != _checksum(body, arrays) or version < 1:
            raise InputError("its checksum does not match")
        document = json.loads(body if version == 1 else arrays[body].tobytes())
        decoder = Decoder(arrays, version)
        estimator = decoder.decode(document["estimator"])
        saved_versions = dict(document["versions"])
        require(isinstance(estimator, BaseEstimator), "the structure")
    except ModelFileError:
        raise
    except Exception as error:
        cause = f" ({str(error)[:120]})" if isinstance(error, InputError) else ""
        raise ModelFileError(
            f"{path} is damaged, or is not a termwise model{cause}: copy or train it again."
        ) from error
    _warn_if_terms_differ(path, saved_versions, decoder.estimators)
    return estimator


def _warn_if_terms_differ(
    path: Location, saved_versions: dict[str, str], estimators: list[BaseEstimator]
) -> None:
    """Warn the caller of `load` if what decides the terms has changed since the file was saved."""
    if saved_versions.get("word rule") == "1":
        del saved_versions["word rule"]
        if stale := terms_of_word_rule_1(estimators):
            warnings.warn(
                f"{path} was trained with version 1 of the word rule. Texts no longer give "
                f"{len(stale):,} of its terms, such as {stale[:3]}: train it again to use them.",
                stacklevel=3,
            )
    for part, saved in saved_versions.items():
        if saved != _version_of(part):
            warnings.warn(
                f"{path} was trained with version {saved} of the {part}, and this is "
                f"{_version_of(part)}: a few terms may differ. Train it again to be exact.",
                stacklevel=3,
            )
