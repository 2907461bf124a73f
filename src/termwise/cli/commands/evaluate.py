"""`termwise evaluate`."""

from __future__ import annotations

from argparse import Namespace
from dataclasses import asdict, astuple
from typing import TYPE_CHECKING

import termwise
from termwise.cli import arguments, inputs, outputs, printing
from termwise.errors import join_names

if TYPE_CHECKING:
    from termwise.assess import Evaluation

SUMMARY = "score a classifier by class, and show what it confuses"
EXAMPLES = ["reviews.termwise test.csv --report report.html"]


def add_arguments(command: arguments.Arguments) -> None:
    arguments.add_model(command)
    arguments.add_report(command)
    arguments.add_data(command)


def run(options: Namespace) -> None:
    from termwise import workflows

    outputs.check(options, options.report)
    result = workflows.evaluate(*inputs.model_and_source(options))
    if options.report:
        title = f"{options.model} on {', '.join(options.data[:3])}"
        outputs.write_page(options.report, termwise.report.evaluation_page(result, title))
    printing.show(options, asdict(result), lambda: _print(result))


def _print(result: Evaluation) -> None:
    scores = ((label, *astuple(score)) for label, score in result.classes.items())
    printing.table("Class|>Precision|>Recall|>F1|>Rows", scores)
    printing.line()
    printing.line(
        f"Accuracy {result.accuracy:.3f}, macro-F1 {result.macro_f1:.3f}, "
        f"micro-F1 {result.micro_f1:.3f}, on {result.rows:,} rows."
    )
    printing.line(
        f"Duplicates: {result.duplicates_of_training:,} rows are, or nearly are, in the training "
        f"data, and {result.duplicates_within:,} repeat another row here."
    )
    if result.unseen_labels:
        printing.line(
            f"Labels that the model never saw, and so misses: {join_names(result.unseen_labels)}."
        )
    if result.confusions:
        pairs = map(astuple, result.confusions)
        printing.table("Label|Predicted|>Rows|Terms behind it", pairs, "Most confused:")
    rules = map(astuple, result.routing)
    printing.table(
        ">Wanted|>Confidence from|>Coverage|>Precision", rules, "Coverage against precision:"
    )
