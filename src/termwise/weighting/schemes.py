"""The weighting schemes. Each is a function of the statistics, and reads like its formula.

A scheme returns a weight for each term, or for each class and term. "The paper" and its equations
are Yao and Li (2021), and `docs/weighting.md` gives the other sources. To add a scheme, write its
function and enter it in `SCHEMES`.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse
from scipy.special import ndtri, xlogy

from termwise.engine.csr.matrix import Matrix
from termwise.engine.runtime.dtypes import Floats
from termwise.errors import InputError
from termwise.weighting.statistics import TermStats
from termwise.weighting.tfidf import inverse_document_frequency


def _ratio(top: Any, bottom: Any) -> Floats:
    """Divide, with 0 where there is nothing to divide by."""
    out = np.zeros(np.broadcast_shapes(np.shape(top), np.shape(bottom)))
    return np.divide(top, bottom, out=out, where=bottom != 0)


def _column_sums(cells: Matrix, values: Floats) -> Floats:
    """Add up by column some values that stand for the entries of a CSC matrix."""
    table = sparse.csc_array((values, cells.indices, cells.indptr), cells.shape)
    return np.ones(cells.shape[0]) @ table


def _log_ratio(top: Any, bottom: Any) -> Floats:
    """The logarithm of a ratio, floored at 0."""
    return np.log(np.maximum(_ratio(top, bottom), 1))


def _contingency(stats: TermStats) -> tuple[Floats, Floats, Floats, Floats]:
    """Return the four cells of each class's and term's contingency table, in documents.

    a and b are the class's documents with and without the term, and c and d the other classes'.
    """
    a = stats.doc_freq
    c = stats.df - a
    return a, stats.class_docs - a, c, stats.n_docs - stats.class_docs - c


def _std_over_classes(by_class: Floats) -> Floats:
    """The standard deviation over the classes, with K - 1 (eq. 5)."""
    return by_class.std(axis=0, ddof=int(len(by_class) > 1))


def smooth_idf(stats: TermStats) -> Floats:
    """scikit-learn's idf."""
    return inverse_document_frequency(stats.df, stats.n_docs)


def classic_idf(stats: TermStats) -> Floats:
    """The paper's idf (eq. 1)."""
    return np.where(stats.df > 0, np.log10(_ratio(stats.n_docs, stats.df) + 0.01), 0)


def bm25_idf(stats: TermStats) -> Floats:
    """Lucene's idf."""
    return np.log1p((stats.n_docs - stats.df + 0.5) / (stats.df + 0.5))


def _class_frequency(stats: TermStats, unit: str) -> Floats:
    """The paper's TF(t, c)."""
    per = {
        "percent": stats.class_tokens / 100,
        "share": stats.class_tokens,
        "document": stats.class_docs,
        "count": 1,
    }
    if unit not in per:
        raise InputError(f'unit="{unit}" is unknown: choose from {", ".join(per)}.')
    return _ratio(stats.term_freq, per[unit])


def _ci_factor(stats: TermStats, across: Floats, frequency: Floats) -> Floats:
    """Eq. 7's factor. 1 - (2/pi) atan(x) is (2/pi) atan2(1, x), which never rounds to zero."""
    within = _ratio(frequency * stats.class_docs, stats.doc_freq) - frequency  # eq. 6
    return np.where(stats.doc_freq > 0, np.arctan2(1, within) / np.arctan2(1, across), 0)


def class_information(stats: TermStats, unit: str = "percent") -> Floats:
    """Favour terms that are uneven across classes and even within one (Yao and Li 2021)."""
    frequency = _class_frequency(stats, unit)
    return _ci_factor(stats, _std_over_classes(frequency), frequency)


def scaled_class_information(stats: TermStats, unit: str = "document") -> Floats:
    """`class_information`, with each class's frequency divided by their mean, so that it has no unit."""
    share = _class_frequency(stats, "share")
    one_token = _ratio(1, stats.class_tokens.mean())
    across = _std_over_classes(_ratio(share, share.mean(axis=0) + one_token))
    return _ci_factor(stats, across, _class_frequency(stats, unit))


def distribution_information(stats: TermStats) -> Floats:
    """Like `class_information`, but by coefficients of variation (after Xu and Luo 2005)."""
    counts, n = stats.term_freq, stats.class_docs
    across = _ratio(_std_over_classes(counts), counts.mean(axis=0)) / np.sqrt(stats.n_classes)
    variance = _ratio(np.maximum(stats.squared_freq - _ratio(counts**2, n), 0), n - 1)
    within = _ratio(np.sqrt(variance), _ratio(counts, np.sqrt(n)))
    return np.where(counts > 0, across * np.maximum(1 - within, 0), 0)


def _inverse_class_frequency(stats: TermStats) -> Floats:
    return _log_ratio(stats.n_classes, np.count_nonzero(stats.doc_freq, axis=0))


def category_term_descriptor(stats: TermStats) -> Floats:
    """Idf within a class, times inverse class frequency (How and Narayanan 2004)."""
    return _log_ratio(stats.class_docs, stats.doc_freq) * _inverse_class_frequency(stats)


