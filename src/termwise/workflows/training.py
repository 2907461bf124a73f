"""Training from files: in memory, as a stream, or on a cluster."""

import tempfile
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from termwise.classify.classifier import TextClassifier
from termwise.classify.features.texts import Texts
from termwise.classify.training.folds import seed_from
from termwise.persistence.file import save
from termwise.tables import InputError, Rows, Source
from termwise.tables.source import Location
from termwise.tables.writers.atomic import check_output
from termwise.weighting.labels import check_classes, class_array
from termwise.workflows.cluster import fit_on_cluster
from termwise.workflows.reading import all_labelled, labelled_batches, naming
from termwise.workflows.shuffling import KEY, deal, shuffled

STREAM_BATCH_BYTES = 12 * 2**20
_LABELS = pa.list_(pa.string())


class _Spiller:
    """Turns batches into tables to shuffle, and notes their classes."""

    def __init__(self, seed: int) -> None:
        self.classes, self.n_rows, self.multilabel = class_array([]), 0, False
        self._random = np.random.default_rng(seed)

    def __call__(self, rows: Rows) -> pa.Table:
        labels: list[Any] = rows.labels or []
        if isinstance(labels[0], list):
            self.multilabel, lists = True, pa.array(labels, _LABELS)
        else:
            lists = pa.ListArray.from_arrays(
                np.arange(len(rows) + 1), pa.array(labels, pa.string())
            )
        self.classes = class_array([*self.classes, *lists.values.unique().to_pylist()])
        self.n_rows += len(rows)
        keys = self._random.integers(2**64, size=len(rows), dtype=np.uint64)
        if rows.groups is not None:
            keys = Texts((rows.groups,), None).fingerprints()
        texts = [f"text {number}" for number in range(rows.texts.num_columns)]
        return pa.table([keys, lists, *rows.texts.columns], [KEY, "labels", *texts])


def _fit_stream(model: TextClassifier, source: Source, scratch: Path | None) -> TextClassifier:
    """Shuffle on disk first, since a learner that meets one class after another forgets the first."""
    spiller = _Spiller(seed_from(model.random_state))

    def as_batch(table: pa.Table) -> dict[str, Any]:
        lists = table["labels"].to_pylist()
        return {
            "X": pa.table(table.columns[2:], list(source.text)),
            "y": lists if spiller.multilabel else [label for (label,) in lists],
            "classes": spiller.classes,
            "groups": table[KEY].to_numpy() if source.group else None,
        }

    with tempfile.TemporaryDirectory(prefix=".termwise-", dir=scratch) as folder:
        buckets = deal(map(spiller, labelled_batches(source)), Path(folder))
        with naming(source):
            check_classes(spiller.classes, spiller.n_rows, spiller.multilabel)
            return model.fit_batches(map(as_batch, shuffled(buckets, STREAM_BATCH_BYTES)))


def train(
    source: Source,
    output: Location | None = None,
    model: TextClassifier | None = None,
    *,
    stream: bool = False,
    scheduler: str | None = None,
) -> TextClassifier:
    """Fit a classifier on labelled files, and save it if there is an `output`.

    `stream` bounds the memory, and needs free disk space for a copy of the text beside the output.
    `scheduler` is the address of a Dask cluster.
    """
    model = TextClassifier() if model is None else model
    model._validate_params()
    if output is not None:
        check_output(output, source.paths)
    if scheduler and (stream or source.group):
        raise InputError("--scheduler goes with neither --stream nor --group: drop one of them.")
    if stream and model.max_features not in ("auto", None):
        raise InputError("--stream hashes its terms, so --max-features would do nothing: drop it.")
    if scheduler:
        model = fit_on_cluster(model, source, scheduler)
    elif stream:
        model = _fit_stream(model, source, None if output is None else Path(output).parent)
    else:
        rows = all_labelled(source)
        with naming(source):
            model.fit(rows.texts, rows.labels, groups=rows.groups)
    if output is not None:
        save(model, output)
    return model
