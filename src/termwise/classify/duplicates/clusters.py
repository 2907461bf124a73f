"""Clusters of near-duplicate texts. A cluster is held out whole, and counts there as one row."""

from dataclasses import dataclass
from typing import NamedTuple
from zlib import crc32

import numpy as np
from scipy import sparse

from termwise.classify.duplicates.sketches import (
    N_HASHES,
    SKETCH_BYTES,
    digests,
    share_a_band,
    similar_pairs,
    sketch,
)
from termwise.classify.features.texts import Texts
from termwise.engine.runtime.dtypes import Array, Bytes, Flags, Keys, Offsets
from termwise.state import State, saved_array
from termwise.weighting.labels import Labels

MOST_SKETCHES = 2**20
"""How many sketches travel between workers, or stay in a model: those that sort first."""

_THRESHOLDS = (48, 56, 60, 63, N_HASHES)
"""How many equal hashes link two texts. The first is about 73% of their words. Texts that merely
share a template, such as a long footer, are linked again by the next."""
_LARGE_CLUSTER = 10
_FEW_ROWS = 5
_ONE_LABEL = 0.8


def components(left: Array, right: Array, size: int) -> Offsets:
    """Number the connected components of the graph with these edges."""
    from scipy.sparse.csgraph import connected_components  # Prediction does not need it.

    graph = sparse.coo_array((np.ones(len(left), np.bool_), (left, right)), (size, size))
    return connected_components(graph, directed=False)[1].astype(np.int64)


@dataclass(frozen=True)
class LabelledSketches:
    """The distinct pairs of a sketch and a label, sorted. They add up over shards."""

    sketches: Bytes
    labels: Keys
    """A hash of each row's labels, which is the same on every shard."""

    @classmethod
    def of(cls, sketches: Bytes, labels: Labels) -> "LabelledSketches":
        hashes = [crc32(ascii(label).encode()) for label in labels.classes.tolist()]
        by_row = labels.membership.astype(np.uint64) @ np.array(hashes, np.uint64)
        return cls(sketches, by_row)._distinct()

    def _distinct(self, most: int | None = None) -> "LabelledSketches":
        keys = digests(self.sketches)
        order = np.lexsort((self.labels, keys))
        is_new = np.ones(len(order), np.bool_)
        is_new[1:] = (np.diff(keys[order]) != 0) | (np.diff(self.labels[order]) != 0)
        kept = order[is_new][:most]
        return LabelledSketches(self.sketches[kept], self.labels[kept])

    @classmethod
    def joined(cls, parts: list["LabelledSketches"], most: int | None = None) -> "LabelledSketches":
        sketches = np.vstack([part.sketches for part in parts])
        return cls(sketches, np.concatenate([part.labels for part in parts]))._distinct(most)

    def __add__(self, other: "LabelledSketches") -> "LabelledSketches":
        return self.joined([self, other], MOST_SKETCHES)


def _in_template(cluster: Offsets, labels: Keys) -> Flags:
    """Flag the rows of large clusters that cannot be copies of one text: their labels disagree, or
    they are nearly all that their class has."""
    label = np.unique(labels, return_inverse=True)[1]
    _, cell, cell_sizes = np.unique(
        cluster * len(labels) + label, return_inverse=True, return_counts=True
    )
    alike, sizes = cell_sizes[cell], np.bincount(cluster)
    is_copy = (alike >= _ONE_LABEL * sizes[cluster]) & (
        np.bincount(label)[label] - alike >= _FEW_ROWS
    )
    return ((sizes >= _LARGE_CLUSTER) & (np.bincount(cluster, is_copy) == 0))[cluster]


