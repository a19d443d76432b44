"""center() and scale(), which are R's scale() without and with the division."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from lmwidgets.arrays import Floats
from lmwidgets.spec.functions.base import Call, Code, Function, require_different_values
from lmwidgets.spec.tree import Expr


@dataclass(frozen=True)
class Standardisation:
    """The unweighted mean, and the standard deviation with n − 1, as in R."""

    mean: float
    sd: float

    @staticmethod
    def of(values: Floats) -> Standardisation:
        return Standardisation(float(values.mean()), float(values.std(ddof=1)))

    def apply(self, values: Floats) -> Floats:
        return (values - self.mean) / self.sd


class Center(Function):
    name = "center"
    aliases: tuple[str, ...] = ("centre",)
    is_linear = True
    is_always_defined = True

    def learns(self, expr: Expr) -> bool:
        return True

    def learn(self, expr: Expr, values: Floats, label: str) -> Standardisation:
        require_different_values(values, 1, label)
        return Standardisation(float(values.mean()), sd=1.0)

    def evaluate(self, expr: Expr, arguments: Sequence[Any], learned: Standardisation) -> Floats:
        return learned.apply(arguments[0])

    def origin(self, expr: Expr, learned: Standardisation) -> float:
        return learned.mean

    def invert(self, values: Floats, learned: Standardisation) -> Floats:
        return learned.mean + learned.sd * values

    def definition(self, expr: Expr) -> str:
        return "center() subtracts the mean of the rows analysed."

    def unit(self, operand: str, label: str, operand_unit: str) -> str:
        return f"{operand_unit} of {operand}"

    def at_zero(self, expr: Expr, operand: str, label: str, zero: str) -> str:
        return f"mean {operand}"

    def in_r(self, expr: Expr, arguments: Sequence[Code]) -> str:
        return f"scale({arguments[0].text}, scale = FALSE)"

    def in_python(self, expr: Expr, arguments: Sequence[Code]) -> str:
        return _centred(arguments[0])

    def in_statsmodels_formula(self, expr: Expr, arguments: Sequence[Code]) -> str:
        return f"center({arguments[0].text})"


class Scale(Center):
    name = "scale"
    aliases = ("standardize",)
    parameters = ("center", "scale")
    is_always_defined = False
    unlike_statsmodels = (
        "standardize(), and patsy's scale(), divide by the standard deviation with n, where R and lmwidgets use n − 1."
    )

    def read(self, call: Call) -> Expr:
        if not call.flag("center", default=True):
            raise call.error("scale() always centres. To divide only, write I(x / 10).")
        return Expr("scale" if call.flag("scale", default=True) else "center", (call.operand,))

    def learn(self, expr: Expr, values: Floats, label: str) -> Standardisation:
        require_different_values(values, 2, label)
        return Standardisation.of(values)

    def definition(self, expr: Expr) -> str:
        return "scale() subtracts the mean and divides by the standard deviation of the rows analysed."

    def unit(self, operand: str, label: str, operand_unit: str) -> str:
        return f"SD of {operand}"

    def in_r(self, expr: Expr, arguments: Sequence[Code]) -> str:
        return f"scale({arguments[0].text})"

    def in_python(self, expr: Expr, arguments: Sequence[Code]) -> str:
        return standardised_in_python(arguments[0])

    def in_statsmodels_formula(self, expr: Expr, arguments: Sequence[Code]) -> str:
        return f"scale({arguments[0].text}, ddof=1)"


def _centred(operand: Code) -> str:
    return f"({operand.enclosed} - {operand.enclosed}.mean())"


def standardised_in_python(operand: Code) -> str:
    return f"({_centred(operand)} / {operand.enclosed}.std())"
