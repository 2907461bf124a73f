import gzip
import io
import os
import sys
from types import SimpleNamespace

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from termwise.tables import InputError, Source
from tests.tables.reading import pairs, refusal, texts, unlabelled


def parquet_bytes():
    out = io.BytesIO()
    pq.write_table(pa.table({"text": ["a b"], "label": ["x"]}), out)
    return out.getvalue()


CONTENTS = {
    "csv": "text,label\na b,x\n",
    "tsv": "label\ttext\nx\ta b\n",
    "jsonl": '{"text": "a b", "label": "x"}\n',
    "fasttext": "__label__x a b\n",
    "label last": "a b __label__x\n",
    "label and comma": "__label__x , a b\n",
    "gzip": gzip.compress(b"text,label\na b,x\n"),
    "parquet": parquet_bytes(),
    "gzipped parquet": gzip.compress(parquet_bytes()),
}


@pytest.mark.parametrize("kind", CONTENTS)
def test_content_tells_the_format_where_the_name_does_not(file, stdin, kind):
    for path in (stdin(CONTENTS[kind]), file(CONTENTS[kind], "data.txt")):
        assert pairs(path) == [("a b", "x")]


def test_fasttext_is_recognised_under_any_extension(file):
    path = file("__label__x a\n__label__x __label__y b\nc\n", "data.csv")
    assert pairs(path) == [("a", ["x"]), ("b", ["x", "y"])]


def test_plain_lines_keep_quotes_commas_and_inner_blanks(stdin):
    written = ['"Well, well', "", "image, text, sound"]
    assert texts(stdin("\n".join(written) + "\n\n")) == written


def test_a_piped_table_without_the_text_column_is_not_taken_for_lines(stdin):
    assert "id and review" in refusal(stdin("id,review\n1,a\n2,b\n"), unlabelled)


def test_format_overrides_the_extension(file):
    assert texts(file("text,label\na,x\n"), format="lines") == ["text,label", "a,x"]


def test_plain_lines_have_no_labels(file):
    assert 'one text a line, so no column "label"' in refusal(file("a\nb\n", "data.txt"))


@pytest.mark.parametrize(
    "option",
    ["format", "encoding", "decode_error", "quotechar", "escapechar"],
    ids=lambda name: name,
)
def test_a_bad_option_is_refused_by_its_flag(option):
    with pytest.raises(InputError, match="--" + option.replace("_", "-")):
        Source("data.csv", **{option: "nonsense"})


@pytest.mark.parametrize(
    "options",
    [
        {"delimiter": ""},
        {"delimiter": '"'},
        {"quotechar": ","},
        {"escapechar": '"'},
        {"delimiter": "::", "quotechar": "'"},
    ],
)
def test_characters_that_cannot_go_together_are_refused(options):
    with pytest.raises(InputError, match="--" + next(iter(options))):
        Source("data.csv", **options)


def test_a_fasttext_line_without_a_label_is_not_labelled(file):
    assert pairs(file("__label__x __label__y a\nb\n", "data.txt")) == [("a", ["x", "y"])]


def test_a_pipe_that_claims_to_be_seekable_is_copied(monkeypatch):
    class WindowsPipe(io.FileIO):
        def seekable(self):
            return True

        def seek(self, *_):
            return 0

        def tell(self):
            return 0

    ours, theirs = os.pipe()
    os.write(theirs, parquet_bytes())
    os.close(theirs)
    with WindowsPipe(ours) as pipe:
        monkeypatch.setattr(sys, "stdin", SimpleNamespace(buffer=pipe))
        assert pairs("-") == [("a b", "x")]


def test_wildcards_that_the_shell_left_are_expanded(file, tmp_path):
    for name in ("[1] b.csv", "[1] a.csv"):
        file(f"text\n{name}\n", name)
    assert texts(tmp_path / "[1] *.csv") == ["[1] a.csv", "[1] b.csv"]
    assert "*.tsv does not exist" in refusal(tmp_path / "*.tsv")
