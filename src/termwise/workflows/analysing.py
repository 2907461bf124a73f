"""Evaluating, comparing and describing labelled files."""

from collections.abc import Sequence
from contextlib import nullcontext
from typing import Any

import pyarrow as pa

from termwise import assess
from termwise.assess.baseline import ChangedRow
from termwise.assess.evaluation import Evaluator
from termwise.classify.classifier import TextClassifier
from termwise.classify.features.texts import Texts
from termwise.classify.model import Model
from termwise.column_names import normalize_name
from termwise.docstrings import borrows_from
from termwise.errors import InputError, join_names
from termwise.tables import Rows, Source, open_writer, read_rows
from termwise.tables.header import WantedColumn
from termwise.tables.roles import texts_of
from termwise.tables.source import Location
from termwise.workflows.columns import with_new_columns
from termwise.workflows.reading import all_labelled, labelled_batches, naming, texts_for
from termwise.workflows.remembering import source_for


def _baseline_texts(baseline: Model, model: Model, rows: Rows) -> Texts:
    """Give the baseline its own columns if they are not the model's, or else the model's texts."""
    names = baseline.names or ()
    found = [WantedColumn(name, "--text").among(rows.table.column_names) for name in names]
    is_same = {*map(normalize_name, names)} == {*map(normalize_name, model.names or ())}
    if names and all(found) and not is_same:
        return baseline.read(pa.table([texts_of([rows.table[own[0]]]) for own in found], names))
    is_another_of_several = model.n_columns > 1 and not is_same and names
    if baseline.n_columns != rows.texts.num_columns or is_another_of_several:
        wanted = join_names(names) if names else f"{baseline.n_columns} without a name"
        raise InputError(f"The baseline reads other text columns ({wanted}): add them to the data.")
    return texts_for(baseline, rows)


def _changes_table(
    rows: Rows, changed: list[ChangedRow], first_row: int, multilabel: bool
) -> pa.Table:
    """Return a batch's changed rows, with all of their columns and both predictions."""

    def labels(lists: list[list[str]]) -> pa.Array:
        column = pa.array(lists, pa.list_(pa.string()))
        return column if multilabel else column.flatten()

    new = {
        "change": pa.array([own.change for own in changed], pa.string()),
        "baseline_predicted": labels([own.before for own in changed]),
        "predicted": labels([own.after for own in changed]),
        "confidence": pa.array([round(own.confidence, 4) for own in changed], pa.float64()),
    }
    numbers = pa.array([own.row - first_row for own in changed], pa.int64())
    return with_new_columns(rows.table.take(numbers), pa.table(new))


@borrows_from(assess.evaluate, read_rows)
def evaluate(
    model: TextClassifier,
    source: Source,
    *,
    baseline: TextClassifier | None = None,
    changes: Location | None = None,
) -> assess.Evaluation:
    """Score a classifier on labelled files of any size, a batch at a time.

    Parameters
    ----------
    {model, source, baseline}
    changes : str, path or None, default=None
        A file for the rows that the baseline predicts otherwise, as `tables.open_writer` takes it.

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
    if changes is not None and baseline is None:
        raise InputError("--changes lists the rows that differ from a baseline: add --baseline.")
    fitted, evaluator = model.model_, Evaluator(model, baseline)
    source = source_for(fitted, source)
    is_multilabel = fitted.multilabel or (baseline is not None and baseline.model_.multilabel)
    with nullcontext() if changes is None else open_writer(changes, source.paths) as writer:
        for rows in labelled_batches(source):
            first_row = evaluator.rows
            with naming(source):
                old = None if baseline is None else _baseline_texts(baseline.model_, fitted, rows)
                changed = evaluator.add(texts_for(fitted, rows), rows.labels, old)
            if writer is not None:
                writer.write(_changes_table(rows, changed, first_row, is_multilabel))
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
