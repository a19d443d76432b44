"""Expressions in Python and in R, with the meaning that they have here."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from enum import IntEnum
from typing import NamedTuple

from lmwidgets import limits
from lmwidgets.data.column import Labels, Numbers
from lmwidgets.data.table import Table
from lmwidgets.errors import ModelError
from lmwidgets.export.literals import number, string
from lmwidgets.spec.evaluate import Evaluator, literal_for
from lmwidgets.spec.functions import Code, Function, function_of
from lmwidgets.spec.printer import ATOM, Binding, Printer
from lmwidgets.spec.tree import COMPARISONS, LITERALS, LOGICAL, Expr, constant, literal_last

__all__ = ["ATOM", "PythonPrinter", "RPrinter", "r_cell", "r_reads_as"]

_ALWAYS_DEFINED = ("column", "+", "-", "*", "neg", *LITERALS, *LOGICAL)
# Some functions name their operand more than once. A longer one is passed to a lambda, or nesting would multiply it.
_LONGEST_TO_REPEAT = 200
_R_NUMBER = re.compile(r"[-+]?(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?")
_R_TRUTHS = {"T", "F", "TRUE", "FALSE"}


class _Foreign(Printer):
    """`column` gives the code for a column. With `is_complete`, the rows with gaps have gone already."""

    def __init__(self, table: Table, column: Callable[[str], str], is_complete: bool = True) -> None:
        self.table, self.column, self.is_complete = table, column, is_complete

    def source(self, expr: Expr) -> Labels | Numbers | None:
        return self.table[expr.value] if expr.op == "column" else None

    def may_be_missing(self, expr: Expr) -> bool:
        if self.is_complete:
            return False
        has_gaps = any(self.table[name].missing is not None for name in expr.columns())
        return has_gaps or not all(map(_is_always_defined, expr.walk()))

    def resolved(self, test: Expr) -> Expr:
        """A comparison with its column first, and its constants as that column holds them."""
        test = literal_last(test)
        subject, *others = test.args
        return Expr(test.op, (subject, *(self.comparable(subject, other) for other in others)))

    def comparable(self, subject: Expr, other: Expr) -> Expr:
        column = self.source(subject)
        if column is None or other.op not in LITERALS:
            return other
        if isinstance(column, Numbers):
            return constant(literal_for(column, other))
        if column.is_boolean:
            return Expr("truth", value=column.level(other.value) == "True") if other.op == "text" else other
        return self.label(column, column.level(other.value))

    def label(self, column: Labels, level: str) -> Expr:
        return Expr("text", value=level)


def _is_always_defined(node: Expr) -> bool:
    function = function_of(node)
    return function.is_always_defined if function else node.op in _ALWAYS_DEFINED


def _number(value: float) -> str:
    return str(value) if type(value) is int else number(value)


class _MaskBinding(IntEnum):
    """In Python, & and | bind more tightly than a comparison."""

    COMPARISON = 1
    JOINED = 2
    OPERAND = 3  # what & and | ask of their sides
    INVERTED = Binding.SIGN
    ATOM = Binding.ATOM


class _Mask(NamedTuple):
    text: str
    binding: _MaskBinding


class PythonPrinter(_Foreign):
    """For pandas columns. pandas has no third truth value, so a test says where it holds and where it fails."""

    def __init__(self, table: Table, column: Callable[[str], str], in_formula: bool, is_complete: bool = True) -> None:
        super().__init__(table, column, is_complete)
        self.in_formula = in_formula

    def is_truth(self, expr: Expr) -> bool:
        """Whether it has a boolean dtype. The script turns a boolean column with gaps into 0, 1 and NaN."""
        column = self.source(expr)
        return expr.op in LOGICAL or (isinstance(column, Labels) and column.is_boolean and column.missing is None)

    def binding(self, expr: Expr) -> int:
        return ATOM if self.is_truth(expr) else super().binding(expr)

    def special(self, expr: Expr) -> str | None:
        """A test as a number."""
        if not (self.is_truth(expr) and expr.columns()):
            return None
        values = f"{self.test(expr, within=ATOM)}.astype(float)"
        if not self.may_be_missing(expr):
            return values
        # The guard against gaps repeats the test, so each test nested inside another multiplies the code.
        if len(values) > limits.TEXT_LENGTH:
            raise ModelError("The subset nests too many tests for pandas code. Compute it as a column first.")
        holds, fails = (self.test(expr, outcome, _MaskBinding.OPERAND) for outcome in (True, False))
        return f"{values}.where({holds} | {fails})"

    def test(self, expr: Expr, outcome: bool = True, within: int = 0) -> str:
        """Where the expression is known to be true; or, without `outcome`, known to be false."""
        mask = self._mask(expr, outcome)
        return f"({mask.text})" if mask.binding < within else mask.text

    def _mask(self, expr: Expr, outcome: bool) -> _Mask:
        op = expr.op
        if not expr.columns():
            is_true = bool(Evaluator(self.table, slice(0), {})(expr))
            return _Mask(f"np.{is_true == outcome}_", _MaskBinding.ATOM)
        if op == "not":
            return self._mask(expr.args[0], not outcome)
        if op in ("and", "or"):
            joint = " & " if (op == "and") == outcome else " | "  # De Morgan's laws
            sides = [self.test(arg, outcome, _MaskBinding.OPERAND) for arg in expr.args]
            return _Mask(joint.join(sides), _MaskBinding.JOINED)
        if op == "is.na":
            return _Mask(f"{self(expr.args[0], ATOM)}.{'isna' if outcome else 'notna'}()", _MaskBinding.ATOM)
        if op == "column" and self.is_truth(expr):
            return _where(self.column(expr.value), outcome)
        if op not in LOGICAL:
            return self._mask(Expr("!=", (expr, constant(0))), outcome)
        test = self.resolved(expr)
        if op == "in":
            subject, *items = test.args
            return _where(f"{self(subject, ATOM)}.isin([{', '.join(map(self, items))}])", outcome)
        return self._comparison(test, outcome)

    def _comparison(self, test: Expr, outcome: bool) -> _Mask:
        """In pandas a gap fails every comparison but !=, so wherever that would count as known, it is ruled out."""
        left, right = (self(side, Binding.SUM) for side in test.args)
        text = f"{left} {test.op} {right}"
        guards = [f"{self(side, ATOM)}.notna()" for side in test.args if side.columns() and self.may_be_missing(side)]
        if outcome and not (guards and test.op == "!="):
            return _Mask(text, _MaskBinding.COMPARISON)
        mask = _where(f"({text})", outcome)
        return _Mask(" & ".join([mask.text, *guards]), _MaskBinding.JOINED) if guards else mask

    def leaf(self, expr: Expr) -> str:
        if expr.op == "column":
            return self.column(expr.value)
        if expr.op == "text":
            return repr(expr.value) if self.in_formula else string(expr.value)
        return _number(expr.value)

    def operator(self, op: str) -> str:
        return " ** " if op == "^" else f" {op} "

    def call(self, function: Function, expr: Expr, arguments: Sequence[Code]) -> str:
        if self.in_formula:
            return function.in_statsmodels_formula(expr, arguments)
        text, operand = function.in_python(expr, arguments), arguments[0]
        if len(operand.text) > _LONGEST_TO_REPEAT and text.count(operand.text) > 1:
            return f"(lambda v: {function.in_python(expr, [Code('v', 'v'), *arguments[1:]])})({operand.text})"
        return text


def _where(mask: str, outcome: bool) -> _Mask:
    return _Mask(mask, _MaskBinding.ATOM) if outcome else _Mask(f"~{mask}", _MaskBinding.INVERTED)


def r_reads_as(column: Labels) -> str:
    """What read.csv makes of a column of labels: "number", "truth" or "text"."""
    levels = set(column.levels) - {"NA"}
    if column.is_boolean or (levels <= _R_TRUTHS and not column.respelled):
        return "truth"
    return "number" if all(map(_R_NUMBER.fullmatch, levels)) else "text"


def r_cell(level: str, kind: str) -> Expr:
    if kind == "text" or level == "NA":
        return Expr("text", value=level)
    return constant(float(level)) if kind == "number" else Expr("truth", value=level[0] == "T")


class RPrinter(_Foreign):
    def prepared(self, expr: Expr) -> Expr:
        return self.resolved(expr) if expr.op in (*COMPARISONS, "in") else expr

    def comparable(self, subject: Expr, other: Expr) -> Expr:
        column = self.source(subject)
        if isinstance(column, Numbers) and column.precision and other.op in LITERALS:
            return constant(column.read(other.value))  # a file holds the float32 0.1 as 0.1
        return super().comparable(subject, other)

    def label(self, column: Labels, level: str) -> Expr:
        return r_cell(level, r_reads_as(column))

    def special(self, expr: Expr) -> str | None:
        if expr.op == "%":  # it binds more tightly than * and /
            return f"{self.write(expr.args[0], Binding.SIGN)} %% {self.write(expr.args[1], Binding.SIGN)}"
        return None

    def leaf(self, expr: Expr) -> str:
        if expr.op == "column":
            return self.column(expr.value)
        if expr.op == "truth":
            return str(expr.value).upper()
        return string(expr.value) if expr.op == "text" else number(expr.value)

    def operator(self, op: str) -> str:
        return {"and": " & ", "or": " | "}.get(op) or super().operator(op)

    def negation(self, inner: Expr) -> str:
        return f"!{self.write(inner, ATOM)}"

    def membership(self, subject: Expr, items: Sequence[Expr]) -> str:
        return f"{self(subject, Binding.SIGN)} %in% c({', '.join(map(self, items))})"

    def call(self, function: Function, expr: Expr, arguments: Sequence[Code]) -> str:
        return function.in_r(expr, arguments)
