"""Figures of a mixed model's random effects."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from lmwidgets.foreign import fit_of
from lmwidgets.mixed.fit import as_mixed
from lmwidgets.mixed.tables import grouping_named
from lmwidgets.plots.drawing import Caption, FigSize, Labels, figure, public_figure
from lmwidgets.plots.scenes.mixed import caterpillar, random_quantiles

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@public_figure
def random_effects(
    model: Any,
    group: str | None = None,
    *,
    level: float = 0.95,
    caption: Caption = None,
    labels: Labels = None,
    figsize: FigSize = None,
    ax: Any = None,
) -> Figure:
    """A caterpillar plot: each group's predicted effects with their intervals, in order. For mixed models.

    Parameters
    ----------
    group : str, optional
        A grouping, as it stands after the bar. The first by default.

    Examples
    --------
    >>> import lmwidgets as lmw
    >>> model = lmw.lmer("height ~ week + (week | plant)", lmw.datasets.seedlings())
    >>> len(model.plot.random_effects().axes)
    2
    """
    fit = as_mixed(fit_of(model), "A plot of random effects")
    return figure(caterpillar(fit, grouping_named(fit, group), level), ax, caption, labels, figsize)


@public_figure
def random_qq(
    model: Any,
    group: str | None = None,
    *,
    level: float = 0.95,
    caption: Caption = None,
    labels: Labels = None,
    figsize: FigSize = None,
    ax: Any = None,
) -> Figure:
    """A normal Q-Q plot of the groups' predicted effects, each standardised. For mixed models.

    Parameters
    ----------
    group : str, optional
        A grouping, as it stands after the bar. The first by default.

    Examples
    --------
    >>> import lmwidgets as lmw
    >>> model = lmw.lmer("height ~ week + (week | plant)", lmw.datasets.seedlings())
    >>> len(model.plot.random_qq("plant").axes)
    2
    """
    fit = as_mixed(fit_of(model), "A plot of random effects")
    return figure(random_quantiles(fit, grouping_named(fit, group), level), ax, caption, labels, figsize)
