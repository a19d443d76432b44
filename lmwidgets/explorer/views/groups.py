"""The Groups tab: adjusted means, comparisons, slopes and the classical tests."""

from __future__ import annotations

import math
from dataclasses import dataclass

from lmwidgets import wording
from lmwidgets.errors import ModelError
from lmwidgets.explorer import cost, ui
from lmwidgets.explorer.context import Context
from lmwidgets.explorer.figures import figures, still
from lmwidgets.fit.predictors import Predictors
from lmwidgets.plots.scenes import groups as scenes
from lmwidgets.stats.groups import slopes as slope_stats
from lmwidgets.stats.groups.classical import classical_tests, sole_factor
from lmwidgets.stats.groups.letters import Letters, letters
from lmwidgets.stats.groups.logscale import log_scale
from lmwidgets.stats.groups.means import Means
from lmwidgets.stats.groups.means import means as adjusted_means
from lmwidgets.stats.groups.pairwise import Pairs
from lmwidgets.stats.groups.pairwise import pairwise as compare_pairs
from lmwidgets.stats.inference import ALTERNATIVES
from lmwidgets.wording import number, short

_ON_A_PAGE = 15
_MOST_SERIES = 12


@dataclass(frozen=True)
class Question:
    factor: str
    by: str | None
    weights: str
    back_transform: bool
    adjust: str
    level: float


def _question(context: Context) -> tuple[Question, dict[str, ui.Node | None]]:
    factors = Predictors.of(context.fit).factors
    if not factors:
        raise ModelError("The model has no factor. Tick one, or treat a number as a factor.")
    menus: dict[str, ui.Node | None] = {}
    factor, menus["factor"] = context.pick(
        "compared", "Factor to compare", list(factors), next(iter(factors)), "factor"
    )
    others = {name: name for name in factors if name != factor and len(factors[name].levels) <= _MOST_SERIES}
    by, menus["by"] = context.pick("within", "Compare within", {"": "all rows"} | others, "", "within")
    weights, menus["weights"] = context.pick("averaging", "Weights of the other factors", shown="weights")
    if not set(factors) - {factor, by}:
        menus["weights"] = None
    back, menus["back"] = context.tick("back-transform", "Back-transform") if log_scale(context.fit) else (False, None)
    adjust, menus["adjust"] = context.pick("adjustment", "Adjustment", shown="adjust")
    return Question(factor, by or None, weights, back, adjust, context.level), menus


def _cost(context: Context, *names: str | None, adjust: str = "") -> float:
    """Of comparing the cells of these factors. Dunnett's method integrates numerically, however few there are."""
    factors = Predictors.of(context.fit).factors
    cells = math.prod(len(factors[name].levels) for name in names if name)
    return cost.UNBOUNDED if adjust == "dunnett" else cost.of_comparing_cells(cells)


def _means(context: Context, asked: Question, by: str | None) -> Means | None:
    def compute() -> Means:
        options = {"weights": asked.weights, "back_transform": asked.back_transform, "level": asked.level}
        return adjusted_means(context.fit, asked.factor, by, **options)  # type: ignore[arg-type]

    key = ("means", asked.factor, by, asked.weights, asked.back_transform, asked.level)
    return context.later(key, compute, cost.of_raw_means(context.fit) + _cost(context, asked.factor, by))


def _pairs(context: Context, asked: Question) -> Pairs | None:
    def compute() -> Pairs:
        options = {"weights": asked.weights, "back_transform": asked.back_transform, "level": asked.level}
        return compare_pairs(context.fit, asked.factor, asked.adjust, asked.by, **options)  # type: ignore[arg-type]

    return context.later(("pairs", asked), compute, _cost(context, asked.factor, asked.by, adjust=asked.adjust))


def _letters(context: Context, asked: Question) -> Letters | None:
    """Letters need every pair to have been compared."""
    try:
        adjusted, pairs = (
            _means(context, asked, asked.by),
            None if asked.adjust == "dunnett" else _pairs(context, asked),
        )
    except ModelError:
        return None
    if not adjusted or not pairs:
        return None
    return context.later(
        ("letters", asked), lambda: letters(adjusted, pairs, asked.level), _cost(context, asked.factor, asked.by)
    )


