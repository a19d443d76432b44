"""What the public plotting functions share."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any, TypeVar

from lmwidgets import limits
from lmwidgets.errors import ModelError
from lmwidgets.plots.scene import Scene

if TYPE_CHECKING:
    from matplotlib.figure import Figure

T = TypeVar("T")

Names = str | Iterable[str] | None


def figure(scene: Scene, ax: Any) -> Figure:
    from lmwidgets.plots.paper import draw

    at_most([0] * max(panel.lines_of_text for panel in scene.panels), limits.LINES_IN_A_FIGURE, "lines", "fewer")
    return draw(scene, ax)


def listed(names: str | Iterable[str]) -> list[str]:
    return [names] if isinstance(names, str) else list(names)


def at_most(items: Sequence[T], limit: int, what: str, choose: str) -> Sequence[T]:
    if len(items) > limit:
        raise ModelError(f"The figure would have {len(items):,} {what}, above the limit of {limit}. Choose {choose}.")
    return items


def panels(items: Sequence[T], option: str) -> Sequence[T]:
    return at_most(items, limits.PANELS_IN_A_FIGURE, "panels", f"some with {option}=")
