"""Leaving an estimator as it was when a call fails, or is interrupted, half way."""

from collections.abc import Callable
from functools import wraps
from typing import Any, TypeVar, cast

Method = TypeVar("Method", bound=Callable[..., Any])


def all_or_nothing(method: Method) -> Method:
    """Put the object's attributes back if the method raises anything, KeyboardInterrupt included.

    Nothing is copied, so the method must assign new values, and never change the old ones in place.
    """

    @wraps(method)
    def guarded(self: Any, *arguments: Any, **keywords: Any) -> Any:
        before = vars(self).copy()
        try:
            return method(self, *arguments, **keywords)
        except BaseException:
            self.__dict__ = before  # One step, which a second Ctrl-C cannot split.
            raise

    return cast(Method, guarded)
