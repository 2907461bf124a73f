import math
import statistics
from statistics import NormalDist

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy import sparse
from scipy.stats import chi2_contingency
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.metrics import mutual_info_score

from termwise import HashingVectorizer, TermWeighter
from termwise.weighting.schemes import SCHEMES

COUNTS = np.array(
    [
        [3, 1, 0, 1],
        [1, 0, 0, 2],
        [0, 2, 0, 1],
        [0, 1, 4, 1],
        [1, 0, 2, 1],
        [0, 0, 1, 3],
        [0, 5, 0, 1],
    ]
)
LABELS = np.array(list("aaabbcc"))
N, K, CLASSES, TERMS = 7, 3, "abc", range(4)


def in_class(label, term):
    return COUNTS[label == LABELS, term].tolist()


def held(label, term):
    return sum(count > 0 for count in in_class(label, term))


def df(term):
    return sum(held(label, term) for label in CLASSES)


def cells(label, term):
    a, size = held(label, term), len(in_class(label, term))
    return a, size - a, df(term) - a, N - size - (df(term) - a)


def papers_tfidf(row):
    raw = [COUNTS[row, term] * math.log10(N / df(term) + 0.01) for term in TERMS]  # eq. 1
    return [weight / math.hypot(*raw) for weight in raw]  # eq. 2


def percent(label, term):
    return 100 * sum(in_class(label, term)) / COUNTS[label == LABELS].sum()


def papers_factor(label, term, spread=None, tf=percent):
    if not held(label, term):
        return 0
    spread = spread or statistics.stdev(float(tf(other, term)) for other in CLASSES)  # eq. 5
    within = tf(label, term) * len(in_class(label, term)) / held(label, term) - tf(
        label, term
    )  # eq. 6
    across_factor, within_factor = (
        2 * math.atan(x) / math.pi for x in (spread, within)
    )  # eq. 3, 4
    return (1 - within_factor) / (1 - across_factor)  # eq. 7


def test_equations_one_to_seven(route):
    w = np.array([papers_tfidf(row) for row in range(N)])
    factors = np.array([[papers_factor(label, term) for term in TERMS] for label in CLASSES])
    np.testing.assert_allclose(TermWeighter("tfidf-classic").fit_transform(COUNTS).toarray(), w)
    weighter = TermWeighter("ci").fit(COUNTS, LABELS)
    for label, factor in zip(CLASSES, factors, strict=True):
        np.testing.assert_allclose(
            weighter.transform_for_class(COUNTS, label).toarray(), w * factor
        )
    np.testing.assert_allclose(weighter.transform(COUNTS).toarray(), w * factors.max(axis=0))


def ci_scaled(label, term):
    shares = [float(percent(other, term)) / 100 for other in CLASSES]
    spread = statistics.stdev(shares) / (statistics.mean(shares) + K / COUNTS.sum())
    return papers_factor(label, term, spread, lambda *cell: statistics.mean(in_class(*cell)))


def di(label, term):
    def variation(values):
        return statistics.stdev(values) / statistics.mean(values) / math.sqrt(len(values))

    if not held(label, term):
        return 0
    return variation([sum(in_class(k, term)) for k in CLASSES]) * (
        1 - variation(in_class(label, term))
    )


def icf(term):
    return math.log(K / sum(held(label, term) > 0 for label in CLASSES))


def nb_ratio(label, term):
    p, q = ([cells(label, other)[cell] + 1 for other in TERMS] for cell in (0, 2))
    return abs(math.log((p[term] / sum(p)) / (q[term] / sum(q))))


def bns(label, term):
    a, b, c, d = cells(label, term)
    z = [
        NormalDist().inv_cdf(min(max(rate, 0.0005), 0.9995)) for rate in (a / (a + b), c / (c + d))
    ]
    return abs(z[0] - z[1])


def chi2(label, term):
    table = np.reshape(cells(label, term), (2, 2))
    return chi2_contingency(table, correction=False).statistic if df(term) < N else 0


def entropy(term):
    rates = [(held(label, term) + 1 / K) / len(in_class(label, term)) for label in CLASSES]
    return 1.05 + sum(r / sum(rates) * math.log(r / sum(rates)) for r in rates) / math.log(K)


