"""A monotone expression in a formula, such as log10(100 - y), as a `Link` that can be undone step by step."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from lmwidgets.arrays import Floats
from lmwidgets.fit.link import Link
from lmwidgets.fit.sample import Sample
from lmwidgets.spec.expression import Expr, constant
from lmwidgets.spec.functions import FUNCTIONS, Function, function_of

_BASES = {"log2": 2.0, "log10": 10.0}


@dataclass(frozen=True)
class Line(Link):
    """slope · value + shift."""

    slope: float
    shift: float = 0.0
    name = "line"

    def forward(self, values: Floats) -> Floats:
        return self.slope * values + self.shift

    def inverse(self, linear: Floats) -> Floats:
        return (linear - self.shift) / self.slope

    def inverse_slope(self, linear: Floats) -> Floats:
        return np.full(np.shape(linear), 1 / self.slope)


@dataclass(frozen=True)
class Power(Link):
    """Of values that are not negative, unless it `keeps_signs`, as a cube does."""

    exponent: float
    keeps_signs: bool = False
    name = "power"

    def forward(self, values: Floats) -> Floats:
        return np.power(values, self.exponent)

    def inverse(self, linear: Floats) -> Floats:
        root = self._size(linear) ** (1 / self.exponent)
        return np.copysign(root, linear) if self.keeps_signs else root

    def inverse_slope(self, linear: Floats) -> Floats:
        slope = self._size(linear) ** (1 / self.exponent - 1) / self.exponent
        return slope if self.keeps_signs else np.where(linear < 0, np.nan, slope)

    def _size(self, linear: Floats) -> Floats:
        return np.abs(linear if self.keeps_signs else np.maximum(linear, 0))


class _Applied(Link):
    def __init__(self, function: Function) -> None:
        assert function.inverse
        self.function, self.name, self.undo = function, function.name, function.inverse

    def forward(self, values: Floats) -> Floats:
        return self.function.evaluate(Expr(self.name), [values], None)

    def inverse(self, linear: Floats) -> Floats:
        return self.undo.values(np.clip(linear, self.undo.low, self.undo.high))

    def inverse_slope(self, linear: Floats) -> Floats:
        is_outside = (linear < self.undo.low) | (linear > self.undo.high)
        return np.where(is_outside, np.nan, self.undo.slope(linear))


class Transform(Link):
    """Some `steps`, listed from the model's scale inward, as the formula writes them.

    A value that the transform cannot give, such as a negative square root, is undone to the nearest end of the data's
    scale, which may be infinite. Its `inverse_slope` is NaN.
    """

    def __init__(self, *steps: Link) -> None:
        self.steps = steps
        self.bends = [step for step in steps if not isinstance(step, Line)]
        self.name = " of ".join(step.name for step in self.bends) or "identity"

    def forward(self, values: Floats) -> Floats:
        with np.errstate(all="ignore"):
            for step in reversed(self.steps):
                values = step.forward(values)
        return values

    def inverse(self, linear: Floats) -> Floats:
        with np.errstate(all="ignore"):
            for step in self.steps:
                linear = step.inverse(linear)
        return linear

    def inverse_slope(self, linear: Floats) -> Floats:
        slope = np.ones(np.shape(linear))
        with np.errstate(all="ignore"):
            for step in self.steps:
                slope, linear = slope * step.inverse_slope(linear), step.inverse(linear)
        return slope

    @property
    def outer_rate(self) -> float:
        """How fast the outermost bend's value changes along the model's scale; with no bend, how fast the data do."""
        rate = 1.0
        for step in self.steps:
            if not isinstance(step, Line):
                break
            rate /= step.slope
        return rate


class Unwrapped(NamedTuple):
    transform: Transform
    inner: Expr  # what is left inside it: most often a column
    bent: Expr | None  # what the outermost bend is applied to, as y + 1 in 2 * log1p(y)


def unwrap(expr: Expr, sample: Sample) -> Unwrapped:
    """Takes off as many monotone steps as there are around `expr`, which is a variable of the sample's model."""
    steps: list[Link] = []
    bent = None
    while peeled := _peel(expr, sample):
        own, inner = peeled
        if bent is None and Transform(*own).bends:
            bent = Expr("+", (inner, constant(1))) if expr.op == "log1p" else inner
        steps, expr = steps + own, inner
    return Unwrapped(Transform(*steps), expr, bent)


def _peel(expr: Expr, sample: Sample) -> tuple[list[Link], Expr] | None:
    """The outermost operation as steps, and its operand; or None if it cannot be undone."""
    varying = [arg for arg in expr.args if arg.columns()]
    if len(varying) != 1:
        return None
    if function := function_of(expr):
        steps = _function_steps(function, expr, sample)
    elif expr.op == "neg":
        steps = [Line(-1)]
    elif expr.op in ("+", "-", "*", "/", "^"):
        steps = _operator_steps(expr, sample)
    else:
        steps = []
    return (steps, varying[0]) if steps else None


def _function_steps(function: Function, expr: Expr, sample: Sample) -> list[Link]:
    if function.is_linear:
        ends = function.invert(np.array([0.0, 1.0]), sample.learned.get(expr))
        if ends is None:
            return []
        origin, one_further = ends.tolist()
        return [Line(1 / (one_further - origin)), Line(1, -origin)]
    # Every logarithm becomes the natural one, so that a ratio has one form.
    log = _Applied(FUNCTIONS["log"])
    if function.name in _BASES:
        return [Line(1 / math.log(_BASES[function.name])), log]
    if function.name == "log1p":
        return [log, Line(1, 1)]
    return [_Applied(function)] if function.inverse else []


def _operator_steps(expr: Expr, sample: Sample) -> list[Link]:
    left, right = expr.args
    varies_first = bool(left.columns())
    number = float(sample.rows(slice(1)).evaluate(right if varies_first else left))
    match expr.op:
        case "+":
            return [Line(1, number)]
        case "-":
            return [Line(1, -number) if varies_first else Line(-1, number)]
        case _ if not number:
            return []
        case "*":
            return [Line(number)]
        case "/" if varies_first:
            return [Line(1 / number)]
        case "/":
            reciprocal = _power_steps(right, -1, sample)
            return [Line(number), *reciprocal] if reciprocal else []
        case "^" if varies_first:
            return _power_steps(left, number, sample)
    return [_Applied(FUNCTIONS["exp"]), Line(math.log(number))] if number > 0 and number != 1 else []


def _power_steps(base: Expr, exponent: float, sample: Sample) -> list[Link]:
    """A square or a reciprocal can be undone only if its base has one sign in all of the rows."""
    if exponent == 1:
        return [Line(1)]
    if exponent > 0 and exponent % 2 == 1:
        return [Power(exponent, keeps_signs=True)]
    if exponent % 1 or all((rows.evaluate(base) >= 0).all() for rows in sample.chunks()):
        return [Power(exponent)]
    if all((rows.evaluate(base) <= 0).all() for rows in sample.chunks()):
        return [Line((-1.0) ** exponent), Power(exponent), Line(-1)]
    return []
