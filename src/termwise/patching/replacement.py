"""One replaced function of scikit-learn: how it is swapped in and out, and how its calls are logged."""

import logging
from collections.abc import Callable
from functools import wraps
from inspect import isfunction
from types import CellType
from typing import Any, NamedTuple

log = logging.getLogger("termwise.patching")


class Unsupported(Exception):
    """Hands a call to scikit-learn's code. The reason goes to the log.

    It must be raised before any of the user's callables is run. If an iterator has been read from,
    `arguments` must be given, to take the place of the call's own.
    """

    def __init__(self, reason: str, *arguments: Any) -> None:
        self.reason, self.arguments = reason, arguments


class Replacement(NamedTuple):
    """A method of a class, or a function of a module, and what is tried in its place."""

    owner: Any
    name: str
    function: Callable[..., Any]
    """It takes the original, and then the original's arguments under their own names."""

    def exists(self) -> bool:
        return self.name in vars(self.owner)

    def install(self, refusal: str | None = None) -> Callable[[], None]:
        """Swap it in, and return what swaps it out. With a `refusal`, every call is handed back."""
        original = vars(self.owner)[self.name]
        if isinstance(self.owner, type):
            setattr(self.owner, self.name, self._dispatcher(original, refusal))
            return lambda: setattr(self.owner, self.name, original)
        # Whoever has imported a function holds the wrapper that validates its parameters. So the
        # swap is made inside that wrapper.
        inner = original.__wrapped__
        cell: CellType = next(own for own in original.__closure__ if own.cell_contents is inner)
        cell.cell_contents = self._dispatcher(inner, refusal)
        return lambda: setattr(cell, "cell_contents", inner)

    def _dispatcher(self, original: Callable[..., Any], refusal: str | None) -> Callable[..., Any]:
        function, label = self.function, original.__qualname__

        @wraps(original)
        def dispatch(*arguments: Any, **keywords: Any) -> Any:
            reason = refusal
            if reason is None:
                try:
                    result = function(original, *arguments, **keywords)
                except Unsupported as unsupported:
                    reason = unsupported.reason
                    if unsupported.arguments:
                        arguments, keywords = unsupported.arguments, {}
                else:
                    log.info("%s ran on termwise.", label)
                    return result
            log.info("%s runs scikit-learn's code: %s.", label, reason)
            return original(*arguments, **keywords)

        return dispatch


class Hooks:
    """The attributes of a class that a replacement would bypass, and that users may override."""

    def __init__(self, kind: type, *names: str) -> None:
        self._own = {name: getattr(kind, name, None) for name in names}
        for name, value in self._own.items():
            # One that another module has already assigned to the class is an override too.
            if isfunction(value) and not value.__module__.startswith("sklearn."):
                self._own[name] = None

    def refuse_overrides(self, estimator: Any) -> None:
        kind, attributes = type(estimator), vars(estimator)
        for name, own in self._own.items():
            if getattr(kind, name, None) is not own or name in attributes:
                raise Unsupported(f"{kind.__name__} overrides {name}")
