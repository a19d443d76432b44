"""What "adjusted for" means, a step at a time."""

from __future__ import annotations

from typing import cast

from lmwidgets.explorer import cost, stage, ui
from lmwidgets.explorer.context import Context
from lmwidgets.explorer.executor import Priority
from lmwidgets.explorer.figures import figures
from lmwidgets.plots.scenes.adjusted_for import STEPS, TITLES, AdjustedFor, Step
from lmwidgets.wording import number

_TITLE = "Adjusted for"
_SLOPES: dict[Step, str] = {"alone": "Alone", "y": "Others out of y", "x": "Out of both: the coefficient"}


def adjusted_for(context: Context) -> ui.Node:
    fit, step = context.fit, cast(Step, context.choice("adjusting"))
    column, menu = stage.chosen_slope(context)
    key = ("adjusted", column)
    plot = context.later(key, lambda: AdjustedFor(fit, column or 0), cost.of_reading_rows(fit), Priority.HIGH)
    if plot is None:
        return ui.card(_TITLE, ui.working("Taking the other columns out…"), controls=[menu])
    picture = figures(context, (*key, step), lambda rough: plot.scene((step,), rough), "large")
    at = STEPS.index(step)
    reached = STEPS[: at + 1]
    slopes = [
        ui.row([words, number(plot.stage(own).slope) if own in reached else ""], own) for own, words in _SLOPES.items()
    ]
    back, onward = STEPS[max(at - 1, 0)], STEPS[(at + 1) % len(STEPS)]
    buttons = ui.box(
        "wrap",
        ui.button("‹ Back", ["set", "adjusting", back], "Previous step", off="" if at else "this is the first step"),
        ui.button("Start again" if onward == STEPS[0] else "Next ›", ["set", "adjusting", onward], "Next step"),
        ui.text(f"Step {at + 1} of {len(STEPS)}", "muted"),
    )
    beside = [buttons, ui.table("Slopes by step", [plot.name, "Slope"], slopes), ui.note(plot.words(step), "prose")]
    steps = ui.switch("Step", {str(own): title for own, title in TITLES.items()}, step, ["set", "adjusting"])
    return ui.card(_TITLE, stage.stage(stage.in_motion(picture, pose=step), *beside), controls=[menu, steps])
