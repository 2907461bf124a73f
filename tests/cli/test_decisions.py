"""`evaluate --baseline`, `audit` with `train --corrections`, and what `predict` says and loads."""

import csv
import io
import json
import subprocess
import sys
from pathlib import Path

import pyarrow as pa
import pytest

import termwise
from termwise import workflows
from termwise.assess.auditing import Audit, Suspect
from termwise.classify.model import Model
from termwise.errors import InputError
from termwise.tables import Source, open_writer, read_all, read_labelled, read_rows
from termwise.workflows.review_file import corrected_labels, review_table
from tests.support import topics

TEXTS, LABELS = topics(150)
WRONG = [10, 20, 30]
NOISY = [LABELS[row + (row in WRONG)] for row in range(150)]


def write(path, **columns):
    with open_writer(path) as writer:
        writer.write(pa.table(columns))


def read(path):
    return list(csv.DictReader(io.StringIO(Path(path).read_text("utf-8-sig"))))


def edit(path, change):
    """Save a table again as a person would, after `change` has had its rows."""
    rows = read_all(read_rows(Source(path, "file"))).table.to_pylist()
    change(rows)
    write(path, **pa.Table.from_pylist(rows).to_pydict())


def audited(source, suggestions, path="review.csv"):
    """Write the file of an audit that made these suggestions. Return a function that reads it back."""
    suspects = [Suspect(row, label, 0.9, 0.8, 0.9) for row, label in suggestions.items()]
    rows = read_all(read_labelled(source))
    with open_writer(path) as writer:
        writer.write(review_table(rows, source, Audit(suspects, [], len(suspects), len(rows))))
    return lambda: corrected_labels(path, source, read_all(read_labelled(source)))


def test_an_audit_keeps_every_column_and_train_learns_from_it(shell):
    write("data.csv", id=range(150), Body=TEXTS, queue=NOISY, confidence=["high"] * 150)
    data = "data.csv --text body --label queue"
    printed = shell(f"audit {data} -o review.csv").out
    assert "An estimated 3 of 150 labels (2.0%) are wrong." in printed
    rows = sorted(read("review.csv"), key=lambda row: row["id"])
    assert list(rows[0])[6:] == ["id", "Body", "queue", "input_confidence"]
    assert [(row["id"], row["row"], row["queue"], row["suggested"]) for row in rows] == [
        (str(row), str(row + 2), NOISY[row], LABELS[row]) for row in WRONG
    ]
    before = shell(f"train {data} -o old --json").out
    after = shell(f"train {data} --corrections review.csv -o new --json").out
    assert after["corrected_rows"] == 3
    assert after["held_out"]["accuracy"] <= before["held_out"]["accuracy"]
    assert termwise.load("new").predict(TEXTS).tolist() == LABELS
    assert "--stream" in shell(f"train {data} --corrections review.csv --stream -o x", 1).err
    assert "review.csv" in shell(f"train {data} --corrections review.csv -o review.csv", 1).err
    assert '"file"' in shell(f"train {data} --corrections data.csv -o x", 1).err


def test_an_audit_that_finds_nothing_writes_a_file_that_changes_nothing(shell):
    write("data.csv", text=TEXTS, label=LABELS)
    assert "An estimated 0 of 150" in shell("audit data.csv -o review.csv").out
    assert "changes no label" in shell("train data.csv --corrections review.csv -o model").err


@pytest.mark.parametrize("path", ["review.csv", "review.xlsx", "review.jsonl", "review.parquet"])
def test_edited_labels_count_alone_and_otherwise_the_suggestions_that_remain(shell, path, caplog):
    texts = ["=1+1", "two\r\nlines ", "-x", "体育", "same", "same"]
    write("data.jsonl", text=texts, label=["007", "=a", "true", "007", "=a", "=a"])
    labels = audited(Source("data.jsonl"), {0: "=a", 1: "true", 2: "007", 5: "007"}, path)
    assert labels() == ["=a", "true", "007", "007", "=a", "007"]
    edit(path, lambda rows: (rows[0].update(suggested=None), rows[1].update(suggested="7")))
    edit(path, lambda rows: (rows.pop(2), rows.reverse()))
    assert labels() == ["007", "007", "true", "007", "=a", "007"]
    edit(path, lambda rows: (rows[0].update(label="TRUE"), rows[2].update(label="new")))
    assert labels() == ["new", "=a", "true", "007", "=a", "true"]
    assert "new classes: new" in caplog.text


def test_a_file_saved_by_a_local_excel_is_read_or_refused_with_the_way_out(shell):
    write("data.csv", text=["été", "hiver"], label=["x", "y"])
    labels = audited(Source("data.csv"), {0: "y"})
    text = Path("review.csv").read_text("utf-8-sig").replace(",", ";").replace("0.9", "0,9")
    Path("review.csv").write_text(text, "utf-8")
    assert labels() == ["y", "y"]
    Path("review.csv").write_text(text, "cp1252")
    with pytest.raises(InputError, match="in UTF-8") as refusal:
        labels()
    assert "--encoding" not in str(refusal.value)


def test_corrections_follow_rows_that_moved_and_spare_those_changed_since(shell, caplog):
    write("data.csv", text=["aa", "bb", "cc"], label=["x", "x", "y"])
    labels = audited(Source("data.csv"), {0: "y", 1: "y"})
    write("data.csv", text=["new", "cc", "bb", "aa"], label=["x", "y", "z", "x"])
    assert labels() == ["x", "y", "z", "y"]
    assert "Skipped 1" in caplog.text
    write("data.csv", text=["other", "rows"], label=["x", "x"])
    with pytest.raises(InputError, match="files that were audited"):
        labels()


