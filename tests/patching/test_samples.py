"""`DictVectorizer` and `FeatureHasher` are the same under the patch as without it."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.feature_extraction import DictVectorizer, FeatureHasher

from termwise import use_route
from tests.patching.comparing import assert_patch_changes_nothing
from tests.support import sparse_interface

NAMES = st.sampled_from(["a", "b", "c", "a=b", "", "é", "猫", "한", "\0"])
VALUES = NAMES | st.sampled_from(
    [0, 1, -3, 0.1, 0.7, 1e-3, 2**24 + 1, True, np.float32(0.3), np.nan]
)
ODD_VALUES = [None, np.True_, ["x", "x"], {"y": 1}, 2**60 + 1, np.inf, "\ud800", b"z", 1j]
SAMPLES = st.lists(st.dictionaries(NAMES, VALUES), max_size=5)
DTYPES = st.sampled_from([np.float64, np.float32, float, np.int32])


@pytest.fixture(autouse=True)
def on_kernels(however_small):
    with use_route("compiled"):
        yield


def vectorize(samples, unseen=({"new": 1, "a": "b"},), **settings):
    def work():
        vectorizer = DictVectorizer(**settings)
        rows = vectorizer.fit_transform(samples)
        return (
            rows,
            vectorizer,
            DictVectorizer(**settings).fit(samples),
            vectorizer.transform(unseen),
        )

    return work


@given(SAMPLES, SAMPLES, DTYPES, st.booleans(), st.booleans())
def test_dict_vectorizer(samples, unseen, dtype, sort, sparse):
    assert_patch_changes_nothing(vectorize(samples, unseen, dtype=dtype, sort=sort, sparse=sparse))


@given(SAMPLES, SAMPLES, DTYPES, st.booleans(), st.sampled_from([0, *ODD_VALUES]))
def test_a_few_dicts_are_transformed_without_kernels(samples, unseen, dtype, sparse, value):
    unseen = [*unseen, {"a": value}]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("termwise.patching.samples.FEWEST_ITEMS", 512)
        assert_patch_changes_nothing(
            vectorize([*samples, {"a": 1}], unseen, dtype=dtype, sparse=sparse)
        )


@given(SAMPLES, DTYPES, st.sampled_from([1, 3, 2**20]), st.booleans())
def test_feature_hasher(samples, dtype, n_features, alternate_sign):
    forms = {
        "dict": samples,
        "pair": [list(sample.items()) * 5 for sample in samples],
        "string": [list(sample) * 2 for sample in samples],
    }
    for input_type, form in forms.items():
        hasher = FeatureHasher(
            n_features, input_type=input_type, dtype=dtype, alternate_sign=alternate_sign
        )
        assert_patch_changes_nothing(lambda: hasher.transform(form))  # noqa: B023


@pytest.mark.parametrize("value", ODD_VALUES, ids=ascii)
def test_odd_values(value):
    samples = [{"a": 1}, {"odd": value}]
    assert_patch_changes_nothing(vectorize(samples))
    assert_patch_changes_nothing(lambda: FeatureHasher().transform(samples))


@pytest.mark.parametrize("interface", ["spmatrix", "sparray"])
def test_plain_samples_run_on_termwise(interface, log):
    samples = [{"town": "York", "age": 3}]
    with sparse_interface(interface):
        assert_patch_changes_nothing(vectorize(samples))
        assert_patch_changes_nothing(lambda: FeatureHasher().transform(samples))
    assert [message.endswith("ran on termwise.") for message in log.messages] == [True] * 4
