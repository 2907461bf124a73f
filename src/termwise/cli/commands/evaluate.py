"""`termwise evaluate`."""

from __future__ import annotations

from argparse import Namespace
from dataclasses import asdict, astuple
from typing import TYPE_CHECKING

import termwise
from termwise.cli import arguments, inputs, outputs, printing
from termwise.cli.excerpts import excerpt
from termwise.errors import join_names

if TYPE_CHECKING:
    from termwise.assess import Changes, Evaluation
    from termwise.assess.baseline import Difference

SUMMARY = "score a classifier by class, and show what it confuses"
EXAMPLES = [
    "reviews.termwise test.csv --report report.html",
    "new.termwise test.csv --baseline old.termwise --changes changed.xlsx",
]

_MOVED_CLASSES, _ROWS_OF_A_KIND = 10, 5


def add_arguments(command: arguments.Arguments) -> None:
    arguments.add_model(command)
    command.add("--baseline", "OLD", "compare with this model, on the same rows")
    command.add("--changes", "FILE", "write the rows that it predicts otherwise")
    arguments.add_report(command)
    arguments.add_data(command)


def run(options: Namespace) -> None:
    from termwise import workflows

    outputs.check(options, options.report, options.changes)
    model = workflows.load_classifier(options.model)
    baseline = None if options.baseline is None else workflows.load_classifier(options.baseline)
    source = inputs.source_for(model.model_, options)
    result = workflows.evaluate(model, source, baseline=baseline, changes=options.changes)
    if options.report:
        against = "" if baseline is None else f" against {options.baseline}"
        title = f"{options.model}{against} on {', '.join(options.data[:3])}"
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
    if result.baseline:
        _print_changes(result.baseline, result.multilabel)


def _print_differences(heading: str, found: dict[str, Difference], title: str) -> None:
    rows = (
        (
            name,
            own.before,
            own.after,
            f"{own.difference:+.3f}",
            f"{own.low:+.3f} to {own.high:+.3f}",
        )
        for name, own in found.items()
    )
    printing.table(f"{heading}|>Baseline|>Model|>Change|>95% interval", rows, title)


def _print_changes(changes: Changes, multilabel: bool) -> None:
    """End with the verdict, since the last lines are those that stay on the screen."""
    from termwise.assess.baseline import BROKEN, FIXED, headline, moved_most, overall

    if changes.classes:
        title = f"F1 moved in {len(changes.classes):,} classes. The clearest:"
        _print_differences("Class", moved_most(changes, _MOVED_CLASSES), title)
    if changes.examples:
        kinds = (
            [own for own in changes.examples if own.change == kind] for kind in (BROKEN, FIXED)
        )
        rows = (
            (own.change, own.before, own.after, excerpt(own.text))
            for kind in kinds
            for own in kind[:_ROWS_OF_A_KIND]
        )
        printing.table("Change|Baseline|Model|Text", rows, "The surest changes:")
    _print_differences("Score", overall(changes, multilabel), "Against the baseline:")
    printing.line()
    if changes.duplicates_of_training:
        printing.line(
            "Rows that are, or nearly are, in the baseline's training data: "
            f"{changes.duplicates_of_training:,}."
        )
    printing.line(
        f"{headline(changes)} Rows fixed: {changes.fixed:,}, broken: {changes.broken:,}, "
        f"wrong in another way: {changes.still_wrong:,}."
    )