class Clusters(NamedTuple):
    """Sketches in the order of their digests, and the cluster of each."""

    sketches: Bytes
    thresholds: Bytes
    """How many equal hashes make another text a near-duplicate of this one."""
    ids: Keys
    """The lowest digest in the cluster, so it does not depend on the order of the rows."""

    @classmethod
    def of(cls, rows: LabelledSketches) -> "Clusters":
        size = len(rows.labels)
        left, right, equal = similar_pairs(rows.sketches, _THRESHOLDS[0])
        thresholds, undecided = np.zeros(size, np.uint8), np.ones(size, np.bool_)
        for threshold in _THRESHOLDS:
            thresholds[undecided] = threshold
            linked = equal >= thresholds[left]
            cluster = components(left[linked], right[linked], size)
            undecided &= _in_template(cluster, rows.labels)
            if not undecided.any():
                break
        firsts = np.unique(cluster, return_index=True)[1]
        return cls(rows.sketches, thresholds, digests(rows.sketches)[firsts[cluster]])

    def ids_of(self, sketches: Bytes) -> tuple[Keys, Flags]:
        """Return each text's cluster, and whether it has one: past MOST_SKETCHES, some have none."""
        known, keys = digests(self.sketches), digests(sketches)
        places = known.searchsorted(keys).clip(max=len(known) - 1)
        if (is_new := known[places] != keys).any():
            places[is_new] = _find(sketches[is_new], self.sketches, self.thresholds)
        return np.where(places >= 0, self.ids[places], keys), places >= 0


def _find(queries: Bytes, sketches: Bytes, thresholds: Bytes) -> Offsets:
    """Return for each query a row of `sketches` that it is a near-duplicate of, or -1."""
    candidates = np.flatnonzero(share_a_band(sketches, queries))
    if not len(candidates):
        return np.full(len(queries), -1)
    rows = np.vstack([queries, sketches[candidates]])
    left, right, equal = similar_pairs(rows, _THRESHOLDS[0])
    # Copies lie between a query and its match, so queries link to each other too, if nearly equal.
    needed = np.append(np.full(len(queries), _THRESHOLDS[-2]), thresholds[candidates])
    linked = equal >= needed[np.maximum(left, right)]
    cluster = components(left[linked], right[linked], len(rows))
    match = np.full(len(rows), -1)
    match[cluster[len(queries) :]] = candidates
    return match[cluster[: len(queries)]]


class TrainingTexts(NamedTuple):
    """What a model keeps of its training texts, to know them and their near-duplicates again."""

    sketches: Bytes
    thresholds: Bytes
    fingerprints: Keys
    """Of rows that have no sketch, because a model file of format 1 brought them."""

    @classmethod
    def of(cls, clusters: Clusters, before: "TrainingTexts | None" = None) -> "TrainingTexts":
        sketches, thresholds, _ = clusters
        if before is not None:
            sketches = np.vstack([before.sketches, sketches])
            thresholds = np.append(before.thresholds, thresholds)
        kept = np.unique(digests(sketches), return_index=True)[1][:MOST_SKETCHES]
        fingerprints = np.zeros(0, np.uint64) if before is None else before.fingerprints
        return cls(sketches[kept], thresholds[kept], fingerprints)

    def contain(self, texts: Texts, sketches: Bytes) -> Flags:
        """Flag the texts that are, or nearly are, training texts."""
        found = _find(sketches, self.sketches, self.thresholds) >= 0
        if len(self.fingerprints):
            found |= np.isin(texts.fingerprints(), self.fingerprints)
        return found

    def might_have_dropped(self, sketches: Bytes) -> Flags:
        """Flag the sketches that sort after all that were kept, if some were not."""
        if len(self.sketches) < MOST_SKETCHES:
            return np.zeros(len(sketches), np.bool_)
        return digests(sketches) > digests(self.sketches[-1:])

    def saved(self) -> State:
        return {
            "sketches": self.sketches,
            "thresholds": self.thresholds,
            "fingerprints": self.fingerprints,
        }

    @classmethod
    def restored(cls, state: State) -> "TrainingTexts":
        sketches = saved_array(state, "sketches", "uint8", None, SKETCH_BYTES)
        thresholds = saved_array(state, "thresholds", "uint8", len(sketches))
        return cls(sketches, thresholds, saved_array(state, "fingerprints", "uint64", None))


def sketch_rows(texts: Texts) -> Bytes:
    """Sketch each row, with all of its columns as one text."""
    return sketch(texts.joined())
