"""A module for each command, with its `SUMMARY`, `EXAMPLES`, `add_arguments` and `run`.

All are imported to build the help, so each imports what is slow to load inside `run`.
"""
