"""The Diagnostics tab."""

from __future__ import annotations

import math
from fractions import Fraction

import numpy as np

from lmwidgets import wording
from lmwidgets.errors import ModelError
from lmwidgets.explorer import cost, ui
from lmwidgets.explorer.context import Context
from lmwidgets.explorer.figures import figures, still
from lmwidgets.fit.fit import Fit
from lmwidgets.plots.scenes import diagnostics as scenes
from lmwidgets.stats import checks as assumption_checks
from lmwidgets.stats.boxcox import BoxCox
from lmwidgets.stats.boxcox import box_cox as profile_of
from lmwidgets.stats.influence import leverage_summary
from lmwidgets.wording import fixed, listing, number

_ROUNDING = 1e-12  # in a correlation
_SUGGESTIONS = {
    1.0: ("no transform", "none"),
    0.0: ("the log", "log"),
    0.5: ("the square root", "sqrt"),
    1 / 3: ("the cube root", ""),
}


def residuals(context: Context) -> ui.Node:
    fit, level = context.fit, context.level
    plots = figures(
        context,
        ("diagnostics", level),
        lambda rough: scenes.diagnostics(fit, list(scenes.PANELS), level, rough),
        "medium",
    )
    summary = context.later("leverage", lambda: leverage_summary(fit), cost.of_reading_rows(fit))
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


def box_cox(context: Context) -> ui.Node | None:
    fit, level = context.fit, context.level
    try:
        profile = context.later(("box-cox", level), lambda: profile_of(fit, level))
    except ModelError as error:
        return ui.card("Box-Cox", ui.note(str(error), "refusal"), width="half")
    if profile is None:
        return ui.card("Box-Cox", ui.working("Trying powers of the response…"), width="half")
    words, kind = _SUGGESTIONS.get(profile.suggestion, (f"the power {wording.short(profile.suggestion)}", ""))
    is_applied, button = _is_applied(fit, profile), None
    if profile.variable.column is not None and context.offers("transform") and not is_applied:
        action = ["transform_response", kind] if kind else ["formula", f"{_power(profile)} ~ {fit.formula.right_side}"]
        button = ui.button(f"Use {words}", action)
    decimals = 2 if profile.high - profile.low > 0.03 else 4
    inside = profile.low <= profile.suggestion <= profile.high
    remark = (
        f"λ from {fixed(profile.low, decimals)} to {fixed(profile.high, decimals)} fits best, which "
        f"{'suggests' if inside else 'is nearest to'} {words}."
    )
    if is_applied:
        remark += " The response is on that scale already."
    elif button and profile.suggestion < 0:
        remark += " A negative power turns the response around, so the button also negates it: slopes keep their signs."
    plot = still(context, ("box-cox plot", level), lambda: scenes.box_cox(profile, level), "medium")
    return ui.card("Box-Cox", plot, ui.note(remark), controls=[button], width="half")


def _power(profile: BoxCox) -> str:
    power = f"{profile.variable.text}^({Fraction(profile.suggestion).limit_denominator(3)})"
    return f"I(-({power}))" if profile.suggestion < 0 else f"I({power})"


def _is_applied(fit: Fit, profile: BoxCox) -> bool:
    """Whether the response is the suggested power up to its units and origin, as log10(y) is for the log."""
    rows = fit.sample.rows(fit.sample.probe)
    logs = np.log(rows.values(profile.variable))
    logs -= logs.mean()
    suggested = np.expm1(profile.suggestion * logs) if profile.suggestion else logs
    with np.errstate(all="ignore"):
        return bool(abs(np.corrcoef(suggested, fit.observed(rows))[0, 1]) > 1 - _ROUNDING)


def checks(context: Context) -> ui.Node | None:
    fit = context.fit
    results = context.later("checks", lambda: assumption_checks.checks(fit))
    if results is None:
        return ui.card("Checks", ui.working("Testing the residuals…"))
    rows = [
        [
            check.name,
            number(check.statistic, 3),
            "" if math.isnan(check.df) else f"{check.df:,}",
            wording.p_value(check.p_value),
            check.reading,
        ]
        for check in results
    ]
    table = ui.table("Checks", ["Check", "Statistic", "df", "p", "Reading"], rows, words=(0, 4))
    return ui.card("Checks", table, ui.note(assumption_checks.caution(fit)))
