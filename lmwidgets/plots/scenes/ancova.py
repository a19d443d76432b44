"""The data with the model's lines through them."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from lmwidgets.arrays import Floats, Ints
from lmwidgets.errors import ModelError
from lmwidgets.fit.fit import Fit
from lmwidgets.fit.predictors import Predictors
from lmwidgets.fit.sample import Rows
from lmwidgets.plots.scene import (
    Axis,
    Boxes,
    Cloud,
    Color,
    Line,
    Mark,
    Panel,
    Scene,
    band,
    dodge,
    palette_positions,
    segments,
)
from lmwidgets.plots.scenes.columns import Categories, is_categorical, legend_of, number_axis
from lmwidgets.spec.terms import columns_in
from lmwidgets.stats.collinearity import LIMITS, is_structural, term_inflation
from lmwidgets.stats.effect import Effect, Grouping
from lmwidgets.stats.inference import Estimates
from lmwidgets.wording import percent

MOST_LINES = 60
MOST_FACETS = 12
_MOST_CELLS = 2000
_UNKNOWN = "Nothing is drawn where an empty cell or an aliased column leaves the mean unknown."


@dataclass(frozen=True)
class Roles:
    """The columns along x, in colour and across panels. Without `x`, rows are drawn in their order."""

    x: str | None
    by: str | None = None
    facet: str | None = None


def default_roles(fit: Fit, x: str | None = None, by: str | None = None, facet: str | None = None) -> Roles:
    """Fills in what is None from the model, preferring predictors that interact. An empty name means none."""
    predictors = Predictors.of(fit)

    def first(names: Sequence[str], near: str | None, *taken: str | None) -> str | None:
        free = [name for name in names if name not in taken]
        partners = predictors.partners(near) if near in predictors.names and near is not None else []
        return next((name for name in free if name in partners), next(iter(free), None))

    factors = [*predictors.factors, *predictors.two_valued]
    if x is None:
        crossed = [name for term in fit.formula.terms if term[1:] for v in term for name in v.columns]
        numbers = [name for name in crossed if name in predictors.covariates] + predictors.covariates
        x = first(numbers, by, by, facet) or first(factors, by, by, facet)
    if by is None:
        moderators = predictors.partners(x) if x in predictors.names and x is not None else []
        by = first([name for name in moderators if name in factors] or moderators or factors, x, x, facet)
    if facet is None and by and x not in factors:
        crossed = [
            name for other in (x, by) if other in predictors.names and other for name in predictors.partners(other)
        ]
        facet = first(
            [name for name in crossed if name in factors and len(predictors.groups[name].levels) <= 3], x, x, by
        )
    return Roles(x or None, by if by and by != x else None, facet if facet and facet not in (x, by) else None)


def is_tangled(fit: Fit, roles: Roles) -> bool:
    """Whether x can hardly vary with the others held. Adjusted points would then hug a barely tested line."""
    predictors = Predictors.of(fit)
    if roles.x not in predictors.numbers or not set(predictors.numbers) - {roles.x, roles.by}:
        return False
    high = term_inflation(fit)[1] >= LIMITS[1]
    own = [at for at, block in enumerate(fit.design.terms) if high[at] and columns_in([block.term]) == (roles.x,)]
    return bool(own) and not all(is_structural(fit)[at] for at in own)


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
    ) -> None:
        self.fit, self.roles, self.level, self.rough = fit, roles, level, rough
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
        self.adjust = (not self.is_tangled if adjust is None else adjust) and self.effect.can_adjust
        self._remarks: dict[str, None] = {}
        self.count = len(self.lines) if self.lines else 1
        self.drawn = self.lines.largest(MOST_LINES) if self.lines else np.arange(1)
        if self.categories and len(self.categories.labels) * len(self.drawn) > _MOST_CELLS:
            raise ModelError(f"'{roles.x}' and '{roles.by}' have too many combinations to draw. Colour by neither.")

    def scene(self) -> Scene:
        fit, roles = self.fit, self.roles
        response = fit.sample.spread(fit.response.column) if fit.response.column is not None else None
        panels = []
        for facet in range(len(self.facets) if self.facets else 1):
            # The raw range stays in view, so that adjusting shows as the points closing in on their lines.
            label = f"{fit.response.label}, adjusted" if self.adjust else fit.response.label
            y = Axis(label, reach=(response.low, response.high) if response else ())
            x = self.categories.axis() if self.categories else number_axis(fit, roles.x) if roles.x else Axis("row")
            title = f"{roles.facet} = {self.facets.labels[facet]}" if self.facets else ""
            underlay, marks = self._steps(facet) if self.categories else self._curves(facet)
            panels.append(Panel(title, x, y, marks, self._cloud(facet), underlay, 0.9 if self.facets else 0.72))
        legend = legend_of(self.colored.labels, self.colors) if self.colored and self.colors is not None else []
        return Scene("ANCOVA", panels, legend, roles.by or "", self._caption(), same_x=True, same_y=True)

    def _caption(self) -> str:
        held = self.effect.held_in_words()
        parts = [
            f"Fitted means with {percent(self.level)} confidence "
            f"{'intervals' if self.categories else 'bands'}{', ' + held if held else ''}."
        ]
        if self.effect.can_adjust:
            parts.append("Points are adjusted to match." if self.adjust else "Points are as observed.")
        if self.lines and not self.lines.factor:
            parts.append(f"Each point goes with the nearest value of {self.roles.by}.")
        if len(self.drawn) < self.count:
            parts.append(f"Lines are drawn for the {MOST_LINES} largest of {self.count:,} levels.")
        if self.is_tangled:
            parts.append(f"{self.roles.x} is closely tied to the other predictors, so the line is an extrapolation.")
        return " ".join([*parts, *self._remarks])

    def _x(self, rows: Rows) -> Any:
        if self.categories:
            levels = self.categories.of(rows)
            return levels + dodge(self.count)[self.lines.of(rows)] if self.lines else levels
        return rows.numbers(self.roles.x) if self.roles.x else rows.positions

    def _cloud(self, facet: int) -> Cloud:
        def at(rows: Rows) -> tuple[Any, Any]:
            y = self.effect.adjusted(rows) if self.adjust else self.fit.observed(rows)
            return self._x(rows), np.where(self.facets.of(rows) == facet, y, np.nan) if self.facets else y

        jitter = 0.26 / self.count if self.categories else 0.0
        return Cloud(self.fit, at, self.colored.of if self.colored else None, self.colors, jitter, faint=True)

    def color(self, line: int) -> Color:
        if self.lines and self.colors is not None:
            return int(self.colors[line])
        return "ink" if self.colored else "fit"

    def _fitted(self, x: Any, lines: Ints, facet: int) -> Estimates:
        groups = [*([lines] if self.lines else []), *([facet] if self.facets else [])]
        rows = self.effect.design_rows(x, *groups)
        rows, fit = np.broadcast_to(rows, (len(lines), rows.shape[1])), self.fit
        means = Estimates.of(fit, rows)
        if (np.isnan(means.estimate) & ~np.isnan(rows.sum(axis=1))).any():
            # A redundant main effect can be left out, as the coefficient table does. An empty cell cannot be filled.
            if all(len(fit.design.block_of[column].term) == 1 for column in fit.decomposition.aliased):
                self._remarks["Aliased columns are left out."] = None
                means = Estimates(rows @ fit.coefficients, fit.std_error(rows), means.df)
            else:
                self._remarks[_UNKNOWN] = None
        if (np.isnan(means.std_error) & ~np.isnan(means.estimate)).any():
            self._remarks[fit.why_no_error] = None
        return means

    def _steps(self, facet: int) -> tuple[list[Mark], list[Mark]]:
        """A flat line and its band at each category."""
        assert self.categories
        places = np.arange(len(self.categories.labels))
        means = self._fitted(np.tile(places, len(self.drawn)), np.repeat(self.drawn, len(places)), facet)
        mean, low, high = (values.reshape(-1, len(places)) for values in (means.estimate, *means.interval(self.level)))
        half, offsets = 0.36 / self.count, dodge(self.count)
        underlay: list[Mark] = []
        marks: list[Mark] = []
        for at, line in enumerate(self.drawn.tolist()):
            left, right, color = places + offsets[line] - half, places + offsets[line] + half, self.color(line)
            underlay.append(Boxes(left, right, low[at], high[at], color, 0.2))
            marks.append(segments(left, mean[at], right, mean[at], color, 2.4))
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

    def _curves(self, facet: int) -> tuple[list[Mark], list[Mark]]:
        """Each line is solid, with its band, where its group has data, and faint elsewhere."""
        ranges = self.ranges()
        if np.isnan(ranges).all():
            raise ModelError(f"'{self.roles.x}' has no values in the rows used.")
        low, high = ranges[:, facet, self.drawn, None]
        if self.in_model and self.roles.x and not self.effect.predictors.is_straight(self.roles.x):
            everywhere = self.effect.grid(30 if len(self.drawn) < 12 else 10)
            own = np.clip(everywhere, low, high)
        else:
            everywhere = np.array([np.nanmin(ranges), np.nanmax(ranges)])
            own = low + (high - low) * np.linspace(0, 1, 16 if len(self.drawn) < 12 else 7)
        x = np.hstack([own, np.broadcast_to(everywhere, (len(own), len(everywhere)))])
        means = self._fitted(x.ravel(), np.repeat(self.drawn, x.shape[1]), facet)
        mean, below, above = (values.reshape(x.shape) for values in (means.estimate, *means.interval(self.level)))
        inside, is_few = own.shape[1], len(self.drawn) <= 12
        underlay: list[Mark] = []
        marks: list[Mark] = []
        for at, line in enumerate(self.drawn.tolist()):
            color = self.color(line)
            underlay.append(band(own[at], below[at, :inside], above[at, :inside], color, 0.18 if is_few else 0.06))
            if is_few and self.lines:
                underlay.append(Line(everywhere, mean[at, inside:], color, 1, 0.55, dashed=True, sets_limits=False))
            marks.append(Line(own[at], mean[at, :inside], color, 2.2 if is_few else 1.2))
        return underlay, marks
