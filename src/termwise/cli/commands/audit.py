"""`termwise audit`."""

from __future__ import annotations

from argparse import Namespace
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from termwise.cli import arguments, inputs, outputs, printing
from termwise.cli.excerpts import excerpt

if TYPE_CHECKING:
    import pyarrow as pa

    from termwise.workflows.auditing import Review

SUMMARY = "estimate how many labels are wrong, and list those rows"
EXAMPLES = ["reviews.csv -o suspects.xlsx"]

_SHOWN_ROWS = 20


def add_arguments(command: arguments.Arguments) -> None:
    command.add("-o --output", "FILE", "write the rows, for train --corrections")
    command.add("--top", "N", "list N rows (default: the estimate)", type=arguments.count)
    arguments.add_folds(command)
    arguments.add_data(command, with_groups=True)
    arguments.add_classifier(command)


def run(options: Namespace) -> None:
    from termwise.workflows.auditing import review

    outputs.check(options, outputs.file(options))
    source, model = inputs.source(options), inputs.classifier(options)
    output = outputs.file(options) if options.json else options.output
    done = review(source, output, model=model, n_folds=options.folds, top=options.top)
    if output != "-":
        result = {
            "rows": done.found.rows,
            "estimated_errors": done.found.estimated_errors,
            "suspects": done.suspects.to_pylist(),
            "conflicts": done.conflicts.to_pylist(),
        }
        limit = _SHOWN_ROWS if options.top is None else options.top
        printing.show(options, result, lambda: _print(done, limit, output))


def _audit_rows(table: pa.Table, limit: int, *columns: str) -> Iterator[list[Any]]:
    """Yield the first rows, each as its place in the files, the named columns and an excerpt."""
    names_files = len(table["file"].unique()) > 1
    for row in table[:limit].to_pylist():
        place = f"{row['file']}:{row['row']}" if names_files else str(row["row"])
        yield [place, *(row[name] for name in columns), excerpt(row["text"])]


def _print(done: Review, limit: int, file: str | None) -> None:
    """Print up to `limit` suspects, and as many sets of conflicting rows."""
    found, suspects, conflicts = done
    printing.line(
        f"An estimated {found.estimated_errors:,} of {found.rows:,} labels "
        f"({found.estimated_errors / found.rows:.1%}) are wrong."
    )
    if sum(own.chance_wrong for own in found.suspects) < len(suspects) / 2:
        printing.line("They are hard to find here: most of the listed labels are probably right.")
    if len(suspects) and limit:
        rows = _audit_rows(suspects, limit, "label", "suggested", "confidence")
        printing.table("Row|Label|Suggested|>Confidence|Text", rows, "The likeliest errors:")
    if len(conflicts):
        shown = sum(number <= limit for number in conflicts["conflict"].to_pylist()[: 10 * limit])
        rows = _audit_rows(conflicts, shown, "conflict", "label")
        title = f"{len(conflicts):,} rows share their text with a row that has another label:"
        printing.table("Row|>Conflict|Label|Text", rows, title)
    if file and (len(suspects) or len(conflicts)):
        printing.line()
        printing.line(f"Correct the labels in {file}, and give it to train as --corrections.")
