"""The functions that a formula may call. To add one, write a `Function` in a file of its own and list it here."""

from __future__ import annotations

import math
from collections.abc import Iterable

from lmwidgets.errors import ModelError
from lmwidgets.spec.functions.base import Call, Code, Function, Logarithm
from lmwidgets.spec.functions.cbind import Outcomes
from lmwidgets.spec.functions.elementary import ELEMENTARY
from lmwidgets.spec.functions.poly import Poly
from lmwidgets.spec.functions.scale import Center, Scale
from lmwidgets.spec.functions.splines import BasisSpline, NaturalSpline, spline
from lmwidgets.spec.tree import Expr
from lmwidgets.wording import clip

__all__ = [
    "FUNCTIONS",
    "Call",
    "Code",
    "Function",
    "as_logarithm",
    "function_named",
    "function_of",
    "learns",
    "spline",
    "unknown_function",
]

FUNCTIONS: dict[str, Function] = {
    function.name: function
    for function in (*ELEMENTARY, Center(), Scale(), Poly(), NaturalSpline(), BasisSpline(), Outcomes())
}
_BY_SPELLING = {name: function for function in FUNCTIONS.values() for name in (function.name, *function.aliases)}
# A shorter name with a letter left out is as likely to be another function, as sqr is.
_SHORTEST_TO_COMPLETE = 5


def function_named(name: str) -> Function | None:
    return _BY_SPELLING.get(name)


def function_of(expr: Expr) -> Function | None:
    """The function at the top of `expr`, or None for a column, an operator or factor()."""
    return FUNCTIONS.get(expr.op)


def learns(expr: Expr) -> bool:
    """Whether any part of `expr` depends on the rows of the fit."""
    return any((function := function_of(node)) and function.learns(node) for node in expr.walk())


def as_logarithm(expr: Expr) -> Logarithm | None:
    """For log10(x), and also for a multiple of a logarithm: log(x, 3), 100 * log(x) or -log10(x)."""
    multiple = 1.0
    while expr.op in ("neg", "*", "/"):
        first, last = expr.args[0], expr.args[-1]
        if expr.op == "neg":
            expr, multiple = first, -multiple
        elif value := _constant_value(last):
            expr, multiple = first, multiple * value if expr.op == "*" else multiple / value
        elif expr.op == "*" and (value := _constant_value(first)):
            expr, multiple = last, multiple * value
        else:
            return None
    function = function_of(expr)
    log = function.logarithm(expr) if function else None
    return Logarithm(log.operand, log.log_of_base / multiple) if log and multiple else None


def _constant_value(expr: Expr) -> float | None:
    """Of a number, or of the log(3) that a base is read as."""
    if expr.op == "log" and expr.args[0].op == "number" and expr.args[0].value > 0:
        return math.log(expr.args[0].value)
    return expr.value if expr.op == "number" else None


def unknown_function(name: str, others: Iterable[str]) -> ModelError:
    """An error that suggests a function only for a slip of the fingers: a similar name is often other mathematics."""
    others = list(others)
    meant = [known for known in (*_BY_SPELLING, *others) if name.lower() in _slips(known.lower())]
    if len(meant) == 1:
        way_out = f"Did you mean '{meant[0]}'?"
    else:
        way_out = f"Compute it as a column first, or use one of {', '.join([*FUNCTIONS, *others])}."
    return ModelError(f"There is no function '{clip(name, 100)}'. {way_out}")


def _slips(name: str) -> set[str]:
    """`name` itself, or with one letter doubled, swapped with the next, or left out."""
    slips = {name}
    for at, letter in enumerate(name):
        before, after = name[:at], name[at + 1 :]
        if not letter.isdigit():
            slips |= {before + letter + letter + after, before + after[:1] + letter + after[1:]}
            if before and len(name) >= _SHORTEST_TO_COMPLETE and name.replace(".", "").isalpha():
                slips.add(before + after)
    return slips
