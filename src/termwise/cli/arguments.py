"""The commands' arguments and help. Only the standard library is imported, so help is instant."""

import argparse
from collections.abc import Iterable
from typing import Any, NoReturn

import termwise

_EXAMPLES = {
    "train": [
        "reviews.csv -o reviews.termwise",
        "tickets.xlsx --text subject --text body --label queue -o tickets.termwise",
        "huge.jsonl.gz --stream -o huge.termwise",
    ],
    "predict": ["reviews.termwise new.csv -o routed.xlsx --precision 0.95 --reasons 3"],
    "evaluate": ["reviews.termwise test.csv --report report.html"],
    "compare": ["reviews.csv", "train.csv --test test.csv --scheme tfidf --scheme ci --learner nb"],
    "audit": ["reviews.csv -o suspects.xlsx"],
    "terms": ["reviews.csv", "reviews.csv --term awkward --term sincere"],
    "explain": ['reviews.termwise "Slow to start, but worth it"'],
    "vectorize": ["reviews.csv -o reviews.npz --ngrams 1-2 --min-df 2"],
    "warmup": [""],
}
_SCHEME = "a weighting: tfidf, ci, ci-scaled, entropy, nb-ratio, bm25 and more"
_LEARNER = "svm, logistic, nb or complement-nb"
_SEGMENTERS = "auto", "chinese", "bigrams"
_ANALYZERS = "word", "char", "char_wb"


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"{self.prog}: {message}. See {self.prog} --help.\n")


class _Arguments:
    """A command's arguments, or a titled group of them in its help."""

    def __init__(self, container: argparse._ActionsContainer) -> None:
        self._container = container

    def add(self, names: str, metavar: str | None, help: str, **settings: Any) -> None:
        """Add an argument that takes a value. Several names are separated by spaces."""
        self._container.add_argument(*names.split(), metavar=metavar, help=help, **settings)

    def repeatable(self, name: str, metavar: str, help: str, dest: str | None = None) -> None:
        self.add(name, metavar, help, action="append", dest=dest)

    def flag(self, name: str, help: str) -> None:
        self._container.add_argument(name, action="store_true", help=help)

    def group(self, title: str) -> "_Arguments":
        return _Arguments(self._container.add_argument_group(title))


def ngram_range(text: str) -> tuple[int, int]:
    """Read "2-4", or "2" for 1 to 2."""
    shortest, _, longest = text.replace(",", "-").rpartition("-")
    return int(shortest or 1), int(longest)


def count(text: str) -> int:
    """Read an integer from 0. On a ValueError, argparse reports an "invalid count value"."""
    if int(text) < 0:
        raise ValueError(text)
    return int(text)


def _add_data(command: _Arguments, with_groups: bool = False) -> None:
    """Add DATA, and an option for each field of `tables.Source`."""
    command.add("data", "DATA", "files, folders, or - for standard input", nargs="+")
    group = command.group("reading DATA")
    group.repeatable("--text", "COLUMN", "a text column; repeatable (default: text)")
    group.add("--label", "COLUMN", "the label column (default: label)")
    group.add("--label-sep", "SEP", "what separates several labels in one cell")
    if with_groups:
        group.add("--group", "COLUMN", "rows that share its value stay in one fold")
    group.add("--encoding", "NAME", "such as gb18030, cp1252 or utf-16 (default: utf-8)")
    group.add("--decode-error", "HOW", "strict (default), replace or ignore")
    group.add("--format", "NAME", "csv, tsv, jsonl, parquet, xlsx, lines or fasttext")
    group.add("--delimiter", "CHAR", "what separates fields, if it cannot be told")
    group.add("--sheet", "NAME", "the sheet of a workbook")


def _add_terms(command: _Arguments) -> _Arguments:
    """Add the options for a vectorizer, each stored under its parameter's name."""
    group = command.group("terms")
    group.add("--ngrams", "1-2", "lengths of n-grams", dest="ngram_range", type=ngram_range)
    group.add("--stop-words", "LANGUAGE", "drop a language's stop words, such as english or zh")
    group.add("--stem", "LANGUAGE", "reduce words to their stems", dest="stem_language")
    group.add("--segmenter", None, "for scripts without spaces", choices=_SEGMENTERS)
    group.repeatable("--user-word", "WORD", "add a Chinese word", dest="user_words")
    group.add("--min-df", "N", "drop terms in fewer than N documents", type=int)
    group.add("--max-features", "N", "keep the N commonest terms", type=int)
    return group


