"""Added-variable and component-plus-residual plots."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial

import numpy as np

from lmwidgets.arrays import Floats
from lmwidgets.errors import ModelError
from lmwidgets.fit.design import Block
from lmwidgets.fit.fit import Fit
from lmwidgets.fit.predictors import Predictors
from lmwidgets.fit.sample import Rows
from lmwidgets.plots.scene import (
    Axis,
    Cloud,
    Color,
    Line,
    Mark,
    Panel,
    Rule,
    Scene,
    Text,
    dodge,
    palette_positions,
    remark,
    segments,
)
from lmwidgets.plots.scenes.ancova import MOST_LINES
from lmwidgets.plots.scenes.columns import number_axis, variable_axis
from lmwidgets.spec.expression import as_text
from lmwidgets.stats.model_scale import model_scale
from lmwidgets.stats.partial import AddedVariables, Components, JointComponent, points_on_curve, stands_alone
from lmwidgets.wording import clip, number

_DECORRELATED = "The rows are decorrelated within their groups, so that the slope is the mixed model's coefficient."
_WITHIN_GROUPS = "The groups' predicted effects are taken out, so the scatter is that within groups."


def _vertical(fit: Fit) -> str:
    """These plots are on the scale where the terms add up, which under a link is not the response's."""
    return fit.response.label if fit.link.name == "identity" else model_scale(fit).brief


def slope_columns(fit: Fit) -> list[int]:
    return list(range(fit.design.intercept_columns, fit.design.width))


def added_variable(fit: Fit, columns: Sequence[int]) -> Scene:
    if not columns:
        raise ModelError("Added-variable plots need a predictor.")
    estimable = [column for column in columns if not np.isnan(fit.estimates[column])]
    added, panels = AddedVariables(fit, estimable), []
    for column in columns:
        name, slope = fit.design.names[column], float(fit.coefficients[column])
        if column not in estimable:
            panels.append(Panel(name, Axis(hidden=True), Axis(hidden=True), [remark("aliased: nothing is left of it")]))
            continue
        scores = (lambda x, _: np.abs(x), partial(_distance_from_line, slope))
        cloud = Cloud(fit, partial(added.at, estimable.index(column)), label_by=scores)
        x, y = Axis(f"{clip(name, 60)} | others"), Axis(f"{_vertical(fit)} | others")
        marks: list[Mark] = [Rule(0, slope=slope, color="fit", width=1.8)]
        panels.append(Panel(f"{name}: {number(slope, 3)}", x, y, marks, cloud))
    return Scene("Added variable", panels, caption=_DECORRELATED if fit.formula.random else "")


def _distance_from_line(slope: float, x: np.ndarray, y: np.ndarray) -> np.ndarray:
    return np.abs(y - slope * x)


def component_subjects(fit: Fit) -> list[Block | str]:
    """What gets a panel: a term that stands alone, or a column that acts through several terms."""
    predictors = Predictors.of(fit)
    subjects: dict[Block | str, None] = {}
    for block in fit.design.terms:
        for variable in block.term:
            name = variable.columns[0]
            is_alone = stands_alone(fit, block) and (variable.columns[1:] or len(predictors.variables(name)) == 1)
            subjects |= dict.fromkeys([block] if is_alone else variable.columns)
    return list(subjects)


def partial_residuals(fit: Fit, subjects: Sequence[Block | str], rough: bool = False) -> Scene:
    if not subjects:
        raise ModelError("Component-plus-residual plots need a predictor.")
    alone = [subject for subject in subjects if isinstance(subject, Block)]
    components = Components(fit, alone, rough)
    panels = [
        _term_panel(fit, components, alone.index(subject))
        if isinstance(subject, Block)
        else _joint_panel(fit, subject, rough)
        for subject in subjects
    ]
    return Scene("Component + residual", panels, caption=_WITHIN_GROUPS if fit.formula.random else "")


