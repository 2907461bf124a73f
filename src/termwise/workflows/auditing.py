"""Finding the wrong labels in files."""

from collections.abc import Sequence
from contextlib import nullcontext
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from termwise import assess
from termwise.classify.features.texts import Texts
from termwise.docstrings import borrows_from
from termwise.tables import Rows, Source, open_writer, read_rows
from termwise.tables.source import Location
from termwise.workflows.reading import all_labelled, naming
from termwise.workflows.review_file import review_table


class Review(NamedTuple):
    """An audit, and the two tables that `audit` returns."""

    found: assess.Audit
    suspects: pa.Table
    conflicts: pa.Table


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


def review(source: Source, output: Location | None, **options: Any) -> Review:
    """Do what `audit` does, and keep the estimate. A bad output is refused before the long work."""
    with nullcontext() if output is None else open_writer(output, source.paths) as writer:
        rows = all_labelled(source)
        with naming(source):
            found = assess.audit(rows.texts, rows.labels, groups=rows.groups, **options)
        if writer is not None:
            writer.write(review_table(rows, source, found))
    suspects = _located(
        rows,
        [suspect.row for suspect in found.suspects],
        suggested=[suspect.suggested for suspect in found.suspects],
        confidence=np.round([suspect.confidence for suspect in found.suspects], 4),
    )
    numbers = [number for number, group in enumerate(found.conflicts, 1) for _ in group]
    in_conflict = [row for group in found.conflicts for row in group]
    return Review(found, suspects, _located(rows, in_conflict, conflict=numbers))


@borrows_from(read_rows)
def audit(
    source: Source, output: Location | None = None, **options: Any
) -> tuple[pa.Table, pa.Table]:
    """Find the rows of labelled files whose labels are probably wrong.

    Parameters
    ----------
    {source}
    output : str, path or None, default=None
        A file for those rows with all of their columns, to edit and give to `train` as `corrections`.
    **options : dict
        `model`, `n_folds` and `top`, as in `assess.audit`.

    Returns
    -------
    suspects : pyarrow.Table
        About as many rows as have a wrong label, the likeliest error first.
    conflicts : pyarrow.Table
        The rows whose text also occurs with another label. Those of one text share a `conflict` number.

    Examples
    --------
    >>> suspects, conflicts = audit(Source("sample/train.csv"), n_folds=2)
    >>> suspects.column_names
    ['file', 'row', 'label', 'suggested', 'confidence', 'text']
    """
    _, suspects, conflicts = review(source, output, **options)
    return suspects, conflicts
