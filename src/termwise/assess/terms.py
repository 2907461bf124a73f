"""The paper's analysis of a corpus: each term's frequency, spread and mean weight, by class."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.base import clone

from termwise.errors import InputError
from termwise.vectorizers.count import CountVectorizer
from termwise.weighting.labels import Labels
from termwise.weighting.weighter import TermWeighter


@dataclass(frozen=True)
class TermRow:
    label: Any
    term: str
    frequency: float
    """The term's share of the class's tokens."""
    document_frequency: float
    """The share of the class's documents that hold it."""
    mean_tfidf: float
    """The paper's tf-idf, averaged over all of the class's documents."""
    mean_weight: float
    """The same for the scheme's weight in that class."""


def _columns_of(terms: Sequence[str], vectorizer: CountVectorizer) -> list[int]:
    words, columns = clone(vectorizer).set_params(ngram_range=(1, 1)).build_analyzer(), []
    for term in terms:
        spellings = term, " ".join(words(term))
        found = [vectorizer.vocabulary_[own] for own in spellings if own in vectorizer.vocabulary_]
        if not found:
            reading = f", which reads as {words(term)}," if words(term) != [term] else ""
            raise InputError(f'"{term}"{reading} is not a term of this corpus: leave it out.')
        columns.append(found[0])
    return columns


def describe_terms(
    texts: Any,
    y: Any,
    terms: Sequence[str] = (),
    *,
    n: int = 10,
    scheme: Any = "ci",
    vectorizer: CountVectorizer | None = None,
) -> list[TermRow]:
    """Describe the given terms in every class or, with none given, each class's `n` most typical.

    A term is typical by how far its mean tf-idf in a class exceeds that in the other documents.
    """
    vectorizer = CountVectorizer() if vectorizer is None else clone(vectorizer)
    counts, y = vectorizer.fit_transform(texts), y if hasattr(y, "__len__") else list(y)
    weighter, tfidf = (
        TermWeighter(scheme).fit(counts, y),
        TermWeighter("tfidf-classic").fit_transform(counts),
    )
    stats, members = weighter.stats_, Labels.of(y).membership.T.tocsr()
    named, overall = _columns_of(terms, vectorizer), np.ones(tfidf.shape[0]) @ tfidf
    names, found = vectorizer.get_feature_names_out(), []
    for number, label in enumerate(stats.classes.tolist()):
        rows = members.indices[members.indptr[number] : members.indptr[number + 1]]
        share = np.full(len(rows), 1 / max(len(rows), 1))
        mean_tfidf = share @ tfidf[rows]
        excess = mean_tfidf - (overall - mean_tfidf * len(rows)) / max(stats.n_docs - len(rows), 1)
        columns = named or [
            c for c in np.argsort(-excess, kind="stable")[:n].tolist() if excess[c] > 0
        ]
        mean_weight = share @ weighter.transform_for_class(counts[rows], label)
        own = stats.of_terms(np.array(columns, int))
        frequency = own.term_freq[number] / max(stats.class_tokens[number, 0], 1)
        spread = own.doc_freq[number] / max(len(rows), 1)
        figures = np.column_stack([frequency, spread, mean_tfidf[columns], mean_weight[columns]])
        found += [
            TermRow(label, term, *row)
            for term, row in zip(names[columns], figures.tolist(), strict=True)
        ]
    return found