def igm(term):
    falling = sorted((held(label, term) for label in CLASSES), reverse=True)
    return 1 + 7 * falling[0] / (falling[0] + 2 * falling[1] + 3 * falling[2])


BY_CLASS = {
    "ci-scaled": ci_scaled,
    "di": di,
    "ctd": lambda k, t: math.log(len(in_class(k, t)) / held(k, t)) * icf(t) if held(k, t) else 0,
    "chi2": chi2,
    "ig": lambda k, t: mutual_info_score(k == LABELS, COUNTS[:, t] > 0) / math.log(2),
    "mi": lambda k, t: math.log(max(1, held(k, t) * N / (len(in_class(k, t)) * df(t)))),
    "bns": bns,
    "nb-ratio": nb_ratio,
}
BY_TERM = {
    "icf": lambda t: (1 + math.log((N + 1) / (df(t) + 1))) * (1 + icf(t)),
    "igm": igm,
    "entropy": entropy,
}


@pytest.mark.parametrize("scheme", BY_CLASS)
def test_per_class_schemes_follow_their_formulas(scheme):
    expected = np.array([[BY_CLASS[scheme](label, term) for term in TERMS] for label in CLASSES])
    weighter = TermWeighter(scheme).fit(COUNTS, LABELS)
    np.testing.assert_allclose(weighter.class_term_weights_, expected, atol=1e-12)
    np.testing.assert_allclose(weighter.term_weights_, expected.max(axis=0), atol=1e-12)


@pytest.mark.parametrize("scheme", BY_TERM)
def test_per_term_schemes_follow_their_formulas(scheme):
    expected = COUNTS * [BY_TERM[scheme](term) for term in TERMS]
    weighter = TermWeighter(scheme).fit(COUNTS, LABELS)
    expected /= np.linalg.norm(expected, axis=1, keepdims=True)
    np.testing.assert_allclose(weighter.transform(COUNTS).toarray(), expected)
    assert not hasattr(weighter, "class_term_weights_")


def test_bm25_follows_lucenes_formula():
    idf = [math.log(1 + (N - df(term) + 0.5) / (df(term) + 0.5)) for term in TERMS]
    lengths = COUNTS.sum(axis=1, keepdims=True)
    expected = idf * COUNTS / (COUNTS + 1.2 * (0.25 + 0.75 * lengths / lengths.mean()))
    np.testing.assert_allclose(TermWeighter("bm25").fit_transform(COUNTS).toarray(), expected)


def test_tfidf_is_sklearns():
    expected = TfidfTransformer(sublinear_tf=True).fit_transform(COUNTS).toarray()
    actual = TermWeighter("tfidf", sublinear_tf=True).fit_transform(COUNTS, LABELS).toarray()
    np.testing.assert_allclose(actual, expected)


def test_table_one_of_wang_and_others_2015():
    by_class = np.array([[23, 0, 0, 0], [12, 8, 0, 0], [12, 4, 3, 0], [169, 10, 3, 6]]).T
    counts = np.vstack([np.arange(200)[:, None] < row for row in by_class])
    labels = np.arange(4).repeat(200)
    rf = TermWeighter("rf").fit(counts, labels).class_term_weights_[0]
    dc = TermWeighter("entropy", scheme_options={"smoothing": 0, "bias": 0}).fit(counts, labels)
    np.testing.assert_allclose(rf, [4.644, 1.807, 1.893, 3.446], atol=6e-4)
    np.testing.assert_allclose(dc.term_weights_, [1.0, 0.515, 0.344, 0.691], atol=6e-4)


MATRICES = arrays(np.int64, (8, 5), elements=st.sampled_from([0, 0, 0, 1, 2, 10**9]))
ONE_LABEL = st.lists(st.sampled_from("abcd"), min_size=6, max_size=6).map(lambda y: [*y, "a", "b"])
SEVERAL = st.lists(st.sets(st.sampled_from("abc")), min_size=7, max_size=7).map(
    lambda y: [*y, {"a", "b"}]
)


