"""Figures of codings and of comparisons between groups. Their options are those of the Model's methods."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from lmwidgets import limits
from lmwidgets.errors import ModelError
from lmwidgets.fit.fit import Fit
from lmwidgets.fit.predictors import Predictors
from lmwidgets.foreign import fit_of
from lmwidgets.plots.drawing import Caption, FigSize, Labels, at_most, figure, public_figure
from lmwidgets.plots.scenes import groups
from lmwidgets.plots.scenes.coding import coding as coding_scene
from lmwidgets.stats.coding import coded_factor
from lmwidgets.stats.groups import slopes as slope_stats
from lmwidgets.stats.groups.grid import At, By, Factors, Weights
from lmwidgets.stats.groups.letters import lettered_means
from lmwidgets.stats.groups.means import factor_grid, means_on
from lmwidgets.stats.groups.means import means as adjusted_means
from lmwidgets.stats.groups.pairwise import Adjustment
from lmwidgets.stats.groups.pairwise import pairwise as compare_pairs
from lmwidgets.stats.scales import BackTransform

if TYPE_CHECKING:
    from matplotlib.figure import Figure

Lettering = Literal["tukey", "holm", "bonferroni", "none"] | None


def _factor(fit: Fit, given: str | None, other: str | None = None) -> str:
    """The factor that was named, or the model's first."""
    predictors = Predictors.of(fit)
    if given is not None:
        return predictors.name(given)
    if names := [name for name in predictors.groups if name != other]:
        return names[0]
    raise ModelError(f"This plot needs {'two factors' if other else 'a factor'} in the model.")


def _factors(fit: Fit, given: Factors | None) -> Factors:
    return _factor(fit, None) if given is None else given


@public_figure
def coding(
    model: Any,
    factor: str | None = None,
    *,
    caption: Caption = None,
    labels: Labels = None,
    figsize: FigSize = None,
    ax: Any = None,
) -> Figure:
    """A factor's coding matrix, beside the weights on level means that each coefficient estimates.

    Parameters
    ----------
    factor : str, optional
        The model's first by default.

    Examples
    --------
    >>> import lmwidgets as lmw
    >>> model = lmw.lm("mass ~ species", lmw.datasets.penguins())
    >>> figure = model.plot.coding()
    >>> len(figure.axes)
    2
    """
    fit = fit_of(model)
    if factor is None and not Predictors.of(fit).factors:
        raise ModelError("This plot needs a factor in the model.")
    scene = coding_scene(coded_factor(fit, factor or next(iter(Predictors.of(fit).factors))), fit)
    return figure(scene, ax, caption, labels, figsize)


@public_figure
def means(
    model: Any,
    factor: Factors | None = None,
    by: By = None,
    *,
    adjust: Lettering = "tukey",
    weights: Weights = "equal",
    at: At = None,
    back_transform: BackTransform = None,
    points: bool | None = None,
    level: float = 0.95,
    caption: Caption = None,
    labels: Labels = None,
    figsize: FigSize = None,
    ax: Any = None,
) -> Figure:
    """Adjusted means with their intervals and letters.

    Parameters
    ----------
    factor : str or list of str, optional
        The factor, or several for their cells. The model's first by default.
    by : str or list of str, optional
        Predictors within whose levels to work. A number is taken at its `at` values, or at typical ones.
    adjust : {"tukey", "holm", "bonferroni", "none", None}
        How the tests behind the letters allow for their number. None draws no letters.
    points : bool, optional
        By default hollow marks give the raw means. True draws the rows in their place, and False neither.

    Examples
    --------
    >>> import lmwidgets as lmw
    >>> model = lmw.lm("log(mass) ~ species * sex", lmw.datasets.penguins())
    >>> figure = model.plot.means("species", by="sex", back_transform=True)
    >>> figure.axes[0].get_ylabel()
    'mass'
    """
    fit = fit_of(model)
    grid = factor_grid(fit, _factors(fit, factor), by, weights, at)
    if adjust:
        adjusted, marks = lettered_means(grid, adjust, back_transform, level)
    else:
        adjusted, marks = means_on(grid, back_transform, level), None
    scene = groups.means(fit, adjusted, marks, level, shows_raw=points is None, rows_of=grid if points else None)
    scene.add_to_caption(*adjusted.cautions, is_caution=True)
    scene.add_to_caption(*adjusted.notes)
    return figure(scene, ax, caption, labels, figsize)


@public_figure
def boxes(
    model: Any,
    factor: str | None = None,
    *,
    adjust: Lettering = "tukey",
    points: bool = True,
    level: float = 0.95,
    caption: Caption = None,
    labels: Labels = None,
    figsize: FigSize = None,
    ax: Any = None,
) -> Figure:
    """Box plots of the response by level, with letters for the adjusted means.

    Parameters
    ----------
    factor : str, optional
        The model's first by default.
    adjust : {"tukey", "holm", "bonferroni", "none", None}
        How the tests behind the letters allow for their number. None draws no letters.

    Examples
    --------
    >>> import lmwidgets as lmw
    >>> model = lmw.lm("mass ~ species", lmw.datasets.penguins())
    >>> figure = model.plot.boxes(points=False)
    >>> figure.axes[0].get_ylabel()
    'mass'
    """
    fit = fit_of(model)
    grid = factor_grid(fit, _factor(fit, factor), None, "equal", None)
    marks = lettered_means(grid, adjust, None, level)[1] if adjust else None
    scene = groups.boxes(fit, grid.names[-1], marks)
    scene.show_points(points)
    return figure(scene, ax, caption, labels, figsize)


