"""What a fit leaves behind: the vocabulary, and the counts of its terms."""

from typing import NamedTuple

import numpy as np

from termwise.engine.runtime.dtypes import Counts, Ids
from termwise.engine.runtime.memory import take_rows
from termwise.engine.termdict.ngram_trie import TermTrie
from termwise.engine.termdict.term_counts import TermCounts, TermDict
from termwise.errors import InputError
from termwise.state import State, saved_array, saved_count
from termwise.vectorizers.vocabulary.terms import TrieTerms, Vocabulary


class FittedVocabulary(NamedTuple):
    vocabulary: Vocabulary
    totals: Counts | None = None
    """For each column, its term's count and its number of documents. None if nothing was counted."""
    n_documents: int = 0
    is_complete: bool = False
    """Whether no term was pruned or edited, so that more documents can be added exactly."""

    @classmethod
    def chosen_from(cls, counts: TermCounts, ids: Ids, share_trie: bool) -> "FittedVocabulary":
        """Make some of the counted terms the columns.

        `share_trie` says that `counts` will not change again. Even so its trie is kept only if no
        term was pruned, since a model must not hold on to the terms that it dropped.
        """
        index, totals = counts.index, counts.totals
        is_complete = bool(len(ids) == np.count_nonzero(totals[:, 1]))
        if not isinstance(index, TermTrie):
            vocabulary = Vocabulary(index.terms(ids))
        elif is_complete and share_trie:
            vocabulary = Vocabulary(TrieTerms(index, ids), is_sorted=True)
            index.spell(ids[:0])  # Load its kernels now, or a later small call would wait for them.
        else:
            vocabulary = Vocabulary(index.spell(ids), is_sorted=True)
        return cls(vocabulary, take_rows(totals, ids), counts.n_documents, is_complete)

    def totals_for(self, attribute: str) -> Counts:
        """Return `totals`, or say that the estimator lacks an attribute that is made of them."""
        if self.totals is None:
            raise AttributeError(f"There is no {attribute}: this vocabulary was given, not fitted.")
        return self.totals

    def complete_totals(self) -> Counts:
        """Return `totals`, if `partial_fit` can add to them."""
        if self.totals is None or not self.is_complete:
            raise InputError(
                "partial_fit cannot go on from this vocabulary: it was pruned, edited or assigned, "
                "so the counts of other terms are gone. Use partial_fit from the first batch on."
            )
        return self.totals

    def as_term_counts(self) -> TermCounts:
        totals = self.complete_totals().copy()
        return TermCounts(TermDict(self.vocabulary.terms), totals, self.n_documents)

    def saved(self) -> State:
        totals = self.totals
        if totals is not None and totals.max(initial=0) < 2**31:
            totals = totals.astype(np.int32)
        return {
            "vocabulary": self.vocabulary.saved(),
            "totals": totals,
            "n_documents": self.n_documents,
            "is_complete": self.is_complete,
        }

    @classmethod
    def restored(cls, state: State) -> "FittedVocabulary":
        vocabulary = Vocabulary.restored(state["vocabulary"])
        if state["totals"] is None:
            return cls(vocabulary)
        is_complete = bool(state["is_complete"])
        n_rows = vocabulary.size if is_complete else None
        totals = saved_array(state, "totals", "int32 int64", n_rows, 2).astype(np.int64)
        return cls(vocabulary, totals, saved_count(state, "n_documents"), is_complete)
