"""The engine's building blocks against naive versions."""

import threading
from collections import Counter

import joblib
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.utils import murmurhash3_32

from termwise.engine.buffers.strings import Strings
from termwise.engine.csr.count_rows import Block, add_totals
from termwise.engine.csr.matrix import index_dtype
from termwise.engine.csr.sort_rows import sorted_rows
from termwise.engine.runtime.dtypes import offsets_of
from termwise.engine.runtime.threads import thread_count, thread_map
from termwise.engine.termdict.murmur import murmur
from termwise.engine.termdict.sort_strings import string_order
from termwise.engine.termdict.string_table import StringTable

pytestmark = pytest.mark.kernels
BYTE_STRINGS = st.lists(
    st.lists(st.sampled_from([b"\0", b"a", b"\xff", b"12345678", b"x" * 15]), max_size=5).map(
        b"".join
    )
)


@given(BYTE_STRINGS)
def test_the_table_numbers_strings_as_a_dict_would(strings):
    numbers = {}
    expected = [numbers.setdefault(string, len(numbers)) for string in strings]
    assert StringTable().ids(Strings.of_bytes(strings)).tolist() == expected


def test_the_table_grows_and_then_only_finds():
    words = [f"{number:0{number % 30}}." for number in range(70_000)]
    table = StringTable()
    assert table.ids(Strings.of_words(words)).tolist() == list(range(70_000))
    assert table.ids(Strings.of_words(["new", words[-1]]), learn=False).tolist() == [-1, 69_999]


@given(BYTE_STRINGS.map(lambda strings: list(dict.fromkeys(strings))))
def test_strings_sort_as_bytes_do(strings):
    assert [strings[at] for at in string_order(Strings.of_bytes(strings))] == sorted(strings)


@pytest.mark.parametrize("size", [255, 256, 257, 70_000])
@pytest.mark.parametrize("prefix", [b"", b"same", b"a long shared beginning"])
def test_many_strings_with_shared_beginnings_sort_as_bytes_do(size, prefix):
    rng = np.random.default_rng(size)
    rows = rng.choice(np.frombuffer(b"\0\1a\xff", np.uint8), (3 * size, 20))
    strings = list({prefix + row[: rng.integers(21)].tobytes(): 0 for row in rows})[:size]
    assert len(strings) == size
    assert [strings[at] for at in string_order(Strings.of_bytes(strings))] == sorted(strings)


@given(st.lists(st.binary(max_size=40)))
def test_murmur_equals_sklearns(strings):
    assert murmur(*Strings.of_bytes(strings)).tolist() == list(map(murmurhash3_32, strings))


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


def test_threads_keep_the_order_and_only_the_caller_reads_the_items():
    readers = set()

    def items():
        for item in range(50):
            readers.add(threading.current_thread())
            yield item

    assert list(thread_map(lambda item: -item, items(), 4)) == [-item for item in range(50)]
    assert readers == {threading.current_thread()}


@pytest.mark.parametrize("backend", ["loky", "threading"])
def test_a_joblib_worker_takes_only_its_share_of_the_cores(backend, monkeypatch):
    monkeypatch.delenv("NUMBA_NUM_THREADS", raising=False)
    cores = joblib.cpu_count()
    assert thread_count(-1) == cores
    shares = joblib.Parallel(2, backend)(joblib.delayed(thread_count)(-1) for _ in range(2))
    assert max(shares) <= max(1, cores // 2)
