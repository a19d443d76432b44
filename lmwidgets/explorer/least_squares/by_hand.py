"""Least squares by hand: drag a line, let it settle, and split the total sum of squares."""

from __future__ import annotations

import numpy as np

from lmwidgets.explorer import stage, ui
from lmwidgets.explorer.context import Context
from lmwidgets.explorer.figures import backdrop, figures, unkept
from lmwidgets.explorer.settings import SQUARES
from lmwidgets.least_squares.by_hand import TrialLine
from lmwidgets.plots.scene import Color, Dots, Mark
from lmwidgets.plots.scenes.by_hand import COLORS, ByHand, Split, sum_bars
from lmwidgets.wording import fixed, number

_TITLE = "Least squares by hand"
_LONGEST_BAR = 1.5  # times the flat line's sum; a worse line runs off the end


def plot_of(context: Context) -> ByHand:
    column = stage.chosen_slope(context)[0]
    return context.now(("by hand", column), lambda: ByHand(context.fit, column))


def own_line(context: Context) -> TrialLine:
    """As the user left it. It starts flat."""
    plot, line = plot_of(context), context.state.line
    if line and (line.model, line.column) == (context.state.model, plot.lines.column):
        return plot.lines.through(plot.handles, np.array(line.heights))
    return plot.lines.flat


def line_shown(context: Context) -> TrialLine:
    return plot_of(context).lines.best if context.choice("squares") == "least" else own_line(context)


def by_hand(context: Context) -> ui.Node:
    step = context.choice("squares")
    steps = ui.switch("Squares", SQUARES, step, ["set", "squares"])
    if step in ("total", "split"):
        return ui.card(_TITLE, _split(context, step), controls=[steps])
    return ui.card(_TITLE, _line(context, step), controls=[stage.chosen_slope(context)[1], steps])


def _line(context: Context, step: str) -> ui.Node:
    plot, line, is_saved = plot_of(context), line_shown(context), context.layout.is_saved
    lines, heights = plot.lines, plot.lines.heights(line, plot.handles)
    points = backdrop(context, ("squares", lines.column), lambda: plot.scene([plot.squares.panel()]))
    handles = [stage.handle(at, *place) for at, place in enumerate(zip(plot.handles, heights, strict=True))]
    knobs: list[Mark] = (
        [] if is_saved else [Dots(plot.handles, heights, "ink", 8), Dots(plot.handles, heights, "fit", 6)]
    )
    grips = None if is_saved else stage.grips("drag_line", handles)
    pose = "least" if step == "least" else "flat" if line == lines.flat else None
    picture = stage.in_motion(points, [*plot.marks(line), *knobs], pose, grips)

    own, least = lines.sum_of_squares(line), lines.sum_of_squares(lines.best)
    bars: dict[str, list[tuple[float, Color]]] = {
        "This line": [(least, COLORS["residual"]), (own - least, "alert")],
        "Least": [(least, COLORS["residual"])],
    }
    longest = _LONGEST_BAR * lines.sum_of_squares(lines.flat)
    rows = [["Sum of squares", number(own), number(least)]]
    is_settled = step == "least"  # until then, the answer is not given away
    if lines.column is not None:
        rows.append(["Slope", number(line.slope), number(lines.best.slope) if is_settled else "?"])
    if lines.has_intercept:
        best = number(lines.intercept(lines.best)) if is_settled else "?"
        rows.append(["The line at 0" if plot.has_others else "Intercept", number(lines.intercept(line)), best])
    if is_settled:
        words = "No other line has a smaller sum. Drag a handle to try one."
    else:
        words = "Drag a handle, or use the arrow keys, to shrink the squares."
    again = ui.button("Start again", ["flatten_line"], off="the line is flat" if line == lines.flat else "")
    return stage.stage(
        picture,
        ui.note(stage.NEEDS_A_KERNEL if is_saved else words, "notice"),
        _bars(bars, longest, pose),
        ui.table("Your line", ["", "This line", "Least"], rows),
        ui.note(f"This line's sum is {fixed(100 * (own / least - 1), 1)}% above the least.")
        if own > least > 0
        else None,
        None if is_saved else ui.box("wrap", again),
    )


def _split(context: Context, step: str) -> ui.Node:
    split = context.now(("split",), lambda: Split(context.fit))
    points = figures(context, ("squares", "split"), lambda _: split.scene([split.squares.panel()]), "large")
    sums, is_split = split.sums, step == "split"
    picture = stage.in_motion(points, split.marks("model", "residual") if is_split else split.marks("total"), step)
    explained = sums["model"] if is_split else 0.0
    bars: dict[str, list[tuple[float, Color]]] = {
        "Total": [(sums["total"], COLORS["total"])],
        "Split": [(explained, COLORS["model"]), (sums["residual"] if is_split else 0.0, COLORS["residual"])],
    }
    rows = [
        [part.capitalize(), number(total), f"{total / sums['total']:.1%}"]
        for part, total in sums.items()
        if is_split or part == "total"
    ]
    if is_split:
        words = "The line turns to the whole model's fit. The model's share of the total is R²."
    else:
        words = (
            f"With no predictor, the best guess for every row is {'the mean' if context.fit.formula.intercept else 0}."
        )
    table = ui.table("Sums of squares", ["", "Sum of squares", "Share"], rows)
    return stage.stage(picture, ui.note(words, "notice"), _bars(bars, sums["total"], step), table)


def _bars(bars: dict[str, list[tuple[float, Color]]], longest: float, pose: str | None) -> ui.Node:
    return stage.in_motion(unkept("sums", sum_bars(bars, longest)), pose=pose)
