"""The profiler: drag a predictor, and the prediction follows."""

from __future__ import annotations

from typing import Any

from lmwidgets.explorer import ui
from lmwidgets.explorer.context import Context
from lmwidgets.explorer.figures import PANELS_ON_A_PAGE, still
from lmwidgets.fit.predictors import Predictors
from lmwidgets.plots.scenes.profiler import profiler as profiler_scene
from lmwidgets.stats.inference import Estimates
from lmwidgets.stats.prediction import extrapolation, profile
from lmwidgets.wording import number, percent


def profiler(context: Context) -> ui.Node:
    fit, level, predictors = context.fit, context.level, Predictors.of(context.fit)
    at: dict[str, Any] = {}
    for name in predictors.names:
        value = context.state.settings.get(f"at {name}")
        if value in predictors.factors[name].levels if name in predictors.factors else isinstance(value, int | float):
            at[name] = value
    found, key = profile(fit, at), tuple(at.items())
    names, pager = context.page("profiles", predictors.names, PANELS_ON_A_PAGE)
    plots = still(context, ("profiler", key, level, *names), lambda: profiler_scene(fit, found, names, level), "medium")
    plots["figures"] = [
        figure
        | {
            "drag": {
                "action": ["hold", name],
                "value": float(found.settings[name]),
                "whole": name in predictors.factors,
            }
        }
        for figure, name in zip(plots["figures"], names, strict=True)
    ]

    def limits(estimates: Estimates) -> str:
        return " to ".join(number(end[0]) for end in estimates.interval(level))

    new_row = "a new row of average weight" if fit.spec.weights else "a new row"
    cells = [number(found.mean.estimate[0]), limits(found.mean), limits(found.new_row)]
    headings = [
        f"Predicted {fit.response.label}",
        f"{percent(level)} interval for the mean",
        f"{percent(level)} interval for {new_row}",
    ]
    warning = context.later(("beyond", key), lambda: extrapolation(fit, found), context.is_small or bool(found.outside))
    about = (
        None if context.layout.is_saved else ui.text("Drag in a panel, or focus it and use the arrow keys.", "muted")
    )
    table = ui.table("Prediction", headings, [cells], words=(0, 1, 2))
    return ui.card("Profiler", table, plots, ui.note(warning, "refusal"), controls=[about, pager])
