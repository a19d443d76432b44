"""The tree of an expression. A long sum makes a deep tree, so nothing here recurses."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from lmwidgets.data.labels import LARGEST_EXACT_INTEGER

LITERALS = ("number", "text", "truth")
COMPARISONS = ("==", "!=", "<", "<=", ">", ">=")
LOGICAL = (*COMPARISONS, "and", "or", "not", "in", "is.na", "truth")
_MIRRORED = {"<": ">", "<=": ">=", ">": "<", ">=": "<=", "==": "==", "!=": "!="}


class _Node(NamedTuple):
    op: str
    arity: int
    value: Any


@dataclass(frozen=True, eq=False)
class Expr:
    """An operation on other expressions; or a leaf ("column", "number", "text", "truth") and its value.

    For a function, `op` is its name and `value` holds its options.
    """

    op: str
    args: tuple[Expr, ...] = ()
    value: Any = None
    _columns: tuple[str, ...] = field(init=False, repr=False)
    _hash: int = field(init=False, repr=False)

    def __post_init__(self) -> None:
        names = [self.value] if self.op == "column" else [name for arg in self.args for name in arg._columns]
        object.__setattr__(self, "_columns", tuple(dict.fromkeys(names)))
        object.__setattr__(self, "_hash", hash((self.op, self.args, self.value)))

    def walk(self) -> Iterator[Expr]:
        """Every node, each before its arguments."""
        waiting = [self]
        while waiting:
            node = waiting.pop()
            yield node
            waiting += reversed(node.args)

    def columns(self) -> tuple[str, ...]:
        return self._columns

    def _nodes(self) -> list[_Node]:
        return [_Node(node.op, len(node.args), node.value) for node in self.walk()]

    def __hash__(self) -> int:
        return self._hash

    def __eq__(self, other: object) -> bool:
        if self is other:
            return True
        return isinstance(other, Expr) and self._hash == other._hash and self._nodes() == other._nodes()

    def __reduce__(self) -> tuple[Any, ...]:
        return _rebuild, (self._nodes(),)


def _rebuild(nodes: list[_Node]) -> Expr:
    built: list[Expr] = []
    for node in reversed(nodes):
        args = tuple(built.pop() for _ in range(node.arity))
        built.append(Expr(node.op, args, node.value))
    return built[0]


def column(name: str) -> Expr:
    return Expr("column", value=name)


def constant(value: float) -> Expr:
    """A number. An int that a float could round stays an int, since it may be an ID."""
    is_long = isinstance(value, int) and abs(value) >= LARGEST_EXACT_INTEGER
    return Expr("number", value=value if is_long else float(value))


def without_factor(expr: Expr) -> Expr:
    return expr.args[0] if expr.op == "factor" else expr


def literal_last(test: Expr) -> Expr:
    """A comparison such as 0 < x, turned round to x > 0."""
    if test.op in COMPARISONS and test.args[0].op in LITERALS and test.args[1].op not in LITERALS:
        return Expr(_MIRRORED[test.op], test.args[::-1])
    return test
