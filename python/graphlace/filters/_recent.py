"""A small cache for what a filter works out for each interval."""

from collections.abc import Callable
from typing import Any, Generic, TypeVar

Key = TypeVar("Key")
Value = TypeVar("Value")

_CAPACITY = 16


class Recent(Generic[Key, Value]):
    """Unlike `functools.lru_cache` on a method, it lives and dies with its owner, and pickles."""

    def __init__(self) -> None:
        self._items: dict[Key, Value] = {}

    def get(self, key: Key, compute: Callable[[Key], Value]) -> Value:
        items = self._items
        if key not in items:
            items = self._items = ({} if len(items) >= _CAPACITY else items) | {key: compute(key)}
        return items[key]

    def __reduce__(self) -> tuple[Any, ...]:
        return Recent, ()
