"""`termwise dedupe`."""

from argparse import Namespace

from termwise.cli import arguments, inputs, outputs, printing

SUMMARY = "number the groups of rows that are copies or near-copies"
EXAMPLES = ["tickets.csv -o grouped.csv", "articles.jsonl -o grouped.jsonl --threshold 0.9"]


def add_arguments(command: arguments.Arguments) -> None:
    arguments.add_row_output(command)
    threshold = "the least similarity of a near-copy, up to 1 (default: 0.8)"
    command.add("--threshold", "SCORE", threshold, type=float, default=0.8)
    arguments.add_data(command, with_labels=False)


def run(options: Namespace) -> None:
    from termwise import workflows

    source, output = inputs.source(options), outputs.rows_target(options)
    counts = workflows.dedupe(source, output, options.threshold)
    printing.rows_written(options, counts, "{duplicates:,} of {rows:,} rows repeat an earlier one")
