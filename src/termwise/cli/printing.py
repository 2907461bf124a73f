"""Results on the terminal. Users' text is never read as markup, and control characters are spelled."""

import json
import sys
from collections.abc import Iterable, Sequence
from typing import Any

import pyarrow as pa
from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from termwise.assess import Evaluation, TermRow, Trial
from termwise.classify.explanation import Explanation
from termwise.errors import listing
from termwise.tables import visible
from termwise.tables.writers.text import escaped_json, write_to_console

_PIPE_WIDTH = 200
_EXCERPT = 110


def line(text: str = "") -> None:
    write_to_console(visible(text) + "\n")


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
    return Text("-" if value is None else visible(str(value)))


def _table(headers: str, rows: Iterable[Sequence[Any]], title: str = "") -> None:
    """Print a table. Headers are parted by "|"; one that starts with ">" is aligned right."""
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, padding=(0, 1, 0, 0))
    for header in headers.split("|"):
        is_number = header.startswith(">")
        justify: Any = "right" if is_number else "left"
        table.add_column(
            Text(header.lstrip(">")), justify=justify, no_wrap=is_number, overflow="fold"
        )
    for row in rows:
        table.add_row(*map(_cell, row))
    console = Console(width=None if sys.stdout.isatty() else _PIPE_WIDTH)
    with console.capture() as captured:
        console.print(table)
    if title:
        line()
        line(title)
    write_to_console("".join(f"{row.rstrip()}\n" for row in captured.get().splitlines()))


def training(result: dict[str, Any]) -> None:
    held = result["held_out"]
    line(f"Saved a classifier of {len(result['classes']):,} classes to {result['model']}.")
    if held["rows"]:
        line(
            "Held-out accuracy {accuracy:.3f}, macro-F1 {macro_f1:.3f}, on {rows:,} rows.".format(
                **held
            )
        )
    else:
        line("There were too few different texts to hold any out, so there is no score.")


def evaluation(result: Evaluation) -> None:
    scores = ((label, *vars(score).values()) for label, score in result.classes.items())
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
        line(f"Labels that the model never saw, and so misses: {listing(result.unseen_labels)}.")
    if result.confusions:
        pairs = (vars(pair).values() for pair in result.confusions)
        _table("Label|Predicted|>Rows|Terms behind it", map(list, pairs), "Most confused:")
    rules = (list(vars(rule).values()) for rule in result.routing)
    _table(">Wanted|>Confidence from|>Coverage|>Precision", rules, "Coverage against precision:")


def trials(found: Sequence[Trial]) -> None:
    rows = (
        (
            own.scheme,
            own.learner,
            own.macro_f1,
            f"{own.low:.3f} to {own.high:.3f}",
            own.accuracy,
            own.seconds,
        )
        for own in found
    )
    _table("Scheme|Learner|>Macro-F1|>95% interval|>Accuracy|>Seconds", rows)


def _places(table: pa.Table, limit: int, *columns: str) -> Iterable[list[Any]]:
    several_files = len(table["file"].unique()) > 1
    for row in table[:limit].to_pylist():
        place = f"{row['file']}:{row['row']}" if several_files else str(row["row"])
        text = " ".join(row["text"][: 4 * _EXCERPT].split())
        yield [
            place,
            *(row[name] for name in columns),
            text[:_EXCERPT] + "…" * (len(text) > _EXCERPT),
        ]


def audit(suspects: pa.Table, conflicts: pa.Table, limit: int) -> None:
    line(
        f"{len(suspects):,} rows have a label that the other rows speak against. The likeliest errors:"
    )
    _table(
        "Row|Label|Suggested|>Confidence|Text",
        _places(suspects, limit, "label", "suggested", "confidence"),
    )
    if len(conflicts):
        shown = sum(number <= limit for number in conflicts["conflict"].to_pylist()[: 10 * limit])
        title = f"{len(conflicts):,} rows share their text with a row that has another label:"
        _table("Row|>Conflict|Label|Text", _places(conflicts, shown, "conflict", "label"), title)


def terms(rows: Sequence[TermRow], scheme: str) -> None:
    cells = (
        (
            row.label,
            row.term,
            f"{row.frequency:.4%}",
            f"{row.document_frequency:.2%}",
            f"{row.mean_tfidf:.3e}",
            f"{row.mean_weight:.3e}",
        )
        for row in rows
    )
    _table(f"Class|Term|>Frequency|>Documents|>Mean tf-idf|>Mean {scheme}", cells)


def explanation(found: Explanation, limit: int) -> None:
    rival = "" if found.against is None else f" rather than {found.against}"
    line(f"{found.label}{rival}: score {found.score:+.3f}")
    strongest = sorted(found.contributions, key=lambda item: -abs(item[1]))
    rows = sorted(strongest[:limit], key=lambda item: -item[1])
    if rest := strongest[limit:]:
        rows.append((f"({len(rest):,} other terms)", sum(value for _, value in rest)))
    rows.append(("(intercept)", found.intercept))
    _table("Term|>Contribution", ((term, f"{value:+.3f}") for term, value in rows))
