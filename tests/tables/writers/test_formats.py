import csv
import datetime as dt
import gzip
import io
import json
import sys
import zipfile
from decimal import Decimal

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from python_calamine import CalamineWorkbook

from termwise.tables import InputError
from termwise.tables.writers import workbook as write_workbook
from tests.tables.reading import convert, texts, write

SUFFIXES = ["csv", "tsv", "jsonl", "parquet", "xlsx"]
FORMULAS = ["=1+1", "+cmd|x", "-2+3", "@SUM(A1)", "\t=1", "\r=1", " =1", "{=1}"]


def csv_rows(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.reader(file))


def sheet_rows(path):
    book = CalamineWorkbook.from_path(path)
    return book.get_sheet_by_index(0, load_merged_cells=False).to_python()


@pytest.mark.parametrize("suffix", SUFFIXES)
@settings(max_examples=20)
@given(written=st.lists(st.text('a好😀 ,;"\r\n\x1b<>&').map("x{}x".format), min_size=1, max_size=4))
@example(written=["<r><t>a & b</t></r>", "a\0b"])
def test_texts_come_back_as_written(tmp_path_factory, suffix, written):
    table = pa.table({"id": range(len(written)), "text": written})
    assert texts(write(tmp_path_factory.getbasetemp() / f"out.{suffix}", table)) == written


def test_a_csv_file_has_a_bom_and_standard_output_has_none(tmp_path, capsysbinary):
    table = pa.table({"text": ["好"], "labels": [["a", "b"]]})
    expected = "\ufefftext,labels\r\n好,a; b\r\n".encode()
    assert write(tmp_path / "out.csv", table).read_bytes() == expected
    assert gzip.decompress(write(tmp_path / "out.csv.gz", table).read_bytes()) == expected
    write(None, table, table)
    assert capsysbinary.readouterr().out.decode() == "text,labels\n好,a; b\n好,a; b\n"


def test_csv_defuses_formulas_and_leaves_numbers(tmp_path):
    numbers = ["-5", "+3.2", "-1e-05", "-1,5", "-5%"]
    rows = csv_rows(write(tmp_path / "out.csv", pa.table({"=h": FORMULAS[:-1] + numbers})))
    assert [cell for (cell,) in rows] == ["'" + cell for cell in ["=h", *FORMULAS[:-1]]] + numbers


def test_xlsx_holds_no_formula(tmp_path):
    path = write(tmp_path / "out.xlsx", pa.table({"=h": FORMULAS}))
    assert [cell for (cell,) in sheet_rows(path)] == ["=h", *FORMULAS]
    with zipfile.ZipFile(path) as archive:
        assert b"<f" not in archive.read("xl/worksheets/sheet1.xml")


def test_csv_numbers_are_numbers_in_xlsx_but_codes_and_labels_are_not(file, tmp_path):
    path = file("text,label,a,b,c,d\n5,1.0,-5,+3.2,007,1234567890123456789\n")
    row = sheet_rows(convert(path, tmp_path / "out.xlsx"))[1]
    assert row == ["5", "1.0", -5, 3.2, "007", "1234567890123456789"]


def test_typed_columns_stay_typed(tmp_path):
    row = {"n": -5, "x": 0.5, "ok": True, "day": dt.date(2024, 5, 1), "tags": ["a"]}
    table = pa.Table.from_pylist([row])
    assert pq.read_table(write(tmp_path / "out.parquet", table)).equals(table)
    assert sheet_rows(write(tmp_path / "out.xlsx", table))[1] == [-5, 0.5, True, row["day"], "a"]
    written = json.loads(write(tmp_path / "out.jsonl", table).read_text())
    assert written == row | {"day": "2024-05-01"}


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_unusual_types_can_be_written(tmp_path, suffix):
    columns = {
        "text": pa.array(["a"]).dictionary_encode(),
        "zoned": pa.array([1], pa.timestamp("ns", "UTC")),
        "span": [dt.timedelta(hours=30)],
        "money": [Decimal("1.50")],
        "bytes": [b"\xff"],
        "nested": [{"a": [float("nan")]}],
        "infinite": [float("inf")],
        "nothing": [None],
    }
    assert texts(write(tmp_path / f"out.{suffix}", pa.table(columns))) == ["a"]


def test_parquet_takes_late_columns_and_changing_types(stdin, tmp_path, one_row_batches):
    rows = [
        {"text": "a", "n": 1, "any": 1, "id": 2**60 + 1},
        {"text": "b", "n": 2.5, "any": "x", "id": 0.5, "late": ["t"]},
    ]
    path = convert(stdin("\n".join(map(json.dumps, rows))), tmp_path / "out.parquet")
    assert pq.read_table(path).to_pydict() == {
        "text": ["a", "b"],
        "n": [1, 2.5],
        "any": ["1", "x"],
        "id": ["1152921504606846977", "0.5"],
        "late": [None, ["t"]],
    }
    assert list(tmp_path.iterdir()) == [path]


@pytest.mark.parametrize(
    ("name", "tables", "cause"),
    [
        ("out.xlsx", [{"text": ["😀" * 16_384]}], r"row 2: .*32,767"),
        ("out.xlsx", [{"text": ["a", "b"]}, {"text": ["c"]}], "at most 3 rows"),
        ("out.csv", [{"text": ["a"]}, {"late": ["b"]}], '"late" first appears'),
        ("out.pdf", [], "end it in .csv"),
    ],
)
def test_what_a_format_cannot_hold_leaves_no_file(tmp_path, monkeypatch, name, tables, cause):
    monkeypatch.setattr(write_workbook, "MAX_ROWS", 3)
    with pytest.raises(InputError, match=cause):
        write(tmp_path / name, *map(pa.table, tables))
    assert not list(tmp_path.iterdir())


def test_a_terminal_gets_no_control_characters(capsys, monkeypatch):
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    write("-", pa.table({"text": ["a\x1b[2J\x9b\x07"]}))
    assert capsys.readouterr().out == "text\na\\x1b[2J\\x9b\\x07\n"


def test_a_closed_pipe_is_left_to_the_caller(file, monkeypatch):
    class Closed(io.StringIO):
        def write(self, text):
            raise BrokenPipeError

    monkeypatch.setattr(sys, "stdout", Closed())
    with pytest.raises(BrokenPipeError):
        convert(file("text\na\n"), None)
