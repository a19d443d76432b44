"""The added-variable and component-plus-residual grids."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from functools import partial

from lmwidgets.explorer import cost, transforms, ui
from lmwidgets.explorer.context import Context
from lmwidgets.explorer.figures import PANELS_ON_A_PAGE, figures, figures_when_ready, with_subjects
from lmwidgets.explorer.state import predictors_of
from lmwidgets.explorer.subject import about_coefficient, about_term, following_page
from lmwidgets.fit.design import Block
from lmwidgets.fit.fit import Fit
from lmwidgets.plots.scenes import partial as scenes
from lmwidgets.plots.scenes import working
from lmwidgets.spec.terms import Variable

# Beside the coefficients and the ANCOVA plot, a laptop has room for one of each kind and a large monitor for three.
_PANELS_IN_THE_OVERVIEW = 3


def _size(context: Context) -> str:
    """Beneath an ANCOVA plot these are details. Without one, they are the subject."""
    return "small" if "ancova" in context.layout.tabs["Model"] else "medium"


def _is_brief(context: Context) -> bool:
    """Whether only the panels around the subject are drawn. A saved page could not ask for others."""
    return {"coefficients", "ancova"} <= set(context.layout.tabs["Model"]) and not context.layout.is_saved


def _page_size(context: Context) -> int:
    return _PANELS_IN_THE_OVERVIEW if _is_brief(context) else PANELS_ON_A_PAGE


def _without_predictors(title: str) -> ui.Node:
    """It keeps the place of the plots, so that nothing moves when they come."""
    return ui.card(title, ui.note("These plots need a predictor."), role="panels")


def _about_column(fit: Fit, column: int) -> list[str]:
    """An aliased column's panel is blank, so a click on its term shows another."""
    names = about_coefficient(fit, column)
    return names[:1] if math.isnan(fit.estimates[column]) else names


def added_variable(context: Context) -> ui.Node:
    fit, size, about = context.fit, _size(context), partial(_about_column, context.fit)
    if not fit.formula.terms:
        return _without_predictors("Added variable")
    columns, pager = following_page(
        context, "added-variable plots", scenes.slope_columns(fit), about, _page_size(context), _is_brief(context)
    )
    key, price = ("added", size, *columns), cost.of_solving_groups(fit)
    plots = figures_when_ready(context, key, lambda rough: working.added_variable(fit, columns, rough), size, price)
    if plots is None:
        return ui.card("Added variable", ui.working("Decorrelating the rows…"), role="panels")
    plots = with_subjects(plots, ((fit.design.names[column], about(column)) for column in columns))
    words = ui.text("What is left after the other columns. The slope is the coefficient.", "muted")
    return ui.card("Added variable", plots, controls=[words, pager], role="panels")


def _about(subject: Block | str) -> list[str]:
    return about_term(subject.term) if isinstance(subject, Block) else [subject]


def _with_remedy(context: Context, figure: ui.Node, predictors: Mapping[str, Sequence[Variable]]) -> ui.Node:
    name = figure["about"][-1]
    if not transforms.can_be_mended(context.fit, name, predictors.get(name, ())):
        return figure
    action = ["transform", name, transforms.MENDING_SPLINE]
    return figure | {"button": ui.button("spline", action, f"Fit a spline in {name}", "link")}


def partial_residuals(context: Context) -> ui.Node:
    fit, size = context.fit, _size(context)
    if not fit.formula.terms:
        return _without_predictors("Component + residual")
    subjects, pager = following_page(
        context, "component plots", scenes.component_subjects(fit), _about, _page_size(context), _is_brief(context)
    )
    plots = figures(
        context, ("component", size, *subjects), lambda rough: working.partial_residuals(fit, subjects, rough), size
    )
    titles = (figure["title"] for figure in plots["figures"])
    plots = with_subjects(plots, zip(titles, map(_about, subjects), strict=True))
    if context.offers("transform"):
        predictors = predictors_of(context.spec)
        plots["figures"] = [_with_remedy(context, figure, predictors) for figure in plots["figures"]]
    words = ui.text("If the smooth curve leaves the fitted line, try a transform or a spline.", "muted")
    return ui.card("Component + residual", plots, controls=[words, pager], role="panels")
