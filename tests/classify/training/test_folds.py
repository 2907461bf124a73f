import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from termwise import TextClassifier
from termwise.assess import evaluate
from termwise.classify.duplicates import clusters as duplicates
from termwise.classify.duplicates.clusters import Clusters
from termwise.classify.duplicates.sketches import sketch
from termwise.classify.training.examples import CorpusSummary, Examples, SplitExamples
from termwise.engine.runtime.backend import use_route
from tests.support import corpora, prose, topics

CHANGES = ["{} #123", "Re: {}", "{}\u3000", "FWD: {} [4711]", "{} Thanks!"]


def folds(texts, groups=None, seed=0, labels=None):
    examples = Examples.of(texts, labels or [0] * len(texts), groups=groups)
    summary = CorpusSummary.of(examples)
    split = SplitExamples.of(examples, summary.task, Clusters.of(summary.sketches), seed)
    return (split.fold_keys * 5).astype(int)


@given(
    st.lists(
        st.tuples(st.sampled_from(["a b", "A  b\n", "c", "d", "", "?"]), st.integers(0, 9)),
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
    texts = prose(5000)
    assert np.abs(np.bincount(folds(texts[:1000])) - 200).max() < 50
    assert (folds(texts[::-1]) == folds(texts)[::-1]).all()
    assert (folds(texts, seed=1) == folds(texts)).mean() < 0.25
    assert np.bincount(folds(texts, np.arange(5000) // 1000)).tolist() == [1000] * 5


@pytest.mark.kernels
@given(corpora())
def test_both_routes_give_the_same_sketches(texts):
    with use_route("plain"):
        plain = sketch(texts)
    with use_route("compiled"):
        np.testing.assert_array_equal(sketch(texts), plain)


def test_sketches_agree_as_much_as_their_words_do():
    words = " ".join(prose(200, length=60, letters=(6, 7))).split()
    rows = np.reshape(words, (200, 60))
    first, second = ([" ".join(row[part]) for row in rows] for part in (slice(45), slice(15, 60)))
    nibbles = np.unpackbits(sketch(first) ^ sketch(second)).reshape(-1, 4)
    # Half of the words are shared, and unequal hashes agree in four bits once in 16 times.
    assert (~nibbles.any(axis=1)).mean() == pytest.approx(0.5 + 0.5 / 16, abs=0.02)


@pytest.mark.parametrize("change", CHANGES)
@pytest.mark.parametrize("footer", ["", prose(1, seed=9, length=150)[0]], ids=["bare", "footer"])
def test_near_duplicates_share_a_fold_and_a_common_footer_links_nothing(change, footer):
    texts = [f"{text} {footer}" for text in prose(300)]
    fold = folds(texts + list(map(change.format, texts)), labels=[0, 1] * 300)
    assert (fold[:300] == fold[300:]).mean() > 0.98
    assert np.bincount(fold).min() > 70


def test_a_template_for_each_class_leaves_rows_to_hold_out():
    templates = prose(2, seed=9, length=100)
    texts = [f"{templates[row % 2]} {text}" for row, text in enumerate(prose(100))]
    held = TextClassifier().fit(texts, [0, 1] * 50).held_out_
    assert held["rows"] > 30 and held["accuracy"] == 1


def random_labels_with_copies(change, n=300):
    texts, labels = prose(n), np.random.default_rng(0).integers(0, 2, n).tolist()
    return texts + list(map(change.format, texts)), labels * 2


@pytest.mark.parametrize("change", CHANGES)
def test_near_duplicates_do_not_inflate_the_held_out_score(change):
    texts, labels = random_labels_with_copies(change)
    fitted = TextClassifier().fit(texts, labels)
    assert fitted.held_out_["accuracy"] < 0.6
    assert fitted.needs_review(prose(100, seed=1), 0.9).all()


@pytest.mark.parametrize("kept", [2**20, 200])
def test_a_stream_does_not_score_copies_of_what_it_has_learned(kept, monkeypatch):
    monkeypatch.setattr(duplicates, "MOST_SKETCHES", kept)
    texts, labels = random_labels_with_copies("Re: {}", 600)
    fitted = TextClassifier(n_features=2**16)
    for first in range(0, 1200, 200):
        fitted.partial_fit(texts[first : first + 200], labels[first : first + 200])
    assert fitted.held_out_["rows"] <= 620 and fitted.held_out_["accuracy"] < 0.6


def test_groups_do_not_inflate_the_held_out_score():
    labels = np.random.default_rng(0).integers(0, 2, 150).tolist() * 4
    customers = prose(150, length=3) * 4
    texts = [f"{name} {text}" for name, text in zip(customers, prose(600, 1, 5), strict=True)]
    assert TextClassifier().fit(texts, labels).held_out_["accuracy"] > 0.9
    assert TextClassifier().fit(texts, labels, groups=customers).held_out_["accuracy"] < 0.65


@pytest.mark.parametrize("ending", ["", " #{}"])
def test_one_text_repeated_many_times_counts_once(ending):
    texts, labels = topics(300, own_share=0.07)
    copies = [prose(1)[0] + ending.format(number) for number in range(1500)]
    fitted = TextClassifier().fit(texts + copies, labels + ["food"] * 1500)
    fresh, truth = topics(1500, seed=1, own_share=0.07)
    assert fitted.held_out_["rows"] <= 301
    assert fitted.predict_proba(fresh).max(axis=1).mean() < fitted.score(fresh, truth) + 0.06


def test_evaluate_counts_near_duplicates():
    texts, fresh = prose(200), prose(100, seed=1)
    fitted = TextClassifier().fit(texts, [0, 1] * 100)
    rows = [f"Re: {text} #7" for text in texts[:40] + fresh[:10]] + fresh
    result = evaluate(fitted, rows, [0, 1] * 75)
    assert (result.duplicates_of_training, result.duplicates_within) == (40, 10)
