"""‖xR⁻¹‖² for any rows, at a cost that does not grow with the number of levels."""

from __future__ import annotations

import math

import numpy as np

from lmwidgets.arrays import Floats
from lmwidgets.fit.design import Design
from lmwidgets.fit.linear import Linear, by_cell, cell_of, numeric_product
from lmwidgets.fit.sample import Rows
from lmwidgets.spec.terms import Term

_MOST_ELEMENTS = 2**24  # 128 MB for the table from which the triangles are made
_ELEMENTS_AT_ONCE = 2**19  # 4 MB, which stays near the processor


class SquaredNorms:
    """Within one cell of all the factors, xR⁻¹ is linear in a few numbers, so a small triangle has the same norm."""

    def __init__(self, design: Design, inverse: Floats, rows_to_come: int) -> None:
        self._factors = list(design.factors.values())
        self._spans: dict[Term, slice] = {}
        width, rank = 0, inverse.shape[1]
        for block in design.blocks:
            numeric = tuple(part.variable for part in block.parts if not part.factor)
            if numeric not in self._spans:
                start, width = width, width + math.prod(variable.width for variable in numeric)
                self._spans[numeric] = slice(start, width)
        cells = math.prod(len(factor.levels) for factor in self._factors)
        # For a few rows, the model matrix is quicker to build than any table.
        is_few = rows_to_come < design.width
        self._direct = (lambda rows: inverse.T @ design.matrix(rows)) if is_few else Linear(design, inverse)
        self._step = max(256, _ELEMENTS_AT_ONCE // max(rank, 1))
        self._roots: Floats | None = None
        if not is_few and width**2 < rank and cells < rows_to_come and cells * width * rank <= _MOST_ELEMENTS:
            self._roots = self._triangles(design, inverse, cells, width)

    def _triangles(self, design: Design, inverse: Floats, cells: int, width: int) -> Floats:
        shape = [len(factor.levels) for factor in self._factors]
        levels = dict(zip(self._factors, np.unravel_index(np.arange(cells), shape), strict=True))
        slopes = np.zeros((width, inverse.shape[1], cells))
        for block in design.blocks:
            factors, table = by_cell(block, inverse[block.span], {})
            if factors:
                own_cell = np.ravel_multi_index([levels[f] for f in factors], [len(f.levels) for f in factors])
                table = table[:, :, own_cell]
            slopes[self._spans[tuple(part.variable for part in block.parts if not part.factor)]] += table
        roots = np.asarray(np.linalg.qr(slopes.T, mode="r")).transpose(1, 2, 0)
        return np.concatenate([roots, np.full((width, width, 1), np.nan)], axis=2)

    def __call__(self, rows: Rows) -> Floats:
        if self._roots is None:
            bases = map(self._direct, rows.pieces(self._step))
            return np.concatenate([np.einsum("ij,ij->j", basis, basis) for basis in bases])
        cell, total = cell_of(self._factors, rows), np.zeros(rows.count)
        numbers = np.concatenate(
            [numeric_product(rows, term) if term else np.ones((1, rows.count)) for term in self._spans]
        )
        for line, root in enumerate(self._roots):
            total += np.einsum("ij,ij->j", root[line:].take(cell, axis=1), numbers[line:]) ** 2
        return total
