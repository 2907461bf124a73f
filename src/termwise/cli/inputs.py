"""From the shared options to the objects that `workflows` takes."""

from __future__ import annotations

import os
import re
from argparse import Namespace
from collections.abc import Iterable
from dataclasses import fields
from pathlib import Path
from typing import TYPE_CHECKING, Any

import termwise
from termwise.errors import InputError

if TYPE_CHECKING:
    from termwise import CountVectorizer, TextClassifier
    from termwise.classify.model import Model
    from termwise.tables import Source


def given(options: Namespace, names: Iterable[str]) -> dict[str, Any]:
    """Return those of the named options that the command has and the user set."""
    return {name: value for name in names if (value := getattr(options, name, None)) is not None}


def _source_fields() -> set[str]:
    return {field.name for field in fields(termwise.tables.Source)}


def source(options: Namespace) -> Source:
    return termwise.tables.Source(options.data, **given(options, _source_fields()))


def configured(estimator: Any, options: Namespace) -> Any:
    """Set the parameters that have an option. `encoding` and the like are for the files instead."""
    parameters = given(options, estimator.get_params().keys() - _source_fields())
    if "stop_words" in parameters:
        parameters["stop_words"] = stop_words(parameters["stop_words"])
    if parameters.get("char_ngram_range") == "none":
        parameters["char_ngram_range"] = None
    return estimator.set_params(**parameters)


def stop_words(name: str) -> str | list[str]:
    """Return the words of a file, in lower case as the texts will be, or else a language's name."""
    if not os.path.isfile(name) and re.fullmatch(r"[\w-]+", name):
        return name
    try:
        lines = Path(name).read_text("utf-8-sig").splitlines()
    except UnicodeDecodeError:
        raise InputError(
            f"{name} is not valid UTF-8: save the stop words in that encoding."
        ) from None
    return sorted({word for line in lines for word in line.lower().split()})


def classifier(options: Namespace) -> TextClassifier:
    return configured(termwise.TextClassifier(), options)


def vectorizer(options: Namespace) -> CountVectorizer:
    return configured(termwise.CountVectorizer(), options)


def source_for(model: Model, options: Namespace) -> Source:
    """Read DATA as the model was trained, where no option says otherwise."""
    from termwise.workflows import remembering

    named, labelled = given(options, _source_fields()), options.command != "predict"
    return remembering.source_for(model, source(options), named, labelled)
