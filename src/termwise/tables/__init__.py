"""How users' files are read, and results written. `docs/files.md` gives the rules."""

from termwise.errors import InputError, visible
from termwise.tables.rows import Rows, read_all, read_labelled, read_rows
from termwise.tables.source import Source
from termwise.tables.writers.atomic import check_output, replacing
from termwise.tables.writers.formats import Writer, open_writer

__all__ = [
    "InputError",
    "Rows",
    "Source",
    "Writer",
    "check_output",
    "open_writer",
    "read_all",
    "read_labelled",
    "read_rows",
    "replacing",
    "visible",
]
