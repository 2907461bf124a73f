"""A text, short enough for a cell of a printed table."""

_WIDTH = 110
"""In columns of a terminal, where a Chinese character takes two."""


def excerpt(text: str) -> str:
    """Return the start of a text, on one line."""
    from rich.cells import cell_len, set_cell_size

    line = " ".join(text[: 4 * _WIDTH].split())
    return line if cell_len(line) <= _WIDTH else set_cell_size(line, _WIDTH) + "…"
