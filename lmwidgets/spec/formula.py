"""A formula as a value, and how it is written."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import reduce
from graphlib import TopologicalSorter
from typing import NamedTuple

from lmwidgets.memo import memoized_property
from lmwidgets.spec.expression import Expr
from lmwidgets.spec.random_terms import RandomTerm
from lmwidgets.spec.terms import Term, Variable, arrange, columns_in, variable_of, variables_in


class Spelling(NamedTuple):
    """A factor as it was written with options inside it, as in C(g, Sum)."""

    variable: Variable
    text: str
    options: frozenset[str]


@dataclass(frozen=True)
class Formula:
    response: Variable
    terms: tuple[Term, ...]
    intercept: bool = True
    spellings: tuple[Spelling, ...] = ()  # kept while they are true, so that the text alone gives the same model
    offsets: tuple[Variable, ...] = ()  # what stands inside each offset(); their sum has a coefficient fixed at 1
    random: tuple[RandomTerm, ...] = ()

    @memoized_property
    def variables(self) -> tuple[Variable, ...]:
        return variables_in(self.terms)

    @memoized_property
    def columns(self) -> tuple[str, ...]:
        """The columns in use, the response's first."""
        fixed = columns_in([(self.response, *self.variables, *self.offsets)])
        return tuple(dict.fromkeys([*fixed, *(name for term in self.random for name in term.columns)]))

    @memoized_property
    def offset(self) -> Variable | None:
        """The sum of the offsets."""
        if len(self.offsets) < 2:
            return self.offsets[0] if self.offsets else None
        return variable_of(reduce(lambda left, right: Expr("+", (left, right)), (v.expr for v in self.offsets)))

    @memoized_property
    def response_less_offset(self) -> Variable:
        return variable_of(Expr("-", (self.response.expr, self.offset.expr))) if self.offset else self.response

    @memoized_property
    def text(self) -> str:
        return f"{self.response.text} ~ {self.right_side}"

    @property
    def right_side(self) -> str:
        offsets = (f"offset({offset.text})" for offset in self.offsets)
        return " + ".join([self._write_terms(), *offsets, *(term.text for term in self.random)])

    def reduced_to(self, terms: tuple[Term, ...]) -> Formula:
        """With an intercept and these terms alone. The groupings stay, without slopes that would then average zero."""
        kept = set(variables_in(terms))
        random = [replace(term, slopes=tuple(filter(kept.issuperset, term.slopes))) for term in self.random]
        varying = [term for term in random if term.intercept or term.slopes]
        lone = [RandomTerm(term.group) for term in random if all(term.group != other.group for other in varying)]
        return replace(self, terms=terms, intercept=True, random=tuple(dict.fromkeys([*varying, *lone])))

    def _write_terms(self) -> str:
        # A reader orders the variables of an interaction by their first appearance, so that order must survive.
        for terms in (self.terms, sorted(self.terms, key=len, reverse=True)):
            if arrange(terms, variables_in(terms)) == self.terms:
                parts = [self._write(term) for term in terms]
                return " + ".join(parts if self.intercept else ["0", *parts]) or "1"
        mention = "".join(f" - {variable.text}" for variable in _order_within(self.terms))
        return f"{int(self.intercept)}{mention} + " + " + ".join(map(self._write, self.terms))

    def _write(self, term: Term) -> str:
        spelled = {spelling.variable: spelling.text for spelling in self.spellings}
        return ":".join(spelled.get(variable, variable.text) for variable in term)


def _order_within(terms: Sequence[Term]) -> list[Variable]:
    order: TopologicalSorter[Variable] = TopologicalSorter()
    for term in terms:
        for at, variable in enumerate(term):
            order.add(variable, *term[:at])
    return list(order.static_order())


def order_of(formula: Formula) -> Sequence[Variable]:
    """An order of the variables that agrees with their order inside every interaction."""
    return formula.variables if arrange(formula.terms) == formula.terms else _order_within(formula.terms)
