"""Adjusted means, with the raw ones beside them."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from lmwidgets.arrays import Bools, Floats, Ints
from lmwidgets.fit.fit import Fit
from lmwidgets.fit.predictors import Predictors
from lmwidgets.stats.groups.grid import At, By, Grid, names_in
from lmwidgets.stats.groups.logscale import require_log_scale
from lmwidgets.stats.groups.observed import observed
from lmwidgets.stats.inference import Estimates, check_level
from lmwidgets.wording import count


@dataclass(frozen=True, eq=False)
class Means:
    """Each array has an axis for each of `names`: those of `by`, and then the factor."""

    names: tuple[str, ...]
    labels: tuple[tuple[str, ...], ...]
    estimate: Floats
    std_error: Floats
    df: Floats | None  # unless they are the residual ones
    conf_low: Floats
    conf_high: Floats
    raw_mean: Floats  # NaN in an empty cell
    n: Ints
    exists: Bools  # False for a nested level beside another's outer level: a cell to leave out
    response: str  # what these are means of
    held: str  # where the other predictors are, in words
    cautions: tuple[str, ...]  # about interactions that the means hide
    notes: tuple[str, ...]
    is_back_transformed: bool


def factor_grid(fit: Fit, factor: str, by: By, weights: str, at: At) -> Grid:
    Predictors.of(fit).group(factor)
    return Grid(fit, [*names_in(by), factor], weights, at)


def gap_notes(fit: Fit, estimate: Floats, std_error: Floats, noun: str) -> list[str]:
    """The reason for each kind of NaN."""
    notes, is_unknown = [], np.isnan(estimate)
    if is_unknown.any():
        reason = "an empty cell, an aliased column, or a value at which a term is undefined"
        notes.append(f"{count(int(is_unknown.sum()), noun)} cannot be estimated, because of {reason}.")
    if np.isnan(std_error[~is_unknown]).any() or fit.is_exact:
        notes.append(fit.why_no_error)
    elif (std_error == 0).any():
        notes.append(f"A {noun} that the model itself fixes has no error and no test.")
    return notes


def own_df(estimates: Estimates, shape: tuple[int, ...]) -> Floats | None:
    if not estimates.has_own_df:
        return None
    return np.where(np.isnan(estimates.std_error), np.nan, estimates.df).reshape(shape)


def means(
    fit: Fit,
    factor: str,
    by: By = None,
    *,
    weights: str = "equal",
    at: At = None,
    back_transform: bool = False,
    level: float = 0.95,
) -> Means:
    """With `by`, this is also the grid of cell means that an interaction plot shows."""
    return means_on(factor_grid(fit, factor, by, weights, at), back_transform, level)


def means_on(grid: Grid, back_transform: bool, level: float) -> Means:
    fit, level, exists = grid.fit, check_level(level), grid.exists.ravel()
    scale = require_log_scale(fit) if back_transform else None
    estimates, raw = Estimates.of(fit, grid.own_rows), observed(grid)
    summaries = (estimates.estimate, estimates.std_error, *estimates.interval(level))
    notes = [*grid.notes, *gap_notes(fit, estimates.estimate[exists], estimates.std_error[exists], "mean"), *raw.notes]
    if scale:
        summaries = scale.means(*summaries)
        notes.append(scale.means_note)
    estimate, std_error, low, high = (values.reshape(grid.shape) for values in summaries)
    return Means(
        names=grid.names,
        labels=grid.labels,
        estimate=estimate,
        std_error=std_error,
        df=own_df(estimates, grid.shape),
        conf_low=low,
        conf_high=high,
        raw_mean=scale.restore(raw.mean) if scale else raw.mean,
        n=raw.n,
        exists=grid.exists,
        response=scale.original if scale else fit.response.label,
        held=grid.in_words(),
        cautions=grid.interaction_notes(grid.names[-1], "means"),
        notes=tuple(notes),
        is_back_transformed=back_transform,
    )
