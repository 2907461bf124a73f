"""Numbering, sorting and hashing strings, against naive versions."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.utils import murmurhash3_32

from termwise.engine.buffers.strings import Strings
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
