"""The forms in `tests/inputs`, through `termwise.tables` and through every command."""

import csv
import io
import json
import shlex
import shutil
from collections import Counter
from pathlib import Path

import pytest

import termwise
from tests.tables.reading import labelled

INPUTS = Path(__file__).parent.parent / "inputs"
NAMED = {"billing": 12, "delivery": 12}
SOME_BOTH = {("billing",): 9, ("delivery",): 9, ("billing", "delivery"): 6}
SCORES = dict.fromkeys(["0", "1", "0.25", "0.75", "0.333333", "0.666667"], 4)
LAYOUT = {"no_header", "delimiter", "quotechar", "escapechar"}
FORMS = {
    "headerless_label_tab_text": ({"no_header": True, "text": "2", "label": "1"}, NAMED),
    "headerless_text_tab_label.txt": (
        {"no_header": True, "text": "1", "label": "2"},
        {"0": 12, "1": 12},
    ),
    "headerless_quoted.csv": ({"no_header": True, "text": "3", "label": "1"}, {"1": 12, "2": 12}),
    "array.json": ({}, NAMED),
    "pandas_default_columns.json": ({}, NAMED),
    "zipped_csv.zip": ({}, NAMED),
    "tickets.ods": ({}, NAMED),
    "tickets.xls": ({}, NAMED),
    "multichar_separator.txt": ({"delimiter": "_!_"}, NAMED),
    "semicolon_single_quote.csv": ({"quotechar": "'"}, NAMED),
    "backslash_quotes.csv": ({"escapechar": "\\"}, NAMED),
    "one_column_per_label.csv": ({"label": ["billing", "delivery"]}, {**SOME_BOTH, (): 12}),
    "some_rows_have_no_label.jsonl": ({}, {**SOME_BOTH, (): 12}),
    "list_literal_labels.csv": ({}, SOME_BOTH),
    "joined_labels.csv": ({"label_sep": "#"}, SOME_BOTH),
    "label_case.csv": ({}, NAMED),
    "float_labels_train.csv": ({}, {"0.0": 12, "1.0": 12}),
    "float_labels_test.csv": ({}, {"0": 12, "1": 12}),
    "score_as_label.csv": ({}, SCORES),
    "hf_classlabel.parquet": ({}, NAMED),
}
"""For each file, the options that read it, and how many rows have each label or set of labels."""


def as_arguments(options):
    words = []
    for name, value in options.items():
        for own in value if isinstance(value, list) else [value]:
            words += ["--" + name.replace("_", "-"), own][: 1 if own is True else 2]
    return shlex.join(words)


def classes_of(counts):
    return sorted({own for key in counts for own in (key if isinstance(key, tuple) else [key])})


@pytest.fixture(autouse=True)
def inputs(tmp_path):
    shutil.copytree(INPUTS, tmp_path, dirs_exist_ok=True)


@pytest.fixture(scope="module")
def usual_model(tmp_path_factory):
    path = tmp_path_factory.mktemp("usual") / "model"
    termwise.workflows.train(termwise.tables.Source(INPUTS / "array.json"), path)
    return shlex.quote(str(path))


def test_every_file_is_listed():
    assert {path.name for path in INPUTS.iterdir()} == {*FORMS, "README.md"}


@pytest.mark.parametrize("name", FORMS)
def test_tables_reads_the_rows(name):
    options, counts = FORMS[name]
    rows = labelled(INPUTS / name, **options)
    assert (
        Counter(own if isinstance(own, str) else tuple(sorted(own)) for own in rows.labels)
        == counts
    )
    assert rows.texts[0][0].as_py().startswith("I was charged twice this month")


def test_quotes_come_out_as_they_were_meant():
    single = labelled(INPUTS / "semicolon_single_quote.csv", quotechar="'").texts[0]
    escaped = labelled(INPUTS / "backslash_quotes.csv", escapechar="\\").texts[0]
    assert single[0].as_py() == "I was charged twice this month; it's urgent"
    assert escaped[1].as_py() == 'My parcel has not arrived, and "soon" is no answer'


