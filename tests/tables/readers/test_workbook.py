import datetime as dt

import pytest
import xlsxwriter

from tests.tables.reading import labelled, pairs, refusal

DATA = [["text", "label"], ["a", "x"]]


@pytest.fixture
def workbook(tmp_path):
    def write(hidden=(), merged=None, **sheets):
        path = tmp_path / "data.xlsx"
        with xlsxwriter.Workbook(path, {"default_date_format": "yyyy-mm-dd"}) as book:
            for name, rows in sheets.items():
                sheet = book.add_worksheet(name)
                if merged:
                    sheet.merge_range(merged, "")
                for index, row in enumerate(rows):
                    sheet.write_row(index, 0, row)
                sheet.hide() if name in hidden else sheet.activate()
        return path

    return write


def test_whole_numbers_are_labels_without_a_point(workbook):
    rows = [["text", "label"], ["a", 1], [42, 2.5], ["c", "007"]]
    assert pairs(workbook(Data=rows)) == [("a", "1"), ("42", "2.5"), ("c", "007")]


def test_an_offset_table_keeps_its_row_numbers_and_types(workbook):
    day = dt.date(2024, 5, 1)
    sheet = [[], ["", "Title"], ["", "Text", "Label", 2024, "day"], [], ["", "a", "x", 3, day]]
    rows = labelled(workbook(Data=sheet))
    assert rows.table.to_pylist() == [{"Text": "a", "Label": "x", "2024": 3, "day": day}]
    assert list(rows.numbers) == [5]


def test_hidden_cover_and_empty_sheets_are_passed_over(workbook):
    old = [DATA[0], ["old", "y"]]
    path = workbook(hidden=["Old"], Old=old, Cover=[["Hi"]], Form=DATA[:1], Data=DATA, Blank=[])
    assert pairs(path) == [("a", "x")]
    assert pairs(path, sheet="old") == [("old", "y")]


def test_two_sheets_of_data_need_a_choice(workbook):
    path = workbook(Train=DATA, Test=DATA)
    assert "Train and Test: name one with --sheet" in refusal(path)
    assert 'no sheet "Other"' in refusal(path, sheet="Other")


def test_a_missing_column_lists_those_of_the_data_sheet(workbook):
    path = workbook(Cover=[["Hi"]], Data=[["id", "review"], [1, "a"]])
    assert "id and review" in refusal(path)


def test_a_merged_label_covers_its_rows(workbook):
    assert pairs(workbook(merged="B2:B3", Data=[*DATA, ["b"]])) == [("a", "x"), ("b", "x")]


def test_a_damaged_workbook_is_refused(workbook):
    path = workbook(Data=DATA)
    path.write_bytes(path.read_bytes()[:500])
    assert "not a readable Excel workbook" in refusal(path)


def test_a_stray_cell_in_the_far_corner_is_refused(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "data.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write_row("A1", DATA[0])
        sheet.write("XFD1048576", "stray")
    assert "stray cells" in refusal(tmp_path / "data.xlsx")
