"""The rows behind each cell of a reference grid, and their raw mean."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from lmwidgets.arrays import Bools, Floats, Ints, divide
from lmwidgets.fit.sample import Rows
from lmwidgets.stats.groups.axes import Axis
from lmwidgets.stats.groups.grid import Grid
from lmwidgets.wording import listing


@dataclass(frozen=True, eq=False)
class Observed:
    n: Ints
    mean: Floats  # NaN where there is no row
    notes: tuple[str, ...]


def observed(grid: Grid) -> Observed:
    """Among the rows that have the fixed levels.

    Along a number, a cell has the rows at exactly its value; or the nearest, if some value shown does not occur.
    """
    values = [(axis.name, *axis.settings[axis.name].tolist()) for axis in grid.axes if axis.is_numeric]
    key = (observed, grid.names, grid.labels, *values, *grid.fixed.items())
    return grid.fit.once(key, lambda: _tally(grid))


def _tally(grid: Grid) -> Observed:
    fit, numeric = grid.fit, [axis for axis in grid.axes if axis.is_numeric]
    exact = [axis for axis in numeric if _every_value_occurs(grid, axis)]
    counts, weights, sums = np.zeros(grid.size, np.intp), np.zeros(grid.size), np.zeros(grid.size)
    for rows in fit.sample.chunks():
        cells = np.zeros(rows.count, dtype=np.intp)
        for axis in grid.axes:
            cells = cells * len(axis.labels) + axis.position_of(rows)
        for name, level in grid.fixed.items():
            cells[grid.predictors.groups[name].of(rows) != level] = grid.size
        for axis in exact:
            cells[~_is_at_its_value(grid, axis, rows)] = grid.size
        response = fit.observed(rows) if rows.weights is None else fit.observed(rows) * rows.weights
        in_cells = np.bincount(cells, minlength=grid.size + 1)[:-1]
        counts += in_cells
        weights += in_cells if rows.weights is None else np.bincount(cells, rows.weights, grid.size + 1)[:-1]
        sums += np.bincount(cells, response, grid.size + 1)[:-1]
    notes = []
    if nearest := [axis.name for axis in numeric if axis not in exact]:
        notes.append(f"For counts and raw means, each row goes with the nearest value shown of {listing(nearest)}.")
    if not counts[grid.exists.ravel()].all():
        notes.append("A cell with no rows has no raw mean.")
    return Observed(counts.reshape(grid.shape), divide(sums, weights).reshape(grid.shape), tuple(notes))


def _is_at_its_value(grid: Grid, axis: Axis, rows: Rows) -> Bools:
    precision = getattr(grid.fit.table[axis.name], "precision", 0.0)
    nearest = axis.settings[axis.name][axis.position_of(rows)]
    return np.isclose(rows.numbers(axis.name), nearest, rtol=max(precision, 1e-15), atol=0)


def _every_value_occurs(grid: Grid, axis: Axis) -> bool:
    occurs = np.zeros(len(axis.labels), dtype=bool)
    for rows in grid.fit.sample.chunks():
        occurs[axis.position_of(rows)[_is_at_its_value(grid, axis, rows)]] = True
    return bool(occurs.all())
