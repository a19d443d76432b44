"""Figures of the data and of a model's fit to them."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from lmwidgets.errors import ModelError
from lmwidgets.fit.fit import Fit
from lmwidgets.fit.predictors import Predictors
from lmwidgets.foreign import fit_of
from lmwidgets.plots.drawing import Caption, FigSize, Labels, Names, figure, listed, panels, public_figure
from lmwidgets.plots.names import column_meant, terms_meant
from lmwidgets.plots.relabel import with_coefficient_names
from lmwidgets.plots.scene import PALETTE_SIZE, Text
from lmwidgets.plots.scenes import intervals
from lmwidgets.plots.scenes.alone import each_alone
from lmwidgets.plots.scenes.ancova import Follow, Interval, default_roles
from lmwidgets.plots.scenes.columns import Categories, is_categorical
from lmwidgets.plots.scenes.overlay import coefficient_overlay
from lmwidgets.plots.scenes.pairs import pairs as pairs_scene
from lmwidgets.plots.scenes.pooling import Pooling, ancova_plot
from lmwidgets.plots.scenes.profiler import profiler as profiler_scene
from lmwidgets.plots.scenes.response import AxisScale
from lmwidgets.spec.terms import plain
from lmwidgets.stats import describe, prediction
from lmwidgets.stats.inference import check_level
from lmwidgets.stats.marginal import marginal_effects as average_effects
from lmwidgets.stats.scales import BackTransform, response_scale

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def _predictors(fit: Fit, given: Names) -> list[str]:
    known = Predictors.of(fit)
    return list(known.names) if given is None else [known.name(name) for name in listed(given)]


@public_figure
def ancova(
    model: Any,
    x: str | None = None,
    by: str | None = None,
    *,
    facet: str | None = None,
    adjust: bool | None = None,
    at: Mapping[str, float] | None = None,
    values: Sequence[float] | None = None,
    coefficient: str | None = None,
    scale: AxisScale | None = None,
    follow: Follow = "points",
    pooling: Pooling | None = None,
    group: str | None = None,
    interval: Interval = "confidence",
    points: bool = True,
    level: float = 0.95,
    caption: Caption = None,
    labels: Labels = None,
    figsize: FigSize = None,
    ax: Any = None,
) -> Figure:
    """The data with a fitted line and confidence band for each group.

    Parameters
    ----------
    x, by, facet : str, optional
        The columns along the axis, in colour and across panels. Each is chosen from the model unless given; "" means
        none. `x` and `by` need not be in the model.
    adjust : bool, optional
        Take the other predictors' share out of the points, so that they scatter about the lines as the residuals do.
        By default they are adjusted, unless `x` has a variance inflation factor of 10 or more. After a link they are
        never adjusted. An offset is always taken out.
    at : dict, optional
        Where to hold other numeric predictors, in place of their means.
    values : list, optional
        For a numeric `by`, the values that get a line. By default its mean and one SD to either side.
    coefficient : str, optional
        A coefficient to draw as a height, gap or slope. The figure is then on the model's scale by default.
    follow : {"points", "lines"}
        What the response's axis must hold. With "lines", points that are out of range are counted at its edge.
    pooling : {"partial", "none", "complete"}, optional
        For a mixed model, what the thin line of each group is: the model's own prediction (the default), a fit of the
        group's effects to its rows alone, or the least-squares line that ignores the groups. At most 100 are drawn.
    group : str, optional
        For a mixed model, the grouping that gets those lines. By default the one with the most random effects.

    Examples
    --------
    >>> import lmwidgets as lmw
    >>> model = lmw.lm("log(mass) ~ log(flipper) + species", lmw.datasets.penguins())
    >>> figure = model.plot.ancova(labels={"mass": "Mass, g"}, figsize=(3.3, 2.8))
    >>> figure.axes[0].get_ylabel()
    'Mass, g (log scale)'
    """
    fit = fit_of(model)
    roles = default_roles(fit, *(column_meant(fit, name) for name in (x, by, facet)))
    known = Predictors.of(fit)
    given = {known.number(known.name_to_set(name)): value for name, value in prediction.as_settings(at).items()}
    held = {name: prediction.read_number(fit, name, value) for name, value in given.items()}
    if drawn := [name for name in held if name in (roles.x, roles.by, roles.facet)]:
        raise ModelError(f"'{drawn[0]}' varies in this plot, so at= cannot hold it. Choose another x=, by= or facet=.")
    if values is not None:
        if roles.by not in known.numbers or not np.size(values):
            raise ModelError("values= needs at least one number, and a numeric predictor as by=.")
        values = [prediction.read_number(fit, roles.by, value) for value in np.ravel(np.array(values, dtype=object))]
    if coefficient and scale is None:
        scale = "model"
    plot = ancova_plot(
        fit,
        roles,
        adjust,
        held,
        values,
        check_level(level),
        scale=scale,
        follow=follow,
        pooling=pooling,
        group=group,
        interval=interval,
        points=points,
    )
    scene, readings = plot.scene(), []
    for place, panel in enumerate(scene.panels if coefficient else ()):
        *marks, title, words = coefficient_overlay(plot, fit.column(coefficient), place)
        assert isinstance(title, Text) and isinstance(words, Text)
        panel.marks += marks
        readings += [f"{title.texts[0]}.", words.texts[0]] if title.texts[0] else []
    scene.caption = " ".join([*dict.fromkeys(readings), scene.caption])
    return figure(scene, ax, caption, labels, figsize)


@public_figure
def alone(
    model: Any,
    terms: Names = None,
    *,
    scale: AxisScale | None = None,
    interval: Interval = "confidence",
    points: bool = True,
    level: float = 0.95,
    caption: Caption = None,
    labels: Labels = None,
    figsize: FigSize = None,
    ax: Any = None,
) -> Figure:
    """The response against each predictor, with the fit, R² and p-value of that predictor alone.

    Each fit keeps the model's rows, weights, kind of errors and transforms.

    Examples
    --------
    >>> import lmwidgets as lmw
    >>> model = lmw.lm("mass ~ flipper + bill_depth + sex", lmw.datasets.penguins())
    >>> figure = model.plot.alone()
    >>> figure.axes[0].get_title().split(',')[0]
    'R² = 0.762'
    """
    fit = fit_of(model)
    names = panels(_predictors(fit, terms), "terms")
    scene = each_alone(fit, names, check_level(level), scale=scale, interval=interval, points=points)
    return figure(scene, ax, caption, labels, figsize)


@public_figure
def profiler(
    model: Any,
    at: Mapping[str, Any] | None = None,
    *,
    predictors: Names = None,
    back_transform: BackTransform = None,
    level: float = 0.95,
    caption: Caption = None,
    labels: Labels = None,
    figsize: FigSize = None,
    ax: Any = None,
) -> Figure:
    """The prediction along each predictor in turn, with the others held still.

    Parameters
    ----------
    at : dict, optional
        The predictors' settings. Otherwise a number is near its mean, and a factor at its commonest level.
    predictors : str or list of str, optional
        Those that get a panel. All by default.

    Examples
    --------
    >>> import lmwidgets as lmw
    >>> model = lmw.lm("log(mass) ~ flipper + sex", lmw.datasets.penguins())
    >>> figure = model.plot.profiler({"flipper": 200}, back_transform=True)
    >>> figure.axes[0].get_ylabel()
    'mass'
    """
    fit = fit_of(model)
    profile = prediction.profile(fit, at, back_transform)
    scene = profiler_scene(fit, profile, panels(_predictors(fit, predictors), "predictors"), level)
    scene.add_to_caption(prediction.extrapolation(fit, profile) or "", is_caution=True)
    return figure(scene, ax, caption, labels, figsize)


@public_figure
def marginal_effects(
    model: Any,
    *,
    terms: Names = None,
    back_transform: BackTransform = None,
    level: float = 0.95,
    caption: Caption = None,
    labels: Labels = None,
    figsize: FigSize = None,
    ax: Any = None,
) -> Figure:
    """Each predictor's effect, averaged over the rows, with its interval.

    Effects on a probability are drawn in percentage points.

    Examples
    --------
    >>> import lmwidgets as lmw
    >>> model = lmw.lm("mass ~ flipper * sex + species", lmw.datasets.penguins())
    >>> figure = model.plot.marginal_effects()
    """
    fit = fit_of(model)
    table, names = average_effects(fit, back_transform, level), _predictors(fit, terms)
    is_chosen = [any(label == name or label.startswith(f"{name}: ") for name in names) for label in table.index]
    scene = intervals.marginal_effects(table[is_chosen], response_scale(fit, back_transform), level)
    return figure(scene, ax, caption, labels, figsize)


@public_figure
def slopes_alone(
    model: Any,
    level: float = 0.95,
    *,
    terms: Names = None,
    caption: Caption = None,
    labels: Labels = None,
    figsize: FigSize = None,
    ax: Any = None,
) -> Figure:
    """Each main effect's coefficients when it is the only predictor, beside those in the model.

    Examples
    --------
    >>> import lmwidgets as lmw
    >>> model = lmw.lm("mass ~ bill_depth + species", lmw.datasets.penguins())
    >>> figure = model.plot.slopes_alone()
    """
    fit = fit_of(model)
    scene = intervals.slopes_alone(fit, level, terms_meant(fit, terms))
    return figure(scene, ax, caption, with_coefficient_names(fit, labels, mark=""), figsize)


@public_figure
def pairs(
    model: Any,
    columns: Names = None,
    *,
    by: str | None = None,
    caption: Caption = None,
    labels: Labels = None,
    figsize: FigSize = None,
    ax: Any = None,
) -> Figure:
    """The response and the numeric predictors in pairs, with their distributions and correlations.

    Parameters
    ----------
    columns : list of str, optional
        The variables to show. All of the numeric ones by default.
    by : str, optional
        The factor to colour by: the model's first by default, and none for "".

    Examples
    --------
    >>> import lmwidgets as lmw
    >>> model = lmw.lm("mass ~ flipper + bill_depth + species", lmw.datasets.penguins())
    >>> figure = model.plot.pairs()
    >>> len(figure.axes)
    9
    """
    fit = fit_of(model)
    variables = describe.numeric_variables(fit)
    if columns is not None:
        known = {variable.label: variable for variable in variables}
        variables = [known.get(name) or plain(Predictors.of(fit).number(name)) for name in listed(columns)]
    panels(range(len(variables) ** 2), "columns")
    by = next(iter(Predictors.of(fit).factors), None) if by is None else column_meant(fit, by)
    if by and not is_categorical(fit, by) and len(Categories(fit, by).labels) > PALETTE_SIZE:
        raise ModelError(f"'{by}' is a number with too many values to colour by. Choose a factor as by=.")
    scene = pairs_scene(fit, variables, by)
    return figure(scene, ax, caption, labels, figsize)
