"""Variance components, the groups' effects, and the switch among kinds of pooling."""

from __future__ import annotations

import math
from typing import NamedTuple, cast

import numpy as np

from lmwidgets.arrays import Floats
from lmwidgets.explorer import cost, ui
from lmwidgets.explorer.context import Context
from lmwidgets.explorer.figures import figures
from lmwidgets.explorer.mixed.controls import remedies
from lmwidgets.fit.sample import Rows
from lmwidgets.mixed import tables, words
from lmwidgets.mixed.fit import Mixed, as_mixed
from lmwidgets.mixed.grouping import Grouping
from lmwidgets.plots.scene import Cloud, Dots, Scene
from lmwidgets.plots.scenes import mixed as scenes
from lmwidgets.plots.scenes.pooling import POOLINGS, Pooling, default_grouping, enclosing
from lmwidgets.wording import MISSING, fixed, number

_SHARES = {
    "icc": ("ICC", "The groups' share of the variance that the fixed terms leave."),
    "r2_marginal": ("Marginal R²", "The fixed terms' share of all the variance."),
    "r2_conditional": ("Conditional R²", "The share of the fixed terms and the groups together."),
}


class GroupLines(NamedTuple):
    """What the ANCOVA plot draws for the groups. A model without any has the defaults."""

    pooling: Pooling | None = None
    group: str | None = None
    controls: ui.Node | None = None
    has_other_effects: bool = False  # which adjusting takes out of the points


def shown_grouping(context: Context, label: str) -> tuple[Mixed, Grouping, ui.Node | None]:
    """Every view shows the same one."""
    fit = as_mixed(context.fit, "This view")
    names = [grouping.name for grouping in fit.groupings]
    name, menu = context.pick("grouping", label, names, default_grouping(fit).name)
    return fit, fit.groupings[names.index(name)], menu


def group_lines(context: Context) -> GroupLines:
    if not isinstance(context.fit, Mixed):
        return GroupLines()
    fit, grouping, menu = shown_grouping(context, "Grouping whose lines are drawn")
    pooling = cast(Pooling, context.choice("pooling"))
    hint = "How much each group's line borrows from the other groups. The model is the partly pooled one."
    switch = ui.switch("Pooling", POOLINGS, pooling, ["set", "pooling"])
    controls = ui.box("wrap", ui.text("Pooling", "muted", hint), switch, menu) if context.offers("options") else None
    return GroupLines(pooling, grouping.name, controls, len(fit.groupings) > 1 + len(enclosing(fit, grouping)))


def variance_components(context: Context) -> ui.Node:
    fit = as_mixed(context.fit, "This table")
    table = context.now("variance components", lambda: tables.variance_components(fit))
    correlated = [heading.removeprefix("correlation with ") for heading in table.columns[2:]]
    rows = [
        [group, effect, number(variance), number(spread), *("" if math.isnan(r) else fixed(r, 2) for r in others)]
        for (group, effect), (variance, spread, *others) in zip(table.index, table.to_numpy().tolist(), strict=True)
    ]
    headings = ["Group", "Effect", "Variance", "SD", *(f"r with {name}" for name in correlated)]
    measures = fit.measures()
    shares = [
        [label, fixed(measures[name], 3) if math.isfinite(measures[name]) else MISSING, meaning]
        for name, (label, meaning) in _SHARES.items()
    ]
    notes = list(context.now("structure", lambda: list(words.structure(fit))))
    if any(term.slopes for term in fit.formula.random):
        notes.append("With random slopes, the groups' variance is its average over the rows.")
    if fit.spec.weights:
        notes.append("The residual variance is that of a row with weight 1.")
    return ui.card(
        "Variance components",
        ui.table("Variance components", headings, rows, words=(0, 1)),
        ui.notes(fit.cautions(), "refusal"),
        *(remedies(fit, grouping, "") for grouping in fit.groupings if context.offers("predictors")),
        ui.table("Shares of the variance", ["Measure", "Value", "Meaning"], shares, words=(0, 2)),
        ui.note(" ".join(notes)),
        width=_width(fit),
    )


def _width(fit: Mixed) -> str:
    """The panels of several effects go side by side, so that a group can be read across them."""
    return "full" if any(grouping.width > 1 for grouping in fit.groupings) else "half"


def caterpillar(context: Context) -> ui.Node:
    fit, grouping, menu = shown_grouping(context, "Grouping of the caterpillar plot")
    title, level = "Effects of the groups", context.level
    key = ("caterpillar", grouping.name, level)
    scene = context.later(
        (*key, "scene"), lambda: _linked_caterpillar(fit, grouping, level), cost.of_solving_groups(fit)
    )
    if scene is None:
        return ui.card(title, ui.working("Predicting each group's effects…"), controls=[menu], width=_width(fit))
    plots = figures(context, key, lambda _: scene, "medium")
    linked = [figure | {"pick": ["pick_group", grouping.name]} for figure in plots["figures"]]
    return ui.card(title, plots | {"figures": linked}, controls=[menu], width=_width(fit))


def _linked_caterpillar(fit: Mixed, grouping: Grouping, level: float) -> Scene:
    """Every row has its group's place, so that a brush or a selection goes by whole groups."""
    scene, order = scenes.caterpillar(fit, grouping, level), scenes.caterpillar_order(fit, grouping)
    ranks = np.append(np.argsort(order), np.nan)  # a row of no known group has the level -1
    rows, examples = fit.sample.rows(), np.empty(grouping.count, dtype=np.intp)
    examples[grouping.of(rows)] = rows.positions

    def cloud(effects: Floats) -> Cloud:
        def at(rows: Rows) -> tuple[Floats, Floats]:
            return effects[grouping.of(rows)], ranks[grouping.of(rows)]

        return Cloud(fit, at, shows_points=False)

    for panel, effects in zip(scene.panels, tables.predicted_effects(fit, grouping).T, strict=True):
        for mark in panel.marks:
            if isinstance(mark, Dots):
                mark.rows, panel.cloud = examples[order[mark.y]], cloud(effects)
    scene.add_to_caption("Click a group, or drag across several, to select their rows.")
    return scene


def random_quantiles(context: Context) -> ui.Node:
    fit, grouping, menu = shown_grouping(context, "Grouping of the Q-Q plot")
    title, level = "Normal Q-Q of the random effects", context.level
    key = ("random quantiles", grouping.name, level)
    scene = context.later(
        (*key, "scene"), lambda: scenes.random_quantiles(fit, grouping, level), cost.of_solving_groups(fit)
    )
    if scene is None:
        return ui.card(title, ui.working("Predicting each group's effects…"), controls=[menu], width="half")
    return ui.card(title, figures(context, key, lambda _: scene, "medium", False), controls=[menu], width="half")
