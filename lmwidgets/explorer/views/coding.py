"""The Coding tab: how a factor becomes columns, and what their coefficients estimate."""

from __future__ import annotations

import math

import numpy as np
import pandas as pd

from lmwidgets.errors import ModelError
from lmwidgets.explorer import ui
from lmwidgets.explorer.actions.factors import ORDERS, Draft, draft_of, read_weights
from lmwidgets.explorer.context import Context
from lmwidgets.explorer.figures import still
from lmwidgets.fit.design import Factor
from lmwidgets.fit.fit import Fit
from lmwidgets.fit.sample import Rows
from lmwidgets.plots.scenes import coding as scenes
from lmwidgets.spec.coding import Planned
from lmwidgets.stats import coding
from lmwidgets.stats.coefficients import coefficient_estimates
from lmwidgets.stats.meaning import meanings
from lmwidgets.stats.model_scale import model_scale
from lmwidgets.stats.scales import has_link
from lmwidgets.wording import MISSING, number, p_value, short

_LEVELS_ON_A_PAGE = 12
_COLUMNS_ON_A_PAGE = 10
_DESIGN_ROWS = 6
_MOST_MERGE_OPTIONS = 100
_PROPERTIES = {
    "sum_to_zero": ("Each sums to zero", "A contrast does not sum to zero, so it is not a comparison"),
    "independent": ("They are independent", "They are dependent: one follows from the others"),
    "orthogonal": ("They are orthogonal", "They are not orthogonal, which is allowed"),
}


def _factor(context: Context) -> tuple[Factor | None, ui.Node | None]:
    factors = {factor.name: factor for factor in context.fit.design.factors.values()}
    name, menu = context.pick("coded", "Factor whose coding is shown", list(factors), next(iter(factors), ""), "factor")
    return factors.get(name), menu


def _heat_table(label: str, corner: str, table: pd.DataFrame, prefix: str) -> ui.Node:
    values = table.to_numpy().round(12)
    scale = np.abs(values).max()
    rows = [
        [name, *(ui.shaded(short(v, 3), v / scale) for v in line)]
        for name, line in zip(table.index, values.tolist(), strict=True)
    ]
    return ui.table(label, [corner, *scenes.without_prefix(table.columns, prefix)], rows)


def coding_matrix(context: Context) -> ui.Node:
    fit, (factor, menu) = context.fit, _factor(context)
    if factor is None:
        raise ModelError("The model has no factor. Tick one, or treat a number as a factor.")
    title = f"{factor.coding.title[:1].upper()}{factor.coding.title[1:]} coding of {factor.name}"
    if len(factor.levels) > scenes.MOST_LABELLED:
        maps = still(context, ("coding", factor.name), lambda: scenes.coding(factor, fit))
    else:
        prefix = factor.variable.label
        matrix = _heat_table("Coding matrix", "Level", coding.coding_matrix(factor), prefix)
        weights = _heat_table(
            "What each coefficient estimates", "Coefficient", coding.coding_comparisons(factor, fit), "\0"
        )
        heights = f"levels' {model_scale(fit).brief}" if has_link(fit) else "level means"
        maps = ui.box(
            "split",
            ui.box("stack", ui.text("The columns that each level gets", "muted"), matrix),
            ui.box("stack", ui.text(f"What each coefficient estimates, as weights on the {heights}", "muted"), weights),
        )
    parts = [part for block in fit.design.terms for part in block.parts if part.factor is factor]
    remark = None
    if any(part.every_level for part in parts):
        remark = (
            f"Where the model lacks the intercept or a lower term, {factor.name} gets one column for each level "
            "instead."
        )
    return ui.card(title, maps, ui.note(remark, "notice"), controls=[menu])