@public_figure
def pairwise(
    model: Any,
    factor: Factors | None = None,
    adjust: Adjustment = "tukey",
    by: By = None,
    *,
    weights: Weights = "equal",
    at: At = None,
    control: object = None,
    back_transform: BackTransform = None,
    level: float = 0.95,
    caption: Caption = None,
    labels: Labels = None,
    figsize: FigSize = None,
    ax: Any = None,
) -> Figure:
    """Pairwise differences or ratios, with intervals that match the adjustment.

    Parameters
    ----------
    factor : str or list of str, optional
        The factor, or several for their cells. The model's first by default.
    adjust : {"tukey", "holm", "bonferroni", "dunnett", "none"}
        How the intervals allow for their number. Holm's are Bonferroni's.
    by : str or list of str, optional
        Predictors within whose levels to work. A number is taken at its `at` values, or at typical ones.
    control : optional
        Compare only with this level.

    Examples
    --------
    >>> import lmwidgets as lmw
    >>> model = lmw.lm("mass ~ species + sex", lmw.datasets.penguins())
    >>> figure = model.plot.pairwise("species")
    >>> figure.caption
    'Means are compared averaged over sex with equal weights.'
    """
    fit = fit_of(model)
    pairs = compare_pairs(
        fit,
        _factors(fit, factor),
        adjust,
        by,
        weights=weights,
        at=at,
        control=control,
        back_transform=back_transform,
        level=level,
    )
    way_out = "adjust='dunnett' to compare with one level, or plot.means() for letters"
    shown = np.flatnonzero(pairs.exists).tolist()
    at_most(shown, limits.LINES_IN_A_FIGURE, "lines", way_out)
    scene = groups.differences(pairs, shown, level)
    scene.add_to_caption(f"Means are compared {pairs.held}." if pairs.held else "")
    scene.add_to_caption(*pairs.cautions, is_caution=True)
    scene.add_to_caption(*pairs.notes)
    return figure(scene, ax, caption, labels, figsize)


@public_figure
def interaction(
    model: Any,
    factor: str | None = None,
    by: str | None = None,
    *,
    weights: Weights = "equal",
    at: At = None,
    back_transform: BackTransform = None,
    level: float = 0.95,
    caption: Caption = None,
    labels: Labels = None,
    figsize: FigSize = None,
    ax: Any = None,
) -> Figure:
    """Fitted cell means along one factor, with a line for each level of another and the number of rows in each cell.

    Parameters
    ----------
    factor, by : str, optional
        The factors along the axis and in colour. The model's first two by default.

    Examples
    --------
    >>> import lmwidgets as lmw
    >>> model = lmw.lm("mass ~ species * sex", lmw.datasets.penguins())
    >>> figure = model.plot.interaction()
    >>> figure.axes[0].get_ylabel()
    'mass'
    """
    fit = fit_of(model)
    name = _factor(fit, factor, by)
    cells = adjusted_means(
        fit, name, _factor(fit, by, name), weights=weights, at=at, back_transform=back_transform, level=level
    )
    scene = groups.interaction(fit, cells, level)
    return figure(scene, ax, caption, labels, figsize)


@public_figure
def slopes(
    model: Any,
    covariate: str,
    by: By = None,
    *,
    weights: Weights = "equal",
    at: At = None,
    level: float = 0.95,
    caption: Caption = None,
    labels: Labels = None,
    figsize: FigSize = None,
    ax: Any = None,
) -> Figure:
    """A covariate's slope within each group, with its interval.

    Parameters
    ----------
    covariate : str
        A numeric column. Name a transform, as in ``"log(x)"``, for the slope per unit of that.
    by : str or list of str, optional
        Predictors within whose levels to work. A number is taken at its `at` values, or at typical ones.

    Examples
    --------
    >>> import lmwidgets as lmw
    >>> model = lmw.lm("mass ~ flipper * species", lmw.datasets.penguins())
    >>> figure = model.plot.slopes("flipper", by="species")
    >>> figure.axes[0].get_ylabel()
    'species'
    """
    each = slope_stats.slopes(fit_of(model), covariate, by, weights=weights, at=at, level=level)
    scene = groups.slopes(each, level)
    scene.add_to_caption(*each.cautions, is_caution=True)
    scene.add_to_caption(*each.notes)
    return figure(scene, ax, caption, labels, figsize)


@public_figure
def johnson_neyman(
    model: Any,
    covariate: str,
    moderator: str,
    *,
    weights: Weights = "equal",
    at: At = None,
    level: float = 0.95,
    caption: Caption = None,
    labels: Labels = None,
    figsize: FigSize = None,
    ax: Any = None,
) -> Figure:
    """A covariate's slope along a numeric moderator, and where it differs from zero.

    Parameters
    ----------
    covariate, moderator : str
        Numeric predictors that interact.

    Examples
    --------
    >>> import lmwidgets as lmw
    >>> model = lmw.lm("mass ~ bill_depth * flipper", lmw.datasets.penguins())
    >>> figure = model.plot.johnson_neyman("bill_depth", "flipper")
    >>> figure.axes[0].get_ylabel()
    'slope of bill_depth'
    """
    fit = fit_of(model)
    regions = slope_stats.johnson_neyman(fit, covariate, moderator, weights=weights, at=at, level=level)
    scene = groups.johnson_neyman(fit, regions, level)
    scene.add_to_caption(*regions.cautions, is_caution=True)
    return figure(scene, ax, caption, labels, figsize)
