"""Training from files: in memory, as a stream, or on a cluster."""

import tempfile
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from termwise.assess.correcting import fit_corrected
from termwise.classify.classifier import TextClassifier
from termwise.classify.features.texts import Texts
from termwise.classify.training.folds import seed_from
from termwise.docstrings import borrows_from
from termwise.persistence.file import save
from termwise.tables import InputError, Rows, Source, read_rows
from termwise.tables.source import Location, as_paths
from termwise.tables.spellings import Spellings, respelled
from termwise.tables.writers.atomic import check_output
from termwise.weighting.labels import check_classes, class_array
from termwise.workflows.cluster import fit_on_cluster
from termwise.workflows.reading import all_labelled, labelled_batches, log, naming
from termwise.workflows.remembering import remember
from termwise.workflows.review_file import corrected_labels
from termwise.workflows.shuffling import KEY, shuffled, spill

STREAM_BATCH_BYTES = 12 * 2**20
_LABELS = pa.list_(pa.string())


class _KeyedRows:
    """Turns batches into tables of a shuffling key, labels and texts, and notes their classes."""

    def __init__(self, seed: int) -> None:
        self.classes, self.n_rows, self.multilabel = class_array([]), 0, False
        self.spellings = Spellings()
        self._random = np.random.default_rng(seed)

    def __call__(self, rows: Rows) -> pa.Table:
        labels: list[Any] = rows.labels or []
        self.multilabel |= isinstance(labels[0], list)
        lists = pa.array([own if isinstance(own, list) else [own] for own in labels], _LABELS)
        self.classes = class_array([*self.classes, *lists.values.unique().to_pylist()])
        self.n_rows += len(rows)
        self.spellings = rows.spellings
        keys = self._random.integers(2**64, size=len(rows), dtype=np.uint64)
        if rows.groups is not None:
            keys = Texts((rows.groups,), None).fingerprints()
        texts = [f"text {number}" for number in range(rows.texts.num_columns)]
        return pa.table([keys, lists, *rows.texts.columns], [KEY, "labels", *texts])


def _fit_stream(model: TextClassifier, source: Source, scratch: Path | None) -> TextClassifier:
    """Shuffle on disk and then fit batch by batch. Rows sorted by class would make a learner forget."""
    keyed = _KeyedRows(seed_from(model.random_state))

    def as_batch(table: pa.Table) -> dict[str, Any]:
        lists = respelled(table["labels"].to_pylist(), changes)
        return {
            "X": pa.table(table.columns[2:], list(source.text)),
            "y": lists if keyed.multilabel else [label for (label,) in lists],
            "classes": classes,
            "groups": table[KEY].to_numpy() if source.group else None,
        }

    with tempfile.TemporaryDirectory(prefix=".termwise-", dir=scratch) as folder:
        buckets = spill(map(keyed, labelled_batches(source)), Path(folder))
        changes = keyed.spellings.to_commonest()
        classes = class_array(respelled(keyed.classes.tolist(), changes))
        with naming(source):
            check_classes(classes, keyed.n_rows, keyed.multilabel)
            return model.fit_batches(map(as_batch, shuffled(buckets, STREAM_BATCH_BYTES)))


def _fit_in_memory(
    model: TextClassifier, source: Source, rows: Rows, corrections: Location | None
) -> None:
    labels = rows.labels if corrections is None else corrected_labels(corrections, source, rows)
    with naming(source):
        if labels == rows.labels:
            model.fit(rows.texts, labels, groups=rows.groups)
        else:
            fit_corrected(model, rows.texts, rows.labels, labels, groups=rows.groups)


@borrows_from(read_rows)
def train(
    source: Source,
    output: Location | None = None,
    model: TextClassifier | None = None,
    *,
    stream: bool = False,
    scheduler: str | None = None,
    corrections: Location | None = None,
) -> TextClassifier:
    """Fit a classifier on labelled files, and save it if there is an output.

    Rows without a label or without text are left out, and a warning is logged. The model remembers
    how its labels were read.

    Parameters
    ----------
    {source}
    output : str, path or None, default=None
        The model file to write. With None, nothing is saved.
    model : TextClassifier or None, default=None
        The classifier to fit. None means one with the default settings.
    stream : bool, default=False
        Learn batch by batch on hashed features, in bounded memory. It needs free disk space for a
        copy of the text, beside the output.
    scheduler : str or None, default=None
        The address of a Dask cluster to fit on. It goes with neither `stream` nor `Source.group`.
    corrections : str, path or None, default=None
        The file that `audit` wrote, after a person has edited it. The model learns from the corrected
        labels as in `assess.fit_corrected`. It goes with neither `stream` nor `scheduler`.

    Returns
    -------
    model : TextClassifier
        The fitted classifier: the one given or, on a cluster, a copy of it.

    Examples
    --------
    >>> model = train(Source("sample/train.csv"), "shop.termwise")
    >>> model.predict(["Where is my parcel?"]).tolist()
    ['delivery']
    """
    model = TextClassifier() if model is None else model
    model._validate_params()
    if output is not None:
        check_output(output, [*as_paths(source.paths), *as_paths(corrections or ())])
    if scheduler and (stream or source.group):
        raise InputError("--scheduler goes with neither --stream nor --group: drop one of them.")
    if model.encoder is not None and (stream or scheduler):
        raise InputError("--encoder goes with neither --stream nor --scheduler: drop one of them.")
    if corrections is not None and (stream or scheduler):
        raise InputError("--corrections goes with neither --stream nor --scheduler: drop one.")
    if stream and model.max_features not in ("auto", None):
        raise InputError("--stream hashes its terms, so --max-features would do nothing: drop it.")
    if scheduler:
        model = fit_on_cluster(model, source, scheduler)
    elif stream:
        model = _fit_stream(model, source, None if output is None else Path(output).parent)
    else:
        rows = all_labelled(source)
        _fit_in_memory(model, source, rows, corrections)
        if len(model.classes_) > max(0.9 * len(rows), 19) and not model.model_.multilabel:
            log.warning(
                "Nearly every row has a label of its own, so the held-out score says little. "
                "If that column is an id, name another with --label."
            )
    remember(model.model_, source)
    if output is not None:
        save(model, output)
    return model
