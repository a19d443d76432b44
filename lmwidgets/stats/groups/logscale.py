"""Takes means and differences of a logged response back to its own scale."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from lmwidgets.arrays import Floats
from lmwidgets.errors import ModelError
from lmwidgets.fit.fit import Fit
from lmwidgets.spec.expression import Expr, as_text, constant

_LOG_OF_BASE = {"log": 1.0, "log1p": 1.0, "log2": math.log(2), "log10": math.log(10)}

Summaries = tuple[Floats, Floats, Floats, Floats]  # estimate, standard error, and the interval's two ends


@dataclass(frozen=True)
class LogScale:
    """exp(rate · (response − origin)) is `argument`, which is slope · `original` + shift."""

    original: str
    argument: str
    rate: float
    origin: float
    slope: float
    shift: float

    def restore(self, values: Floats) -> Floats:
        with np.errstate(over="ignore"):
            return (np.exp(self.rate * (values - self.origin)) - self.shift) / self.slope

    def means(self, estimate: Floats, std_error: Floats, low: Floats, high: Floats) -> Summaries:
        """The standard error is by the delta method; the interval is the transformed one."""
        ends = self.restore(low), self.restore(high)
        with np.errstate(over="ignore", invalid="ignore"):
            spread = np.exp(self.rate * (estimate - self.origin)) * abs(self.rate / self.slope) * std_error
        return self.restore(estimate), spread, np.minimum(*ends), np.maximum(*ends)

    def ratios(self, estimate: Floats, std_error: Floats, low: Floats, high: Floats) -> Summaries:
        """Differences as ratios of geometric means of `argument`."""
        return LogScale(self.argument, self.argument, self.rate, 0, 1, 0).means(estimate, std_error, low, high)

    @property
    def means_note(self) -> str:
        if self.shift:
            return f"Means are geometric means of {self.argument}, solved for {self.original}: not arithmetic means."
        return f"Means are geometric means of {self.original}, not arithmetic means."

    @property
    def ratios_note(self) -> str:
        if self.shift:
            return f"Estimates are ratios of geometric means of {self.argument}, not of {self.original} itself."
        return f"Estimates are ratios of geometric means of {self.original}."


def log_scale(fit: Fit) -> LogScale | None:
    """How to undo the response's logarithm, if it has one."""
    log, stretch, origin = _as_line(fit.response.expr)
    if log is None or log.op not in _LOG_OF_BASE or not stretch:
        return None
    argument = Expr("+", (log.args[0], constant(1))) if log.op == "log1p" else log.args[0]
    original, slope, shift = _as_line(argument)
    if original is None or not slope:
        return None
    return LogScale(as_text(original), as_text(argument), _LOG_OF_BASE[log.op] / stretch, origin, slope, shift)


def require_log_scale(fit: Fit) -> LogScale:
    if scale := log_scale(fit):
        return scale
    raise ModelError(
        f"back_transform needs a logged response, such as log(y), log10(y + 1) or log(100 - y), and "
        f"'{fit.response.label}' is not one. Only then are means geometric means and differences ratios. Leave it out."
    )


def _as_line(expr: Expr) -> tuple[Expr | None, float, float]:
    """`expr` as slope · inner + shift. A constant has no inner expression."""
    if expr.op == "number":
        return None, 0.0, expr.value
    if expr.op == "neg":
        inner, slope, shift = _as_line(expr.args[0])
        return inner, -slope, -shift
    if expr.op in ("+", "-", "*", "/"):
        (left, a, b), (right, c, d) = map(_as_line, expr.args)
        if left is None or right is None:
            if expr.op in "+-":
                sign = 1 if expr.op == "+" else -1
                return left or right, a + sign * c, b + sign * d
            if expr.op == "*":
                return left or right, a * d + b * c, b * d
            if right is None and d:
                return left, a / d, b / d
    return expr, 1.0, 0.0
