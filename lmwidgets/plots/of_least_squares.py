"""Figures that need least squares, or have an option that does."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, Literal

from lmwidgets.errors import ModelError, one_of
from lmwidgets.foreign import fit_of
from lmwidgets.least_squares import boxcox
from lmwidgets.least_squares import partition as partitioning
from lmwidgets.least_squares.fit import as_least_squares
from lmwidgets.plots.drawing import Caption, FigSize, Labels, Names, figure, public_figure
from lmwidgets.plots.names import coefficients_meant
from lmwidgets.plots.relabel import coefficient_caveats, with_coefficient_names
from lmwidgets.plots.scenes import intervals
from lmwidgets.plots.scenes import least_squares as scenes
from lmwidgets.stats.selection.scope import read_groups

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@public_figure
def coefficients(
    model: Any,
    level: float = 0.95,
    *,
    terms: Names = None,
    intercept: bool = False,
    standardized: bool = False,
    exponentiate: bool = False,
    interval: Literal["wald", "profile"] = "wald",
    caption: Caption = None,
    labels: Labels = None,
    figsize: FigSize = None,
    ax: Any = None,
) -> Figure:
    """Each coefficient with its confidence interval.

    Parameters
    ----------
    terms : str or list of str, optional
        Terms or single coefficients, in the order to show them. All by default.
    intercept : bool
        Show the intercept too.
    standardized : bool
        Show the coefficients of a refit on standardised numbers.
    exponentiate : bool
        Show ratios on a log axis, after a log or logit link or for a logged response.
    interval : {"wald", "profile"}
        As for `Model.coefficients`. The two differ only in a generalised linear model.

    Examples
    --------
    >>> import lmwidgets as lmw
    >>> model = lmw.lm("mass ~ flipper + species + sex", lmw.datasets.penguins())
    >>> figure = model.plot.coefficients(terms=["sex", "species"], labels={"sex[T.male]": "Male"})
    >>> figure.axes[0].get_yticklabels()[0].get_text()
    'Male'
    """
    fit = fit_of(model)
    columns = coefficients_meant(fit, terms)
    if fit.formula.intercept and 0 not in columns and (not columns or (intercept and not standardized)):
        columns.insert(0, 0)
    is_profiled = one_of("interval", interval, ("wald", "profile")) == "profile"
    if standardized and exponentiate:
        raise ModelError("Choose standardized= or exponentiate=: a standardised coefficient is no log ratio.")
    if standardized:
        scene = scenes.standardized_coefficients(as_least_squares(fit, "Standardising"), level, columns)
    else:
        scene = intervals.coefficients(fit, level, columns, exponentiate, is_profiled)
    if not standardized:
        scene.add_to_caption(*coefficient_caveats(fit, columns), is_caution=True)
    return figure(scene, ax, caption, with_coefficient_names(fit, labels), figsize)


@public_figure
def box_cox(
    model: Any,
    level: float = 0.95,
    *,
    caption: Caption = None,
    labels: Labels = None,
    figsize: FigSize = None,
    ax: Any = None,
) -> Figure:
    """The likelihood of each power of the response.

    Examples
    --------
    >>> import lmwidgets as lmw
    >>> model = lmw.lm("mass ~ flipper", lmw.datasets.penguins())
    >>> figure = model.plot.box_cox()
    >>> figure.axes[0].get_ylabel()
    'log-likelihood'
    """
    scene = scenes.box_cox(boxcox.box_cox(as_least_squares(fit_of(model), "Box-Cox"), level), level)
    return figure(scene, ax, caption, labels, figsize)


@public_figure
def partition(
    model: Any,
    groups: Mapping[str, Names],
    *,
    caption: Caption = None,
    labels: Labels = None,
    figsize: FigSize = None,
    ax: Any = None,
) -> Figure:
    """A Venn diagram of the variation that two to four groups of terms explain.

    Parameters
    ----------
    groups : dict
        Each group's name, and its terms.

    Examples
    --------
    >>> import lmwidgets as lmw
    >>> model = lmw.lm("mass ~ flipper + bill_depth + bill_length + sex", lmw.datasets.penguins())
    >>> figure = model.plot.partition({"bill": ["bill_depth", "bill_length"], "flipper": ["flipper"]})
    """
    fit = as_least_squares(fit_of(model), "Partitioning")
    scene = scenes.venn(partitioning.partition(fit, read_groups(fit, groups), permutations=0))
    return figure(scene, ax, caption, labels, figsize)
