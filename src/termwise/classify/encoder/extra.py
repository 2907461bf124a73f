"""The libraries of the extra `encoder`, which are imported only when a model's files are used."""

import os
from importlib import import_module
from types import ModuleType


def library(name: str) -> ModuleType:
    """Import one of the extra's libraries, or say how to install them."""
    # Unless this is set before its import, ONNX Runtime reports its use to Microsoft.
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
    try:
        return import_module(name)
    except ModuleNotFoundError as error:
        raise ModuleNotFoundError(
            f'An encoder needs {error.name}: pip install ".[encoder]" in termwise\'s folder.',
            name=error.name,
        ) from error
