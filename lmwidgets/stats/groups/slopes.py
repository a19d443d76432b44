"""The slope of a covariate within groups, or along another number."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from lmwidgets.arrays import Bools, Floats, divide
from lmwidgets.data.column import Numbers
from lmwidgets.errors import ModelError
from lmwidgets.fit.fit import Fit
from lmwidgets.fit.predictors import Predictors
from lmwidgets.fit.sample import Rows
from lmwidgets.spec.expression import LOGICAL
from lmwidgets.spec.terms import Variable
from lmwidgets.stats.groups.grid import At, By, Grid, names_in
from lmwidgets.stats.groups.means import gap_notes, own_df
from lmwidgets.stats.groups.pairwise import Pairs, compare_rows
from lmwidgets.stats.inference import Estimates, check_level, t_critical
from lmwidgets.stats.model_scale import in_link_units
from lmwidgets.stats.scales import has_link, model_label
from lmwidgets.wording import percent


@dataclass(frozen=True, eq=False)
class Slopes:
    """Each array has an axis for each of `names`."""

    covariate: str  # what the slopes are per unit of
    units: str  # " in log odds", under a link
    names: tuple[str, ...]
    labels: tuple[tuple[str, ...], ...]
    estimate: Floats
    std_error: Floats
    df: Floats | None  # unless they are the residual ones
    t: Floats
    p_value: Floats
    conf_low: Floats
    conf_high: Floats
    exists: Bools  # as for means
    held: str
    cautions: tuple[str, ...]
    notes: tuple[str, ...]


@dataclass(frozen=True)
class Region:
    low: float
    high: float
    sign: int  # of the slope, or 0 where its interval includes zero
    share: float  # of the rows


@dataclass(frozen=True, eq=False)
class JohnsonNeyman:
    covariate: str
    moderator: str
    bounds: Floats  # where the band crosses zero; for a straight moderator and one df, outside the data too
    regions: tuple[Region, ...]  # they cover the moderator's range
    values: Floats  # of the moderator, including the bounds that are within its range
    slope: Floats
    conf_low: Floats
    conf_high: Floats
    held: str
    cautions: tuple[str, ...]
    notes: tuple[str, ...]


class _Gradient:
    """Rows of weights for the slope: per unit of a column, or of the transform of it that the user named."""

    def __init__(self, fit: Fit, covariate: str, by: By, weights: str, at: At) -> None:
        self.fit, self.predictors = fit, Predictors.of(fit)
        self.name = self.predictors.number(covariate)
        self.grid = Grid(fit, names_in(by), weights, at, covariate=self.name)
        variables = self.predictors.variables(self.name)
        if all(v in fit.design.factors or v.expr.op in LOGICAL for v in variables):
            raise ModelError(f"'{self.name}' enters this model only in steps, so it has no slope.")
        named = (v for v in variables if covariate in (v.label, v.text) and v.expr.op != "column" and not v.is_basis)
        self.unit: Variable | None = next(named, None)
        self.label = self.unit.label if self.unit else self.name
        # A number with two values has one slope, that of the chord, whatever is made of it.
        is_chord = self.name in self.predictors.two_valued
        self.is_constant = is_chord or self.predictors.is_straight(self.name) or variables == [self.unit]
        self.held = self.grid.in_words(without=self.name if self.is_constant else None)
        self.cautions = self.grid.interaction_notes(self.name, "slopes")

    def rows(self, changes: At = None) -> Floats:
        changes = dict(changes or {})
        x = np.atleast_1d(self.grid.settings[self.name])
        rows = self._derivative(lambda values: self.grid.rows(changes | {self.name: values}), x)
        return divide(rows, self._derivative(self._unit_at, x)) if self.unit else rows

    def _unit_at(self, x: Floats) -> Floats:
        assert self.unit
        rows = Rows(self.fit.sample, {self.name: Numbers(self.name, x)}, slice(None), len(x))
        return rows.values(self.unit)[:, None]

    def _derivative(self, function: Callable[[Floats], Floats], x: Floats) -> Floats:
        def central(step: float) -> Floats:
            above, below = x + step, x - step
            return divide(function(above) - function(below), (above - below)[:, None])

        if two := self.predictors.two_valued.get(self.name):
            low, high = (np.full(len(x), value) for value in two.values)
            return (function(high) - function(low)) / (high - low)[:, None]
        scale = self.predictors.spread(self.name).sd or 1.0
        if self.predictors.is_straight(self.name):
            return central(scale)
        for step in (1e-3 * scale, 1e-5 * scale, 1e-7 * scale):
            wide, narrow = central(step), central(step / 2)
            if (np.abs(wide - narrow) <= 1e-4 * np.abs(narrow).max(axis=1, keepdims=True)).all():
                break
        return narrow + (narrow - wide) / 3  # Richardson's extrapolation

    @property
    def notes(self) -> list[str]:
        notes = self.scale_notes
        if not self.is_constant and self.name not in self.grid.names:
            notes.append(f"The fit need not be straight in {self.name}, so these are slopes of tangents, {self.held}.")
        return notes

    @property
    def scale_notes(self) -> list[str]:
        return [f"Slopes are on the scale of {model_label(self.fit)}."] if has_link(self.fit) else []


def slopes(
    fit: Fit, covariate: str, by: By = None, *, weights: str = "equal", at: At = None, level: float = 0.95
) -> Slopes:
    gradient = _Gradient(fit, covariate, by, weights, at)
    grid, estimates = gradient.grid, Estimates.of(fit, gradient.rows())
    low, high = estimates.interval(check_level(level))
    estimate, std_error = estimates.estimate.reshape(grid.shape), estimates.std_error.reshape(grid.shape)
    gaps = gap_notes(fit, estimate[grid.exists], std_error[grid.exists], "slope")
    return Slopes(
        covariate=gradient.label,
        units=in_link_units(fit),
        names=grid.names,
        labels=grid.labels,
        estimate=estimate,
        std_error=std_error,
        df=own_df(estimates, grid.shape),
        t=estimates.t.reshape(grid.shape),
        p_value=estimates.p_value.reshape(grid.shape),
        conf_low=low.reshape(grid.shape),
        conf_high=high.reshape(grid.shape),
        exists=grid.exists,
        held=gradient.held,
        cautions=gradient.cautions,
        notes=(*gradient.notes, *_parallel_notes(gradient), *grid.notes, *gaps),
    )


def slope_differences(
    fit: Fit,
    covariate: str,
    by: By,
    adjust: str = "tukey",
    *,
    weights: str = "equal",
    at: At = None,
    control: object = None,
    level: float = 0.95,
) -> Pairs:
    """Between the levels of the last of `by`, within any others."""
    if not names_in(by):
        raise ModelError("Say whose slopes to compare, as in by='group'.")
    gradient = _Gradient(fit, covariate, by, weights, at)
    pairs = compare_rows(gradient.grid, gradient.rows(), adjust, control, level)
    notes = (*gradient.notes, *_parallel_notes(gradient), *pairs.notes)
    noun = f"difference{in_link_units(fit)}"
    return replace(pairs, held=gradient.held, cautions=gradient.cautions, notes=notes, noun=noun)


def _parallel_notes(gradient: _Gradient) -> list[str]:
    predictors = gradient.predictors
    partners = {gradient.name, *predictors.partners(gradient.name)}
    # Through nesting, a slope can differ between the levels of a factor that it shares no term with.
    partners.update(*(predictors.equal_weights.nest_of.get(name, ()) for name in list(partners)))
    return [
        f"The model has no {gradient.name}:{name} interaction, so it makes the slopes equal across {name}."
        for name in gradient.grid.names
        if name not in partners
    ]


def johnson_neyman(
    fit: Fit,
    covariate: str,
    moderator: str,
    *,
    weights: str = "equal",
    at: At = None,
    level: float = 0.95,
    points: int = 101,
) -> JohnsonNeyman:
    """The values of `moderator` at which the slope of `covariate` differs from zero, each judged on its own."""
    gradient = _Gradient(fit, covariate, None, weights, at)
    predictors, level = gradient.predictors, check_level(level)
    if (name := predictors.name(moderator)) in predictors.groups:
        kind = "has only two values" if name in predictors.two_valued else "is a factor"
        raise ModelError(f"'{name}' {kind}, so there is no range to search. Compare the slopes by {name} instead.")
    if name not in predictors.partners(gradient.name):
        raise ModelError(f"'{gradient.name}' and '{name}' do not interact in this model. Add their interaction first.")
    if name in map(predictors.name, at or {}):
        raise ModelError(f"'{name}' runs over its whole range here, so at= cannot set it. Leave it out of at=.")
    spread = predictors.spread(name)

    def along(values: Floats) -> Estimates:
        return Estimates.of(fit, gradient.rows({name: values}))

    def signs(values: Floats) -> Floats:
        low, high = along(values).interval(level)
        return np.where(low > 0, 1.0, np.where(high < 0, -1.0, 0.0))

    ends = along(np.array([spread.low, spread.high]))
    if np.isnan(ends.t).any():
        is_unknown = np.isnan(ends.estimate).any()
        reason = "A column is aliased or a cell is empty. Simplify the model." if is_unknown else fit.why_no_error
        raise ModelError(f"The slope of '{gradient.name}' along '{name}' cannot be tested. {reason}")
    if predictors.is_straight(name) and not np.ndim(ends.df):
        centre, further = gradient.rows({name: spread.mean + np.array([0, spread.sd])})
        line = np.array([centre, further - centre])
        bounds = spread.mean + spread.sd * _crossings(fit, line, t_critical(ends.df, level))
    else:  # the critical value may change along the way, so there is no formula
        bounds = _changes(signs, np.linspace(spread.low, spread.high, 1001))
    inside = bounds[(bounds > spread.low) & (bounds < spread.high)]
    edges = np.array([spread.low, *inside, spread.high])
    counts = np.zeros(len(edges) - 1)
    for rows in fit.sample.chunks():
        counts += np.bincount(np.searchsorted(inside, rows.numbers(name)), minlength=len(counts))
    regions = tuple(
        Region(low, high, int(sign), float(rows / fit.n))
        for (low, high), sign, rows in zip(
            pairwise(edges.tolist()), signs(edges[:-1] + np.diff(edges) / 2), counts, strict=True
        )
    )
    values = np.union1d(np.linspace(spread.low, spread.high, points), inside)
    estimates, others = along(values), Grid(fit, [name], weights, at, covariate=gradient.name)
    low, high = estimates.interval(level)
    return JohnsonNeyman(
        covariate=gradient.label,
        moderator=name,
        bounds=bounds,
        regions=regions,
        values=values,
        slope=estimates.estimate,
        conf_low=low,
        conf_high=high,
        held=others.in_words(without=gradient.name if gradient.is_constant else None),
        cautions=others.interaction_notes(gradient.name, "slopes"),
        notes=(
            f"Each value of {name} is judged on its own, by the slope's {percent(level)} interval there.",
            *gradient.scale_notes,
        ),
    )


def _crossings(fit: Fit, line: Floats, critical: float) -> Floats:
    """The m at which the combination line[0] + m·line[1] is `critical` standard errors from zero."""
    values, roots = line @ fit.coefficients, line @ fit.covariance_factor
    form = np.outer(values, values) - critical**2 * roots @ roots.T
    crossings = np.roots([form[1, 1], 2 * form[0, 1], form[0, 0]])
    return np.sort(crossings[np.isreal(crossings)].real)


def _changes(signs: Callable[[Floats], Floats], grid: Floats) -> Floats:
    """Where `signs` changes, by bisection. From −1 to 1 it changes twice, however narrow the gap."""
    on_grid = signs(grid)
    bounds: list[float] = []
    for sign in (-1, 1):
        has_sign = on_grid == sign
        before = np.flatnonzero(has_sign[1:] != has_sign[:-1])
        low, high = grid[before], grid[before + 1]
        for _ in range(32 if len(before) else 0):
            middle = (low + high) / 2
            unchanged = (signs(middle) == sign) == has_sign[before]
            low, high = np.where(unchanged, middle, low), np.where(unchanged, high, middle)
        bounds.extend((low + high) / 2)
    return np.sort(bounds)
