"""Least squares on a short matrix, finding aliased columns from left to right."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.linalg import null_space
from scipy.linalg.lapack import dlange, dpocon, dpotrf, dtrtrs

from lmwidgets.arrays import Bools, Floats, Ints, invert_triangle, triangle
from lmwidgets.errors import ModelError
from lmwidgets.memo import memoized_property

# A column is aliased when changing it and the ones before it by this share of their sizes could make it dependent.
_DOUBLE_PRECISION = 1e-14  # about 50 roundings of a double, which leaves room for those of the QR
_LARGEST, _SMALLEST = 1e150, 1e-140  # squares and their sums must stay within the range of a double
_WIDE = 500  # columns, at which a QR takes longer than a click may
_LEAST_RECIPROCAL_CONDITION = 1e-6  # of the cross-products, which then keep ten digits
_PERFECT_FIT = 8e-15  # a residual this small beside the summands of the fitted values is their rounding


@dataclass(frozen=True, eq=False)
class Decomposition:
    """X = Q·r, where Q has a column for each of X's `kept` columns."""

    kept: Ints
    r: Floats  # rank × all columns
    inverse: Floats  # of r[:, kept]
    norms: Floats
    precision: Floats

    @property
    def rank(self) -> int:
        return len(self.kept)

    def magnified(self, errors: Floats | float) -> float:
        """How large these relative errors in the columns can become when they are multiplied by `inverse`."""
        return float(((self.norms * errors)[self.kept] @ np.abs(self.inverse)).max(initial=0))

    @memoized_property
    def condition(self) -> float:
        return max(self.magnified(1), 1)

    @memoized_property
    def aliased(self) -> Ints:
        is_aliased = np.ones(self.r.shape[1], dtype=bool)
        is_aliased[self.kept] = False
        return is_aliased.nonzero()[0]

    @memoized_property
    def dependencies(self) -> Floats:
        """Each aliased column as a combination of the kept ones."""
        combination = self.inverse @ self.r[:, self.aliased]
        share = np.abs(combination) * self.norms[self.kept, None]
        return np.where(share > self._slack / 100 * share.max(axis=0, initial=0), combination, 0.0)

    @property
    def _slack(self) -> float:
        return max(1e-7, 3e3 * float(self.precision.max()))

    def can_estimate(self, combinations: Floats) -> Bools:
        """Whether each row's combination of coefficients is the same whichever columns are dropped."""
        if self.rank == self.r.shape[1]:
            return np.ones(len(combinations), dtype=bool)
        kept, dropped = combinations[:, self.kept], combinations[:, self.aliased]
        size = np.abs(dropped) + np.abs(kept) @ np.abs(self.dependencies)
        # Averaging a coding leaves rounding errors where there should be zeros.
        floor = (
            1e-13 * (np.abs(kept) / self.norms[self.kept]).max(axis=1, initial=0)[:, None] * self.norms[self.aliased]
        )
        return np.all(np.abs(dropped - kept @ self.dependencies) <= self._slack * size + floor, axis=1)

    def added_by(self, columns: Ints | list[int]) -> Floats:
        """An orthonormal basis, in Q's coordinates, of what these columns add to all of the others.

        A kept column's row of R⁻¹ is orthogonal to every other kept column. Aliased columns that stay may make up for
        some of what goes, so only combinations of those rows that are orthogonal to them too count.
        """
        goes = np.zeros(self.r.shape[1], dtype=bool)
        goes[columns] = True
        rows = self.inverse[goes[self.kept]]
        if len(rows) and self.rank < len(goes):
            norms = self.norms[self.kept][goes[self.kept], None]
            shares = self.dependencies[goes[self.kept]][:, ~goes[self.aliased]] * norms
            if shares.any() and len(rows) == 1:
                return np.zeros((self.rank, 0))
            if shares.any():
                shares = shares[:, shares.any(axis=0)]
                rows = null_space((shares / np.abs(shares).max(axis=0)).T, rcond=self._slack).T @ (rows * norms)
        return rows.T / np.linalg.norm(rows) if len(rows) == 1 else np.linalg.qr(rows.T)[0]

    def select(self, columns: Ints | list[int]) -> Decomposition:
        """Of some of the columns, in the given order."""
        return solve(np.column_stack([self.r[:, columns], np.zeros(self.rank)]), self.precision[columns])


