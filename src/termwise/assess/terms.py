"""Each term's frequency, document frequency and mean weight by class, as in Yao and Li (2021)."""

from collections.abc import Callable, Sequence, Sized
from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.base import clone

from termwise.assess.comparison import compare
from termwise.docstrings import borrows_from
from termwise.engine.runtime.dtypes import Floats
from termwise.errors import InputError
from termwise.vectorizers.count import CountVectorizer
from termwise.weighting.labels import Labels
from termwise.weighting.weighter import TermWeighter


@dataclass(frozen=True)
class TermRow:
    """One term's figures in one class.

    Attributes
    ----------
    label : str or number
        The class.
    term : str
        The term, as the vectorizer spells it.
    frequency : float
        The term's share of the class's tokens.
    document_frequency : float
        The share of the class's documents that hold it.
    mean_tfidf : float
        Its weight under "tfidf-classic", averaged over all of the class's documents.
    mean_weight : float
        The same mean for the scheme's weight in that class.

    Examples
    --------
    >>> law, sport = describe_terms(["late goal", "late trial"], ["sport", "law"], ["goal"])
    >>> sport.frequency, sport.document_frequency, law.frequency
    (0.5, 1.0, 0.0)
    """

    label: Any
    term: str
    frequency: float
    document_frequency: float
    mean_tfidf: float
    mean_weight: float


def _column_of(term: str, vectorizer: CountVectorizer) -> int:
    """Find a term in the vocabulary, as it is or as the vectorizer would read it."""
    words = clone(vectorizer).set_params(ngram_range=(1, 1)).build_analyzer()(term)
    for spelling in (term, " ".join(words)):
        if spelling in vectorizer.vocabulary_:
            return vectorizer.vocabulary_[spelling]
    reading = f", which reads as {words}," if words != [term] else ""
    raise InputError(f'"{term}"{reading} is not a term of this corpus: leave it out.')


@borrows_from(compare)
def describe_terms(
    texts: Any,
    y: Any,
    terms: Sequence[str] = (),
    *,
    n: int = 10,
    scheme: str | Callable[..., Any] = "ci",
    vectorizer: CountVectorizer | None = None,
) -> list[TermRow]:
    """Describe some terms in every class, or each class's most typical terms.

    A term is typical by how far its mean tf-idf in a class exceeds that in the other documents.

    Parameters
    ----------
    texts : iterable of str
        The documents.
    {y}
    terms : sequence of str, default=()
        The terms to describe. If there are none, each class gets its typical ones.
    n : int, default=10
        How many typical terms each class gets, at most.
    scheme : str or callable, default="ci"
        The weighting for `mean_weight`, as in `TermWeighter`.
    vectorizer : CountVectorizer or None, default=None
        Decides what a term is. None means the defaults. A copy of it is fitted.

    Returns
    -------
    rows : list of TermRow
        One for each class and term, class by class.

    Examples
    --------
    >>> rows = describe_terms(["late goal", "late trial"], ["sport", "law"], n=1)
    >>> [(row.label, row.term) for row in rows]
    [('law', 'trial'), ('sport', 'goal')]
    """
    vectorizer = CountVectorizer() if vectorizer is None else clone(vectorizer)
    counts = vectorizer.fit_transform(texts)
    y = y if isinstance(y, Sized) else list(y)  # It is read twice.
    weighter = TermWeighter(scheme).fit(counts, y)
    tfidf = TermWeighter("tfidf-classic").fit_transform(counts)
    total_tfidf = np.ones(tfidf.shape[0]) @ tfidf
    stats, rows_by_class = weighter.stats_, Labels.of(y).membership.T.tocsr()
    given = [_column_of(term, vectorizer) for term in terms]
    names, found = vectorizer.get_feature_names_out(), []
    for number, label in enumerate(stats.classes.tolist()):
        rows = rows_by_class[[number]].indices
        averaging = np.full(len(rows), 1 / max(len(rows), 1))
        mean_tfidf = averaging @ tfidf[rows]
        mean_weight = averaging @ weighter.transform_for_class(counts[rows], label)
        mean_elsewhere = (total_tfidf - mean_tfidf * len(rows)) / max(stats.n_docs - len(rows), 1)
        columns = given or _largest(mean_tfidf - mean_elsewhere, n)
        chosen = stats.of_terms(np.array(columns, int))
        frequency = chosen.term_freq[number] / max(stats.class_tokens[number, 0], 1)
        documents = chosen.doc_freq[number] / max(len(rows), 1)
        figures = np.column_stack([frequency, documents, mean_tfidf[columns], mean_weight[columns]])
        for term, row in zip(names[columns], figures.tolist(), strict=True):
            found.append(TermRow(label, term, *row))
    return found


def _largest(values: Floats, n: int) -> list[int]:
    """Return the places of up to `n` positive values, the largest first."""
    return [place for place in np.argsort(-values, kind="stable")[:n].tolist() if values[place] > 0]
