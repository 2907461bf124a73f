"""What `train` says, what it takes, and what the model remembers for the next command."""

import csv
import io
import json
import subprocess
import sys
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import termwise
from termwise.tables import batches
from tests.support import topics

TEXTS, LABELS = topics(90)
CLASSES = sorted(set(LABELS))


def write(name, *columns, header=None, delimiter=","):
    with open(name, "w", newline="", encoding="utf-8") as file:
        rows = [*([header.split()] if header else []), *zip(*columns, strict=True)]
        csv.writer(file, delimiter=delimiter).writerows(rows)


@pytest.fixture(autouse=True)
def data(shell):
    write("data.csv", TEXTS, LABELS, header="text label")


def accuracy(shell, line):
    result = shell(f"evaluate model {line} --json").out
    assert result["rows"] == len(TEXTS)
    return result["accuracy"]


def test_training_ends_with_what_was_chosen(shell):
    printed = shell("train data.csv -o model").out
    assert '"text": word 1-2-grams and character 3-4-grams, scheme entropy, learner svm.' in printed
    assert "Characters are off" not in printed


@pytest.mark.parametrize("option", ["--ngrams 1", "--stop-words english"])
def test_an_option_that_turns_characters_off_is_named_with_the_way_back(shell, option):
    printed = shell(f"train data.csv -o model {option}").out
    assert "no characters" in printed and f"off because of {option.split()[0]}." in printed
    assert "add --char-ngrams 3-5" in printed
    printed = shell(f"train data.csv -o model {option} --char-ngrams 3-5").out
    assert "character 3-5-grams" in printed and "off" not in printed


def test_characters_can_be_turned_off_alone(shell):
    (settings,) = shell("train data.csv -o model --char-ngrams none --json").out["settings"]
    assert (settings["ngram_range"], settings["char_ngram_range"]) == ([1, 2], None)


def test_a_column_that_was_left_out_is_named(shell):
    write("two.csv", [""] * 90, TEXTS, LABELS, header="note body label")
    printed = shell("train two.csv --text note --text body -o model").out
    assert '"note" is left out' in printed and '"body": word' in printed


def test_the_papers_set_up_is_the_librarys(shell):
    Path("en-stop.txt").write_text("\ufeffW1\r\n\r\nfood1\n", "utf-8")
    shell(
        "train data.csv -o model --scheme ci --learner nb --alpha 1 --ngrams 1 --stop-words en-stop.txt"
    )
    expected = termwise.TextClassifier(
        scheme="ci", learner="nb", alpha=1.0, ngram_range=(1, 1), stop_words=["food1", "w1"]
    )
    assert termwise.load("model").get_params() == expected.get_params()


def test_a_stop_list_that_cannot_be_read_is_not_taken_for_a_language(shell):
    assert "No such file" in shell("train data.csv -o model --stop-words en_stop.txt", 1).err
    Path("zh.txt").write_text("的\n", "gb18030")
    assert "UTF-8" in shell("train data.csv -o model --stop-words zh.txt", 1).err
    assert "overwritten" in shell("train data.csv -o zh.txt --stop-words zh.txt", 1).err


@pytest.mark.parametrize("n_each", [1, 2])
def test_a_row_or_two_for_each_of_77_classes_is_no_id(shell, n_each):
    labels = [f"intent_{number}" for number in range(77)] * n_each
    texts = [f"topic{row % 77} word{row}" for row in range(len(labels))]
    write("few.csv", texts, labels, header="text label")
    done = shell("train few.csv -o model --json")
    assert len(done.out["classes"]) == 77 and ("a label of its own" in done.err) == (n_each == 1)


def test_class_folders_are_arguments(shell):
    for number, (text, label) in enumerate(zip(TEXTS, LABELS, strict=True)):
        Path(label).mkdir(exist_ok=True)
        Path(label, f"{number}.txt").write_text(text)
    assert shell("train food/ money sport -o model --json").out["classes"] == CLASSES
    assert accuracy(shell, "food money sport") == 1
    assert shell("evaluate model food --json").out["rows"] == LABELS.count("food")


def test_the_suggested_command_replaces_a_mistyped_option(shell):
    write("odd.csv", range(90), TEXTS, LABELS, header="id review queue")
    suggested = shell("train --text=reveiw -o model --label nope -- odd.csv", 1).suggestion
    assert suggested == "train -o model --text review --label queue -- odd.csv"


