"""Results that are kept for as long as their owner lives."""

from __future__ import annotations

from collections.abc import Callable, Hashable
from typing import Any, Generic, TypeVar

T = TypeVar("T")
_UNKNOWN = object()  # None may be a result


class Memo:
    """For an object that keeps small results by key. Like `memoized_property`, it takes no lock."""

    def once(self, key: Hashable, make: Callable[[], T]) -> T:
        results = self.__dict__.setdefault("_results", {})
        result = results.get(key, _UNKNOWN)
        return results.setdefault(key, make()) if result is _UNKNOWN else result


class memoized_property(Generic[T]):
    """A property that is computed on first use, with no lock.

    On Python 3.11, `functools.cached_property` holds one lock for the whole class while it computes. Background work
    pauses at checkpoints, so a click could wait on that lock for ever. Here two threads may both compute the value,
    and both get the one that was stored first.
    """

    def __init__(self, compute: Callable[[Any], T]) -> None:
        self._compute, self.__doc__ = compute, compute.__doc__

    def __set_name__(self, owner: type, name: str) -> None:
        self._name = name

    def __get__(self, instance: Any, owner: type | None = None) -> T:
        if instance is None:
            return self  # type: ignore[return-value]
        return instance.__dict__.setdefault(self._name, self._compute(instance))


def without_memos(owner: object) -> dict[str, Any]:
    """An object's attributes, without the results that it remembers."""
    return {
        name: value
        for name, value in vars(owner).items()
        if name != "_results" and not isinstance(getattr(type(owner), name, None), memoized_property)
    }
