"""What the public plotting functions share."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any, TypeVar

from lmwidgets import limits
from lmwidgets.data.column import label_of
from lmwidgets.errors import ModelError
from lmwidgets.plots.scene import Scene

if TYPE_CHECKING:
    from matplotlib.figure import Figure

T = TypeVar("T")

Names = str | Iterable[str] | None


def figure(scene: Scene, ax: Any) -> Figure:
    from lmwidgets.plots.paper import draw

    if not scene.panels:
        raise ModelError("There is nothing to draw. Name at least one panel, or add a predictor to the model.")
    lines = max(len(panel.y.ticks or ()) if panel.lines_of_text else 0 for panel in scene.panels)
    at_most(range(lines), limits.LINES_IN_A_FIGURE, "lines", "a smaller model, or read the table")
    return draw(scene, ax)


def listed(names: str | Iterable[str]) -> list[str]:
    found = list(names) if isinstance(names, Iterable) and not isinstance(names, str) else [names]
    if not found:
        raise ModelError("The list of names is empty. Give at least one, or leave the option out.")
    return list(map(label_of, found))


def at_most(items: Sequence[T], limit: int, what: str, choose: str) -> Sequence[T]:
    if len(items) > limit:
        raise ModelError(f"The figure would have {len(items):,} {what}, above the limit of {limit}. Choose {choose}.")
    return items


def panels(items: Sequence[T], option: str) -> Sequence[T]:
    return at_most(items, limits.PANELS_IN_A_FIGURE, "panels", f"some with {option}=")
