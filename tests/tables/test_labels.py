import csv
import io
import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from termwise.tables import Source, read_labelled
from tests.tables.reading import labelled, refusal


def as_csv(*cells):
    out = io.StringIO()
    csv.writer(out).writerows([("text", "label"), *(("a", cell) for cell in cells)])
    return out.getvalue()


@pytest.mark.parametrize(
    "pair",
    [
        ("Aa", "aA"),
        ("1", "1.0"),
        ("-2.00", "-2"),
        ("ab", "ａｂ"),
        ("a b", "a\xa0 b"),
        ("ab", "ab."),
    ],
)
def test_spellings_of_one_class_become_the_commonest(file, pair):
    for common, rare in (pair, pair[::-1]):
        assert labelled(file(as_csv(rare, common, common))).labels == [common] * 3
    assert labelled(file(as_csv(*pair)), exact_labels=True).labels == list(pair)


def test_codes_and_versions_stay_apart(file, caplog):
    written = ["007", "7", "007.0", "1.10", "1.1", "10", "1", "Maße", "Masse", ".", "..", "C", "C#"]
    assert labelled(file(as_csv(*written))).labels == written
    assert not caplog.messages


def test_batches_agree_and_the_whole_takes_the_commonest(file, one_row_batches):
    path = file(as_csv("A", "a", "a"))
    assert [rows.labels for rows in read_labelled(Source(path))] == [["A"]] * 3
    assert labelled(path).labels == ["a"] * 3


def test_a_models_classes_decide_the_spelling(file):
    path = file(as_csv("x", "x", "us", "US", "1", "a|x", "['x']", "new", "NEW", "NEW"))
    rows = labelled(path, classes=["X", "US", "us", "1.0", "a", "a|x", "['x']"])
    assert rows.labels == ["X", "X", "us", "US", "1.0", "a|x", "['x']", "NEW", "NEW", "NEW"]


@given(
    rows=st.lists(
        st.lists(st.text("ab好😀'\"\\/,[] ", min_size=1).map("<{}>".format), unique=True),
        min_size=1,
    ),
    printer=st.sampled_from([repr, json.dumps, lambda row: str(np.array(row, object))]),
)
def test_a_printed_list_is_read_back(tmp_path_factory, rows, printer):
    rows = [[" ".join(label.split()) for label in row] for row in rows]
    path = tmp_path_factory.getbasetemp() / "lists.csv"
    path.write_bytes(as_csv(*map(printer, rows)).encode())
    assert labelled(path).labels == [list(dict.fromkeys(row)) for row in rows]


def test_other_printed_collections_are_lists_too(file):
    rows = labelled(file(as_csv("[3 14]", "[2, 5]", "('a',)", "{'a', 'b'}", "c", "")))
    assert (rows.labels, rows.without_label) == (
        [["3", "14"], ["2", "5"], ["a"], ["a", "b"], ["c"]],
        1,
    )


def test_brackets_alone_make_no_list(file):
    written = ["[urgent]", "(0, 5]", "(1)", "[1-2]", "['a'", "['\\x']"]
    assert labelled(file(as_csv(*written))).labels == written


def test_lists_of_flags_are_classes_by_position(file, one_row_batches):
    assert labelled(file(as_csv("[0, 1, 1]", "[1. 0. 0.]", "[0, 0, 0]"))).labels == [
        ["1", "2"],
        ["0"],
        [],
    ]
    assert labelled(file(as_csv("[0]", "[0, 1]"))).labels == [["0"], ["0", "1"]]
    assert "--exact-labels" in refusal(file(as_csv("[0, 1]", "[2]")))


@pytest.mark.parametrize("separator", ["#", "|", ", ", "; ", "+", "、", "||"])
def test_joined_labels_stop_and_name_their_separator(file, one_row_batches, separator):
    path = file(as_csv(f"a{separator}B", "a", "b"))
    assert f'--label-sep "{separator.strip()}"' in refusal(path)
    assert labelled(path, exact_labels=True).labels[0] == f"a{separator}B"


def test_a_space_joins_labels_only_if_it_does_so_again(file):
    names = ["card", "payment", "card payment", "card_payment", "cash", "card/cash"]
    assert labelled(file(as_csv(*names))).labels == names
    assert '--label-sep " "' in refusal(file(as_csv(*names, "cash payment")))


def test_columns_of_flags_take_any_usual_spelling(file):
    path = file("text,A,b\nt,1.0,TRUE\nt,0,no\nt,,1\nt,,\ntext,A,b\n")
    rows = labelled(path, label=["a", "b"])
    assert (rows.labels, rows.without_label) == ([["A", "b"], [], ["b"]], 2)


def test_a_flag_that_is_neither_is_placed(file):
    assert 'row 3: column "b" has "-1"' in refusal(
        file("text,a,b\nt,1,0\nt,0,-1\n"), label=["a", "b"]
    )


@pytest.mark.parametrize(
    ("written", "is_score"),
    [("1 2 3 4 5", False), ("0.5 1 1.5 2.5", True), ("1.1 1.2 1.3 x", False)],
)
def test_fractions_are_remarked_on(file, caplog, written, is_score):
    labelled(file(as_csv(*written.split())))
    assert ("looks like a score" in caplog.text) == is_score


def test_flags_may_be_written_with_an_exponent_as_excel_and_numpy_do(file):
    path = file("text,a,b\none,1E+00,0E+00\ntwo,0.000000e+00,1.000000e+00\n", "a.csv")
    assert labelled(path, label=["a", "b"]).labels == [["a"], ["b"]]
