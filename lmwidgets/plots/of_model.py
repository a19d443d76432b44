"""Figures of a model's fit and of its residuals."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from lmwidgets.errors import ModelError
from lmwidgets.fit.design import Block
from lmwidgets.fit.fit import Fit
from lmwidgets.fit.predictors import Predictors
from lmwidgets.foreign import fit_of
from lmwidgets.plots.drawing import Names, figure, listed, panels
from lmwidgets.plots.scene import PALETTE_SIZE, Text
from lmwidgets.plots.scenes import diagnostics as diagnostic_scenes
from lmwidgets.plots.scenes import intervals, partial
from lmwidgets.plots.scenes.ancova import Ancova, default_roles
from lmwidgets.plots.scenes.columns import Categories, is_categorical
from lmwidgets.plots.scenes.overlay import coefficient_overlay
from lmwidgets.plots.scenes.pairs import pairs as pairs_scene
from lmwidgets.plots.scenes.profiler import profiler as profiler_scene
from lmwidgets.spec.terms import plain
from lmwidgets.stats import describe, prediction
from lmwidgets.stats.inference import check_level

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def _column(fit: Fit, given: str | None) -> str | None:
    if not given:
        return given
    is_variable = any(given in (variable.label, variable.text) for variable in fit.formula.variables)
    return Predictors.of(fit).name(given) if is_variable else fit.table.require(given)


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
    level: float = 0.95,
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
        By default they are adjusted, unless `x` has a variance inflation factor of 10 or more.
    at : dict, optional
        Where to hold other numeric predictors, in place of their means.
    values : list, optional
        For a numeric `by`, the values that get a line. By default its mean and one SD to either side.
    coefficient : str, optional
        A coefficient to draw as a height, gap or slope.
    """
    fit = fit_of(model)
    roles = default_roles(fit, *(_column(fit, name) for name in (x, by, facet)))
    known = Predictors.of(fit)
    held = {known.number(name): prediction.read_number(fit, name, v) for name, v in prediction.as_settings(at).items()}
    if drawn := [name for name in held if name in (roles.x, roles.by, roles.facet)]:
        raise ModelError(f"'{drawn[0]}' varies in this plot, so at= cannot hold it. Choose another x=, by= or facet=.")
    if values is not None:
        if roles.by not in known.numbers or not np.size(values):
            raise ModelError("values= needs at least one number, and a numeric predictor as by=.")
        values = [prediction.read_number(fit, roles.by, value) for value in np.ravel(np.array(values, dtype=object))]
    plot = Ancova(fit, roles, adjust, held, values, level)
    scene = plot.scene()
    readings = []
    for place, panel in enumerate(scene.panels if coefficient else ()):
        *marks, title, words = coefficient_overlay(plot, fit.column(coefficient), place)
        assert isinstance(title, Text) and isinstance(words, Text)
        panel.marks += marks
        readings += [f"{title.texts[0]}.", words.texts[0]] if title.texts[0] else []
    scene.caption = " ".join([*dict.fromkeys(readings), scene.caption])
    return figure(scene, ax)


def added_variable(model: Any, coefficients: Names = None, *, ax: Any = None) -> Figure:
    """Added-variable plots of all coefficients but the intercept, or of the named coefficients or terms."""
    fit = fit_of(model)
    columns = partial.slope_columns(fit) if coefficients is None else []
    for name in [] if coefficients is None else listed(coefficients):
        columns += [fit.column(name)] if name in fit.design.names else fit.block(name).columns
    return figure(partial.added_variable(fit, panels(columns, "coefficients")), ax)


def partial_residuals(model: Any, terms: Names = None, *, ax: Any = None) -> Figure:
    """Component-plus-residual plots, with a smoother for a number and boxes for a factor.

    A predictor that has several terms gets one panel for them all, by group if it is in an interaction.
    """
    fit = fit_of(model)
    subjects = everything = partial.component_subjects(fit)
    if terms is not None:
        subjects = []
        for name in listed(terms):
            found: Block | str = name if name in everything else fit.block(name)
            subjects.append(found if isinstance(found, str) or found in everything else found.term[0].columns[0])
    return figure(partial.partial_residuals(fit, panels(subjects, "terms")), ax)


def diagnostics(model: Any, which: Names = None, *, level: float = 0.95, ax: Any = None) -> Figure:
    """Any of "fitted", "qq", "scale", "leverage", "cooks" and "histogram"; by default the first four."""
    check_level(level)
    return figure(
        diagnostic_scenes.diagnostics(fit_of(model), listed(diagnostic_scenes.MAIN if which is None else which), level),
        ax,
    )


def residuals(model: Any, column: str, *, ax: Any = None) -> Figure:
    """The residuals against any column of the frame, in the model or not."""
    fit = fit_of(model)
    return figure(diagnostic_scenes.residuals_against(fit, _column(fit, column) or fit.table.require(column)), ax)


def vif(model: Any, *, ax: Any = None) -> Figure:
    """Variance inflation by term, marked at 5 and 10."""
    return figure(intervals.vif(fit_of(model)), ax)


def profiler(
    model: Any, at: Mapping[str, Any] | None = None, *, predictors: Names = None, level: float = 0.95, ax: Any = None
) -> Figure:
    """The prediction along each predictor, with the others at `at`, or at their means and commonest levels."""
    fit = fit_of(model)
    found, known = prediction.profile(fit, at), Predictors.of(fit)
    names = known.names if predictors is None else [known.name(name) for name in listed(predictors)]
    scene = profiler_scene(fit, found, panels(names, "predictors"), level)
    scene.caption += f" {prediction.extrapolation(fit, found) or ''}"
    return figure(scene, ax)


def pairs(model: Any, columns: Names = None, *, by: str | None = None, ax: Any = None) -> Figure:
    """The response and the numeric predictors in pairs, coloured by a factor: the model's first, unless `by` is ""."""
    fit = fit_of(model)
    variables = describe.numeric_variables(fit)
    if columns is not None:
        known = {variable.label: variable for variable in variables}
        variables = [known.get(name) or plain(Predictors.of(fit).number(name)) for name in listed(columns)]
    panels(range(len(variables) ** 2), "columns")
    by = next(iter(Predictors.of(fit).factors), None) if by is None else _column(fit, by)
    if by and not is_categorical(fit, by) and len(Categories(fit, by).labels) > PALETTE_SIZE:
        raise ModelError(f"'{by}' is a number with too many values to colour by. Choose a factor as by=.")
    return figure(pairs_scene(fit, variables, by), ax)


def slopes_alone(model: Any, *, level: float = 0.95, ax: Any = None) -> Figure:
    """Each main effect's coefficients when it is the only predictor, beside those in the model."""
    return figure(intervals.slopes_alone(fit_of(model), level), ax)
