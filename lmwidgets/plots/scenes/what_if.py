"""The ANCOVA plot with one point moved: the lines that would be fitted, over ghosts of the real ones."""

from __future__ import annotations

import math
from functools import lru_cache
from typing import Any

import numpy as np

from lmwidgets import moving
from lmwidgets.arrays import Floats
from lmwidgets.errors import ModelError
from lmwidgets.fit.fit import Fit
from lmwidgets.fit.predictors import Predictors
from lmwidgets.fit.sample import Rows
from lmwidgets.plots.clouds import locate
from lmwidgets.plots.scene import Dots, Line, Mark, Panel, Scene, dodge, finite_range, segments
from lmwidgets.plots.scenes.ancova import Ancova, Roles
from lmwidgets.plots.scenes.some_rows import about_dots_on_density, dots_on_density
from lmwidgets.stats.scales import has_link
from lmwidgets.stats.what_if import Consequences, Move, can_move_along, is_used, row_at
from lmwidgets.wording import clip

Place = tuple[float, float]

NOT_REAL = "What if: not the real data"  # the title, which a saved picture keeps
_ROOM = 0.2  # beyond the data on each side, as a share of their range: where a point gains leverage
_POINTS_ON_ALL_CURVES = 1500
_MOST_POINTS_ON_A_CURVE = 120


