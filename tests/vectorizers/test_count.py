import copy
import io
import pickle
import tracemalloc

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from sklearn.feature_extraction import text as sklearn_text

from termwise import CountVectorizer, HashingVectorizer, TfidfVectorizer
from termwise.engine.runtime.backend import use_route
from tests.support import (
    assert_same_features,
    assert_same_matrix,
    corpora,
    ngram_ranges,
    random_words,
    sparse_interface,
)

pytestmark = pytest.mark.usefixtures("route")
FRUIT = ["pear fig fig", "fig plum", "lime plum fig"]


@pytest.mark.parametrize("vectorizer", [CountVectorizer(), HashingVectorizer(norm=None)])
def test_a_count_too_large_for_the_dtype_is_an_error(vectorizer):
    vectorizer.set_params(dtype=np.int8)
    assert abs(vectorizer.fit_transform(["ha " * 127])).max() == 127
    with pytest.raises(ValueError, match="200 does not fit dtype=int8"):
        vectorizer.fit_transform(["ha " * 200])


def test_vocabulary_holds_python_ints_in_column_order():
    vocabulary = CountVectorizer(max_features=3).fit(FRUIT).vocabulary_
    assert list(vocabulary.items()) == [("fig", 0), ("lime", 1), ("plum", 2)]
    assert {type(column) for column in vocabulary.values()} == {int}


def test_fitted_counts_are_attributes():
    vectorizer = TfidfVectorizer().fit(FRUIT)
    assert vectorizer.term_counts_.tolist() == [4, 1, 1, 2]
    assert vectorizer.document_counts_.tolist() == [3, 1, 1, 2]
    assert vectorizer.n_documents_ == 3
    assert not hasattr(TfidfVectorizer(), "term_counts_")


def test_editing_and_assigning_the_vocabulary_take_effect():
    vectorizer = CountVectorizer().fit(FRUIT)
    assert vectorizer.transform(["kiwi fig"]).toarray().tolist() == [[1, 0, 0, 0]]
    vectorizer.vocabulary_["kiwi"] = vectorizer.vocabulary_.pop("lime")
    assert vectorizer.transform(["kiwi fig lime"]).toarray().tolist() == [[1, 1, 0, 0]]
    assert pickle.loads(pickle.dumps(vectorizer)).vocabulary_ == vectorizer.vocabulary_
    vectorizer.vocabulary_ = own = {"plum": 1, "date": 0}
    assert vectorizer.transform(["plum"]).toarray().tolist() == [[0, 1]]
    own["prune"] = 1
    assert vectorizer.transform(["plum prune"]).toarray().tolist() == [[0, 2, 0]]
    own["prune"] = 7
    with pytest.raises(ValueError, match="columns run from 0 to 7"):
        vectorizer.transform(["prune"])


def test_changed_parameters_take_effect_in_transform():
    vectorizer = CountVectorizer().fit(FRUIT)
    assert vectorizer.transform(["FIG"]).sum() == 1
    assert vectorizer.set_params(lowercase=False).transform(["FIG"]).sum() == 0


def test_refit_without_idf_drops_it():
    vectorizer = TfidfVectorizer().fit(FRUIT)
    assert not hasattr(vectorizer.set_params(use_idf=False).fit(FRUIT), "idf_")


@pytest.mark.parametrize("kind", [CountVectorizer, TfidfVectorizer, HashingVectorizer])
def test_no_documents_give_no_rows(kind):
    vectorizer = kind().fit(FRUIT)
    assert vectorizer.transform([]).shape == (0, vectorizer.transform(FRUIT).shape[1])


@pytest.mark.parametrize(
    ("method", "override"),
    [
        ("build_preprocessor", lambda self: str.swapcase),
        ("build_tokenizer", lambda self: list),
        ("build_analyzer", lambda self: lambda text: [(len(text), text[0])]),
        ("decode", lambda self, text: text[::-1]),
        ("get_stop_words", lambda self: frozenset({"fig"})),
    ],
)
def test_overrides_take_effect_as_in_sklearn(method, override):
    ours, theirs = (
        type("Custom", (base,), {method: override})(ngram_range=(1, 2))
        for base in (CountVectorizer, sklearn_text.CountVectorizer)
    )
    assert_same_matrix(ours.fit_transform(FRUIT), theirs.fit_transform(FRUIT))
    assert ours.vocabulary_ == theirs.vocabulary_ != CountVectorizer().fit(FRUIT).vocabulary_


def test_a_tokenizer_may_give_any_objects():
    options = {"tokenizer": list, "preprocessor": list, "token_pattern": None}
    ours, theirs = CountVectorizer(**options), sklearn_text.CountVectorizer(**options)
    assert_same_features(ours, theirs, [[3, 1, 3], [10]], [[7, 3]])


def test_token_lists_are_lowered_stopped_and_joined():
    vectorizer = CountVectorizer(input="tokens", ngram_range=(1, 2), stop_words=["of"])
    counts = vectorizer.fit_transform([["New", "of", "York"], ["new york", "!"]])
    assert list(vectorizer.vocabulary_) == ["!", "new", "new york", "new york !", "york"]
    assert counts.toarray().tolist() == [[0, 1, 1, 0, 1], [1, 0, 1, 1, 0]]
    with pytest.raises(TypeError, match="list of str"):
        vectorizer.transform(["not a list"])