def means(context: Context) -> ui.Node:
    asked, menus = _question(context)
    controls = [menus[name] for name in ("factor", "by", "weights", "back")]
    adjusted, marks = _means(context, asked, asked.by), _letters(context, asked)
    if adjusted is None:
        return ui.card("Adjusted means", ui.working("Working out the means…"), controls=controls)
    plot = still(
        context, ("means plot", asked, marks is None), lambda: scenes.means(context.fit, adjusted, marks, asked.level)
    )
    names = scenes.cell_names(adjusted.labels)
    shown, pager = context.page("means", range(len(names)), _ON_A_PAGE)
    rows = []
    for at in shown:
        estimate, low, high = (values.flat[at] for values in (adjusted.estimate, adjusted.conf_low, adjusted.conf_high))
        interval = "cannot be estimated" if math.isnan(estimate) else wording.interval(low, high)
        cells = [
            f"{adjusted.n.flat[at]:,}",
            number(adjusted.raw_mean.flat[at]),
            number(estimate),
            number(adjusted.std_error.flat[at], 3),
        ]
        rows.append([names[at], *cells, interval, *([marks.text.flat[at]] if marks else [])])
    headings = [
        ", ".join(adjusted.names),
        "Rows",
        "Raw mean",
        "Adjusted",
        "SE",
        f"{wording.percent(asked.level)} interval",
    ]
    table = ui.table("Adjusted means", [*headings, "Letters"] if marks else headings, rows, words=(0, 6))
    remarks = ui.notes(adjusted.cautions, "refusal"), ui.notes(adjusted.notes)
    return ui.card("Adjusted means", ui.box("split", table, plot), *remarks, controls=[*controls, pager])


def _differences(context: Context, label: str, key: object, pairs: Pairs) -> tuple[ui.Node, ui.Node | None]:
    shown, pager = context.page(label.lower(), range(pairs.estimate.size), _ON_A_PAGE)
    rows = [
        [
            scenes.pair_name(pairs, at),
            number(pairs.estimate.flat[at]),
            number(pairs.std_error.flat[at], 3),
            "cannot be estimated"
            if math.isnan(pairs.estimate.flat[at])
            else wording.interval(pairs.conf_low.flat[at], pairs.conf_high.flat[at]),
            wording.p_value(pairs.p_value.flat[at]),
        ]
        for at in shown
    ]
    headings = [
        "Comparison",
        "Ratio" if pairs.is_ratio else "Difference",
        "SE",
        f"{wording.percent(context.level)} interval",
        "p",
    ]
    plot = still(context, (label, key, shown), lambda: scenes.differences(pairs, shown, context.level))
    return ui.box("split", ui.table(label, headings, rows), plot), pager


def pairwise(context: Context) -> ui.Node | None:
    asked, menus = _question(context)
    pairs = _pairs(context, asked)
    if pairs is None:
        return ui.card("Comparisons", ui.working("Comparing the levels…"), controls=[menus["adjust"]])
    body, pager = _differences(context, "Pairwise comparisons", asked, pairs)
    return ui.card("Comparisons", body, ui.notes(pairs.notes), controls=[menus["adjust"], pager])


def boxes(context: Context) -> ui.Node | None:
    asked = _question(context)[0]
    marks = None if asked.by else _letters(context, asked)
    key = ("boxes", asked.factor, marks and tuple(marks.text))
    return ui.card(
        "Box plots",
        figures(context, key, lambda _: scenes.boxes(context.fit, asked.factor, marks), "large"),
        width="half",
    )


def interaction(context: Context) -> ui.Node | None:
    asked, predictors = _question(context)[0], Predictors.of(context.fit)
    others = [
        name
        for name, factor in predictors.factors.items()
        if name != asked.factor and len(factor.levels) <= _MOST_SERIES
    ]
    by = asked.by or next(
        (name for name in others if name in predictors.partners(asked.factor)), next(iter(others), None)
    )
    if by is None or (adjusted := _means(context, asked, by)) is None:
        return None
    plot = still(context, ("interaction", asked, by), lambda: scenes.interaction(context.fit, adjusted, asked.level))
    return ui.card("Interaction", plot, width="half")


