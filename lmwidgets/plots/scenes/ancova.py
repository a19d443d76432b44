"""The data with the model's lines through them."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, Literal, NamedTuple

import numpy as np

from lmwidgets.arrays import Floats, Ints
from lmwidgets.errors import ModelError, one_of
from lmwidgets.fit.fit import Fit
from lmwidgets.fit.predictors import Predictors
from lmwidgets.fit.sample import Rows
from lmwidgets.plots.clouds import MOST_DOTS
from lmwidgets.plots.scene import (
    Area,
    Axis,
    Boxes,
    Cloud,
    Color,
    Dots,
    Line,
    Mark,
    Panel,
    Scene,
    band,
    dodge,
    finite_range,
    palette_positions,
    segments,
)
from lmwidgets.plots.scenes.binned import adjusted_means
from lmwidgets.plots.scenes.columns import Categories, is_categorical, legend_of, number_axis
from lmwidgets.plots.scenes.response import (
    AxisScale,
    ResponseAxis,
    default_scale,
    is_binary,
    mean_nouns,
    transformed_axis,
    without_offset,
)
from lmwidgets.plots.scenes.roles import Roles as Roles
from lmwidgets.plots.scenes.roles import default_roles as default_roles
from lmwidgets.plots.scenes.roles import is_tangled as is_tangled
from lmwidgets.plots.scenes.sizes import about_sizes, row_sizes
from lmwidgets.stats.effect import Effect, Grouping
from lmwidgets.stats.inference import Estimates
from lmwidgets.stats.scales import has_link, new_row_variance, predictor_axis, predictor_scale
from lmwidgets.wording import percent

Interval = Literal["confidence", "prediction"] | None
Follow = Literal["points", "lines"]

MOST_LINES = 60
MOST_FACETS = 12
_MOST_CELLS = 2000
_FEW_LINES = 12  # that can each have a full band and a dashed extension
_ROOM_AROUND_LINES = 0.25  # of their height, on either side, for the points that are near them
_AT_ITS_LIMIT = "Separation puts a line at its limit, with no interval."
_INFINITE = "A line that separation makes infinite is out of sight."
_UNKNOWN = "Nothing is drawn where an empty cell or an aliased column leaves the mean unknown."


class _Heights(NamedTuple):
    """On the axis's scale, with a row for each line."""

    fitted: Floats
    bands: list[tuple[Floats, Floats]]  # the low and high ends of each, the narrowest first


