import csv
import io
import json
import os
import signal
import subprocess
import sys
import unicodedata
from collections import deque
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from python_calamine import CalamineWorkbook
from scipy import sparse
from sklearn.datasets import load_svmlight_file
from sklearn.feature_extraction.text import TfidfVectorizer

import termwise
from termwise.cli.main import main
from termwise.engine.jit import compiling
from tests.support import needs_posix, topics

COMMAND = [sys.executable, "-m", "termwise"]
TEXTS, LABELS = topics(120, ["007", "[/quote]", "体育"])


def write(path, *rows):
    with open(path, "w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows(rows)


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    folder = tmp_path_factory.mktemp("trained")
    write(folder / "data.csv", ("text", "label"), *zip(TEXTS, LABELS, strict=True))
    assert main(["train", str(folder / "data.csv"), "-o", str(folder / "model")]) == 0
    return folder


@pytest.fixture
def run(trained, tmp_path, monkeypatch, capfd):
    """Run a command in a folder with `data.csv` and `model`; return what it printed."""
    for path in trained.iterdir():
        (tmp_path / path.name).write_bytes(path.read_bytes())
    monkeypatch.chdir(tmp_path)
    # Whether kernels must be compiled depends on the cache, so drop the message about it.
    monkeypatch.setattr(compiling, "announcers", deque(maxlen=0))

    def run(line, *more, fails=False):
        capfd.readouterr()
        assert main([*line.split(), *more]) == int(fails)
        printed = capfd.readouterr()
        return (
            printed.err if fails else json.loads(printed.out) if "--json" in line else printed.out
        )

    return run


def test_train_counts_what_it_leaves_out_and_gives_the_same_bytes_again(run, capfd):
    write("more.csv", ("Label ", "TEXT"), ("", "no label"), ("007", " "))
    assert main(["train", "data.csv", "more.csv", "-o", "again", "--json"]) == 0
    printed = capfd.readouterr()
    assert "Left out 2 of 122 rows: 1 without a label, 1 without text." in printed.err
    assert json.loads(printed.out)["classes"] == ["007", "[/quote]", "体育"]
    assert Path("again").read_bytes() == Path("model").read_bytes()


def test_evaluate_prints_scores_by_class_with_chinese_lined_up(run):
    result = run("evaluate model data.csv --json")
    assert (result["accuracy"], result["macro_f1"], result["duplicates_of_training"]) == (1, 1, 120)
    assert result["classes"]["007"] == {"precision": 1, "recall": 1, "f1": 1, "support": 40}
    lines = run("evaluate model data.csv").splitlines()[2:5]
    assert [line.split()[0] for line in lines] == ["007", "[/quote]", "体育"]
    assert (
        len({sum(1 + (unicodedata.east_asian_width(c) == "W") for c in line) for line in lines})
        == 1
    )


def test_predict_keeps_every_row_and_column(run):
    write("new.csv", ("id", "text", "Predicted"), ("-5", "=体育1 体育2", "old"), ("08", "", ""))
    rows = list(
        csv.DictReader(
            io.StringIO(run("predict model new.csv --top 2 --reasons 2 --precision 0.8"))
        )
    )
    assert list(rows[0]) == [
        *("id", "text", "input_Predicted", "predicted", "confidence"),
        *("predicted_2", "confidence_2", "reasons", "needs_review"),
    ]
    assert [rows[0][name] for name in ("id", "text", "input_Predicted", "predicted")] == [
        "-5",
        "'=体育1 体育2",
        "old",
        "体育",
    ]
    assert (rows[0]["reasons"].split("; ")[0], rows[1]["id"], rows[1]["needs_review"]) == (
        "体育",
        "08",
        "true",
    )


@pytest.mark.parametrize(
    ("name", "read"),
    [
        (
            "out.jsonl",
            lambda path: [
                json.loads(line)["predicted"] for line in Path(path).read_text("utf-8").splitlines()
            ],
        ),
        ("out.parquet", lambda path: pq.read_table(path)["predicted"].to_pylist()),
        (
            "out.xlsx",
            lambda path: [
                row[2]
                for row in CalamineWorkbook.from_path(path)
                .get_sheet_by_index(0, load_merged_cells=False)
                .to_python()[1:]
            ],
        ),
    ],
)
def test_predict_writes_by_extension(run, name, read):
    run(f"predict model data.csv -o {name}")
    assert read(name) == LABELS


def test_several_columns_and_labels_go_through_every_command(run):
    rows = [
        (text, other, f"{label}|x" if "w1 " in other else label)
        for text, other, label in zip(TEXTS, TEXTS[::-1], LABELS, strict=True)
    ]
    write("tags.csv", ("title", "body", "tags"), *rows)
    columns = "tags.csv --text title --text body --label tags --label-sep |"
    run(f"train {columns} -o tags")
    assert run("evaluate tags tags.csv --json")["micro_f1"] > 0.95
    assert run("explain tags --json", "体育1 体育2", "w9")["label"] == "体育"
    assert (
        len(run(f"compare {columns} --scheme tfidf,ci --learner nb --folds 2 --json")["trials"])
        == 2
    )
    assert run(f"terms {columns} --top 1 --json")["terms"][0]["label"] == "007"
    assert run(f"audit {columns} --folds 2 --json")["conflicts"] == []


def test_a_model_reads_its_own_column_or_else_the_usual_one(run):
    write("named.csv", ("review", "label"), *zip(TEXTS, LABELS, strict=True))
    run("train named.csv --text review -o named")
    assert (
        run("evaluate named named.csv --json")["accuracy"]
        == run("evaluate named data.csv --json")["accuracy"]
        == 1
    )


def test_audit_names_the_line_in_the_file(run):
    write(
        "noisy.csv",
        ("text", "label"),
        *zip(TEXTS, LABELS, strict=True),
        ("体育1 体育2 体育1 \x1b[31m", "007"),
    )
    assert {"row": 122, "label": "007", "suggested": "体育"}.items() <= run(
        "audit noisy.csv --json"
    )["suspects"][0].items()
    printed = run("audit noisy.csv -o suspects.csv")
    assert "\\x1b[31m" in printed and "\x1b" not in printed and Path("suspects.csv").exists()


def test_vectorize_writes_sklearns_matrix_and_can_reuse_its_columns(run):
    texts, labels = topics(30)
    write("plain.csv", ("text", "label"), *zip(texts, ["", *labels[1:]], strict=True))
    theirs = TfidfVectorizer()
    expected = theirs.fit_transform(texts).toarray()
    run("vectorize plain.csv -o x.npz --save fitted")
    run("vectorize plain.csv -o x.svm --use fitted")
    matrix, numbers = load_svmlight_file("x.svm", zero_based=False)
    assert " 0:" not in Path("x.svm").read_text()  # LIBLINEAR refuses a column 0.
    np.testing.assert_allclose(sparse.load_npz("x.npz").toarray(), expected)
    np.testing.assert_allclose(matrix.toarray(), expected)
    names = json.loads(Path("x.features.json").read_text("utf-8"))
    assert names["features"] == theirs.get_feature_names_out().tolist()
    assert numbers[:3].tolist() == [-1, 1, 0] and names["classes"] == ["food", "money", "sport"]


def test_rows_whose_lists_of_labels_are_all_empty_are_written_without_labels(run):
    Path("bare.jsonl").write_text('{"text": "aa bb", "label": []}')
    run("vectorize bare.jsonl -o x.svm")
    assert load_svmlight_file("x.svm")[1].tolist() == [-1]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("train gone.csv -o out", "gone.csv"),
        ("train data.csv --label stars -o out", 'no column "stars"'),
        ("train one.csv -o out", "one.csv: The labels have only one class"),
        ("train one.csv --stream -o out", "only one class"),
        ("train empty.csv -o out", "no rows in empty.csv"),
        ("train data.csv --label text -o out", "looks like an id"),
        ("train data.csv --scheme nope -o out", "'nope'"),
        ("train data.csv -o data.csv", "would be overwritten"),
        ("predict model data.csv -o model", "would be overwritten"),
        ("evaluate model data.csv --report model", "would be overwritten"),
        ("predict model data.csv --precision 95", "from 0 to 1"),
        ("vectorize data.csv -o x.npz --save x.npz", "one file"),
        ("vectorize data.csv -o x.npz --use model", "no vectorizer"),
        ("vectorize data.csv -o x.npz --label stars", 'no column "stars"'),
        ("vectorize data.csv -o x.npz --scheme nope", "'nope'"),
        ("vectorize data.csv -o x.npz --use unfitted", "not fitted"),
        ("vectorize data.csv -o x.npz --use tokens", "no vectorizer"),
        ("vectorize data.csv -o .", "is a folder"),
        ("train data.csv --decode-error namereplace -o out", "use strict"),
        ("train data.csv --encoding \udcff -o out", "not valid Unicode"),
        ("predict model data.csv --format lines --text \udcff", "not valid Unicode"),
        ("train data.csv --stem klingon -o out", "klingon"),
        ("train data.csv --ngrams 3-1 -o out", "ngram_range"),
        ("compare data.csv --folds 1", "at least 2 folds"),
        ("audit one.csv", "one.csv: The labels have only one class"),
        ("train data.csv -o -", "standard output"),
        ("train data.csv --group label -o out", "whole classes"),
        ("evaluate gone data.csv", "gone: No such file"),
        ("evaluate data.csv data.csv", "not a termwise model"),
        ("explain model text --against golf", "no class 'golf'"),
        ("terms data.csv --term unheard", "not a term"),
    ],
)
def test_bad_input_gets_one_line_and_changes_nothing(run, line, message):
    write("one.csv", ("text", "label"), ("a b", "x"), ("c d", "x"))
    write("empty.csv", ("text", "label"))
    termwise.save(termwise.CountVectorizer(), "unfitted")
    termwise.save(termwise.CountVectorizer(input="tokens").fit([["a"]]), "tokens")
    before = {path: path.read_bytes() for path in Path().iterdir()}
    (printed,) = run(line, fails=True).splitlines()
    assert message in printed and printed.partition("Try:")[0].count(".csv") <= 1
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


