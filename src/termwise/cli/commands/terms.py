"""`termwise terms`."""

from __future__ import annotations

from argparse import Namespace
from collections.abc import Sequence
from dataclasses import asdict, astuple
from typing import TYPE_CHECKING

from termwise.cli import arguments, inputs, printing

if TYPE_CHECKING:
    from termwise.assess import TermRow

SUMMARY = "show each class's terms: frequency, spread and mean weight"
EXAMPLES = ["reviews.csv", "reviews.csv --term awkward --term sincere"]


def add_arguments(command: arguments.Arguments) -> None:
    command.repeatable("--term", "WORD", "show this one; repeatable")
    command.add("--top", "N", "terms a class (default: 10)", type=arguments.count, default=10)
    command.add("--scheme", "NAME", f"{arguments.SCHEME} (default: ci)", default="ci")
    arguments.add_data(command)
    arguments.add_terms(command)


def run(options: Namespace) -> None:
    from termwise import workflows

    source, vectorizer, scheme = inputs.source(options), inputs.vectorizer(options), options.scheme
    rows = workflows.terms(
        source, options.term or (), n=options.top, scheme=scheme, vectorizer=vectorizer
    )
    printing.show(options, {"terms": list(map(asdict, rows))}, lambda: _print(rows, scheme))


def _print(found: Sequence[TermRow], scheme: str) -> None:
    rows = [
        (label, term, f"{frequency:.4%}", f"{documents:.2%}", f"{tfidf:.3e}", f"{weight:.3e}")
        for label, term, frequency, documents, tfidf, weight in map(astuple, found)
    ]
    printing.table(f"Class|Term|>Frequency|>Documents|>Mean tf-idf|>Mean {scheme}", rows)
