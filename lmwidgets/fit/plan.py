"""Which factors a compression absorbs, which columns it builds, and what that will cost."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from lmwidgets.arrays import NARROW
from lmwidgets.fit.design import Design
from lmwidgets.spec.terms import Term, Variable

CHUNK_ELEMENTS = 2**20  # 8 MB
HELD_ELEMENTS = 12 * CHUNK_ELEMENTS  # about 100 MB
_MOST_CELLS = 2**15 - 1  # NumPy sorts 16-bit keys in linear time
_MANY_INDICATORS = 64  # from here on, sparse elimination is quicker than a QR of their columns

# Rough times in nanoseconds. They choose among plans that give the same numbers, so only their ratios matter much.
_NS_TO_FILL = 3  # one value of a dense column
_NS_TO_FACTOR = 1 / 5  # a row, for each pair of dense columns: the QR takes time in the square of the width
_NS_TO_SORT = 10  # a row into its cell
_NS_PER_CELL = 12_000  # the overhead of a LAPACK call, for each cell in each chunk
_NS_TO_ABSORB = 60_000  # the fixed overhead of sorting and of pooling the cells
_NS_TO_EXPAND = 30  # one value of the short model matrix, in each of a few fits
_NS_TO_SOLVE = 1 / 3  # a row of that matrix, for each pair of its columns


class DensePart(NamedTuple):
    variables: Term
    span: slice  # among the dense columns


@dataclass(frozen=True)
class Plan:
    sizes: dict[Variable, int]  # the number of levels or of columns
    factors: frozenset[Variable]
    absorbed: tuple[Variable, ...]
    dense: dict[frozenset[Variable], DensePart]
    varying: int  # this many leading columns have a coefficient for each cell
    width: int
    cells: int

    @staticmethod
    def make(terms: Sequence[Term], sizes: dict[Variable, int], factors: frozenset[Variable], absorbed: Term) -> Plan:
        parts = [(tuple(variable for variable in term if variable not in absorbed), term) for term in terms]
        varying = [(), *(part for part, term in parts if len(part) < len(term))]
        dense: dict[frozenset[Variable], DensePart] = {}
        width, widths = 0, []
        for group in (varying, [part for part, _ in parts]):
            for part in group:
                if frozenset(part) not in dense:
                    start, width = width, width + math.prod(sizes[variable] for variable in part)
                    dense[frozenset(part)] = DensePart(part, slice(start, width))
            widths.append(width)
        return Plan(sizes, factors, absorbed, dense, widths[0], width, math.prod(sizes[v] for v in absorbed))

    def serves(self, term: Term) -> bool:
        """Whether the dense columns can give this term, which needs them cell by cell if it has an absorbed factor."""
        part = self.dense.get(frozenset(term).difference(self.absorbed))
        return part is not None and (len(part.variables) == len(term) or part.span.stop <= self.varying)

    @property
    def indicator_parts(self) -> list[DensePart]:
        """The dense parts that are made of factors alone."""
        return [part for part in self.dense.values() if part.variables and self.factors.issuperset(part.variables)]

    @property
    def has_crossed_factors(self) -> bool:
        """Whether many indicators remain after absorbing, and no slope differs from cell to cell."""
        indicators = sum(part.span.stop - part.span.start for part in self.indicator_parts)
        return bool(self.absorbed) and self.varying == 1 and indicators >= _MANY_INDICATORS

    def chunk(self) -> int:
        """Enough rows at a time for each cell to be worth a LAPACK call."""
        in_cache = CHUNK_ELEMENTS // 4 // self.width
        tall = 64 * self.width  # so that a chunk's triangle is small beside the chunk
        wanted = max(in_cache, tall, 2048 * self.cells)
        return min(wanted, max(HELD_ELEMENTS // self.width, 3 * self.width))

    def threads(self, chunks: int) -> int:
        """How many are worth starting and fit in memory. On wide chunks, OpenBLAS uses threads of its own."""
        return min(chunks // 2, HELD_ELEMENTS // (self.chunk() * self.width)) if self.width <= NARROW else 1

    def cost(self, rows: int, columns: int) -> float:
        """Roughly the nanoseconds for compressing, and then for a few fits."""
        visits = min(self.cells * (1 + rows // self.chunk()), rows)
        height = min(self.cells * self.varying + self.width, rows)
        compressing = rows * self.width * (_NS_TO_FILL + _NS_TO_FACTOR * self.width) + _NS_PER_CELL * visits
        sorting = rows * _NS_TO_SORT + _NS_TO_ABSORB if self.absorbed else 0
        fitting = height * columns * (_NS_TO_EXPAND + _NS_TO_SOLVE * columns)
        return compressing + sorting + fitting


def dense_width(design: Design) -> int:
    """How many columns a compression builds, once it has absorbed the factors that it can."""
    return best_plan(design, [block.term for block in design.terms]).width


def effort(design: Design) -> float:
    """Roughly the seconds that a fit takes from the rows."""
    return best_plan(design, [block.term for block in design.terms]).cost(design.sample.n, design.width) / 1e9


def best_plan(design: Design, terms: Sequence[Term]) -> Plan:
    sizes = {variable: variable.width for term in terms for variable in term}
    sizes |= {variable: len(factor.source.labels) for variable, factor in design.factors.items()}
    factors, rows = frozenset(design.factors), design.sample.n
    best = Plan.make(terms, sizes, factors, ())
    if best.cost(rows, design.width) < _NS_TO_ABSORB + rows * _NS_TO_SORT:
        return best  # absorbing would cost more than all of it
    for variable in sorted(design.factors, key=lambda variable: -sizes[variable]):
        if best.cells * sizes[variable] <= _MOST_CELLS:
            plan = Plan.make(terms, sizes, factors, (*best.absorbed, variable))
            best = min(best, plan, key=lambda plan: plan.cost(rows, design.width))
    return best
