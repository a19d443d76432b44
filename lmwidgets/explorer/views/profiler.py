"""The profiler: drag or type a predictor's value, and the prediction follows."""

from __future__ import annotations

from typing import Any

from lmwidgets.explorer import cost, ui
from lmwidgets.explorer.context import Context
from lmwidgets.explorer.figures import PANELS_ON_A_PAGE, still
from lmwidgets.fit.predictors import Predictors
from lmwidgets.plots.scenes.profiler import profiler as profiler_scene
from lmwidgets.stats.inference import Estimates
from lmwidgets.stats.prediction import Profile, extrapolation, profile
from lmwidgets.stats.values import describe_value
from lmwidgets.wording import interval, number, percent


def profiler(context: Context) -> ui.Node:
    fit, level, predictors = context.fit, context.level, Predictors.of(context.fit)
    chosen = _chosen_values(context)
    prediction, key = profile(fit, chosen), tuple(chosen.items())
    names, pager = context.page("profiles", predictors.names, PANELS_ON_A_PAGE)
    plots = still(
        context, ("profiler", key, level, *names), lambda: profiler_scene(fit, prediction, names, level), "medium"
    )
    figures = []
    for figure, name in zip(plots["figures"], names, strict=True):
        value = float(prediction.settings[name])
        drag = {"action": ["hold", name], "value": value, "whole": name in predictors.factors}
        figures.append(figure | {"drag": drag})
    # Within each predictor's range, only the rows' leverages can show an extrapolation.
    checking = cost.NEGLIGIBLE if prediction.outside else cost.of_reading_rows(fit)
    warning = context.later(("beyond", key), lambda: extrapolation(fit, prediction), checking)
    boxes, controls = None, [pager]
    if not context.layout.is_saved:
        boxes = ui.box("wrap", *(_value_box(context, prediction, name) for name in names))
        reset = ui.button("Reset", ["reset_profiler"], "Reset the profiler", off="" if chosen else "nothing was moved")
        controls = [ui.text("Drag in a panel, or type a value.", "muted"), reset, pager]
    body = [_prediction_table(context, prediction), plots | {"figures": figures}, boxes, ui.note(warning, "refusal")]
    return ui.card("Profiler", *body, controls=controls)


def _chosen_values(context: Context) -> dict[str, Any]:
    """Those that were set and still suit their predictors."""
    predictors, chosen = Predictors.of(context.fit), {}
    for name in predictors.names:
        value, factor = context.setting(f"at {name}"), predictors.factors.get(name)
        is_suitable = value in factor.levels if factor else isinstance(value, int | float)
        if is_suitable:
            chosen[name] = value
    return chosen


def _value_box(context: Context, prediction: Profile, name: str) -> ui.Node:
    label, value = f"Value of {name}", prediction.settings[name]
    if factor := Predictors.of(context.fit).factors.get(name):
        return ui.select(label, factor.levels, factor.levels[value], ["set", f"at {name}"], name)
    box = ui.textbox(label, describe_value(context.fit, name, value), ["hold_typed", name], style="cell")
    return ui.box("movers", ui.text(name, "muted"), box, key=name)


def _prediction_table(context: Context, prediction: Profile) -> ui.Node:
    def limits(estimates: Estimates) -> str:
        low, high = estimates.interval(context.level)
        return interval(low[0], high[0])

    new_row = "a new row of average weight" if context.spec.weights else "a new row"
    headings = [
        f"Predicted {context.fit.response.label}",
        f"{percent(context.level)} interval for the mean",
        f"{percent(context.level)} interval for {new_row}",
    ]
    cells = [number(prediction.mean.estimate[0]), limits(prediction.mean), limits(prediction.new_row)]
    return ui.table("Prediction", headings, [cells], words=(0, 1, 2))
