"""ns() and bs(): the natural cubic splines and B-splines of R's splines package."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from lmwidgets import limits
from lmwidgets.arrays import Floats
from lmwidgets.errors import ModelError
from lmwidgets.spec.functions.base import Call, Code, Function, PythonColumns, require_different_values
from lmwidgets.spec.tree import Expr, column
from lmwidgets.wording import listing, short

_CUBIC = 3
_PATSY_PARAMETERS = ("include_intercept", "lower_bound", "upper_bound")


class SplineOptions(NamedTuple):
    """`df` is the number of columns. What is None is learned from the rows."""

    df: int
    degree: int = _CUBIC
    knots: tuple[float, ...] | None = None
    boundary: tuple[float, ...] | None = None


def spline(name: str, df: int) -> Expr:
    """ns(name, df=df)."""
    return Expr(NaturalSpline.name, (column(name),), SplineOptions(df))


@dataclass(frozen=True, eq=False)
class Basis:
    """The columns of a spline, as combinations of B-splines."""

    knots: Floats  # the interior ones
    low: float
    high: float
    curves: Any  # a scipy BSpline with a value for each column
    is_straight_outside: bool  # otherwise the outermost polynomials go on

    def apply(self, values: Floats) -> Floats:
        """A row of values for each column."""
        if not self.is_straight_outside:
            return np.asarray(self.curves(values).T)
        columns = self.curves(np.clip(values, self.low, self.high)).T
        for edge, is_beyond in ((self.low, values < self.low), (self.high, values > self.high)):
            columns[:, is_beyond] += np.outer(self.curves(edge, nu=1), values[is_beyond] - edge)
        return np.asarray(columns)


class _Spline(Function):
    """Neither has R's `intercept=TRUE`: the first B-spline is left out, so every column is 0 at the lower boundary."""

    is_basis = True
    r_package = "splines"
    is_natural: bool

    @abstractmethod
    def least_df(self, degree: int) -> int:
        """The number of columns when there is no interior knot."""

    @abstractmethod
    def combinations(self, b_splines: Any, low: float, high: float) -> Floats:
        """The weight of each B-spline (a row) in each column."""

    def read(self, call: Call) -> Expr:
        if call.flag("intercept", default=False) or call.flag("include_intercept", default=False):
            raise call.error(f"{self.name}() leaves the intercept to the model. Take out that option.")
        degree = _whole_number(call, "degree", 1, limits.POLYNOMIAL_DEGREE) or _CUBIC
        least = self.least_df(degree)
        df = _whole_number(call, "df", least, limits.SPLINE_DF)
        knots, boundary = _positions(call, "knots"), _boundary(call)
        if knots is None:
            return Expr(self.name, (call.operand,), SplineOptions(df or least, degree, None, boundary))
        if df not in (None, least + len(knots)):
            raise call.error(f"Those knots give df={least + len(knots)}. Give either df or knots.")
        if least + len(knots) > limits.SPLINE_DF:
            raise call.error(f"Those knots give more than the limit of {limits.SPLINE_DF} degrees of freedom.")
        return Expr(self.name, (call.operand,), SplineOptions(least + len(knots), degree, knots, boundary))

    def width(self, expr: Expr) -> int:
        return int(expr.value.df)

    def learns(self, expr: Expr) -> bool:
        return True

    def learn(self, expr: Expr, values: Floats, label: str) -> Basis:
        from scipy.interpolate import BSpline  # slow to import

        options: SplineOptions = expr.value
        require_different_values(values, options.df + 1, label)
        low, high = options.boundary or (float(values.min()), float(values.max()))
        knots = self._interior_knots(options, values, low, high, label)
        order = options.degree + 1
        sequence = np.concatenate([np.full(order, low), knots, np.full(order, high)])
        b_splines = BSpline(sequence, np.eye(len(knots) + order), options.degree)
        curves = BSpline(sequence, self.combinations(b_splines, low, high), options.degree)
        return Basis(knots, low, high, curves, self.is_natural)

    def _interior_knots(self, options: SplineOptions, values: Floats, low: float, high: float, label: str) -> Floats:
        """As in R, at equally spaced quantiles of the values within the boundary, unless they were given."""
        span = f"{short(low)} and {short(high)}"
        if options.knots is not None:
            if outside := [short(knot) for knot in options.knots if not low < knot < high]:
                ends = "its boundary knots" if options.boundary else "the least and greatest values in the rows used"
                raise ModelError(f"The knots of {label} must lie between {ends}, {span}, unlike {listing(outside, 4)}.")
            return np.array(options.knots)
        inside = values[(values >= low) & (values <= high)] if options.boundary else values
        if not len(inside):
            raise ModelError(f"No row has a value between the boundary knots of {label}, {span}.")
        knots = np.quantile(inside, self._probabilities(options))
        edges = np.concatenate([[low], knots, [high]])
        if len(tied := edges[1:][np.diff(edges) <= 0]):
            raise ModelError(
                f"So many rows have the value {short(tied[0])} that two knots of {label} fall there. "
                "Lower df, or place the knots yourself with knots=c(...)."
            )
        return np.asarray(knots)

    def _probabilities(self, options: SplineOptions) -> Floats:
        return np.linspace(0, 1, options.df - self.least_df(options.degree) + 2)[1:-1]

    def evaluate(self, expr: Expr, arguments: Sequence[Any], learned: Basis) -> Floats:
        return learned.apply(arguments[0])

    def origin(self, expr: Expr, learned: Basis) -> float:
        return learned.low

    def part(self, expr: Expr, operand: str, at: int) -> str:
        return f"weight of basis curve {at + 1} of {expr.value.df} in the spline of {operand}"

    def at_zero(self, expr: Expr, operand: str, label: str, zero: str) -> str:
        boundary = expr.value.boundary
        return f"{operand} = {short(boundary[0])}" if boundary else f"the lowest {operand}"

    def in_formula(self, expr: Expr, arguments: Sequence[Code]) -> str:
        options: SplineOptions = expr.value
        given = [f"df={options.df}" if options.knots is None else f"knots=c({_listed(options.knots)})"]
        if options.degree != _CUBIC:
            given.append(f"degree={options.degree}")
        if options.boundary:
            given.append(f"Boundary.knots=c({_listed(options.boundary)})")
        return f"{self.name}({arguments[0].text}, {', '.join(given)})"

    def python_b_splines(self, options: SplineOptions, operand: Code) -> list[str]:
        """Lines that define `along`, `low`, `high` and `b_splines`."""
        if options.knots is None:
            inside = "along[(along >= low) & (along <= high)]" if options.boundary else "along"
            knots = f"np.quantile({inside}, np.linspace(0, 1, {len(self._probabilities(options)) + 2})[1:-1])"
        else:
            knots = f"[{_listed(options.knots)}]"
        order = options.degree + 1
        return [
            f"along = np.asarray({operand.text}, dtype=float)  # for the basis of R's {self.name}()",
            f"low, high = {_listed(options.boundary) if options.boundary else 'along.min(), along.max()'}",
            f"knots = np.r_[[low] * {order}, {knots}, [high] * {order}]",
            f"b_splines = interpolate.BSpline(knots, np.eye(len(knots) - {order})[:, 1:], {options.degree})",
        ]