def _term_panel(fit: Fit, components: Components, which: int) -> Panel:
    block, y = components.blocks[which], Axis(f"partial {_vertical(fit)}")
    [part], beta, mean = block.parts, fit.coefficients[block.span], float(components.means[which])
    if np.isnan(fit.estimates[block.span]).all():
        return Panel(block.label, Axis(hidden=True), Axis(hidden=True), [remark("aliased: it has no component")])
    cloud = Cloud(fit, partial(components.at, which))
    if part.factor:
        places = np.arange(len(part.factor.levels))
        heights = part.matrix @ beta - mean
        cloud.at_levels(len(places))
        fitted = segments(places - 0.42, heights, places + 0.42, heights, "fit", 2)
        return Panel(block.label, Axis.of_names(block.label, part.factor.levels), y, [fitted], cloud)
    cloud.smooth = True
    if not part.variable.is_basis:
        line = Rule(-mean, slope=float(beta[0]), color="fit", width=1.8)
        return Panel(block.label, variable_axis(fit, part.variable), y, [line], cloud)
    rows = fit.sample.rows(fit.sample.probe)
    x, inner = components.at(which, rows)[0], part.variable.expr.args[0]
    if inner.op == "column":
        spread = fit.sample.spread(inner.value)
        x = np.linspace(spread.low, spread.high, points_on_curve([part.variable]))
        along = fit.sample.rows(np.zeros(len(x), dtype=np.intp)).holding({inner.value: x})
        curve = beta @ along.values(part.variable) - mean
    else:
        order = np.argsort(x)[np.linspace(0, len(x) - 1, 200).astype(int)]
        x, curve = x[order], components.component(which, rows)[order]
    axis = number_axis(fit, inner.value) if inner.op == "column" else Axis(as_text(inner))
    cloud.trends = [Line(x, curve, "fit")]
    return Panel(block.label, axis, y, [*cloud.trends], cloud)


def _joint_panel(fit: Fit, name: str, rough: bool) -> Panel:
    joint = JointComponent(fit, name, rough=rough)
    grouping, factor, effect = joint.grouping, joint.factor, joint.effect
    count = len(grouping) if grouping else 1
    most = max(1, 1000 // len(factor.levels)) if factor else MOST_LINES
    drawn = grouping.largest(most) if grouping else np.arange(1)
    colors = palette_positions(grouping.colors) if grouping else None
    points = 2 if effect.predictors.is_straight(name) else points_on_curve(effect.predictors.variables(name))
    x = np.arange(len(factor.levels)) if factor else effect.grid(points)
    rows = effect.design_rows(np.tile(x, len(drawn)), *([np.repeat(drawn, len(x))] if grouping else []))
    curves = fit.combine(rows)[0].reshape(len(drawn), len(x)) - joint.mean
    offsets = dodge(count)
    marks: list[Mark] = []
    for group, curve in zip(drawn.tolist(), curves, strict=True):
        color: Color = "fit" if colors is None else int(colors[group])
        if factor:
            middle, half = x + offsets[group], 0.38 / count
            marks.append(segments(middle - half, curve, middle + half, curve, color, 2.2))
        else:
            marks.append(Line(x, curve, color, sets_limits=False))
        if grouping and count <= 5:
            marks.append(
                Text(
                    [0.0],
                    [1.0],
                    [("" if grouping.factor else "near ") + clip(grouping.labels[group], 14)],
                    color,
                    "left",
                    lift=-0.7 - 0.9 * group,
                    in_panel=True,
                )
            )

    def at(rows: Rows) -> tuple[Floats, Floats]:
        along, y = joint.at(rows)
        return along + offsets[grouping.of(rows)] if factor and grouping else along, y

    cloud = Cloud(
        fit, at, grouping.of if grouping else None, colors, 0.26 / count if factor else 0.0, smooth=not factor
    )
    cloud.faint = grouping is not None
    if not factor and points > 2:
        cloud.trends = [Line(x, curve) for curve in curves[np.argsort(drawn)]]
    title = f"{name}, by {grouping.name}" if grouping else name
    if len(drawn) < count:
        title += f" ({len(drawn)} largest)"
    axis = Axis.of_names(name, factor.levels) if factor else number_axis(fit, name)
    return Panel(title, axis, Axis(f"partial {_vertical(fit)}"), marks, cloud)
