import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from termwise.classify.calibration import Calibration, Record
from termwise.classify.folds import draws
from termwise.classify.texts import Texts


def folds(texts, groups=None, seed=0):
    return (draws(Texts.of(texts).fingerprints(), seed, groups) * 5).astype(int)


@given(
    st.lists(
        st.tuples(st.sampled_from(["a b", "A  b\n", "c", "d", "e", "f"]), st.integers(0, 9)),
        min_size=1,
    )
)
def test_duplicates_and_groups_share_a_fold(rows):
    texts, groups = map(list, zip(*rows, strict=True))
    same_text = [text.lower().split() for text in texts]
    for fold, keys in [
        (folds(texts), same_text),
        (folds(texts, groups), same_text),
        (folds(texts, groups), groups),
    ]:
        assert all(fold[row] == fold[keys.index(key)] for row, key in enumerate(keys))
        assert set(fold) <= set(range(5))


def test_folds_are_shuffled_even_and_seeded():
    texts = [f"row {number}" for number in range(5000)]
    assert np.abs(np.bincount(folds(texts[:1000])) - 200).max() < 50
    assert (folds(texts[::-1]) == folds(texts)[::-1]).all()
    assert (folds(texts, seed=1) == folds(texts)).mean() < 0.25
    assert np.bincount(folds(texts, np.arange(5000) // 1000)).tolist() == [1000] * 5


def test_the_temperature_that_made_the_labels_is_found():
    rng = np.random.default_rng(0)
    scores = rng.normal(size=(20_000, 4))
    truth = (2.5 * scores + rng.gumbel(size=scores.shape)).argmax(axis=1)[:, None] == np.arange(4)
    assert Calibration.fitted(scores, truth, several=False)[:2] == pytest.approx((2.5, 1), rel=0.05)


def test_the_threshold_for_several_labels_maximises_micro_f1():
    scores = np.array([[0.9, 0.4, -0.5], [-0.2, -0.6, -0.9], [0.1, 0.8, 0.2], [0.7, -0.1, 0.3]])
    truth = np.array([[1, 1, 0], [1, 0, 0], [0, 1, 0], [1, 0, 1]], bool)
    calibration = Calibration.fitted(scores, truth, several=True)
    assert calibration.threshold == pytest.approx(0.25)
    assert (calibration.decide(scores)[0] == truth).all()


def test_the_threshold_for_a_precision_is_the_lowest_that_reaches_it():
    correct = np.array([True] * 20 + [False, True, False, False])
    record = Record(np.linspace(0.99, 0.76, 24), correct, 0, 0)
    # Half an error is added: 20 / 20.5, 21 / 22.5 and 21 / 23.5 are 0.976, 0.933 and 0.894.
    assert [record.threshold_for(p) for p in (0.99, 0.95, 0.9)] == pytest.approx(
        [np.inf, 0.80, 0.78]
    )
    with pytest.raises(ValueError, match="from 0 to 1"):
        record.threshold_for(95)
