import csv
import gzip
import io

import pytest
from hypothesis import given
from hypothesis import strategies as st

from termwise.tables.readers import streams
from tests.tables.reading import labelled, pairs, refusal, texts, unlabelled

CLEAN = [("good film", "pos"), ("很差", "neg")]
PLAIN = "text,label\ngood film,pos\n很差,neg\n"
SAVED = {
    "semicolons": PLAIN.replace(",", ";"),
    "tabs": PLAIN.replace(",", "\t"),
    "bom": "\ufeff" + PLAIN,
    "crlf": PLAIN.replace("\n", "\r\n"),
    "cr": PLAIN.replace("\n", "\r"),
    "doubled cr": PLAIN.replace("\n", "\r\r\n"),
    "no last line end": PLAIN.strip(),
    "header case and padding": PLAIN.replace("text,label", " Text ,LABEL "),
    "plural label": PLAIN.replace("label", "labels"),
    "titles": "Survey, spring\n# exported today\n,\n" + PLAIN,
    "empty rows": PLAIN.replace("pos\n", "pos\n\n  \n,\n") + ",\n\n",
    "separator hint": "sep=:\n" + PLAIN.replace(",", ":"),
    "empty columns": PLAIN.replace("\n", ",,\n"),
    "separator ends the header": PLAIN.replace("label", "label,"),
    "separator ends the rows": "text,label\ngood film,pos,\n很差,neg,\n",
    "spaces after separators": 'label, text\npos, "good film"\nneg, 很差\n',
    "gzip": gzip.compress(PLAIN.encode()),
}


@pytest.mark.parametrize("way", SAVED)
def test_every_way_of_saving_gives_the_clean_rows(file, way):
    path = file(SAVED[way])
    assert pairs(path) == CLEAN
    assert texts(path) == ["good film", "很差"]
    assert labelled(path).table.num_columns == 2


@pytest.mark.parametrize("encoding", ["gb18030", "utf-16", "utf-16-le"])
def test_another_encoding_is_read_when_named(file, encoding):
    assert pairs(file(PLAIN.encode(encoding)), encoding=encoding) == CLEAN


def test_bad_bytes_are_placed_on_their_line(file):
    path = file(b"text,label\n" + b"fine,pos\n" * 5000 + b"caf\xe9,neg\n")
    assert "line 5002" in refusal(path)
    assert pairs(path, decode_error="replace")[-1] == ("caf\ufffd", "neg")


@pytest.mark.parametrize(
    ("content", "words"),
    [
        ('text,label\na,x\n"b,y\nc,z\n', ["line 3", "never closed"]),
        ('text,label\n"a,x\nb,y\n"c",z\n', ["line 2", "quote"]),
        ('text,label\n"a\nb",x\nc,d,y\n', ["line 4", "3 fields", "has 2"]),
        ("text,label\na,x\nb\n", ["line 3", "1 field,"]),
        ("text,label\na,x\nb, c,\n", ["line 3", "3 fields"]),
        ("text,label,text \na,x,b\n", ["line 1", '"text"', "duplicate"]),
        ("Text,label,TEXT\na,x,b\n", ["Text and TEXT", "--text"]),
        ("id;text;stars\n1;a;5\n", ["Its columns are id, text and stars: name one with --label."]),
        ("Title\n\nid,review\n1,a\n2,b\n", ["id and review", "--text"]),
        (PLAIN.encode("utf-16"), ["line 1", "--encoding", "utf-16"]),
        (PLAIN.encode("utf-16-le")[:40], ["--encoding utf-16-le"]),
        (gzip.compress(PLAIN.encode())[:-9], ["gzip"]),
        ("", ["empty"]),
        ("text,label\n", ["no rows"]),
        ("text,label" + ",x" * 20_000, ["16,384 columns"]),
    ],
    ids=lambda value: value[0] if isinstance(value, list) else "",
)
def test_a_refusal_names_the_file_and_the_cause(file, content, words):
    message = refusal(file(content))
    assert all(word in message for word in ["data.csv", *words]), message


def test_a_field_of_megabytes_is_whole(file):
    text = "line one,\r\n" * 300_000
    assert pairs(file(f'text,label\n"{text}",x\n')) == [(text, "x")]


def test_a_line_past_the_limit_is_refused(file, monkeypatch):
    monkeypatch.setattr(streams, "MAX_CHARACTERS", 20)
    assert "line 2: the line has more than 20" in refusal(file("text,label\n" + "a" * 50 + ",x\n"))


def test_numbers_are_the_lines_where_rows_start(file):
    assert list(labelled(file('Title\ntext,label\n"a\nb",x\n\nc,y\n')).numbers) == [3, 6]


