"""What a fit leaves behind: the vocabulary, and the counts of its terms."""

from typing import NamedTuple

import numpy as np

from termwise.engine.runtime.dtypes import Counts, Ids
from termwise.engine.runtime.memory import taken
from termwise.engine.termdict.ngram_trie import TermTrie
from termwise.engine.termdict.term_counts import TermCounts, TermDict
from termwise.errors import InputError
from termwise.state import State, saved_array, saved_count
from termwise.vectorizers.vocabulary.terms import Vocabulary


class Fitted(NamedTuple):
    vocabulary: Vocabulary
    totals: Counts | None = None
    """For each column, its term's count and its number of documents. None if nothing was counted."""
    n_documents: int = 0
    is_complete: bool = False
    """Whether no term was pruned or edited, so that more documents can be added exactly."""

    @classmethod
    def chosen_from(cls, tally: TermCounts, ids: Ids, share_trie: bool) -> "Fitted":
        """Take some of a tally's terms. Its trie is kept only if that keeps no pruned term."""
        index, totals = tally.index, tally.totals
        assert index is not None
        is_complete = len(ids) == np.count_nonzero(totals[:, 1])
        if not isinstance(index, TermTrie):
            vocabulary = Vocabulary(len(ids), terms=index.terms(ids))
        elif is_complete and share_trie:
            vocabulary = Vocabulary(len(ids), spelled=(index, ids))
        else:
            vocabulary = Vocabulary(len(ids), packed=index.spell(ids))
        return cls(vocabulary, taken(totals, ids), tally.n_documents, bool(is_complete))

    def counted(self, attribute: str) -> Counts:
        if self.totals is None:
            raise AttributeError(f"There is no {attribute}: this vocabulary was given, not fitted.")
        return self.totals

    def as_tally(self, fixed: bool) -> TermCounts:
        if self.totals is None or not self.is_complete:
            raise InputError(
                "partial_fit cannot go on from this vocabulary: it was pruned, edited or assigned, "
                "so the counts of other terms are gone. Use partial_fit from the first batch on."
            )
        index = None if fixed else TermDict(self.vocabulary.terms)
        return TermCounts.of_totals(index, self.totals.copy(), self.n_documents)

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
    def restored(cls, state: State) -> "Fitted":
        vocabulary, is_complete = (
            Vocabulary.restored(state["vocabulary"]),
            bool(state["is_complete"]),
        )
        if state["totals"] is None:
            return cls(vocabulary)
        totals = saved_array(
            state, "totals", "int32 int64", vocabulary.size if is_complete else None, 2
        )
        return cls(
            vocabulary, totals.astype(np.int64), saved_count(state, "n_documents"), is_complete
        )


def saved_tally(tally: TermCounts) -> State:
    """Save all of a tally's terms, sorted, so that the bytes do not depend on threads or batches."""
    assert tally.index is not None
    ids = tally.index.in_order(tally.totals[:, 1] > 0)
    return Fitted.chosen_from(tally, ids, share_trie=False).saved()


def restored_tally(state: State) -> TermCounts:
    return Fitted.restored(state).as_tally(fixed=False)
