"""Actions that drag a point or a line in a demonstration. None of them changes the model."""

from __future__ import annotations

from dataclasses import replace

from lmwidgets.errors import ModelError
from lmwidgets.explorer.actions.registry import action
from lmwidgets.explorer.context import Context
from lmwidgets.explorer.least_squares import by_hand
from lmwidgets.explorer.state import HandLine, State
from lmwidgets.explorer.views.demonstrations import what_if


@action
def choose_point(context: Context, position: int) -> State:
    """One point is moved at a time, so any other goes back."""
    if (move := what_if.current_move(context)) and move.position == position:
        return context.state
    return replace(context.state, point=what_if.point_for(context, what_if.plot_of(context).stay(position)))


@action
def drag_point(context: Context, position: int, x: float, y: float) -> State:
    return replace(context.state, point=what_if.point_for(context, what_if.plot_of(context).move_to(position, x, y)))


@action
def put_back(context: Context) -> State:
    return replace(context.state, point=None)


@action
def drag_line(context: Context, handle: int, x: float, y: float) -> State:
    """A handle only goes up and down."""
    plot = by_hand.plot_of(context)
    heights = plot.lines.heights(by_hand.line_shown(context), plot.handles).tolist()
    if not 0 <= handle < len(heights):
        raise ModelError("The line no longer has that handle.")
    heights[handle] = float(y)
    line = HandLine(context.state.model, plot.lines.column, tuple(heights))
    return replace(context.state, line=line).with_setting("squares", "yours")


@action
def flatten_line(context: Context) -> State:
    return replace(context.state, line=None).with_setting("squares", "yours")