class Ancova:
    def __init__(
        self,
        fit: Fit,
        roles: Roles,
        adjust: bool | None = None,
        at: Mapping[str, float] | None = None,
        values: Sequence[float] | None = None,
        level: float = 0.95,
        rough: bool = False,
        *,
        scale: AxisScale | None = None,
        follow: Follow = "points",
        interval: Interval = "confidence",
        points: bool = True,
    ) -> None:
        self.fit, self.roles, self.level, self.rough, self.points = fit, roles, level, rough, points
        self.follow = one_of("follow", follow, ("points", "lines"))
        self.interval = None if interval is None else one_of("interval", interval, ("confidence", "prediction"))
        self.response = ResponseAxis(fit, default_scale(fit) if scale is None else scale)
        predictors = Predictors.of(fit)
        self.lines = Grouping(fit, roles.by, values) if roles.by in predictors.names and roles.by else None
        self.facets = Grouping(fit, predictors.name(roles.facet)) if roles.facet else None
        if self.facets and len(self.facets) > MOST_FACETS:
            raise ModelError(f"'{roles.facet}' has more than {MOST_FACETS} levels, too many for a panel each.")
        if roles.by and not self.lines and not is_categorical(fit, roles.by):
            raise ModelError(f"'{roles.by}' is a number that is not in the model, so it has no lines to draw.")
        self.colored = self.lines or (Categories(fit, roles.by) if roles.by else None)
        self.colors = palette_positions(self.colored.colors) if self.colored else None
        self.categories = Categories(fit, roles.x) if roles.x and is_categorical(fit, roles.x) else None
        self.in_model = roles.x in predictors.names
        self.effect = Effect(fit, roles.x if self.in_model else None, *filter(None, (self.lines, self.facets)), at=at)
        self.is_tangled = is_tangled(fit, roles)
        # After a link, an adjusted point would be no outcome at all: a count below zero, or a share above one.
        self.can_adjust = self.effect.can_adjust and not has_link(fit)
        self.adjust = (not self.is_tangled if adjust is None else adjust) and self.can_adjust and points
        is_transformed = roles.x and self.in_model and scale != "data"
        self._x_scale = predictor_axis(fit, roles.x) if roles.x and is_transformed else None
        self.x_transform = self._x_scale.transform if self._x_scale else None
        self.is_straightened = bool(roles.x and self._x_scale and predictor_scale(fit, roles.x))
        self._remarks: dict[str, None] = {}
        self.count = len(self.lines) if self.lines else 1
        self.drawn = self.lines.largest(MOST_LINES) if self.lines else np.arange(1)
        # A density cannot show that its rows differ in size, and outcomes of 0 and 1 show little by themselves.
        needs_bins = is_binary(fit) or (fit.n > MOST_DOTS and row_sizes(fit) is not None)
        self.has_bins = points and needs_bins and self.count <= _FEW_LINES
        if self.categories and len(self.categories.labels) * len(self.drawn) > _MOST_CELLS:
            raise ModelError(f"'{roles.x}' and '{roles.by}' have too many combinations to draw. Colour by neither.")

    def scene(self) -> Scene:
        roles, panels = self.roles, []
        for facet in range(len(self.facets) if self.facets else 1):
            title = f"{roles.facet} = {self.facets.labels[facet]}" if self.facets else ""
            underlay, marks = self._steps(facet) if self.categories else self._curves(facet)
            y = self.response.axis(self.adjust)
            panels.append(Panel(title, self._x_axis(), y, marks, None, underlay, 0.9 if self.facets else 0.72))
        bins = self._bins(len(panels)) if self.has_bins else []
        window = self._window(panels, bins) if self.points else None
        for panel, dots in zip(panels, bins, strict=False):
            panel.marks.append(
                replace(dots, y=np.where(np.isinf(dots.y), np.clip(dots.y, *window), dots.y)) if window else dots
            )
        for facet, panel in enumerate(panels if self.points else ()):
            panel.cloud = self._cloud(facet, window)
            panel.y.reach = window or self._raw_range()
        legend = legend_of(self.colored.labels, self.colors) if self.colored and self.colors is not None else []
        scene = Scene("ANCOVA", panels, legend, roles.by or "", self._caption(), same_x=True, same_y=True)
        if window:
            scene.add_to_caption("Any point beyond a dashed edge is out of range.")
        if len(self.drawn) < self.count:
            scene.add_to_caption(
                f"Lines are drawn for the {MOST_LINES} largest of {self.count:,} levels.", is_caution=True
            )
        if self.is_tangled:
            tied = f"{roles.x} is closely tied to the other predictors, so the line is an extrapolation."
            scene.add_to_caption(tied, is_caution=True)
        scene.add_to_caption(*self._remarks, is_caution=True)
        return scene

    def _caption(self) -> str:
        what = self.response.fitted_noun.rstrip(",")
        if self.interval:
            kinds = "confidence and (paler) prediction" if self.interval == "prediction" else "confidence"
            shape = "intervals" if self.categories else "bands"
            what = f"{self.response.fitted_noun} with {percent(self.level)} {kinds} {shape}"
        parts = [", ".join(filter(None, [what, self.effect.held_in_words()])) + "."]
        if self.interval == "prediction" and self.fit.spec.weights:
            parts.append("Predictions are for a row of average weight.")
        if not self.points:
            return " ".join(parts)
        if self.adjust:
            parts.append("Points are adjusted to match.")
        elif self.has_bins:
            adjusted = ", adjusted to match" if self.effect.can_adjust else ""
            pooled = mean_nouns(self.fit).observed
            parts.append(f"Large dots are {pooled}{'' if self.categories else ' in bins'}{adjusted}.")
        elif self.fit.formula.offset:
            parts.append("Points are adjusted for the offset alone.")
        elif self.effect.can_adjust:
            parts.append("Points are as observed.")
        if sizes := about_sizes(self.fit):
            parts.append(sizes)
        if self.lines and not self.lines.factor:
            parts.append(f"Each point goes with the nearest value of {self.roles.by}.")
        return " ".join(parts)

    def _x_axis(self) -> Axis:
        name = self.roles.x
        if self.categories:
            return self.categories.axis()
        if name and self._x_scale:
            return transformed_axis(name, *self._x_scale)
        return number_axis(self.fit, name) if name else Axis("row")

    def across(self, x: Any) -> Any:
        """Where values of the column go along the axis."""
        return self.x_transform.forward(np.asarray(x, float)) if self.x_transform else x

    def _raw_range(self) -> tuple[float, ...]:
        """It stays in view, so that adjusting shows as the points closing in on their lines."""
        column = self.fit.response.column
        if not self.adjust or column is None or self.fit.formula.offset:
            return ()
        spread = self.fit.sample.spread(column)
        return spread.low, spread.high

    def _bins(self, panels: int) -> list[Dots]:
        """The means of the response along each line, for each panel."""

        def x_of(rows: Rows) -> Floats:
            return np.asarray(self.categories.of(rows) if self.categories else self.across(self._x(rows)), float)

        def group_of(rows: Rows) -> Ints:
            lines = self.lines.of(rows) if self.lines else np.zeros(rows.count, dtype=np.intp)
            return lines + self.facets.of(rows) * self.count if self.facets else lines

        levels = len(self.categories.labels) if self.categories else 0
        bins = adjusted_means(self.effect, x_of, group_of, panels * self.count, levels, self.rough)
        facets, lines = np.divmod(bins.group, self.count)
        x, y = bins.x + dodge(self.count)[lines] if levels else bins.x, self.response.scale.inverse(bins.linear)
        is_in = (facets == facet for facet in range(panels))
        colors = self.colors[lines] if self.lines and self.colors is not None else None
        return [Dots(x[own], y[own], self.color(0) if colors is None else colors[own], 4.2) for own in is_in]

    def _window(self, panels: list[Panel], bins: list[Dots]) -> tuple[float, float] | None:
        """The heights within which points are drawn where they are; None for all."""
        if has_link(self.fit):
            may_be_infinite = not self.response.is_on_data_scale
        else:
            may_be_infinite = self.adjust and self.response.scale.is_curved
        if self.follow == "points" and not may_be_infinite:
            return None
        heights = [mark.y for panel in panels for mark in panel.marks if isinstance(mark, Line)]
        heights += [dots.y for dots in bins]
        for mark in (mark for panel in panels for mark in panel.underlay):
            if isinstance(mark, Boxes):
                heights += [mark.bottom, mark.top]
            elif isinstance(mark, Area) and mark.sets_limits:
                heights.append(mark.y)
        if self.follow == "points":
            sample = self.fit.sample
            pieces = [sample.rows(sample.probe)] if self.rough else sample.chunks()
            summaries = [(finite_range(y), np.isinf(y).any()) for y in map(self._y, pieces)]
            if not any(has_infinity for _, has_infinity in summaries):
                return None
            heights += [ends for ends, _ in summaries]
        low, high = finite_range(*heights) or (0.0, 0.0)
        room = (_ROOM_AROUND_LINES if self.follow == "lines" else 0.03) * (high - low or abs(high) or 1.0)
        return low - room, high + room

    def _x(self, rows: Rows) -> Any:
        if self.categories:
            levels = self.categories.of(rows)
            return levels + dodge(self.count)[self.lines.of(rows)] if self.lines else levels
        return rows.numbers(self.roles.x) if self.roles.x else rows.positions

    def _y(self, rows: Rows) -> Floats:
        scale = self.response.scale
        return scale.of_row(self.effect.adjusted(rows)) if self.adjust else without_offset(scale, rows)

    def _cloud(self, facet: int, window: tuple[float, float] | None) -> Cloud:
        def at(rows: Rows) -> tuple[Any, Any]:
            y = self._y(rows)
            return self.across(self._x(rows)), np.where(self.facets.of(rows) == facet, y, np.nan) if self.facets else y

        jitter = 0.26 / self.count if self.categories else 0.0
        groups = self.colored.of if self.colored else None
        return Cloud(self.fit, at, groups, self.colors, jitter, faint=True, window=window, sizes=row_sizes(self.fit))

    def color(self, line: int) -> Color:
        if self.lines and self.colors is not None:
            return int(self.colors[line])
        return "ink" if self.colored else "fit"

    def _fitted(self, x: Any, lines: Ints, facet: int) -> Estimates:
        groups = [*([lines] if self.lines else []), *([facet] if self.facets else [])]
        rows = self.effect.design_rows(x, *groups)
        rows, fit = np.broadcast_to(rows, (len(lines), rows.shape[1])), self.fit
        means = Estimates.of(fit, rows)
        # Under separation a line lies at its limit. Finite coefficients that are far enough out draw it there.
        is_infinite = np.isinf(means.estimate)
        if is_infinite.any():
            self._remarks[_AT_ITS_LIMIT if self.response.is_on_data_scale else _INFINITE] = None
        if self.response.is_on_data_scale and is_infinite.any():
            heights = np.where(is_infinite, rows @ fit.coefficients, means.estimate)
            means = Estimates(heights, means.std_error, means.df)
        if (np.isnan(means.estimate) & ~np.isnan(rows.sum(axis=1))).any():
            # A redundant main effect can be left out, as the coefficient table does. An empty cell cannot be filled.
            if all(len(fit.design.block_of[column].term) == 1 for column in fit.decomposition.aliased):
                self._remarks["Aliased columns are left out."] = None
                means = Estimates(rows @ fit.coefficients, fit.std_error(rows), means.df)
            else:
                self._remarks[_UNKNOWN] = None
        if (np.isnan(means.std_error) & ~np.isnan(means.estimate) & ~is_infinite).any():
            self._remarks[fit.why_no_error] = None
        return means

    def _heights(self, x: Any, facet: int) -> _Heights:
        """`x` has a row for each line."""
        fit, scale = self.fit, self.response.scale
        means = self._fitted(x.ravel(), np.repeat(self.drawn, x.shape[1]), facet)
        bands = [scale.interval(*means.interval(self.level))] if self.interval else []
        if self.interval == "prediction":
            fit.new_row_variance(1.0)  # a kind of model that has no such interval says so
            groups = [*([np.repeat(self.drawn, x.shape[1])] if self.lines else []), *([facet] if self.facets else [])]
            noise = new_row_variance(fit, self.effect.settings(x.ravel(), *groups))
            new_rows = Estimates(means.estimate, np.sqrt(means.std_error**2 + noise), means.df)
            bands.append(scale.interval(*new_rows.interval(self.level), for_new_row=True))
        bands = [(low.reshape(x.shape), high.reshape(x.shape)) for low, high in bands]
        return _Heights(scale.inverse(means.estimate).reshape(x.shape), bands)

    def _steps(self, facet: int) -> tuple[list[Mark], list[Mark]]:
        """A flat line and its band at each category."""
        assert self.categories
        places = np.arange(len(self.categories.labels))
        fitted, bands = self._heights(np.tile(places, (len(self.drawn), 1)), facet)
        half, offsets = 0.36 / self.count, dodge(self.count)
        underlay: list[Mark] = []
        marks: list[Mark] = []
        for at, line in enumerate(self.drawn.tolist()):
            left, right, color = places + offsets[line] - half, places + offsets[line] + half, self.color(line)
            for (low, high), alpha in zip(bands, (0.2, 0.09), strict=False):
                underlay.append(Boxes(left, right, low[at], high[at], color, alpha))
            marks.append(segments(left, fitted[at], right, fitted[at], color, 2.4))
        return underlay, marks

    def ranges(self) -> Floats:
        """The least and greatest x in each panel and line."""
        sample, shape = self.fit.sample, (len(self.facets) if self.facets else 1, self.count)

        def compute() -> Floats:
            low, high = np.full((2, shape[0] * shape[1]), np.nan)
            for rows in [sample.rows(sample.probe)] if self.rough else sample.chunks():
                cell = self.lines.of(rows) if self.lines else np.zeros(rows.count, dtype=np.intp)
                cell = cell + self.facets.of(rows) * self.count if self.facets else cell
                x = self._x(rows).astype(np.float64, copy=False)
                x = np.where(np.isinf(x), np.nan, x) if not self.in_model else x
                np.fmin.at(low, cell, x)
                np.fmax.at(high, cell, x)
            return np.array([low, high]).reshape(2, *shape)

        groupings = [(g.name, *g.labels, g.factor and g.factor.settings.merged) for g in self.effect.groupings]
        return self.fit.table.cached(("ranges", sample.key, self.roles.x, self.rough, shape, *groupings), compute)

    def _grids(self, facet: int) -> tuple[Floats, Floats]:
        """Values of x: a row for each line where its group has data, and one row for the whole axis."""
        ranges, name, is_few = self.ranges(), self.roles.x, len(self.drawn) < _FEW_LINES
        if np.isnan(ranges).all():
            raise ModelError(f"'{name}' has no values in the rows used.")
        low, high = ranges[:, facet, self.drawn, None]
        ends = np.array([np.nanmin(ranges), np.nanmax(ranges)])
        if self.x_transform:
            is_straight = self.is_straightened and not self.response.scale.is_curved
            few, many = (16, 7) if self.is_straightened else (30, 10)
            if self.response.scale.is_curved:
                few, many = 80, 25
            shares = np.linspace(0, 1, few if is_few else many)
            steps = self.across(low) + (self.across(high) - self.across(low)) * shares
            if not is_straight:
                first, last = self.across(ends)
                ends = self.x_transform.inverse(np.linspace(first, last, len(shares))).clip(*ends)
            return self.x_transform.inverse(steps).clip(low, high), ends
        if name and self.in_model and not self.effect.predictors.is_straight(name):
            everywhere = self.effect.grid(30 if is_few else 10)
            return np.clip(everywhere, low, high), everywhere
        if self.response.scale.is_curved:
            steps = np.linspace(0, 1, 80 if is_few else 25)
            return low + (high - low) * steps, np.interp(steps, (0, 1), ends)
        return low + (high - low) * np.linspace(0, 1, 16 if is_few else 7), ends

    def _curves(self, facet: int) -> tuple[list[Mark], list[Mark]]:
        """Each line is solid, with its band, where its group has data, and faint elsewhere."""
        own, everywhere = self._grids(facet)
        fitted, bands = self._heights(np.hstack([own, np.broadcast_to(everywhere, (len(own), len(everywhere)))]), facet)
        own, everywhere = self.across(own), self.across(everywhere)
        inside, is_few = own.shape[1], len(self.drawn) <= _FEW_LINES
        # Undoing a transform can send a band's end far past the data, which would leave them a blur.
        bands_set_limits = not (self.response.scale.is_curved and self.points and self.follow == "points")
        underlay: list[Mark] = []
        marks: list[Mark] = []
        for at, line in enumerate(self.drawn.tolist()):
            color = self.color(line)
            for (low, high), alpha in zip(bands, (0.18, 0.09) if is_few else (0.06, 0.03), strict=False):
                area = band(own[at], low[at, :inside], high[at, :inside], color, alpha)
                area.sets_limits = bands_set_limits
                underlay.append(area)
            if is_few and self.lines:
                underlay.append(Line(everywhere, fitted[at, inside:], color, 1, 0.55, dashed=True, sets_limits=False))
            marks.append(Line(own[at], fitted[at, :inside], color, 2.2 if is_few else 1.2))
        return underlay, marks
