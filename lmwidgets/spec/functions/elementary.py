"""Functions whose value in a row depends on that row alone."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import expit, logit

from lmwidgets.spec.functions.base import Call, Code, Function, Inverse, Logarithm, plain_call
from lmwidgets.spec.tree import Expr, constant

_SHIFT = "Add a constant first, or leave such rows out with a subset."


@dataclass(eq=False)
class Elementary(Function):
    """A function that NumPy has, and that R has under our `name`."""

    name: str
    compute: np.ufunc
    inverse: Inverse | None = None
    aliases: tuple[str, ...] = ()
    words: str | None = None
    advice: str = Function.advice
    is_always_defined: bool = False
    numpy_name: str = ""  # if people do not write it as NumPy's own name for it
    base: float | None = None  # if it is a logarithm

    def __post_init__(self) -> None:
        self.aliases = (*self.aliases, self.compute.__name__)

    def evaluate(self, expr: Expr, arguments: Sequence[Any], learned: Any) -> Any:
        return self.compute(*arguments)

    def logarithm(self, expr: Expr) -> Logarithm | None:
        return Logarithm(expr.args[0], math.log(self.base)) if self.base else None

    def definition(self, expr: Expr) -> str | None:
        return f"{self.name}() {self.words}." if self.words else None

    def in_python(self, expr: Expr, arguments: Sequence[Code]) -> str:
        return plain_call(f"np.{self.numpy_name or self.compute.__name__}", arguments)


class Log(Elementary):
    parameters = ("base",)

    def read(self, call: Call) -> Expr:
        base = call.expression("base")
        if base is None:
            return Expr("log", (call.operand,))
        if base in (constant(2), constant(10)):
            return Expr(f"log{base.value:.0f}", (call.operand,))
        return Expr("/", (Expr("log", (call.operand,)), Expr("log", (base,))))


class LogOfOnePlus(Elementary):
    def logarithm(self, expr: Expr) -> Logarithm:
        return Logarithm(Expr("+", (expr.args[0], constant(1))), 1.0)


class Logit(Elementary):
    def in_r(self, expr: Expr, arguments: Sequence[Code]) -> str:
        return plain_call("qlogis", arguments)

    def in_python(self, expr: Expr, arguments: Sequence[Code]) -> str:
        share = arguments[0].enclosed
        return f"np.log({share} / (1 - {share}))"


class Logistic(Elementary):
    def in_python(self, expr: Expr, arguments: Sequence[Code]) -> str:
        return f"np.reciprocal(1 + np.exp(-{arguments[0].enclosed}))"  # a bare / would nest terms in a formula


class Extreme(Elementary):
    """The smaller or the larger of two values, as in the hinge pmax(x - 5, 0)."""

    parameters = ("other",)

    def read(self, call: Call) -> Expr:
        other = call.expression("other")
        if other is None:
            raise call.error(f"{self.name}() takes two values, as in {self.name}(x, 0).")
        return Expr(self.name, (call.operand, other))


def _power_of(base: float) -> Inverse:
    return Inverse(lambda value: np.power(base, value), lambda value: np.power(base, value) * math.log(base))


_RIGHT_ANGLE = math.pi / 2

ELEMENTARY = (
    Log("log", np.log, Inverse(np.exp, np.exp), ("ln",), words="is the natural logarithm", advice=_SHIFT, base=math.e),
    Elementary("log2", np.log2, _power_of(2.0), advice=_SHIFT, base=2),
    Elementary("log10", np.log10, _power_of(10.0), advice=_SHIFT, base=10),
    LogOfOnePlus("log1p", np.log1p, Inverse(np.expm1, np.exp), advice=_SHIFT),
    Elementary("sqrt", np.sqrt, Inverse(np.square, lambda value: 2 * value, low=0), advice=_SHIFT),
    Elementary("exp", np.exp, Inverse(np.log, lambda value: 1 / value, low=0)),
    Elementary("expm1", np.expm1, Inverse(np.log1p, lambda value: 1 / (1 + value), low=-1)),
    Logit(
        "logit",
        logit,
        Inverse(expit, lambda value: expit(value) * expit(-value)),
        ("qlogis",),
        words="is the log of the odds, log(p / (1 − p))",
        advice="It needs proportions above 0 and below 1: divide percentages by 100, or leave such rows out.",
    ),
    Logistic(
        "plogis",
        expit,
        Inverse(logit, lambda value: 1 / (value * (1 - value)), 0, 1),
        ("invlogit", "inv.logit"),
        words="is the logistic curve, 1 / (1 + exp(−x))",
    ),
    Elementary("abs", np.abs, numpy_name="abs", is_always_defined=True),
    Elementary("sign", np.sign, is_always_defined=True),
    Elementary("floor", np.floor, is_always_defined=True),
    Elementary("ceiling", np.ceil, is_always_defined=True),
    Elementary("trunc", np.trunc, is_always_defined=True),
    Elementary("round", np.rint, words="takes halves to the even number", is_always_defined=True),
    Extreme("pmin", np.minimum, is_always_defined=True),
    Extreme("pmax", np.maximum, is_always_defined=True),
    Elementary("sin", np.sin),
    Elementary("cos", np.cos),
    Elementary("tan", np.tan),
    Elementary(
        "asin",
        np.arcsin,
        Inverse(np.sin, np.cos, -_RIGHT_ANGLE, _RIGHT_ANGLE),
        words="is the arcsine, in radians",
        advice="It needs values from −1 to 1: divide percentages by 100, or leave such rows out.",
    ),
    Elementary("acos", np.arccos, Inverse(np.cos, lambda value: -np.sin(value), 0, math.pi)),
    Elementary("atan", np.arctan, Inverse(np.tan, lambda value: np.cos(value) ** -2, -_RIGHT_ANGLE, _RIGHT_ANGLE)),
    Elementary("sinh", np.sinh, Inverse(np.arcsinh, lambda value: 1 / np.hypot(1, value))),
    Elementary("cosh", np.cosh),
    Elementary("tanh", np.tanh, Inverse(np.arctanh, lambda value: 1 / (1 - value**2), -1, 1)),
    Elementary("asinh", np.arcsinh, Inverse(np.sinh, np.cosh)),
    Elementary("acosh", np.arccosh, Inverse(np.cosh, np.sinh, low=0)),
    Elementary("atanh", np.arctanh, Inverse(np.tanh, lambda value: np.cosh(value) ** -2)),
)
