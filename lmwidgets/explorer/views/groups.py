"""The Groups tab: adjusted means, comparisons and slopes."""

from __future__ import annotations

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from lmwidgets import wording
from lmwidgets.errors import ModelError
from lmwidgets.explorer import cost, ui
from lmwidgets.explorer.context import Context
from lmwidgets.explorer.figures import figures, still
from lmwidgets.explorer.views.units import units
from lmwidgets.fit.predictors import Predictors
from lmwidgets.plots.scenes import groups as scenes
from lmwidgets.plots.scenes.response import is_binary
from lmwidgets.stats.groups.letters import Letters, letters
from lmwidgets.stats.groups.means import Means
from lmwidgets.stats.groups.means import means as adjusted_means
from lmwidgets.stats.groups.pairwise import Pairs
from lmwidgets.stats.groups.pairwise import pairwise as compare_pairs
from lmwidgets.stats.groups.slopes import Slopes, slope_differences
from lmwidgets.stats.groups.slopes import slopes as slopes_by
from lmwidgets.stats.scales import BackTransform, has_link
from lmwidgets.wording import number

_ADVICE = re.compile(r"Look at them by (.*)\.$")
_ON_A_PAGE = 15
_MOST_SERIES = 12  # lines that an interaction plot can tell apart
_MOST_SLOPES_DRAWN = 50
_VALUES_OF_A_NUMBER = 3  # at which groups are compared within it


@dataclass(frozen=True)
class Question:
    factor: str
    crossed: tuple[str, ...]  # further factors, with which it makes the cells that are compared
    by: str | None
    weights: str
    back_transform: BackTransform
    adjust: str
    level: float

    @property
    def factors(self) -> list[str]:
        return [*self.crossed, self.factor]


def _question(context: Context) -> tuple[Question, dict[str, ui.Node | None]]:
    """What is asked, and the controls that change it, by their settings."""
    predictors = Predictors.of(context.fit)
    groups = predictors.groups
    if not groups:
        raise ModelError("The model has no factor. Tick one, or treat a number as a factor.")
    menus: dict[str, ui.Node | None] = {}
    first = next(iter(predictors.factors or groups))
    factor, menus["factor"] = context.pick("compared", "Factor to compare", list(groups), first, "factor")
    crossed, menus["crossed"] = _crossed(context, [name for name in groups if name != factor])
    # A caution may advise looking at the means by anything that the factor interacts with.
    partners = predictors.partners(factor)
    others = {
        name: name
        for name in predictors.names
        if name not in (factor, *crossed) and (name in groups or name in partners)
    }
    by, menus["by"] = context.pick("within", "Compare within", {"": "all rows"} | others, "", "within")
    weights, menus["weights"] = context.pick("averaging", "Weights of the other factors", shown="weights")
    if not set(groups) - {factor, by, *crossed}:
        menus["weights"] = None
    back, menus["back"] = units(context, "Units of the means")
    adjust, menus["adjust"] = context.pick("adjustment", "Adjustment", shown="adjust")
    return Question(factor, crossed, by or None, weights, back, adjust, context.level), menus


def _crossed(context: Context, others: list[str]) -> tuple[tuple[str, ...], ui.Node | None]:
    # A name is marked, so that no column can be mistaken for "all".
    choices: dict[str, tuple[str, ...]] = {"": (), **{f"with {name}": (name,) for name in others}}
    options = {"": "nothing"} | {f"with {name}": name for name in others}
    if len(others) > 1:
        choices["all"], options["all"] = tuple(others), "all factors"
    choice, menu = context.pick("crossed", "Compare its cells with", options, "", "×")
    return choices[choice], menu


def _cautions(cautions: Sequence[str]) -> ui.Node | None:
    """With their advice in the words of the menu that follows it."""
    return ui.notes((_ADVICE.sub(r"Choose \1 in the “within” menu.", each) for each in cautions), "refusal")


def _levels(context: Context, name: str) -> int:
    group = Predictors.of(context.fit).groups.get(name)
    return len(group.levels) if group else _VALUES_OF_A_NUMBER


def _cost(context: Context, *names: str | None, adjust: str = "") -> float:
    """Of comparing the cells of these predictors. Dunnett's method integrates numerically, however few there are."""
    cells = math.prod(_levels(context, name) for name in names if name)
    return cost.UNBOUNDED if adjust == "dunnett" else cost.of_comparing_cells(cells)


def _means(context: Context, asked: Question, by: str | None) -> Means | None:
    def compute() -> Means:
        return adjusted_means(
            context.fit,
            asked.factors,
            by,
            weights=asked.weights,
            back_transform=asked.back_transform,
            level=asked.level,
        )

    key = ("means", *asked.factors, by, asked.weights, asked.back_transform, asked.level)
    return context.later(key, compute, cost.of_raw_means(context.fit) + _cost(context, *asked.factors, by))


