"""The one error that bad input raises, and how users' text is quoted in messages."""

import os
import re
import shlex
from collections.abc import Sequence

CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


class InputError(ValueError):
    """Bad data, options or files. The message is one line, with the cause and the remedy.

    Any other `ValueError` that starts inside termwise is a bug.

    Parameters
    ----------
    message : str
        Characters that a terminal would obey are spelled out, since messages quote users' text.

    Examples
    --------
    >>> from termwise.tables import InputError, Source
    >>> try:
    ...     Source("reviews.csv", label_sep="")
    ... except InputError as error:
    ...     print(error)
    --label-sep is empty: give what separates labels, such as ";".
    """

    def __init__(self, message: str) -> None:
        super().__init__(escape_controls(message))


class OptionsNeeded(InputError):
    """Input that other options would probably read. The command line shows the whole command.

    >>> print(OptionsNeeded("There is no such column.", ["--text", "review"]))
    There is no such column. Try: --text review
    """

    def __init__(self, cause: str, options: Sequence[str] = ()) -> None:
        super().__init__(f"{cause} Try: {shell_line(options)}" if options else cause)
        self.cause, self.options = cause, list(options)


def shell_line(words: Sequence[str]) -> str:
    """Join words so that they can be pasted into this system's shell."""
    if os.name == "nt":
        return " ".join(f'"{word}"' if re.search(r"[ |&<>^;,'#]", word) else word for word in words)
    return " ".join('"\'"' if word == "'" else shlex.quote(word) for word in words)


def escape_controls(text: str, keep: str = "") -> str:
    """Spell out the characters that a terminal would obey, except those in `keep`."""
    return CONTROL.sub(lambda hit: hit[0] if hit[0] in keep else ascii(hit[0])[1:-1], text)


def join_names(names: Sequence[str], last: str = "and") -> str:
    """Join names as a sentence does, and keep the sentence short.

    >>> join_names(["id", "review", "stars"])
    'id, review and stars'
    """
    shown = [name if len(name) <= 40 else name[:37] + "..." for name in names[:20]]
    if len(names) > len(shown):
        shown.append(f"{len(names) - len(shown):,} more")
    return f"{', '.join(shown[:-1])} {last} {shown[-1]}" if len(shown) > 1 else "".join(shown)
