"""Figures that show a class how estimates vary from sample to sample."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, Literal

from lmwidgets.errors import ModelError
from lmwidgets.foreign import fit_of
from lmwidgets.plots.drawing import Caption, FigSize, Labels, figure, public_figure
from lmwidgets.plots.scenes import ellipse as ellipse_scenes
from lmwidgets.plots.scenes import lineup as lineup_scenes
from lmwidgets.plots.scenes import sample_again as sampling_scenes
from lmwidgets.stats.inference import check_level
from lmwidgets.stats.joint_region import most_correlated
from lmwidgets.stats.resampling.repeated import Plan, Repetition, predictor_of, sampled_columns
from lmwidgets.stats.resampling.samples import check_draws

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@public_figure
def sample_again(
    model: Any,
    coefficient: str | None = None,
    *,
    method: Literal["model", "bootstrap", "shuffle"] = "model",
    draws: int = 1000,
    size: int | None = None,
    seed: int = 0,
    level: float = 0.95,
    caption: Caption = None,
    labels: Labels = None,
    figsize: FigSize = None,
    ax: Any = None,
) -> Figure:
    """The fits to many other samples: their lines, a coefficient's histogram, and how often its intervals cover.

    Parameters
    ----------
    coefficient : str, optional
        The one to follow. The first after the intercept by default.
    method : {"model", "bootstrap", "shuffle"}
        Draw responses from the fitted model as if it were true; resample the rows, clusters or groups; or shuffle
        the first predictor in the coefficient's term.
    draws : int
        The number of samples.
    size : int, optional
        The rows in each sample, or the clusters or groups if the model has any. The data's own number by default.
        For any other number they are drawn from the data with replacement.
    seed : int
        The same seed gives the same samples.

    Examples
    --------
    >>> import lmwidgets as lmw
    >>> model = lmw.lm("mass ~ flipper", lmw.datasets.penguins())
    >>> figure = model.plot.sample_again(draws=200, size=30)
    >>> len(figure.axes)
    3
    """
    fit, draws, level = fit_of(model), check_draws(draws), check_level(level)
    columns = sampled_columns(fit, method)
    if not columns:
        raise ModelError("The model has no predictor to shuffle.")
    column = columns[0] if coefficient is None else fit.column(coefficient)
    if column not in columns:
        reason = "has no predictor to shuffle" if column in fit.decomposition.kept else "is aliased"
        raise ModelError(f"{fit.design.names[column]} {reason}. Choose another coefficient.")
    run = Repetition(fit, Plan(method, size, predictor_of(fit, column) or "", seed))
    run.extend(draws)
    return figure(sampling_scenes.sample_again(run, draws, column, level), ax, caption, labels, figsize)


@public_figure
def ellipse(
    model: Any,
    first: str | None = None,
    second: str | None = None,
    *,
    level: float = 0.95,
    caption: Caption = None,
    labels: Labels = None,
    figsize: FigSize = None,
    ax: Any = None,
) -> Figure:
    """The joint confidence region of two coefficients, over their separate intervals.

    Parameters
    ----------
    first, second : str, optional
        The coefficients. By default, the slopes whose estimates are the most correlated.

    Examples
    --------
    >>> import lmwidgets as lmw
    >>> model = lmw.lm("mass ~ flipper + bill_depth", lmw.datasets.penguins())
    >>> figure = model.plot.ellipse("flipper", "bill_depth")
    >>> figure.axes[0].get_xlabel()
    'coefficient of flipper'
    """
    fit = fit_of(model)
    if second is None:
        across, up = most_correlated(fit, None if first is None else fit.column(first))
    elif first is None:
        up, across = most_correlated(fit, fit.column(second))
    else:
        across, up = fit.column(first), fit.column(second)
    return figure(ellipse_scenes.ellipse(fit, across, up, level), ax, caption, labels, figsize)


@public_figure
def lineup(
    model: Any,
    *,
    panels: int = 20,
    seed: int = 0,
    reveal: bool = False,
    caption: Caption = None,
    labels: Labels = None,
    figsize: FigSize = None,
    ax: Any = None,
) -> Figure:
    """The plot of residuals against fitted values, hidden among those of data simulated from the model.

    Parameters
    ----------
    panels : int
        The number of plots, with the real one.
    seed : int
        The same seed gives the same line-up.
    reveal : bool
        Mark the real plot.

    Examples
    --------
    >>> import lmwidgets as lmw
    >>> model = lmw.lm("mass ~ flipper", lmw.datasets.penguins())
    >>> figure = model.plot.lineup(panels=6, reveal=True)
    >>> figure.caption.startswith("The data are in plot")
    True
    """
    scene = lineup_scenes.lineup(lineup_scenes.line_up(fit_of(model), panels, seed), reveal)
    return figure(scene, ax, caption, labels, figsize)
