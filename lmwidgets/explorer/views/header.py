"""The formula, the fit statistics with their changes, and undo."""

from __future__ import annotations

import math

from lmwidgets.explorer import ui
from lmwidgets.explorer.context import Context
from lmwidgets.fit.fit import Fit
from lmwidgets.stats.fit_stats import why_not_comparable


def header(context: Context) -> ui.Node | None:
    state, formula = context.state, None
    if context.offers("formula"):
        formula = ui.textbox("Formula", context.fit.formula.text, ["formula"], "y ~ x + g", "formula")
    history = [
        ui.button("↶", ["undo"], "Undo", "icon", "" if state.past or context.layout.is_saved else "nothing to undo"),
        ui.button("↷", ["redo"], "Redo", "icon", "" if state.future or context.layout.is_saved else "nothing to redo"),
    ]
    stats = ui.box("stats", *(_stat(context.fit, context.previous, name) for name in context.fit.HEADLINE))
    parts = [
        formula,
        stats if context.offers("stats") else None,
        ui.box("history", *history) if context.offers("history") else None,
    ]
    return ui.box("header", *parts) if any(parts) else None


def _why_no_change(fit: Fit, previous: Fit, name: str) -> str | None:
    if name == "n":
        return None
    if name not in previous.measures():
        return "they are different kinds of model"
    if reason := why_not_comparable(fit, previous):
        return reason
    if name == "aic" and not fit.has_rows_of(previous):
        return "they use different rows"
    if "r2" in name and fit.formula.intercept != previous.formula.intercept:
        return "only one has an intercept"
    return None


def _stat(fit: Fit, previous: Fit | None, name: str) -> ui.Node:
    (label, show), value = fit.MEASURES[name], fit.measures()[name]
    change = ui.text("", "change")
    if previous and (reason := _why_no_change(fit, previous, name)):
        change = ui.text("not comparable" if name == "aic" else "", "change", f"This model and the last: {reason}.")
    elif previous:
        before = previous.measures()[name]
        if math.isfinite(value - before) and show(value) != show(before):
            change = ui.text(
                f"{'▲' if value > before else '▼'} {show(abs(value - before))}", "change", f"It was {show(before)}."
            )
    return ui.box("stat", ui.text(label, "muted"), ui.text(show(value), "value"), change, key=name)
