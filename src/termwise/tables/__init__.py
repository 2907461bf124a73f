"""How users' files are read, and results written. `docs/files.md` gives the rules."""

from termwise.errors import InputError
from termwise.tables.rows import Rows, read_all, read_labelled, read_rows
from termwise.tables.source import Source
from termwise.tables.writers.formats import open_writer

__all__ = ["InputError", "Rows", "Source", "open_writer", "read_all", "read_labelled", "read_rows"]
