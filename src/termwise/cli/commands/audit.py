"""`termwise audit`."""

from __future__ import annotations

from argparse import Namespace
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from termwise.cli import arguments, inputs, outputs, printing

if TYPE_CHECKING:
    import pyarrow as pa

SUMMARY = "list rows whose label is probably wrong, and conflicting labels"
EXAMPLES = ["reviews.csv -o suspects.xlsx"]

_EXCERPT_LENGTH = 110


def add_arguments(command: arguments.Arguments) -> None:
    command.add("-o --output", "FILE", "write suspects and conflicts as a table")
    command.add("--top", "N", "how many (default: 20 shown, or all)", type=arguments.count)
    arguments.add_folds(command)
    arguments.add_data(command, with_groups=True)
    arguments.add_classifier(command)


def run(options: Namespace) -> None:
    from termwise import workflows
    from termwise.tables import open_writer
    from termwise.workflows.analysing import review_table

    file = outputs.file(options)
    outputs.check(options, file)
    source, model = inputs.source(options), inputs.classifier(options)
    suspects, conflicts = workflows.audit(source, model=model, n_folds=options.folds)
    top = suspects[: options.top]
    prints_rows = options.output == "-" and not options.json
    if file or prints_rows:
        with open_writer(file) as writer:
            writer.write(review_table(top, conflicts))
    if not prints_rows:
        result = {"suspects": top.to_pylist(), "conflicts": conflicts.to_pylist()}
        limit = 20 if options.top is None else options.top
        printing.show(options, result, lambda: _print(suspects, conflicts, limit))


def _audit_rows(table: pa.Table, limit: int, *columns: str) -> Iterator[list[Any]]:
    """Yield the first rows, each as its place in the files, the named columns and an excerpt."""
    names_files = len(table["file"].unique()) > 1
    for row in table[:limit].to_pylist():
        place = f"{row['file']}:{row['row']}" if names_files else str(row["row"])
        text = " ".join(row["text"][: 4 * _EXCERPT_LENGTH].split())
        if len(text) > _EXCERPT_LENGTH:
            text = text[:_EXCERPT_LENGTH] + "…"
        yield [place, *(row[name] for name in columns), text]


def _print(suspects: pa.Table, conflicts: pa.Table, limit: int) -> None:
    """Print up to `limit` suspects, and as many sets of conflicting rows."""
    count = len(suspects)
    printing.line(
        f"{count:,} rows have a label that the other rows speak against. The likeliest errors:"
    )
    rows = _audit_rows(suspects, limit, "label", "suggested", "confidence")
    printing.table("Row|Label|Suggested|>Confidence|Text", rows)
    if len(conflicts):
        shown = sum(number <= limit for number in conflicts["conflict"].to_pylist()[: 10 * limit])
        rows = _audit_rows(conflicts, shown, "conflict", "label")
        title = f"{len(conflicts):,} rows share their text with a row that has another label:"
        printing.table("Row|>Conflict|Label|Text", rows, title)
