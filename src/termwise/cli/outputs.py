"""The files that commands write."""

import os
from argparse import Namespace

from termwise.errors import InputError

_INPUT_OPTIONS = "data", "right", "model", "use", "test", "baseline", "corrections", "stop_words"


def check(options: Namespace, *outputs: str | None) -> None:
    """Refuse, before any long work, an output that cannot be written or is one of the inputs."""
    from termwise.tables.source import as_paths
    from termwise.tables.writers.atomic import check_output

    inputs = [
        path for name in _INPUT_OPTIONS for path in as_paths(getattr(options, name, None) or ())
    ]
    paths = [output for output in outputs if output is not None]
    for path in paths:
        check_output(path, inputs)
    if len({os.path.realpath(path) for path in paths}) < len(paths):
        raise InputError("Two outputs would go to one file: give each a name of its own.")


def file(options: Namespace) -> str | None:
    """Return the file that rows go to, or None for standard output."""
    return None if options.output == "-" else options.output


def rows_target(options: Namespace) -> str | None:
    """Check the output, and return it as `open_writer` takes it: with --json, JSON Lines by default."""
    from termwise.tables.writers.formats import JSON_STREAM

    check(options, file(options))
    return JSON_STREAM if options.json and not file(options) else file(options)


def write_page(path: str, page: str) -> None:
    from termwise.tables.writers.atomic import atomic_output

    with atomic_output(path) as temporary:
        temporary.write_text(page, "utf-8")