@pytest.mark.parametrize("scheme", SCHEMES)
@given(MATRICES, ONE_LABEL | SEVERAL, st.integers(0, 8))
def test_weights_are_finite_sparse_and_the_same_from_any_batches(scheme, counts, labels, cut):
    matrix = sparse.csr_matrix(counts.astype(float))
    whole = TermWeighter(scheme).fit(matrix, labels)
    weights = whole.transform(matrix)
    assert (
        np.isfinite(weights.data).all() and (weights.data >= 0).all() and weights.nnz <= matrix.nnz
    )
    assert (matrix.toarray() == counts).all()
    parts = TermWeighter(scheme).partial_fit(matrix[:cut], labels[:cut])
    parts.partial_fit(matrix[cut:], labels[cut:])
    np.testing.assert_allclose(parts.term_weights_, whole.term_weights_, rtol=1e-9, atol=1e-7)
    assert parts.classes_.tolist() == whole.classes_.tolist()


@pytest.mark.parametrize("scheme", SCHEMES)
def test_a_documents_features_never_depend_on_its_own_label(scheme):
    twins = np.vstack([COUNTS, COUNTS[:1]])
    weighter = TermWeighter(scheme)
    in_training = weighter.fit_transform(twins, [*LABELS, "c"]).toarray()
    np.testing.assert_array_equal(in_training[0], in_training[-1])
    np.testing.assert_array_equal(weighter.transform(COUNTS[:1]).toarray()[0], in_training[0])


@pytest.mark.parametrize("scheme", SCHEMES)
def test_slicing_the_terms_changes_nothing(scheme, monkeypatch):
    expected = TermWeighter(scheme).fit(COUNTS, LABELS).term_weights_
    monkeypatch.setattr("termwise.weighting.weights._CELLS_AT_ONCE", 1)
    np.testing.assert_allclose(TermWeighter(scheme).fit(COUNTS, LABELS).term_weights_, expected)


@pytest.mark.parametrize("scheme", ["ci", "bm25", "entropy"])
def test_signed_hashes_are_weighed_by_their_size(scheme):
    texts, labels = ["one two two", "two three", "four one one"], [0, 0, 1]
    signed = HashingVectorizer(norm=None).transform(texts)
    expected = TermWeighter(scheme, sublinear_tf=True).fit_transform(abs(signed), labels)
    actual = TermWeighter(scheme, sublinear_tf=True).fit_transform(signed, labels)
    assert signed.data.min() < 0
    np.testing.assert_allclose(actual.data, expected.data * np.sign(signed.data))


def test_a_users_function_is_a_scheme():
    weighter = TermWeighter(lambda stats: stats.doc_freq / stats.class_docs, norm=None)
    assert weighter.fit_transform(COUNTS, LABELS)[0].toarray().tolist() == [[2, 2 / 3, 0, 1]]
    for scheme, message in [(lambda stats: [1], "shape"), (lambda stats: stats.df * np.nan, "NaN")]:
        with pytest.raises(ValueError, match=message):
            TermWeighter(scheme).fit(COUNTS, LABELS)


def test_a_table_of_flags_is_the_same_as_lists_of_labels():
    flags = np.array([[1, 0, 1], [1, 0, 0], [0, 1, 0], [0, 1, 1], [0, 0, 0], [1, 1, 0], [0, 0, 1]])
    lists = [row.nonzero()[0].tolist() for row in flags]
    stats = TermWeighter().fit(COUNTS, flags).stats_
    assert stats.doc_freq.tolist() == (flags.T @ (COUNTS > 0)).tolist()
    assert stats.doc_freq.tolist() == TermWeighter().fit(COUNTS, lists).stats_.doc_freq.tolist()
    assert stats.df.tolist() == (COUNTS > 0).sum(axis=0).tolist()


@pytest.mark.parametrize(
    ("labels", "message"),
    [
        (None, "requires y"),
        (["a"] * 7, "only one class, 'a'"),
        (["a", "b"], "7 documents but 2 labels"),
        ([*"aaabb", None, "c"], "row 5 is missing"),
        ([*"aaabb", 1, 1], "all text or all numbers"),
    ],
)
def test_bad_labels_are_refused(labels, message):
    with pytest.raises(ValueError, match=message):
        TermWeighter("ci").fit(COUNTS, labels)
