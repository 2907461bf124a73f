import numpy as np
import pytest
from scipy import special

from termwise import TextClassifier, assess
from termwise.assess.noise import chances_of_error
from termwise.errors import InputError
from tests.support import topics


@pytest.mark.parametrize("share", [0, 0.03, 0.2])
@pytest.mark.parametrize("n_classes", [2, 20])
def test_the_share_of_wrong_labels_is_recovered_from_timid_probabilities(n_classes, share):
    rng, n_rows = np.random.default_rng(0), 4000
    logits = 8 * rng.normal(size=(n_rows, n_classes))
    true = (logits + rng.gumbel(size=logits.shape)).argmax(axis=1)
    is_wrong = rng.random(n_rows) < share
    given = (true + is_wrong * rng.integers(1, n_classes, n_rows)) % n_classes
    probabilities = special.softmax(logits / 3, axis=1)
    chances = chances_of_error(probabilities, np.eye(n_classes, dtype=bool)[given], False)
    assert chances.sum() == pytest.approx(is_wrong.sum(), rel=0.15, abs=10)
    assert not share or is_wrong[chances > 0.9].mean() > 0.9


@pytest.mark.parametrize("share", [0, 0.1])
def test_rows_that_lost_or_gained_a_label_are_counted(share):
    rng = np.random.default_rng(0)
    logits = 10 * rng.normal(size=(3000, 6)) - 5
    given = logits + rng.logistic(size=logits.shape) > 0
    rows = np.arange(int(share * len(given)))
    for row in rows:
        had, lacked = np.flatnonzero(given[row]), np.flatnonzero(~given[row])
        for classes in [[had], [lacked], [had, lacked]][row % 3]:
            given[row, rng.permutation(classes)[:1]] ^= True
    chances = chances_of_error(special.expit(logits / 2), given, True)
    assert chances.sum() == pytest.approx(len(rows), rel=0.25, abs=10)


@pytest.mark.parametrize("multilabel", [False, True])
def test_certain_and_clueless_probabilities_give_numbers(multilabel):
    given = np.eye(2, dtype=bool)[np.arange(100) % 2]
    assert chances_of_error(np.full((100, 2), 0.5), given, multilabel).max() <= 0.11
    certain = given.astype(float)
    certain[0] = certain[1]
    assert chances_of_error(certain, given, multilabel).round().tolist() == [1] + [0] * 99


def test_audit_lists_as_many_rows_as_it_estimates_or_as_many_as_asked():
    texts, labels = topics(150)
    noisy = [labels[row + (row in (10, 20, 30))] for row in range(150)]
    found = assess.audit(texts, noisy)
    assert sorted(suspect.row for suspect in found.suspects) == [10, 20, 30]
    assert (found.estimated_errors, found.rows) == (3, 150)
    fewer = assess.audit(texts, noisy, top=2)
    assert [own.row for own in fewer.suspects] == [own.row for own in found.suspects[:2]]
    assert fewer.estimated_errors == 3
    with pytest.raises(InputError, match="top is -1"):
        assess.audit(texts, noisy, top=-1)


def test_audit_on_banking77(corpus):
    texts, labels = corpus("banking77")
    rng, classes = np.random.default_rng(0), sorted(set(labels))
    changed = set(rng.choice(len(labels), len(labels) // 20, replace=False).tolist())
    for row in changed:
        labels[row] = str(rng.choice([other for other in classes if other != labels[row]]))
    suggested = {own.row: own.suggested for own in assess.audit(texts, labels).suspects}
    assert len(changed & suggested.keys()) >= 0.7 * max(len(changed), len(suggested))
    corrected = [suggested.get(row, label) for row, label in enumerate(labels)]
    before, after = (TextClassifier().fit(texts, own) for own in (labels, corrected))
    assert after.score(*corpus("banking77", "test")) >= before.score(*corpus("banking77", "test"))
