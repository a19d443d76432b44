"""The Diagnostics tab."""

from __future__ import annotations

from lmwidgets.explorer import cost, ui
from lmwidgets.explorer.context import Context
from lmwidgets.explorer.figures import figures, figures_when_ready
from lmwidgets.plots.scenes import diagnostics as scenes
from lmwidgets.stats.influence import leverage_summary
from lmwidgets.wording import listing


def residuals(context: Context) -> ui.Node:
    fit, level = context.fit, context.level
    plots = figures_when_ready(
        context,
        ("diagnostics", level),
        lambda rough: scenes.diagnostics(fit, list(scenes.PANELS), level, rough),
        "medium",
        cost.of_solving_groups(fit),
    )
    if plots is None:
        return ui.card("Residuals", ui.working("Finding each row's leverage…"))
    summary = context.later(
        "leverage", lambda: leverage_summary(fit), cost.of_reading_rows(fit) + cost.of_solving_groups(fit)
    )
    remark = None
    _, exactly_fitted = summary or (None, [])
    if len(exactly_fitted):
        rows = listing(map(str, fit.table.index[exactly_fitted[:20]]), 8)
        noun = "rows" if len(exactly_fitted) > 1 else "row"
        remark = (
            f"Leverage is 1 in {noun} {rows}: the model fits such a row exactly, so its "
            "standardised residual and Cook's distance are undefined."
        )
    return ui.card("Residuals", plots, ui.note(remark, "notice"))


def residuals_against(context: Context) -> ui.Node | None:
    fit = context.fit
    others = {*context.numbers, *context.labels} - set(fit.response.columns)
    names = [name for name in context.offered if name in others]
    if not names:
        return None
    # The first model decides, so that ticking this very column does not take its plot away.
    first = context.state.first_spec
    default = next((name for name in names if name not in first.formula.columns), names[0])
    name, menu = context.pick("against", "Column to plot residuals against", names, default)
    plot = figures(context, ("against", name), lambda _: scenes.residuals_against(fit, name), "medium")
    return ui.card("Residuals against a column", plot, controls=[menu], width="half")
