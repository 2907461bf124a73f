"""`termwise match`."""

from argparse import Namespace
from dataclasses import replace

from termwise.cli import arguments, inputs, outputs, printing

SUMMARY = "give each name or title its best match in another list"
EXAMPLES = [
    "orders.csv products.csv -o matched.csv",
    "leads.xlsx customers.csv --text company --right-text name --threshold 0.6",
]


def add_arguments(command: arguments.Arguments) -> None:
    command.add("data", "LEFT", "the rows to look up: a file, a folder or -")
    command.add("right", "RIGHT", "the rows to choose from")
    arguments.add_row_output(command)
    threshold = "give no match unless its score, from 0 to 1, is higher (default: 0)"
    command.add("--threshold", "SCORE", threshold, type=float, default=0.0)
    arguments.add_reading(command.group("reading LEFT and RIGHT"), with_labels=False)
    group = command.group("reading RIGHT, where it differs")
    group.repeatable("--right-text", "COLUMN", "a text column; repeatable")
    group.add("--right-encoding", "NAME", "its encoding")
    group.add("--right-format", "NAME", "its format, for which --format does not count")
    group.add("--right-sheet", "NAME", "the sheet of its workbook")


def run(options: Namespace) -> None:
    from termwise import workflows

    left = inputs.source(options)
    own = inputs.given(options, ["right_text", "right_encoding", "right_sheet"])
    changes = {name.removeprefix("right_"): value for name, value in own.items()}
    right = replace(left, paths=options.right, format=options.right_format, **changes)
    counts = workflows.match(left, right, outputs.rows_target(options), options.threshold)
    printing.rows_written(options, counts, "Matched {matched:,} of {rows:,} rows")
