"""The profiler: drag or type a predictor's value, and the prediction follows."""

from __future__ import annotations

from typing import Any

from lmwidgets.explorer import cost, ui
from lmwidgets.explorer.context import Context
from lmwidgets.explorer.figures import PANELS_ON_A_PAGE, still
from lmwidgets.explorer.views.units import units
from lmwidgets.fit.fit import Fit
from lmwidgets.fit.predictors import Predictors
from lmwidgets.plots.scenes.profiler import profiler as profiler_scene
from lmwidgets.plots.scenes.response import label_without_offset
from lmwidgets.stats.prediction import Profile, extrapolation, profile
from lmwidgets.stats.scales import has_link
from lmwidgets.stats.values import describe_value, rounded
from lmwidgets.wording import interval, number, percent

# An arrow key moves by the first of these that reaches another round value.
_SHARES_OF_THE_RANGE = (1 / 40, 1 / 20, 1 / 10, 1 / 4, 1 / 2, 1)
_SHORT_VALUE = 6  # characters


def profiler(context: Context) -> ui.Node:
    fit, level, predictors = context.fit, context.level, Predictors.of(context.fit)
    chosen = chosen_values(context)
    back_transform, units_menu = units(context, "Units of the prediction")
    prediction, key = profile(fit, chosen, back_transform), tuple(chosen.items())
    names, pager = context.page("profiles", predictors.names, PANELS_ON_A_PAGE)
    plots = still(
        context,
        ("profiler", key, level, back_transform, *names),
        lambda: profiler_scene(fit, prediction, names, level, back_transform),
        "medium",
    )
    figures = []
    for figure, name in zip(plots["figures"], names, strict=True):
        value = float(prediction.settings[name])
        drag = {"action": ["hold", name], "value": value, **_travel(context.fit, name)}
        figures.append(figure | {"drag": drag})
    # Within each predictor's range, only the rows' leverages can show an extrapolation.
    checking = cost.NEGLIGIBLE if prediction.outside else cost.of_reading_rows(fit)
    warning = context.later(("beyond", key), lambda: extrapolation(fit, prediction), checking)
    boxes, controls = None, [units_menu, pager]
    if not context.layout.is_saved:
        boxes = ui.box("wrap", *(_value_box(context, prediction, name) for name in names))
        reset = ui.button("Reset", ["reset_profiler"], "Reset the profiler", off="" if chosen else "nothing was moved")
        controls = [ui.text("Drag in a panel, or type a value.", "muted"), units_menu, reset, pager]
    body = [_prediction_table(context, prediction), boxes, plots | {"figures": figures}, ui.note(warning, "refusal")]
    return ui.card("Profiler", *body, ui.notes(prediction.notes(level)), controls=controls)


def _travel(fit: Fit, name: str) -> dict[str, float]:
    """How far a drag or the arrow keys may go, and a step of the keys that rounding does not take back."""
    predictors = Predictors.of(fit)
    if factor := predictors.factors.get(name):
        return {"low": 0, "high": len(factor.levels) - 1, "step": 1}
    low, high = predictors.spread(name).low, predictors.spread(name).high
    reached = (rounded(fit, name, low + share * (high - low)) for share in _SHARES_OF_THE_RANGE)
    start = rounded(fit, name, low)
    return {"low": low, "high": high, "step": next((value - start for value in reached if value > start), 0)}


def chosen_values(context: Context) -> dict[str, Any]:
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
    text = describe_value(context.fit, name, value)
    box = ui.textbox(label, text, ["hold_typed", name], style="cell long" if len(text) > _SHORT_VALUE else "cell")
    return ui.box("movers", ui.text(name, "muted"), box, key=name)


def _prediction_table(context: Context, prediction: Profile) -> ui.Node:
    level, scale, shown = context.level, prediction.scale, prediction.shown(context.level)
    centre = f"{scale.centre} " if scale.is_curved else ""
    subject = f"the {scale.centre}"
    if has_link(context.fit) and (scale.is_probability or not scale.is_back_transformed):
        centre, subject = "", "it"
    cells = {
        f"Predicted {centre}{label_without_offset(scale)}": number(shown.estimate[0]),
        f"{percent(level)} interval for {subject}": interval(shown.conf_low[0], shown.conf_high[0]),
    }
    if ends := prediction.new_row_interval(level):
        new_row = "a new row of average weight" if context.spec.weights else "a new row"
        cells[f"{percent(level)} interval for {new_row}"] = interval(ends[0][0], ends[1][0])
    return ui.table("Prediction", list(cells), [list(cells.values())], words=list(range(len(cells))))
