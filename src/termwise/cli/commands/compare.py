"""`termwise compare`."""

from __future__ import annotations

from argparse import Namespace
from collections.abc import Sequence
from dataclasses import asdict, replace
from typing import TYPE_CHECKING

import termwise
from termwise.cli import arguments, inputs, outputs, printing

if TYPE_CHECKING:
    from termwise.assess import Trial

SUMMARY = "try schemes and learners side by side"
EXAMPLES = ["reviews.csv", "train.csv --test test.csv --scheme tfidf --scheme ci --learner nb"]


def add_arguments(command: arguments.Arguments) -> None:
    command.add("--test", "DATA", "score on this, not on folds", nargs="+")
    arguments.add_folds(command)
    arguments.add_report(command)
    arguments.add_data(command, with_groups=True)
    arguments.add_classifier(command, to_compare=True)


def run(options: Namespace) -> None:
    from termwise import workflows

    outputs.check(options, options.report)
    source, model = inputs.source(options), inputs.classifier(options)
    test = replace(source, paths=options.test, group=None) if options.test else None
    repeated = inputs.given(options, ["schemes", "learners"])
    names = {option: ",".join(values).split(",") for option, values in repeated.items()}
    trials = workflows.compare(source, test, model=model, n_folds=options.folds, **names)
    if options.report:
        title = f"Schemes and learners on {', '.join(options.data[:3])}"
        outputs.write_page(options.report, termwise.report.comparison_page(trials, title))
    printing.show(options, {"trials": list(map(asdict, trials))}, lambda: _print(trials))


def _print(found: Sequence[Trial]) -> None:
    rows = [
        (
            own.scheme,
            own.learner,
            own.macro_f1,
            f"{own.low:.3f} to {own.high:.3f}",
            own.accuracy,
            own.seconds,
        )
        for own in found
    ]
    printing.table("Scheme|Learner|>Macro-F1|>95% interval|>Accuracy|>Seconds", rows)
