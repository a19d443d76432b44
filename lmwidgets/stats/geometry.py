"""A coefficient as something to see: a height, a gap between two lines, or a rise over a run.

It is derived from the comparison that the coefficient estimates, so one rule serves every coding.
"""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import product
from typing import Any

import numpy as np

from lmwidgets.arrays import Floats
from lmwidgets.fit.design import Factor
from lmwidgets.fit.fit import Fit
from lmwidgets.fit.predictors import Predictors
from lmwidgets.spec.coding import weights_in_words
from lmwidgets.spec.terms import Variable
from lmwidgets.stats.claims import mixed_with, readings
from lmwidgets.stats.effect import describe_value
from lmwidgets.stats.partial import points_on_curve
from lmwidgets.wording import listing

_ENDS = 2  # a line's first values are at the two ends of the run, and the rest are along the axis


@dataclass(frozen=True)
class Side:
    """One end of a comparison: a value of a number, or weights on a factor's levels."""

    setting: Any
    words: str


@dataclass(frozen=True)
class Geometry:
    """An arrow at `x` from `start` to `end`, whose length divided by `run` is the coefficient."""

    grid: Floats  # empty if the lines are flat
    upper: Floats
    lower: Floats | None
    sides: tuple[Side, Side] | None  # what the two lines are, if one predictor tells them apart
    subject: str | None  # that predictor
    x: float
    start: float
    end: float
    run: float
    run_from: tuple[float, float] | None  # where a run along the axis begins
    multiple: float  # of the gap between the lines that the arrow spans
    crossed: tuple[str, ...]  # the predictors that tell the lines apart
    run_in: tuple[str, ...]  # the variables that the run is measured in
    fixed: tuple[str, ...]  # in words, the settings of other predictors that the coefficient depends on

    @property
    def value(self) -> float:
        return (self.end - self.start) / self.run


@dataclass(frozen=True)
class _Pair:
    """The two ends of a comparison along one predictor."""

    upper: Side
    lower: Side
    size: float  # the multiple of their gap for a factor, and the run between them for a number


def geometry(fit: Fit, column: int, x: str | None, held: Mapping[str, Any] | None = None) -> Geometry | None:
    """On a plot against the numeric predictor `x`, or with flat lines. None if no such picture would be true."""
    predictors, block = Predictors.of(fit), fit.design.block_of[column]
    if np.isnan(fit.estimates[column]) or column in mixed_with(fit):
        return None
    reading, settings = readings(fit)[block], dict(held or {})
    fixed: dict[str, str] = {}
    for variable in reading.zeroed:
        name = variable.columns[0]
        if name in predictors.factors:
            return None
        settings[name] = _origin(fit, variable)
        if name != x:
            fixed[name] = describe_value(fit, name, settings[name])
    for factor in reading.at_baseline:
        settings[factor.name] = factor.coding.baseline
        fixed[factor.name] = _average(factor, factor.coding.baseline)

    pairs: dict[str, _Pair] = {}
    multiple, run = 1.0, 1.0
    for part, at in zip(block.parts, block.positions(column), strict=True):
        name = part.variable.columns[0]
        if part.factor and predictors.factors.get(name) is part.factor:
            if part.every_level:
                settings[name], fixed[name] = at, part.factor.levels[at]
            else:
                pairs[name] = _split(part.factor, part.factor.coding.comparisons[at])
                multiple *= pairs[name].size
        elif not part.factor and name in predictors.numbers and not part.variable.is_basis:
            pairs[name] = _step(fit, part.variable, wide=name == x)
            run *= pairs[name].size
        else:
            return None

    along = pairs.pop(x, None) if x else None
    grid = np.zeros(0)
    if x:
        spread = predictors.spread(x)
        here = settings.get(x, spread.mean)
        ends = [along.lower.setting, along.upper.setting] if along else [here, here]
        points = 2 if predictors.is_straight(x) else points_on_curve(predictors.variables(x))
        grid = np.linspace(spread.low, spread.high, points)
        settings[x] = np.array([*ends, *grid])
    upper, lower = _lines(fit, settings, pairs, _ENDS + len(grid))
    multiple *= 2 ** max(len(pairs) - 1, 0)  # each line is the mean of this many cells
    gap = upper - lower
    if not _is_coefficient(fit, column, multiple * (gap[1] - gap[0] if along else gap[0]) / run):
        return None

    top, bottom = upper @ fit.coefficients, lower @ fit.coefficients
    if along:
        bottom += top[0] - bottom[0]  # moved, so that both lines leave from one point
    drawn = slice(_ENDS if x else 0, None)
    subject = next(iter(pairs)) if len(pairs) == 1 else None
    return Geometry(
        grid=grid,
        upper=top[drawn],
        lower=bottom[drawn] if pairs else None,
        sides=(pairs[subject].upper, pairs[subject].lower) if subject else None,
        subject=subject,
        x=float(settings[x][1]) if x else math.nan,
        start=float(bottom[1]),
        end=float(bottom[1] + multiple * (top[1] - bottom[1])),
        run=run,
        run_from=(float(settings[x][0]), float(top[0])) if along and x else None,
        multiple=multiple,
        crossed=tuple(pairs),
        run_in=tuple(part.variable.label for part in block.parts if not part.factor),
        fixed=tuple(f"{name} = {value}" for name, value in fixed.items()),
    )