def test_the_models_label_column_comes_first_then_the_usual_one(shell):
    write("both.csv", TEXTS, LABELS, ["other"] * 90, header="text queue label")
    shell("train both.csv --label queue -o model")
    assert accuracy(shell, "both.csv") == accuracy(shell, "data.csv") == 1
    assert accuracy(shell, "both.csv --label label") == 0


def test_a_model_from_columns_of_flags_reads_named_labels_too(shell):
    flags = [[int(label == own) for label in LABELS] for own in CLASSES]
    write("flags.csv", TEXTS, *flags, header="text food money sport")
    write("fast.txt", [f"__label__{a} {b}" for a, b in zip(LABELS, TEXTS, strict=True)])
    shell("train flags.csv --label food --label money --label sport -o model")
    assert {accuracy(shell, name) for name in ("flags.csv", "data.csv", "fast.txt")} == {1}


def test_a_pipe_gets_the_models_columns_and_separator(shell, monkeypatch):
    write("tags.csv", TEXTS, [f"{label};{label}2" for label in LABELS], header="body tags")
    shell("train tags.csv --text body --label tags --label-sep ';' -o model")
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(Path("tags.csv").read_bytes())))
    assert accuracy(shell, "-") == 1


def test_a_model_of_numbered_columns_reads_other_files_too(shell):
    write("bare.csv", LABELS, TEXTS)
    shell("train bare.csv --no-header --label 1 --text 2 -o model")
    write("swapped.csv", TEXTS, LABELS)
    write("named.csv", LABELS, TEXTS, header="queue body")
    write("lines.txt", TEXTS)
    shell(shell("predict model bare.csv -o out.csv", 1).suggestion)
    assert {accuracy(shell, own) for own in ("bare.csv --no-header", "data.csv", "out.csv")} == {1}
    assert "--no-header --text 1" in shell("predict model swapped.csv", 1).suggestion
    assert shell("predict model named.csv", 1).suggestion.endswith("named.csv --text body")
    lines = shell("predict model lines.txt --json").out.splitlines()
    assert [json.loads(line)["predicted"] for line in lines] == LABELS


def test_the_models_label_column_is_found_beside_the_usual_text_column(shell):
    write("old.csv", TEXTS, LABELS, header="body queue")
    write("new.csv", TEXTS, LABELS, header="text queue")
    shell("train old.csv --text body --label queue -o model")
    assert accuracy(shell, "new.csv") == 1


def test_damaged_notes_on_reading_are_refused(shell):
    model = termwise.TextClassifier().fit(TEXTS, LABELS)
    for notes in ([], {"label": 5}, {"label": [5]}, {"label_sep": 5}, {"paths": "other.csv"}):
        model.model_.notes["reading"] = notes
        termwise.save(model, "model")
        assert "notes on reading" in shell("evaluate model data.csv", 1).err


def test_a_model_without_notes_matches_spellings_and_keeps_its_numbers(shell):
    numbers = [CLASSES.index(label) for label in LABELS]
    termwise.save(termwise.TextClassifier().fit(TEXTS, numbers), "model")
    write("floats.csv", TEXTS, map(float, numbers), header="text label")
    features = {"info": {"features": {"label": {"names": CLASSES}}}}
    table = pa.table(
        {"text": TEXTS, "label": numbers}, metadata={"huggingface": json.dumps(features)}
    )
    pq.write_table(table, "named.parquet")
    assert accuracy(shell, "floats.csv") == accuracy(shell, "named.parquet") == 1


@pytest.mark.parametrize("how", ["", "--stream"])
def test_the_commonest_spelling_wins_though_another_comes_first(shell, monkeypatch, how):
    monkeypatch.setattr(batches, "BATCH_SIZE", 1_000)
    labels = [label.upper() if row < 30 else label for row, label in enumerate(LABELS)]
    write("mixed.csv", TEXTS, labels, header="text label")
    assert shell(f"train mixed.csv {how} -o model --json").out["classes"] == CLASSES
    assert accuracy(shell, "mixed.csv") == 1


@pytest.mark.parametrize(
    ("line", "also_unused"),
    [
        ("predict model data.csv", ["termwise.tables.readers.archive"]),
        ("explain model food1", ["termwise.tables.rows"]),
    ],
)
def test_a_quick_command_imports_only_what_it_uses(shell, line, also_unused):
    shell("train data.csv -o model")
    program = f"import sys, termwise.cli.main as m; m.main({line.split()}); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", program], encoding="utf-8").split()
    unused = ["python_calamine", "xlsxwriter", "pyarrow.parquet", "jinja2", "sklearn.datasets"]
    assert "termwise.persistence.container" in loaded
    assert not {*unused, *also_unused, "termwise.workflows.training"} & {*loaded}
