"""Box-Cox, the checks of assumptions, and effect sizes."""

from __future__ import annotations

import math
from fractions import Fraction

import numpy as np

from lmwidgets import wording
from lmwidgets.arrays import Floats
from lmwidgets.errors import ModelError
from lmwidgets.explorer import ui
from lmwidgets.explorer.context import Context
from lmwidgets.explorer.figures import still
from lmwidgets.fit.fit import Fit
from lmwidgets.least_squares import checks as assumption_checks
from lmwidgets.least_squares.boxcox import BoxCox
from lmwidgets.least_squares.boxcox import box_cox as profile_of
from lmwidgets.least_squares.effect_sizes import effect_sizes
from lmwidgets.least_squares.fit import as_least_squares
from lmwidgets.plots.scenes.least_squares import box_cox as box_cox_scene
from lmwidgets.wording import fixed, number

_SIZES = {"standardized": "Std. β", "partial_r": "Partial r", "semipartial_r": "Semi-partial r"}
_ROUNDING = 1e-12  # in a correlation
_SUGGESTIONS = {
    1.0: ("no transform", "none"),
    0.0: ("the log", "log"),
    0.5: ("the square root", "sqrt"),
    1 / 3: ("the cube root", ""),
}


def effect_size_columns(fit: Fit) -> dict[str, Floats]:
    """By their headings."""
    sizes = effect_sizes(as_least_squares(fit, "This set of effect sizes"))
    return {heading: sizes[name] for name, heading in _SIZES.items()}


def box_cox(context: Context) -> ui.Node | None:
    fit, level = context.fit, context.level
    try:
        profile = context.later(("box-cox", level), lambda: profile_of(as_least_squares(fit, "Box-Cox"), level))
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
    plot = still(context, ("box-cox plot", level), lambda: box_cox_scene(profile, level), "medium")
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
    fit = as_least_squares(context.fit, "This set of checks")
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
