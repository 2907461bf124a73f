"""The model file: safetensors with one JSON document and a checksum. See `docs/model-file.md`."""

import hashlib
import json
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import safetensors
import safetensors.numpy

from termwise.analysis import word_rule
from termwise.analysis.stems import stemmer_package
from termwise.classify.model import Model
from termwise.engine.runtime.dtypes import Array
from termwise.errors import InputError
from termwise.persistence.data import DataDecoder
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


def version_of(part: str) -> str:
    packages = {"segmenter": "rjieba", "stemmer": stemmer_package()}
    if part not in packages:
        return str(word_rule.VERSION)
    from importlib import metadata

    return metadata.version(packages[part])


class Contents(NamedTuple):
    version: int
    tree: Any
    """The estimator, still encoded."""
    arrays: dict[str, Array]
    versions: dict[str, str]
    """Of what decides the terms: the word rule, the segmenter and the stemmer."""


def write(path: Location, body: str, arrays: dict[str, Array]) -> None:
    arrays = {**arrays, _DOCUMENT: np.frombuffer(body.encode(), np.uint8)}
    header = f"{FORMAT_VERSION} {_checksum(_DOCUMENT, arrays)} {_DOCUMENT}"
    with atomic_output(path) as temporary:
        # One metadata key, since the order of several is not reproducible.
        temporary.write_bytes(safetensors.numpy.save(arrays, {"termwise": header}))


@contextmanager
def opened(path: Location) -> Iterator[Contents]:
    """Read a file and check its checksum. Whatever goes wrong in the block means that it is damaged."""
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
        yield Contents(version, document["estimator"], arrays, dict(document["versions"]))
    except ModelFileError:
        raise
    except Exception as error:
        cause = f" ({str(error)[:120]})" if isinstance(error, InputError) else ""
        raise ModelFileError(
            f"{path} is damaged, or is not a termwise model{cause}: copy or train it again."
        ) from error


def warn_of_other_versions(path: Location, versions: dict[str, str]) -> None:
    for part, saved in versions.items():
        if saved != version_of(part):
            warnings.warn(
                f"{path} was trained with version {saved} of the {part}, and this is "
                f"{version_of(part)}: a few terms may differ. Train it again to be exact.",
                stacklevel=3,
            )


def read_model(path: Location) -> Model | None:
    """Return a classifier's model alone, without importing scikit-learn.

    Return None if the file needs `load`: if it has an older format, or anything else in it.
    """
    with opened(path) as contents:
        kind, _, state = contents.tree.get("estimator", (None, None, None))
        if contents.version != FORMAT_VERSION or kind != "TextClassifier":
            return None
        saved = DataDecoder(contents.arrays).decode(dict(state["dict"])["model"])
        model = saved and Model.restored(saved)
    warn_of_other_versions(path, contents.versions)
    if model:
        model.open_encoder()
    return model
