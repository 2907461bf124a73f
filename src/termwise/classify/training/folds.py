"""Splitting rows into folds. Every internal split uses this.

A row's fold follows from its cluster of near-duplicates, so the split is shuffled, keeps those
together, and is the same however the rows are ordered or spread over machines.
"""

from numbers import Integral
from typing import Any

import numpy as np
from sklearn.utils import check_random_state

from termwise.classify.duplicates.clusters import components
from termwise.classify.duplicates.sketches import scrambled
from termwise.engine.runtime.dtypes import Floats, Keys, Offsets

N_FOLDS = 5


def seed_from(random_state: Any) -> int:
    """Return a `random_state` that is an integer, or else draw one from it."""
    if isinstance(random_state, Integral):
        return int(random_state)
    return int(check_random_state(random_state).randint(2**31 - 1))


def fold_keys(clusters: Keys, seed: int, groups: Offsets | None = None) -> Floats:
    """Give each row a number from 0 to 1, the same within a cluster and within a group.

    Fold f of k is the rows from f / k up to (f + 1) / k.
    """
    mixed = scrambled(clusters ^ np.random.SeedSequence(seed).generate_state(1, np.uint64))
    keys = (mixed >> np.uint64(11)) / 2.0**53
    return keys if groups is None else _by_group(keys, groups)


def _by_group(keys: Floats, groups: Offsets) -> Floats:
    """Lay the groups end to end in random order, so that even a few of them fill the folds evenly.

    Groups that share a cluster count as one.
    """
    cluster = np.unique(keys, return_inverse=True)[1]
    size = len(keys) + int(groups.max()) + 1
    joined = components(cluster, len(keys) + groups, size)[cluster]
    turn = np.ones(size)
    np.minimum.at(turn, joined, keys)
    _, place, sizes = np.unique(turn[joined], return_inverse=True, return_counts=True)
    return ((sizes.cumsum() - sizes / 2) / len(keys))[place]


def fold_ranges(n_folds: int = N_FOLDS) -> list[tuple[float, float]]:
    return [(fold / n_folds, (fold + 1) / n_folds) for fold in range(n_folds)]
