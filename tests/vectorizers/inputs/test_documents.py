import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.feature_extraction import text as sklearn_text

from termwise import CountVectorizer, HashingVectorizer, limits
from tests.support import assert_same_matrix

pytestmark = [pytest.mark.kernels, pytest.mark.usefixtures("route")]
TEXTS = ["Red wine", "", "crème\0brûlée red", "wine wine"]
COLUMNS = {
    "list": list,
    "generator": iter,
    "numpy objects": lambda texts: np.array(texts, object),
    "numpy column": lambda texts: np.array(texts, object)[:, None],
    "pandas": pd.Series,
    "pandas objects": lambda texts: pd.Series(texts, dtype=object),
    "pandas strings": lambda texts: pd.Series(texts, dtype="string"),
    "pandas categories": lambda texts: pd.Series(texts, dtype="category"),
    "pandas arrow": lambda texts: pd.Series(texts, dtype=pd.ArrowDtype(pa.string())),
    "pandas frame": lambda texts: pd.DataFrame({"body": texts}),
    "polars": pl.Series,
    "polars categories": lambda texts: pl.Series(texts, dtype=pl.Categorical),
    "polars frame": lambda texts: pl.DataFrame({"body": texts}),
    "arrow": pa.array,
    "arrow views": lambda texts: pa.array(texts, pa.string_view()),
    "arrow dictionary": lambda texts: pa.array(texts).dictionary_encode(),
    "arrow slice": lambda texts: pa.array(["skip me", *texts, "me too"], pa.large_string())[1:-1],
    "arrow chunks": lambda texts: pa.chunked_array([texts[:1], [], texts[1:]], pa.string()),
    "arrow table": lambda texts: pa.table({"body": texts}),
}


@pytest.mark.parametrize(
    "column", [*COLUMNS.values(), np.array, lambda texts: map(str.encode, texts)]
)
@pytest.mark.parametrize("options", [{}, {"analyzer": "char"}, {"preprocessor": str.upper}])
def test_every_container_gives_the_lists_matrix(column, options):
    documents = column(TEXTS)
    expected = sklearn_text.CountVectorizer(**options).fit_transform(TEXTS)
    assert_same_matrix(CountVectorizer(**options).fit_transform(documents), expected)


def test_arrow_buffers_are_left_as_they_were():
    column = pa.array(["UPPER Case"], pa.large_string())
    CountVectorizer().fit(column)
    assert column.to_pylist() == ["UPPER Case"]


@pytest.mark.parametrize("column", COLUMNS.values(), ids=COLUMNS)
@pytest.mark.parametrize("options", [{}, {"analyzer": str.split}])
def test_a_null_is_named_or_read_as_empty(column, options):
    with pytest.raises(ValueError, match="row 2 is missing"):
        CountVectorizer(**options).fit(column(["one", "two", None]))
    counts = CountVectorizer(missing="empty", **options).fit_transform(column(["one", "two", None]))
    assert counts.toarray().tolist() == [[1, 0], [0, 1], [0, 0]]


@pytest.mark.parametrize("null", [None, np.nan, float("nan"), np.float32("nan"), pd.NA])
def test_every_kind_of_null_is_named_far_into_the_documents(null):
    with pytest.raises(ValueError, match="row 9000 is missing"):
        HashingVectorizer().transform(["ok"] * 9000 + [null])


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame, pa.table])
def test_a_frame_of_several_columns_is_refused(frame):
    with pytest.raises(ValueError, match=r"2 columns.*title"):
        CountVectorizer().fit(frame({"title": TEXTS, "body": TEXTS}))


def test_a_number_is_no_document():
    with pytest.raises(TypeError, match=r"(?s)not int.*row 1"):
        CountVectorizer().fit(["fine", 3])


@pytest.mark.parametrize("column", [list, pa.array])
def test_a_document_past_the_limit_is_refused(column, monkeypatch):
    monkeypatch.setattr(limits, "DOCUMENT_CHARACTERS", 100)
    assert CountVectorizer().fit_transform(column(["ab " * 33] * 3)).sum() == 99
    with pytest.raises(ValueError, match="the limit is 100"):
        CountVectorizer().fit(column(["ab " * 34]))


def test_an_ngram_range_past_the_limit_is_refused():
    with pytest.raises(ValueError, match="from 1 to 128"):
        CountVectorizer(ngram_range=(1, 10**9)).fit(TEXTS)


@given(
    st.lists(st.binary(max_size=8) | st.text(max_size=8).map(str.encode), min_size=1),
    st.sampled_from(["word", "char", "char_wb"]),
)
def test_any_bytes_in_an_arrow_buffer_are_read_as_utf8_or_refused(parts, analyzer):
    column = pa.array(parts, pa.large_binary()).view(pa.large_string())
    vectorizer = HashingVectorizer(analyzer=analyzer, ngram_range=(1, 2))
    try:
        texts = [part.decode() for part in parts]
    except UnicodeDecodeError:
        with pytest.raises(ValueError, match="damaged"):
            vectorizer.transform(column)
    else:
        assert_same_matrix(vectorizer.transform(column), vectorizer.transform(texts))
