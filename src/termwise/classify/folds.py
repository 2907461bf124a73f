"""Splitting rows into folds. Every internal split uses this.

A row's fold follows from its text's fingerprint, so the split is shuffled, keeps duplicates
together, and is the same however the rows are ordered or spread over machines.
"""

from typing import Any

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from termwise.engine.arrays import Floats, Keys

N_FOLDS = 5


def draws(fingerprints: Keys, seed: int, groups: Any = None) -> Floats:
    """Give each row a number from 0 to 1, the same for duplicates and within a group.

    Fold f of k is the rows from f / k up to (f + 1) / k.
    """
    mixed = fingerprints ^ np.random.SeedSequence(seed).generate_state(1, np.uint64)
    for multiplier in (0xBF58476D1CE4E5B9, 0x94D049BB133111EB):  # SplitMix64's finaliser.
        mixed = (mixed ^ mixed >> np.uint64(30)) * np.uint64(multiplier)
    chance = (mixed >> np.uint64(11)) / 2.0**53
    return chance if groups is None else _by_group(chance, groups)


def _by_group(chance: Floats, groups: Any) -> Floats:
    """Lay the groups end to end in random order, so that even a few of them fill the folds evenly.

    Groups that share a text count as one.
    """
    numbers: dict[str, int] = {}
    group = np.array([numbers.setdefault(str(name), len(numbers)) for name in groups], np.int64)
    if len(group) != len(chance):
        raise ValueError(f"There are {len(chance):,} documents but {len(group):,} groups.")
    text = np.unique(chance, return_inverse=True)[1]
    size = len(chance) + len(numbers)
    links = sparse.coo_array((np.ones(len(text)), (text, len(chance) + group)), (size, size))
    cluster = connected_components(links, directed=False)[1][text]
    turn = np.ones(size)
    np.minimum.at(turn, cluster, chance)
    _, place, sizes = np.unique(turn[cluster], return_inverse=True, return_counts=True)
    return ((sizes.cumsum() - sizes / 2) / len(chance))[place]


def fold_ranges(n_folds: int = N_FOLDS) -> list[tuple[float, float]]:
    return [(fold / n_folds, (fold + 1) / n_folds) for fold in range(n_folds)]