def idf_icf(stats: TermStats) -> Floats:
    """Idf, raised for terms that few classes have (Ren and Sohrab 2013)."""
    return smooth_idf(stats) * (1 + _inverse_class_frequency(stats))


def chi_squared(stats: TermStats) -> Floats:
    """The chi-squared statistic of having the term against being in the class."""
    a, b, c, d = _contingency(stats)
    return _ratio(stats.n_docs * (a * d - b * c) ** 2, (a + b) * (c + d) * (a + c) * (b + d))


def information_gain(stats: TermStats) -> Floats:
    """The mutual information of having the term and being in the class, in bits."""
    a, b, c, d = _contingency(stats)
    n, inside, held = stats.n_docs, stats.class_docs, stats.df
    joint = sum(xlogy(cell, cell) for cell in (a, b, c, d, n))
    apart = sum(xlogy(side, side) for side in (inside, n - inside, held, n - held))
    return np.maximum(joint - apart, 0) / (n * np.log(2))


def mutual_information(stats: TermStats) -> Floats:
    """The pointwise mutual information of the term and the class, floored at 0."""
    return _log_ratio(stats.doc_freq * stats.n_docs, stats.class_docs * stats.df)


def relevance_frequency(stats: TermStats) -> Floats:
    """Weigh a term by how much more often a class has it than the rest (Lan et al. 2009)."""
    return np.log2(2 + stats.doc_freq / np.maximum(stats.df - stats.doc_freq, 1))


def bi_normal_separation(stats: TermStats) -> Floats:
    """The distance between a term's rates inside and outside a class, as z-scores (Forman 2003)."""
    a, b, c, d = _contingency(stats)
    inside = np.clip(_ratio(a, a + b), 0.0005, 0.9995)
    outside = np.clip(_ratio(c, c + d), 0.0005, 0.9995)
    return np.abs(ndtri(inside) - ndtri(outside))


def naive_bayes_ratio(stats: TermStats, smoothing: float = 1.0) -> Floats:
    """The size of naive Bayes's log-count ratio (Wang and Manning 2012)."""
    a, _, c, _ = _contingency(stats)
    added = smoothing * stats.n_terms
    inside = (a + smoothing) / (stats.class_postings + added)
    outside = (c + smoothing) / (stats.n_postings - stats.class_postings + added)
    return np.abs(np.log(inside / outside))


def inverse_gravity_moment(stats: TermStats, strength: float = 7.0) -> Floats:
    """How much of a term lies in its top class (Chen et al. 2016)."""
    falling = -np.sort(-stats.doc_freq, axis=0)
    moment = (falling * np.arange(1, stats.n_classes + 1)[:, None]).sum(axis=0)
    return 1 + strength * _ratio(falling[0], moment)


def entropy(
    stats: TermStats, smoothing: float = 1.0, bias: float = 0.05, idf_power: float = 0.0
) -> Floats:
    """How far a term's rates in the classes are from even (after Wang et al. 2015).

    The sums over the classes start from a term that is in none, and are mended where it occurs.
    """
    cells, share = stats.sums[0], _ratio(1, stats.class_docs).ravel()
    absent = smoothing / stats.n_classes * share
    rates = (cells.data + smoothing / stats.n_classes) * share[cells.indices]
    log_gains = rates * np.log(rates + 1e-300) - xlogy(absent, absent)[cells.indices]
    total = absent.sum() + share @ cells
    weighted_logs = xlogy(absent, absent).sum() + _column_sums(cells, log_gains)
    class_entropy = np.log(total + 1e-300) - _ratio(weighted_logs, total)
    evenness = class_entropy / np.log(max(stats.n_classes, 2))
    return (bias + np.maximum(1 - evenness, 0)) * smooth_idf(stats) ** idf_power


class Scheme(NamedTuple):
    """A scheme's function, and how its weights are applied."""

    weigh: Callable[..., Floats]
    base: str = "counts"
    """What the weight multiplies: "counts", "classic" (eq. 2) or "bm25" (saturated counts)."""
    uses_labels: bool = True
    is_sparse: bool = False
    """Whether it makes no table of classes by terms, and so can take all the terms at once."""


SCHEMES = {
    "tfidf": Scheme(smooth_idf, uses_labels=False),
    "tfidf-classic": Scheme(classic_idf, uses_labels=False),
    "bm25": Scheme(bm25_idf, "bm25", uses_labels=False),
    "ci": Scheme(class_information, "classic"),
    "ci-scaled": Scheme(scaled_class_information, "classic"),
    "di": Scheme(distribution_information, "classic"),
    "ctd": Scheme(category_term_descriptor),
    "icf": Scheme(idf_icf),
    "chi2": Scheme(chi_squared),
    "ig": Scheme(information_gain),
    "mi": Scheme(mutual_information),
    "rf": Scheme(relevance_frequency),
    "bns": Scheme(bi_normal_separation),
    "nb-ratio": Scheme(naive_bayes_ratio),
    "igm": Scheme(inverse_gravity_moment),
    "entropy": Scheme(entropy, is_sparse=True),
}