@pytest.mark.parametrize("name", FORMS)
def test_train_evaluate_and_predict_read_the_file(shell, name):
    options, counts = FORMS[name]
    data, classes = f"{name} {as_arguments(options)}", classes_of(counts)
    n_rows = sum(counts.values())
    assert shell(f"train {data} -o model --json").out["classes"] == classes
    # The model remembers its columns and how their labels are written, but not the file's layout.
    layout = as_arguments({key: options[key] for key in options.keys() & LAYOUT})
    for reading in (data, f"{name} {layout}"):
        result = shell(f"evaluate model {reading} --json").out
        assert (result["rows"], list(result["classes"])) == (n_rows, classes)
        assert result["micro_f1"] > 0.85
    predicted = list(csv.DictReader(io.StringIO(shell(f"predict model {name} {layout}").out)))
    assert len(predicted) == n_rows + (name == "float_labels_train.csv")


@pytest.mark.parametrize(
    "name", [*(name for name in FORMS if "headerless" in name), "one_column_per_label.csv"]
)
def test_the_other_commands_read_the_file(shell, name):
    options, counts = FORMS[name]
    data, classes = f"{name} {as_arguments(options)}", classes_of(counts)
    assert {row["label"] for row in shell(f"terms {data} --top 1 --json").out["terms"]} == {
        *classes
    }
    shell(f"vectorize {data} -o x.npz")
    assert json.loads(Path("x.features.json").read_text("utf-8"))["classes"] == classes
    assert (
        len(shell(f"compare {data} --scheme tfidf --learner nb --folds 2 --json").out["trials"])
        == 1
    )
    shell(f"audit {data} --learner nb --folds 2")


@pytest.mark.parametrize("name", [name for name in FORMS if FORMS[name][0]])
def test_every_command_names_the_option_that_a_file_needs(shell, usual_model, name):
    options, counts = FORMS[name]
    option = "--" + next(iter(options)).replace("_", "-")
    commands = [
        "train {} -o model",
        "audit {}",
        "terms {}",
        "compare {}",
        f"evaluate {usual_model} {{}}",
    ]
    if "label" not in option:
        commands += [f"predict {usual_model} {{}}", "vectorize {} -o x.npz"]
    for command in commands:
        (line,) = shell(command.format(name), status=1).err.splitlines()
        assert option in line
    if option != "--escapechar":
        suggested = shell(f"train {name} -o model --json", status=1).suggestion
        assert suggested == f"train {name} -o model --json {as_arguments(options)}".replace(
            shlex.quote("'"), '"\'"'
        )
        assert shell(suggested).out["classes"] == classes_of(counts)


@pytest.mark.parametrize("name", ["one_column_per_label.csv", "some_rows_have_no_label.jsonl"])
@pytest.mark.parametrize("how", ["", "--stream"])
def test_rows_with_none_of_the_labels_teach_that(shell, name, how):
    assert not shell(f"train {name} {as_arguments(FORMS[name][0])} {how} -o model").err
    texts = ["Good morning and thanks to the team", "My parcel has not arrived"]
    assert termwise.load("model").predict(texts) == [[], ["delivery"]]


def test_one_line_says_that_spellings_were_joined(shell):
    (line,) = shell("train label_case.csv -o model").err.splitlines()
    assert "Billing as billing and Delivery as delivery" in line
    assert len(shell("train label_case.csv --exact-labels -o model --json").out["classes"]) == 4
    assert shell("evaluate model label_case.csv --json").out["accuracy"] == 1


def test_one_line_says_that_the_labels_look_like_scores(shell):
    (line,) = shell("train score_as_label.csv -o model").err.splitlines()
    assert "looks like a score" in line


@pytest.mark.parametrize(("first", "second"), [("train", "test"), ("test", "train")])
def test_whole_floats_are_the_models_whole_numbers(shell, first, second):
    shell(f"train float_labels_{first}.csv -o model")
    assert shell(f"evaluate model float_labels_{second}.csv --json").out["accuracy"] == 1
