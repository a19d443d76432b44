"""The profiled deviance as a function of the covariance parameters, and its minimum.

The parameters are the free entries of each Λ, as asinh(entry · √(rows in a level)). That is linear near zero, where a
variance of zero is then an ordinary minimum and needs no bounds, and logarithmic far out, where the deviance is too.
"""

from __future__ import annotations

import math
from dataclasses import dataclass
from itertools import combinations
from typing import NamedTuple

import numpy as np

from lmwidgets.arrays import Floats
from lmwidgets.errors import ModelError
from lmwidgets.memo import Memo
from lmwidgets.mixed.elimination import Elimination, Factors, Reduced
from lmwidgets.work import checkpoint

STEP = 1e-3  # of central differences: their own error, about 1e-7, then balances rounding's
_MOST_STEPS = 200
_CONVERGED = 1e-6  # the fall in deviance that one more Newton step may promise
_NEAR_ZERO = 0.02  # a parameter below this is tried at zero
_LARGEST = 14.0  # past this, the residual variance is lost in the rounding of the groups'
_LEAST_START = 0.5
_SLOW_FROM = 50_000  # entries of Z'Z; a smaller fit is too quick to report progress, which may be a longer job's
_NO_RESIDUAL = (
    "The groups explain the response exactly, or so nearly that the residual variance is lost in rounding. If the "
    "response hardly varies within a group, fit lm() to one row for each group."
)


class Local(NamedTuple):
    """The deviance near a point."""

    deviance: float
    gradient: Floats
    hessian: Floats


@dataclass(frozen=True, eq=False)
class Optimum:
    parameters: Floats
    factors: Factors
    deviance: float
    hessian: Floats
    products: Floats  # C'V⁻¹C there, and then a step up and a step down in each parameter


