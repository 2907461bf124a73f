"""Evaluating, comparing, auditing and describing labelled files."""

from collections.abc import Sequence
from itertools import product
from typing import Any

import numpy as np
import pyarrow as pa

from termwise import assess
from termwise.assess.evaluation import Evaluator
from termwise.classify.classifier import TextClassifier
from termwise.errors import InputError
from termwise.tables import Rows, Source
from termwise.workflows.reading import (
    all_labelled,
    joined_texts,
    labelled_batches,
    naming,
    texts_for,
)


def _check_label_sep(model: TextClassifier, rows: Rows) -> None:
    """Refuse a cell that is plainly several of the model's labels, left unsplit."""
    if not model.model_.multilabel:
        return
    known = set(map(str, model.classes_.tolist()))
    cells = {cell for cell in rows.labels or () if isinstance(cell, str)}
    for cell, mark in product(sorted(cells - known), ";,|/ "):
        if set(map(str.strip, cell.split(mark))) <= known:
            raise InputError(f'"{cell}" is several labels in one cell: pass --label-sep "{mark}".')


def evaluate(model: TextClassifier, source: Source) -> assess.Evaluation:
    """Score a classifier on labelled files of any size."""
    evaluator = Evaluator(model)
    for rows in labelled_batches(source):
        with naming(source):
            _check_label_sep(model, rows)
            evaluator.add(texts_for(model, rows), rows.labels)
    return evaluator.result()


def compare(source: Source, test: Source | None = None, **options: Any) -> list[assess.Trial]:
    """Run `assess.compare` on files, cross-validated unless there is a `test`."""
    rows = all_labelled(source)
    held = None if test is None else all_labelled(test)
    with naming(source):
        given = None if held is None else (held.texts, held.labels)
        return assess.compare(rows.texts, rows.labels, test=given, groups=rows.groups, **options)


def _located(rows: Rows, numbers: Sequence[int], **more: Any) -> pa.Table:
    """Some rows, with where the user finds them."""
    texts, labels = joined_texts(rows), rows.labels or []
    return pa.table(
        {
            "file": pa.array([rows.files[number] for number in numbers], pa.string()),
            "row": rows.numbers[np.array(numbers, int)],
            "label": [labels[number] for number in numbers],
            **more,
            "text": pa.array([texts[number] for number in numbers], pa.large_string()),
        }
    )


def audit(source: Source, **options: Any) -> tuple[pa.Table, pa.Table]:
    """Run `assess.audit` on files. Return a table of the suspects and one of the conflicts."""
    rows = all_labelled(source)
    with naming(source):
        found = assess.audit(rows.texts, rows.labels, groups=rows.groups, **options)
    suspects = _located(
        rows,
        [suspect.row for suspect in found.suspects],
        suggested=[suspect.suggested for suspect in found.suspects],
        confidence=np.round([suspect.confidence for suspect in found.suspects], 4),
    )
    sets = [number for number, twins in enumerate(found.conflicts, 1) for _ in twins]
    conflicts = _located(rows, [row for twins in found.conflicts for row in twins], conflict=sets)
    return suspects, conflicts


def review_table(suspects: pa.Table, conflicts: pa.Table) -> pa.Table:
    """Join `audit`'s tables: the suspects, then the other rows in conflict."""
    rows = {(row["file"], row["row"], row["text"]): row for row in suspects.to_pylist()}
    for row in conflicts.to_pylist():
        rows.setdefault((row["file"], row["row"], row["text"]), {}).update(row)
    names = "file", "row", "label", "suggested", "confidence", "conflict", "text"
    return pa.table({name: [row.get(name) for row in rows.values()] for name in names})


def terms(source: Source, chosen: Sequence[str] = (), **options: Any) -> list[assess.TermRow]:
    """Run `assess.describe_terms` on files."""
    rows = all_labelled(source)
    with naming(source):
        return assess.describe_terms(joined_texts(rows), rows.labels, chosen, **options)
