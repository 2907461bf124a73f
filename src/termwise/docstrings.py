"""Numpydoc entries that are written in one docstring and borrowed by others."""

import inspect
import re
import textwrap
from collections.abc import Callable
from typing import TypeVar

Documented = TypeVar("Documented")

_ENTRY = re.compile(r"^(\*{0,2}(\w+) : .*(?:\n+ +.+)*)", re.MULTILINE)
_PLACEHOLDER = re.compile(r"^( *)\{([A-Za-z_][\w, ]*)\}$", re.MULTILINE)


def borrows_from(*sources: object) -> Callable[[Documented], Documented]:
    """Return a decorator that copies entries from the sources' docstrings into another.

    A line such as `{norm, use_idf}` is replaced by the entries of those names. An entry is a line
    `name : type` with the indented text below it, so parameters, attributes and named results can
    all be borrowed. If a name has several entries, the first one counts.

    The docstring is filled in at import, so `help()`, doctest and Sphinx all see the whole text.

    Parameters
    ----------
    *sources : class, function or module
        Where the entries are written.

    Examples
    --------
    >>> def fit(X):
    ...     '''Learn.
    ...
    ...     X : list of str
    ...         The texts.
    ...     '''
    >>> @borrows_from(fit)
    ... def transform(X):
    ...     '''{X}'''
    >>> print(transform.__doc__)
    X : list of str
        The texts.
    """
    text = "\n".join(inspect.getdoc(source) or "" for source in sources)
    entries = {name: entry for entry, name in reversed(_ENTRY.findall(text))}

    def expand(placeholder: re.Match[str]) -> str:
        indent, names = placeholder.groups()
        return textwrap.indent("\n".join(entries[name] for name in names.split(", ")), indent)

    def decorate(target: Documented) -> Documented:
        if target.__doc__:  # `python -OO` strips docstrings.
            target.__doc__ = _PLACEHOLDER.sub(expand, target.__doc__)
        return target

    return decorate
