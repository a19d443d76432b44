"""Multiplies the model matrix by something small without building it: a factor is a table look-up."""

from __future__ import annotations

from collections.abc import Mapping

import numpy as np
from scipy import sparse

from lmwidgets.arrays import Floats, Ints, product
from lmwidgets.fit.design import Block, Design, Factor, cross
from lmwidgets.fit.sample import Rows
from lmwidgets.spec.terms import Variable

_ELEMENTS_AT_ONCE = 2**20  # 8 MB


class Linear:
    """Gives `(X @ weights).T` on any rows. Factors in `averaged` take those weights on their levels in every row."""

    def __init__(self, design: Design, weights: Floats, averaged: Mapping[Variable, Floats] | None = None) -> None:
        weights = weights.reshape(design.width, -1)
        self._constant = weights[0].copy() if design.intercept else np.zeros(weights.shape[1])
        self._products: list[tuple[Variable, ...]] = []
        self._tables: list[tuple[list[Factor], tuple[Variable, ...], Floats]] = []
        slopes = []
        is_used = np.asarray(weights.any(axis=1)).tolist()
        for block in design.terms:
            if not any(is_used[block.span]):
                continue
            numeric = tuple(part.variable for part in block.parts if not part.factor)
            factors, table = by_cell(block, weights[block.span], averaged or {})
            if factors:
                gap = np.full((*table.shape[:2], 1), np.nan)
                self._tables.append((factors, numeric, np.concatenate([table, gap], axis=2)))
            elif numeric:
                self._products.append(numeric)
                slopes.append(table[:, :, 0])
            else:
                self._constant += table[0, :, 0]
        self._slopes = np.concatenate(slopes).T if slopes else None

    def __call__(self, rows: Rows) -> Floats:
        return rows.once(self, lambda: self._compute(rows))

    def _compute(self, rows: Rows) -> Floats:
        with np.errstate(invalid="ignore", over="ignore"):  # rows outside the model may hold anything
            result = self._from_numbers(rows)
            result += self._constant[:, None]
            for factors, numeric, table in self._tables:
                cell = cell_of(factors, rows)
                if not numeric:
                    result += table[0].take(cell, axis=1)
                    continue
                for slopes, values in zip(table, numeric_product(rows, numeric), strict=True):
                    result += slopes.take(cell, axis=1) * values
        return result

    def _from_numbers(self, rows: Rows) -> Floats:
        slopes, key = self._slopes, tuple(self._products)
        if slopes is None:
            return np.zeros((len(self._constant), rows.count))
        step = max(1, _ELEMENTS_AT_ONCE // max(rows.count, 1))
        if slopes.shape[1] <= step:
            return product(slopes, rows.once(key, lambda: np.concatenate([numeric_product(rows, p) for p in key])))
        # A copy of hundreds of long columns would take longer to allocate than to multiply.
        lines = [line for numeric in key for line in numeric_product(rows, numeric)]
        result = np.zeros((len(slopes), rows.count))
        for at in range(0, len(lines), step):
            result += product(slopes[:, at : at + step], np.array(lines[at : at + step]))
        return result

    @property
    def values_in_a_row(self) -> int:
        slopes = 0 if self._slopes is None else self._slopes.shape[1]
        return 1 + slopes + sum(len(table) for *_, table in self._tables)

    def sparse_weights(self) -> Floats:
        """`sparse_rows(rows)` times these is `X @ weights`."""
        tables = (slopes[:, :-1].T for *_, table in self._tables for slopes in table)
        return np.vstack([self._constant, *([] if self._slopes is None else [self._slopes.T]), *tables])

    def sparse_rows(self, rows: Rows) -> sparse.csr_array:
        """For rows of the sample: 1, the products of numbers, and each other term's values at the row's cell."""
        ones = np.ones((1, rows.count))
        groups: list[tuple[Floats, Ints | int, int]] = [(ones, 0, 1)]
        groups += [(numeric_product(rows, numeric), 0, 1) for numeric in self._products]
        for factors, numeric, table in self._tables:
            lines = numeric_product(rows, numeric) if numeric else ones
            groups.append((lines, cell_of(factors, rows), table.shape[2] - 1))
        shape, width = (rows.count, self.values_in_a_row), 0
        values, columns = np.empty(shape), np.empty(shape, dtype=np.int32)
        each_line = ((line, cell, cells) for lines, cell, cells in groups for line in lines)
        for at, (line, cell, cells) in enumerate(each_line):
            values[:, at], columns[:, at] = line, cell + width
            width += cells
        starts = np.arange(0, values.size + 1, shape[1], dtype=np.int32)
        return sparse.csr_array((values.ravel(), columns.ravel(), starts), (rows.count, width))


def cell_of(factors: list[Factor], rows: Rows) -> Ints:
    """Each row's combination of levels, the last factor changing fastest; or -1."""
    cell = factors[0].of(rows)
    for factor in factors[1:]:
        level = factor.of(rows)
        cell = np.where((cell < 0) | (level < 0), -1, cell * len(factor.levels) + level)
    return cell


def numeric_product(rows: Rows, variables: tuple[Variable, ...]) -> Floats:
    return cross([np.atleast_2d(rows.values(variable)) for variable in variables])


def by_cell(block: Block, weights: Floats, averaged: Mapping[Variable, Floats]) -> tuple[list[Factor], Floats]:
    """The term's free factors, and its weights by product of numbers, output and cell of those factors."""
    if not any(part.factor for part in block.parts):
        return [], weights[:, :, None]
    parts = block.parts[::-1]
    tensor = weights.reshape(*(part.width for part in parts), -1)
    for axis, part in enumerate(parts):
        if part.factor:
            matrix = averaged[part.variable][None] @ part.matrix if part.variable in averaged else part.matrix
            tensor = (tensor.swapaxes(axis, -1) @ matrix.T).swapaxes(axis, -1)
    numeric = [axis for axis, part in enumerate(parts) if not part.factor]
    tensor = tensor.transpose(*numeric, len(parts), *(axis for axis, part in enumerate(parts) if part.factor))
    free = [part.factor for part in parts if part.factor and part.variable not in averaged]
    return free, tensor.reshape(int(np.prod(tensor.shape[: len(numeric)])), weights.shape[1], -1)
