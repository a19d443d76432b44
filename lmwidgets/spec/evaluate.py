"""Computes expressions on rows of data. Truth is 1, 0 or NaN, so that a gap stays a gap, as in R."""

from __future__ import annotations

from collections.abc import Callable
from functools import reduce
from typing import Any, Protocol

import numpy as np
import pandas as pd

from lmwidgets import limits
from lmwidgets.arrays import Floats, Index
from lmwidgets.data.column import Column, Labels, Numbers, typed
from lmwidgets.errors import ModelError
from lmwidgets.spec.expression import COMPARISONS, LEARNED, MATHS, Expr, as_text
from lmwidgets.wording import clip, short

_FUNCTIONS: dict[str, Callable[..., Any]] = {name: getattr(np, name) for name in MATHS} | {
    "+": np.add, "-": np.subtract, "*": np.multiply, "/": np.divide, "^": np.power, "%": np.mod, "neg": np.negative,
    "==": np.equal, "!=": np.not_equal, "<": np.less, "<=": np.less_equal, ">": np.greater, ">=": np.greater_equal,
}  # fmt: skip


class Source(Protocol):
    def __getitem__(self, name: str, /) -> Column: ...


class Evaluator:
    """Evaluates on `index` of `source`. What scale(), center() and poly() find is kept in `learned`."""

    def __init__(self, source: Source, index: Index, learned: dict[Expr, Any], strict: bool = False) -> None:
        self.source, self.index, self.learned, self.strict = source, index, learned, strict

    def __call__(self, expr: Expr) -> Any:
        if expr.op == "column":
            return self.numbers(expr.value)
        with np.errstate(all="ignore"):
            return self.operand(expr, whole=True)

    def numbers(self, name: str) -> Floats:
        column = self.source[name]
        if isinstance(column, Labels) and column.numbers is None:
            example = f" such as '{clip(column.levels[0], 30)}'" if column.levels else ""
            raise ModelError(column.problem or f"'{name}' holds labels{example}, but numbers are needed here.")
        return column.take(self.index)

    def operand(self, expr: Expr, whole: bool = False) -> Any:
        op = expr.op
        if op == "column":
            return self.numbers(expr.value)
        if op in ("number", "truth"):
            return np.float64(expr.value)
        if op == "text":
            raise ModelError(f"'{clip(expr.value, 40)}' is text. Put a column's name in `backticks`, not in quotes.")
        if op in ("poly", "factor") and not whole:
            raise ModelError(f"{op}() cannot stand inside another expression.")
        if op in COMPARISONS or op == "in":
            return self.compare(expr)
        if op == "is.na" and (labels := self.labels(expr.args[0])):
            return (labels.codes[self.index] < 0).astype(float)
        values = [self.operand(arg) for arg in expr.args]
        result = self.learn(expr, values[0]) if op in LEARNED else _apply(op, values)
        if self.strict and not np.abs(result).max() <= limits.LARGEST_VALUE:
            raise _undefined(expr, values, result)
        return result

    def labels(self, expr: Expr) -> Labels | None:
        column = self.source[expr.value] if expr.op == "column" else None
        return column if isinstance(column, Labels) else None

    def compare(self, expr: Expr) -> Any:
        op, (subject, *others) = expr.op, expr.args
        if subject.op in ("text", "number", "truth") and op != "in" and others[0].args + others[0].columns():
            subject, others, op = others[0], [subject], op.translate(str.maketrans("<>", "><"))
        if (labels := self.labels(subject)) and (labels.numbers is None or others[0].op == "text"):
            return self.compare_labels(labels, op, others)
        left = self.operand(subject)
        rights = [self.comparable(subject, other) for other in others]
        result = np.isin(left, rights) if op == "in" else _FUNCTIONS[op](left, rights[0])
        return np.where(np.isnan(left + rights[0]), np.nan, result)

    def comparable(self, subject: Expr, other: Expr) -> Any:
        column = self.source[subject.value] if subject.op == "column" else None
        if isinstance(column, Numbers) and other.op == "text":
            try:
                if column.unit == "date":
                    moment = pd.to_datetime(other.value, format="ISO8601")
                    if moment.tzinfo is None:
                        moment = moment.tz_localize(column.zone, ambiguous=True, nonexistent="shift_forward")
                    return typed("", pd.Series([moment])).take(slice(1))[0]
                other = Expr("number", value=float(other.value))
            except (ValueError, OverflowError):
                kind = "dates, written as '2024-12-31'" if column.unit == "date" else "numbers"
                raise ModelError(f"'{column.name}' holds {kind}, not '{clip(other.value, 40)}'.") from None
        if isinstance(column, Numbers) and column.precision and other.op == "number":
            return np.float64(column.stored.dtype.type(other.value))  # 0.1 must equal a float32 0.1
        return self.operand(other)

    def compare_labels(self, labels: Labels, op: str, others: list[Expr]) -> Floats:
        if labels.problem and others[0].op == "number":
            raise ModelError(labels.problem)
        codes = labels.codes[self.index]
        if op in ("==", "!=") and (second := self.labels(others[0])):
            recode = np.array([*(labels.code_of.get(level, len(labels.levels)) for level in second.levels), -1])
            theirs = recode[second.codes[self.index]]
            return np.where((codes < 0) | (theirs < 0), np.nan, _FUNCTIONS[op](codes, theirs))
        if op not in ("==", "!=", "in") or any(other.args or other.op == "column" for other in others):
            raise ModelError(f"'{labels.name}' holds labels. Compare it with ==, != or in, to labels in quotes.")
        # New data may lack a level that the model's data had; in the model's own data that is a typo.
        wanted = {labels.level(other.value) if self.strict else _level(labels, other.value) for other in others}
        return np.array([*((level in wanted) != (op == "!=") for level in labels.levels), np.nan])[codes]

    def learn(self, expr: Expr, values: Floats) -> Floats:
        if not np.ndim(values):
            raise ModelError(f"{as_text(expr)} needs a column.")
        if expr.op == "poly" and expr.value[1]:
            return values ** np.arange(1.0, expr.value[0] + 1)[:, None]
        if expr not in self.learned:
            self.learned[expr] = _learn(expr, values[~np.isnan(values)])
        centre, spread, recurrence = self.learned[expr]
        standard = (values - centre) / spread
        return _orthogonal_powers(standard, recurrence) if expr.op == "poly" else standard


