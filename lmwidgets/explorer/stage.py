"""A plot that fills its tab, with numbers beside it; and the marks on it that are dragged, or travel."""

from __future__ import annotations

from collections.abc import Sequence

from lmwidgets.explorer import ui
from lmwidgets.explorer.context import Context
from lmwidgets.explorer.wire import pack_highlights
from lmwidgets.plots.scene import Mark
from lmwidgets.plots.scenes.adjusted_for import slopes_to_show

NEEDS_A_KERNEL = "Dragging needs a running notebook."
_MOST_IN_A_MENU = 200


def stage(plot: ui.Node, *beside: ui.Children) -> ui.Node:
    return ui.box("stage", plot, ui.box("aside", *beside, key="aside"), key="stage")


def in_motion(
    plot: ui.Node, marks: Sequence[Mark] = (), pose: str | None = None, grips: ui.Node | None = None
) -> ui.Node:
    """`marks` go over a single panel, which is drawn only once however they change.

    Where a screen has a new `pose`, all marks travel there from where they were.
    """
    [figure] = plot["figures"]
    figure = figure | {"moving": pack_highlights(None, list(marks)), "pose": pose}
    return plot | {"figures": [figure | {"grips": grips} if grips else figure]}


def handle(number: int, x: float, y: float) -> ui.Node:
    return {"number": number, "x": float(x), "y": float(y)}


def grips(drag: str, handles: Sequence[ui.Node], choose: str | None = None, least_rise: float = 0.0) -> ui.Node:
    """The action `drag` gets a handle's number and its new place. With `choose`, any row can become a handle.

    `least_rise` is for a handle that snaps, which an arrow key must take all the way to the next place.
    """
    return {"drag": drag, "choose": choose, "handles": list(handles), "leastRise": least_rise}


def chosen_slope(context: Context) -> tuple[int | None, ui.Node | None]:
    """The column whose slope is shown, if the model has any, and the menu that changes it."""
    names = context.fit.design.names
    columns = {names[column]: column for column in slopes_to_show(context.fit)[:_MOST_IN_A_MENU]}
    if not columns:
        return None, None
    name, menu = context.pick("slope shown", "Slope to show", list(columns), next(iter(columns)), "slope of")
    return columns[name], menu
