"""Variables, and the terms that are products of them."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import combinations
from typing import Any

from lmwidgets.memo import memoized_property, without_memos
from lmwidgets.spec.expression import Expr, as_text, column, is_operation, parse_expression
from lmwidgets.spec.functions import Function, function_of
from lmwidgets.spec.tokens import tokenize
from lmwidgets.spec.tree import without_factor


@dataclass(frozen=True, eq=False)
class Variable:
    """A column, or an expression in columns. Spelling does not count: log(x) equals np.log(x)."""

    key: str
    expr: Expr = field(repr=False)
    text: str = field(repr=False)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Variable) and self.key == other.key

    def __hash__(self) -> int:
        return hash(self.key)

    def __getstate__(self) -> dict[str, Any]:
        return without_memos(self)

    @memoized_property
    def columns(self) -> tuple[str, ...]:
        return self.expr.columns()

    @memoized_property
    def column(self) -> str | None:
        """The column's name, if this is just a column or factor(column)."""
        inner = without_factor(self.expr)
        return inner.value if inner.op == "column" else None

    @memoized_property
    def label(self) -> str:
        """The text as written, without the quoting that only formulas need."""
        if self.expr.op == "column":
            return self.expr.value
        if "`" not in self.text:
            return self.text
        label = self.text
        for token in reversed(tokenize(self.text)):
            if token.kind == "quoted":
                label = label[: token.start] + token.value + label[token.end :]
        return label

    @memoized_property
    def name(self) -> str:
        """What `reference`, `contrasts` and `levels` call it."""
        return self.label if self.column is None else self.column

    @memoized_property
    def function(self) -> Function | None:
        """The outermost function, as poly in poly(log(x), 2)."""
        return function_of(self.expr)

    @memoized_property
    def is_basis(self) -> bool:
        """Whether it gives numbered columns, as poly() does."""
        return self.function is not None and self.function.is_basis

    @memoized_property
    def rescaled(self) -> Expr | None:
        """The operand, if this only shifts and stretches it, as scale() does."""
        return self.expr.args[0] if self.function and self.function.is_linear else None

    @memoized_property
    def width(self) -> int:
        """How many columns a numeric variable gives."""
        return self.function.width(self.expr) if self.function else 1

    @property
    def column_names(self) -> list[str]:
        """What the columns of a numeric variable are called."""
        return self.function.column_names(self.expr, self.label) if self.function else [self.label]


def variable_of(expr: Expr) -> Variable:
    key = as_text(expr)
    return Variable(key, expr, f"I({key})" if is_operation(expr) else key)


@lru_cache(maxsize=4096)
def plain(name: str) -> Variable:
    return variable_of(column(name))


@lru_cache(maxsize=4096)
def written(text: str) -> Variable:
    expr = parse_expression(text)
    return Variable(as_text(expr), expr, text)


Term = tuple[Variable, ...]


def term_text(term: Term) -> str:
    return ":".join(variable.text for variable in term)


def term_label(term: Term) -> str:
    return ":".join(variable.label for variable in term)


def variables_in(terms: Iterable[Term]) -> tuple[Variable, ...]:
    return tuple(dict.fromkeys(variable for term in terms for variable in term))


def columns_in(terms: Iterable[Term]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(name for term in terms for variable in term for name in variable.columns))


def contains(larger: Term, smaller: Term) -> bool:
    """Whether `larger` is an interaction that has all of `smaller` and more."""
    return len(larger) > len(smaller) and all(variable in larger for variable in smaller)


def arrange(terms: Iterable[Term], order: Sequence[Variable] | None = None) -> tuple[Term, ...]:
    """R's order: terms by degree, and variables within a term by their first appearance. Repeats go."""
    by_degree = sorted(terms, key=len)
    if not by_degree or len(by_degree[-1]) == 1:
        return tuple(dict.fromkeys(by_degree))
    rank = {variable: at for at, variable in enumerate(order or variables_in(by_degree))}
    tidy = (term if len(term) == 1 else tuple(sorted(set(term), key=rank.__getitem__)) for term in by_degree)
    return tuple(sorted(dict.fromkeys(tidy), key=len))


def margins_of(term: Term) -> list[Term]:
    return [margin for size in range(1, len(term)) for margin in combinations(term, size)]