class WhatIf:
    """All that does not depend on the move is worked out once. The other points keep the real fit's adjustment."""

    def __init__(self, fit: Fit, x: str | None, by: str | None, reach: Move | None = None) -> None:
        """`x` and `by` are predictors. The axes have room for `reach`."""
        self.fit, self.x = fit, x
        self.plot = plot = Ancova(fit, Roles(x, by), interval=None)
        self._ancova = plot.scene()
        [self._panel] = self._ancova.panels
        assert self._panel.cloud
        self.cloud, self.moves_sideways = self._panel.cloud, can_move_along(fit, x)
        self.place_of = lru_cache(maxsize=4)(self._place_of)  # a drag asks again and again where its row began
        self._reach = [self.place_of(reach)] if reach else []
        self._grid = self._make_grid()
        lines = np.repeat(plot.drawn, len(self._grid))
        rows = plot.effect.design_rows(np.tile(self._grid, len(plot.drawn)), *([lines] if plot.lines else []))
        self._design_rows = np.array(np.broadcast_to(rows, (len(lines), rows.shape[1])))
        # As in the ANCOVA plot, a redundant main effect is left out, but an empty cell cannot be filled.
        if any(len(fit.design.block_of[column].term) > 1 for column in fit.decomposition.aliased):
            self._design_rows[~fit.decomposition.can_estimate(self._design_rows)] = np.nan

    def _make_grid(self) -> Any:
        """Values of x, or positions of its levels."""
        plot = self.plot
        if plot.categories:
            return np.arange(len(plot.categories.labels))
        ends = np.array(finite_range(plot.across(plot.ranges())))
        if self.moves_sideways:
            ends = np.array(finite_range(_widened(*ends), [x for x, _ in self._reach]))
        is_straight = self.x is None or plot.is_straightened or Predictors.of(self.fit).is_straight(self.x)
        points = min(_POINTS_ON_ALL_CURVES // len(plot.drawn), _MOST_POINTS_ON_A_CURVE)
        steps = np.linspace(ends[0], ends[1], 2 if is_straight and not plot.response.scale.is_curved else points)
        if not plot.x_transform:
            return steps
        with np.errstate(all="ignore"):  # the room may reach past what the transform can give
            values = plot.x_transform.inverse(steps)
            inside = values[np.isfinite(values) & np.isfinite(plot.across(values))]
        return np.union1d(inside, finite_range(plot.ranges()))

    def backdrop(self) -> Scene:
        """The points without any line, on axes that leave room to move one."""
        panel, plot = self._panel, self.plot
        heights = [y for _, y in self._reach]
        for rows in self.fit.sample.chunks():
            heights += locate(self.cloud, rows).extent[2:]
        drawn = [mark.y for mark in panel.marks if isinstance(mark, Line)]
        low, high = finite_range(heights, *drawn)
        if not has_link(self.fit):
            low, high = _widened(low, high)
        elif self.fit.ratio_noun != "odds":  # a probability stops at 1, and a count only at 0
            high += _ROOM * (high - low)
        panel.y.reach = (low, high)
        panel.x.reach = () if plot.categories else finite_range(plot.across(self._grid))
        backdrop = Panel("", panel.x, panel.y, dots_on_density(self.cloud), self.cloud, shape=panel.shape)
        scene = Scene("What if", [backdrop], self._ancova.legend, self._ancova.legend_title)
        held = ", ".join(filter(None, [plot.response.fitted_noun.rstrip(","), plot.effect.held_in_words()]))
        scene.add_to_caption(f"{held}.", "Points are adjusted by the real fit." if plot.adjust else "")
        scene.add_to_caption(self._ancova.caution, is_caution=True)
        scene.add_to_caption(about_dots_on_density(self.fit))
        return scene

    # Between places on the plot and moves

    def stay(self, position: int) -> Move:
        if not is_used(self.fit, position):
            raise ModelError("That row is not in the model, so moving it would change nothing.")
        return Move(position, float(self.fit.observed(row_at(self.fit, position))[0]))

    def move_to(self, position: int, x: float, y: float) -> Move:
        """To the nearest place that the row could have had."""
        move = self.stay(position)
        if self.moves_sideways and not math.isclose(x, self.place_of(move)[0], rel_tol=1e-14):
            transform = self.plot.x_transform
            value = float(transform.inverse(np.array([x]))[0]) if transform else x
            move = Move(position, move.response, self.x, min(max(value, self._grid[0].item()), self._grid[-1].item()))
        row = move.row(self.fit)
        response = moving.nearest_outcome(self.fit, row, self._response_at(row, y))
        if not math.isfinite(response):
            raise ModelError("The model's formula is not defined there.")
        return Move(position, response, move.column, move.value)

    def _place_of(self, move: Move) -> Place:
        row = move.row(self.fit)
        x = locate(self.cloud, row).x if move.column is None else self.plot.across(np.array([move.value]))
        return float(x[0]), self._height_of(row, move.response)

    def _shift(self, row: Rows) -> float:
        """With no link: what adjusting and the offset add to a row's response."""
        with np.errstate(all="ignore"):
            return float(self.cloud.at(row)[1][0] - self.fit.observed(row)[0])

    def _height_of(self, row: Rows, response: float) -> float:
        if not has_link(self.fit):
            return response + self._shift(row)
        return float(self.plot.response.scale.of_response(self._offset_by(-self.fit.offset(row), response))[0])

    def _response_at(self, row: Rows, height: float) -> float:
        if not has_link(self.fit):
            return height - self._shift(row)
        with np.errstate(all="ignore"):
            response = float(self.plot.response.scale.written.forward(np.array([height]))[0])
        return float(self._offset_by(self.fit.offset(row), response)[0])

    def _offset_by(self, offset: Floats, response: float) -> Floats:
        link, values = self.fit.link, np.array([response])
        if link.name == "log":  # a response that has no logarithm can still be multiplied
            return values * np.exp(offset)
        with np.errstate(all="ignore"):
            moved = link.inverse(link.forward(values) + offset)
        return np.where(np.isnan(moved) | (offset == 0), values, moved)

    def least_rise(self, move: Move) -> float:
        """How far up or down the point must go to reach the next possible response."""
        row = move.row(self.fit)
        step, height = moving.outcome_step(self.fit, row), self.place_of(move)[1]
        if not step:
            return 0.0
        neighbours = (moving.nearest_outcome(self.fit, row, move.response + side * step) for side in (-1, 1))
        return max(abs(self._height_of(row, response) - height) for response in neighbours)

    # What follows the move

    def marks(self, move: Move | None, result: Consequences | None) -> list[Mark]:
        """With no `result`, as where the moved data cannot be fitted, only the ghosts are drawn."""
        if move is None:
            return self._lines(self.fit.coefficients, None, is_ghost=False)
        (x0, y0), (x, y) = self.place_of(self.stay(move.position)), self.place_of(move)
        lines = self._lines(result.coefficients, move, is_ghost=False) if result else []
        point: list[Mark] = [
            Line([x0, x], [y0, y], "alert", 1.0, dashed=True, sets_limits=False),
            Dots([x0], [y0], "alert", 5.0, hollow=True),
            Dots([x], [y], "ink", 7.2),
            Dots([x], [y], "alert", 6.0),
        ]
        return [*lines, *self._lines(self.fit.coefficients, move, is_ghost=True), *point]

    def _lines(self, coefficients: Floats, move: Move | None, is_ghost: bool) -> list[Mark]:
        plot = self.plot
        with np.errstate(all="ignore"):
            linear = (self._design_rows @ coefficients).reshape(len(plot.drawn), -1)
        marks: list[Mark] = []
        for line, own in zip(plot.drawn.tolist(), linear, strict=True):
            if plot.categories:
                middle, half = self._grid + dodge(plot.count)[line], 0.36 / plot.count
                heights = plot.response.scale.inverse(own)
                mark = segments(middle - half, heights, middle + half, heights)
                x, y = mark.x, mark.y
            else:
                across = plot.across(self._grid)
                order = across.argsort()
                x = across[order].clip(*self._span(line, move))
                y = plot.response.scale.inverse(np.interp(x, across[order], own[order]))
            width, alpha = (1.6, 0.55) if is_ghost else (2.4, 1.0)
            marks.append(Line(x, y, plot.color(line), width, alpha, dashed=is_ghost, sets_limits=False))
        return marks

    def _span(self, line: int, move: Move | None) -> tuple[float, ...]:
        """Where a line's group has data, the moved row included."""
        plot = self.plot
        values = [*plot.ranges()[:, 0, line]]
        if move and move.column and (not plot.lines or plot.lines.of(row_at(self.fit, move.position))[0] == line):
            values.append(move.value)
        return finite_range(plot.across(np.array(values))) or (math.nan, math.nan)

    def row_name(self, move: Move) -> str:
        return f"row {clip(str(self.fit.table.index[move.position]), 24)}"


def _widened(low: float, high: float) -> tuple[float, float]:
    return low - _ROOM * (high - low), high + _ROOM * (high - low)
