"""Results on the terminal. Users' text is never read as markup, and control characters are spelled."""

import json
import sys
from argparse import Namespace
from collections.abc import Callable, Iterable, Sequence
from typing import Any

from termwise.console import escaped_json, write_to_console
from termwise.errors import escape_controls

_PIPE_WIDTH = 200


def line(text: str = "") -> None:
    write_to_console(escape_controls(text) + "\n")


def as_json(result: Any) -> None:
    """Print UTF-8 JSON, with an escape for each character that a terminal would obey."""
    write_to_console(escaped_json(json.dumps(result, ensure_ascii=False, indent=2)) + "\n")


def show(options: Namespace, result: dict[str, Any], print_text: Callable[[], None]) -> None:
    """Print the result as JSON under --json, and otherwise for a person to read."""
    if options.json:
        as_json(result)
    else:
        print_text()


def _cell(value: Any) -> str:
    if isinstance(value, float):
        return f"{value:.3f}"
    if isinstance(value, int):
        return f"{value:,}"
    if isinstance(value, list):
        value = ", ".join(map(str, value))
    return "-" if value is None else escape_controls(str(value))


def table(headers: str, rows: Iterable[Sequence[Any]], title: str = "") -> None:
    """Print a table. Headers are separated by "|", and one that starts with ">" is over numbers."""
    from rich import box
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    grid = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, padding=(0, 1, 0, 0))
    for header in headers.split("|"):
        if header.startswith(">"):
            grid.add_column(Text(header[1:]), justify="right", no_wrap=True, overflow="fold")
        else:
            grid.add_column(Text(header), overflow="fold")
    for row in rows:
        grid.add_row(*(Text(_cell(value)) for value in row))
    # Styles would be captured as escape sequences, which an old Windows console prints as they are.
    console = Console(width=None if sys.stdout.isatty() else _PIPE_WIDTH, color_system=None)
    with console.capture() as captured:
        console.print(grid)
    if title:
        line()
        line(title)
    write_to_console("".join(f"{row.rstrip()}\n" for row in captured.get().splitlines()))


def rows_written(options: Namespace, counts: dict[str, int], summary: str) -> None:
    """Say what went to the output file. If the rows went to standard output, say nothing."""
    if options.output not in (None, "-"):
        text = f"{summary.format(**counts)}. Wrote {options.output}."
        show(options, {"output": options.output, **counts}, lambda: line(text))
