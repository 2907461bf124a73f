"""Reading Python's strings and numbers from kernels, against Python's own conversions."""

import sys
from decimal import Decimal

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from termwise.engine.buffers.from_dicts import read_samples
from termwise.engine.buffers.from_str import lengths_of, pack_points, pack_texts
from termwise.engine.buffers.strings import Strings
from termwise.engine.runtime.dtypes import row_offsets
from termwise.engine.runtime.scratch import Buffer
from tests.support import texts

pytestmark = pytest.mark.kernels


def contents(strings):
    data, starts, ends = strings
    return [data[start:end].tobytes() for start, end in zip(starts, ends, strict=True)]


def utf8(strings):
    return [text.encode("utf-8", "surrogatepass") for text in strings]


@given(st.lists(texts()))
def test_every_way_of_packing_gives_utf8(strings):
    points = np.array([ord(character) for text in strings for character in text], np.int32)
    for packed in (
        pack_texts(strings),
        pack_texts(strings, Buffer(np.uint8)),
        pack_points(points, row_offsets(strings)),
        Strings.of_words(strings),
    ):
        assert contents(packed) == utf8(strings)
        assert packed.packed().to_list() == strings
    assert lengths_of(strings).tolist() == list(map(len, strings))


@pytest.mark.parametrize("last", [0x7F, 0xFF, 0xFFFF, 0x10FFFF])
def test_every_code_point_of_every_width_is_encoded(last):
    text = "".join(map(chr, range(last + 1)))
    assert contents(pack_texts([text, "", text[::-1]])) == utf8([text, "", text[::-1]])


@pytest.mark.parametrize("wide", "é’😀")
def test_a_wide_character_may_stand_anywhere_in_a_block(wide):
    strings = ["a" * at + wide + "b" * (600 - at) for at in range(601)] + [wide * 600]
    assert contents(pack_texts(strings)) == utf8(strings)


def test_packing_leaves_the_strings_as_they_were():
    strings = ["naïve " * 50, "plain" * 50]
    before = [(sys.getsizeof(text), sys.getrefcount(text)) for text in strings]
    pack_texts(strings)
    read_samples([{strings[0]: strings[1]}], 1, "=")
    assert [(sys.getsizeof(text), sys.getrefcount(text)) for text in strings] == before


def test_subclasses_of_str_are_read_as_their_text():
    class Odd(str):
        def __len__(self):
            return 10**6

    assert contents(pack_texts([Odd("añb"), np.str_("北京"), Odd()])) == utf8(["añb", "北京", ""])


@pytest.mark.parametrize("other", [None, b"bytes", 1, ["list"], str])
def test_anything_but_str_is_refused(other):
    with pytest.raises(TypeError, match=f"must be str, not {type(other).__name__}"):
        pack_texts(["text", other])


@pytest.mark.parametrize("form", [dict, list, lambda pairs: list(map(list, pairs))])
@pytest.mark.parametrize("separator", ["=", "", " → "])
def test_samples_become_names_and_numbers(separator, form):
    numbers = [
        -1,
        -1.0,
        True,
        2**53 - 1,
        np.float32(2),
        np.int64(-3),
        np.uint8(4),
        np.True_,
        np.nan,
    ]
    names = [f"é{at}" for at in range(len(numbers))]
    samples = [[("town", "北京")], [], list(zip(names, numbers, strict=True)), [("", "")]]
    packed, values, offsets = read_samples(list(map(form, samples)), 11, separator)
    assert contents(packed) == utf8([f"town{separator}北京", *names, separator])
    np.testing.assert_array_equal(values, [1, *map(float, numbers), 1])
    assert offsets.tolist() == [0, 1, 1, 10, 11]


def test_a_dict_with_deleted_keys_is_read_in_its_order():
    sample = dict.fromkeys("abcdef", 2)
    del sample["a"], sample["d"]
    sample["a"] = 3
    names, values, _ = read_samples([sample], 5, "=")
    assert contents(names) == utf8(sample)
    assert values.tolist() == list(sample.values())


@pytest.mark.parametrize(
    "sample", [{"😀" * 5000: "é" * 5000}, dict.fromkeys(map(str, range(999)), "")]
)
def test_a_wrong_guess_of_the_size_costs_only_time(sample):
    names = read_samples([sample], 0, "=")[0]
    assert contents(names) == utf8(f"{name}={text}" for name, text in sample.items())


@pytest.mark.parametrize(
    "sample",
    [{1: 1}, {b"a": "b"}, {np.str_("a"): 1}, [("a",)], [["a", 1, 2]], ["ab"], [None], (("a", 1),)]
    + [{"a": value} for value in (None, [1], 2**53, -(10**400), Decimal(1), np.str_("1"), 1j)],
)
def test_unusual_samples_are_left_to_python(sample):
    assert read_samples([{"plain": 1}, sample], 2, "=") is None
