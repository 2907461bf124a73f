"""`termwise explain`."""

from __future__ import annotations

from argparse import Namespace
from dataclasses import asdict
from typing import TYPE_CHECKING

from termwise.cli import arguments, printing

if TYPE_CHECKING:
    from termwise.classify.explanation import Explanation

SUMMARY = "show the terms that decided one prediction"
EXAMPLES = ['reviews.termwise "Slow to start, but worth it"']


def add_arguments(command: arguments.Arguments) -> None:
    arguments.add_model(command)
    command.add("texts", "TEXT", "one for each of the model's columns", nargs="+")
    command.add("--label", "LABEL", "the class to explain (default: predicted)")
    command.add("--against", "LABEL", "its rival (default: the runner-up)")
    command.add("--top", "N", "terms to show (default: 12)", type=arguments.count, default=12)


def run(options: Namespace) -> None:
    from termwise.classify.explanation import explain
    from termwise.workflows.loading import load_model

    model = load_model(options.model)
    by_spelling = {str(label): label for label in model.classes.tolist()}
    label, against = (by_spelling.get(given, given) for given in (options.label, options.against))
    row = options.texts[0] if len(options.texts) == 1 else options.texts
    found = explain(model, row, label, against)
    printing.show(options, asdict(found), lambda: _print(found, options.top))


def _print(found: Explanation, limit: int) -> None:
    rival = "" if found.against is None else f" rather than {found.against}"
    printing.line(f"{found.label}{rival}: score {found.score:+.3f}")
    strongest = sorted(found.contributions, key=lambda item: -abs(item[1]))
    rows = sorted(strongest[:limit], key=lambda item: -item[1])
    if rest := strongest[limit:]:
        rows.append((f"({len(rest):,} other terms)", sum(value for _, value in rest)))
    rows.append(("(intercept)", found.intercept))
    printing.table("Term|>Contribution", ((term, f"{value:+.3f}") for term, value in rows))
