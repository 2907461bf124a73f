import json

import pandas as pd
import pytest

from termwise.tables.readers import json_document, streams
from tests.tables.reading import labelled, pairs, refusal, texts

FRAME = pd.DataFrame({"text": ["b", "a", "c"], "label": ["x", "y", "x"]}, index=[7, 3, 5])
PAIRS = [("b", "x"), ("a", "y"), ("c", "x")]
RECORDS = FRAME.to_dict("records")


@pytest.mark.parametrize("orient", ["columns", "index", "records", "split", "table"])
@pytest.mark.parametrize("indent", [0, 2])
def test_what_pandas_writes_is_read_as_pandas_reads_it(file, stdin, orient, indent):
    content = FRAME.to_json(orient=orient, indent=indent)
    path = file(content, "a.json")
    theirs = pd.read_json(path, orient=orient)
    assert pairs(path) == pairs(stdin(content)) == list(theirs.itertuples(index=False, name=None))
    if orient != "records":
        assert list(map(int, labelled(path).table["index"].to_pylist())) == [7, 3, 5]


@pytest.mark.parametrize(
    "content",
    [
        json.dumps(FRAME.to_dict("list")),
        json.dumps({"version": 1, "names": ["x", "y"], "data": RECORDS}),
        json.dumps([["text", "label"], *PAIRS]),
        "\n".join(json.dumps(row, indent=1) for row in RECORDS),
    ],
)
def test_other_shapes_of_table_are_read(file, content):
    assert pairs(file(content, "a.json")) == PAIRS


def test_one_object_is_one_row_and_strings_are_texts(file):
    assert pairs(file('{"text": "a", "label": ["x"], "spans": [{"at": 1}]}', "a.json")) == [
        ("a", ["x"])
    ]
    assert texts(file('["a", "b"]', "a.json")) == ["a", "b"]


def test_several_lists_of_rows_need_a_choice(file):
    path = file(json.dumps({"test": PAIRS[:1], "train": PAIRS}), "a.json")
    assert "Try: --member train" in refusal(path)
    assert pairs(path, member="train", no_header=True, text="1", label="2") == PAIRS


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ('[\n{"text": "a"},\n]', "line 3"),
        ("[1, {}]", "no table"),
        ("[" * 100_000, "nested"),
        ("[]", "empty"),
    ],
    ids=range(4),
)
def test_a_bad_document_is_refused(file, content, cause):
    assert cause in refusal(file(content, "a.json"))


def test_a_document_has_a_limit_of_its_own(file, monkeypatch):
    monkeypatch.setattr(streams, "MAX_CHARACTERS", 20)
    path = file(json.dumps(RECORDS), "a.json")
    assert pairs(path) == PAIRS
    monkeypatch.setattr(json_document, "MAX_DOCUMENT", 20)
    assert "JSON Lines" in refusal(path)