@pytest.mark.parametrize(
    ("columns", "options", "edited"),
    [
        ({"label": [["a;b"], ["a;b", "c"], []]}, {}, {"label": "a;b|c"}),
        ({"label": ["a;b", "a;b,c", "[]"]}, {"label_sep": ","}, {"label": "c, a;b"}),
        ({"a;b": [1, 1, 0], "c": [0, 1, 0]}, {"label": ["a;b", "c"]}, {"c": "1"}),
    ],
)
def test_several_labels_are_corrected_in_each_form(shell, columns, options, edited):
    write("data.jsonl", text=["aa", "bb", "cc"], **columns)
    labels = audited(Source("data.jsonl", **options), {0: [], 2: ["a;b", "c"]})
    assert labels() == [[], ["a;b", "c"], ["a;b", "c"]]
    edit("review.csv", lambda rows: rows[0].update(edited))
    assert labels() == [["a;b", "c"], ["a;b", "c"], []]


def test_folders_and_files_without_a_header_are_corrected(shell):
    for name in ("data/x/1.txt", "data/y/2.txt"):
        Path(name).parent.mkdir(parents=True)
        Path(name).write_text(f"text of {name}")
    assert audited(Source("data"), {1: "x"})() == ["x", "x"]
    Path("bare.csv").write_bytes("x;été\ny;hiver\n".encode("cp1252"))
    source = Source("bare.csv", "2", "1", encoding="cp1252", delimiter=";", no_header=True)
    assert audited(source, {0: "y"})() == ["y", "y"]


def test_a_baseline_reads_its_own_column_and_the_changed_rows_are_written(shell, monkeypatch):
    monkeypatch.setattr("termwise.tables.batches.BATCH_SIZE", 10_000)
    titles, texts = topics(150, seed=2, own_share=0.05)[0], topics(150, seed=1)[0]
    old = termwise.TextClassifier().fit({"title": TEXTS}, LABELS)
    new = termwise.TextClassifier().fit({"text": TEXTS}, LABELS)
    termwise.save(old, "old")
    termwise.save(new, "new")
    write("test.csv", id=range(150), title=titles, text=texts, label=LABELS)
    line = "evaluate new test.csv --baseline old"
    printed = shell(f"{line} --changes changed.csv --report page.html").out
    assert printed.splitlines()[-1].startswith("The model is better than the baseline.")
    assert "better than the baseline" in Path("page.html").read_text("utf-8")
    pairs = enumerate(zip(old.predict(titles), new.predict(texts), strict=True))
    assert [
        (int(row["id"]), row["baseline_predicted"], row["predicted"]) for row in read("changed.csv")
    ] == [(row, before, after) for row, (before, after) in pairs if before != after]
    assert shell(f"{line} --json").out["baseline"]["accuracy"]["before"] == old.score(
        titles, LABELS
    )
    assert "add --baseline" in shell("evaluate new test.csv --changes x.csv", 1).err
    assert "old" in shell(f"{line} --report old", 1).err
    termwise.save(old.fit({"a": TEXTS, "b": TEXTS}, LABELS), "old")
    assert "other text columns (a and b)" in shell(line, 1).err


@pytest.fixture
def model(shell):
    fitted = termwise.TextClassifier().fit(*topics(300, own_share=0.15))
    termwise.save(fitted, "model")
    write("new.csv", text=topics(50, seed=1, own_share=0.1)[0])
    return fitted


def test_predict_ends_with_the_threshold_and_the_rows_that_passed(shell, model):
    threshold = model.threshold_for(0.9)
    passed = (~model.needs_review([row["text"] for row in read("new.csv")], 0.9)).sum()
    (line,) = shell("predict model new.csv --precision 0.9").err.splitlines()
    assert 0 < passed < 50 and f"threshold is {threshold:.3f}: {passed} passed" in line
    result = json.loads(shell("predict model new.csv --precision 0.9 -o x.csv --json").out)
    assert result == {"output": "x.csv", "rows": 50, "passed": passed, "threshold": threshold}
    assert "so 0 passed" in shell("predict model new.csv --precision 1").err
    assert "Add --precision" in shell("predict model new.csv").err


def test_predict_and_evaluate_hold_the_scores_of_few_rows_at_once(model, monkeypatch):
    extras, sizes, predict = workflows.Extras(2, 1, 0.9), [], Model.predict
    whole = workflows.prediction_columns(model, TEXTS, extras)
    monkeypatch.setattr("termwise.classify.model._MOST_SCORES", 60)
    monkeypatch.setattr(
        Model, "predict", lambda self, texts: sizes.append(texts.n_rows) or predict(self, texts)
    )
    assert workflows.prediction_columns(model, TEXTS, extras) == whole
    termwise.assess.evaluate(model, TEXTS, LABELS)
    assert max(sizes) < 30 and sum(sizes) == 300


def test_predict_and_explain_import_nothing_slow_that_they_do_not_need(model):
    program = "import sys; from termwise.cli.main import main; main(); print(*sys.modules)"
    arguments = "predict model new.csv -o out.csv --precision 0.9 --reasons 2 --top 2"
    done = subprocess.run([sys.executable, "-c", program, *arguments.split()], capture_output=True)
    slow = {"sklearn", "pandas", "scipy.stats", "scipy.optimize", "numba", "narwhals", "rich"}
    assert len(read("out.csv")) == 50
    assert not slow & set(done.stdout.decode().split())
    done = subprocess.run(
        [sys.executable, "-c", program, "explain", "model", "w1"], capture_output=True
    )
    assert b"(intercept)" in done.stdout
    assert slow & set(done.stdout.decode().split()) == {"rich"}