def _lines(fit: Fit, settings: Mapping[str, Any], pairs: Mapping[str, _Pair], points: int) -> tuple[Floats, Floats]:
    """Rows of the model matrix for the mean of the cells that a comparison adds, and of those that it subtracts."""
    added: list[Floats] = []
    subtracted: list[Floats] = []
    for sides in product(*((pair.upper, pair.lower) for pair in pairs.values())):
        cell = {name: side.setting for name, side in zip(pairs, sides, strict=True)}
        rows = np.broadcast_to(Predictors.of(fit).at({**settings, **cell}), (points, fit.design.width))
        minus_signs = sum(side is pair.lower for side, pair in zip(sides, pairs.values(), strict=True))
        if minus_signs % 2:
            subtracted.append(rows)
        else:
            added.append(rows)
    upper = np.mean(added, axis=0)
    return upper, np.mean(subtracted, axis=0) if subtracted else np.zeros_like(upper)


def _is_coefficient(fit: Fit, column: int, combination: Floats) -> bool:
    """Whether a combination of the coefficients is just this one, up to rounding in the units of each column."""
    error, norms = combination.copy(), fit.decomposition.norms
    error[column] -= 1
    return bool((np.abs(error) * norms).max() <= 1e-6 * norms[column] + 1e-10 * norms.max())


def _split(factor: Factor, weights: Floats) -> _Pair:
    """The two averages of levels whose difference, times a number, is a comparison."""
    size = float(weights.clip(min=0).sum())
    upper, lower = weights.clip(min=0) / size, (-weights).clip(min=0) / size
    if np.allclose(upper - weights, 1 / len(weights)):  # sum coding: from the mean of all levels, not of the others
        lower, size = upper - weights, 1.0
    return _Pair(Side(upper, _average(factor, upper)), Side(lower, _average(factor, lower)), size)


def _average(factor: Factor, weights: Floats) -> str:
    present = np.flatnonzero(np.abs(weights) > 1e-12)
    if len(present) == 1:
        return factor.levels[present[0]]
    if weights.min() < 0:  # a custom matrix can put its baseline outside the levels
        return weights_in_words(weights, factor.levels)
    kind = "mean" if np.ptp(weights[present]) < 1e-9 else "weighted mean"
    levels = "all levels" if len(present) == len(weights) else listing((factor.levels[at] for at in present), 3)
    return f"{kind} of {levels}"


def _step(fit: Fit, variable: Variable, wide: bool) -> _Pair:
    """Two values of a column, a round distance apart, and how far apart the variable is at them."""
    name = variable.columns[0]
    spread = fit.sample.spread(name)
    wanted = (spread.high - spread.low) / 3 if wide else min(spread.sd, (spread.high - spread.low) / 2) or 1.0
    unit = 10.0 ** math.floor(math.log10(wanted or 1))
    distance = unit * max(step for step in (1, 2, 5) if step * unit <= max(wanted, unit))
    low = min(max(round((spread.mean - distance / 2) / unit) * unit, spread.low), spread.high - distance)
    values = np.array([low + distance, low])
    ends = fit.sample.rows(np.zeros(2, dtype=np.intp)).holding({name: values}).values(variable)
    upper, lower = (Side(value, f"{name} = {describe_value(fit, name, value)}") for value in values.tolist())
    return _Pair(upper, lower, float(ends[0] - ends[1]) or math.nan)


def _origin(fit: Fit, variable: Variable) -> float:
    """The value of its column at which a variable is zero; 0 if there is none."""
    name, expr = variable.columns[0], variable.expr
    if expr.op == "column" or len(variable.columns) > 1 or name not in Predictors.of(fit).numbers:
        return 0.0
    if variable.function and expr.args[0].op == "column":
        origin = variable.function.origin(expr, fit.sample.learned.get(expr))
        if origin is not None:
            return origin
    if variable.is_basis:
        return 0.0
    spread = fit.sample.spread(name)
    # Look for a change of sign ever further from the mean. Six passes of 256 points then narrow it to about 1e-12.
    reach = (spread.high - spread.low) * np.geomspace(1e-3, 1e6, 600)
    grid = np.sort(np.concatenate([[0.0, 1.0], spread.mean - reach, spread.mean + reach]))
    for _ in range(6):
        with np.errstate(all="ignore"):
            signs = np.sign(fit.sample.rows(np.zeros(len(grid), dtype=np.intp)).holding({name: grid}).values(variable))
        if (signs == 0).any():
            return float(grid[(signs == 0).argmax()])
        crossings = np.flatnonzero(signs[:-1] * signs[1:] < 0)
        if not len(crossings):
            return 0.0
        grid = np.linspace(grid[crossings[0]], grid[crossings[0] + 1], 256)
    return float(grid[0])
