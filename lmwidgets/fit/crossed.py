"""Compresses rows that have large crossed factors, without building a column for each level.

The cells of the absorbed factors are eliminated first, as a block. The other factors' indicators are sparse, and their
cross-products are only counts, so what is left of them is a Cholesky factor away (Frisch, Waugh and Lovell). Columns of
numbers are never squared: their residuals from both sets of levels are formed row by row, and go through a QR.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from scipy import linalg, sparse

from lmwidgets.arrays import Floats, Ints, triangle

# Squared pivots, as shares of a level's count. Below the first, one is rounding error: the level depends on others.
# Below the second it is real, but has lost more digits than a QR would.
_DEPENDENT, _FEEBLE = 1e-12, 1e-6
_SWEEPS = 2  # the second removes the rounding error of the first, so that an aliased column is left with none


class WeaklyConnected(Exception):
    """The factors are too nearly dependent for cross-products."""


class Eliminated(NamedTuple):
    """Rows with the same cross-products: one for each cell, and then those that all cells share."""

    constant: Floats
    indicators: Floats
    numbers: Floats


def indicator_matrix(positions: Ints, width: int) -> sparse.csr_array:
    """With a 1 at each of the `positions` of a row."""
    height, each = positions.shape
    starts = np.arange(0, positions.size + 1, each)
    return sparse.csr_array((np.ones(positions.size), positions.ravel(), starts), shape=(height, width))


def eliminate(cells: sparse.csr_array, indicators: sparse.csr_array, numbers: Floats, weights: Floats) -> Eliminated:
    """Every argument has a row for each row of data. `numbers` is overwritten."""
    sum_by_cell, sum_by_level = (each.T.multiply(weights).tocsr() for each in (cells, indicators))
    roots = np.sqrt(sum_by_cell.sum(axis=1))[:, None]
    per_root = np.divide(1, roots, out=np.zeros_like(roots), where=roots > 0)
    between = (sum_by_cell @ indicators).toarray() * per_root
    within, independent = _within_cells((sum_by_level @ indicators).toarray(), between)
    upper = within[:, independent]

    numbers_between = np.zeros((len(between), numbers.shape[1]))
    numbers_within = np.zeros((len(within), numbers.shape[1]))
    for _ in range(_SWEEPS):
        of_cells = sum_by_cell @ numbers * per_root
        left = (sum_by_level @ numbers - between.T @ of_cells)[independent]
        of_levels = linalg.solve_triangular(upper, left, trans="T", check_finite=False) if len(upper) else left
        effects = np.zeros((indicators.shape[1], numbers.shape[1]))
        if len(upper):
            effects[independent] = linalg.solve_triangular(upper, of_levels, check_finite=False)
        numbers -= indicators @ effects + cells @ ((of_cells - between @ effects) * per_root)
        numbers_between += of_cells
        numbers_within += of_levels

    rest = triangle(numbers * np.sqrt(weights)[:, None])
    return Eliminated(
        constant=np.concatenate([roots[:, 0], np.zeros(len(within) + len(rest))]),
        indicators=np.vstack([between, within, np.zeros((len(rest), indicators.shape[1]))]),
        numbers=np.vstack([numbers_between, numbers_within, rest]),
    )


def _within_cells(counts: Floats, between: Floats) -> tuple[Floats, Ints]:
    """A factor of the indicators' cross-products about their cells' means, and the columns that make it a triangle."""
    norms = np.sqrt(counts.diagonal())
    norms[norms == 0] = 1
    scaled = (counts - between.T @ between) / norms / norms[:, None]
    if scaled.diagonal().max() <= _DEPENDENT:  # LAPACK takes its first pivot whatever the tolerance
        return np.zeros((0, len(norms))), np.zeros(0, dtype=int)
    upper, order, rank, _ = linalg.lapack.dpstrf(scaled, tol=_DEPENDENT)
    if upper[rank - 1, rank - 1] ** 2 < _FEEBLE:
        raise WeaklyConnected
    order = order - 1
    return np.triu(upper[:rank])[:, np.argsort(order)] * norms, order[:rank]
