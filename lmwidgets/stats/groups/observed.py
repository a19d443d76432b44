"""The rows behind each cell of a reference grid, and their raw mean."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from lmwidgets.arrays import Bools, Floats, Ints, divide
from lmwidgets.fit.fit import Fit
from lmwidgets.fit.sample import Rows
from lmwidgets.stats.groups.axes import Axis
from lmwidgets.stats.groups.grid import Grid
from lmwidgets.stats.scales import Scale, has_link
from lmwidgets.wording import listing


@dataclass(frozen=True, eq=False)
class Observed:
    n: Ints
    mean: Floats  # NaN where there is no row
    notes: tuple[str, ...]


def observed(grid: Grid, scale: Scale) -> Observed:
    """Among the rows that have the fixed levels, and on `scale`: beside geometric means, raw ones are geometric too.

    Along a number, a cell has the rows at exactly its value; or the nearest, if some value shown does not occur.
    """
    values = [(axis.name, *axis.settings[axis.name].tolist()) for axis in grid.axes if axis.is_numeric]
    is_smeared = scale.smearing is not None
    key = (observed, grid.names, grid.labels, is_smeared, *values, *grid.fixed.items())
    raw = grid.fit.once(key, lambda: _tally(grid, scale if is_smeared else None))
    return raw if is_smeared else replace(raw, mean=scale.of_response(raw.mean))


def _without_offset(fit: Fit, rows: Rows) -> tuple[Floats, Floats | None]:
    """The response as it would be with the offset at 0, and its weights. A raw rate is a total over total exposure."""
    response, weights = fit.observed(rows), fit.prior_weights(rows)
    if fit.formula.offsets and not has_link(fit):
        return response - fit.offset(rows), weights
    if fit.formula.offsets and fit.link.name == "log":
        exposure = np.exp(fit.offset(rows))
        return response / exposure, exposure if weights is None else exposure * weights
    return response, weights


def _tally(grid: Grid, undone_first: Scale | None) -> Observed:
    fit, numeric = grid.fit, [axis for axis in grid.axes if axis.is_numeric]
    exact = [axis for axis in numeric if _every_value_occurs(grid, axis)]
    counts, weights, sums = np.zeros(grid.size, np.intp), np.zeros(grid.size), np.zeros(grid.size)
    for rows in fit.sample.chunks():
        cells = grid.cell_of(rows)
        for name, level in grid.fixed.items():
            cells[grid.predictors.groups[name].of(rows) != level] = grid.size
        for axis in exact:
            cells[~_is_at_its_value(grid, axis, rows)] = grid.size
        response, row_weights = _without_offset(fit, rows)
        if undone_first:
            response = undone_first.of_response(response)
        in_cells = np.bincount(cells, minlength=grid.size + 1)[:-1]
        counts += in_cells
        weights += in_cells if row_weights is None else np.bincount(cells, row_weights, grid.size + 1)[:-1]
        sums += np.bincount(cells, response if row_weights is None else response * row_weights, grid.size + 1)[:-1]
    notes = []
    if nearest := [axis.name for axis in numeric if axis not in exact]:
        notes.append(f"For counts and raw means, each row goes with the nearest value shown of {listing(nearest)}.")
    if fit.formula.offsets and has_link(fit) and fit.link.name != "log":
        notes.append("Raw means are at the rows' own offsets.")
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