@pytest.mark.parametrize("kind", [ValueError, KeyError])
def test_a_bug_is_not_blamed_on_the_data(run, kind, monkeypatch, capfd):
    def faulty_fit(*arguments, **keywords):
        raise kind("shapes \x1b[31m differ")

    monkeypatch.setattr(termwise.TextClassifier, "fit", faulty_fit)
    assert main(["train", "data.csv", "-o", "out"]) == 70
    (line,) = capfd.readouterr().err.splitlines()
    assert "a bug in termwise" in line and "--traceback" in line and "data.csv" not in line
    assert main(["train", "data.csv", "-o", "out", "--traceback"]) == 70
    printed = capfd.readouterr().err
    assert "in faulty_fit" in printed and "\x1b" not in printed


def test_a_missing_extra_is_named(run, monkeypatch):
    monkeypatch.setitem(sys.modules, "dask", None)
    monkeypatch.delitem(sys.modules, "termwise.dask", raising=False)
    monkeypatch.delitem(vars(termwise), "dask", raising=False)
    assert 'the extra "dask"' in run(
        "train data.csv -o out --scheduler tcp://127.0.0.1:1", fails=True
    )


@pytest.mark.parametrize("arguments", [["--help"], ["--version"], ["train", "--help"]])
def test_help_imports_nothing_heavy(arguments):
    done = subprocess.run(
        [sys.executable, "-X", "importtime", *COMMAND[1:], *arguments],
        capture_output=True,
        text=True,
        check=True,
    )
    assert "examples:" in done.stdout or done.stdout == f"termwise {termwise.__version__}\n"
    assert not any(name in done.stderr for name in ("numpy", "sklearn", "pyarrow", "rich"))