class Filter(Evaluator):
    """For subsets: a mistyped label is an error, while an undefined value only fails the test."""

    def compare(self, expr: Expr) -> Any:
        result = super().compare(expr)
        # As in R and pandas, a gap is in no list, so "not in" keeps it.
        return np.nan_to_num(result) if expr.op == "in" else result

    def compare_labels(self, labels: Labels, op: str, others: list[Expr]) -> Floats:
        return Evaluator(self.source, self.index, self.learned, strict=True).compare_labels(labels, op, others)


def _level(labels: Labels, given: object) -> str | None:
    try:
        return labels.level(given)
    except ModelError:
        return None


def _apply(op: str, values: list[Any]) -> Any:
    if op == "factor":
        return values[0]
    if op == "is.na":
        return np.isnan(values[0]).astype(float)
    if op == "not":
        return 1 - np.abs(np.sign(values[0]))
    if op == "and":
        return reduce(lambda a, b: np.where((a == 0) | (b == 0), 0.0, np.abs(np.sign(a) * np.sign(b))), values)
    if op == "or":
        return _apply("not", [_apply("and", [_apply("not", [value]) for value in values])])
    return _FUNCTIONS[op](*values)


def _undefined(expr: Expr, inputs: list[Any], result: Any) -> ModelError:
    bad = np.asarray(np.atleast_2d(~(np.abs(result) <= limits.LARGEST_VALUE)).any(axis=0))
    culprit = -1 if expr.op == "/" else 0
    value = np.broadcast_to(inputs[culprit], bad.shape)[bad.argmax()]
    advice = "Add a constant first, or leave" if expr.op.startswith(("log", "sqrt")) else "Leave"
    return ModelError(
        f"{clip(as_text(expr), 80)} is undefined or infinite in {int(bad.sum()):,} of the rows, as where "
        f"{clip(as_text(expr.args[culprit]), 60)} is {short(value)}. {advice} such rows out with a subset."
    )


def _learn(expr: Expr, values: Floats) -> tuple[float, float, list[tuple[float, float]]]:
    needed = {"center": 1, "scale": 2}.get(expr.op) or expr.value[0] + 1
    if len(pd.unique(values[:1000])) < needed and len(pd.unique(values)) < needed:
        raise ModelError(f"{as_text(expr)} needs at least {needed} different values in the rows used.")
    centre = float(values.mean())
    spread = 1.0 if expr.op == "center" else float(values.std(ddof=1))
    if expr.op != "poly":
        return centre, spread, []
    # The three-term recurrence of the orthonormal polynomials, which also extends them to new values.
    standard = (values - centre) / spread
    recurrence = [(0.0, len(values) ** 0.5)]
    before, current = np.zeros(len(values)), np.full(len(values), len(values) ** -0.5)
    for _ in range(expr.value[0]):
        shift = float(np.einsum("i,i,i", standard, current, current))
        following = (standard - shift) * current - recurrence[-1][1] * before
        recurrence.append((shift, float(np.einsum("i,i", following, following)) ** 0.5))
        before, current = current, following / recurrence[-1][1]
    return centre, spread, recurrence


def _orthogonal_powers(standard: Floats, recurrence: list[tuple[float, float]]) -> Floats:
    powers = np.zeros((len(recurrence) + 1, len(standard)))
    powers[1] = 1 / recurrence[0][1]
    for at, (shift, norm) in enumerate(recurrence[1:], 2):
        powers[at] = ((standard - shift) * powers[at - 1] - recurrence[at - 2][1] * powers[at - 2]) / norm
    return powers[2:]
