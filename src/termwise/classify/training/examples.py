"""Labelled rows as training takes them, and what must be known of all before any is counted."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from termwise.classify.duplicates.clusters import Clusters, LabelledSketches, sketch_rows
from termwise.classify.encoder.vectors import EncoderCache
from termwise.classify.features.settings import TextStats
from termwise.classify.features.texts import Texts
from termwise.classify.features.views import View
from termwise.classify.learners.linear import CountedRows
from termwise.classify.training.folds import fold_keys
from termwise.engine.csr.matrix import Matrix
from termwise.engine.runtime.dtypes import Array, Bytes, Floats, Keys, Offsets
from termwise.errors import InputError
from termwise.weighting.labels import Labels, check_classes, joined_classes


class Task(NamedTuple):
    """The classes, and the form in which rows have them."""

    classes: Array
    multilabel: bool
    is_indicator: bool
    allows_none: bool
    """Whether some training row had no label."""

    @classmethod
    def of(cls, labels: Labels) -> "Task":
        allows_none = not np.diff(labels.membership.indptr).all()
        return cls(labels.classes, labels.multilabel, labels.is_indicator, allows_none)

    def joined(self, other: "Task") -> "Task":
        return Task(
            joined_classes(self.classes, other.classes),
            self.multilabel or other.multilabel,
            self.is_indicator or other.is_indicator,
            self.allows_none or other.allows_none,
        )


def _checked_weights(sample_weight: Any, n_rows: int) -> Floats:
    weights = np.asarray(1.0 if sample_weight is None else sample_weight, np.float64)
    if weights.shape not in ((), (n_rows,)):
        raise InputError(f"There are {n_rows:,} documents but sample_weight is {weights.shape}.")
    if not ((weights >= 0) & (weights < 1e30)).all():
        raise InputError("sample_weight must be finite and not negative.")
    return np.broadcast_to(weights, n_rows).astype(np.float32)


def _numbered_groups(groups: Any, n_rows: int) -> Offsets:
    numbers: dict[str, int] = {}
    found = np.array([numbers.setdefault(str(name), len(numbers)) for name in groups], np.int64)
    if len(found) != n_rows:
        raise InputError(f"There are {n_rows:,} documents but {len(found):,} groups.")
    return found


class Examples(NamedTuple):
    texts: Texts
    labels: Labels
    weights: Floats
    groups: Offsets | None
    sketches: Bytes
    encoders: EncoderCache
    """Shared with every subset that `take` makes, so that no fold encodes a text again."""
    uncorrected: Labels | None = None
    """The labels, among the same classes, as they were before some were corrected."""

    @classmethod
    def of(cls, X: Any, y: Any, sample_weight: Any = None, groups: Any = None) -> "Examples":
        """Read the arguments of `fit`. A row of weight 0 is left out."""
        texts = Texts.of(X)
        examples = cls(
            texts,
            Labels.of(y, texts.n_rows),
            _checked_weights(sample_weight, texts.n_rows),
            None if groups is None else _numbered_groups(groups, texts.n_rows),
            sketch_rows(texts),
            EncoderCache(),
        )
        if examples.weights.all():
            return examples
        kept = examples.take(np.flatnonzero(examples.weights))
        return kept._replace(labels=kept.labels.without_unused_classes())

    def take(self, rows: Array) -> "Examples":
        return Examples(
            self.texts.take(rows),
            self.labels.take(rows),
            self.weights[rows],
            None if self.groups is None else self.groups[rows],
            self.sketches[rows],
            self.encoders,
            None if self.uncorrected is None else self.uncorrected.take(rows),
        )


class SplitExamples(NamedTuple):
    """Examples with their cluster and their place among the folds, labelled by all shards' classes."""

    examples: Examples
    clusters: Keys
    fold_keys: Floats

    @classmethod
    def of(cls, examples: Examples, task: Task, clusters: Clusters, seed: int) -> "SplitExamples":
        """A row that has no cluster is never held out, since its near-duplicates are not known."""
        labels = examples.labels.among(task.classes)._replace(multilabel=task.multilabel)
        ids, has_cluster = clusters.ids_of(examples.sketches)
        keys = np.where(has_cluster, fold_keys(ids, seed, examples.groups), 1.0)
        return cls(examples._replace(labels=labels), ids, keys)

    def before_corrections(self) -> "SplitExamples":
        assert self.examples.uncorrected is not None
        return self._replace(examples=self.examples._replace(labels=self.examples.uncorrected))

    def counted(self, views: tuple[View, ...], counts: list[Matrix] | None = None) -> CountedRows:
        """Count the views' terms, unless fitting them has already given the `counts`."""
        texts, labels, weights, *_ = self.examples
        if not counts or counts[0] is None:
            counts = [view.count(texts) for view in views]
        elif views[0].lead_weight:
            counts = [views[0].with_leads(counts[0], views[0].documents(texts)), *counts[1:]]
        lengths = views[0].lengths(texts)
        return CountedRows(tuple(counts), labels, weights, lengths, self.clusters, self.fold_keys)


@dataclass(frozen=True)
class CorpusSummary:
    """What must be known of all the examples before any is counted. It adds up over shards."""

    text_stats: TextStats
    task: Task
    names: tuple[str, ...] | None
    sketches: LabelledSketches
    is_corrected: bool

    @classmethod
    def of(cls, examples: Examples) -> "CorpusSummary":
        texts, labels = examples.texts, examples.labels
        sketches = LabelledSketches.of(examples.sketches, labels)
        is_corrected = examples.uncorrected is not None
        return cls(TextStats.of(texts), Task.of(labels), texts.names, sketches, is_corrected)

    def checked(self) -> "CorpusSummary":
        check_classes(self.task.classes, self.text_stats.n_rows, self.task.multilabel)
        return self

    def __add__(self, other: "CorpusSummary") -> "CorpusSummary":
        return CorpusSummary(
            self.text_stats + other.text_stats,
            self.task.joined(other.task),
            self.names,
            self.sketches + other.sketches,
            self.is_corrected,
        )
