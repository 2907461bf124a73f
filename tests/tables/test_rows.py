import pyarrow as pa

from termwise.tables import Source, read_rows
from tests.tables.reading import labelled, refusal, texts

GAPS = "id,text,label\n1,a,x\n2,b,\n3, ,x\n4,,\n"


def test_labels_are_text_without_their_padding(file):
    path = file("text,label\na,007\na,NA\na,1.0\na, NA \na,e\u0301\n")
    assert labelled(path).labels == ["007", "NA", "1.0", "NA", "é"]


def test_labelled_reading_counts_what_it_leaves_out(file, one_row_batches):
    rows = labelled(file(GAPS))
    assert (rows.table["id"].to_pylist(), rows.without_label, rows.without_text) == (["1"], 2, 1)


def test_plain_reading_keeps_every_row(file):
    assert texts(file(GAPS)) == ["a", "b", " ", ""]


def test_no_usable_row_is_an_error_with_the_counts(file):
    assert "1 without a label, 1 without text" in refusal(file("text,label\na,\n,x\n"))


def test_a_separator_splits_labels(file):
    rows = labelled(file("text,label\na,x| y|\nb,z\nc,|\n"), label_sep="|")
    assert (rows.labels, rows.without_label) == ([["x", "y"], ["z"]], 1)


def test_one_filled_text_column_is_enough(file):
    rows = labelled(file("Title,Body,label\n,b,x\n"), text=["body", "title"])
    assert rows.texts.to_pylist() == [{"body": "b", "title": ""}]
    assert set(rows.texts.schema.types) == {pa.large_string()}


def test_rows_without_a_group_do_not_share_one(file):
    rows = labelled(file("text,label,user\na,x,u\nb,x, u\nc,x,\nd,x,\n"), group="user")
    assert rows.groups[:2] == ["u", "u"] and len(set(rows.groups)) == 3


def test_files_join_whatever_their_order_case_and_types(file):
    one = file("id,text,label\n007,a,x\n")
    two = file('{"LABEL": ["y", "z"], "Text": "b", "id": 8, "note": "n"}', "two.jsonl")
    rows = labelled([one, two])
    assert rows.table.column_names == ["id", "text", "label", "note"]
    assert rows.labels == [["x"], ["y", "z"]]
    assert (rows.files, list(rows.numbers)) == ([str(one), str(two)], [2, 1])


def test_every_batch_has_the_columns_that_come_late(file, one_row_batches):
    paths = [file('{"text": "a"}\n{"text": "b", "late": 1}', "a.jsonl"), file("more,text\n1,c\n")]
    names = [rows.table.column_names for rows in read_rows(Source(paths))]
    assert names == [["text", "late", "more"]] * 3


def test_a_header_alone_gives_one_empty_batch(file):
    (rows,) = read_rows(Source(file("id,text\n")))
    assert (len(rows), rows.table.column_names) == (0, ["id", "text"])


def test_a_missing_file_is_named_before_any_reading(file, tmp_path):
    assert "gone.csv does not exist" in refusal([file("broken"), tmp_path / "gone.csv"])
