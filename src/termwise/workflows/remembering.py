"""How a model's training labels were read, so that the next files are read in the same way.

A file's layout, such as its separator or its encoding, belongs to that file and is never carried over.
"""

import os
from collections.abc import Collection
from contextlib import closing, suppress
from dataclasses import replace
from typing import Any

from termwise.classify.model import Model
from termwise.errors import InputError
from termwise.state import require
from termwise.tables import Source, read_rows
from termwise.tables.header import WantedColumn
from termwise.tables.source import as_paths

_NOTED = {"label": str | tuple | list, "label_sep": str, "exact_labels": bool, "no_header": bool}
"""The fields of a `Source` that a model notes, with their types."""


def remember(model: Model, source: Source) -> None:
    """Note in a fitted model the options for its labels that were not at their defaults."""
    notes = {name: getattr(source, name) for name in _NOTED if _is_set(source, name)}
    model.notes["reading"] = notes


def source_for(
    model: Model, source: Source, given: Collection[str] = (), labelled: bool = True
) -> Source:
    """Return the source with the model's classes, and its options where the source has defaults.

    The model's columns are taken unless the first file lacks them and has the usual ones.

    Parameters
    ----------
    model : Model
        A fitted classifier's `model_`.
    source : Source
        One that has `classes` is returned as it is.
    given : collection of str, default=()
        Fields that the user set, even if to their defaults.
    labelled : bool, default=True
        Whether labels will be read.
    """
    if source.classes:
        return source
    notes = {**_notes(model), "text": model.names or source.text}
    # Numbered columns mean little in a file with a header, and named ones nothing in one without.
    is_like_training = notes.pop("no_header", False) == source.no_header
    options = {name: notes[name] for name in notes if not (name in given or _is_set(source, name))}
    trained = replace(source, classes=[str(label) for label in model.classes.tolist()], **options)
    text = trained.text if len(trained.text) > len(source.text) else source.text
    usual = replace(trained, text=text, label=source.label)
    first, second = (trained, usual) if is_like_training else (usual, trained)
    if first.text == second.text and (first.label == second.label or not labelled):
        return first
    if not all(os.path.isfile(path) or os.path.isdir(path) for path in as_paths(source.paths)):
        return first  # A pipe cannot be read twice.
    for text in dict.fromkeys([first.text, second.text]):
        if names := _column_names(replace(first, text=text)):
            fitting = (own.label for own in (first, second) if _has_labels(names, own))
            return replace(first, text=text, label=next(fitting, first.label))
    return first


def _is_set(source: Source, name: str) -> bool:
    return bool(getattr(source, name) != getattr(Source, name))


def _notes(model: Model) -> dict[str, Any]:
    """Return what `remember` noted. A model that was fitted in Python, or by 0.1.0, has nothing."""
    notes = model.notes.get("reading", {})
    require(
        isinstance(notes, dict)
        and all(isinstance(value, _NOTED.get(name, ())) for name, value in notes.items())
        and all(isinstance(name, str) for name in notes.get("label", ())),
        "the model's notes on reading",
    )
    return dict(notes)


def _column_names(source: Source) -> list[str]:
    """Return the first file's columns, or none if it lacks the source's texts."""
    first_file = replace(source, paths=as_paths(source.paths)[:1])
    with suppress(InputError), closing(read_rows(first_file)) as batches:
        for rows in batches:
            return list(rows.table.column_names)
    return []


def _has_labels(names: list[str], source: Source) -> bool:
    return all(WantedColumn(own, "--label").among(names) for own in source.label_columns)