def slopes(context: Context) -> ui.Node | None:
    fit, asked, predictors = context.fit, _question(context)[0], Predictors.of(context.fit)
    crossed = [name for name in predictors.partners(asked.factor) if name in predictors.numbers]
    if not crossed:
        return None
    name, menu = context.pick("sloped", "Covariate whose slopes are compared", crossed, crossed[0], "of")
    variables = predictors.variables(name)
    unit = variables[0].label if len(variables) == 1 and len(variables[0].columns) == 1 else name

    def compute() -> tuple[slope_stats.Slopes, Pairs]:
        options = {"weights": asked.weights, "level": asked.level}
        each = slope_stats.slopes(fit, unit, asked.factor, **options)  # type: ignore[arg-type]
        return each, slope_stats.slope_differences(fit, unit, asked.factor, asked.adjust, **options)  # type: ignore[arg-type]

    both = context.later(("slopes", name, asked), compute, _cost(context, asked.factor, adjust=asked.adjust))
    if both is None:
        return ui.card("Slopes", ui.working("Comparing the slopes…"), controls=[menu])
    each, pairs = both
    shown, own_pager = context.page("slopes", range(len(each.estimate)), _ON_A_PAGE)
    rows = [
        [
            each.labels[0][at],
            number(each.estimate[at]),
            number(each.std_error[at], 3),
            wording.interval(each.conf_low[at], each.conf_high[at]),
            wording.p_value(each.p_value[at]),
        ]
        for at in shown
    ]
    table = ui.table("Slopes", [asked.factor, "Slope", "SE", f"{wording.percent(asked.level)} interval", "p"], rows)
    plot = (
        still(context, ("slopes plot", name, asked), lambda: scenes.slopes(each, asked.level))
        if len(each.estimate) <= 50
        else None
    )
    differences, pager = _differences(context, "Differences of slopes", (name, asked), pairs)
    remarks = ui.notes(each.cautions, "refusal"), ui.notes(each.notes)
    return ui.card(
        f"Slopes of {each.covariate}",
        ui.box("split", table, plot),
        own_pager,
        differences,
        pager,
        *remarks,
        controls=[menu],
    )


def classical(context: Context) -> ui.Node | None:
    fit, level, factor, title = context.fit, context.level, sole_factor(context.fit), "The classical tests"
    is_two_sample = factor is not None and len(factor.levels) == 2
    sides = ALTERNATIVES if is_two_sample else ALTERNATIVES[:1]
    alternative, side_menu = context.pick("alternative", "Alternative", sides, shown="alternative")
    ids = {name: name for name in context.offered[:100] if name not in fit.formula.columns}
    paired, pair_menu = context.pick("paired", "Paired by", {"": "nothing"} | ids, "", "paired by")
    controls = [side_menu, pair_menu]
    try:
        results = context.later(
            ("classical", alternative, paired, level), lambda: classical_tests(fit, alternative, paired or None, level)
        )
    except ModelError as error:
        return ui.card(title, ui.note(str(error), "refusal"), controls=controls)
    if results is None:
        return ui.card(title, ui.working("Testing…"), controls=controls)
    rows = [
        [
            test.name,
            f"{test.comparison} = {number(test.estimate)}" if test.comparison else "",
            f"{test.symbol} = {number(test.statistic)}",
            ", ".join(short(df) for df in (test.df, test.df_denominator) if not math.isnan(df)),
            wording.p_value(test.p_value),
            test.alternative,
        ]
        for test in results.tests
    ]
    table = ui.table(
        "Classical tests", ["Test", "Estimate", "Statistic", "df", "p", "A small p says"], rows, words=(0, 1, 5)
    )
    same = None
    if not paired and not fit.is_robust:
        same = "The first row is this linear model's own test."
        if is_two_sample:
            same += " As in R, it takes the first level minus the second."
    return ui.card(title, table, ui.note(same), ui.notes(results.notes), controls=controls)
