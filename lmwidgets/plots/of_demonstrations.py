"""Still figures of the demonstrations that are dragged or stepped through in the explorer."""

from __future__ import annotations

import math
from dataclasses import replace
from numbers import Real
from typing import TYPE_CHECKING, Any

import numpy as np

from lmwidgets import moving
from lmwidgets.errors import ModelError
from lmwidgets.fit.fit import Fit
from lmwidgets.fit.predictors import Predictors
from lmwidgets.foreign import fit_of
from lmwidgets.plots.drawing import Caption, FigSize, Labels, figure, public_figure
from lmwidgets.plots.scene import Scene
from lmwidgets.plots.scenes.adjusted_for import STEPS, AdjustedFor, slopes_to_show
from lmwidgets.plots.scenes.by_hand import ByHand, Split
from lmwidgets.plots.scenes.roles import default_roles
from lmwidgets.plots.scenes.what_if import NOT_REAL, WhatIf
from lmwidgets.spec.options import rows_labelled
from lmwidgets.stats.scales import can_back_transform, response_scale
from lmwidgets.stats.values import read_number
from lmwidgets.stats.what_if import Move, as_fitted, can_move_along, furthest_response, is_used, most_leveraged, row_at
from lmwidgets.wording import number, short

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@public_figure
def what_if(
    model: Any,
    row: Any = None,
    *,
    response: float | None = None,
    value: Any = None,
    x: str | None = None,
    by: str | None = None,
    caption: Caption = None,
    labels: Labels = None,
    figsize: FigSize = None,
    ax: Any = None,
) -> Figure:
    """The lines that would be fitted if one row were elsewhere, over the real ones. The model does not change.

    Parameters
    ----------
    row : label, optional
        The row to move, by its label in the frame's index. By default the one with the most leverage.
    response : float, optional
        Its new response, in the data's units. For two outcomes it is 1 or 0, and for cbind() the share of the trials.
        With neither this nor `value`, the row goes to the far end of the responses.
    value : float, optional
        Its new value of `x`. Splines keep their knots.
    x, by : str, optional
        The predictors along the axis and in colour. Each is chosen from the model unless given; "" means none.

    Examples
    --------
    >>> import lmwidgets as lmw
    >>> model = lmw.lm("score ~ hours", lmw.datasets.study_hours())
    >>> figure = model.plot.what_if(30, response=100, value=25)
    >>> figure.caption[:25]
    'What if row 30 were moved'
    """
    fit = fit_of(model)
    along, colour = (Predictors.of(fit).name(name) if name else name for name in (x, by))
    roles = default_roles(fit, along, colour, "")
    move = _move(fit, row, response, roles.x, value)
    before, after = as_fitted(fit, move.position), moving.consequences(fit, move)
    plot = WhatIf(fit, roles.x, roles.by, move)
    scene = plot.backdrop()
    scene.panels[0].title = NOT_REAL
    scene.panels[0].marks += plot.marks(move, after)
    about_lines, scene.caption = scene.caption, ""
    scene.add_to_caption(f"What if {plot.row_name(move)} were moved? The real fit is dashed.", is_caution=True)
    scene.add_to_caption(
        f"The row's leverage goes from {number(before.leverage, 3)} to {number(after.leverage, 3)}, and its Cook's "
        f"distance from {number(before.cooks_d, 3)} to {number(after.cooks_d, 3)}.",
        about_lines,
    )
    return figure(scene, ax, caption, labels, figsize)


def _move(fit: Fit, label: Any, response: float | None, x: str | None, value: Any) -> Move:
    positions = [most_leveraged(fit)] if label is None else rows_labelled(fit.table, label).positions()
    if len(positions) != 1:
        raise ModelError(f"row= must name one row, but it names {len(positions):,}.")
    if not is_used(fit, position := int(positions[0])):
        raise ModelError("That row is not in the model, so moving it would change nothing.")
    if response is None and value is None:
        return Move(position, moving.nearest_outcome(fit, row_at(fit, position), furthest_response(fit, position)))
    row = row_at(fit, position)
    move = Move(position, float(fit.observed(row)[0]))
    if response is not None:
        written = _finite("response", response)
        if can_back_transform(fit):
            with np.errstate(all="ignore"):
                written = float(response_scale(fit, True).written.forward(np.array([written]))[0])
        move = replace(move, response=moving.nearest_outcome(fit, row, written))
        if not math.isfinite(written):
            raise ModelError(f"{fit.response.label} is not defined at {short(response)}.")
        if not math.isclose(move.response, written, rel_tol=1e-3):
            raise ModelError(f"This row's response cannot be {short(response)}. The nearest is {short(move.response)}.")
    if value is None:
        return move
    if x is None or not can_move_along(fit, x):
        raise ModelError(
            "value= needs as x a numeric predictor with more than two values, which is not also in the response or "
            "the weights, in a model with no aliased column."
        )
    return replace(move, column=x, value=read_number(fit, x, value))


