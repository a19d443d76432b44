"""Freedman and Lane's permutation test: shuffle the residuals of the model that lacks what is being tested.

With many rows, they are split once at random into equal blocks, and whole blocks change places. Those permutations
form a group, so the test stays valid, and one pass over the rows serves any number of them.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence

import numpy as np

from lmwidgets.arrays import Floats, Index
from lmwidgets.least_squares.fit import LeastSquares
from lmwidgets.work import checkpoint

BLOCKS = 32  # their 32! orders are far more than are ever drawn, and their table of pairs stays small
_MOST_SINGLE_ROWS = 5_000  # a permutation of single rows costs a pass over them
_BATCH_ELEMENTS = 2**20  # 8 MB
_TIE = 1 - 1e-9  # a statistic that equals the observed one but for rounding counts as reaching it


def permutes_blocks(fit: LeastSquares) -> bool:
    return fit.n > _MOST_SINGLE_ROWS


def permutation_tests(fit: LeastSquares, directions: Sequence[Floats], permutations: int, seed: int) -> list[float]:
    """A p-value for each orthonormal set of directions in Q's coordinates; NaN for an empty one."""
    effects = fit.solution.effects
    tested = np.array([basis @ (effects @ basis) for basis in directions])
    observed = (tested**2).sum(axis=1)
    shuffle = _shuffle_blocks if permutes_blocks(fit) else _shuffle_rows
    reached = np.zeros(len(directions))
    for shuffled in shuffle(fit, tested, permutations, np.random.default_rng(seed)):
        for at, basis in enumerate(directions):
            gained = ((shuffled[:, at] @ basis) ** 2).sum(axis=1)
            rss = fit.rss + observed[at] - (shuffled[:, at] ** 2).sum(axis=1)
            if observed[at]:  # F is proportional to gained / rss
                reached[at] += np.count_nonzero(gained / observed[at] >= rss / fit.rss * _TIE)
            else:
                reached[at] += len(rss)
    p_values = (reached + 1) / (permutations + 1)
    return [float(p) if basis.shape[1] else np.nan for p, basis in zip(p_values, directions, strict=True)]


def _basis_and_residuals(fit: LeastSquares, tested: Floats, part: Index) -> tuple[Floats, Floats]:
    """Q' and each reduced model's residuals for some rows, both times √w, which makes the errors exchangeable."""
    rows = fit.sample.rows(part)
    basis = fit.orthonormal(rows)
    residuals = fit.residuals(rows) + tested @ basis
    scale = 1.0 if rows.weights is None else np.sqrt(rows.weights)
    return basis * scale, residuals * scale


def _shuffle_rows(
    fit: LeastSquares, tested: Floats, permutations: int, random: np.random.Generator
) -> Iterator[Floats]:
    """Batches of Q'e, as permutations × tests × rank."""
    basis, residuals = _basis_and_residuals(fit, tested, slice(None))
    batch = max(1, _BATCH_ELEMENTS // residuals.size)
    for start in range(0, permutations, batch):
        checkpoint(start / permutations)
        orders = random.permuted(np.tile(np.arange(fit.n), (min(batch, permutations - start), 1)), axis=1)
        yield (residuals.take(orders, axis=1) @ basis.T).swapaxes(0, 1)


def _shuffle_blocks(
    fit: LeastSquares, tested: Floats, permutations: int, random: np.random.Generator
) -> Iterator[Floats]:
    order, spare = random.permutation(fit.n), fit.n % BLOCKS
    unmoved = np.zeros(tested.shape)
    if spare:
        basis, residuals = _basis_and_residuals(fit, tested, order[:spare])
        unmoved = residuals @ basis.T
    products = np.zeros((len(tested) * BLOCKS, fit.rank * BLOCKS))
    size = fit.chunk // BLOCKS * BLOCKS
    for start in range(spare, fit.n, size):
        checkpoint(start / fit.n)
        basis, residuals = _basis_and_residuals(fit, tested, order[start : start + size])
        products += residuals.reshape(len(products), -1) @ basis.reshape(products.shape[1], -1).T
    # What the residuals of one block contribute when they take the place of another.
    table = products.reshape(len(tested), BLOCKS, fit.rank, BLOCKS).transpose(1, 3, 0, 2).copy()
    batch = max(1, _BATCH_ELEMENTS // (BLOCKS * tested.size))
    for start in range(0, permutations, batch):
        checkpoint()
        orders = random.permuted(np.tile(np.arange(BLOCKS), (min(batch, permutations - start), 1)), axis=1)
        yield table[orders, np.arange(BLOCKS)].sum(axis=1) + unmoved
