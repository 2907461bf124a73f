import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.tables.reading import convert, labelled, pairs, refusal, texts


def lines(*labels):
    return "".join(f'{{"text": "a", "label": {label}}}\n' for label in labels)


def test_labels_stay_as_written(file):
    rows = labelled(file(lines('"007"', 7, "1.0", "1.10", "1e3", "true", "null", "NaN"), "a.jsonl"))
    assert rows.labels == ["007", "7", "1.0", "1.10", "1e3", "true"]
    assert rows.without_label == 2


def test_lists_of_labels_mix_with_single_ones(file):
    rows = labelled(file(lines('["a", " b", "a"]', '"c"', "[]", "[1, 2.50]"), "a.jsonl"))
    assert rows.labels == [["a", "b"], ["c"], [], ["1", "2.50"]]


def test_half_an_emoji_is_replaced(file):
    assert texts(file(r'{"text": "cut \ud83d"}', "a.jsonl")) == ["cut \ufffd"]


def test_keys_may_change_case_between_rows(file):
    path = file('{"text": "a", "label": "x"}\n{"Text": "b", "LABEL": "y"}\n', "a.jsonl")
    assert pairs(path) == [("a", "x"), ("b", "y")]


def test_labels_may_start_late(file, one_row_batches):
    rows = labelled(file('{"text": "a"}\n{}\n{"text": "b", "label": "y"}\n', "a.jsonl"))
    assert (rows.labels, rows.without_label) == (["y"], 2)


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ('{"text": "a"', "not a whole JSON object"),
        ("[1]", "not a JSON object"),
        ('{"text": "a", "text": "b"}', "duplicate"),
        pytest.param("[" * 100_000, "nested", id="deep"),
    ],
)
def test_a_bad_line_is_named(file, line, cause):
    message = refusal(file(lines(1) + line, "a.jsonl"))
    assert "a.jsonl, line 2" in message and cause in message


VALUES = st.recursive(
    st.none()
    | st.booleans()
    | st.integers()
    | st.floats(allow_nan=False, allow_infinity=False)
    | st.text(max_size=5),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=2), inner),
    max_leaves=4,
)


@given(st.lists(VALUES, min_size=1, max_size=5))
def test_any_values_survive_reading_and_writing(tmp_path_factory, values):
    folder = tmp_path_factory.getbasetemp()
    expected = [json.dumps({"text": "a", "extra": value}) for value in values]
    (folder / "in.jsonl").write_text("\n".join(expected))
    written = convert(folder / "in.jsonl", folder / "out.jsonl").read_text("utf-8").splitlines()
    assert [json.dumps(json.loads(line)) for line in written] == expected