def _finite(option: str, value: Any) -> float:
    if not isinstance(value, Real) or not abs(float(value)) < 1e150:
        raise ModelError(f"{option}= takes a finite number, not {value!r}.")
    return float(value)


def _slope_column(fit: Fit, coefficient: str | None) -> int | None:
    if coefficient is None:
        return next(iter(slopes_to_show(fit)), None)
    if (column := fit.column(coefficient)) < fit.design.intercept_columns:
        raise ModelError("The intercept has no slope to draw. Name another coefficient.")
    return column


@public_figure
def by_hand(
    model: Any,
    coefficient: str | None = None,
    *,
    slope: float = 0.0,
    intercept: float | None = None,
    caption: Caption = None,
    labels: Labels = None,
    figsize: FigSize = None,
    ax: Any = None,
) -> Figure:
    """The squared residuals of a line of your own, beside those of the least-squares line.

    Parameters
    ----------
    coefficient : str, optional
        Whose line to draw; by default the first number's. The points are adjusted for the other columns.
    slope : float
        Of your line.
    intercept : float, optional
        Of your line, on the plot. By default it goes through the means.

    Examples
    --------
    >>> import lmwidgets as lmw
    >>> model = lmw.lm("score ~ hours", lmw.datasets.study_hours())
    >>> model.plot.by_hand(slope=-3).axes[1].get_title()
    'Least squares: sum 6259'
    """
    fit = fit_of(model)
    plot = ByHand(fit, _slope_column(fit, coefficient))
    lines = plot.lines
    if intercept and not lines.has_intercept:
        raise ModelError("This model has no intercept, so its line goes through the origin. Leave out intercept=.")
    if slope and lines.column is None:
        raise ModelError("This model has no predictor, so its line is flat. Leave out slope=.")
    yours = lines.line(None if intercept is None else _finite("intercept", intercept), _finite("slope", slope))
    panels = [
        plot.squares.panel(f"{title}: sum {number(lines.sum_of_squares(line))}", plot.marks(line))
        for title, line in (("Your line", yours), ("Least squares", lines.best))
    ]
    return _with_true_squares(plot.scene(panels), ax, caption, labels, figsize)


@public_figure
def sums_of_squares(
    model: Any, *, caption: Caption = None, labels: Labels = None, figsize: FigSize = None, ax: Any = None
) -> Figure:
    """The total sum of squares, and its split into the model's and the residual's, each drawn as squares.

    Examples
    --------
    >>> import lmwidgets as lmw
    >>> figure = lmw.lm("score ~ hours", lmw.datasets.study_hours()).plot.sums_of_squares()
    >>> [axes.get_title() for axes in figure.axes]
    ['Total: 11,999', 'Model: 5739', 'Residual: 6259']
    """
    split = Split(fit_of(model))
    panels = [
        split.squares.panel(f"{part.capitalize()}: {number(total)}", split.marks(part))
        for part, total in split.sums.items()
    ]
    return _with_true_squares(split.scene(panels), ax, caption, labels, figsize)


def _with_true_squares(scene: Scene, ax: Any, caption: Caption, labels: Labels, figsize: FigSize) -> Figure:
    """The squares were measured for panels of one shape, and must not stretch the axes."""
    drawn = figure(scene, ax, caption, labels, figsize)
    first = scene.panels[0]
    units_up_per_unit_across = np.ptp(first.y.reach) / np.ptp(first.x.reach) / first.shape
    for axes in drawn.axes[: len(scene.panels)] if ax is None else np.ravel(ax)[: len(scene.panels)]:
        axes.set_box_aspect(np.ptp(axes.get_ylim()) / np.ptp(axes.get_xlim()) / units_up_per_unit_across)
    return drawn


@public_figure
def adjusted_for(
    model: Any,
    coefficient: str | None = None,
    *,
    caption: Caption = None,
    labels: Labels = None,
    figsize: FigSize = None,
    ax: Any = None,
) -> Figure:
    """Four steps from the plain scatter, through taking the other columns out of y and of x, to the coefficient.

    Parameters
    ----------
    coefficient : str, optional
        Whose slope to follow; by default the first number's.

    Examples
    --------
    >>> import lmwidgets as lmw
    >>> model = lmw.lm("score ~ hours + course", lmw.datasets.study_hours())
    >>> figure = model.plot.adjusted_for("hours")
    >>> figure.axes[0].get_title(), figure.axes[3].get_title()
    ('Alone: slope −1.562', 'Added variable: slope 1.863')
    """
    fit = fit_of(model)
    plot = AdjustedFor(fit, _slope_column(fit, coefficient) or 0)
    scene = plot.scene(STEPS)
    scene.caption = f"What goes with {plot.others()} is taken out of y, and then out of x. {scene.caption}"
    return figure(scene, ax, caption, labels, figsize)
