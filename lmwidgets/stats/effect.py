"""The fit along one predictor, for each group of another, with the remaining predictors held still."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from lmwidgets.arrays import Floats, Ints
from lmwidgets.fit.fit import Fit
from lmwidgets.fit.linear import Linear
from lmwidgets.fit.predictors import Predictors
from lmwidgets.fit.sample import Rows
from lmwidgets.memo import memoized_property
from lmwidgets.stats.model_scale import exposure_of
from lmwidgets.stats.scales import Scale, has_link
from lmwidgets.stats.values import describe_value as describe_value
from lmwidgets.stats.values import describe_values
from lmwidgets.wording import listing

_FEW_VALUES = 3


class Grouping:
    """A factor's levels, or a few values of a number, each with the rows that are nearest to it."""

    def __init__(self, fit: Fit, name: str, values: Sequence[float] | Floats | None = None) -> None:
        predictors = Predictors.of(fit)
        self.name, self.factor = name, predictors.groups.get(name) if values is None else None
        self.settings: Any
        if self.factor:
            self.settings = predictors.setting(name, np.arange(len(self.factor.levels)))
            self.colors = self.factor.colors
            self.labels = list(self.factor.levels)
        else:
            self.settings = np.unique(typical_values(fit, name) if values is None else np.asarray(values, float))
            self.colors = np.arange(len(self.settings))
            self.labels = describe_values(fit, name, self.settings)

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


def few_values(fit: Fit, name: str) -> Floats | None:
    """A column's values, if it has so few that each can be shown."""

    def collect() -> Floats | None:
        distinct = np.unique(fit.sample.rows(fit.sample.probe).numbers(name))
        for rows in fit.sample.chunks():
            if len(distinct) > _FEW_VALUES:
                break
            distinct = np.union1d(distinct, rows.numbers(name)[~np.isin(rows.numbers(name), distinct)])
        return distinct if len(distinct) <= _FEW_VALUES else None

    return fit.once((few_values, name), collect)


def typical_values(fit: Fit, name: str) -> Floats:
    """A column's few values; or its mean and one SD to either side, kept within its range."""
    if (few := few_values(fit, name)) is not None:
        return few
    spread = fit.sample.spread(name)
    return np.clip(spread.mean + spread.sd * np.array([-1, 0, 1]), spread.low, spread.high)


def describe_held(fit: Fit, name: str, value: float) -> str:
    """'age = 40', or 'age = 52.37 (its mean)', which says that the digits shown are not all of them."""
    is_mean = value == fit.sample.spread(name).mean
    return f"{name} = {describe_value(fit, name, value)}{' (its mean)' if is_mean else ''}"


def describe_offset(fit: Fit) -> str:
    """'with the offset log(area) at 0 (a rate per unit of area)', or nothing if there is no offset."""
    if not (offset := fit.formula.offset):
        return ""
    phrase = f"with the offset {offset.label} at 0"
    if not (exposure := exposure_of(fit)):
        return phrase
    return f"{phrase} (a rate per unit of {exposure})" if fit.link.name == "log" else f"{phrase} ({exposure} = 1)"


def describe_averaged(predictors: Predictors, averaged: Sequence[str], settled: Collection[str | None]) -> str:
    """'sex and site within region'. `settled` are the predictors that are shown or held."""
    outers, left_out, phrases = predictors.outers, predictors.left_out(settled), []
    for name in averaged:
        phrase = f"{name} within {':'.join(outers[name])}" if name in outers else name
        if lost := [predictors.groups[name].levels[level] for level in left_out.get(name, ())]:
            phrase += f" (without {listing(lost)}, because of separation)"
        phrases.append(phrase)
    return listing(phrases)


def averaged_groups(predictors: Predictors, shown: Collection[str | None]) -> list[str]:
    """The groups that are averaged over. A nested level that is shown may leave just one level of an outer factor."""
    counts, settled = predictors.equal_weights.counts, set(shown)
    for inner in predictors.outers.keys() & settled:
        for outer in set(predictors.outers[inner]) - settled:
            if len(counts((outer, inner))) == len(predictors.groups[inner].levels):
                settled.add(outer)
    return [name for name in predictors.groups if name not in settled]


