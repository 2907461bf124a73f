"""Term and document counts, overall and by class. Batches merge by addition."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy import sparse

from termwise import limits
from termwise.engine.csr.class_sums import power_sums_by_class
from termwise.engine.csr.matrix import Matrix
from termwise.engine.runtime.dtypes import Array, Floats, offsets_of
from termwise.errors import InputError
from termwise.state import State, require, saved_array, saved_count
from termwise.weighting.labels import Labels, class_numbers, joined_classes, restored_classes


def check_table_size(n_classes: int, n_terms: int) -> None:
    """Refuse a dense table of classes by terms that is over the limit."""
    if n_classes * n_terms > limits.MODEL_WEIGHTS:
        raise InputError(
            f"{n_classes:,} classes by {n_terms:,} terms is over the limit of "
            f"{limits.MODEL_WEIGHTS:,} weights. Raise min_df, or set max_features."
        )


@dataclass(frozen=True, eq=False)
class TermStats:
    """All that a weighting scheme may know. Arrays by class have a row each, so they broadcast.

    Attributes
    ----------
    doc_freq, term_freq, squared_freq : (n_classes, n_terms)
        In each class: the documents that hold a term, its count, and its sum of squared counts.
    df : (n_terms,)
        The documents that hold a term. With several labels a row it is less than the classes' sum.
    class_docs, class_tokens, class_postings : (n_classes, 1)
        Each class's documents, its tokens, and its sum of `doc_freq` over all terms.
    n_docs, n_tokens, n_postings, n_terms : number
        The same for the corpus, and how many terms it has. They count all terms, even in a slice.
    """

    classes: Array
    sums: tuple[Matrix, ...]
    """Sparse, classes by terms: the sums of count ** 0, count ** 1 and count ** 2."""
    df: Floats
    class_totals: Floats
    """By class: documents, postings and tokens."""
    n_docs: int
    n_tokens: float
    n_terms: int
    n_postings: int

    @classmethod
    def of(cls, counts: Matrix, labels: Labels) -> "TermStats":
        """Gather from a CSR matrix that has no repeated entry or stored zero. Signs are ignored."""
        by_class = labels.membership.T.tocsr()
        sums = power_sums_by_class(counts, by_class)
        if labels.multilabel:
            df = np.bincount(counts.indices, minlength=counts.shape[1]).astype(np.float64)
        else:
            df = np.ones(by_class.shape[0]) @ sums[0]
        postings, tokens = by_class @ np.diff(counts.indptr), sums[1] @ np.ones(counts.shape[1])
        totals = np.diff(by_class.indptr), postings.astype(np.float64), tokens
        n_tokens = np.abs(counts.data).sum(dtype=np.float64) if labels.multilabel else tokens.sum()
        return cls(
            classes=labels.classes,
            sums=sums,
            df=df,
            class_totals=np.column_stack(totals),
            n_docs=counts.shape[0],
            n_tokens=float(n_tokens),
            n_terms=int(np.count_nonzero(df)),
            n_postings=counts.nnz,
        )

    def __add__(self, other: "TermStats") -> "TermStats":
        classes = joined_classes(self.classes, other.classes)
        left, right = self.among(classes), other.among(classes)
        df = left.df + right.df
        return TermStats(
            classes=classes,
            sums=tuple(ours + theirs for ours, theirs in zip(left.sums, right.sums, strict=True)),
            df=df,
            class_totals=left.class_totals + right.class_totals,
            n_docs=left.n_docs + right.n_docs,
            n_tokens=left.n_tokens + right.n_tokens,
            n_terms=int(np.count_nonzero(df)),
            n_postings=left.n_postings + right.n_postings,
        )

    def among(self, classes: Array) -> "TermStats":
        """Return the same statistics, with a row for each of `classes`, which must include them."""
        if np.array_equal(classes, self.classes):
            return self
        place = class_numbers(classes, self.classes)
        totals = np.zeros((len(classes), 3))
        totals[place] = self.class_totals
        shape = len(classes), len(self.df)
        sums = (sparse.csc_array((t.data, place[t.indices], t.indptr), shape) for t in self.sums)
        return replace(self, classes=classes, sums=tuple(sums), class_totals=totals)

    def of_terms(self, terms: Array) -> "TermStats":
        """Slice out some terms. Totals still count all of them."""
        return replace(self, sums=tuple(table[:, terms] for table in self.sums), df=self.df[terms])

    def _dense(self, power: int) -> Floats:
        check_table_size(*self.sums[power].shape)
        return self.sums[power].toarray(order="C")

    @cached_property
    def doc_freq(self) -> Floats:
        return self._dense(0)

    @cached_property
    def term_freq(self) -> Floats:
        return self._dense(1)

    @cached_property
    def squared_freq(self) -> Floats:
        return self._dense(2)

    @property
    def n_classes(self) -> int:
        return len(self.classes)

    @property
    def class_docs(self) -> Floats:
        return self.class_totals[:, 0:1]

    @property
    def class_postings(self) -> Floats:
        return self.class_totals[:, 1:2]

    @property
    def class_tokens(self) -> Floats:
        return self.class_totals[:, 2:3]

    def saved(self) -> State:
        """Return the state to save. The three sums share their sparse structure, which is saved once."""
        sums = [table.sorted_indices() for table in self.sums]
        return {
            "classes": self.classes.tolist(),
            "cells_by_term": np.diff(sums[0].indptr).astype(np.int32),
            "cell_classes": sums[0].indices.astype(np.int32),
            "sums": np.stack([table.data for table in sums]),
            "df": self.df,
            "class_totals": self.class_totals,
            "n_docs": self.n_docs,
            "n_tokens": self.n_tokens,
        }

    @classmethod
    def restored(cls, state: State) -> "TermStats":
        classes, df = restored_classes(state["classes"]), saved_array(state, "df", "float64", None)
        cells = saved_array(state, "cell_classes", "int32", None)
        sizes = saved_array(state, "cells_by_term", "int32", len(df))
        offsets = offsets_of(sizes)
        require((sizes >= 0).all() and offsets[-1] == len(cells), "the offsets of the statistics")
        require(((cells >= 0) & (cells < len(classes))).all(), "the classes of the statistics")
        rows = saved_array(state, "sums", "float64", 3, len(cells))
        shape = len(classes), len(df)
        return cls(
            classes=classes,
            sums=tuple(sparse.csc_array((row, cells, offsets), shape) for row in rows),
            df=df,
            class_totals=saved_array(state, "class_totals", "float64", len(classes), 3),
            n_docs=saved_count(state, "n_docs"),
            n_tokens=float(state["n_tokens"]),
            n_terms=int(np.count_nonzero(df)),
            n_postings=int(df.sum()),
        )
