"""`termwise search`."""

from __future__ import annotations

from argparse import Namespace
from collections.abc import Sequence
from dataclasses import asdict
from typing import TYPE_CHECKING

import termwise
from termwise.cli import arguments, inputs, printing

if TYPE_CHECKING:
    from termwise.workflows import Hit

SUMMARY = "show the rows that best answer a query"
EXAMPLES = ['tickets.csv "parcel never arrived"', "tickets.csv 退款 --top 3 --json"]

_SHOWN_CHARACTERS = 120
_SCHEMES = "bm25", "tfidf"


def add_arguments(command: arguments.Arguments) -> None:
    arguments.add_data(command, with_labels=False)
    command.add("query", "QUERY", "the words to look for, as one argument")
    command.add("--top", "N", "how many rows (default: 10)", type=arguments.positive, default=10)
    command.add("--scheme", None, "default: bm25", choices=_SCHEMES, default="bm25")
    arguments.add_terms(command)


def run(options: Namespace) -> None:
    from termwise import workflows

    index = inputs.configured(termwise.TextIndex(), options)
    hits = workflows.search(inputs.source(options), options.query, options.top, index)
    printing.show(options, {"hits": list(map(asdict, hits))}, lambda: _print(hits, options.data))


def _shortened(text: str) -> str:
    text = " ".join(text.split())
    return text if len(text) <= _SHOWN_CHARACTERS else text[: _SHOWN_CHARACTERS - 1] + "…"


def _print(hits: Sequence[Hit], data: list[str]) -> None:
    if not hits:
        printing.line("No row shares a term with the query.")
        return
    rows = [(hit.row, hit.score, hit.terms, _shortened(hit.text)) for hit in hits]
    if {hit.file for hit in hits} == {*data} and len(data) == 1:
        printing.table(">Row|>Score|Terms|Text", rows)
    else:
        named = [(hit.file, *row) for hit, row in zip(hits, rows, strict=True)]
        printing.table("File|>Row|>Score|Terms|Text", named)
