"""JSON values: writing them, and checking the types of those that are read."""

from __future__ import annotations

import json
from typing import Any, TypeVar

from lmwidgets.wording import clip

T = TypeVar("T")


class DamagedError(Exception):
    """A document is not as the format says. The message continues the words "It is damaged:"."""


def as_json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False, allow_nan=False)


def expect(kind: type[T], value: Any) -> T:
    if type(value) is not kind:
        raise DamagedError(f"{clip(json.dumps(value), 60)} stands where a {kind.__name__} belongs")
    return value


def texts(value: Any) -> tuple[str, ...]:
    return tuple(expect(str, item) for item in expect(list, value))


def number(value: Any) -> float:
    return float(value) if type(value) is int else expect(float, value)
