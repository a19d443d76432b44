"""The fitted lines along one predictor, as a tidy frame."""

from __future__ import annotations

from collections.abc import Mapping
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd

from lmwidgets import limits
from lmwidgets.arrays import Floats, Ints
from lmwidgets.errors import ModelError
from lmwidgets.fit.fit import Fit
from lmwidgets.fit.link import IDENTITY
from lmwidgets.fit.predictors import Predictors
from lmwidgets.stats.groups.grid import At, By, Grid, names_in
from lmwidgets.stats.groups.means import averaging_notes, gap_notes
from lmwidgets.stats.inference import Estimates, check_level
from lmwidgets.stats.noted import noted
from lmwidgets.stats.scales import BackTransform, predictor_scale, response_scale
from lmwidgets.stats.values import as_in_the_data

_RESULTS = ("estimate", "conf_low", "conf_high")


def curves(
    fit: Fit,
    x: str,
    by: By = None,
    at: At = None,
    *,
    weights: str = "equal",
    back_transform: BackTransform = None,
    level: float = 0.95,
    points: int = 100,
) -> pd.DataFrame:
    """Each line spans its own group's values of `x`. A factor, or a number whose values `at` gives, has just those."""
    predictors, scale, level = Predictors.of(fit), response_scale(fit, back_transform), check_level(level)
    x = predictors.name(x)
    if not isinstance(points, Integral) or points < 2:
        raise ModelError(f"points= takes a whole number of at least 2, not {points!r}.")
    is_chosen = isinstance(at, Mapping) and x in map(predictors.name, at)
    if x in predictors.groups or is_chosen or x in map(predictors.name, names_in(by)):
        grid, along = Grid(fit, [*names_in(by), x], weights, at), {}
        cells = np.flatnonzero(grid.exists)
    else:
        grid = Grid(fit, names_in(by), weights, at, covariate=x)
        if grid.size * points * fit.design.width > limits.MATRIX_ELEMENTS // 10:
            raise ModelError(f"{grid.size:,} lines of {points:,} points are above the limit. Ask for fewer points.")
        lines = np.flatnonzero(grid.exists)
        cells, along = np.repeat(lines, points), {x: _steps(grid, x, points)[lines].ravel()}
    if taken := [name for name in (x, *grid.names) if name in _RESULTS]:
        raise ModelError(f"The result has its own column '{taken[0]}'. Rename the predictor of that name.")
    estimates = Estimates.of(fit, grid.rows_at(cells, along))
    ends = estimates.interval(level)
    shown = scale.summaries(estimates.estimate, estimates.std_error, *ends)
    columns = {name: as_in_the_data(fit, name, values) for name, values in along.items()} | _settings(grid, cells)
    table = pd.DataFrame({x: columns.pop(x)} | columns | {name: getattr(shown, name) for name in _RESULTS})
    held = grid.in_words(without=x)
    notes = [f"Lines are {held}."] if held else []
    notes += [*grid.notes, *gap_notes(fit, estimates.estimate, estimates.std_error, "point")]
    notes += [*scale.notes(estimates.estimate, *ends), *averaging_notes(grid, scale)]
    return noted(table, notes, held=held, response=scale.label)


def _steps(grid: Grid, x: str, points: int) -> Floats:
    """For each line, even steps on the scale on which `x` enters. A group with no rows takes the whole range."""
    low, high = np.full((2, grid.size), np.nan)
    for rows in grid.fit.sample.chunks():
        cells = grid.cell_of(rows)
        np.fmin.at(low, cells, rows.numbers(x))
        np.fmax.at(high, cells, rows.numbers(x))
    low, high = np.where(np.isnan(low), np.nanmin(low), low), np.where(np.isnan(high), np.nanmax(high), high)
    scale = predictor_scale(grid.fit, x) or IDENTITY
    steps = scale.inverse(np.linspace(scale.forward(low), scale.forward(high), points, axis=1))
    steps[:, 0], steps[:, -1] = low, high  # which the round trip may have rounded
    return steps


def _settings(grid: Grid, cells: Ints) -> dict[str, Any]:
    """Numbers as the data hold them, and factors as categories in the model's order."""
    columns: dict[str, Any] = {}
    for axis, positions in zip(grid.axes, np.indices(grid.shape).reshape(len(grid.shape), grid.size), strict=True):
        if axis.name in grid.predictors.numbers:
            columns[axis.name] = as_in_the_data(grid.fit, axis.name, axis.settings[axis.name][positions[cells]])
        else:
            columns[axis.name] = pd.Categorical.from_codes(positions[cells], pd.Index(axis.labels))
    return columns
