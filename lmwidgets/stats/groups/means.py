"""Adjusted means, with the raw ones beside them."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from lmwidgets.arrays import Floats, Ints
from lmwidgets.fit.fit import Fit
from lmwidgets.fit.predictors import Predictors
from lmwidgets.stats.groups.grid import At, By, Grid, names_in
from lmwidgets.stats.groups.logscale import require_log_scale
from lmwidgets.stats.inference import Estimates, check_level
from lmwidgets.wording import count


@dataclass(frozen=True, eq=False)
class Means:
    """Each array has an axis for each of `names`: those of `by`, and then the factor."""

    names: tuple[str, ...]
    labels: tuple[tuple[str, ...], ...]
    estimate: Floats
    std_error: Floats
    conf_low: Floats
    conf_high: Floats
    raw_mean: Floats  # NaN in an empty cell
    n: Ints
    response: str  # what these are means of
    held: str  # where the other predictors are, in words
    cautions: tuple[str, ...]  # about interactions that the means hide
    notes: tuple[str, ...]


def factor_grid(fit: Fit, factor: str, by: By, weights: str, at: At) -> Grid:
    Predictors.of(fit).factor(factor)
    return Grid(fit, [*names_in(by), factor], weights, at)


def unknown_note(estimate: Floats, noun: str) -> list[str]:
    missing = int(np.isnan(estimate).sum())
    reason = "an empty cell, an aliased column, or a value at which a term is undefined"
    return [f"{count(missing, noun)} cannot be estimated, because of {reason}."] if missing else []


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
    level, grid = check_level(level), factor_grid(fit, factor, by, weights, at)
    scale = require_log_scale(fit) if back_transform else None
    found = Estimates.of(fit, grid.rows())
    summaries = (found.estimate, found.std_error, *found.interval(level))
    counts, raw = grid.observed()
    notes = unknown_note(found.estimate, "mean")
    if scale:
        summaries, raw = scale.means(*summaries), scale.restore(raw)
        notes.append(scale.means_note)
    estimate, std_error, low, high = (values.reshape(grid.shape) for values in summaries)
    return Means(
        grid.names, grid.labels, estimate, std_error, low, high, raw, counts.astype(np.intp),
        response=scale.original if scale else fit.response.label,
        held=grid.in_words(),
        cautions=grid.interaction_notes(grid.names[-1], "means"),
        notes=tuple(notes),
    )  # fmt: skip