def _pairs(context: Context, asked: Question) -> Pairs | None:
    def compute() -> Pairs:
        return compare_pairs(
            context.fit,
            asked.factors,
            asked.adjust,
            asked.by,
            weights=asked.weights,
            back_transform=asked.back_transform,
            level=asked.level,
        )

    return context.later(("pairs", asked), compute, _cost(context, *asked.factors, asked.by, adjust=asked.adjust))


def _letters(context: Context, asked: Question) -> Letters | None:
    """Letters need every pair to have been compared."""
    if asked.adjust == "dunnett":
        return None
    try:
        adjusted, pairs = _means(context, asked, asked.by), _pairs(context, asked)
    except ModelError:
        return None
    if not adjusted or not pairs:
        return None
    lettering = _cost(context, *asked.factors, asked.by)
    return context.later(("letters", asked), lambda: letters(adjusted, pairs, asked.level), lettering)


def _existing(context: Context, key: str, result: Means | Pairs | Slopes) -> tuple[Sequence[int], ui.Node | None]:
    """A page of positions in a result, without the cells that nesting rules out."""
    return context.page(key, np.flatnonzero(result.exists).tolist(), _ON_A_PAGE)


def _estimate_headings(context: Context, name: str, result: Means | Pairs | Slopes) -> list[str]:
    df = [] if result.df is None else ["df"]
    return [name, "SE", *df, f"{wording.percent(context.level)} interval"]


def _estimate_cells(result: Means | Pairs | Slopes, at: int) -> list[str]:
    estimate = result.estimate.flat[at]
    df = [] if result.df is None else [wording.degrees(result.df.flat[at])]
    interval = wording.interval(result.conf_low.flat[at], result.conf_high.flat[at])
    if math.isnan(estimate):
        interval = "cannot be estimated"
    return [number(estimate), number(result.std_error.flat[at], 3), *df, interval]


def means(context: Context) -> ui.Node:
    asked, menus = _question(context)
    controls = [menus[name] for name in ("factor", "crossed", "by", "weights", "back")]
    try:
        adjusted, marks = _means(context, asked, asked.by), _letters(context, asked)
    except ModelError as error:  # the menus stay, since they are the way out
        return ui.card("Adjusted means", ui.note(str(error), "refusal"), controls=controls)
    if adjusted is None:
        return ui.card("Adjusted means", ui.working("Working out the means…"), controls=controls)
    plot = still(
        context, ("means plot", asked, marks is None), lambda: scenes.means(context.fit, adjusted, marks, asked.level)
    )
    names = scenes.cell_names(adjusted.labels)
    shown, pager = _existing(context, "means", adjusted)
    rows = [
        [names[at], f"{adjusted.n.flat[at]:,}", number(adjusted.raw_mean.flat[at]), *_estimate_cells(adjusted, at)]
        for at in shown
    ]
    raw = "Raw" if adjusted.scale.centre != "mean" else "Raw mean"
    headings = [", ".join(adjusted.names), "Rows", raw, *_estimate_headings(context, "Adjusted", adjusted)]
    worded = [0]
    if marks:
        worded.append(len(headings))
        headings.append("Letters")
        rows = [[*cells, marks.text.flat[at]] for cells, at in zip(rows, shown, strict=True)]
    table = ui.table("Adjusted means", headings, rows, worded)
    notes = ui.notes([*adjusted.notes, *(marks.notes if marks else ())])
    return ui.card(
        "Adjusted means", _cautions(adjusted.cautions), ui.box("split", table, plot), notes, controls=[*controls, pager]
    )


def _heading(context: Context, pairs: Pairs) -> str:
    if pairs.is_ratio and not has_link(context.fit):
        return "Ratio"
    return pairs.noun[0].upper() + pairs.noun[1:]


def _differences(context: Context, label: str, key: object, pairs: Pairs) -> tuple[ui.Node, ui.Node | None]:
    shown, pager = _existing(context, label.lower(), pairs)
    rows = [
        [scenes.pair_name(pairs, at), *_estimate_cells(pairs, at), wording.p_value(pairs.p_value.flat[at])]
        for at in shown
    ]
    headings = [
        "Comparison",
        *_estimate_headings(context, _heading(context, pairs), pairs),
        "p",
    ]
    if pairs.cohens_d is not None:
        headings.append("Cohen's d")
        rows = [[*cells, wording.fixed(pairs.cohens_d.flat[at], 2)] for cells, at in zip(rows, shown, strict=True)]
    plot = still(context, (label, key, *shown), lambda: scenes.differences(pairs, shown, context.level))
    return ui.box("split", ui.table(label, headings, rows), plot), pager


