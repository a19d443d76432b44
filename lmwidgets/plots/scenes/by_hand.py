"""Least squares by hand: a line with the square of each residual, and the total's split into model and residual."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Literal

import numpy as np

from lmwidgets.arrays import Floats
from lmwidgets.fit.fit import Fit
from lmwidgets.fit.sample import Rows
from lmwidgets.least_squares.by_hand import OneLine, TrialLine
from lmwidgets.least_squares.fit import as_least_squares
from lmwidgets.plots.scene import Axis, Boxes, Cloud, Color, Line, Mark, Panel, Rule, Scene, finite_range, segments
from lmwidgets.plots.scenes.adjusted_for import column_axis, response_name
from lmwidgets.plots.scenes.some_rows import some_rows

Part = Literal["total", "model", "residual"]

COLORS: dict[Part, Color] = {"total": "muted", "model": "fit", "residual": "smooth"}
_MOST_SQUARES = 100  # more would hide the points and each other
_FEW_SQUARES = 50  # that can each have an outline, and that stand for the rows of larger data
_ROOM = 0.12  # around the points, as a share of their range, for squares and for a line that is too steep
_HANDLES_AT = np.array([0.12, 0.88])  # shares of the range of x
_SHAPE = 0.8


class Squares:
    """Points with room around them, of which some have a square."""

    def __init__(self, fit: Fit, at: Callable[[Rows], tuple[Floats, Floats]], x: Axis, y: Axis) -> None:
        self.fit, self.cloud, self._axes = fit, Cloud(fit, at), (x, y)
        self.rows = some_rows(fit, fit.n if fit.n <= _MOST_SQUARES else _FEW_SQUARES)
        self.x, self.y = at(self.rows)
        ends = np.array([[finite_range(values) for values in at(rows)] for rows in fit.sample.chunks()])
        self.x_range, y_range = finite_range(ends[:, 0], x.reach), finite_range(ends[:, 1], y.reach)
        x.reach, y.reach = _with_room(*self.x_range), _with_room(*y_range)
        weights = self.rows.weights
        self._sides = 1.0 if weights is None else np.sqrt(weights / fit.sample.spread(str(fit.spec.weights)).mean)

    def panel(self, title: str = "", marks: Sequence[Mark] = ()) -> Panel:
        return Panel(title, *self._axes, list(marks), self.cloud, shape=_SHAPE)

    def between(self, start: Floats | float, end: Floats | float, color: Color) -> list[Mark]:
        """A stroke from each start to its end, and the square on it, on the side that is towards the middle."""
        start, end = np.broadcast_arrays(start, end, self.x)[:2]
        height, (across, up) = (end - start) * self._sides, (np.ptp(axis.reach) for axis in self._axes)
        width = np.abs(height) * _SHAPE * across / up * np.where(self.x > np.mean(self.x_range), -1, 1)
        alpha = float(np.clip(6 / len(self.x), 0.07, 0.25))
        boxes = Boxes(
            self.x, self.x + width, start, start + height, color, alpha, len(self.x) <= _FEW_SQUARES, is_square=True
        )
        strokes = segments(self.x, start, self.x, end, color, 0.9)
        strokes.sets_limits = False
        return [boxes, strokes]

    def cautions(self) -> list[str]:
        sentences = []
        if self.rows.count < self.fit.n:
            sentences.append(f"Squares are drawn for {self.rows.count} of the {self.fit.n:,} rows; sums are over all.")
        if self.fit.spec.weights:
            sentences.append("Each square's area is multiplied by its row's weight.")
        return sentences


class ByHand:
    def __init__(self, fit: Fit, column: int | None) -> None:
        self.lines = lines = OneLine(as_least_squares(fit, "Fitting by hand"), column)
        self.has_others = fit.rank - fit.design.intercept_columns > 1
        self.name = "" if column is None else fit.design.names[column]
        x = Axis("row") if column is None else column_axis(fit, column)
        y = Axis(f"{response_name(fit)}, adjusted" if self.has_others else response_name(fit))
        if not lines.has_intercept:
            x.reach = y.reach = (0.0,)
        self.squares = Squares(fit, lambda rows: (lines.x(rows), lines.y(rows)), x, y)
        low, high = self.squares.x_range
        self.handles = low + (high - low) * _HANDLES_AT
        if column is None:
            self.handles = self.handles[1:]
        elif not lines.has_intercept:
            self.handles = np.array([_HANDLES_AT[1] * max(low, high, key=abs)])

    def scene(self, panels: list[Panel]) -> Scene:
        scene = Scene("Least squares by hand", panels, same_x=True, same_y=True)
        scene.add_to_caption("Each square stands on a row's distance from the line.")
        if self.has_others:
            scene.add_to_caption(f"The points are adjusted for the other columns, so only {self.name} is left to fit.")
        if not self.lines.has_intercept:
            scene.add_to_caption("With no intercept, the line goes through the origin.")
        scene.add_to_caption(*self.squares.cautions(), is_caution=True)
        return scene

    def marks(self, line: TrialLine) -> list[Mark]:
        squares, ends = self.squares, np.array(_with_room(*self.squares.x_range))
        color: Color = "fit" if line == self.lines.best else "ink"
        drawn = Line(ends, self.lines.heights(line, ends), color, 2.4, sets_limits=False)
        return [*squares.between(self.lines.heights(line, squares.x), squares.y, COLORS["residual"]), drawn]


class Split:
    """The whole model's sums of squares. With several slopes, x is the fitted value, so the fit is still a line."""

    def __init__(self, fit: Fit) -> None:
        self.fit = least = as_least_squares(fit, "The split of the sum of squares")
        slopes = [int(column) for column in fit.decomposition.kept[fit.design.intercept_columns :]]
        self._is_simple = len(slopes) <= 1
        simple = ByHand(fit, next(iter(slopes), None))
        self._lines, self.centre = simple.lines, simple.lines.mean
        self.sums: dict[Part, float] = {
            "total": least.total_squares,
            "model": least.total_squares - least.rss,
            "residual": least.rss,
        }
        self.squares = simple.squares
        if not self._is_simple:
            name = response_name(fit)
            self.squares = Squares(
                fit, self._fitted_and_observed, Axis(f"fitted {name}"), Axis(name, None, (self.centre,))
            )

    def _fitted_and_observed(self, rows: Rows) -> tuple[Floats, Floats]:
        offset = self.fit.offset(rows)
        return self.fit.fitted(rows) - offset, self.fit.observed(rows) - offset

    def _fitted(self, x: Floats) -> Floats:
        return self._lines.heights(self._lines.best, x) if self._is_simple else x

    def scene(self, panels: list[Panel]) -> Scene:
        scene = Scene("Sums of squares", panels, same_x=True, same_y=True)
        centre = "the mean" if self.fit.formula.intercept else "zero, as there is no intercept"
        scene.add_to_caption(
            f"The total's squares stand between each row and the dashed line, at {centre}; the model's between that "
            "and the fit; and the residual's between the fit and the row. The sums add up, though one row's need not."
        )
        scene.add_to_caption(*self.squares.cautions(), is_caution=True)
        return scene

    def marks(self, *parts: Part) -> list[Mark]:
        """The total is drawn as the split of a flat fit, so that one can turn into the other."""
        squares, ends = self.squares, np.array(_with_room(*self.squares.x_range))
        is_total = parts == ("total",)
        fitted = self.centre if is_total else self._fitted(squares.x)
        marks: list[Mark] = []
        if is_total or "residual" in parts:
            marks += squares.between(fitted, squares.y, COLORS["total" if is_total else "residual"])
        if is_total or "model" in parts:
            marks += squares.between(self.centre, fitted, COLORS["model"])
        heights = np.full(2, self.centre) if is_total else self._fitted(ends)
        line = Line(ends, heights, "fit", 2.4, 0.0 if is_total else 1.0, sets_limits=False)
        return [*marks, line, Rule(self.centre, color="ink", width=1.4, dashed=True)]


def sum_bars(bars: dict[str, list[tuple[float, Color]]], longest: float) -> Scene:
    """Each bar is some sums laid end to end."""
    marks: list[Mark] = []
    for place, pieces in enumerate(bars.values()):
        start = 0.0
        for length, color in pieces:
            marks.append(Boxes([start], [start + length], [place - 0.34], [place + 0.34], color, 0.75))
            start += length
    x = Axis(limits=(0.0, longest or 1.0), hidden=True)
    return Scene("Sums", [Panel("", x, Axis.of_names("", list(bars), downwards=True), marks, lines_of_text=1)])


def _with_room(low: float, high: float) -> tuple[float, float]:
    room = _ROOM * (high - low or abs(high) or 1.0)
    return low - room, high + room
