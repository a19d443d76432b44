"""Expressions in Python and in R, with the meaning that they have here."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence

from lmwidgets.data.column import Labels, Numbers
from lmwidgets.data.table import Table
from lmwidgets.export.literals import number, string
from lmwidgets.spec.evaluate import Evaluator
from lmwidgets.spec.expression import COMPARISONS, LOGICAL, Expr, Printer, constant

ATOM = 9
_LEAVES = ("text", "number", "truth")
_ALWAYS_DEFINED = ("column", *_LEAVES, "+", "-", "*", "neg", "abs", "center", "is.na", "and", "or", "not", "in")
_R_NUMBER = re.compile(r"[-+]?(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?")
_R_TRUTHS = {"T", "F", "TRUE", "FALSE"}


class _Foreign(Printer):
    def __init__(self, table: Table, column: Callable[[str], str], is_complete: bool = True) -> None:
        self.table, self.column, self.is_complete = table, column, is_complete

    def source(self, expr: Expr) -> Labels | Numbers | None:
        return self.table[expr.value] if expr.op == "column" else None

    def may_be_missing(self, expr: Expr) -> bool:
        return not self.is_complete and (
            any(self.table[name].missing is not None for name in expr.columns())
            or any(node.op not in (*_ALWAYS_DEFINED, *COMPARISONS) for node in expr.walk())
        )

    def resolved(self, test: Expr) -> Expr:
        """A comparison with its column first, and its constants as that column holds them."""
        op, (subject, *others) = test.op, test.args
        if subject.op in _LEAVES and op != "in":
            subject, others, op = others[0], [subject], op.translate(str.maketrans("<>", "><"))
        return Expr(op, (subject, *(self.comparable(subject, other) for other in others)))

    def comparable(self, subject: Expr, other: Expr) -> Expr:
        column = self.source(subject)
        if column is None or other.op not in _LEAVES:
            return other
        if isinstance(column, Numbers):
            return constant(Evaluator(self.table, slice(0), {}).comparable(subject, other))
        if column.is_boolean:
            return Expr("truth", value=column.level(other.value) == "True") if other.op == "text" else other
        return self.label(column, column.level(other.value))

    def label(self, column: Labels, level: str) -> Expr:
        return Expr("text", value=level)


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

    def write(self, expr: Expr, binding: int) -> str:
        """The expression as a number."""
        if not (self.is_truth(expr) and expr.columns()):
            return super().write(expr, binding)
        values = f"{self.test(expr, within=ATOM)}.astype(float)"
        if self.may_be_missing(expr):
            return f"{values}.where({self.test(expr, within=3)} | {self.test(expr, False, 3)})"
        return values

    def test(self, expr: Expr, outcome: bool = True, within: int = 0) -> str:
        """Where the expression is known to be true; or, without `outcome`, known to be false."""
        text, binding = self._test(expr, outcome)
        return f"({text})" if binding < within else text

    def _test(self, expr: Expr, outcome: bool) -> tuple[str, int]:
        op = expr.op
        if not expr.columns():
            return f"np.{bool(Evaluator(self.table, slice(0), {})(expr)) == outcome}_", ATOM
        if op == "not":
            return self._test(expr.args[0], not outcome)
        if op in ("and", "or"):
            joint = " & " if (op == "and") == outcome else " | "
            return joint.join(self.test(arg, outcome, 3) for arg in expr.args), 2
        if op == "is.na":
            return f"{self(expr.args[0], ATOM)}.{'isna' if outcome else 'notna'}()", ATOM
        if op == "column" and self.is_truth(expr):
            return (self.column(expr.value), ATOM) if outcome else (f"~{self.column(expr.value)}", 7)
        if op not in LOGICAL:
            return self._test(Expr("!=", (expr, constant(0))), outcome)
        expr = self.resolved(expr)
        if expr.op == "in":
            text = f"{self(expr.args[0], ATOM)}.isin([{', '.join(map(self, expr.args[1:]))}])"
            return (text, ATOM) if outcome else (f"~{text}", 7)
        text = f"{self(expr.args[0], 5)} {expr.op} {self(expr.args[1], 5)}"
        guards = [f"{self(side, ATOM)}.notna()" for side in expr.args if side.columns() and self.may_be_missing(side)]
        if outcome and not (guards and op == "!="):
            return text, 1
        text = f"({text})" if outcome else f"~({text})"
        return " & ".join([text, *guards]), 2 if guards else 7

    def leaf(self, expr: Expr) -> str:
        if expr.op == "column":
            return self.column(expr.value)
        if expr.op == "text":
            return repr(expr.value) if self.in_formula else string(expr.value)
        return number(expr.value)

    def operator(self, op: str) -> str:
        return " ** " if op == "^" else f" {op} "

    def call(self, expr: Expr) -> str:
        if expr.op not in ("scale", "center"):
            return f"np.{expr.op}({self(expr.args[0])})"
        if self.in_formula:
            return f"{expr.op}({self(expr.args[0])}{', ddof=1' if expr.op == 'scale' else ''})"
        values = self(expr.args[0], ATOM)
        centred = f"({values} - {values}.mean())"
        return centred if expr.op == "center" else f"({centred} / {values}.std())"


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
    def __call__(self, expr: Expr, within: int = 0) -> str:
        return super().__call__(self.resolved(expr) if expr.op in (*COMPARISONS, "in") else expr, within)

    def comparable(self, subject: Expr, other: Expr) -> Expr:
        column = self.source(subject)
        if isinstance(column, Numbers) and column.precision and other.op in _LEAVES:
            return constant(float(other.value))  # a file holds the float32 0.1 as 0.1
        return super().comparable(subject, other)

    def label(self, column: Labels, level: str) -> Expr:
        return r_cell(level, r_reads_as(column))

    def write(self, expr: Expr, binding: int) -> str:
        if expr.op == "%":  # it binds more tightly than * and /
            return f"{self(expr.args[0], 7)} %% {self(expr.args[1], 7)}"
        return super().write(expr, binding)

    def leaf(self, expr: Expr) -> str:
        if expr.op == "column":
            return self.column(expr.value)
        if expr.op == "truth":
            return str(expr.value).upper()
        return string(expr.value) if expr.op == "text" else number(expr.value)

    def operator(self, op: str) -> str:
        return {"and": " & ", "or": " | "}.get(op) or super().operator(op)

    def negation(self, inner: Expr) -> str:
        return f"!{self(inner, ATOM)}"

    def membership(self, subject: Expr, items: Sequence[Expr]) -> str:
        return f"{self(subject, 7)} %in% c({', '.join(map(self, items))})"

    def call(self, expr: Expr) -> str:
        if expr.op == "center":
            return f"scale({self(expr.args[0])}, scale = FALSE)"
        return super().call(expr)
