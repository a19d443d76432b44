"""Figures that check the probabilities or counts of a generalised linear model."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from lmwidgets.foreign import fit_of
from lmwidgets.generalized.fit import as_generalized
from lmwidgets.plots.drawing import Caption, FigSize, Labels, figure, public_figure
from lmwidgets.plots.scenes import generalized

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@public_figure
def calibration(
    model: Any,
    bins: int | None = None,
    *,
    level: float = 0.95,
    caption: Caption = None,
    labels: Labels = None,
    figsize: FigSize = None,
    ax: Any = None,
) -> Figure:
    """The observed share of events against the predicted probability. For binomial models.

    Parameters
    ----------
    bins : int, optional
        How many groups of about equal size to make. By default up to 10, and fewer with under 400 rows.

    Examples
    --------
    >>> import lmwidgets as lmw
    >>> model = lmw.glm("sex ~ mass + species", lmw.datasets.penguins(), family="binomial")
    >>> len(model.plot.calibration().axes)
    1
    """
    fit = as_generalized(fit_of(model), "A calibration plot")
    return figure(generalized.calibration(fit, bins, level), ax, caption, labels, figsize)


@public_figure
def roc(
    model: Any, *, caption: Caption = None, labels: Labels = None, figsize: FigSize = None, ax: Any = None
) -> Figure:
    """The ROC curve on the model's own rows, with the area under it. For binomial models.

    Examples
    --------
    >>> import lmwidgets as lmw
    >>> model = lmw.glm("sex ~ mass + species", lmw.datasets.penguins(), family="binomial")
    >>> len(model.plot.roc().axes)
    1
    """
    fit = as_generalized(fit_of(model), "A ROC curve")
    return figure(generalized.roc(fit), ax, caption, labels, figsize)


@public_figure
def rootogram(
    model: Any, *, caption: Caption = None, labels: Labels = None, figsize: FigSize = None, ax: Any = None
) -> Figure:
    """How often each count occurs, hung from how often it is expected. For Poisson and negative binomial models.

    Examples
    --------
    >>> import lmwidgets as lmw
    >>> model = lmw.glm("ticks ~ habitat + offset(log(metres))", lmw.datasets.ticks(), family="poisson")
    >>> len(model.plot.rootogram().axes)
    1
    """
    fit = as_generalized(fit_of(model), "A rootogram")
    return figure(generalized.rootogram(fit), ax, caption, labels, figsize)
