"""Which of a model's variables can move on their own, and which are tied because they are made of the same columns."""

from __future__ import annotations

from collections import Counter

from lmwidgets.data.column import Numbers
from lmwidgets.fit.design import Block, Design, Part
from lmwidgets.spec.expression import LOGICAL, Expr
from lmwidgets.spec.terms import Variable, variable_of

# The columns that some variables share, directly or through others: x, log(x), I(x / z) and z are one family.
Family = frozenset[str]


class Families:
    """Each term's parts by family. Beside x or z, I(x * z) counts as the interaction x:z that it is."""

    def __init__(self, design: Design) -> None:
        self._table = design.sample.table
        variables = {part.variable for block in design.terms for part in block.parts}
        self._uses = Counter(name for variable in variables for name in variable.columns)
        parts = {block: [piece for part in block.parts for piece in self._split(part)] for block in design.blocks}
        self.variables = list(dict.fromkeys(part.variable for pieces in parts.values() for part in pieces))
        self._of_column = {name: frozenset([name]) for name in self._uses}
        for variable in self.variables:
            if len(variable.columns) > 1:
                joined = frozenset().union(*(self._of_column[name] for name in variable.columns))
                self._of_column |= dict.fromkeys(joined, joined)
        self.parts: dict[Block, dict[Family, list[Part]]] = {block: {} for block in parts}
        self.blocks: dict[Family, list[Block]] = {}
        for block, pieces in parts.items():
            for part in pieces:
                self.parts[block].setdefault(self.of(part.variable), []).append(part)
            for family in self.parts[block]:
                self.blocks.setdefault(family, []).append(block)

    def of(self, variable: Variable) -> Family:
        return self._of_column[variable.columns[0]]

    def is_alone(self, variable: Variable) -> bool:
        """Whether nothing else in the formula is made of its columns."""
        return all(self._uses[name] == 1 for name in variable.columns)

    def _split(self, part: Part) -> list[Part]:
        if part.variable.expr.op != "*" or self.is_alone(part.variable):
            return [part]
        multiplicands = _multiplicands(part.variable.expr)
        if not all(map(self._is_quantity, multiplicands)):
            return [part]
        return [Part(variable_of(expr), None) for expr in multiplicands]

    def _is_quantity(self, expr: Expr) -> bool:
        columns = expr.columns()
        return bool(columns) and expr.op not in LOGICAL and all(isinstance(self._table[c], Numbers) for c in columns)


def _multiplicands(expr: Expr) -> list[Expr]:
    return [inner for side in expr.args for inner in _multiplicands(side)] if expr.op == "*" else [expr]


def is_power_of(variable: Variable, base: Variable) -> bool:
    """Whether it is `base` to a power above 1, so that it and its slope are zero where `base` is."""
    expr = variable.expr
    return expr.op == "^" and expr.args[0] == base.expr and expr.args[1].op == "number" and expr.args[1].value > 1
