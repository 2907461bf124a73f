"""From the shared options to the objects that `workflows` takes."""

from __future__ import annotations

from argparse import Namespace
from collections.abc import Iterable
from dataclasses import fields
from typing import TYPE_CHECKING, Any

import termwise

if TYPE_CHECKING:
    from termwise import CountVectorizer, TextClassifier
    from termwise.tables import Source


def given(options: Namespace, names: Iterable[str]) -> dict[str, Any]:
    """Return those of the named options that the command has and the user set."""
    return {name: value for name in names if (value := getattr(options, name, None)) is not None}


def _source_fields() -> set[str]:
    return {field.name for field in fields(termwise.tables.Source)}


def source(options: Namespace) -> Source:
    return termwise.tables.Source(options.data, **given(options, _source_fields()))


def _configured(estimator: Any, options: Namespace) -> Any:
    """Set the parameters that have an option. `encoding` and the like are for the files instead."""
    return estimator.set_params(**given(options, estimator.get_params().keys() - _source_fields()))


def classifier(options: Namespace) -> TextClassifier:
    return _configured(termwise.TextClassifier(), options)


def vectorizer(options: Namespace) -> CountVectorizer:
    return _configured(termwise.CountVectorizer(), options)


def model_and_source(options: Namespace) -> tuple[TextClassifier, Source]:
    """Open MODEL, and read DATA as it was trained, where no option says otherwise."""
    from termwise.workflows.reading import load_classifier, source_for

    model, data = load_classifier(options.model), source(options)
    return model, data if options.text else source_for(model, data)
