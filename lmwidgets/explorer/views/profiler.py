"""The profiler: drag a predictor, and the prediction follows."""

from __future__ import annotations

from typing import Any

from lmwidgets.explorer import cost, ui
from lmwidgets.explorer.context import Context
from lmwidgets.explorer.figures import PANELS_ON_A_PAGE, still
from lmwidgets.fit.predictors import Predictors
from lmwidgets.plots.scenes.profiler import profiler as profiler_scene
from lmwidgets.stats.inference import Estimates
from lmwidgets.stats.prediction import extrapolation, profile
from lmwidgets.wording import interval, number, percent


def profiler(context: Context) -> ui.Node:
    fit, level, predictors = context.fit, context.level, Predictors.of(context.fit)
    at: dict[str, Any] = {}
    for name in predictors.names:
        value = context.setting(f"at {name}")
        if value in predictors.factors[name].levels if name in predictors.factors else isinstance(value, int | float):
            at[name] = value
    prediction, key = profile(fit, at), tuple(at.items())
    names, pager = context.page("profiles", predictors.names, PANELS_ON_A_PAGE)
    plots = still(
        context, ("profiler", key, level, *names), lambda: profiler_scene(fit, prediction, names, level), "medium"
    )
    draggable = [
        figure
        | {
            "drag": {
                "action": ["hold", name],
                "value": float(prediction.settings[name]),
                "whole": name in predictors.factors,
            }
        }
        for figure, name in zip(plots["figures"], names, strict=True)
    ]

    def limits(estimates: Estimates) -> str:
        low, high = estimates.interval(level)
        return interval(low[0], high[0])

    new_row = "a new row of average weight" if fit.spec.weights else "a new row"
    cells = [number(prediction.mean.estimate[0]), limits(prediction.mean), limits(prediction.new_row)]
    headings = [
        f"Predicted {fit.response.label}",
        f"{percent(level)} interval for the mean",
        f"{percent(level)} interval for {new_row}",
    ]
    warning = context.later(
        ("beyond", key),
        lambda: extrapolation(fit, prediction),
        cost.NEGLIGIBLE if prediction.outside else cost.of_reading_rows(fit),
    )
    about = (
        None if context.layout.is_saved else ui.text("Drag in a panel, or focus it and use the arrow keys.", "muted")
    )
    table = ui.table("Prediction", headings, [cells], words=(0, 1, 2))
    return ui.card(
        "Profiler", table, plots | {"figures": draggable}, ui.note(warning, "refusal"), controls=[about, pager]
    )
