"""What if: drag a point of the ANCOVA plot, and the fit follows."""

from __future__ import annotations

import math
from dataclasses import replace

import numpy as np

from lmwidgets import moving
from lmwidgets.errors import ModelError
from lmwidgets.explorer import stage, ui
from lmwidgets.explorer.context import Context
from lmwidgets.explorer.figures import backdrop
from lmwidgets.explorer.state import MovedPoint
from lmwidgets.fit.fit import Fit
from lmwidgets.fit.predictors import Predictors
from lmwidgets.plots.scenes.roles import Roles, default_roles
from lmwidgets.plots.scenes.what_if import NOT_REAL, WhatIf
from lmwidgets.stats.scales import can_back_transform, has_link, response_scale
from lmwidgets.stats.values import describe_value, rounded
from lmwidgets.stats.what_if import Consequences, Move, as_fitted, is_used, row_at
from lmwidgets.wording import clip, number, short

_COEFFICIENTS_ON_A_PAGE = 6


def _roles(context: Context) -> Roles:
    """Those of the Model tab's plot, where they are in the model."""
    names = Predictors.of(context.fit).names
    x, by = context.setting("x"), context.setting("by")
    return default_roles(context.fit, str(x) if x in names else None, str(by) if by in ("", *names) else None, "")


def plot_of(context: Context) -> WhatIf:
    roles = _roles(context)
    return context.now(("what if", roles), lambda: WhatIf(context.fit, roles.x, roles.by))


def point_for(context: Context, move: Move) -> MovedPoint:
    subject = context.state.model.table, context.fit.outcome, context.spec.family, _roles(context).x
    return MovedPoint(move, subject)


def current_move(context: Context) -> Move | None:
    point = context.state.point
    if point is None or point != point_for(context, point.move) or not is_used(context.fit, point.move.position):
        return None
    return point.move if plot_of(context).moves_sideways else replace(point.move, column=None, value=0.0)


def what_if(context: Context) -> ui.Node:
    fit, plot, move = context.fit, plot_of(context), current_move(context)
    result, problem, handles = None, "", []
    if move:
        try:
            result = moving.consequences(fit, move)
        except ModelError as error:
            problem = f"There would be no fit. {error}"
        if math.isfinite(sum(place := plot.place_of(move))):
            handles = [stage.handle(move.position, *place)]
    is_moved = move is not None and move != plot.stay(move.position)
    grips = stage.grips("drag_point", handles, "choose_point", plot.least_rise(move) if move and handles else 0.0)
    points = backdrop(context, ("what-if", _roles(context)), plot.backdrop)
    pose = None if move else "real"
    picture = stage.in_motion(points, plot.marks(move, result), pose, None if context.layout.is_saved else grips)
    title = NOT_REAL if is_moved else "The real data and fit"
    picture["figures"][0] |= {"title": title, "subject": title}
    if is_moved:
        status = ui.note(
            "The real fit is dashed. This is only a picture: your data and model are unchanged.", "notice pretend"
        )
    else:
        status = ui.note(stage.NEEDS_A_KERNEL if context.layout.is_saved else _invitation(plot), "notice")
    columns, pager = context.page("what-if coefficients", range(fit.design.width), _COEFFICIENTS_ON_A_PAGE)
    coefficients = [
        [
            clip(fit.design.names[at], 60),
            _estimate(fit.estimates[at]),
            _estimate(result.estimates[at]) if result else "",
        ]
        for at in columns
    ]
    beside = [
        status,
        _row_table(plot, move, result),
        ui.note(problem, "refusal"),
        ui.table("What-if coefficients", ["Coefficient", "Real", "What if"], coefficients),
        pager,
    ]
    x_menu = context.pick("x", "Predictor along x", Predictors.of(fit).names, plot.x, "x")[1]
    reset = ui.button("Put it back", ["put_back"], off="" if move else "no point is moved")
    return ui.card("What if", stage.stage(picture, *beside), controls=[x_menu, reset])


def _invitation(plot: WhatIf) -> str:
    ways = "anywhere" if plot.moves_sideways else "up or down"
    return f"Drag a point {ways}. Or choose one with the arrow keys, and press Enter."


def _estimate(value: float) -> str:
    return {math.inf: "∞", -math.inf: "−∞"}.get(value) or number(value)


def _row_table(plot: WhatIf, move: Move | None, result: Consequences | None) -> ui.Node:
    """It has the same lines before any row is chosen, so that nothing shifts."""
    fit, outcome = plot.fit, _outcome(plot.fit)
    along = plot.x if plot.moves_sideways else None
    names = [*filter(None, [along]), outcome, "Leverage", "Cook's distance"]
    if move is None:
        return ui.table("What-if row", ["Row", "Real", "What if"], [[clip(name, 26), "", ""] for name in names])
    real, stay = as_fitted(fit, move.position), plot.stay(move.position)
    values = [
        [_response(fit, stay), _response(fit, move)],
        [number(real.leverage, 3), number(result.leverage, 3) if result else ""],
        [number(real.cooks_d, 3), number(result.cooks_d, 3) if result else ""],
    ]
    if along:
        before = describe_value(fit, along, row_at(fit, move.position).numbers(along)[0])
        values.insert(
            0, [before, describe_value(fit, along, rounded(fit, along, move.value)) if move.column else before]
        )
    heading = plot.row_name(move)
    rows = [[clip(name, 26), *pair] for name, pair in zip(names, values, strict=True)]
    return ui.table("What-if row", [heading[0].upper() + heading[1:], "Real", "What if"], rows)


def _is_in_data_units(fit: Fit) -> bool:
    return can_back_transform(fit) and not has_link(fit)


def _outcome(fit: Fit) -> str:
    return response_scale(fit, True).label if _is_in_data_units(fit) else fit.outcome


def _response(fit: Fit, move: Move) -> str:
    if _is_in_data_units(fit):
        return short(response_scale(fit, True).of_response(np.array([move.response]))[0])
    return short(move.response)
