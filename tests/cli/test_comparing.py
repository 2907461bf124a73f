import csv
import io
from pathlib import Path

import pyarrow.parquet as pq
import pytest

PARCEL = "My parcel has not arrived and nobody answers the phone"


def write(name, *lines, encoding="utf-8"):
    Path(name).write_text("".join(f"{line}\n" for line in lines), encoding)


def rows_of(text):
    return list(csv.reader(io.StringIO(text)))


def test_search_names_the_line_and_the_terms(shell):
    write("a.csv", "id,text", "1,", f"2,{PARCEL}", "3,快递还没有到\x1b[2J", "4,the phone")
    (hit,) = shell("search a.csv 'lost parcels' --stem english --json").out["hits"]
    assert (hit["row"], hit["terms"], hit["text"]) == (3, ["parcel"], PARCEL)
    assert len(shell("search a.csv phone --top 1 --scheme tfidf --json").out["hits"]) == 1
    printed = shell("search a.csv 快递").out
    assert "快递还没有到\\x1b" in printed and "File" not in printed
    assert "File" in shell("search a.csv a.csv phone").out
    assert shell("search a.csv zebra").out == "No row shares a term with the query.\n"


def test_match_keeps_every_row_and_column(shell):
    write("left.csv", "id,text,Score", "1,Jon Smyth,5", "2,,6", "3,张三丰,7")
    write("right.csv", "ID,text,right_id,score", "a,張三豐,x,1", "b,John Smith,y,2")
    header, *rows = rows_of(shell("match left.csv right.csv").out)
    assert header == [
        *("id", "text", "input_Score", "match_row", "match_text", "score"),
        *("right_right_ID", "right_text", "right_id", "right_score"),
    ]
    assert rows[0][:5] == ["1", "Jon Smyth", "5", "3", "John Smith"]
    assert rows[1] == ["2", "", "6", *[""] * 7]
    assert rows[2][3:] == ["2", "張三豐", "1.0", "a", "張三豐", "x", "1"]
    counts = shell("match left.csv right.csv --threshold 0.9 -o out.xlsx --json").out
    assert counts == {"output": "out.xlsx", "rows": 3, "matched": 1}


def test_match_reads_right_by_its_own_options_and_never_overwrites_it(shell):
    write("left.csv", "text", "北京大雪")
    write("right.csv", "name", "清华大学", "北京大学", encoding="gb18030")
    assert "--right-encoding" in shell("match left.csv right.csv", status=1).err
    suggestion = shell("match left.csv right.csv --right-encoding gb18030", status=1).suggestion
    assert rows_of(shell(suggestion).out)[1][-1] == "北京大学"
    assert "right.csv" in shell(f"{suggestion} -o right.csv", status=1).err
    assert "only one" in shell("match - -", status=1).err


def test_the_format_of_left_is_not_that_of_right(shell):
    write("names", "apple")
    write("right.csv", "id,text", "1,apples")
    assert rows_of(shell("match names right.csv --format lines").out)[1][2] == "apples"


def test_match_names_the_file_if_there_are_several(shell):
    write("left.csv", "text", "apple")
    write("r1.csv", "text", "pear")
    write("r2.csv", "text", "apples")
    assert rows_of(shell("match left.csv 'r?.csv'").out)[1][:3] == ["apple", "r2.csv", "2"]


def test_dedupe_numbers_groups_and_leaves_other_rows_empty(shell):
    write("a.csv", "text,duplicate_group", "Hi,a", f"{PARCEL},b", ",c", f"Re: {PARCEL},d", ",e")
    printed = shell("dedupe a.csv -o out.parquet").out
    assert printed == "1 of 5 rows repeat an earlier one. Wrote out.parquet.\n"
    columns = pq.read_table("out.parquet").to_pydict()
    assert columns["duplicate_group"] == [None, 1, None, 1, None]
    assert columns["input_duplicate_group"] == [*"abcde"]
    assert "threshold is 80" in shell("dedupe a.csv --threshold 80", status=1).err


def test_keywords_are_a_list_for_each_row(shell):
    write("a.csv", "id,text", "1,The parcel is wet", "2,")
    write("stop.txt", "the is wet")
    shell("keywords a.csv --stop-words stop.txt -o out.parquet")
    assert pq.read_table("out.parquet")["keywords"].to_pylist() == [["parcel"], []]


@pytest.mark.parametrize(
    ("line", "new"),
    [
        ("dedupe empty.csv", "duplicate_group"),
        ("keywords empty.csv", "keywords"),
        ("match empty.csv one.csv", "match_row"),
    ],
)
def test_a_header_alone_gives_a_header(shell, line, new):
    write("empty.csv", "text")
    write("one.csv", "text", "apple")
    (header,) = rows_of(shell(line).out)
    assert header[:2] == ["text", new]
