import numpy as np
import pytest
from sklearn.metrics import f1_score

from termwise.metrics import f1, macro_f1


@pytest.mark.parametrize("seed", range(5))
def test_f1_equals_sklearns(seed):
    rng = np.random.default_rng(seed)
    truth, chosen = rng.random((2, 40, 6)) < 0.3
    truth[:, 5] = chosen[:, 5] = False
    expected = f1_score(truth[:, :5], chosen[:, :5], average="macro")
    assert macro_f1(truth, chosen) == pytest.approx(expected)
    weights = rng.random(40) / 1000
    counts = (weights @ table.sum(axis=1) for table in (truth & chosen, chosen, truth))
    expected = f1_score(truth, chosen, average="micro", sample_weight=weights)
    assert f1(*counts) == pytest.approx(expected)