class Likelihood(Memo):
    def __init__(self, problem: Elimination, rows: int, total_weight: float, log_weights: float) -> None:
        self.problem, self.rows, self._log_weights = problem, rows, log_weights
        self.rank = len(problem.cc) - 1
        groupings = problem.groupings
        self._units = np.concatenate([np.full(len(g.free[0]), math.sqrt(g.count / total_weight)) for g in groupings])
        self._is_diagonal = np.concatenate([g.free[0] == g.free[1] for g in groupings])
        self.size = len(self._units)
        steps = STEP * np.eye(self.size)
        pairs = [steps[i] + steps[j] for i, j in combinations(range(self.size), 2)]
        self._stencil = np.array([np.zeros(self.size), *steps, *-steps, *pairs])

    def factors(self, parameters: Floats) -> Factors:
        entries, factors, start = np.sinh(parameters) * self._units, [], 0
        for grouping in self.problem.groupings:
            factor = np.zeros((grouping.width, grouping.width))
            factor[grouping.free] = entries[start : (start := start + len(grouping.free[0]))]
            factors.append(factor)
        return factors

    def start(self) -> Floats:
        """Each column's variance by the method of moments, as if it were the only random effect."""
        problem, starts, at = self.problem, [], 0
        sizes, total = problem.zz.diagonal(), problem.cc[-1, -1]
        squares = problem.zc[:, -1] ** 2 / np.where(sizes > 0, sizes, np.inf)
        for grouping in problem.groupings:
            between = squares[at : (at := at + grouping.count * grouping.width)].reshape(-1, grouping.width).sum(axis=0)
            within = np.maximum(total - between, 1e-9 * total) / (self.rows - grouping.count)
            excess = np.sqrt(np.maximum(between / grouping.count / within - 1, 0))
            starts.append(np.diag(np.maximum(np.arcsinh(excess), _LEAST_START))[grouping.free])
        return np.concatenate(starts)

    def minimise(self, is_restricted: bool, start: Floats) -> Optimum:
        from scipy.optimize import minimize

        parameters = start
        first_fall = self._promised_fall(self._local(start, is_restricted))

        def report_progress(at: Floats) -> None:
            """As the share of the digits that have been gained."""
            fall = max(self._promised_fall(self._local(at, is_restricted)), _CONVERGED**2)
            if self.problem.zz.nnz >= _SLOW_FROM and fall < first_fall < math.inf:
                checkpoint(math.log(first_fall / fall) / math.log(first_fall / _CONVERGED**2))

        if first_fall > _CONVERGED**2:
            fewest = min(grouping.count for grouping in self.problem.groupings)  # the Hessian is about this large
            parameters = minimize(
                lambda at: self._local(at, is_restricted).deviance,
                start,
                method="trust-exact",
                jac=lambda at: self._local(at, is_restricted).gradient,
                hess=lambda at: self._local(at, is_restricted).hessian,
                callback=report_progress,
                options={"gtol": 1e-6 * fewest, "maxiter": _MOST_STEPS, "max_trust_radius": 4.0},
            ).x
        parameters = self._at_boundary(parameters, is_restricted)
        local = self._local(parameters, is_restricted)
        if np.abs(parameters).max() > _LARGEST - 1:
            raise ModelError(_NO_RESIDUAL)
        if not self._promised_fall(local) < _CONVERGED * 100:
            raise ModelError(
                "The mixed model did not converge. Take out a random slope, or write || for no correlation."
            )
        products = self._around(parameters).products[: 1 + 2 * self.size]
        return Optimum(parameters, self.factors(parameters), local.deviance, local.hessian, products)

    def _at_boundary(self, parameters: Floats, is_restricted: bool) -> Floats:
        """With exact zeros for the variances that are no better off above zero."""
        is_small = self._is_diagonal & (np.abs(parameters) < _NEAR_ZERO) & (parameters != 0)
        for at in np.flatnonzero(is_small):
            zeroed = np.where(np.arange(self.size) == at, 0.0, parameters)
            if self._local(zeroed, is_restricted).deviance <= self._local(parameters, is_restricted).deviance + 1e-9:
                parameters = zeroed
        return parameters

    def _promised_fall(self, local: Local) -> float:
        curvatures, directions = np.linalg.eigh(local.hessian)
        if curvatures.min() < -0.01:
            return math.inf  # a saddle
        return float(((local.gradient @ directions) ** 2 / np.maximum(curvatures, 0.01)).sum() / 2)

    def _around(self, parameters: Floats) -> Reduced:
        """REML and maximum likelihood both read these, so the second search starts with its first step paid for."""

        def compute() -> Reduced:
            checkpoint()
            points = np.clip(parameters, -_LARGEST, _LARGEST) + self._stencil
            order = np.lexsort(points.T[::-1])  # points that share the first grouping's Λ come together
            reduced = self.problem.reduce([self.factors(point) for point in points[order]])
            return Reduced(*(values[np.argsort(order)] for values in reduced))

        return self.once(parameters.tobytes(), compute)

    def _local(self, parameters: Floats, is_restricted: bool) -> Local:
        return self.once((parameters.tobytes(), is_restricted), lambda: self._differences(parameters, is_restricted))

    def _differences(self, parameters: Floats, is_restricted: bool) -> Local:
        values, size = self._deviances(self._around(parameters), is_restricted), self.size
        centre, above, below = values[0], values[1 : 1 + size], values[1 + size : 1 + 2 * size]
        hessian, (first, second) = np.diag(above + below - 2 * centre), np.triu_indices(size, 1)
        hessian[first, second] = hessian[second, first] = values[1 + 2 * size :] - above[first] - above[second] + centre
        return Local(float(centre), (above - below) / (2 * STEP), hessian / STEP**2)

    def _deviances(self, reduced: Reduced, is_restricted: bool) -> Floats:
        """Equations 34 and 41 of Bates et al. The fixed columns are orthonormal, so REML's lacks their determinant."""
        try:
            squares = np.einsum("bii->bi", np.linalg.cholesky(reduced.products)) ** 2
        except np.linalg.LinAlgError:
            raise ModelError(_NO_RESIDUAL) from None
        df = self.residual_df(is_restricted)
        deviances = reduced.log_dets - self._log_weights + df * (1 + np.log(2 * math.pi * squares[:, -1] / df))
        return deviances + np.log(squares[:, :-1]).sum(axis=1) if is_restricted else deviances

    def residual_df(self, is_restricted: bool) -> int:
        return self.rows - self.rank if is_restricted else self.rows


def covariance_slopes(optimum: Optimum) -> Floats:
    """How the covariance of the fixed effects, with σ² profiled, changes with each parameter, as a share of itself."""
    size, products = len(optimum.parameters), optimum.products
    lower = np.linalg.cholesky(products)
    covariances = np.linalg.inv(products[1:, :-1, :-1]) * (lower[1:, -1, -1, None, None] / lower[0, -1, -1]) ** 2
    root = lower[0, :-1, :-1]
    return root.T @ ((covariances[:size] - covariances[size:]) / (2 * STEP)) @ root
