"""Figures of codings and of comparisons between groups. Their options are those of the Model's methods."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from lmwidgets import limits
from lmwidgets.errors import ModelError
from lmwidgets.fit.fit import Fit
from lmwidgets.fit.predictors import Predictors
from lmwidgets.foreign import fit_of
from lmwidgets.plots.drawing import at_most, figure
from lmwidgets.plots.scenes import groups
from lmwidgets.plots.scenes.coding import coding as coding_scene
from lmwidgets.stats.coding import coded_factor
from lmwidgets.stats.groups import slopes as slope_stats
from lmwidgets.stats.groups.grid import At, By
from lmwidgets.stats.groups.letters import lettered_means
from lmwidgets.stats.groups.means import factor_grid, means_on
from lmwidgets.stats.groups.means import means as adjusted_means
from lmwidgets.stats.groups.pairwise import pairwise as compare_pairs

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def _factor(fit: Fit, given: str | None, other: str | None = None) -> str:
    """The factor that was named, or the model's first."""
    predictors = Predictors.of(fit)
    if given is not None:
        return predictors.name(given)
    if names := [name for name in predictors.groups if name != other]:
        return names[0]
    raise ModelError(f"This plot needs {'two factors' if other else 'a factor'} in the model.")


def coding(model: Any, factor: str | None = None, *, ax: Any = None) -> Figure:
    """A factor's coding matrix, beside the weights on level means that each coefficient estimates."""
    fit = fit_of(model)
    if factor is None and not Predictors.of(fit).factors:
        raise ModelError("This plot needs a factor in the model.")
    return figure(coding_scene(coded_factor(fit, factor or next(iter(Predictors.of(fit).factors))), fit), ax)


def means(
    model: Any,
    factor: str | None = None,
    by: By = None,
    *,
    adjust: str | None = "tukey",
    weights: str = "equal",
    at: At = None,
    back_transform: bool = False,
    level: float = 0.95,
    ax: Any = None,
) -> Figure:
    """Adjusted means with their intervals, the raw means, and letters unless `adjust` is None."""
    fit = fit_of(model)
    grid = factor_grid(fit, _factor(fit, factor), by, weights, at)
    if adjust:
        adjusted, marks = lettered_means(grid, adjust, back_transform, level)
    else:
        adjusted, marks = means_on(grid, back_transform, level), None
    scene = groups.means(fit, adjusted, marks, level)
    scene.caption = " ".join([scene.caption, *adjusted.cautions, *adjusted.notes])
    return figure(scene, ax)


def boxes(
    model: Any, factor: str | None = None, *, adjust: str | None = "tukey", level: float = 0.95, ax: Any = None
) -> Figure:
    """Box plots of the response by level, with letters for the adjusted means unless `adjust` is None."""
    fit = fit_of(model)
    grid = factor_grid(fit, _factor(fit, factor), None, "equal", None)
    marks = lettered_means(grid, adjust, False, level)[1] if adjust else None
    return figure(groups.boxes(fit, grid.names[-1], marks), ax)


def pairwise(
    model: Any,
    factor: str | None = None,
    adjust: str = "tukey",
    by: By = None,
    *,
    level: float = 0.95,
    ax: Any = None,
    **options: Any,
) -> Figure:
    """Pairwise differences with intervals that match the adjustment."""
    fit = fit_of(model)
    pairs = compare_pairs(fit, _factor(fit, factor), adjust, by, level=level, **options)
    way_out = "adjust='dunnett' to compare with one level, or plot.means() for letters"
    shown = np.flatnonzero(pairs.exists).tolist()
    at_most(shown, limits.LINES_IN_A_FIGURE, "lines", way_out)
    scene = groups.differences(pairs, shown, level)
    held = [f"Means are compared {pairs.held}."] if pairs.held else []
    scene.caption = " ".join([*held, *pairs.cautions, *pairs.notes])
    return figure(scene, ax)


def interaction(
    model: Any, factor: str | None = None, by: str | None = None, *, level: float = 0.95, ax: Any = None, **options: Any
) -> Figure:
    """Fitted cell means along one factor, with a line for each level of another and the number of rows in each cell."""
    fit = fit_of(model)
    name = _factor(fit, factor, by)
    return figure(
        groups.interaction(fit, adjusted_means(fit, name, _factor(fit, by, name), level=level, **options), level), ax
    )


def slopes(model: Any, covariate: str, by: By = None, *, level: float = 0.95, ax: Any = None, **options: Any) -> Figure:
    """A covariate's slope within each group, with its interval."""
    each = slope_stats.slopes(fit_of(model), covariate, by, level=level, **options)
    scene = groups.slopes(each, level)
    scene.caption = " ".join([scene.caption, *each.cautions, *each.notes]).strip()
    return figure(scene, ax)


def johnson_neyman(
    model: Any, covariate: str, moderator: str, *, level: float = 0.95, ax: Any = None, **options: Any
) -> Figure:
    """A covariate's slope along a numeric moderator, and where it differs from zero."""
    fit = fit_of(model)
    regions = slope_stats.johnson_neyman(fit, covariate, moderator, level=level, **options)
    return figure(groups.johnson_neyman(fit, regions, level), ax)
