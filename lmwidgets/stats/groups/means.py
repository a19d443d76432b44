"""Adjusted means, with the raw ones beside them."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from lmwidgets.arrays import Bools, Floats, Ints
from lmwidgets.errors import ModelError
from lmwidgets.fit.fit import Fit
from lmwidgets.fit.predictors import Predictors
from lmwidgets.stats.groups.grid import At, By, Factors, Grid, names_in
from lmwidgets.stats.groups.observed import observed
from lmwidgets.stats.inference import Estimates, check_level
from lmwidgets.stats.scales import BackTransform, Scale, has_link, response_scale
from lmwidgets.wording import count


@dataclass(frozen=True, eq=False)
class Means:
    """Each array has an axis for each of `names`: those of `by`, and then the factors."""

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
    held: str  # where the other predictors are, in words
    cautions: tuple[str, ...]  # about interactions that the means hide
    notes: tuple[str, ...]
    scale: Scale  # of the estimates, the intervals and the raw means

    @property
    def response(self) -> str:
        """What these are means of."""
        return self.scale.label

    @property
    def is_back_transformed(self) -> bool:
        return self.scale.is_back_transformed


def factor_grid(fit: Fit, factor: Factors, by: By, weights: str, at: At) -> Grid:
    factors = names_in(factor)
    if not factors:
        raise ModelError("Name a factor, or several in a list.")
    for name in factors:
        Predictors.of(fit).group(name)
    return Grid(fit, [*names_in(by), *factors], weights, at, compared=len(factors))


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
    factor: Factors,
    by: By = None,
    *,
    weights: str = "equal",
    at: At = None,
    back_transform: BackTransform = None,
    level: float = 0.95,
) -> Means:
    """With `by`, this is also the grid of cell means that an interaction plot shows."""
    return means_on(factor_grid(fit, factor, by, weights, at), back_transform, level)


def means_on(grid: Grid, back_transform: BackTransform, level: float) -> Means:
    fit, level, exists = grid.fit, check_level(level), grid.exists.ravel()
    scale = response_scale(fit, back_transform)
    estimates, raw = Estimates.of(fit, grid.own_rows), observed(grid, scale)
    ends = estimates.interval(level)
    gaps = gap_notes(fit, estimates.estimate[exists], estimates.std_error[exists], "mean")
    shown = scale.summaries(estimates.estimate, estimates.std_error, *ends)
    return Means(
        names=grid.names,
        labels=grid.labels,
        estimate=shown.estimate.reshape(grid.shape),
        std_error=shown.std_error.reshape(grid.shape),
        df=own_df(estimates, grid.shape),
        conf_low=shown.conf_low.reshape(grid.shape),
        conf_high=shown.conf_high.reshape(grid.shape),
        raw_mean=raw.mean,
        n=raw.n,
        exists=grid.exists,
        held=grid.in_words(),
        cautions=grid.cautions("means"),
        notes=(*grid.notes, *gaps, *raw.notes, *scale.notes(estimates.estimate, *ends), *averaging_notes(grid, scale)),
        scale=scale,
    )


def averaging_notes(grid: Grid, scale: Scale) -> list[str]:
    if not (grid.averaged and scale.is_curved):
        return []
    where = f"the {grid.fit.link.name} scale" if has_link(grid.fit) else f"the scale of {grid.fit.response.label}"
    return [f"The averaging is done on {where}, before it is undone."]
