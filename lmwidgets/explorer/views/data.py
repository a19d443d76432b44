"""The Data tab."""

from __future__ import annotations

import math

from lmwidgets import wording
from lmwidgets.explorer import cost, ui
from lmwidgets.explorer.context import Context
from lmwidgets.explorer.figures import figures
from lmwidgets.fit.fit import Fit
from lmwidgets.fit.predictors import Predictors
from lmwidgets.plots.scenes.alone import each_alone as alone_scene
from lmwidgets.plots.scenes.pairs import pairs as pairs_scene
from lmwidgets.plots.scenes.response import is_binary
from lmwidgets.spec.terms import plain
from lmwidgets.stats import alone, describe
from lmwidgets.stats.scales import has_link
from lmwidgets.stats.shape import Shape
from lmwidgets.wording import fixed, listing, number

_PAIRED = 4
_ALONE = 6
_ON_A_PAGE = 16


def each_alone(context: Context) -> ui.Node | None:
    fit, level, title = context.fit, context.level, "Each predictor alone"
    names, pager = context.page("predictors alone", Predictors.of(fit).names, _ALONE)
    if not names:
        return None

    key = ("each alone", level, *names)
    scene = context.later(("scene", *key), lambda: alone_scene(fit, names, level), cost.of_refitting(fit))
    if scene is None:
        return ui.card(title, ui.working("Fitting each predictor alone…"), controls=[pager])
    plots = figures(context, key, lambda _: scene, "medium")
    return ui.card(title, plots, controls=[pager])


def pairs(context: Context) -> ui.Node | None:
    fit = context.fit
    response, *others = describe.numeric_variables(fit, context.numbers)
    shown, pager = context.page("paired columns", others, _PAIRED)
    factors = list(Predictors.of(fit).factors)
    variables = [response, *shown]
    if _has_labels(fit):  # they colour the points instead
        variables, factors = list(shown), [*filter(None, [response.column]), *factors]
    if not variables:
        return None
    options = {"": "nothing"} | {name: name for name in [*factors, *context.labels]}
    by, menu = context.pick("pairs by", "Colour the pairs by", options, next(iter(factors), ""), "colour by")
    plot = figures(
        context, ("pairs", by, *shown), lambda rough: pairs_scene(fit, variables, by or None, rough), "matrix"
    )
    beside = ui.text(f"{response.label} with columns", "muted") if pager and response in variables else None
    return ui.card("Pairs", plot, controls=[menu, beside, pager])


def _has_labels(fit: Fit) -> bool:
    """Whether the response is an event among labels, which are no numbers to plot or to describe."""
    return is_binary(fit) and fit.sample.levels(fit.response) is not None


def _shape_cells(shape: Shape) -> list[str]:
    return [fixed(shape.skewness, 2), wording.p_value(shape.p_value)] if shape != Shape() else ["", ""]


def columns(context: Context) -> ui.Node:
    fit = context.fit
    factors = dict.fromkeys([*Predictors.of(fit).factors, *context.labels])
    numbers = describe.numeric_variables(fit, context.numbers)
    if _has_labels(fit):
        numbers, factors = numbers[1:], dict.fromkeys([*fit.response.columns, *factors])
    listed = [*((variable, False) for variable in numbers), *((plain(name), True) for name in factors)]
    page, pager = context.page("columns", listed, _ON_A_PAGE)
    descriptions = context.later(("describe", *page), lambda: [describe.description(fit, *each) for each in page])
    if descriptions is None:
        return ui.card("Columns", ui.working("Describing the columns…"), width="half")
    has_transform = any(each.transform for each in descriptions)
    rows = [
        [
            each.column,
            f"{each.missing:,}",
            *_shape_cells(each.before),
            *([each.transform, *_shape_cells(each.after)] if has_transform else []),
        ]
        for each in descriptions
    ]
    headings = [
        "Column",
        "Missing",
        "Skewness",
        "Normality p",
        *(["Transform", "Skewness after", "Normality p after"] if has_transform else []),
    ]
    tests = listing(sorted({each.before.test for each in descriptions if each.before != Shape()})) or Shape.test
    need = "This model does not need it of any column."
    if not has_link(fit):
        need = "A linear model needs it only of the residuals, not of the columns."
    remark = f"Normality is by {tests}. {need}"
    table = ui.table("Columns", headings, rows, words=(0, 4))
    return ui.card("Columns", table, ui.note(remark), controls=[pager], width="full" if has_transform else "half")


def _with_error(estimate: float, error: float) -> str:
    if math.isinf(estimate):
        return "not finite"
    return f"{number(estimate, 3)} ± {number(error, 2)}"


def slopes_alone(context: Context) -> ui.Node | None:
    fit, level, title = context.fit, context.level, "Alone and in the model"
    effects = context.later(("alone", level), lambda: alone.slopes_alone(fit, level), cost.of_fitting_each_term(fit))
    if effects is None:
        return ui.card(title, ui.working("Fitting each predictor alone…"), width="half")
    if effects.empty:
        return None
    shown, pager = context.page("slopes alone", list(effects.itertuples()), _ON_A_PAGE)
    rows = [
        [
            effect.Index,
            _with_error(effect.alone, effect.alone_std_error),
            _with_error(effect.in_model, effect.in_model_std_error),
            "changes sign" if effect.alone * effect.in_model < 0 else "",
        ]
        for effect in shown
    ]
    table = ui.table(title, ["Effect", "Alone ± SE", "In the model ± SE", "Remark"], rows, words=(0, 3))
    return ui.card(title, table, ui.notes(effects.attrs["notes"]), controls=[pager], width="half")