def test_files_are_read_while_their_generator_holds_them_open():
    def files():
        for text in FRUIT:
            with io.BytesIO(text.encode("utf-16")) as file:
                yield file

    counts = CountVectorizer(input="file", encoding="utf-16").fit_transform(files())
    assert_same_matrix(counts, sklearn_text.CountVectorizer().fit_transform(FRUIT))


def test_output_follows_the_sparse_interface():
    with sparse_interface("sparray"):
        counts = CountVectorizer().fit_transform(FRUIT)
    assert type(counts) is sparse.csr_array
    counts.check_format()
    assert (counts @ counts.T).toarray()[0].tolist() == [5, 2, 2]


def test_verbose_shows_progress_on_standard_error(capsys):
    CountVectorizer(verbose=True).fit(FRUIT)
    printed = capsys.readouterr()
    assert "3/3" in printed.err and not printed.out


def test_terms_behind_hashed_columns():
    vectorizer = HashingVectorizer(n_features=3, alternate_sign=False, norm=None)
    listed = vectorizer.terms_by_column(FRUIT)
    theirs = sklearn_text.HashingVectorizer(n_features=3)
    expected = {
        term: theirs.transform([term]).indices[0] for term in ("fig", "lime", "pear", "plum")
    }
    assert {term: column for column, terms in listed.items() for term in terms} == expected


@given(
    st.lists(corpora(), min_size=1, max_size=4),
    ngram_ranges(),
    st.sampled_from(
        [
            {},
            {"min_df": 2},
            {"max_df": 0.9, "max_features": 4},
            {"analyzer": "char"},
            {"vocabulary": ["cat", "red"]},
        ]
    ),
)
@pytest.mark.filterwarnings("ignore::UserWarning")
def test_partial_fit_equals_one_fit(batches, sizes, options):
    batches = [*batches, [], ["red green blue pink"] * 2, ["tan aqua rose navy"]]
    documents = [text for batch in batches for text in batch]
    whole, parts = (TfidfVectorizer(ngram_range=sizes, **options) for _ in range(2))
    for batch in batches:
        parts = copy.deepcopy(parts.partial_fit(batch))
        if batch is batches[-2] and not options:
            assert parts.n_documents_ == len(documents) - 1
    assert_same_matrix(parts.transform(documents), whole.fit_transform(documents))
    assert parts.vocabulary_ == whole.vocabulary_
    assert parts.term_counts_.tolist() == whole.term_counts_.tolist()


def test_partial_fit_goes_on_from_a_fit_only_if_nothing_was_pruned():
    continued = TfidfVectorizer().fit(FRUIT[:1]).partial_fit(FRUIT[1:])
    assert_same_matrix(
        continued.transform(FRUIT), sklearn_text.TfidfVectorizer().fit_transform(FRUIT)
    )
    with pytest.raises(ValueError, match="pruned"):
        TfidfVectorizer(min_df=2).fit(FRUIT).partial_fit(FRUIT)


def test_a_plain_fit_keeps_no_pruned_terms():
    assert b"pear" not in pickle.dumps(CountVectorizer(min_df=2).fit(FRUIT))


def test_fit_on_an_iterator_holds_neither_texts_nor_matrix(monkeypatch):
    monkeypatch.setattr("termwise.vectorizers.counting.job.BATCH_SIZE", 2**15)
    monkeypatch.setattr("termwise.engine.runtime.backend.PATIENCE_SECONDS", 0)

    def peak(n_documents):
        tracemalloc.start()
        words = " ".join(f"w{number}" for number in range(200))
        TfidfVectorizer(n_jobs=1).fit(f"{words} x{row % 7}" for row in range(n_documents))
        size = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return size

    peak(10)
    assert peak(1500) < 1.3 * peak(300)


@pytest.mark.parametrize(
    "options", [{}, {"norm": "l1", "sublinear_tf": True}, {"dtype": np.float32}]
)
def test_weights_have_the_same_bits_whichever_route_a_call_takes(options):
    documents = random_words(np.random.default_rng(2), 100)
    vectorizer = TfidfVectorizer(**options)
    weights = vectorizer.fit_transform(documents)
    with use_route("plain"):
        assert weights.data.tobytes() == vectorizer.transform(documents).data.tobytes()


@pytest.mark.parametrize("analyzers", [("word", "char"), ("char", "word")])
def test_partial_fit_keeps_each_term_whole_when_the_analyzer_changes(route, analyzers):
    vectorizer, expected = CountVectorizer(ngram_range=(1, 2)), set()
    for analyzer in analyzers:
        vectorizer.set_params(analyzer=analyzer).partial_fit(["red wine"])
        theirs = sklearn_text.CountVectorizer(analyzer=analyzer, ngram_range=(1, 2))
        expected |= set(theirs.fit(["red wine"]).vocabulary_)
    assert list(vectorizer.vocabulary_) == sorted(expected)
