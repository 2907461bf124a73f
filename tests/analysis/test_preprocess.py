import sys
import unicodedata
from itertools import groupby

import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.feature_extraction import text as sklearn_text

from termwise import CountVectorizer
from termwise.analysis.preprocess import compose, strip_accents_ascii, strip_accents_unicode, tidy

MARKS = "\u0301\u0316\u0323\u0344\u0345\u0f73\u3099\U0001d165"


def stacks():
    stack = st.text(MARKS + "\u093e\uff9e—", min_size=1, max_size=5)
    piece = st.tuples(st.sampled_from(["", "a", "ệ", "カ", " ", "ﬁ"]), stack, st.integers(0, 150))
    return st.lists(piece.map(lambda part: part[0] + part[1] * part[2]), max_size=4).map("".join)


@given(stacks())
def test_stacked_marks_are_normalised_as_python_and_sklearn_do(text):
    assert compose(text) == unicodedata.normalize("NFC", text)
    assert strip_accents_ascii(text) == sklearn_text.strip_accents_ascii(text)
    assert strip_accents_unicode(text) == sklearn_text.strip_accents_unicode(text)


@pytest.mark.parametrize("strip_accents", [None, "ascii", "unicode"])
@pytest.mark.parametrize("between", ["", "\u00ad", "\uff9e"], ids=ascii)
def test_python_never_has_to_sort_a_long_run_of_marks(route, monkeypatch, strip_accents, between):
    normalize, unsorted = unicodedata.normalize, []

    def watched(form, text):
        orders = [unicodedata.combining(part) for one in text for part in normalize("NFKD", one)]
        runs = [list(run) for is_mark, run in groupby(orders, bool) if is_mark]
        unsorted.extend(len(run) for run in runs if run != sorted(run))
        return normalize(form, text)

    monkeypatch.setattr(unicodedata, "normalize", watched)
    CountVectorizer(strip_accents=strip_accents).fit(["xx" + (MARKS + between) * 1000])
    assert max(unsorted, default=0) < 300


def characters_of_type(*kinds):
    every = map(chr, range(sys.maxunicode + 1))
    return [one for one in every if unicodedata.decomposition(one).startswith(kinds)]


def test_shaped_and_resized_letters_become_what_nfkc_makes_of_them():
    kinds = "<wide>", "<narrow>", "<initial>", "<medial>", "<final>", "<isolated>"
    for letter in filter(str.isalnum, characters_of_type(*kinds)):
        expected = unicodedata.normalize("NFKC", letter).replace("ـ", "").replace("\u1160", "")
        assert unicodedata.normalize("NFKC", tidy(letter)).strip() == expected.strip()
        assert not unicodedata.decomposition(tidy(letter)[:1] or " ").startswith(kinds)


def test_raised_lowered_and_circled_characters_stay():
    text = "".join(characters_of_type("<super>", "<sub>", "<circle>", "<fraction>"))
    assert tidy(text) == text


def test_radicals_of_both_blocks_become_ideographs():
    radicals = [chr(point) for point in range(0x2E80, 0x2FD6) if unicodedata.name(chr(point), "")]
    left = [one for one in radicals if tidy(one) < "\u3400"]
    assert list(map(unicodedata.name, left)) == ["CJK RADICAL REPEAT"]  # Unicode gives it none.