class Effect:
    """`x` and the groupings vary. Other covariates are at their means, or at `at`; other groups are averaged.

    Any offset is at 0.
    """

    def __init__(self, fit: Fit, x: str | None, *groupings: Grouping, at: Mapping[str, float] | None = None) -> None:
        self.fit, self.x, self.groupings = fit, x, groupings
        self.predictors = predictors = Predictors.of(fit)
        self._free = {x, *(grouping.name for grouping in groupings)}
        means = {name: predictors.centre(name) for name in predictors.covariates if name not in self._free}
        self.held = means | {name: value for name, value in (at or {}).items() if name not in self._free}
        self._settled = {*self._free, *self.held}
        self.averaged = averaged_groups(predictors, self._settled)

    @property
    def can_adjust(self) -> bool:
        is_snapped = any(not grouping.factor for grouping in self.groupings)
        return bool(self.held or self.averaged or self.fit.formula.offsets or is_snapped)

    def held_in_words(self) -> str:
        phrases = []
        if self.held:
            phrases.append(f"at {listing(describe_held(self.fit, name, value) for name, value in self.held.items())}")
        if self.averaged:
            phrases.append(f"averaged over {describe_averaged(self.predictors, self.averaged, self._settled)}")
        if offset := describe_offset(self.fit):
            phrases.append(offset)
        return ", ".join(phrases)

    def design_rows(self, x: Any, *groups: Any) -> Floats:
        """Rows of the model matrix at values or levels of `x`, in the groups at these positions."""
        return self.predictors.at(self.settings(x, *groups))

    def settings(self, x: Any, *groups: Any) -> dict[str, Any]:
        """Of the predictors that are not averaged, as `Predictors.at` takes them."""
        settings = {g.name: g.settings[group] for g, group in zip(self.groupings, groups, strict=True)}
        return self.held | settings | ({} if self.x is None else {self.x: x})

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
    def _linear(self) -> Linear | None:
        """The quick way to the lines' heights, where averaging is a matter of equal weights on each group alone."""
        predictors, averaged = self.predictors, set(self.averaged)
        if not averaged.isdisjoint(predictors.equal_weights.nest_of) or predictors.left_out(self._settled):
            return None
        if any(predictors.taken_cell_by_cell(b, averaged, predictors.equal_weights) for b in self.fit.design.terms):
            return None
        factors = [predictors.factors[name] for name in self.averaged if name in predictors.factors]
        weights = {factor.variable: np.full(len(factor.levels), 1 / len(factor.levels)) for factor in factors}
        return Linear(self.fit.design, self.fit.coefficients, weights)

    def adjusted(self, rows: Rows) -> Floats:
        """The response without the share of the held predictors and the offset, on the model's scale.

        Each row keeps its residual from its line; after a link, its working residual. It keeps its groups' effects too.
        """
        if not self.can_adjust and not has_link(self.fit):
            return self.fit.observed(rows)
        return rows.once(self, lambda: self.fit.residuals(rows) + self.fit.random_part(rows) + self._heights(rows))

    def adjusted_on(self, scale: Scale, rows: Rows) -> Floats:
        """`adjusted`, on any scale. Where a link is undone, a count becomes a rate, while 0 and 1 stay as they are."""
        if not (has_link(self.fit) and scale.is_back_transformed):
            return scale.of_row(self.adjusted(rows))
        if not self.can_adjust:
            return scale.observed(rows)
        fit, heights = self.fit, self._heights(rows)
        with np.errstate(divide="ignore", invalid="ignore"):
            moved = scale.of_row(fit.link.forward(fit.observed(rows)) + heights - fit.linear_predictor(rows))
        # A value that the link cannot take, such as a negative one under the log, keeps its plain residual.
        unmoved = scale.of_response(fit.link.inverse(heights) + fit.residuals(rows, "response"))
        return np.where(np.isnan(moved), unmoved, moved)

    def _heights(self, rows: Rows) -> Floats:
        """The height of each row's own line at its own `x`."""
        if self._linear is None:
            return self._heights_by_cell(rows)
        two_valued = self.predictors.two_valued
        midpoints = {name: two_valued[name].values.mean() for name in self.averaged if name in two_valued}
        snapped = {g.name: g.settings[g.of(rows)] for g in self.groupings if not g.factor}
        return self._linear(rows.holding(self.held | midpoints | snapped))[0]

    def _heights_by_cell(self, rows: Rows) -> Floats:
        groups = [grouping.of(rows) for grouping in self.groupings]
        if self.x is None:
            return self._heights_at(np.zeros(rows.count), groups)
        if factor := self.predictors.factors.get(self.x):
            return self._heights_at(factor.of(rows), groups)
        x, spread = rows.numbers(self.x), self.predictors.spread(self.x)
        if self.x in self.predictors.two_valued or not self.predictors.is_straight(self.x) or not spread.sd:
            return self._heights_at(x, groups)
        left, right = (self._heights_at(np.full(rows.count, end), groups) for end in (spread.low, spread.high))
        return left + (right - left) * (x - spread.low) / (spread.high - spread.low)

    def _heights_at(self, x: Any, groups: list[Ints]) -> Floats:
        """Evaluates each distinct setting once. A row outside the model may have no level, and then has no height."""
        cell_of = pd.factorize(x, use_na_sentinel=False)[0]
        is_placed = x >= 0 if self.x in self.predictors.factors else np.ones(len(x), dtype=bool)
        for group in groups:
            cell_of = pd.factorize(cell_of * (group.max() + 2) + group)[0]
            is_placed &= group >= 0
        examples = np.empty(cell_of.max() + 1, np.intp)
        examples[cell_of] = np.arange(len(x))
        heights = [
            self.design_rows(x[some], *(group[some] for group in groups)) @ self.fit.coefficients
            for some in np.split(examples, range(self.fit.chunk, len(examples), self.fit.chunk))
        ]
        return np.where(is_placed, np.concatenate(heights)[cell_of], np.nan)
