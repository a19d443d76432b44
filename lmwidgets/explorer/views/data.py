"""The Data tab."""

from __future__ import annotations

from lmwidgets import wording
from lmwidgets.explorer import cost, ui
from lmwidgets.explorer.context import Context
from lmwidgets.explorer.figures import figures
from lmwidgets.fit.predictors import Predictors
from lmwidgets.plots.scenes.pairs import pairs as pairs_scene
from lmwidgets.spec.terms import plain
from lmwidgets.stats import describe
from lmwidgets.stats.coefficients import coefficient_estimates
from lmwidgets.stats.shape import Shape
from lmwidgets.wording import fixed, listing, number

_PAIRED = 4
_ON_A_PAGE = 16


def pairs(context: Context) -> ui.Node:
    fit = context.fit
    response, *others = describe.numeric_variables(fit, context.numbers)
    shown, pager = context.page("paired columns", others, _PAIRED)
    factors = list(Predictors.of(fit).factors)
    options = {"": "nothing"} | {name: name for name in [*factors, *context.labels]}
    by, menu = context.pick("pairs by", "Colour the pairs by", options, next(iter(factors), ""), "colour by")
    plot = figures(
        context, ("pairs", by, *shown), lambda rough: pairs_scene(fit, [response, *shown], by or None, rough), "matrix"
    )
    return ui.card("Pairs", plot, controls=[menu, pager])


def _shape_cells(shape: Shape) -> list[str]:
    return [fixed(shape.skewness, 2), wording.p_value(shape.p_value)] if shape != Shape() else ["", ""]


def columns(context: Context) -> ui.Node:
    fit = context.fit
    factors = dict.fromkeys([*Predictors.of(fit).factors, *context.labels])
    numbers = describe.numeric_variables(fit, context.numbers)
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
    remark = f"Normality is by {tests}. A linear model needs it only of the residuals, not of the columns."
    table = ui.table("Columns", headings, rows, words=(0, 4))
    return ui.card("Columns", table, ui.note(remark), controls=[pager], width="full" if has_transform else "half")


def _with_error(estimate: float, error: float) -> str:
    return f"{number(estimate, 3)} ± {number(error, 2)}"


def slopes_alone(context: Context) -> ui.Node | None:
    fit, level, title = context.fit, context.level, "Alone and in the model"
    separate = context.later(
        ("alone", level), lambda: describe.slopes_alone(fit, level), cost.of_fitting_each_term(fit)
    )
    if not separate:
        return ui.card(title, ui.working("Fitting each predictor alone…"), width="half") if separate is None else None
    together = coefficient_estimates(fit)
    lines = [(column, alone, at) for block, alone in separate for at, column in enumerate(block.columns)]
    shown, pager = context.page("slopes alone", lines, _ON_A_PAGE)
    rows = []
    for column, alone, at in shown:
        single, joint = alone["estimate"][at], together.estimate[column]
        cells = [_with_error(single, alone["std_error"][at]), _with_error(joint, together.std_error[column])]
        rows.append([fit.design.names[column], *cells, "changes sign" if single * joint < 0 else ""])
    table = ui.table(title, ["Coefficient", "Alone ± SE", "In the model ± SE", "Remark"], rows, words=(0, 3))
    remark = "Both use the same rows."
    if any(len(term) > 1 for term in fit.formula.terms):
        remark += " With interactions, a coefficient in the model applies only where its meaning says."
    return ui.card(title, table, ui.note(remark), controls=[pager], width="half")
