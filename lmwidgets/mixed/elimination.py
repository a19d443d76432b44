"""Takes the random effects out of the penalised least-squares problem, without reading the rows.

With the relative covariance factor Λ, the problem's matrix is A = Λ'Z'ZΛ + I (Bates, Mächler, Bolker and Walker, 2015,
Journal of Statistical Software 67). C stands for the fixed columns and the response. The largest grouping's part of A
is block diagonal, and so in turn is what is left of each grouping that the earlier ones are nested in. Those are
eliminated block by block. Only groupings that are crossed with them are factored densely.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from scipy import linalg, sparse

from lmwidgets import limits
from lmwidgets.arrays import Floats
from lmwidgets.errors import ModelError
from lmwidgets.fit.sample import Rows
from lmwidgets.memo import memoized_property
from lmwidgets.mixed.grouping import Grouping
from lmwidgets.work import checkpoint

_DENSE_UP_TO = 200  # random effects; below this, a sparse matrix's overhead is more than a dense factorisation
_ELEMENTS_AT_ONCE = 2**21

Factors = Sequence[Floats]  # the Λ of one level of each grouping


class Reduced(NamedTuple):
    """For each of some Λ: log det A, and C'V⁻¹C, where V = I + ZΛΛ'Z'."""

    log_dets: Floats
    products: Floats


def random_columns(groupings: Sequence[Grouping], rows: Rows) -> sparse.csr_array:
    """Z in standard columns. A row of no known group has no part in that grouping's."""
    values, columns, start = [], [], 0
    for grouping in groupings:
        levels = grouping.of(rows)
        values.append(np.where(levels < 0, 0.0, grouping.standard(rows)))
        columns.append(start + np.maximum(levels, 0) * grouping.width + np.arange(grouping.width)[:, None])
        start += grouping.count * grouping.width
    data, indices = np.vstack(values).T, np.vstack(columns).T
    return sparse.csr_array(
        (data.ravel(), indices.ravel(), np.arange(rows.count + 1) * data.shape[1]), (rows.count, start)
    )


def in_order_of_elimination(groupings: Sequence[Grouping]) -> tuple[list[Grouping], int]:
    """The groupings, and how many of the first are each nested in the next."""
    largest, *others = sorted(groupings, key=lambda grouping: -grouping.count * grouping.width)
    chain = [largest]
    crossed: list[Grouping] = []
    for grouping in others:
        is_nested = chain[-1].lies_within(grouping)
        if is_nested and grouping.count == chain[-1].count:
            raise ModelError(f"'{chain[-1].name}' and '{grouping.name}' make the same groups. Keep one of them.")
        (chain if is_nested else crossed).append(grouping)
    if (dense := sum(grouping.count * grouping.width for grouping in crossed)) > limits.CROSSED_EFFECTS:
        raise ModelError(
            f"The groupings that are crossed with '{largest.name}' have {dense:,} random effects, above the limit of "
            f"{limits.CROSSED_EFFECTS:,}. Leave one out, or use a subset of its levels."
        )
    return [*chain, *crossed], len(chain)


@dataclass(frozen=True, eq=False)
class _Stage:
    """One grouping's elimination: L⁻¹Λ' for its blocks, and that times its products with the later columns of Z."""

    whitener: sparse.csr_array
    coupling: Any
    log_det: float


