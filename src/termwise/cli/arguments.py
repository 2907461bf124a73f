"""The commands' arguments and help. Only the standard library is imported, so help is instant."""

import argparse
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


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"{self.prog}: {message}. See {self.prog} --help.\n")


def ngram_range(text: str) -> tuple[int, int]:
    """Read "2-4", or "2" for 1 to 2."""
    shortest, _, longest = text.replace(",", "-").rpartition("-")
    return int(shortest or 1), int(longest)


def count(text: str) -> int:
    if int(text) < 0:
        raise ValueError(text)
    return int(text)


def _data(parser: Any, labelled: bool = True, groups: bool = False) -> None:
    parser.add_argument(
        "data", nargs="+", metavar="DATA", help="files, folders, or - for standard input"
    )
    add = parser.add_argument_group("reading DATA").add_argument
    add(
        "--text",
        action="append",
        metavar="COLUMN",
        help="a text column; repeatable (default: text)",
    )
    if labelled:
        add("--label", metavar="COLUMN", help="the label column (default: label)")
        add("--label-sep", metavar="SEP", help="what separates several labels in one cell")
    if groups:
        add("--group", metavar="COLUMN", help="rows that share its value stay in one fold")
    add("--encoding", metavar="NAME", help="such as gb18030, cp1252 or utf-16 (default: utf-8)")
    add("--decode-error", metavar="HOW", help="strict (default), replace or ignore")
    add("--format", metavar="NAME", help="csv, tsv, jsonl, parquet, xlsx, lines or fasttext")
    add("--delimiter", metavar="CHAR", help="what separates fields, if it cannot be told")
    add("--sheet", metavar="NAME", help="the sheet of a workbook")


def _terms(parser: Any) -> Any:
    add = parser.add_argument_group("terms").add_argument
    add("--ngrams", dest="ngram_range", type=ngram_range, metavar="1-2", help="lengths of n-grams")
    add(
        "--stop-words",
        metavar="LANGUAGE",
        help="drop a language's stop words, such as english or zh",
    )
    add("--stem", dest="stem_language", metavar="LANGUAGE", help="reduce words to their stems")
    add("--segmenter", choices=["auto", "chinese", "bigrams"], help="for scripts without spaces")
    add(
        "--user-word", dest="user_words", action="append", metavar="WORD", help="add a Chinese word"
    )
    add("--min-df", type=int, metavar="N", help="drop terms in fewer than N documents")
    add("--max-features", type=int, metavar="N", help="keep the N commonest terms")
    return add


def _classifier(parser: Any, several: bool = False) -> None:
    _terms(parser)(
        "--char-ngrams",
        dest="char_ngram_range",
        type=ngram_range,
        metavar="3-5",
        help="lengths of character n-grams",
    )
    add = parser.add_argument_group("learning").add_argument
    if several:
        add(
            "--scheme",
            dest="schemes",
            action="append",
            metavar="NAME",
            help=f"{_SCHEME}; repeatable",
        )
        add(
            "--learner",
            dest="learners",
            action="append",
            metavar="NAME",
            help=f"{_LEARNER}; repeatable",
        )
    else:
        add("--scheme", metavar="NAME", help=f"{_SCHEME} (default: auto)")
        add("--learner", metavar="NAME", help=f"{_LEARNER} (default: svm)")
    add("--seed", dest="random_state", type=count, metavar="N", help="seeds the folds (default: 0)")


