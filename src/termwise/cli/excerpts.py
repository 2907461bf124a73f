"""A text, short enough for a cell of a printed table."""

_LENGTH = 110


def excerpt(text: str) -> str:
    """Return the start of a text, on one line."""
    line = " ".join(text[: 4 * _LENGTH].split())
    return line if len(line) <= _LENGTH else line[:_LENGTH] + "…"
