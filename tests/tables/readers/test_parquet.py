import json

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from termwise.tables import Source, read_rows
from tests.tables.reading import labelled, refusal, texts

needs_writable_views = pytest.mark.skipif(
    int(pa.__version__.split(".")[0]) < 21, reason="this PyArrow cannot write string views"
)


@pytest.fixture
def parquet(tmp_path):
    def write(**columns):
        pq.write_table(pa.table(columns), tmp_path / "data.parquet")
        return tmp_path / "data.parquet"

    return write


@pytest.mark.parametrize(
    ("column", "expected"),
    [
        (pa.array([7, None]), "7"),
        (pa.array([True, None]), "true"),
        (pa.array([1.0, float("nan")]), "1.0"),
        (pa.array([0.1, None], pa.float32()), "0.1"),
        (pa.array([" x", None]).dictionary_encode(), "x"),
        pytest.param(pa.array(["x", ""], pa.string_view()), "x", marks=needs_writable_views),
        (pa.array([b"x", None]), "x"),
        (pa.array([[1, 2], None]), ["1", "2"]),
    ],
)
def test_labels_of_any_type_are_text(parquet, column, expected):
    rows = labelled(parquet(text=["a", "b"], label=column))
    assert (rows.labels, rows.without_label) == ([expected], 1)


@pytest.mark.parametrize("kind", [pa.binary(), pa.string()])
def test_invalid_utf8_is_placed_on_its_row(parquet, kind):
    path = parquet(text=pa.array([b"a", b"\xff"]).view(kind), label=["x", "y"])
    assert 'row 2: column "text" is not valid UTF-8' in refusal(path)


def test_a_large_row_group_comes_in_bounded_batches(parquet):
    batches = list(read_rows(Source(parquet(text=["a" * 1000] * 20_000))))
    assert max(rows.texts.nbytes for rows in batches) < 10_000_000
    assert [number for rows in batches for number in rows.numbers] == list(range(1, 20_001))


def test_null_texts_are_empty(parquet):
    assert texts(parquet(text=["a", None])) == ["a", ""]


def test_a_file_without_rows_or_cut_short_is_refused(parquet):
    path = parquet(text=pa.array([], pa.string()), label=pa.array([], pa.string()))
    assert "no rows" in refusal(path)
    path.write_bytes(path.read_bytes()[:-5])
    assert "not a readable Parquet file" in refusal(path)


NAMES = {"names": ["x", "y"], "_type": "ClassLabel"}


@pytest.mark.parametrize(
    ("feature", "column", "expected"),
    [
        (NAMES, [1, -1, 0], ["y", "x"]),
        ({"feature": NAMES, "_type": "List"}, [[1, 0], None, []], [["y", "x"], []]),
        ([NAMES], [[1], [0], None], [["y"], ["x"]]),
        ({"dtype": "int64", "_type": "Value"}, [1, -1, 0], ["1", "-1", "0"]),
        ({"names": 5}, [1, 1, 0], ["1", "1", "0"]),
    ],
)
def test_hugging_faces_class_names_stand_for_their_numbers(tmp_path, feature, column, expected):
    metadata = {"huggingface": json.dumps({"info": {"features": {"labels": feature}}})}
    pq.write_table(
        pa.table({"text": [*"abc"], "labels": column}, metadata=metadata), tmp_path / "a"
    )
    assert labelled(tmp_path / "a").labels == expected
