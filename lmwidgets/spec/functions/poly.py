"""poly(): R's orthogonal polynomials, or plain powers."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from lmwidgets import limits
from lmwidgets.arrays import Floats
from lmwidgets.spec.functions.base import Call, Code, Function, PythonColumns, require_different_values
from lmwidgets.spec.functions.scale import Standardisation, standardised_in_python
from lmwidgets.spec.tree import Expr, constant

_DEGREE_WORDS = ("linear", "quadratic", "cubic")


class PolyOptions(NamedTuple):
    degree: int
    raw: bool = False


@dataclass(frozen=True)
class OrthogonalPolynomials:
    """The three-term recurrence of Forsythe (1957), by which R's predict.poly also reaches new values.

    With p[0] = 1 / norms[0], it is norms[k + 1] · p[k + 1] = (x − shifts[k]) · p[k] − norms[k] · p[k − 1].
    x is standardised first, so that a far origin costs no digits.
    """

    standardisation: Standardisation
    shifts: tuple[float, ...]
    norms: tuple[float, ...]

    @staticmethod
    def of(values: Floats, degree: int) -> OrthogonalPolynomials:
        standardisation = Standardisation.of(values)
        x = standardisation.apply(values)
        shifts, norms = [], [len(x) ** 0.5]
        before, current = np.zeros(len(x)), np.full(len(x), len(x) ** -0.5)
        for _ in range(degree):
            shifts.append(float(np.einsum("i,i,i", x, current, current)))
            following = (x - shifts[-1]) * current - norms[-1] * before
            norms.append(float(np.einsum("i,i", following, following)) ** 0.5)
            before, current = current, following / norms[-1]
        return OrthogonalPolynomials(standardisation, tuple(shifts), tuple(norms))

    def apply(self, values: Floats) -> Floats:
        x = self.standardisation.apply(values)
        columns = np.empty((len(self.shifts), len(x)))
        before: Any = 0.0
        current: Any = 1 / self.norms[0]
        for k, shift in enumerate(self.shifts):
            columns[k] = ((x - shift) * current - self.norms[k] * before) / self.norms[k + 1]
            before, current = current, columns[k]
        return columns


class Poly(Function):
    name = "poly"
    parameters = ("degree", "raw")
    is_basis = True

    def options(self, expr: Expr) -> PolyOptions:
        return PolyOptions(*expr.value)

    def read(self, call: Call) -> Expr:
        degree = call.expression("degree") or constant(1)
        if degree.op != "number" or degree.value not in range(1, limits.POLYNOMIAL_DEGREE + 1):
            raise call.error(f"The degree must be a whole number from 1 to {limits.POLYNOMIAL_DEGREE}.")
        return Expr(self.name, (call.operand,), PolyOptions(int(degree.value), call.flag("raw", default=False)))

    def width(self, expr: Expr) -> int:
        return self.options(expr).degree

    def learns(self, expr: Expr) -> bool:
        return not self.options(expr).raw

    def learn(self, expr: Expr, values: Floats, label: str) -> OrthogonalPolynomials:
        degree = self.options(expr).degree
        require_different_values(values, degree + 1, label)
        return OrthogonalPolynomials.of(values, degree)

    def evaluate(self, expr: Expr, arguments: Sequence[Any], learned: OrthogonalPolynomials) -> Floats:
        options = self.options(expr)
        if options.raw:
            return arguments[0] ** np.arange(1.0, options.degree + 1)[:, None]
        return learned.apply(arguments[0])

    def definition(self, expr: Expr) -> str | None:
        return None if self.options(expr).raw else "poly() gives polynomials that are orthogonal on the rows analysed."

    def part(self, expr: Expr, operand: str, at: int) -> str:
        degree = _DEGREE_WORDS[at] if at < len(_DEGREE_WORDS) else f"degree {at + 1}"
        return f"{degree} part of the curve in {operand}"

    def at_zero(self, expr: Expr, operand: str, label: str, zero: str) -> str | None:
        return f"{operand} = {zero}" if self.options(expr).raw else None

    def in_formula(self, expr: Expr, arguments: Sequence[Code]) -> str:
        options = self.options(expr)
        return f"poly({arguments[0].text}, {options.degree}{', raw=TRUE' if options.raw else ''})"

    def python_columns(self, expr: Expr, operand: Code) -> PythonColumns:
        options = self.options(expr)
        base = operand.text if options.raw else standardised_in_python(operand)
        powers = f"np.vander({base}, {options.degree + 1}, increasing=True)"
        if options.raw:
            return PythonColumns([], f"{powers}[:, 1:]")
        factoring = f"q, r = np.linalg.qr({powers})  # orthogonal polynomials, as in R"
        return PythonColumns([factoring], "(q * np.sign(np.diag(r)))[:, 1:]")
