from itertools import groupby

import numpy as np
import pytest
from sklearn import feature_extraction
from sklearn.svm import LinearSVC

import termwise
from termwise import DictVectorizer, FeatureHasher
from tests.support import assert_same_matrix

pytestmark = pytest.mark.usefixtures("route")


def test_repeated_list_values_are_summed():
    matrix = DictVectorizer().fit_transform([{"tag": ["a", "b", "a"]}])
    assert (matrix.indices.tolist(), matrix.data.tolist()) == ([0, 1], [2, 1])


@pytest.mark.parametrize("dtype", [np.float64, np.int64, np.uint64, np.int8])
def test_numpy_booleans_are_numbers(dtype):
    samples = [{"yes": np.True_, "no": np.False_}]
    vectorizer = DictVectorizer(sparse=False, dtype=dtype)
    assert vectorizer.fit(samples).transform(samples).tolist() == [[0, 1]]


def test_a_number_under_the_key_none_is_left_out_as_in_sklearn():
    samples = [{"a": 1, None: 2}]
    expected = feature_extraction.DictVectorizer().fit(samples).vocabulary_
    assert DictVectorizer().fit(samples).vocabulary_ == expected


def test_indices_are_int32_so_that_linear_svc_takes_them():
    matrix = DictVectorizer().fit_transform([{"a": 1}, {"b": 1}])
    assert matrix.indices.dtype == matrix.indptr.dtype == np.int32
    assert LinearSVC().fit(matrix, [0, 1]).predict(matrix).tolist() == [0, 1]


def test_large_integers_stay_exact():
    assert DictVectorizer(dtype=np.int64).fit_transform([{"id": 2**60 + 1}]).data[0] == 2**60 + 1


@pytest.mark.parametrize(
    "estimator", [DictVectorizer(dtype=np.int8), FeatureHasher(dtype=np.int8, alternate_sign=False)]
)
@pytest.mark.parametrize("sample", [{"a": 300}, {"a=b": 127, "a": "b"}, {"a": float("nan")}])
def test_a_value_or_sum_that_does_not_fit_is_an_error(estimator, sample):
    with pytest.raises(ValueError, match="does not fit"):
        estimator.fit_transform([sample])


def test_a_generator_may_reuse_its_dict():
    def samples():
        sample = {}
        for number in range(3):
            sample["n"] = number
            yield sample

    assert DictVectorizer(sparse=False).fit_transform(samples()).ravel().tolist() == [0, 1, 2]


class Clearing(float):
    """A number that empties a dict when it is read."""

    def __ne__(self, other):
        self.victim.clear()
        return float(self) != other


def cleared_by_a_later_list():
    first = {"a": 1, "b": 2}
    return [first, {"c": 3}, {"d": (first.clear() or tag for tag in "xy")}]


def cleared_by_a_later_number():
    number = Clearing(4)
    number.victim = {"a": 1, "b": 2}
    return [number.victim, {"c": 3}, {"d": number}]


def reusing_a_list():
    tags = []
    for tag in "xyz":
        tags[:] = [tag]
        yield {"tag": tags}


def reading_on_demand():
    return ({"word": words} for _, words in groupby(["a", "b", "cc", "ddd"], len))


def reusing_an_array():
    number = np.zeros(())
    for _ in range(3):
        number += 1
        yield {"n": number}


def reusing_a_pair():
    pair = []
    for name in "ab":
        pair[:] = name, 1
        yield [pair]


@pytest.mark.parametrize(
    ("kind", "options", "samples"),
    [
        ("DictVectorizer", {}, cleared_by_a_later_list),
        ("DictVectorizer", {}, reusing_a_list),
        ("DictVectorizer", {}, reading_on_demand),
        ("FeatureHasher", {}, cleared_by_a_later_number),
        ("FeatureHasher", {}, reusing_an_array),
        ("FeatureHasher", {"input_type": "pair"}, reusing_a_pair),
        ("FeatureHasher", {"input_type": "pair"}, lambda: (o.items() for o in reusing_an_array())),
    ],
)
def test_a_row_has_what_its_sample_held_when_its_turn_came(kind, options, samples):
    ours, theirs = (getattr(home, kind)(**options) for home in (termwise, feature_extraction))
    assert_same_matrix(ours.fit_transform(samples()), theirs.fit_transform(samples()))


def test_the_lowest_hash_has_sklearns_column():
    matrix = FeatureHasher(1000, input_type="string").transform([[bytes.fromhex("55076f83")]])
    assert (matrix.indices.tolist(), matrix.data.tolist()) == ([648], [-1])


def test_the_hasher_refuses_what_is_not_a_name_or_a_number():
    with pytest.raises(TypeError, match="feature names must be strings"):
        FeatureHasher().transform([{1: 2}])
    with pytest.raises(TypeError, match="must be real number"):
        FeatureHasher().transform([{"a": None}])
