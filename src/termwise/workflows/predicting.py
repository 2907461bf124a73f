"""Adding predictions to every row of some files."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa

from termwise.classify.classifier import TextClassifier
from termwise.classify.explanation import explanations
from termwise.classify.features.texts import Texts
from termwise.classify.model import Model
from termwise.column_names import normalize_name
from termwise.engine.runtime.threads import thread_limit
from termwise.progress import tracked
from termwise.tables import InputError, Rows, Source, open_writer, read_rows
from termwise.tables.source import Location, as_paths
from termwise.workflows.cluster import map_on_cluster
from termwise.workflows.reading import log, naming, texts_for

_DECIMALS = 4
_OURS = re.compile(r"(predicted|confidence)_\d+|reasons|needs_review")


@dataclass(frozen=True)
class Extras:
    """Columns beyond `predicted` and `confidence`."""

    top: int = 1
    """How many classes to give: runners-up are `predicted_2`, `confidence_2` and so on."""
    reasons: int = 0
    """How many deciding terms to list in `reasons`."""
    precision: float | None = None
    """Add `needs_review`, as the model's method of that name gives it for this precision."""

    def __post_init__(self) -> None:
        if self.top < 1 or self.reasons < 0:
            raise InputError("--top must be 1 or more, and --reasons 0 or more.")


def prediction_columns(model: TextClassifier, X: Any, extras: Extras = Extras()) -> pa.Table:
    """Return the columns that `termwise predict` adds, with a row for each text."""
    with thread_limit(model.n_jobs):
        return _prediction_columns(model.model_, X, extras)


def _prediction_columns(fitted: Model, X: Any, extras: Extras) -> pa.Table:
    texts, kind = fitted.read(X), pa.array(fitted.classes.tolist()).type
    prediction = fitted.predict(texts)
    scores, chosen, confidences, _ = prediction
    columns = {
        "predicted": pa.array(fitted.labels(chosen), pa.list_(kind) if fitted.multilabel else kind),
        "confidence": confidences.round(_DECIMALS),
    }
    if extras.top > 1:
        ranking, chances = (
            np.argsort(-scores, axis=1, kind="stable"),
            fitted.calibration.probabilities(scores),
        )
        for place, numbers in enumerate(ranking.T[1 : extras.top], 2):
            columns[f"predicted_{place}"] = pa.array(fitted.classes[numbers], kind)
            columns[f"confidence_{place}"] = chances[np.arange(len(numbers)), numbers].round(
                _DECIMALS
            )
    if extras.reasons:
        reasons = [found.reasons(extras.reasons) for found in explanations(fitted, texts)]
        columns["reasons"] = pa.array(reasons, pa.list_(pa.string()))
    if extras.precision is not None:
        columns["needs_review"] = fitted.needs_review(prediction, extras.precision)
    return pa.table(columns)


def _columns(shared: tuple[TextClassifier, Extras], texts: Any) -> pa.Table:
    return prediction_columns(shared[0], texts, shared[1])


def with_new_columns(table: pa.Table, new: pa.Table) -> pa.Table:
    """Append columns. Those of an earlier prediction are kept, with `input_` before their names."""
    present, names = set(map(normalize_name, table.column_names)), []
    clashes = present & set(map(normalize_name, new.column_names))
    for name in table.column_names:
        if normalize_name(name) in clashes or ("predicted" in clashes and _OURS.fullmatch(name)):
            while normalize_name(name) in present:
                name = f"input_{name}"
        names.append(name)
    schema = pa.schema(
        [*(f.with_name(n) for f, n in zip(table.schema, names, strict=True)), *new.schema]
    )
    return pa.Table.from_arrays([*table.columns, *new.columns], schema=schema)


def predict(
    model: TextClassifier,
    source: Source,
    output: Location | None = None,
    extras: Extras = Extras(),
    *,
    scheduler: str | None = None,
) -> int:
    """Write every row, in order, with its predictions, a batch at a time. Return how many rows."""
    if extras.precision is not None and np.isinf(model.threshold_for(extras.precision)):
        log.warning(
            f"No confidence reached a precision of {extras.precision}: all rows need review."
        )

    def job(rows: Rows) -> tuple[Rows, Texts]:
        with naming(source):
            return rows, texts_for(model, rows)

    jobs = map(job, read_rows(source))
    results: Iterable[tuple[Rows, pa.Table]]
    if scheduler:
        results = map_on_cluster(_columns, (model, extras), jobs, scheduler)
    else:
        results = ((rows, _columns((model, extras), texts)) for rows, texts in jobs)
    written = 0
    with open_writer(output, as_paths(source.paths)) as writer:
        for rows, new in tracked(results, "Predicting", size=lambda result: len(result[0])):
            writer.write(with_new_columns(rows.table, new))
            written += len(rows)
    return written
