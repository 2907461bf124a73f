from hypothesis import given
from hypothesis import strategies as st

from termwise.engine.buffers.strings import Strings
from termwise.vectorizers.vocabulary.search import SortedTerms

TERMS = st.text("ab é猫\ud800", max_size=4)


@given(
    st.sets(TERMS, min_size=1, max_size=200), st.lists(TERMS | st.sampled_from(["a\0b", "\0", 7]))
)
def test_sorted_terms_are_found_as_in_a_dict(terms, others):
    places = {term: place for place, term in enumerate(sorted(terms))}
    search = SortedTerms(Strings.of_words(list(places)))
    for term in [*terms, *others]:
        assert search.get(term, -1) == places.get(term, -1)