def levels(context: Context) -> ui.Node | None:
    factor = _factor(context)[0]
    if factor is None or not context.offers("coding"):
        return None
    name, names, merged = factor.name, factor.levels, dict(factor.settings.merged)
    shown, pager = context.page("levels", range(len(names)), _LEVELS_ON_A_PAGE)
    rows = []
    for at in shown:
        level = names[at]
        movers = ui.box(
            "movers",
            ui.button("↑", ["move_level", name, level, -1], f"Move {level} up", "icon", "" if at else "first"),
            ui.button(
                "↓", ["move_level", name, level, 1], f"Move {level} down", "icon", "" if names[at + 1 :] else "last"
            ),
        )
        near = names[max(0, at - _MOST_MERGE_OPTIONS // 2) :][:_MOST_MERGE_OPTIONS]
        others: list[ui.Option] = [("", "with…"), *(other for other in near if other != level)]
        can_merge = len(names) > 2 and factor.variable.column is not None
        merging = ui.box(
            "movers",
            ui.select(f"Merge {level} with", others, "", ["merge", name, level]) if can_merge else None,
            ui.button("Split", ["split", name, level], f"Split {level}") if level in merged else None,
        )
        rows.append(ui.row([level, f"{factor.counts[at]:,}", movers, merging], level))
    sorter = ui.select(f"Sort the levels of {name}", [("", "sort by…"), *ORDERS.items()], "", ["sort_levels", name])
    table = ui.table(f"Levels of {name}", ["Level", "Rows", "Order", "Merge"], rows, words=(0, 2, 3))
    return ui.card("Levels", table, controls=[sorter, pager], width="half")


def planned_contrasts(context: Context) -> ui.Node | None:
    factor = _factor(context)[0]
    if factor is None or not context.offers("coding"):
        return None
    if context.layout.is_saved and not isinstance(factor.settings.coding, Planned):
        return None
    name, draft = factor.name, draft_of(context, factor)
    shown, pager = context.page("contrast levels", factor.levels, _COLUMNS_ON_A_PAGE)
    rows = []
    for at, contrast in enumerate(draft):
        cells: list[ui.Cell] = [
            ui.textbox(f"Name of contrast {at + 1}", contrast.name, ["edit_contrast", name, at, ""], style="cell")
        ]
        for level in shown:
            label = f"Weight of {level} in contrast {at + 1}"
            cells.append(
                ui.textbox(
                    label, contrast.weights.get(level, ""), ["edit_contrast", name, at, level], "0", "cell", live=True
                )
            )
        rows.append([*cells, ui.button("×", ["remove_contrast", name, at], f"Remove contrast {at + 1}", "icon")])
    verdict, obstacle = _judge(factor, draft)
    is_full = len(draft) >= len(factor.levels) - 1
    buttons = ui.box(
        "wrap",
        ui.button("Add a contrast", ["add_contrast", name], off="no more can be independent" if is_full else ""),
        ui.button("Use these contrasts", ["apply_contrasts", name], style="primary", off=obstacle),
    )
    editor = ui.table("Planned contrasts", ["Name", *shown, "Remove"], rows)
    return ui.card(
        "Planned contrasts",
        editor,
        verdict,
        buttons,
        _contrast_results(context, factor),
        controls=[pager],
        width="half" if len(shown) <= 3 else "full",
    )


def _judge(factor: Factor, draft: Draft) -> tuple[ui.Node | None, str]:
    try:
        weights = read_weights(factor, draft)
    except ModelError as error:
        return ui.note(str(error), "refusal"), "a weight cannot be read"
    if not len(weights) or not weights.any(axis=1).all():
        return ui.note("Type weights on the levels, such as 1, −1/2 and −1/2."), "a contrast has no weights"
    holds = coding.contrast_properties(weights)
    marks, obstacle = [], ""
    for key in _PROPERTIES if len(weights) > 1 else ["sum_to_zero"]:
        if_true, if_false = _PROPERTIES[key]
        if holds[key]:
            marks.append(ui.text(f"✓ {if_true}"))
        elif key == "orthogonal":
            marks.append(ui.text(f"✗ {if_false}"))
        else:
            marks.append(ui.text(f"✗ {if_false}", "high"))
            obstacle = obstacle or if_false
    return ui.box("wrap", *marks), obstacle


def _contrast_results(context: Context, factor: Factor) -> ui.Node | None:
    fit = context.fit
    block = next((b for b in fit.design.terms if b.term == (factor.variable,) and not b.parts[0].every_level), None)
    if factor.coding.name != "planned" or block is None:
        return None
    estimates, words = coefficient_estimates(fit), meanings(fit)
    rows = [
        [
            ui.titled(fit.design.names[at], words[at]),
            number(estimates.estimate[at]),
            number(estimates.std_error[at], 3),
            p_value(estimates.p_value[at]),
        ]
        for at in block.columns[:_LEVELS_ON_A_PAGE]
    ]
    return ui.table("Estimates of the contrasts", ["Coefficient", "Estimate", "SE", "p"], rows)


def design_matrix(context: Context) -> ui.Node:
    fit, factor = context.fit, _factor(context)[0]
    probe = fit.sample.rows(fit.sample.probe)
    # One row from each level shows more than the first few rows would.
    firsts = np.unique(factor.of(probe), return_index=True)[1] if factor else np.zeros(0, dtype=np.intp)
    picked = list(dict.fromkeys([*firsts.tolist(), *range(min(probe.count, _DESIGN_ROWS))]))[:_DESIGN_ROWS]
    rows = fit.sample.rows_at(probe.positions[picked])
    matrix, fitted = fit.design.matrix(rows).T, fit.fitted(rows)
    labels = [str(label) for label in fit.table.index[rows.positions]]
    levels = [[factor.levels[at]] for at in factor.of(rows)] if factor else [[]] * len(labels)
    columns, pager = context.page("design columns", range(fit.design.width), _COLUMNS_ON_A_PAGE)
    choice, menu = context.pick(
        "worked",
        "Row to work through",
        {str(at): label for at, label in enumerate(labels)},
        str(min(1, len(labels) - 1)),
        "work through row",
    )
    worked = int(choice)
    lines = [
        ui.row(
            [labels[at], *levels[at], *(short(v) for v in matrix[at, columns].tolist()), number(fitted[at])],
            str(at),
            "current" if at == worked else "",
        )
        for at in range(len(labels))
    ]
    lines.append(
        ui.row(["β", *([""] if factor else []), *(number(fit.estimates[at]) for at in columns), ""], "β", "total")
    )
    headings = ["Row", *([factor.name] if factor else []), *(fit.design.names[at] for at in columns), "Fitted"]
    used = np.flatnonzero(matrix[worked] * fit.coefficients)
    products = [f"{_bracketed(matrix[worked, at])} × {_bracketed(fit.coefficients[at])}" for at in used[:14]] or ["0"]
    sum_text = " + ".join(products) + (" + …" if len(used) > 14 else "")
    working = ui.note(f"Row {labels[worked]}: X·β = {sum_text} = {_result(fit, rows, worked)}", "prose")
    if fit.has_infinite_estimates:
        working = ui.note("Some coefficients are infinite, so each fitted value is a limit and not a sum.", "prose")
    table = ui.table("Design matrix", headings, lines, words=(0, 1) if factor else (0,))
    return ui.card("Design matrix", table, working, controls=[menu, pager])


def _result(fit: Fit, rows: Rows, at: int) -> str:
    """X·β, and the steps from there to the fitted value."""
    linear, offset = fit.fixed_part(rows)[at], fit.offset(rows)[at]
    steps = [short(float(fit.design.matrix(rows)[:, at] @ fit.coefficients), 5)]
    if fit.formula.offsets:
        steps.append(f"with the offset of {short(offset, 5)}, that is {short(linear, 5)}")
    if fit.formula.random:
        effects, fitted = fit.random_part(rows)[at], fit.fitted(rows)[at]
        steps.append(f"with the random effects of {short(effects, 5)}, that is {short(fitted, 5)}")
    if has_link(fit):
        steps.append(f"undoing the {fit.link.name} link gives {short(fit.fitted(rows)[at], 5)}")
    return "; ".join(steps)


def _bracketed(value: float) -> str:
    return f"({short(value, 5)})" if value < 0 else short(value, 5)


def equations(context: Context) -> ui.Node:
    if context.fit.has_infinite_estimates:
        raise ModelError("Some coefficients have no finite estimate, so there is no equation to write.")
    fit, factor = context.fit, _factor(context)[0]
    subject = "With the random effects at zero: " if fit.formula.random else ""
    whole = ui.note(subject + coding.model_equation(fit, most=30), "prose")
    if factor is None:
        return ui.card("Equations", whole)
    table = context.now(("equations", factor.name), lambda: coding.equations(fit, [factor]))
    shown, pager = context.page("equations", range(len(table)), _LEVELS_ON_A_PAGE)
    names, values = table.columns[1:13:2], table.iloc[:, 1:13].to_numpy()
    rows = []
    for at in shown:
        pairs = values[at].reshape(-1, 2).tolist()
        cells = [MISSING if math.isnan(value) else f"{number(value)} ± {number(error, 2)}" for value, error in pairs]
        rows.append([ui.titled(factor.levels[at], table["equation"].iloc[at][:200]), *cells])
    headings = [factor.name, *(f"{name if name == 'Intercept' else f'Slope of {name}'} ± SE" for name in names)]
    others = ui.note("Other factors are averaged with equal weights.") if len(fit.design.factors) > 1 else None
    return ui.card("Equations", whole, ui.table("Equation of each level", headings, rows), others, controls=[pager])
