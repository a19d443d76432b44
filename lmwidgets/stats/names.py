"""What a reader calls a model's columns, terms and coefficients: "dose: 1 vs 0.5" for factor(dose)[T.1]."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from lmwidgets.fit.design import Block, Part
from lmwidgets.fit.fit import Fit
from lmwidgets.spec.printer import ATOM, Printer
from lmwidgets.spec.terms import Variable, term_text
from lmwidgets.spec.tree import Expr, constant, without_factor
from lmwidgets.stats.claims import mixed_with, readings
from lmwidgets.stats.meaning import where_it_holds
from lmwidgets.wording import listing

MIXED = "†"  # marks a coefficient that has absorbed an aliased one
_MOST_CONDITIONS = 6
_POWERS = {constant(2): "²", constant(3): "³"}


class Coefficient(NamedTuple):
    key: Hashable  # equal in two models if they make the same comparison, whatever the order of the variables
    label: str


def names_to_label(fit: Fit) -> list[str]:
    """Any column of the data may have a label, so that one dict serves a whole paper."""
    variables = (fit.response, *fit.formula.variables, *fit.formula.offsets)
    known = [*fit.table.position_of, *fit.design.names]
    known += [name for variable in variables for name in (variable.label, variable.text)]
    return known + [name for block in fit.design.terms for name in (block.label, term_text(block.term))]


class _LabelPrinter(Printer):
    def __init__(self, labels: Mapping[str, str]) -> None:
        self.labels = labels

    def write(self, expr: Expr, within: int) -> str:
        if expr.op == "column":
            return self.labels.get(expr.value) or str(expr.value)
        if expr.op == "^" and expr.args[1] in _POWERS and within < ATOM:
            return self.write(expr.args[0], ATOM) + _POWERS[expr.args[1]]
        return super().write(expr, within)


class Names:
    """`given` is keyed by columns, variables as the formula writes them, terms or coefficients; `levels` by levels."""

    def __init__(self, fit: Fit, given: Mapping[str, str], levels: Mapping[str, str] | None = None) -> None:
        self.fit, self.given, self._levels = fit, given, levels or {}
        self.expression = _LabelPrinter(given)

    def column(self, name: str) -> str:
        return self.given.get(name, name)

    def _chosen(self, *names: str) -> str | None:
        return next((self.given[name] for name in names if name in self.given), None)

    def variable(self, variable: Variable) -> str:
        if chosen := self._chosen(variable.label, variable.text):
            return chosen
        if variable.is_basis:
            return (
                f"{self.expression(variable.expr.args[0])} ({'polynomial' if variable.expr.op == 'poly' else 'spline'})"
            )
        return self.expression(without_factor(variable.expr))

    def term(self, block: Block) -> str:
        chosen = self._chosen(block.label, term_text(block.term))
        return chosen or " × ".join(map(self.variable, block.term)) or "Intercept"

    def coefficient(self, column: int) -> Coefficient:
        block = self.fit.design.block_of[column]
        positions = list(zip(block.parts, block.positions(column), strict=True))
        parts = [(part.variable, _which(part, at, self._levels)) for part, at in positions]
        key = frozenset((without_factor(variable.expr), which) for variable, which in parts)
        if chosen := self._chosen(self.fit.design.names[column]):
            return Coefficient(key, chosen)
        if chosen := self._chosen(block.label, term_text(block.term)):
            whiches = " × ".join(which for _, which in parts if which)
            return Coefficient(key, f"{chosen}: {whiches}" if whiches else chosen)
        words = (
            f"{self.variable(variable)}: {which}" if which else self.variable(variable) for variable, which in parts
        )
        return Coefficient(key, " × ".join(words) or "Intercept")

    def caveats(self, shown: Sequence[int], phrase: Callable[[str], str] = str) -> Iterator[str]:
        """Where some coefficients are not the plain comparisons that their names say. `phrase` relabels words."""
        mixed = mixed_with(self.fit)
        if absorbed := sorted({aliased for at in shown for aliased in mixed.get(at, ())}):
            aliased = listing((self.coefficient(at).label for at in absorbed), 3)
            yield f"{MIXED} Cannot be told apart from the aliased {aliased}, so it is not what its name says."
        terms: dict[str, list[str]] = {}
        for block in dict.fromkeys(self.fit.design.block_of[at] for at in shown):
            reading = readings(self.fit)[block]
            if block.term and reading.is_sound and (where := where_it_holds(self.fit, reading)):
                terms.setdefault(phrase(", ".join(where)), []).append(self.term(block))
        if len(terms) > _MOST_CONDITIONS:
            yield "Estimates for a term within an interaction are at zero or the baseline of its other variables."
        elif terms:
            clauses = (f"for {listing(names)} are {where}" for where, names in terms.items())
            yield f"Because of interactions, estimates {'; those '.join(clauses)}."


def _which(part: Part, at: int, renamed: Mapping[str, str]) -> str:
    """Which of a variable's columns this is, if it may have several."""
    if not part.factor:
        if not part.variable.is_basis:
            return ""
        return f"degree {at + 1}" if part.variable.expr.op == "poly" else f"part {at + 1} of {part.width}"
    levels, coding = part.factor.levels, part.factor.coding

    def level(position: int) -> str:
        return renamed.get(levels[position], levels[position])

    if part.every_level:
        return level(at)
    weights = coding.comparisons[at]
    if np.count_nonzero(weights) == 2 and np.allclose([weights.max(), weights.min()], [1, -1], rtol=1e-9):
        return f"{level(int(weights.argmax()))} vs {level(int(weights.argmin()))}"
    return coding.words[at]
