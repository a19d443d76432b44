"""Degrees of freedom for CR2 errors: Satterthwaite's for one estimate, and the HTZ test's for several.

Both match the mean and variance that the estimated covariance would have if the classical model were true (Pustejovsky
and Tipton, 2018, Journal of Business & Economic Statistics 36). For hypotheses C, clusters i and j contribute the
covariance P of their adjusted scores: C'·S·C if they are the same cluster, and otherwise −(Tᵢ·C)'(Tⱼ·C). With C scaled
so that the expected covariance is the identity, q hypotheses have q(q + 1) / Σ [tr(P²) + tr(P)²] degrees of freedom.
"""

from __future__ import annotations

import numpy as np

from lmwidgets import limits
from lmwidgets.arrays import Floats, triangle
from lmwidgets.fit.covariance import JointTest, too_few_clusters
from lmwidgets.work import checkpoint

# Up to this width, the clusters' matrices are replaced by width² others. That takes width⁴ operations for each cluster.
COMPRESSED_WIDTH = 20
# Pairs of clusters are summed as all pairs less each with itself. Past this size of T, that would lose six digits.
_HEAVY = 30
_ELEMENTS_AT_ONCE = 2**19


class _Stack:
    """Square matrices, one for each cluster, of which only quadratic sums are wanted.

    Such sums depend only on the cross-products of the flattened matrices, so a QR triangle can stand for them all.
    """

    def __init__(self, width: int) -> None:
        self._width = width
        self._pieces: list[Floats] = [np.zeros((0, width**2))]

    def add(self, matrices: Floats) -> None:
        self._pieces.append(matrices.reshape(len(matrices), self._width**2))
        if self._width <= COMPRESSED_WIDTH and sum(map(len, self._pieces)) > self._width**2:
            self._pieces = [triangle(np.concatenate(self._pieces))]

    def times(self, hypotheses: Floats) -> Floats:
        """Each matrix times each set of hypotheses, as sets × matrices × width × hypotheses."""
        sets, width, count = hypotheses.shape
        products = hypotheses.swapaxes(1, 2).reshape(-1, width) @ self._pieces[0].reshape(-1, width).T
        return products.reshape(sets, count, len(self), width).transpose(0, 2, 3, 1)

    def close(self) -> None:
        self._pieces = [np.concatenate(self._pieces)]

    def __len__(self) -> int:
        return len(self._pieces[0])


class Satterthwaite:
    """Collects each cluster's S and T. Directions are in the coordinates of the columns of `basis`."""

    def __init__(self, basis: Floats, clusters: int) -> None:
        self._basis, self._width, self._clusters = basis, basis.shape[1], clusters
        self._expected = np.zeros((self._width, self._width))
        self._own, self._couplings, self._overlaps = (_Stack(self._width) for _ in range(3))
        self._heavy: list[Floats] = []

    def add(self, own: Floats, couplings: Floats) -> None:
        """The S and the T of some clusters."""
        self._expected += own.sum(axis=0)
        self._own.add(own)
        is_heavy = np.einsum("gij,gij->g", couplings, couplings) > _HEAVY**2
        self._heavy.extend(couplings[is_heavy])
        light = couplings[~is_heavy]
        self._couplings.add(light)
        self._overlaps.add(light.swapaxes(1, 2) @ light)

    def close(self) -> None:
        for stack in (self._own, self._couplings, self._overlaps):
            stack.close()

    def of_each(self, directions: Floats) -> Floats:
        """For the estimate along each row of `directions`."""
        singles = directions @ self._basis
        singles /= np.sqrt(np.einsum("ij,ij->i", singles @ self._expected, singles))[:, None]
        result = np.empty(len(singles))
        step = max(1, _ELEMENTS_AT_ONCE // (self._width * max(len(self._own), self._width)))
        for start in range(0, len(singles), step):
            result[start : start + step] = 2 / self._variance(singles[start : start + step, :, None])
        return result

    def joint_test(self, directions: Floats, f: float) -> JointTest:
        """Hotelling's T², with the degrees of freedom that match the covariance's own variation."""
        count = directions.shape[1]
        if len(self._own) * (self._width * count) ** 2 > limits.HTZ_OPERATIONS:
            reason = f"A CR2 test of {count:,} coefficients is above the limit. HC1 errors give one."
            return JointTest(count, reason=reason)
        wishart_df = self._wishart_df(directions)
        if wishart_df <= count - 1:
            return JointTest(count, reason=too_few_clusters(self._clusters, count))
        return JointTest(count, f * (wishart_df - count + 1) / wishart_df, wishart_df - count + 1)

    def _wishart_df(self, directions: Floats) -> float:
        """Of the Wishart distribution that stands in for the covariance along the columns of `directions`."""
        hypotheses, count = self._basis.T @ directions, directions.shape[1]
        root = np.linalg.cholesky(hypotheses.T @ self._expected @ hypotheses)
        return count * (count + 1) / float(self._variance(np.linalg.solve(root, hypotheses.T).T[None])[0])

    def _variance(self, hypotheses: Floats) -> Floats:
        """The sum over all pairs of clusters, for each set of hypotheses."""
        transposed = hypotheses.swapaxes(1, 2)
        coupled = self._couplings.times(hypotheses)
        total = _summed(transposed, self._own.times(hypotheses))
        total += _all_pairs(coupled) - _summed(transposed, self._overlaps.times(hypotheses))
        for coupling in self._heavy:
            heavy = coupling @ hypotheses
            total += 2 * _summed(heavy.swapaxes(1, 2), coupled)
            coupled = np.concatenate([coupled, heavy[:, None]], axis=1)
        return total


def _summed(left: Floats, rights: Floats) -> Floats:
    """For each set, Σ tr(P²) + tr(P)² over the products P of `left` with each of `rights`."""
    sets, matrices, width, count = rights.shape
    side_by_side = rights.swapaxes(1, 2).reshape(sets, width, matrices * count)
    products = (left @ side_by_side).reshape(sets, count, matrices, count)
    traces = np.einsum("ksgs->kg", products)
    return np.einsum("ksgt,ktgs->k", products, products) + np.einsum("kg,kg->k", traces, traces)


def _all_pairs(coupled: Floats) -> Floats:
    """The same sum over Nᵢ'Nⱼ for every i and j. It comes from the cross-products of N, so no pair is ever formed."""
    sets, matrices, width, count = coupled.shape
    flat, total = coupled.reshape(sets, matrices, width * count), np.zeros(sets)
    step = count * max(1, 4 * _ELEMENTS_AT_ONCE // (sets * width * count**2))
    for start in range(0, width * count, step):
        checkpoint()
        moments = (flat[:, :, start : start + step].swapaxes(1, 2) @ flat).reshape(sets, -1, count, width, count)
        total += np.einsum("kasbt,kasbt->k", moments, moments + moments.swapaxes(2, 4))
    return total
