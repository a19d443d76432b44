"""Computes expressions on rows of data. Truth is 1, 0 or NaN, so that a gap stays a gap, as in R."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import reduce
from typing import Any, Protocol

import numpy as np
import pandas as pd

from lmwidgets import limits
from lmwidgets.arrays import Floats, Index
from lmwidgets.data.column import Column, Labels, Numbers
from lmwidgets.errors import ModelError
from lmwidgets.spec.functions import Function, as_logarithm, function_of
from lmwidgets.spec.printer import as_text
from lmwidgets.spec.tree import COMPARISONS, LITERALS, Expr, literal_last
from lmwidgets.wording import clip, short

_EQUALITIES = ("==", "!=", "in")


def _not(value: Any) -> Any:
    return 1 - np.abs(np.sign(value))


def _both(first: Any, second: Any) -> Any:
    """False if either is, even if the other is a gap."""
    return np.where((first == 0) | (second == 0), 0.0, np.abs(np.sign(first) * np.sign(second)))


def _and(*values: Any) -> Any:
    return reduce(_both, values)


def _or(*values: Any) -> Any:
    return _not(_and(*map(_not, values)))


_OPERATORS: dict[str, Callable[..., Any]] = {
    "+": np.add, "-": np.subtract, "*": np.multiply, "/": np.divide, "^": np.power, "%": np.mod, "neg": np.negative,
    "==": np.equal, "!=": np.not_equal, "<": np.less, "<=": np.less_equal, ">": np.greater, ">=": np.greater_equal,
    "not": _not, "and": _and, "or": _or,
    "is.na": lambda value: np.isnan(value).astype(float),
    "factor": lambda value: value,
}  # fmt: skip


class Source(Protocol):
    def __getitem__(self, name: str, /) -> Column: ...


class UndefinedError(ModelError):
    """An expression has no finite value in some rows."""

    def __init__(self, expr: Expr, finding: str) -> None:
        super().__init__(f"{finding} {(function_of(expr) or Function).advice}")
        self.expr, self.finding = expr, finding

    def in_an_offset(self) -> ModelError:
        """A constant, which can mend a predictor, would here change every rate."""
        if (log := as_logarithm(self.expr)) is None:
            return ModelError(f"In the offset, {self.finding} Correct those rows, or leave them out with a subset.")
        exposure = clip(as_text(log.operand), 60)
        return ModelError(
            f"The exposure must be above zero, but {self.finding} A row with no exposure has no rate. Correct such "
            f"rows, or leave them out with the subset {exposure} > 0."
        )


class Evaluator:
    """Evaluates on `index` of `source`. What functions such as scale() learn from the rows is kept in `learned`.

    With `strict`, an undefined value or a label that the column lacks is an error.
    """

    def __init__(self, source: Source, index: Index, learned: dict[Expr, Any], strict: bool = False) -> None:
        self.source, self.index, self.learned, self.strict = source, index, learned, strict

    def __call__(self, expr: Expr) -> Any:
        if expr.op == "column":
            return self.numbers(expr.value)
        with np.errstate(all="ignore"):
            return self.operand(expr, is_outermost=True)

    def check_basis(self, expr: Expr) -> None:
        """Learn a basis and check its values, without holding its columns for every row."""
        function = function_of(expr)
        assert function and self.strict
        with np.errstate(all="ignore"):
            values = self.operand(expr.args[0])
            self.learn(function, expr, values)
            # A basis can grow without bound only towards the ends.
            at_ends = function.evaluate(expr, [np.array([values.min(), values.max()])], self.learned.get(expr))
        if not np.abs(at_ends).max() <= limits.LARGEST_VALUE:
            self(expr)  # for the error, which counts the rows

    def numbers(self, name: str) -> Floats:
        column = self.source[name]
        if isinstance(column, Labels) and column.numbers is None:
            example = f" such as '{clip(column.levels[0], 30)}'" if column.levels else ""
            raise ModelError(column.problem or f"'{name}' holds labels{example}, but numbers are needed here.")
        return column.take(self.index)

    def operand(self, expr: Expr, is_outermost: bool = False) -> Any:
        op, function = expr.op, function_of(expr)
        if op == "column":
            return self.numbers(expr.value)
        if op in ("number", "truth"):
            return np.float64(expr.value)
        if op == "text":
            raise ModelError(f"'{clip(expr.value, 40)}' is text. Put a column's name in `backticks`, not in quotes.")
        if not is_outermost and (op == "factor" or (function and function.is_basis)):
            raise ModelError(f"{op}() cannot stand inside another expression.")
        if op in COMPARISONS or op == "in":
            return self.compare(literal_last(expr))
        if op == "is.na" and isinstance(labels := self.column(expr.args[0]), Labels):
            return (labels.codes[self.index] < 0).astype(float)
        if op == "%" and (remainders := self.long_remainders(*expr.args)) is not None:
            return remainders
        arguments = [self.operand(arg) for arg in expr.args]
        result = self.call(function, expr, arguments) if function else _OPERATORS[op](*arguments)
        if self.strict and not np.abs(result).max() <= limits.LARGEST_VALUE:
            raise _undefined(expr, arguments, result)
        return result

    def column(self, expr: Expr) -> Column | None:
        return self.source[expr.value] if expr.op == "column" else None

    def call(self, function: Function, expr: Expr, arguments: Sequence[Any]) -> Any:
        self.learn(function, expr, arguments[0])
        return function.evaluate(expr, arguments, self.learned.get(expr))

    def learn(self, function: Function, expr: Expr, values: Any) -> None:
        learns = function.learns(expr)
        if (learns or function.is_basis) and not np.ndim(values):
            raise ModelError(f"{as_text(expr)} needs a column.")
        if learns and expr not in self.learned:
            self.learned[expr] = function.learn(expr, values[~np.isnan(values)], as_text(expr))

    def long_remainders(self, dividend: Expr, divisor: Expr) -> Floats | None:
        """A remainder such as id %% 2, where it depends on digits that a double lacks."""
        column = self.column(dividend)
        if not (isinstance(column, Numbers) and column.has_long_integers and divisor.op == "number"):
            return None
        if divisor.value % 1 or not 0 < divisor.value < 2**63:
            return None
        remainders = (column.identities(self.index) % int(divisor.value)).astype(float)
        return np.where(np.isnan(column.take(self.index)), np.nan, remainders)

    def compare(self, test: Expr) -> Any:
        subject, *others = test.args
        column = self.column(subject)
        if isinstance(column, Labels) and (column.numbers is None or _names_a_level(others[0])):
            return self.compare_labels(column, test.op, others)
        left = self.operand(subject)
        rights = [self.comparable(column, other) for other in others]
        gaps = np.isnan(left + np.asarray(rights[0], dtype=float))
        if isinstance(column, Numbers) and column.has_long_integers:
            left = column.identities(self.index)
            if test.op == "in":  # as Python's integers, which NumPy cannot turn into doubles on the way
                return np.where(gaps, np.nan, pd.Series(left, dtype=object).isin(np.array(rights, dtype=object)))
            if isinstance(second := self.column(others[0]), Numbers):
                rights = [second.identities(self.index)]
        result = np.isin(left, rights) if test.op == "in" else _OPERATORS[test.op](left, rights[0])
        return np.where(gaps, np.nan, result)

    def comparable(self, column: Column | None, other: Expr) -> Any:
        if isinstance(column, Numbers) and other.op in LITERALS:
            return literal_for(column, other)
        return self.operand(other)

    def compare_labels(self, labels: Labels, op: str, others: list[Expr]) -> Floats:
        if labels.problem and others[0].op == "number":
            raise ModelError(labels.problem)
        codes = labels.codes[self.index]
        if op in ("==", "!=") and isinstance(second := self.column(others[0]), Labels):
            unmatched = len(labels.levels)
            recode = np.array([*(labels.code_of.get(level, unmatched) for level in second.levels), -1])
            theirs = recode[second.codes[self.index]]
            return np.where((codes < 0) | (theirs < 0), np.nan, _OPERATORS[op](codes, theirs))
        if op not in _EQUALITIES or any(other.op not in LITERALS for other in others):
            raise ModelError(f"'{labels.name}' holds labels. Compare it with ==, != or in, to labels in quotes.")
        # New data may lack a level that the model's data had; in the model's own data that is a typo.
        spell = labels.level if self.strict else labels.spelling
        wanted = {spell(other.value) for other in others}
        is_wanted = np.array([level in wanted for level in labels.levels], dtype=bool)
        outcomes = ~is_wanted if op == "!=" else is_wanted
        return np.append(outcomes, np.nan)[codes]  # a gap's code, -1, takes the last entry


class Filter(Evaluator):
    """For subsets: a mistyped label is an error, while an undefined value only fails the test."""

    def compare(self, test: Expr) -> Any:
        result = super().compare(test)
        # As in R and pandas, a gap is in no list, so "not in" keeps it.
        return np.nan_to_num(result) if test.op == "in" else result

    def compare_labels(self, labels: Labels, op: str, others: list[Expr]) -> Floats:
        return Evaluator(self.source, self.index, self.learned, strict=True).compare_labels(labels, op, others)


def literal_for(column: Numbers, literal: Expr) -> int | float:
    """A number or a quoted value in an expression, as `column` would hold it."""
    value = column.read_exactly(literal.value) if literal.op == "text" else literal.value
    if column.has_long_integers and value % 1 == 0:
        return int(value)
    if column.precision:
        with np.errstate(over="ignore"):
            return float(column.stored.dtype.type(value))  # 0.1 must equal a float32 0.1
    return float(value)


def _names_a_level(literal: Expr) -> bool:
    """Text does, and so does a long ID, which the levels' rounded numbers could not tell apart."""
    return literal.op == "text" or (literal.op == "number" and isinstance(literal.value, int))


def _undefined(expr: Expr, arguments: Sequence[Any], result: Any) -> ModelError:
    bad = np.asarray(np.atleast_2d(~(np.abs(result) <= limits.LARGEST_VALUE)).any(axis=0))
    culprit = 1 if expr.op == "/" else 0
    value = np.broadcast_to(arguments[culprit], bad.shape)[bad.argmax()]
    return UndefinedError(
        expr,
        f"{clip(as_text(expr), 80)} is undefined or infinite in {int(bad.sum()):,} of the rows, as where "
        f"{clip(as_text(expr.args[culprit]), 60)} is {short(value)}.",
    )
