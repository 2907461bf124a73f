import datetime as dt
import zipfile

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


def test_a_sheet_without_a_header_has_numbered_columns(workbook):
    path = workbook(Blank=[], Data=[["x", "one of the longer texts"], ["x", "b"], ["x", "c"]])
    assert "Try: --no-header --text 2 --label 1" in refusal(path)
    assert list(labelled(path, no_header=True, text="2", label="1").numbers) == [1, 2, 3]


def test_empty_rows_above_and_between_the_data_keep_their_numbers(workbook):
    path = workbook(Data=[[], ["x", "a"], [], [], ["y", "b"]])
    rows = labelled(path, no_header=True, text="2", label="1")
    assert (list(rows.numbers), rows.labels) == ([2, 5], ["x", "y"])


@pytest.mark.parametrize(("number", "shape"), [(13800138000, "[h]:mm"), (-1e15, "yyyy-mm-dd")])
def test_a_number_that_is_no_time_but_is_formatted_as_one_is_refused(tmp_path, number, shape):
    with xlsxwriter.Workbook(tmp_path / "data.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write_row("A1", DATA[0])
        sheet.write("A2", number, book.add_format({"num_format": shape}))
    assert "formatted as a date or a time" in refusal(tmp_path / "data.xlsx")


def test_text_that_fails_its_checksum_is_not_read(workbook, tmp_path):
    stored = tmp_path / "stored.xlsx"
    with (
        zipfile.ZipFile(workbook(Data=[DATA[0], ["sound", "x"]])) as old,
        zipfile.ZipFile(stored, "w") as new,
    ):
        for name in old.namelist():
            new.writestr(name, old.read(name))
    assert pairs(stored) == [("sound", "x")]
    stored.write_bytes(stored.read_bytes().replace(b">sound<", b">found<"))
    assert "checksum" in refusal(stored)