def _add_classifier(command: _Arguments, to_compare: bool = False) -> None:
    """Add the options for a `TextClassifier`, each stored under its parameter's name."""
    terms, group = _add_terms(command), command.group("learning")
    lengths = "lengths of character n-grams"
    terms.add("--char-ngrams", "3-5", lengths, dest="char_ngram_range", type=ngram_range)
    if to_compare:
        group.repeatable("--scheme", "NAME", f"{_SCHEME}; repeatable", dest="schemes")
        group.repeatable("--learner", "NAME", f"{_LEARNER}; repeatable", dest="learners")
    else:
        group.add("--scheme", "NAME", f"{_SCHEME} (default: auto)")
        group.add("--learner", "NAME", f"{_LEARNER} (default: svm)")
    group.add("--seed", "N", "seeds the folds (default: 0)", dest="random_state", type=count)


def _examples(pairs: Iterable[tuple[str, str]]) -> str:
    lines = [f"  termwise {command} {arguments}".rstrip() for command, arguments in pairs]
    return "\n".join(["examples:", *lines])


def build_parser() -> argparse.ArgumentParser:
    """Return the parser. It stores the command's name, a function of `commands`, as `command`."""
    top = _Parser(
        prog="termwise",
        description="Turn text into features and classify it.",
        epilog=_examples((name, _EXAMPLES[name][0]) for name in ("train", "evaluate", "predict")),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    top.add_argument("--version", action="version", version=f"termwise {termwise.__version__}")
    parsers = top.add_subparsers(dest="command", metavar="COMMAND", required=True)

    def add_command(name: str, summary: str) -> _Arguments:
        parser = parsers.add_parser(name, help=summary, formatter_class=top.formatter_class)
        parser.description = summary
        parser.epilog = _examples((name, arguments) for arguments in _EXAMPLES[name])
        command = _Arguments(parser)
        command.flag("--json", "print the result as JSON")
        command.flag("--traceback", "show where an error arose")
        return command

    model = "model", "MODEL", "a file from termwise train"
    scheduler = "--scheduler", "ADDRESS", "work on this Dask cluster"
    report = "--report", "FILE", "also write an HTML page"

    command = add_command("train", "fit a classifier, save it, and print a held-out score")
    command.add("-o --output", "MODEL", "the file to write", required=True)
    command.flag("--stream", "use bounded memory, and the disk")
    command.add(*scheduler)
    _add_data(command, with_groups=True)
    _add_classifier(command)

    command = add_command("predict", "add a prediction and a confidence to every row")
    command.add(*model)
    command.add("-o --output", "FILE", ".csv, .tsv, .jsonl, .parquet or .xlsx")
    command.add("--top", "K", "also give runners-up, to K", type=int, default=1)
    command.add("--reasons", "N", "list N deciding terms", type=int, default=0)
    command.add("--precision", "0.95", "add a needs_review column", type=float)
    command.add(*scheduler)
    _add_data(command)

    command = add_command("evaluate", "score a classifier by class, and show what it confuses")
    command.add(*model)
    command.add(*report)
    _add_data(command)

    command = add_command("compare", "try schemes and learners side by side")
    command.add("--test", "DATA", "score on this, not on folds", nargs="+")
    command.add("--folds", "N", "default: 5", type=int, default=5)
    command.add(*report)
    _add_data(command, with_groups=True)
    _add_classifier(command, to_compare=True)

    command = add_command(
        "audit", "list rows whose label is probably wrong, and conflicting labels"
    )
    command.add("-o --output", "FILE", "write suspects and conflicts as a table")
    command.add("--top", "N", "how many (default: 20 shown, or all)", type=count)
    command.add("--folds", "N", "default: 5", type=int, default=5)
    _add_data(command, with_groups=True)
    _add_classifier(command)

    command = add_command("terms", "show each class's terms: frequency, spread and mean weight")
    command.repeatable("--term", "WORD", "show this one; repeatable")
    command.add("--top", "N", "terms a class (default: 10)", type=count, default=10)
    command.add("--scheme", "NAME", f"{_SCHEME} (default: ci)", default="ci")
    _add_data(command)
    _add_terms(command)

    command = add_command("explain", "show the terms that decided one prediction")
    command.add(*model)
    command.add("texts", "TEXT", "one for each of the model's columns", nargs="+")
    command.add("--label", "LABEL", "the class to explain (default: predicted)")
    command.add("--against", "LABEL", "its rival (default: the runner-up)")
    command.add("--top", "N", "terms to show (default: 12)", type=count, default=12)

    command = add_command("vectorize", "write the matrix and its feature names, for other tools")
    command.add("-o --output", "FILE", ".npz or .svm", required=True)
    command.add("--scheme", "NAME", f"counts, or {_SCHEME} (default: tfidf)")
    command.add("--save", "FILE", "save the fitted vectorizer")
    command.add("--use", "FILE", "use a saved one, to get the same columns")
    _add_data(command)
    _add_terms(command).add("--analyzer", None, "default: word", choices=_ANALYZERS)

    add_command("warmup", "compile the kernels now, as when building a container image")
    return top
