"""What every function in a formula must say about itself."""

from __future__ import annotations

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, Protocol

import pandas as pd

from lmwidgets.arrays import Floats
from lmwidgets.errors import ModelError
from lmwidgets.spec.tree import Expr

_PROBE = 1000  # the first rows nearly always show that there are enough different values


class Call(Protocol):
    """A call as the user wrote it. Arguments after the first go by the names in the function's `parameters`."""

    @property
    def operand(self) -> Expr:
        """The first argument."""

    def expression(self, name: str) -> Expr | None: ...

    def flag(self, name: str, default: bool) -> bool: ...

    def literals(self, name: str) -> tuple[Any, ...] | None:
        """A number or a label, or a list of them such as c(1, 2)."""

    def error(self, advice: str) -> ModelError: ...


class Code(NamedTuple):
    """An argument in some language."""

    text: str
    enclosed: str  # in brackets, if an operator beside it would tear it apart


class PythonColumns(NamedTuple):
    """How a script makes the columns of a basis."""

    preparation: list[str]  # lines that come first
    matrix: str


class Logarithm(NamedTuple):
    """An expression that equals log(operand) / log_of_base."""

    operand: Expr
    log_of_base: float


class Inverse(NamedTuple):
    """What undoes a monotone function, which takes values from `low` to `high`."""

    values: Callable[[Floats], Floats]
    slope: Callable[[Floats], Floats]  # the derivative of `values`
    low: float = -math.inf
    high: float = math.inf


class Function(ABC):
    """One function. In its methods `expr` is a call of it, and `operand` is that call's first argument as text."""

    name: str
    aliases: tuple[str, ...] = ()
    parameters: tuple[str, ...] = ()  # after the first argument

    is_basis = False  # it gives numbered columns, so it cannot stand inside another expression or be a response
    is_linear = False  # it only shifts and stretches its operand
    is_always_defined = False
    inverse: Inverse | None = None  # with one, predictions and means can be given in the data's units
    r_package: str | None = None  # if R does not load it at the start
    unlike_statsmodels: str | None = None  # a sentence, if the function of this name there gives other values
    advice = "Leave such rows out with a subset."  # for rows where it is undefined

    def read(self, call: Call) -> Expr:
        """The tree for a call. Its `value` holds the options, as a NamedTuple."""
        return Expr(self.name, (call.operand,))

    def width(self, expr: Expr) -> int:
        return 1

    def column_names(self, expr: Expr, label: str) -> list[str]:
        return [f"{label}[{at + 1}]" for at in range(self.width(expr))] if self.is_basis else [label]

    # Values

    def learns(self, expr: Expr) -> bool:
        """Whether its values depend on the rows of the fit, as a mean or a knot does."""
        return False

    def learn(self, expr: Expr, values: Floats, label: str) -> Any:
        """What `evaluate` needs to know about the operand's `values` in the rows of the fit. `label` is for errors."""
        return None

    @abstractmethod
    def evaluate(self, expr: Expr, arguments: Sequence[Any], learned: Any) -> Any:
        """A value for each row; for a basis, a row of values for each of its columns."""

    def origin(self, expr: Expr, learned: Any) -> float | None:
        """The operand at which all of its columns are zero, if it says so without a search."""
        return None

    def invert(self, values: Floats, learned: Any) -> Floats | None:
        """The operand that gives `values`, or None if the function has no inverse."""
        return self.inverse.values(values) if self.inverse else None

    def logarithm(self, expr: Expr) -> Logarithm | None:
        """What it is a logarithm of, if it is one."""
        return None

    # Words

    def definition(self, expr: Expr) -> str | None:
        """For a report, where readers could take the name to mean something else."""
        return None

    def unit(self, operand: str, label: str, operand_unit: str) -> str:
        """What its coefficient is "per". The operand is counted in `operand_unit`: "unit", or "day" for times."""
        return f"unit of {label}"

    def part(self, expr: Expr, operand: str, at: int) -> str | None:
        """What column `at` of a basis stands for."""
        return None

    def at_zero(self, expr: Expr, operand: str, label: str, zero: str) -> str | None:
        """Where its columns are zero, to follow "at"; or None if zero is their average over the rows.

        `zero` is how the operand's own 0 is written, which for dates is a day.
        """
        return f"{label} = 0"

    # Spellings

    def in_formula(self, expr: Expr, arguments: Sequence[Code]) -> str:
        return plain_call(self.name, arguments)

    def in_r(self, expr: Expr, arguments: Sequence[Code]) -> str:
        return self.in_formula(expr, arguments)

    def in_python(self, expr: Expr, arguments: Sequence[Code]) -> str:
        """Code for pandas columns that needs only `np`, and no brackets around it. A basis has `python_columns`."""
        raise NotImplementedError

    def in_statsmodels_formula(self, expr: Expr, arguments: Sequence[Code]) -> str:
        return self.in_python(expr, arguments)

    def python_columns(self, expr: Expr, operand: Code) -> PythonColumns:
        raise NotImplementedError


def plain_call(name: str, arguments: Sequence[Code]) -> str:
    return f"{name}({', '.join(argument.text for argument in arguments)})"


def require_different_values(values: Floats, needed: int, label: str) -> None:
    if len(pd.unique(values[:_PROBE])) < needed and len(pd.unique(values)) < needed:
        raise ModelError(f"{label} needs at least {needed} different values in the rows used.")