def test_one_column_keeps_commas_and_inner_blank_rows(file):
    assert texts(file('text\na, b\n\n"c\nd"\n""\n\n')) == ["a, b", "", "c\nd", ""]


def test_nameless_columns_with_values_are_kept(file):
    table = unlabelled(file(",text,,\n0,a,,note\n")).table
    assert table.to_pylist() == [{"": "0", "text": "a", "column 4": "note"}]


@pytest.mark.parametrize(
    "written",
    [
        ['"open', "middle", 'size 5"'],
        ['"Hi" she said', '"whole"'],
        ["plain", '"never closed'],
        ['"whole"', 'say "hi"'],
    ],
)
@pytest.mark.parametrize("layout", ["{text}\t{label}\n", "{label}\t{text}\n"])
def test_quotes_in_joined_tsv_are_text(file, written, layout):
    lines = [layout.format(text="text", label="label")]
    lines += [layout.format(text=text, label="x") for text in written]
    assert texts(file("".join(lines), "data.tsv")) == written


@pytest.mark.parametrize(("cell", "text"), [('"open', '"open'), ('"a\n""b"""', 'a\n"b"')])
def test_late_quotes_in_tsv_are_judged_when_they_come(file, monkeypatch, cell, text):
    monkeypatch.setattr(streams, "LOOK_AHEAD", 30)
    rows = labelled(file("text\tlabel\n" + "a\tx\n" * 50 + f"{cell}\ty\nb\tz\n", "data.tsv"))
    assert rows.texts[0].to_pylist()[-2:] == [text, "b"]
    assert rows.numbers[50] == 52


def test_format_csv_settles_ambiguous_tsv_quotes(file):
    path = file('label\ttext\nx\t"a\nb\tc"\n', "data.tsv")
    assert pairs(path, format="csv") == [("a\nb\tc", "x")]


@given(
    written=st.lists(st.text('a好 ,;\t"\r\n\0\\#'), min_size=1, max_size=6),
    delimiter=st.sampled_from(",;\t"),
    quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
)
def test_what_a_csv_writer_wrote_comes_back(tmp_path_factory, written, delimiter, quoting):
    out = io.StringIO()
    rows = [("id", "text", "label"), *((1, text, "x") for text in written)]
    csv.writer(out, delimiter=delimiter, quoting=quoting).writerows(rows)
    path = tmp_path_factory.getbasetemp() / "written.csv"
    path.write_bytes(out.getvalue().encode())
    # A text whose every line holds a whole row's tabs also reads as several rows.
    ambiguous = delimiter == "\t" and any("\t" in t and {*"\r\n"} & {*t} for t in written)
    assert texts(path, format="csv" if ambiguous else None) == written


@given(
    written=st.lists(st.text("a好 ,;|'\"\n\\").map("x{}".format), min_size=1, max_size=6),
    delimiter=st.sampled_from(",;\t"),
    quotechar=st.sampled_from("'\""),
    escapechar=st.sampled_from([None, "\\"]),
)
def test_named_quotes_and_escapes_come_back_without_a_header(
    tmp_path_factory, written, delimiter, quotechar, escapechar
):
    dialect = {"delimiter": delimiter, "quotechar": quotechar, "escapechar": escapechar}
    out = io.StringIO()
    csv.writer(out, doublequote=not escapechar, **dialect).writerows((1, text) for text in written)
    path = tmp_path_factory.getbasetemp() / "written.csv"
    path.write_bytes(out.getvalue().encode())
    assert texts(path, no_header=True, text="2", **dialect) == written


@pytest.mark.parametrize(
    ("content", "options"),
    [
        ('"a" b, c\tx\n"d\ty\n', {}),
        ('"a" b, c_!_x\r\n"d_!_y\r\n', {"delimiter": "_!_"}),
        ('sep=;\n"a" b, c;x\n"d;y\n', {"quotechar": "none"}),
        ('x "a" b, c\ny "d\n', {"delimiter": "space", "text": "2", "label": "1"}),
    ],
)
def test_quotes_can_be_text_in_a_file_without_a_header(file, content, options):
    options = {"no_header": True, "text": "1", "label": "2", **options}
    assert pairs(file(content, "data.txt"), **options) == [('"a" b, c', "x"), ('"d', "y")]


def test_one_column_without_a_header_is_the_text(file):
    path = file('a\n"b, c"\nd, e\n')
    assert (
        texts(path, no_header=True)
        == texts(path, no_header=True, text="1")
        == ["a", "b, c", "d, e"]
    )
    assert 'no column "2"' in refusal(path, unlabelled, no_header=True, text="2")
