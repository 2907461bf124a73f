"""Evaluating, comparing, auditing and describing labelled files."""

from collections.abc import Sequence
from itertools import product
from typing import Any

import numpy as np
import pyarrow as pa

from termwise import assess
from termwise.assess.evaluation import Evaluator
from termwise.classify.classifier import TextClassifier
from termwise.classify.features.texts import Texts
from termwise.docstrings import borrows_from
from termwise.errors import InputError
from termwise.tables import Rows, Source, read_rows
from termwise.workflows.reading import all_labelled, labelled_batches, naming, texts_for


def _check_label_sep(model: TextClassifier, rows: Rows) -> None:
    """Refuse a cell that is plainly several of the model's labels, left unsplit."""
    if not model.model_.multilabel:
        return
    known = set(map(str, model.classes_.tolist()))
    cells = {cell for cell in rows.labels or () if isinstance(cell, str)}
    for cell, mark in product(sorted(cells - known), ";,|/ "):
        if set(map(str.strip, cell.split(mark))) <= known:
            raise InputError(f'"{cell}" is several labels in one cell: pass --label-sep "{mark}".')


@borrows_from(assess.evaluate, read_rows)
def evaluate(model: TextClassifier, source: Source) -> assess.Evaluation:
    """Score a classifier on labelled files of any size, a batch at a time.

    Parameters
    ----------
    {model, source}

    Returns
    -------
    {evaluation}

    Examples
    --------
    >>> from termwise.tables import Source
    >>> from termwise.workflows import train
    >>> model = train(Source("sample/train.csv"))
    >>> evaluate(model, Source("sample/test.csv")).rows
    80
    """
    evaluator = Evaluator(model)
    for rows in labelled_batches(source):
        with naming(source):
            _check_label_sep(model, rows)
            evaluator.add(texts_for(model, rows), rows.labels)
    return evaluator.result()


@borrows_from(assess.compare, read_rows)
def compare(source: Source, test: Source | None = None, **options: Any) -> list[assess.Trial]:
    """Try schemes and learners side by side on labelled files.

    Parameters
    ----------
    {source}
    test : Source or None, default=None
        Labelled files to score on. With None, scores are cross-validated.
    **options : dict
        `schemes`, `learners`, `model` and `n_folds`, as in `assess.compare`.

    Returns
    -------
    {trials}

    Examples
    --------
    >>> train, test = Source("sample/train.csv"), Source("sample/test.csv")
    >>> [trial.scheme for trial in compare(train, test, schemes=["ci"], learners=["nb"])]
    ['ci']
    """
    rows = all_labelled(source)
    held = None if test is None else all_labelled(test)
    with naming(source):
        given = None if held is None else (held.texts, held.labels)
        return assess.compare(rows.texts, rows.labels, test=given, groups=rows.groups, **options)


def _located(rows: Rows, numbers: Sequence[int], **more: Any) -> pa.Table:
    """Return a table of some rows: each one's place in the files, label, `more` columns and text."""
    texts, labels = Texts.of(rows.texts).joined(), rows.labels or []
    return pa.table(
        {
            "file": pa.array([rows.files[number] for number in numbers], pa.string()),
            "row": rows.numbers[np.array(numbers, int)],
            "label": [labels[number] for number in numbers],
            **more,
            "text": pa.array([texts[number] for number in numbers], pa.large_string()),
        }
    )


@borrows_from(read_rows)
def audit(source: Source, **options: Any) -> tuple[pa.Table, pa.Table]:
    """Find the rows of labelled files whose labels are probably wrong.

    Parameters
    ----------
    {source}
    **options : dict
        `model` and `n_folds`, as in `assess.audit`.

    Returns
    -------
    suspects : pyarrow.Table
        The rows whose out-of-fold prediction differs from their label, the likeliest error first.
    conflicts : pyarrow.Table
        The rows whose text also occurs with another label. Those of one text share a `conflict` number.

    Examples
    --------
    >>> suspects, conflicts = audit(Source("sample/train.csv"), n_folds=2)
    >>> suspects.column_names
    ['file', 'row', 'label', 'suggested', 'confidence', 'text']
    """
    rows = all_labelled(source)
    with naming(source):
        found = assess.audit(rows.texts, rows.labels, groups=rows.groups, **options)
    suspects = _located(
        rows,
        [suspect.row for suspect in found.suspects],
        suggested=[suspect.suggested for suspect in found.suspects],
        confidence=np.round([suspect.confidence for suspect in found.suspects], 4),
    )
    numbers = [number for number, group in enumerate(found.conflicts, 1) for _ in group]
    conflicts = _located(
        rows, [row for group in found.conflicts for row in group], conflict=numbers
    )
    return suspects, conflicts


def review_table(suspects: pa.Table, conflicts: pa.Table) -> pa.Table:
    """Join `audit`'s tables: the suspects, then the other rows in conflict."""
    rows = {(row["file"], row["row"], row["text"]): row for row in suspects.to_pylist()}
    for row in conflicts.to_pylist():
        rows.setdefault((row["file"], row["row"], row["text"]), {}).update(row)
    names = "file", "row", "label", "suggested", "confidence", "conflict", "text"
    return pa.table({name: [row.get(name) for row in rows.values()] for name in names})


@borrows_from(assess.describe_terms, read_rows)
def terms(source: Source, chosen: Sequence[str] = (), **options: Any) -> list[assess.TermRow]:
    """Describe terms by class, in labelled files.

    Parameters
    ----------
    {source}
    chosen : sequence of str, default=()
        The terms to describe. If there are none, each class gets its typical ones.
    **options : dict
        `n`, `scheme` and `vectorizer`, as in `assess.describe_terms`.

    Returns
    -------
    {rows}

    Examples
    --------
    >>> rows = terms(Source("sample/train.csv"), ["card"])
    >>> max(rows, key=lambda row: row.frequency).label
    'billing'
    """
    rows = all_labelled(source)
    with naming(source):
        return assess.describe_terms(Texts.of(rows.texts).joined(), rows.labels, chosen, **options)
