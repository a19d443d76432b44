"""Figures that check a model: its residuals, its terms' shapes and their collinearity."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any, Literal

from lmwidgets.fit.design import Block
from lmwidgets.foreign import fit_of
from lmwidgets.plots.drawing import Caption, FigSize, Labels, Names, figure, listed, panels, public_figure
from lmwidgets.plots.names import coefficients_meant, column_meant, terms_meant
from lmwidgets.plots.relabel import with_coefficient_names
from lmwidgets.plots.scenes import diagnostics as diagnostic_scenes
from lmwidgets.plots.scenes import intervals, partial, working

if TYPE_CHECKING:
    from matplotlib.figure import Figure

Diagnostic = Literal["fitted", "qq", "scale", "leverage", "cooks", "histogram"]


@public_figure
def added_variable(
    model: Any,
    coefficients: Names = None,
    *,
    points: bool = True,
    caption: Caption = None,
    labels: Labels = None,
    figsize: FigSize = None,
    ax: Any = None,
) -> Figure:
    """The response against each column of the model, both freed of the others. The slope is the coefficient.

    Parameters
    ----------
    coefficients : str or list of str, optional
        Coefficients, or whole terms. All but the intercept by default.

    Examples
    --------
    >>> import lmwidgets as lmw
    >>> model = lmw.lm("mass ~ flipper + bill_depth + species", lmw.datasets.penguins())
    >>> figure = model.plot.added_variable(["flipper", "species"])
    >>> len(figure.axes)
    3
    """
    fit = fit_of(model)
    scene = working.added_variable(fit, panels(coefficients_meant(fit, coefficients), "coefficients"))
    scene.show_points(points)
    return figure(scene, ax, caption, with_coefficient_names(fit, labels, mark=""), figsize)


@public_figure
def partial_residuals(
    model: Any,
    terms: Names = None,
    *,
    points: bool = True,
    caption: Caption = None,
    labels: Labels = None,
    figsize: FigSize = None,
    ax: Any = None,
) -> Figure:
    """Component-plus-residual plots, with a smoother for a number and boxes for a factor.

    A predictor that has several terms gets one panel for them all, by group if it is in an interaction.

    Examples
    --------
    >>> import lmwidgets as lmw
    >>> model = lmw.lm("mass ~ flipper + bill_depth + species", lmw.datasets.penguins())
    >>> figure = model.plot.partial_residuals()
    >>> len(figure.axes)
    3
    """
    fit = fit_of(model)
    subjects = everything = partial.component_subjects(fit)
    if terms is not None:
        subjects = []
        for name in listed(terms):
            if name in everything:
                subjects.append(name)
            else:
                blocks: list[Block] = terms_meant(fit, name) or []
                subjects += [block if block in everything else block.term[0].columns[0] for block in blocks]
    scene = working.partial_residuals(fit, panels(subjects, "terms"))
    scene.show_points(points)
    return figure(scene, ax, caption, labels, figsize)


@public_figure
def diagnostics(
    model: Any,
    which: Diagnostic | Iterable[Diagnostic] | None = None,
    *,
    level: float = 0.95,
    caption: Caption = None,
    labels: Labels = None,
    figsize: FigSize = None,
    ax: Any = None,
) -> Figure:
    """Plots of the residuals, leverage and influence.

    Parameters
    ----------
    which : str or list of str, optional
        Any of "fitted", "qq", "scale", "leverage", "cooks" and "histogram". The first four by default.
    level : float
        The probability with which the Q-Q plot's envelope holds each point.

    Examples
    --------
    >>> import lmwidgets as lmw
    >>> model = lmw.lm("mass ~ flipper + species", lmw.datasets.penguins())
    >>> figure = model.plot.diagnostics(["fitted", "qq"])
    >>> len(figure.axes)
    2
    """
    scene = diagnostic_scenes.diagnostics(
        fit_of(model), listed(diagnostic_scenes.MAIN if which is None else which), level
    )
    return figure(scene, ax, caption, labels, figsize)


@public_figure
def residuals(
    model: Any,
    column: str,
    *,
    points: bool = True,
    caption: Caption = None,
    labels: Labels = None,
    figsize: FigSize = None,
    ax: Any = None,
) -> Figure:
    """The residuals against any column, with a smoother or box plots.

    Parameters
    ----------
    column : str
        A column of the frame, in the model or not.

    Examples
    --------
    >>> import lmwidgets as lmw
    >>> model = lmw.lm("mass ~ flipper", lmw.datasets.penguins())
    >>> figure = model.plot.residuals("sex")
    >>> figure.axes[0].get_ylabel()
    'residual'
    """
    fit = fit_of(model)
    scene = diagnostic_scenes.residuals_against(fit, column_meant(fit, column) or fit.table.require(column))
    scene.show_points(points)
    return figure(scene, ax, caption, labels, figsize)


@public_figure
def vif(
    model: Any,
    *,
    terms: Names = None,
    caption: Caption = None,
    labels: Labels = None,
    figsize: FigSize = None,
    ax: Any = None,
) -> Figure:
    """Variance inflation by term, marked at 5 and 10.

    Examples
    --------
    >>> import lmwidgets as lmw
    >>> model = lmw.lm("mass ~ flipper + bill_depth + species", lmw.datasets.penguins())
    >>> figure = model.plot.vif()
    >>> figure.caption
    'The lines mark 5 and 10.'
    """
    fit = fit_of(model)
    scene = intervals.vif(fit, terms=terms_meant(fit, terms))
    return figure(scene, ax, caption, labels, figsize)
