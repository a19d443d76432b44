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
from lmwidgets.spec.terms import Variable
from lmwidgets.stats.claims import readings
from lmwidgets.stats.effect import describe_value
from lmwidgets.wording import listing

_POINTS = 25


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


def geometry(fit: Fit, column: int, x: str | None, held: Mapping[str, Any] | None = None) -> Geometry | None:
    """On a plot against the numeric predictor `x`, or with flat lines. None if no such picture would be true."""
    predictors, block = Predictors.of(fit), fit.design.block_of[column]
    where, settings = readings(fit)[block], dict(held or {})
    if np.isnan(fit.estimates[column]):
        return None
    for variable in where.zeroed:
        if variable.columns[0] in predictors.factors:
            return None
        settings[variable.columns[0]] = _origin(fit, variable)
    settings |= {factor.name: factor.coding.baseline for factor in where.at_baseline}
    fixed = {v.columns[0]: "" for v in where.zeroed if v.columns[0] in predictors.numbers}
    fixed = {name: describe_value(fit, name, settings[name]) for name in fixed if name != x}
    fixed |= {factor.name: _average(factor, factor.coding.baseline) for factor in where.at_baseline}
    pairs: dict[str, tuple[Side, Side]] = {}
    multiple, run = 1.0, 1.0
    for part, at in zip(block.parts, block.positions(column), strict=True):
        name = part.variable.columns[0]
        if part.factor and predictors.factors.get(name) is part.factor:
            if part.every_level:
                settings[name], fixed[name] = at, part.factor.levels[at]
                continue
            *sides, size = _split(part.factor, part.factor.coding.comparisons[at])
            pairs[name], multiple = (sides[0], sides[1]), multiple * size
        elif not part.factor and name in predictors.numbers and part.variable.expr.op != "poly":
            *sides, size = _step(fit, part.variable, wide=name == x)
            pairs[name], run = (sides[0], sides[1]), run * size
        else:
            return None
    along = pairs.pop(x, None) if x else None
    grid = np.zeros(0)
    if x:
        spread = predictors.spread(x)
        ends = [along[1].setting, along[0].setting] if along else [settings.get(x, spread.mean)] * 2
        grid = np.linspace(spread.low, spread.high, 2 if predictors.is_straight(x) else _POINTS)
        settings[x] = np.array([*ends, *grid])

    # With several comparisons, the cells that enter with a plus sign make one line, and the others the other.
    lines: list[list[Floats]] = [[], []]
    for choice in product((0, 1), repeat=len(pairs)):
        chosen = {name: sides[side].setting for (name, sides), side in zip(pairs.items(), choice, strict=True)}
        lines[sum(choice) % 2].append(
            np.broadcast_to(predictors.at(settings | chosen), (2 + len(grid), fit.design.width))
        )
    multiple *= len(lines[0])
    upper = np.mean(lines[0], axis=0)
    lower = np.mean(lines[1], axis=0) if pairs else np.zeros_like(upper)
    gap = upper - lower
    combination = multiple * (gap[1] - gap[0] if along else gap[0]) / run
    combination[column] -= 1
    norms = fit.solution.norms
    if not (np.abs(combination) * norms).max() <= 1e-6 * norms[column] + 1e-10 * norms.max():
        return None

    top, bottom = upper @ fit.beta, lower @ fit.beta
    if along:
        bottom += top[0] - bottom[0]  # moved, so that both lines leave from one point
    start = float(bottom[1])
    only = next(iter(pairs)) if len(pairs) == 1 else None
    return Geometry(
        grid,
        top[2:] if x else top,
        (bottom[2:] if x else bottom) if pairs else None,
        pairs[only] if only else None,
        only,
        float(settings[x][1]) if x else math.nan,
        start,
        start + multiple * float(top[1] - bottom[1]),
        run,
        (float(settings[x][0]), float(top[0])) if along and x else None,
        multiple,
        tuple(pairs),
        tuple(part.variable.label for part in block.parts if not part.factor),
        tuple(f"{name} = {value}" for name, value in fixed.items()),
    )


def _split(factor: Factor, weights: Floats) -> tuple[Side, Side, float]:
    """The two averages of levels whose difference, times a number, is a comparison."""
    size = float(weights.clip(min=0).sum())
    upper, lower = weights.clip(min=0) / size, (-weights).clip(min=0) / size
    if np.allclose(upper - weights, 1 / len(weights)):
        lower, size = upper - weights, 1.0
    return Side(upper, _average(factor, upper)), Side(lower, _average(factor, lower)), size


def _average(factor: Factor, weights: Floats) -> str:
    present = np.flatnonzero(np.abs(weights) > 1e-12)
    if len(present) == 1:
        return factor.levels[present[0]]
    kind = "mean" if np.ptp(weights[present]) < 1e-9 else "weighted mean"
    levels = "all levels" if len(present) == len(weights) else listing((factor.levels[at] for at in present), 3)
    return f"{kind} of {levels}"


def _step(fit: Fit, variable: Variable, wide: bool) -> tuple[Side, Side, float]:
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
    return upper, lower, float(ends[0] - ends[1]) or math.nan


def _origin(fit: Fit, variable: Variable) -> float:
    """The value of its column at which a variable is zero; 0 if there is none."""
    name, expr = variable.columns[0], variable.expr
    if expr.op in ("column", "poly") or len(variable.columns) > 1 or name not in Predictors.of(fit).numbers:
        return 0.0
    spread = fit.sample.spread(name)
    if expr.op in ("scale", "center") and expr.args[0].op == "column":
        return spread.mean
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
