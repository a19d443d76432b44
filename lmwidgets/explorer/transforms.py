"""The transforms on the menus, and which of them a column can take."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import replace

from lmwidgets.data.usability import usability
from lmwidgets.errors import ModelError, one_of
from lmwidgets.fit.fit import Fit
from lmwidgets.fit.predictors import Predictors
from lmwidgets.spec.expression import Expr, column, constant
from lmwidgets.spec.functions.splines import spline
from lmwidgets.spec.terms import Variable, variable_of
from lmwidgets.stats.scales import predictor_scale
from lmwidgets.wording import short

_SCALES = {
    "none": "as is",
    "log": "log",
    "log10": "log10",
    "log_shifted": "log(x + c)",
    "sqrt": "square root",
    "log_reflected": "reflected log",
    "log10_reflected": "reflected log10",
    "sqrt_reflected": "reflected root",
    "center": "centre",
    "scale": "standardise",
}
_CURVES = {
    f"{kind}{degree}": f"{name} {degree}"
    for kind, name in (("poly", "polynomial"), ("raw", "raw polynomial"))
    for degree in range(2, 6)
}
_SPLINES = {f"spline{df}": f"spline, {df} df" for df in range(2, 9)}
_ALL = {"none": "as is", "factor": "treat as factor"} | _SCALES | _SPLINES | _CURVES

# Three degrees of freedom follow a bend, a plateau or an S, and are too few to chase noise.
MENDING_SPLINE = "spline3"


def menu(fit: Fit, name: str, current: str, for_response: bool) -> list[tuple[str, str, str]]:
    """Each transform with its name and, if the column cannot take it, the reason."""
    low, levels = fit.sample.spread(name).low, usability(fit.table, name).levels
    reasons = dict.fromkeys(("log", "log10"), f"needs values above 0; the least is {short(low)}" if low <= 0 else "")
    reasons["sqrt"] = f"needs no negative values; the least is {short(low)}" if low < 0 else ""
    reasons["factor"] = "" if levels else "too many different values"
    reasons |= {kind: _why_no_curve(levels, kind) for kind in (*_SPLINES, *_CURVES)}
    titles = _SCALES if for_response else _ALL
    if not for_response and (base := _base_of_spline(fit, name)) != column(name):
        titles = titles | {kind: f"{text}, of {variable_of(base).label}" for kind, text in _SPLINES.items()}
    options = [(kind, text, reasons.get(kind, "")) for kind, text in titles.items()]
    return options if current in _ALL else [(current, "as in the formula", ""), *options]


def _base_of_spline(fit: Fit, name: str) -> Expr:
    """A spline bends the predictor on the scale that it has, so log(x) becomes ns(log(x))."""
    variables = Predictors.of(fit).variables(name)
    if len(variables) != 1 or variables[0].columns != (name,):
        return column(name)
    expr = variables[0].expr
    if expr.op == "ns":
        return expr.args[0]
    return expr if predictor_scale(fit, name) else column(name)


def _why_no_curve(levels: int, kind: str) -> str:
    return f"only {levels} different values" if 0 < levels <= int(kind[-1]) else ""


def can_be_mended(fit: Fit, name: str, variables: Sequence[Variable]) -> bool:
    """Whether a column enters as one number, and has the values for `MENDING_SPLINE` to take its place."""
    if name not in fit.table.position_of or len(variables) != 1:
        return False
    is_one_number = not variables[0].is_basis and variables[0] not in fit.design.factors
    verdict = usability(fit.table, name)
    return is_one_number and not verdict.is_factor and not _why_no_curve(verdict.levels, MENDING_SPLINE)


def transformed(fit: Fit, name: str, kind: str, for_response: bool) -> Variable:
    one_of("transform", kind, _SCALES if for_response else _ALL)
    if usability(fit.table, name).is_factor:
        raise ModelError(f"'{name}' holds labels, so it has no transforms.")
    expr, spread = column(name), fit.sample.spread(name)
    function, _, form = kind.partition("_")
    if kind in _SPLINES:
        return variable_of(replace(spline(name, int(kind[-1])), args=(_base_of_spline(fit, name),)))
    if kind in _CURVES:
        return variable_of(Expr("poly", (expr,), (int(kind[-1]), kind.startswith("raw"))))
    # The constants are round numbers that put the smallest argument at 1 or a little above.
    if form == "shifted":
        expr = Expr("+", (expr, constant(max(1, math.ceil(1 - spread.low)))))
    elif form == "reflected":
        expr = Expr("-", (constant(math.ceil(spread.high + 1)), expr))
    return variable_of(expr if kind == "none" else Expr(function, (expr,)))


def kind_of(variables: Sequence[Variable]) -> str:
    """Which transform gave these variables, or "custom"."""
    expr = variables[0].expr
    if len(variables) > 1 or len(expr.args) > 1:
        return "custom"
    if expr.op == "column":
        return "none"
    if expr.op == "ns":
        kind = f"spline{expr.value.df}"
        return (
            kind
            if kind in _SPLINES and expr.value == spline(variables[0].columns[0], expr.value.df).value
            else "custom"
        )
    inner = expr.args[0]
    shape = (inner.op, *(arg.op for arg in inner.args))
    form = {("column",): "", ("+", "column", "number"): "_shifted", ("-", "number", "column"): "_reflected"}.get(shape)
    kind = f"{'raw' if expr.value[1] else 'poly'}{expr.value[0]}" if expr.op == "poly" else expr.op
    return kind + form if form is not None and kind + form in _ALL else "custom"