def test_a_closed_pipe_ends_quietly(trained):
    pipes = {"stdin": -1, "stdout": -1, "stderr": -1}
    with subprocess.Popen([*COMMAND, "predict", trained / "model", "-"], **pipes) as process:
        process.stdout.close()
        process.stdin.write(b"one text a line\nand another\n")
        process.stdin.close()
        assert (process.stderr.read(), process.wait()) == (b"", 141)


@needs_posix
def test_ctrl_c_ends_quietly_and_leaves_no_file(trained, tmp_path):
    command = [*COMMAND, "predict", trained / "model", "-", "-o", tmp_path / "out.csv"]
    restore = {"preexec_fn": lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)}
    with subprocess.Popen(command, stdin=-1, stderr=-1, **restore) as process:
        process.stdin.write(
            b"some text\n" * 100_000
        )  # More than a pipe holds, so it is being read.
        process.send_signal(signal.SIGINT)
        process.stdin.raw.close()
        assert (process.stderr.read(), process.wait()) == (b"", 130)
    assert not list(tmp_path.iterdir())


@needs_posix
def test_a_terminal_gets_a_progress_bar(trained, tmp_path):
    ours, theirs = os.openpty()
    command = [*COMMAND, "train", trained / "data.csv", "--learner", "nb", "-o", tmp_path / "model"]
    with subprocess.Popen(
        command, stderr=theirs, stdout=-1, env={**os.environ, "TERM": "xterm"}
    ) as process:
        os.close(theirs)
        shown = b""
        while b"Learning" not in shown:
            shown += os.read(ours, 4096)
        assert b"Saved a classifier of 3 classes" in process.stdout.read()
    os.close(ours)


