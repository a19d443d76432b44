"""The fit along one predictor, for each group of another, with the remaining predictors held still."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from lmwidgets.arrays import Floats, Ints
from lmwidgets.data.column import Numbers
from lmwidgets.fit.fit import Fit
from lmwidgets.fit.linear import Linear
from lmwidgets.fit.predictors import Predictors
from lmwidgets.fit.sample import Rows
from lmwidgets.memo import memoized_property
from lmwidgets.wording import listing, short


def describe_value(fit: Fit, name: str, value: float) -> str:
    column = fit.table[name]
    return column.describe(round(value)) if isinstance(column, Numbers) and column.unit == "date" else short(value)


class Grouping:
    """A factor's levels, or a few values of a number, each with the rows that are nearest to it."""

    def __init__(self, fit: Fit, name: str, values: Sequence[float] | None = None) -> None:
        predictors = Predictors.of(fit)
        self.name, self.factor = name, predictors.factors.get(name)
        self.settings: Any
        if self.factor:
            self.settings, self.colors = np.arange(len(self.factor.levels)), self.factor.colors
            self.labels = list(self.factor.levels)
        else:
            self.settings = np.unique(typical_values(fit, name) if values is None else np.asarray(values, float))
            self.colors = np.arange(len(self.settings))
            self.labels = [describe_value(fit, name, value) for value in self.settings]

    def __len__(self) -> int:
        return len(self.settings)

    def largest(self, most: int) -> Ints:
        """The positions of the groups to draw, when there is room for only so many."""
        if not self.factor or len(self) <= most:
            return np.arange(len(self))
        return np.sort(np.argsort(-self.factor.counts, kind="stable")[:most])

    def of(self, rows: Rows) -> Ints:
        if self.factor:
            return self.factor.of(rows)
        return rows.once(
            self, lambda: np.searchsorted(np.convolve(self.settings, [0.5, 0.5])[1:-1], rows.numbers(self.name))
        )


def typical_values(fit: Fit, name: str) -> Floats:
    """A column's few values; or its mean and one SD to either side, kept within its range."""
    distinct = np.unique(fit.sample.rows(fit.sample.probe).numbers(name))
    if len(distinct) <= 3:
        return distinct
    spread = fit.sample.spread(name)
    return np.clip(spread.mean + spread.sd * np.array([-1, 0, 1]), spread.low, spread.high)


class Effect:
    """`x` and the groupings vary. Other numbers are at their means, or at `at`; other factors are averaged."""

    def __init__(self, fit: Fit, x: str | None, *groupings: Grouping, at: Mapping[str, float] | None = None) -> None:
        self.fit, self.x, self.groupings = fit, x, groupings
        self.predictors = predictors = Predictors.of(fit)
        free = {x, *(grouping.name for grouping in groupings)}
        self.held = {
            name: at[name] if at and name in at else predictors.spread(name).mean
            for name in predictors.numbers
            if name not in free
        }
        self.averaged = [factor for name, factor in predictors.factors.items() if name not in free]

    @property
    def can_adjust(self) -> bool:
        return bool(self.held or self.averaged or any(not grouping.factor for grouping in self.groupings))

    def held_in_words(self) -> str:
        values = [f"{name} = {describe_value(self.fit, name, value)}" for name, value in self.held.items()]
        phrases = [
            f"at {listing(values)}" if values else "",
            f"averaged over {listing(factor.name for factor in self.averaged)}" if self.averaged else "",
        ]
        return ", ".join(filter(None, phrases))

    def design_rows(self, x: Any, *groups: Any) -> Floats:
        """Rows of the model matrix at values or levels of `x`, in the groups at these positions."""
        settings = {g.name: g.settings[group] for g, group in zip(self.groupings, groups, strict=True)}
        return self.predictors.at(self.held | settings | ({} if self.x is None else {self.x: x}))

    def grid(self, points: int) -> Floats:
        """Values of a numeric `x` at which to draw: even steps, and for a curve also where the data are dense."""
        assert self.x is not None
        spread = self.predictors.spread(self.x)
        even = np.linspace(spread.low, spread.high, points)
        if self.predictors.is_straight(self.x):
            return even
        values = np.sort(self.fit.sample.rows(self.fit.sample.probe).numbers(self.x))
        return np.union1d(np.linspace(spread.low, spread.high, 2 * points), values[:: max(1, len(values) // points)])

    @memoized_property
    def _fitted(self) -> Linear:
        weights = {f.variable: np.full(len(f.levels), 1 / len(f.levels)) for f in self.averaged}
        return Linear(self.fit.design, self.fit.beta, weights)

    def adjusted(self, rows: Rows) -> Floats:
        """The response with the held predictors' share removed, so that each row keeps its residual from its line."""
        if not self.can_adjust:
            return self.fit.observed(rows)
        snapped = {g.name: g.settings[g.of(rows)] for g in self.groupings if not g.factor}
        return rows.once(self, lambda: self.fit.residuals(rows) + self._fitted(rows.holding(self.held | snapped))[0])
