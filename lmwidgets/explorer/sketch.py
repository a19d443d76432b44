"""What has been dragged in a demonstration. It is on screen and nowhere else: in no model, history or stored file."""

from __future__ import annotations

from dataclasses import dataclass, fields, replace
from typing import Any

from lmwidgets.explorer.state import ModelKey, State
from lmwidgets.stats.what_if import Move


@dataclass(frozen=True)
class MovedPoint:
    """It stays while the predictors change, so that a class can see which models it sways."""

    move: Move
    subject: tuple[int, str, str | None, str | None]  # the table, the outcome, the family and the column along x


@dataclass(frozen=True)
class HandLine:
    model: ModelKey
    column: int | None
    heights: tuple[float, ...]  # at its handles


@dataclass(frozen=True)
class Sketched(State):
    """The store writes only the fields of a plain State."""

    point: MovedPoint | None = None
    line: HandLine | None = None


def sketched(state: State, **changes: Any) -> Sketched:
    if not isinstance(state, Sketched):
        state = Sketched(**{field.name: getattr(state, field.name) for field in fields(state)})
    return replace(state, **changes)
