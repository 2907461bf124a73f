"""Results on the terminal. Users' text is never read as markup, and control characters are spelled."""

import json
import sys
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import astuple
from typing import Any

import pyarrow as pa
from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from termwise.assess import Evaluation, TermRow, Trial
from termwise.classify.classifier import TextClassifier
from termwise.classify.explanation import Explanation
from termwise.errors import escape_controls, join_names
from termwise.tables.writers.text import escaped_json, write_to_console

_PIPE_WIDTH = 200
_EXCERPT_LENGTH = 110


def line(text: str = "") -> None:
    write_to_console(escape_controls(text) + "\n")


def as_json(result: Any) -> None:
    """Print UTF-8 JSON, with an escape for each character that a terminal would obey."""
    write_to_console(escaped_json(json.dumps(result, ensure_ascii=False, indent=2)) + "\n")


def _cell(value: Any) -> Text:
    if isinstance(value, float):
        return Text(f"{value:.3f}")
    if isinstance(value, int):
        return Text(f"{value:,}")
    if isinstance(value, list):
        value = ", ".join(map(str, value))
    return Text("-" if value is None else escape_controls(str(value)))


def _table(headers: str, rows: Iterable[Sequence[Any]], title: str = "") -> None:
    """Print a table. Headers are separated by "|", and one that starts with ">" is over numbers."""
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, padding=(0, 1, 0, 0))
    for header in headers.split("|"):
        if header.startswith(">"):
            table.add_column(Text(header[1:]), justify="right", no_wrap=True, overflow="fold")
        else:
            table.add_column(Text(header), overflow="fold")
    for row in rows:
        table.add_row(*map(_cell, row))
    console = Console(width=None if sys.stdout.isatty() else _PIPE_WIDTH)
    with console.capture() as captured:
        console.print(table)
    if title:
        line()
        line(title)
    write_to_console("".join(f"{row.rstrip()}\n" for row in captured.get().splitlines()))


def training(model: TextClassifier, path: str) -> None:
    line(f"Saved a classifier of {len(model.classes_):,} classes to {path}.")
    if model.held_out_["rows"]:
        scores = "Held-out accuracy {accuracy:.3f}, macro-F1 {macro_f1:.3f}, on {rows:,} rows."
        line(scores.format_map(model.held_out_))
    else:
        line("There were too few different texts to hold any out, so there is no score.")


def evaluation(result: Evaluation) -> None:
    scores = ((label, *astuple(score)) for label, score in result.classes.items())
    _table("Class|>Precision|>Recall|>F1|>Rows", scores)
    line()
    line(
        f"Accuracy {result.accuracy:.3f}, macro-F1 {result.macro_f1:.3f}, "
        f"micro-F1 {result.micro_f1:.3f}, on {result.rows:,} rows."
    )
    line(
        f"Duplicates: {result.duplicates_of_training:,} rows are, or nearly are, in the training "
        f"data, and {result.duplicates_within:,} repeat another row here."
    )
    if result.unseen_labels:
        line(f"Labels that the model never saw, and so misses: {join_names(result.unseen_labels)}.")
    if result.confusions:
        pairs = map(astuple, result.confusions)
        _table("Label|Predicted|>Rows|Terms behind it", pairs, "Most confused:")
    rules = map(astuple, result.routing)
    _table(">Wanted|>Confidence from|>Coverage|>Precision", rules, "Coverage against precision:")


def trials(found: Sequence[Trial]) -> None:
    rows = [
        (scheme, learner, macro_f1, f"{low:.3f} to {high:.3f}", accuracy, seconds)
        for scheme, learner, macro_f1, low, high, accuracy, seconds in map(astuple, found)
    ]
    _table("Scheme|Learner|>Macro-F1|>95% interval|>Accuracy|>Seconds", rows)


def _audit_rows(table: pa.Table, limit: int, *columns: str) -> Iterator[list[Any]]:
    """Yield the first rows, each as its place in the files, the named columns and an excerpt."""
    names_files = len(table["file"].unique()) > 1
    for row in table[:limit].to_pylist():
        place = f"{row['file']}:{row['row']}" if names_files else str(row["row"])
        text = " ".join(row["text"][: 4 * _EXCERPT_LENGTH].split())
        if len(text) > _EXCERPT_LENGTH:
            text = text[:_EXCERPT_LENGTH] + "…"
        yield [place, *(row[name] for name in columns), text]


def audit(suspects: pa.Table, conflicts: pa.Table, limit: int) -> None:
    """Print up to `limit` suspects, and as many sets of conflicting rows."""
    count = len(suspects)
    line(f"{count:,} rows have a label that the other rows speak against. The likeliest errors:")
    rows = _audit_rows(suspects, limit, "label", "suggested", "confidence")
    _table("Row|Label|Suggested|>Confidence|Text", rows)
    if len(conflicts):
        shown = sum(number <= limit for number in conflicts["conflict"].to_pylist()[: 10 * limit])
        rows = _audit_rows(conflicts, shown, "conflict", "label")
        title = f"{len(conflicts):,} rows share their text with a row that has another label:"
        _table("Row|>Conflict|Label|Text", rows, title)


def terms(found: Sequence[TermRow], scheme: str) -> None:
    rows = [
        (label, term, f"{frequency:.4%}", f"{documents:.2%}", f"{tfidf:.3e}", f"{weight:.3e}")
        for label, term, frequency, documents, tfidf, weight in map(astuple, found)
    ]
    _table(f"Class|Term|>Frequency|>Documents|>Mean tf-idf|>Mean {scheme}", rows)


def explanation(found: Explanation, limit: int) -> None:
    rival = "" if found.against is None else f" rather than {found.against}"
    line(f"{found.label}{rival}: score {found.score:+.3f}")
    strongest = sorted(found.contributions, key=lambda item: -abs(item[1]))
    rows = sorted(strongest[:limit], key=lambda item: -item[1])
    if rest := strongest[limit:]:
        rows.append((f"({len(rest):,} other terms)", sum(value for _, value in rest)))
    rows.append(("(intercept)", found.intercept))
    _table("Term|>Contribution", ((term, f"{value:+.3f}") for term, value in rows))
