"""Training data as parts that are worked on apart, with results merged by addition.

Training is written once against `Shards`. In memory there is one shard; `termwise.dask` has many.
"""

from collections.abc import Callable
from typing import Any, Protocol


def added(left: Any, right: Any) -> Any:
    """Add two results; plain tuples add item by item. Neither argument is changed."""
    if type(left) is tuple:
        return tuple(added(ours, theirs) for ours, theirs in zip(left, right, strict=True))
    return left + right


class Shards(Protocol):
    def map(self, function: Callable[..., Any], *shared: Any) -> "Shards":
        """Return the shards `function(shard, *shared)`."""

    def total(self, function: Callable[..., Any], *shared: Any) -> Any:
        """Return the sum of `function(shard, *shared)` over the shards, in their order."""


class InMemory:
    """A single shard, which algorithms that need all rows at once may take as `only`."""

    def __init__(self, only: Any) -> None:
        self.only = only

    def map(self, function: Callable[..., Any], *shared: Any) -> "InMemory":
        return InMemory(function(self.only, *shared))

    def total(self, function: Callable[..., Any], *shared: Any) -> Any:
        return function(self.only, *shared)
