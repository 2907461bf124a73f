import gzip
import io
import lzma
import zipfile

import pytest

from tests.tables.readers.test_formats import CONTENTS
from tests.tables.reading import pairs, refusal

CSV = CONTENTS["csv"]


def zipped(files):
    out = io.BytesIO()
    with zipfile.ZipFile(out, "w") as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return out.getvalue()


@pytest.mark.parametrize("kind", CONTENTS)
def test_the_one_file_of_rows_is_read_whatever_lies_beside_it(file, stdin, kind):
    beside = dict.fromkeys(["set/", "__MACOSX/set/._rows", "set/.DS_Store", "set/README.md"], "")
    content = zipped({**beside, "set/rows": CONTENTS[kind]})
    assert pairs(file(content, "a.zip")) == pairs(stdin(content)) == [("a b", "x")]


def test_several_files_need_a_choice(file):
    path = file(
        zipped({"set/test.csv": CSV * 9, "set/train.csv.zip": zipped({"t.csv": CSV})}), "a.zip"
    )
    assert "Try: --member set/train.csv.zip" in refusal(path)
    assert "name one with --member" in refusal(path, member="other.csv")
    assert pairs(path, member="train.csv.zip") == [("a b", "x")]


def test_a_member_that_is_not_there_is_not_replaced_by_the_only_one(file):
    document = '{"train": [{"text": "a b", "label": "x"}]}'
    for content in (zipped({"train.csv": CSV}), zipped({"all.json": document}), document):
        assert "Try: --member train" in refusal(file(content, "rows"), member="test")
    path = file(zipped({"all.json": document}), "a.zip")
    assert pairs(path, member="train") == pairs(path, member="all.json") == [("a b", "x")]


def with_password(content):
    """Set the first file's flag for encryption, in the archive's index."""
    flags = content.index(b"PK\x01\x02") + 8
    return content[:flags] + b"\x01" + content[flags + 1 :]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (zipped({"a.csv": CSV}).replace(b"a b", b"a c"), "CRC"),
        (zipped({"a.csv": CSV})[:-30], "zip archive"),
        (zipped({"é.csv": CSV}).replace("é".encode(), b"\xff\xff"), "zip archive"),
        (zipped({"a.csv": CSV}).replace(b"a.csv", b"\0.csv"), "no file of rows"),
        (with_password(zipped({"a.csv": CSV})), "password"),
        (with_password(zipped({"xl/workbook.xml": ""})), "password"),
        (zipped({}), "no file of rows"),
        (zipped({"a.csv": "text,label\na\n"}), "a.csv in "),
        (zipped({"a": zipped({"b": zipped({"c": CSV})})}), "unpack it first"),
        (lzma.compress(CSV.encode()), "unpack it first"),
        (gzip.compress(b"rows.csv".ljust(257, b"\0") + b"ustar\0" + bytes(999)), "unpack it first"),
    ],
    ids=range(11),
)
def test_an_archive_that_cannot_be_read_says_why(file, content, cause):
    assert cause in refusal(file(content, "a.zip"))
