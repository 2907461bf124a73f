from contextlib import suppress

import pytest
from hypothesis import given, seed, settings
from hypothesis import strategies as st

from termwise.tables import InputError
from tests.tables.reading import labelled, refusal, texts, unlabelled

PIECES = [
    *["text", "label", "Text ", "labels", "sep=", "__label__", '{"text":', "null", "1", "好"],
    *',;\t|"\n\r \0#{}[]\ufeff',
    *["\n", ",", "text,label\n", "text\tlabel\n"],
]


@seed(0)
@settings(max_examples=400)
@given(
    content=st.lists(st.sampled_from(PIECES), max_size=25).map("".join).map(str.encode)
    | st.binary(max_size=30),
    suffix=st.sampled_from([".csv", ".tsv", ".txt", "", ".jsonl", ".xlsx", ".parquet"]),
)
def test_any_file_gives_rows_or_an_input_error(tmp_path_factory, content, suffix):
    path = tmp_path_factory.getbasetemp() / f"fuzz{suffix}"
    path.write_bytes(content)
    for read in (labelled, unlabelled):
        with suppress(InputError):
            rows = read(path)
            assert rows.table.num_rows == rows.texts.num_rows == len(rows.numbers) > 0


@pytest.mark.parametrize(
    "content", ["id,kind,body\na,image,x\nb,text,y\nc,text,z\n", ",kind\n0,text\n1,image\n"]
)
def test_a_data_cell_that_says_text_is_no_header(file, content):
    assert 'no column "text"' in refusal(file(content), unlabelled)


def test_titles_above_a_header_with_one_wanted_name_are_passed_over(file):
    assert texts(file("Survey\nid,text\n1,a\n")) == ["a"]
    assert texts(file("Exported,today\n\nid,text\n1,a\n")) == ["a"]


def test_the_header_is_sought_in_the_first_hundred_rows(file):
    assert texts(file("Title\n" * 99 + "text,label\na,x\n")) == ["a"]
    assert "no column" in refusal(file("Title\n" * 100 + "text,label\na,x\n"))


def test_an_exact_name_wins_over_one_in_another_case(file):
    assert texts(file("Text,text\na,b\n")) == ["b"]


def test_a_message_shows_escape_characters_harmlessly(file):
    assert r"\x1b[2J" in refusal(file("id,\x1b[2J\n1,2\n"))
