"""Sorting and adding up rows, against naive versions."""

from collections import Counter

import numpy as np
import pytest

from termwise.engine.csr.count_rows import Block, add_totals
from termwise.engine.csr.matrix import index_dtype
from termwise.engine.csr.sort_rows import sorted_rows
from termwise.engine.runtime.dtypes import offsets_of

pytestmark = pytest.mark.kernels


@pytest.mark.parametrize("compiled", [False, True])
@pytest.mark.parametrize("n_columns", [1, 30, 4097, 2**22, 2**31 - 1])
def test_rows_come_out_sorted_and_summed(compiled, n_columns):
    rng = np.random.default_rng(0)
    offsets = offsets_of(
        np.array([0, 3, 20_000, 0, *rng.integers(0, 400, 50), *rng.integers(0, 18, 200)])
    )
    ids = rng.integers(-1, n_columns, offsets[-1], np.int32)
    result = sorted_rows(
        Block(offsets.copy(), ids.copy(), np.ones(len(ids), np.int32)), n_columns, compiled
    )
    for row in range(len(offsets) - 1):
        expected = Counter(
            term for term in ids[offsets[row] : offsets[row + 1]].tolist() if term >= 0
        )
        own = slice(*result.offsets[row : row + 2])
        assert list(zip(result.ids[own], result.values[own], strict=True)) == sorted(
            expected.items()
        )


@pytest.mark.parametrize("compiled", [False, True])
def test_totals_and_indices_pass_32_bits(compiled):
    totals, block = (
        np.zeros((1, 2), np.int64),
        Block(np.arange(4), np.zeros(3, np.int32), np.full(3, 2**30, np.int32)),
    )
    add_totals(block, totals, compiled)
    assert totals.tolist() == [[3 * 2**30, 3]]
    assert (index_dtype(2**31 - 1), index_dtype(2**31)) == (np.int32, np.int64)
