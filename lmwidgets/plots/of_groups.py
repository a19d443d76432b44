"""Figures of codings and of comparisons between groups. Their options are those of the Model's methods."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from lmwidgets import limits
from lmwidgets.errors import ModelError
from lmwidgets.fit.fit import Fit
from lmwidgets.fit.foreign import fit_of
from lmwidgets.fit.predictors import Predictors
from lmwidgets.plots.drawing import at_most, figure
from lmwidgets.plots.scenes import groups
from lmwidgets.plots.scenes.coding import coding as coding_scene
from lmwidgets.stats.coding import coded_factor
from lmwidgets.stats.groups import slopes as slope_stats
from lmwidgets.stats.groups.grid import At, By
from lmwidgets.stats.groups.letters import letters
from lmwidgets.stats.groups.means import means as adjusted_means
from lmwidgets.stats.groups.pairwise import pairwise as compare_pairs

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def _factor(fit: Fit, given: str | None, other: str | None = None) -> str:
    """The factor that was named, or the model's first."""
    predictors = Predictors.of(fit)
    if given is not None:
        return predictors.name(given)
    if found := [name for name in predictors.factors if name != other]:
        return found[0]
    raise ModelError(f"This plot needs {'two factors' if other else 'a factor'} in the model.")


def coding(model: Any, factor: str | None = None, *, ax: Any = None) -> Figure:
    """A factor's coding matrix, beside the weights on level means that each coefficient estimates."""
    fit = fit_of(model)
    return figure(coding_scene(coded_factor(fit, factor or _factor(fit, None))), ax)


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
    name = _factor(fit, factor)
    found = adjusted_means(fit, name, by, weights=weights, at=at, back_transform=back_transform, level=level)
    marks = (
        letters(found, compare_pairs(fit, name, adjust, by, weights=weights, at=at, level=level), level)
        if adjust
        else None
    )
    scene = groups.means(fit, found, marks, level)
    scene.caption = " ".join([scene.caption, *found.cautions])
    return figure(scene, ax)


def boxes(
    model: Any, factor: str | None = None, *, adjust: str | None = "tukey", level: float = 0.95, ax: Any = None
) -> Figure:
    """Box plots of the response by level, with letters for the adjusted means unless `adjust` is None."""
    fit = fit_of(model)
    name = _factor(fit, factor)
    found = adjusted_means(fit, name, level=level)
    marks = letters(found, compare_pairs(fit, name, adjust, level=level), level) if adjust else None
    return figure(groups.boxes(fit, name, marks), ax)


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
    at_most(range(pairs.estimate.size), limits.LINES_IN_A_FIGURE, "lines", way_out)
    scene = groups.differences(pairs, range(pairs.estimate.size), level)
    scene.caption = " ".join(pairs.cautions)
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
    return figure(groups.slopes(slope_stats.slopes(fit_of(model), covariate, by, level=level, **options), level), ax)


def johnson_neyman(
    model: Any, covariate: str, moderator: str, *, level: float = 0.95, ax: Any = None, **options: Any
) -> Figure:
    """A covariate's slope along a numeric moderator, and where it differs from zero."""
    fit = fit_of(model)
    found = slope_stats.johnson_neyman(fit, covariate, moderator, level=level, **options)
    return figure(groups.johnson_neyman(fit, found, level), ax)