def build_parser() -> argparse.ArgumentParser:
    def examples(*names: str) -> str:
        lines = [
            f"  termwise {name} {line}".rstrip()
            for name in names
            for line in _EXAMPLES[name][: None if len(names) == 1 else 1]
        ]
        return "\n".join(["examples:", *lines])

    raw = argparse.RawDescriptionHelpFormatter
    top = _Parser(
        prog="termwise",
        description="Turn text into features and classify it.",
        epilog=examples("train", "evaluate", "predict"),
        formatter_class=raw,
    )
    top.add_argument("--version", action="version", version=f"termwise {termwise.__version__}")
    commands = top.add_subparsers(dest="command", metavar="COMMAND", required=True)

    def command(name: str, summary: str, model: bool = False) -> Any:
        parser = commands.add_parser(
            name, help=summary, description=summary, epilog=examples(name), formatter_class=raw
        )
        if model:
            parser.add_argument("model", metavar="MODEL", help="a file from termwise train")
        parser.add_argument("--json", action="store_true", help="print the result as JSON")
        parser.add_argument("--traceback", action="store_true", help="show where an error arose")
        return parser

    cluster = {"metavar": "ADDRESS", "help": "work on this Dask cluster"}
    report = {"metavar": "FILE", "help": "also write an HTML page"}
    folds = {"dest": "n_folds", "type": int, "default": 5, "metavar": "N", "help": "default: 5"}

    parser = command("train", "fit a classifier, save it, and print a held-out score")
    parser.add_argument("-o", "--output", required=True, metavar="MODEL", help="the file to write")
    parser.add_argument("--stream", action="store_true", help="use bounded memory, and the disk")
    parser.add_argument("--scheduler", **cluster)
    _data(parser, groups=True)
    _classifier(parser)

    parser = command("predict", "add a prediction and a confidence to every row", model=True)
    parser.add_argument(
        "-o", "--output", metavar="FILE", help=".csv, .tsv, .jsonl, .parquet or .xlsx"
    )
    parser.add_argument(
        "--top", type=int, default=1, metavar="K", help="also give runners-up, to K"
    )
    parser.add_argument("--reasons", type=int, default=0, metavar="N", help="list N deciding terms")
    parser.add_argument("--precision", type=float, metavar="0.95", help="add a needs_review column")
    parser.add_argument("--scheduler", **cluster)
    _data(parser)

    parser = command(
        "evaluate", "score a classifier by class, and show what it confuses", model=True
    )
    parser.add_argument("--report", **report)
    _data(parser)

    parser = command("compare", "try schemes and learners side by side")
    parser.add_argument("--test", nargs="+", metavar="DATA", help="score on this, not on folds")
    parser.add_argument("--folds", **folds)
    parser.add_argument("--report", **report)
    _data(parser, groups=True)
    _classifier(parser, several=True)

    parser = command("audit", "list rows whose label is probably wrong, and conflicting labels")
    parser.add_argument(
        "-o", "--output", metavar="FILE", help="write suspects and conflicts as a table"
    )
    parser.add_argument(
        "--top", type=count, metavar="N", help="how many (default: 20 shown, or all)"
    )
    parser.add_argument("--folds", **folds)
    _data(parser, groups=True)
    _classifier(parser)

    parser = command("terms", "show each class's terms: frequency, spread and mean weight")
    parser.add_argument("--term", action="append", metavar="WORD", help="show this one; repeatable")
    parser.add_argument(
        "--top", type=count, default=10, metavar="N", help="terms a class (default: 10)"
    )
    parser.add_argument("--scheme", default="ci", metavar="NAME", help=f"{_SCHEME} (default: ci)")
    _data(parser)
    _terms(parser)

    parser = command("explain", "show the terms that decided one prediction", model=True)
    parser.add_argument(
        "texts", nargs="+", metavar="TEXT", help="one for each of the model's columns"
    )
    parser.add_argument(
        "--label", metavar="LABEL", help="the class to explain (default: predicted)"
    )
    parser.add_argument("--against", metavar="LABEL", help="its rival (default: the runner-up)")
    parser.add_argument(
        "--top", type=count, default=12, metavar="N", help="terms to show (default: 12)"
    )

    parser = command("vectorize", "write the matrix and its feature names, for other tools")
    parser.add_argument("-o", "--output", required=True, metavar="FILE", help=".npz or .svm")
    parser.add_argument("--scheme", metavar="NAME", help=f"counts, or {_SCHEME} (default: tfidf)")
    parser.add_argument("--save", metavar="FILE", help="save the fitted vectorizer")
    parser.add_argument("--use", metavar="FILE", help="use a saved one, to get the same columns")
    _data(parser)
    _terms(parser)("--analyzer", choices=["word", "char", "char_wb"], help="default: word")

    command("warmup", "compile the kernels now, as when building a container image")
    return top