def test_a_folder_for_each_class_in_gb18030(run, corpora):
    folder = corpora / "sogou-raw-folders"
    assert len(run(f"train {folder} --encoding gb18030 -o sogou --json")["classes"]) == len(
        list(folder.iterdir())
    )
    assert "--encoding" in run(f"train {folder} -o sogou", fails=True)


def test_columns_are_matched_to_the_models_in_any_case_and_order(run):
    write(
        "two.csv",
        ("subject", "body", "label"),
        *zip(TEXTS, TEXTS[1:] + TEXTS[:1], LABELS, strict=True),
    )
    run("train two.csv --text subject --text body -o two")
    assert run("evaluate two two.csv --text Body --text Subject --json")["accuracy"] == 1


def test_booleans_are_the_same_labels_in_every_format(run):
    flags = [label == "007" for label in LABELS]
    pq.write_table(pa.table({"text": TEXTS, "label": flags}), "flags.parquet")
    write("flags.csv", ("text", "label"), *zip(TEXTS, flags, strict=True))
    run("train flags.parquet -o flags")
    assert run("evaluate flags flags.csv --json")["accuracy"] == 1


def test_an_output_can_be_read_again(run):
    signs = ["+" if label == "007" else "-" for label in LABELS]
    write("signs.csv", ("text", "label"), *zip(TEXTS, signs, strict=True), ("text", "label"))
    assert run("train signs.csv -o signs --json")["classes"] == ["+", "-"]
    run("predict signs signs.csv --top 2 -o out.csv")
    assert run("evaluate signs out.csv --json")["accuracy"] == 1
    assert run("predict signs out.csv").partition("\n")[0].split(",")[2:] == [
        *("input_predicted", "input_confidence", "input_predicted_2", "input_confidence_2"),
        *("predicted", "confidence"),
    ]


def test_results_do_not_spoil_a_folder_of_classes(run):
    for number, label in enumerate("aabb"):
        Path("texts", label).mkdir(parents=True, exist_ok=True)
        Path("texts", label, f"{number}.txt").write_text(TEXTS[number], "utf-8")
    for _ in range(2):
        assert run("train texts -o texts/model.termwise --json")["classes"] == ["a", "b"]
    assert "would be read as a text" in run(
        "evaluate model texts --report texts/a/r.html", fails=True
    )


def test_audit_writes_conflicts_too(run):
    write("twice.csv", ("text", "label"), *zip(TEXTS, LABELS, strict=True), (TEXTS[0], "体育"))
    rows = csv.DictReader(io.StringIO(run("audit twice.csv -o -")))
    assert [row["row"] for row in rows if row["conflict"]] == ["122", "2"]