@dataclass(frozen=True, eq=False)
class Solution(Decomposition):
    """A response regressed on the columns."""

    effects: Floats  # Q'y
    rss: float

    @memoized_property
    def coefficients(self) -> Floats:
        """With zeros for aliased columns."""
        if 0 < self.rank == self.r.shape[1]:
            return dtrtrs(self.r, self.effects)[0]
        result = np.zeros(self.r.shape[1])
        if self.rank:
            result[self.kept] = dtrtrs(self.r[:, self.kept], self.effects)[0]
        return result


def check_sizes(matrix: Floats, names: Callable[[], Sequence[str]]) -> None:
    """Refuse columns whose squares would overflow, or would underflow if they are among the leading ones in `names`."""
    sizes = np.abs(matrix).max(axis=0).tolist()
    if not sum(sizes) < _LARGEST:
        raise ModelError("The products in this model are too large to square. Rescale the columns.")
    if min(sizes) < _SMALLEST:
        for name, size in zip(names(), sizes, strict=False):
            if 0 < size < _SMALLEST:
                raise ModelError(f"The values of {name} are too small to square. Rescale them.")


def solve(matrix: Floats, precision: Floats) -> Solution:
    """Regress the last column of `matrix` on the others, whose storage has the relative `precision`."""
    width = matrix.shape[1] - 1
    upper = _wide_triangle(matrix) if width >= _WIDE else triangle(matrix)
    if len(upper) <= width:
        upper = np.concatenate([upper, np.zeros((width + 1 - len(upper), width + 1))])
    norms = np.hypot.reduce(upper, axis=0) if width < 50 else np.linalg.norm(upper, axis=0)
    noise = norms[:-1] * np.maximum(precision, _DOUBLE_PRECISION)
    kept, inverse = np.arange(width), None
    if (np.abs(upper.diagonal()[:-1]) > noise).all():
        inverse = invert_triangle(upper[:width, :width])
    if inverse is None or not (noise @ np.abs(inverse) < 1).all():
        kept, inverse = _skip_aliased(upper, noise)
    rank = len(kept)
    effects, rest = upper[:rank, -1], upper[rank:, -1]
    rss = float(rest @ rest)
    if math.sqrt(rss) <= _PERFECT_FIT * (norms[-1] + np.abs(inverse @ effects) @ norms[kept]):
        rss = 0.0
    return Solution(kept, upper[:rank, :-1], inverse, norms[:-1], precision, effects, rss)


def _wide_triangle(matrix: Floats) -> Floats:
    """By Cholesky's method where the columns are far from dependent, since that is a quarter of the work of a QR."""
    done = 0 if matrix[1:, 0].any() else 1  # a row for the intercept, which holds the means, is R's first already
    factor = sound_cholesky(matrix[done:, done:].T @ matrix[done:, done:])
    if factor is None:
        return triangle(matrix)
    upper = np.zeros((matrix.shape[1], matrix.shape[1]), order="F")
    upper[:done], upper[done:, done:] = matrix[:done], factor
    return upper


def sound_cholesky(products: Floats) -> Floats | None:
    """The R of the columns with these cross-products; or None if it would have fewer than ten digits."""
    norms = np.sqrt(products.diagonal())
    if not 0 < norms.min() <= norms.max() < math.inf:
        return None
    scaled = products / norms
    scaled /= norms[:, None]
    size = dlange("1", scaled.T)
    factor, failed = dpotrf(scaled.T, overwrite_a=True)
    if failed or dpocon(factor, size)[0] < _LEAST_RECIPROCAL_CONDITION:
        return None
    factor *= norms
    return np.asarray(factor)


def _skip_aliased(upper: Floats, noise: Floats) -> tuple[Ints, Floats]:
    """One Householder pass over a triangle, in place, that leaves out each column that adds only rounding error."""
    kept: list[int] = []
    inverse = np.zeros((len(noise), len(noise)))
    for column in range(len(noise)):
        rank = len(kept)
        new = upper[rank : column + 1, column]
        size = math.sqrt(new @ new)
        if size > noise[column]:
            combination = inverse[:rank, :rank] @ upper[:rank, column]
            if size > noise[column] + np.abs(combination) @ noise[kept]:
                if column > rank:
                    mirror = new.copy()
                    mirror[0] += math.copysign(size, new[0])
                    band = upper[rank : column + 1, column:]
                    band -= np.outer(mirror * (2 / (mirror @ mirror)), mirror @ band)
                    new[1:] = 0
                inverse[:rank, rank], inverse[rank, rank] = -combination / new[0], 1 / new[0]
                kept.append(column)
                continue
        new[:] = 0
    return np.array(kept, dtype=np.intp), inverse[: len(kept), : len(kept)]
