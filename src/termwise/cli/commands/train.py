"""`termwise train`."""

from __future__ import annotations

from argparse import Namespace
from typing import TYPE_CHECKING

from termwise.cli import arguments, inputs, printing

if TYPE_CHECKING:
    from termwise import TextClassifier

SUMMARY = "fit a classifier, save it, and print a held-out score"
EXAMPLES = [
    "reviews.csv -o reviews.termwise",
    "tickets.xlsx --text subject --text body --label queue -o tickets.termwise",
    "huge.jsonl.gz --stream -o huge.termwise",
]


def add_arguments(command: arguments.Arguments) -> None:
    command.add("-o --output", "MODEL", "the file to write", required=True)
    command.flag("--stream", "use bounded memory, and the disk")
    arguments.add_scheduler(command)
    arguments.add_data(command, with_groups=True)
    arguments.add_classifier(command)


def run(options: Namespace) -> None:
    from termwise import workflows

    model, path = inputs.classifier(options), options.output
    model = workflows.train(
        inputs.source(options), path, model, stream=options.stream, scheduler=options.scheduler
    )
    result = {"model": path, "classes": model.classes_.tolist(), "held_out": model.held_out_}
    printing.show(options, result, lambda: _print(model, path))


def _print(model: TextClassifier, path: str) -> None:
    printing.line(f"Saved a classifier of {len(model.classes_):,} classes to {path}.")
    if model.held_out_["rows"]:
        scores = "Held-out accuracy {accuracy:.3f}, macro-F1 {macro_f1:.3f}, on {rows:,} rows."
        printing.line(scores.format_map(model.held_out_))
    else:
        printing.line("There were too few different texts to hold any out, so there is no score.")
