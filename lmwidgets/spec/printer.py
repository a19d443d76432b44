"""Writes the tree of an expression as text."""

from __future__ import annotations

from collections.abc import Sequence
from enum import IntEnum

from lmwidgets.spec.functions import Code, Function, function_of
from lmwidgets.spec.tokens import quote, quote_name
from lmwidgets.spec.tree import COMPARISONS, Expr


class Binding(IntEnum):
    """How tightly an operation holds its operands. One that binds less than its place asks for needs brackets."""

    OR = 1
    AND = 2
    NOT = 3
    COMPARISON = 4
    SUM = 5
    PRODUCT = 6
    SIGN = 7
    POWER = 8
    ATOM = 9


ATOM: int = Binding.ATOM
_BINDING = {
    "or": Binding.OR,
    "and": Binding.AND,
    "not": Binding.NOT,
    **dict.fromkeys((*COMPARISONS, "in"), Binding.COMPARISON),
    **dict.fromkeys(("+", "-"), Binding.SUM),
    **dict.fromkeys(("*", "/", "%"), Binding.PRODUCT),
    "neg": Binding.SIGN,
    "^": Binding.POWER,
}


class Printer:
    """Writes a tree as text that reads back the same. Other languages override the parts that differ.

    The parts recurse through `write`, which costs less of the stack than a call of the printer itself does.
    """

    def __call__(self, expr: Expr, within: int = 0) -> str:
        """`expr`, in brackets if it binds less tightly than `within`."""
        return self.write(expr, within)

    def write(self, expr: Expr, within: int) -> str:
        expr = self.prepared(expr)
        text = self.special(expr) or self._operation(expr)
        return f"({text})" if self.binding(expr) < within else text

    def _operation(self, expr: Expr) -> str:
        op, args, binding = expr.op, expr.args, self.binding(expr)
        if not args:
            return self.leaf(expr)
        if function := function_of(expr):
            return self.call(function, expr, [self.code(arg) for arg in args])
        if op == "neg":
            return "-" + self.write(args[0], binding + 1)
        if op == "not":
            return self.negation(args[0])
        if op == "in":
            return self.membership(args[0], args[1:])
        if op == "^":  # the only operator that groups to the right
            return self.write(args[0], binding + 1) + self.operator(op) + self.write(args[1], binding)
        if op in _BINDING:
            first = self.write(args[0], binding + 1 if op in COMPARISONS else binding)
            return self.operator(op).join([first, *(self.write(arg, binding + 1) for arg in args[1:])])
        return f"{op}({self.write(args[0], 0)})"

    def code(self, expr: Expr) -> Code:
        """`expr` as the argument of a function."""
        text = self.write(expr, 0)
        return Code(text, f"({text})" if self.binding(expr) < ATOM else text)

    def binding(self, expr: Expr) -> int:
        if expr.op == "number" and expr.value < 0:
            return Binding.SIGN
        return _BINDING.get(expr.op, ATOM)

    def prepared(self, expr: Expr) -> Expr:
        """The node to write in place of `expr`."""
        return expr

    def special(self, expr: Expr) -> str | None:
        """The text for a node that this language writes in a way of its own."""
        return None

    def leaf(self, expr: Expr) -> str:
        if expr.op == "number":
            return repr(expr.value).removesuffix(".0")
        if expr.op == "truth":
            return str(expr.value)
        return quote_name(expr.value) if expr.op == "column" else quote(expr.value, "'")

    def operator(self, op: str) -> str:
        return op if op == "^" else f" {op} "

    def negation(self, inner: Expr) -> str:
        if inner.op == "in":
            return f"{self(inner.args[0], Binding.SUM)} not in [{', '.join(map(self, inner.args[1:]))}]"
        return f"not {self.write(inner, Binding.NOT)}"

    def membership(self, subject: Expr, items: Sequence[Expr]) -> str:
        return f"{self(subject, Binding.SUM)} in [{', '.join(map(self, items))}]"

    def call(self, function: Function, expr: Expr, arguments: Sequence[Code]) -> str:
        return function.in_formula(expr, arguments)


as_text = Printer()


def is_operation(expr: Expr) -> bool:
    """Whether a formula needs I() around it."""
    return expr.op in _BINDING
