"""Adding predictions to every row of some files."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import pyarrow as pa

from termwise.classify.explanation import explanations
from termwise.classify.features.texts import Texts
from termwise.classify.model import Model
from termwise.docstrings import borrows_from
from termwise.engine.runtime.threads import thread_limit
from termwise.progress import tracked
from termwise.tables import InputError, Rows, Source, open_writer, read_rows
from termwise.tables.source import Location
from termwise.workflows.columns import with_new_columns
from termwise.workflows.reading import log, naming, texts_for
from termwise.workflows.remembering import source_for

if TYPE_CHECKING:  # `termwise predict` starts without scikit-learn.
    from termwise.classify.classifier import TextClassifier

_DECIMALS = 4


@dataclass(frozen=True)
class Extras:
    """Which columns a prediction has, beyond `predicted` and `confidence`.

    Parameters
    ----------
    top : int, default=1
        How many classes to give. Runners-up are `predicted_2`, `confidence_2` and so on.
    reasons : int, default=0
        How many deciding terms to list in `reasons`. With 0 there is no such column.
    precision : float or None, default=None
        Adds `needs_review`, as the model's method of that name gives it for this precision.

    Examples
    --------
    >>> Extras(reasons=3, precision=0.95)
    Extras(top=1, reasons=3, precision=0.95)
    """

    top: int = 1
    reasons: int = 0
    precision: float | None = None

    def __post_init__(self) -> None:
        if self.top < 1 or self.reasons < 0:
            raise InputError("--top must be 1 or more, and --reasons 0 or more.")


class Routed(NamedTuple):
    """How many rows were predicted and, if a precision was asked for, how many need no review."""

    rows: int
    passed: int | None
    threshold: float | None
    """None too if no confidence reaches the precision."""


def prediction_columns(model: TextClassifier, X: Any, extras: Extras = Extras()) -> pa.Table:
    """Return the columns that `termwise predict` adds, for texts in memory.

    Parameters
    ----------
    model : TextClassifier
        A fitted classifier.
    X : iterable of str, or frame of text columns
        The texts, as `TextClassifier.predict` takes them.
    extras : Extras, default=Extras()
        Which columns to add to `predicted` and `confidence`.

    Returns
    -------
    columns : pyarrow.Table
        A row for each text.

    Examples
    --------
    >>> from termwise import TextClassifier
    >>> texts = ["goal in extra time", "a late goal", "rates rise again", "bank cuts rates"]
    >>> model = TextClassifier().fit(texts, ["sport", "sport", "money", "money"])
    >>> prediction_columns(model, ["what a goal"], Extras(reasons=1)).column_names
    ['predicted', 'confidence', 'reasons']
    """
    return _prediction_columns(model.model_, X, extras, model.n_jobs)


def _prediction_columns(fitted: Model, X: Any, extras: Extras, n_jobs: int | None) -> pa.Table:
    with thread_limit(n_jobs):
        batches = fitted.batches(fitted.read(X))
        return pa.concat_tables([_columns_of_batch(fitted, texts, extras) for texts in batches])


def _columns_of_batch(fitted: Model, texts: Texts, extras: Extras) -> pa.Table:
    prediction = fitted.predict(texts)
    label_type = pa.array(fitted.classes.tolist()).type
    labels_type = pa.list_(label_type) if fitted.multilabel else label_type
    columns = {
        "predicted": pa.array(fitted.labels(prediction.chosen), labels_type),
        "confidence": prediction.confidences.round(_DECIMALS),
    }
    if extras.top > 1:
        ranking = np.argsort(-prediction.scores, axis=1, kind="stable")
        probabilities = fitted.calibration.probabilities(prediction.scores).round(_DECIMALS)
        for place, classes in enumerate(ranking.T[1 : extras.top], 2):
            columns[f"predicted_{place}"] = pa.array(fitted.classes[classes], label_type)
            columns[f"confidence_{place}"] = probabilities[np.arange(len(classes)), classes]
    if extras.reasons:
        reasons = [found.reasons(extras.reasons) for found in explanations(fitted, texts)]
        columns["reasons"] = pa.array(reasons, pa.list_(pa.string()))
    if extras.precision is not None:
        columns["needs_review"] = fitted.needs_review(prediction, extras.precision)
    return pa.table(columns)


@borrows_from(prediction_columns, read_rows)
def predict(
    model: TextClassifier,
    source: Source,
    output: Location | None = None,
    extras: Extras = Extras(),
    *,
    scheduler: str | None = None,
) -> int:
    """Write every row of some files, in order, with its prediction. Memory stays bounded.

    Parameters
    ----------
    {model, source}
    output : str, path or None, default=None
        The file to write, as `tables.open_writer` takes it. None means CSV on standard output.
    {extras}
    scheduler : str or None, default=None
        The address of a Dask cluster to predict on. With None, this process predicts.

    Returns
    -------
    n_rows : int
        How many rows were written.

    Examples
    --------
    >>> from termwise.tables import Source
    >>> from termwise.workflows import train
    >>> model = train(Source("sample/train.csv"))
    >>> predict(model, Source("sample/test.csv"), "routed.csv", Extras(precision=0.9))
    80
    """
    fitted = model.model_
    source = source_for(fitted, source, labelled=False)
    routed = route(fitted, source, output, extras, scheduler, model.n_jobs)
    if extras.precision is not None and routed.threshold is None:
        log.warning(
            f"No confidence reached a precision of {extras.precision}: all rows need review."
        )
    return routed.rows


def route(
    model: Model,
    source: Source,
    output: Location | None,
    extras: Extras,
    scheduler: str | None = None,
    n_jobs: int | None = -1,
) -> Routed:
    """Do what `predict` does, and count the rows that pass."""
    precision = extras.precision
    threshold = np.inf if precision is None else model.held_out.threshold_for(precision)

    def job(rows: Rows) -> tuple[Rows, Texts]:
        with naming(source):
            return rows, texts_for(model, rows)

    jobs = map(job, read_rows(source))
    new_columns = partial(_prediction_columns, model, extras=extras, n_jobs=n_jobs)
    results: Iterable[tuple[Rows, pa.Table]]
    if scheduler:
        from termwise.workflows.cluster import map_on_cluster

        results = map_on_cluster(new_columns, jobs, scheduler)
    else:
        results = ((rows, new_columns(texts)) for rows, texts in jobs)
    written = passed = 0
    with open_writer(output, source.paths) as writer:
        for rows, new in tracked(results, "Predicting", size=lambda result: len(result[0])):
            writer.write(with_new_columns(rows.table, new))
            written += len(rows)
            if precision is not None:
                passed += new["needs_review"].to_pylist().count(False)
    return Routed(
        written, None if precision is None else passed, None if np.isinf(threshold) else threshold
    )
