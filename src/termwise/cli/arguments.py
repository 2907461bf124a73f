"""The arguments that several commands share."""

import argparse
from typing import Any

SCHEME = "a weighting: tfidf, ci, ci-scaled, entropy, nb-ratio, bm25 and more"
_LEARNER = "svm, logistic, nb or complement-nb"
_SEGMENTERS = "auto", "chinese", "bigrams"


class Arguments:
    """A command's arguments, or a titled group of them in its help."""

    def __init__(self, container: argparse._ActionsContainer) -> None:
        self._container = container

    def add(self, names: str, metavar: str | None, help: str, **settings: Any) -> None:
        """Add an argument that takes a value. Several names are separated by spaces."""
        self._container.add_argument(*names.split(), metavar=metavar, help=help, **settings)

    def repeatable(self, name: str, metavar: str, help: str, dest: str | None = None) -> None:
        self.add(name, metavar, help, action="append", dest=dest)

    def flag(self, name: str, help: str, default: bool | None = False) -> None:
        self._container.add_argument(name, action="store_true", default=default, help=help)

    def prints_rows_by_default(self) -> None:
        """Say that rows go to standard output without `-o`, so that no progress bar cuts into them."""
        self._container.set_defaults(prints_rows=True)

    def group(self, title: str) -> "Arguments":
        return Arguments(self._container.add_argument_group(title))


def ngram_range(text: str) -> tuple[int, int]:
    """Read "2-4", or "2" for 1 to 2."""
    shortest, _, longest = text.replace(",", "-").rpartition("-")
    return int(shortest or 1), int(longest)


def char_ngram_range(text: str) -> tuple[int, int] | str:
    return text if text == "none" else ngram_range(text)


def alpha(text: str) -> float | str:
    return text if text == "auto" else float(text)


def count(text: str) -> int:
    """Read an integer from 0. On a ValueError, argparse reports an "invalid count value"."""
    if int(text) < 0:
        raise ValueError(text)
    return int(text)


def positive(text: str) -> int:
    """Read an integer from 1."""
    if int(text) < 1:
        raise ValueError(text)
    return int(text)


def add_data(command: Arguments, with_groups: bool = False, with_labels: bool = True) -> None:
    """Add DATA, and an option for each field of `tables.Source`."""
    command.add("data", "DATA", "files, folders, or - for standard input", nargs="+")
    add_reading(command.group("reading DATA"), with_groups, with_labels)


def add_reading(group: Arguments, with_groups: bool = False, with_labels: bool = True) -> None:
    group.repeatable("--text", "COLUMN", "a text column; repeatable (default: text)")
    if with_labels:
        labels = (
            "the label column (default: label); repeat it for a column of 0 and 1 for each label"
        )
        group.repeatable("--label", "COLUMN", labels)
        group.add("--label-sep", "SEP", "what separates several labels in one cell")
        group.flag("--exact-labels", "take labels as written: Billing is not billing", default=None)
    if with_groups:
        group.add("--group", "COLUMN", "rows that share its value stay in one fold")
    group.add("--encoding", "NAME", "such as gb18030, cp1252 or utf-16 (default: utf-8)")
    group.add("--decode-error", "HOW", "strict (default), replace or ignore")
    group.add("--format", "NAME", "csv, tsv, jsonl, json, parquet, xlsx, ods, lines or fasttext")
    group.flag(
        "--no-header", "the first row is data, and columns are named 1, 2, ...", default=None
    )
    group.add("--delimiter", "SEP", "what separates fields, if it cannot be told")
    group.add("--quotechar", "CHAR", 'what quotes a field, or none (default: ")')
    group.add("--escapechar", "CHAR", "what makes the next character plain, such as a backslash")
    group.add("--sheet", "NAME", "the sheet of a workbook")
    group.add("--member", "NAME", "the file in a zip archive, or the key in a JSON object")


def add_terms(command: Arguments) -> Arguments:
    """Add the options for a vectorizer, each stored under its parameter's name."""
    group = command.group("terms")
    group.add("--ngrams", "1-2", "lengths of n-grams", dest="ngram_range", type=ngram_range)
    group.add("--stop-words", "LIST", "a language, such as english or zh, or a file of words")
    group.add("--stem", "LANGUAGE", "reduce words to their stems", dest="stem_language")
    group.add("--segmenter", None, "for scripts without spaces", choices=_SEGMENTERS)
    group.repeatable("--user-word", "WORD", "add a Chinese word", dest="user_words")
    group.add("--min-df", "N", "drop terms in fewer than N documents", type=int)
    group.add("--max-features", "N", "keep the N commonest terms", type=int)
    return group


def add_classifier(command: Arguments, to_compare: bool = False) -> None:
    """Add the options for a `TextClassifier`, each stored under its parameter's name."""
    terms, group = add_terms(command), command.group("learning")
    lengths = "lengths of character n-grams, or none (the default with --ngrams or --stop-words)"
    terms.add("--char-ngrams", "3-5", lengths, dest="char_ngram_range", type=char_ngram_range)
    if to_compare:
        group.repeatable("--scheme", "NAME", f"{SCHEME}; repeatable", dest="schemes")
        group.repeatable("--learner", "NAME", f"{_LEARNER}; repeatable", dest="learners")
    else:
        group.add("--scheme", "NAME", f"{SCHEME} (default: auto)")
        group.add("--learner", "NAME", f"{_LEARNER} (default: svm)")
    group.add("--alpha", "A", "naive Bayes's smoothing (default: auto, the best)", type=alpha)
    group.add("--encoder", "NAME", "also use a sentence encoder: a name on the hub, or a folder")
    group.add("--seed", "N", "seeds the folds (default: 0)", dest="random_state", type=count)


def add_row_output(command: Arguments) -> None:
    command.add("-o --output", "FILE", ".csv, .tsv, .jsonl, .parquet or .xlsx")
    command.prints_rows_by_default()


def add_model(command: Arguments) -> None:
    command.add("model", "MODEL", "a file from termwise train")


def add_scheduler(command: Arguments) -> None:
    command.add("--scheduler", "ADDRESS", "work on this Dask cluster")


def add_report(command: Arguments) -> None:
    command.add("--report", "FILE", "also write an HTML page")


def add_folds(command: Arguments) -> None:
    command.add("--folds", "N", "default: 5", type=int, default=5)