class BasisSpline(_Spline):
    name = "bs"
    parameters = ("df", "knots", "degree", "intercept", "Boundary.knots", *_PATSY_PARAMETERS)
    is_natural = False

    def least_df(self, degree: int) -> int:
        return degree

    def combinations(self, b_splines: Any, low: float, high: float) -> Floats:
        return np.asarray(b_splines.c[:, 1:])

    def definition(self, expr: Expr) -> str:
        return f"bs() gives B-splines, cubic unless a degree is given{_DEFAULT_KNOTS}"

    def python_columns(self, expr: Expr, operand: Code) -> PythonColumns:
        return PythonColumns(self.python_b_splines(expr.value, operand), "b_splines(along)")


class NaturalSpline(_Spline):
    name = "ns"
    parameters = ("df", "knots", "intercept", "Boundary.knots")
    is_natural = True

    def least_df(self, degree: int) -> int:
        return 1

    def combinations(self, b_splines: Any, low: float, high: float) -> Floats:
        """Those with no curvature at either boundary. R takes them from a Householder QR, and so must we to match."""
        curvature = b_splines([low, high], nu=2)[:, 1:]
        straight = np.linalg.qr(curvature.T, mode="complete")[0][:, 2:]
        return np.asarray(b_splines.c[:, 1:] @ straight)

    def definition(self, expr: Expr) -> str:
        return f"ns() gives natural cubic splines{_DEFAULT_KNOTS}"

    def python_columns(self, expr: Expr, operand: Code) -> PythonColumns:
        lines = self.python_b_splines(expr.value, operand)
        lines.append('natural = np.linalg.qr(b_splines([low, high], nu=2).T, mode="complete")[0][:, 2:]')
        if not expr.value.boundary:
            return PythonColumns(lines, "b_splines(along) @ natural")
        lines.append("edge = along.clip(low, high)  # beyond the boundary it goes on straight")
        return PythonColumns(lines, "(b_splines(edge) + (along - edge)[:, None] * b_splines(edge, nu=1)) @ natural")


_DEFAULT_KNOTS = "; knots that are not given lie at the extremes and at equally spaced quantiles of the rows analysed."


def _whole_number(call: Call, name: str, least: int, most: int) -> int | None:
    given = call.expression(name)
    if given is None:
        return None
    if given.op != "number" or given.value not in range(least, most + 1):
        raise call.error(f"{name} must be a whole number from {least} to {most}.")
    return int(given.value)


def _positions(call: Call, name: str) -> tuple[float, ...] | None:
    given = call.literals(name)
    if given is None:
        return None
    if any(isinstance(value, str | bool) for value in given):
        raise call.error(f"{name} takes numbers, as in c(1, 2).")
    if len(set(given)) < len(given):
        raise call.error(f"The values in {name} must all differ.")
    return tuple(sorted(map(float, given)))


def _boundary(call: Call) -> tuple[float, ...] | None:
    ends = [end for name in ("Boundary.knots", "lower_bound", "upper_bound") for end in _positions(call, name) or ()]
    if ends and not (len(ends) == 2 and ends[0] < ends[1]):
        raise call.error("The boundary is a lower and an upper number, as in Boundary.knots=c(0, 10).")
    return tuple(ends) or None


def _listed(numbers: Sequence[float]) -> str:
    return ", ".join(repr(number).removesuffix(".0") for number in numbers)