def pairwise(context: Context) -> ui.Node:
    asked, menus = _question(context)
    try:
        pairs = _pairs(context, asked)
    except ModelError as error:
        return ui.card("Comparisons", ui.note(str(error), "refusal"), controls=[menus["adjust"]])
    if pairs is None:
        return ui.card("Comparisons", ui.working("Comparing the levels…"), controls=[menus["adjust"]])
    body, pager = _differences(context, "Pairwise comparisons", asked, pairs)
    notes = [*pairs.notes, pairs.adjustment_note]
    if pairs.cohens_d is not None:
        spread = "SD of the random effects and residuals together" if context.spec.formula.random else "residual SD"
        notes.append(f"Cohen's d is the difference in {context.fit.response.label} over the {spread}.")
    return ui.card("Comparisons", body, ui.notes(notes), controls=[menus["adjust"], pager])


def boxes(context: Context) -> ui.Node | None:
    if is_binary(context.fit):
        return None
    asked, _ = _question(context)
    marks = None if asked.by or asked.crossed else _letters(context, asked)
    in_data_units = bool(asked.back_transform)
    key = ("boxes", asked.factor, in_data_units, marks and tuple(marks.text))
    plot = figures(context, key, lambda _: scenes.boxes(context.fit, asked.factor, marks, in_data_units), "large")
    return ui.card("Box plots", plot, width="half")


def interaction(context: Context) -> ui.Node | None:
    (asked, _), predictors = _question(context), Predictors.of(context.fit)
    others = [name for name in predictors.groups if name != asked.factor]
    by_preference = [
        asked.by,
        *asked.crossed,
        *(name for name in predictors.partners(asked.factor) if name in others),
        *others,
    ]
    by = next((name for name in by_preference if name and _levels(context, name) <= _MOST_SERIES), None)
    if by is None or (cells := _means(context, replace(asked, crossed=()), by)) is None:
        return None
    plot = still(context, ("interaction", asked, by), lambda: scenes.interaction(context.fit, cells, asked.level))
    return ui.card("Interaction", plot, width="half")


def slopes(context: Context) -> ui.Node | None:
    fit, (asked, _), predictors = context.fit, _question(context), Predictors.of(context.fit)
    crossed = [name for name in predictors.partners(asked.factor) if name in predictors.covariates]
    if not crossed:
        return None
    name, menu = context.pick("sloped", "Covariate whose slopes are compared", crossed, crossed[0], "of")
    variables = predictors.variables(name)
    unit = variables[0].label if len(variables) == 1 and len(variables[0].columns) == 1 else name
    # These have a menu of their own, since the covariate has other partners than the factor.
    others = [other for other in predictors.names if other not in (name, asked.factor)]
    offered = {other: other for other in others if other in (*predictors.groups, *predictors.partners(name))}
    default = asked.by if asked.by in offered else ""
    within, within_menu = context.pick(
        "slopes within", "Compare slopes within", {"": "all rows"} | offered, default, "within"
    )
    by = [within, asked.factor] if within else [asked.factor]
    controls, key = [menu, within_menu], (name, within, asked)

    def compute() -> tuple[Slopes, Pairs]:
        each = slopes_by(fit, unit, by, weights=asked.weights, level=asked.level)
        return each, slope_differences(fit, unit, by, asked.adjust, weights=asked.weights, level=asked.level)

    try:
        both = context.later(("slopes", key), compute, _cost(context, *by, adjust=asked.adjust))
    except ModelError as error:
        return ui.card("Slopes", ui.note(str(error), "refusal"), controls=controls)
    if both is None:
        return ui.card("Slopes", ui.working("Comparing the slopes…"), controls=controls)
    each, pairs = both
    names, (shown, own_pager) = scenes.cell_names(each.labels), _existing(context, "slopes", each)
    rows = [[names[at], *_estimate_cells(each, at), wording.p_value(each.p_value.flat[at])] for at in shown]
    table = ui.table(
        "Slopes", [", ".join(each.names), *_estimate_headings(context, f"Slope{each.units}", each), "p"], rows
    )
    plot = None
    if each.exists.sum() <= _MOST_SLOPES_DRAWN:
        plot = still(context, ("slopes plot", key), lambda: scenes.slopes(each, asked.level))
    differences, pager = _differences(context, "Differences of slopes", key, pairs)
    remarks = ui.notes(each.cautions, "refusal"), ui.notes(each.notes)
    body = [ui.box("split", table, plot), own_pager, differences, pager, *remarks]
    return ui.card(f"Slopes of {each.covariate}", *body, controls=controls)