class Elimination:
    def __init__(
        self, groupings: Sequence[Grouping], nested: int, zz: sparse.csr_array, zc: Floats, cc: Floats
    ) -> None:
        self.groupings, self.zz, self.zc, self.cc = groupings, zz, zc, cc
        self.blockwise = 0 if len(zc) <= _DENSE_UP_TO else nested

    def reduce(self, batch: Sequence[Factors]) -> Reduced:
        if len(self.groupings) == 1:
            return self._reduce_together(np.array([factors[0] for factors in batch]))
        shared: dict[bytes, Any] = {}  # most of a batch differs only in the later groupings
        factorisations = [Factorisation(self, factors, shared).reduced() for factors in batch]
        return Reduced(*map(np.array, zip(*factorisations, strict=True)))

    @memoized_property
    def _blocks(self) -> Floats:
        return _diagonal_blocks(self.zz, self.groupings[0])

    @memoized_property
    def _zc_by_effect(self) -> Floats:
        """Width × columns × levels, so that the innermost loops run over the levels."""
        grouping = self.groupings[0]
        return np.ascontiguousarray(self.zc.reshape(grouping.count, grouping.width, -1).transpose(1, 2, 0))

    def _reduce_together(self, factors: Floats) -> Reduced:
        """With one grouping, many Λ and all the groups are one array."""
        zc = self._zc_by_effect
        log_dets, products, step = [], [], max(1, _ELEMENTS_AT_ONCE // zc.size)
        for start in range(0, len(factors), step):
            checkpoint()
            whiteners, log_det = _whiteners(self._blocks, factors[start : start + step])
            whitened = np.einsum("bijg,jcg->bcig", whiteners, zc).reshape(len(log_det), zc.shape[1], -1)
            log_dets.append(log_det)
            products.append(self.cc - whitened @ whitened.swapaxes(1, 2))
        return Reduced(np.concatenate(log_dets), np.concatenate(products))


class Factorisation:
    """A = LL' for one Λ."""

    def __init__(self, problem: Elimination, factors: Factors, shared: dict[bytes, Any] | None = None) -> None:
        checkpoint()
        self.problem, shared = problem, {} if shared is None else shared
        key = b"".join(factor.tobytes() for factor in factors[: problem.blockwise])
        if key not in shared:
            shared.clear()
            shared[key] = _eliminate_blocks(problem, factors)
        self.stages, rest = shared[key]
        self.dense = list(zip(problem.groupings, factors, strict=True))[problem.blockwise :]
        matrix = self._times_factor(self._times_factor(rest).T)
        matrix[np.diag_indices_from(matrix)] += 1
        self.lower = (
            linalg.cholesky(matrix, lower=True, overwrite_a=True, check_finite=False) if len(matrix) else matrix
        )

    def reduced(self) -> tuple[float, Floats]:
        log_det = sum(stage.log_det for stage in self.stages) + 2 * np.log(self.lower.diagonal()).sum()
        return log_det, self.problem.cc - sum(part.T @ part for part in self.forward(self.problem.zc))

    def forward(self, columns: Any) -> list[Any]:
        """L⁻¹Λ' times columns, dense or sparse, that have a row for each random effect. It comes in parts."""
        parts = []
        for stage in self.stages:
            size = stage.whitener.shape[0]
            parts.append(stage.whitener @ columns[:size])
            columns = columns[size:] - stage.coupling.T @ parts[-1]
        if len(self.lower):
            is_sparse = sparse.issparse(columns)
            parts.append((columns.T @ self._dense_whitener).T if is_sparse else self._whitened(columns))
        return parts

    def _whitened(self, columns: Floats) -> Floats:
        return linalg.solve_triangular(self.lower, self._times_factor(columns), lower=True, check_finite=False)

    @memoized_property
    def _dense_whitener(self) -> Floats:
        """Transposed. A sparse column then costs only its entries, and not a triangular solve."""
        return np.ascontiguousarray(self._whitened(np.eye(len(self.lower))).T)

    def squared_norms(self, columns: sparse.csr_array) -> Floats:
        """Of each column of `forward`. Times σ², they are variances given the data and the fixed effects."""
        step = max(1, _ELEMENTS_AT_ONCE // max(len(self.lower), 1))
        norms, by_column = [], columns.tocsc()
        for start in range(0, columns.shape[1], step):
            checkpoint()
            parts = self.forward(by_column[:, start : start + step].tocsr())
            norms.append(sum((part * part).sum(axis=0) for part in parts))
        return np.concatenate(norms)

    def effects(self) -> Floats:
        """ΛA⁻¹Λ'Z'C: the predicted random effects, if each column of C were the response."""
        parts = self.forward(self.problem.zc)
        effects: Floats = np.zeros((0, len(self.problem.cc)))
        if len(self.lower):
            spherical = linalg.solve_triangular(self.lower, parts[-1], lower=True, trans="T", check_finite=False)
            effects = self._times_factor(spherical, transposed=False)
        for stage, part in reversed(list(zip(self.stages, parts, strict=False))):
            effects = np.vstack([stage.whitener.T @ (part - stage.coupling @ effects), effects])
        return effects

    def _times_factor(self, matrix: Floats, transposed: bool = True) -> Floats:
        """Λ' or Λ of the densely factored groupings, times a matrix."""
        result, start = np.empty(matrix.shape), 0
        for grouping, factor in self.dense:
            span = slice(start, start := start + grouping.count * grouping.width)
            by_level = matrix[span].reshape(grouping.count, grouping.width, -1)
            if grouping.width == 1:
                np.multiply(matrix[span], factor[0, 0], out=result[span])
            else:
                result[span] = ((factor.T if transposed else factor) @ by_level).reshape(-1, matrix.shape[1])
        return result


def _eliminate_blocks(problem: Elimination, factors: Factors) -> tuple[list[_Stage], Floats]:
    """The stages, and what they leave of the other groupings' Z'Z."""
    stages, rest = [], problem.zz
    for grouping, factor in zip(problem.groupings[: problem.blockwise], factors, strict=False):
        whiteners, log_dets = _whiteners(_diagonal_blocks(rest, grouping), factor[None])
        levels, size = np.arange(grouping.count + 1), grouping.count * grouping.width
        whitener = sparse.bsr_array((whiteners[0].transpose(2, 0, 1), levels[:-1], levels), shape=(size, size)).tocsr()
        coupling = whitener @ rest[:size, size:]
        stages.append(_Stage(whitener, coupling, float(log_dets[0])))
        shared = coupling.T.tocsr() @ coupling
        if len(stages) == problem.blockwise:
            return stages, rest[size:, size:].toarray() - shared.toarray()
        rest = rest[size:, size:] - shared
    return stages, rest.toarray()


def _diagonal_blocks(matrix: sparse.csr_array, grouping: Grouping) -> Floats:
    """The first grouping's, as width × width × levels."""
    width, size = grouping.width, grouping.count * grouping.width
    blocks = np.empty((width, width, grouping.count))
    for distance in range(width):
        band = matrix.diagonal(distance)
        for row in range(width - distance):
            blocks[row, row + distance] = blocks[row + distance, row] = band[row:size:width]
    return blocks


def _whiteners(blocks: Floats, factors: Floats) -> tuple[Floats, Floats]:
    """L⁻¹Λ' for each Λ and level, where LL' = Λ'·block·Λ + I; and each Λ's log determinant over all levels.

    The blocks are tiny and many, so Gaussian elimination is written out over their rows and runs on all levels at once.
    """
    count, width, levels = len(factors), len(blocks), blocks.shape[-1]
    both = np.einsum("bji,blk->bikjl", factors, factors).reshape(count * width**2, width**2)
    matrix = (both @ blocks.reshape(width**2, levels)).reshape(count, width, width, levels) + np.eye(width)[:, :, None]
    result = np.repeat(factors.swapaxes(1, 2)[..., None], levels, axis=-1)
    log_dets = np.zeros(count)
    for row in range(width):
        pivot = matrix[:, row, row]
        for later in range(row + 1, width):
            share = (matrix[:, later, row] / pivot)[:, None]
            matrix[:, later, later:] -= share * matrix[:, row, later:]
            matrix[:, later:, later] = matrix[:, later, later:]
            result[:, later] -= share * result[:, row]
        result[:, row] /= np.sqrt(pivot)[:, None]
        log_dets += np.log(pivot).sum(axis=1)
    return result, log_dets
