"""`termwise predict`."""

from __future__ import annotations

import sys
from argparse import Namespace
from typing import TYPE_CHECKING

from termwise.cli import arguments, inputs, outputs, printing, startup

if TYPE_CHECKING:
    from termwise.workflows.predicting import Routed

SUMMARY = "add a prediction and a confidence to every row"
EXAMPLES = ["reviews.termwise new.csv -o routed.xlsx --precision 0.95 --reasons 3"]


def add_arguments(command: arguments.Arguments) -> None:
    arguments.add_model(command)
    arguments.add_row_output(command)
    command.add("--top", "K", "also give runners-up, to K", type=int, default=1)
    command.add("--reasons", "N", "list N deciding terms", type=int, default=0)
    command.add("--precision", "0.95", "add a needs_review column", type=float)
    arguments.add_scheduler(command)
    arguments.add_data(command)


def run(options: Namespace) -> None:
    from termwise.workflows.loading import load_model
    from termwise.workflows.predicting import Extras, route

    startup.keep_pyarrow_from_importing_pandas()
    file, output = outputs.file(options), outputs.rows_target(options)
    extras = Extras(options.top, options.reasons, options.precision)
    model = load_model(options.model)
    routed = route(model, inputs.source_for(model, options), output, extras, options.scheduler)
    if options.json and file:
        printing.as_json({"output": file, **routed._asdict()})
    else:
        print(_closing_line(routed, options.precision), file=sys.stderr)


def _closing_line(routed: Routed, precision: float | None) -> str:
    done = f"Predicted {routed.rows:,} row{'s' if routed.rows != 1 else ''}."
    if routed.passed is None:
        return f"{done} Add --precision 0.95 to see which can pass without review."
    if routed.threshold is None:
        return f"{done} No threshold reaches a precision of {precision:g}, so 0 passed."
    return (
        f"{done} For a precision of {precision:g} the threshold is {routed.threshold:.3f}: "
        f"{routed.passed:,} passed ({routed.passed / max(routed.rows, 1):.1%}), "
        f"{routed.rows - routed.passed:,} to review."
    )
