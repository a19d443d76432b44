"""How uncertain a fit is, and the one Wald test.

Both are in the coordinates of Q = XR⁻¹, where the classical covariance is a multiple of the identity and everything is
well conditioned. A *direction* is a combination of the coefficients, times R⁻¹.
"""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Protocol

import numpy as np
from scipy import linalg, special

from lmwidgets.arrays import Bools, Floats, row_norms, triangle
from lmwidgets.errors import ModelError

_NO_VARIATION = 1e-9  # a robust error this far below the classical one is rounding error


@dataclass(frozen=True)
class JointTest:
    """An F test of `df` hypotheses. Where there is none, the numbers are NaN and `reason` is a sentence on why."""

    df: int
    f: float = math.nan
    df_resid: float = math.nan
    reason: str = ""

    @property
    def p_value(self) -> float:
        if math.isinf(self.df_resid):
            return float(special.chdtrc(self.df, self.f * self.df))
        return float(special.fdtrc(self.df, self.df_resid, self.f))


class DegreesOfFreedom(Protocol):
    """Degrees of freedom that depend on what is tested, as Satterthwaite's do."""

    def of_each(self, directions: Floats) -> Floats:
        """For the t test along each row of `directions`."""

    def joint_test(self, directions: Floats, f: float) -> JointTest:
        """From Wald's F along the columns of `directions`."""


@dataclass(frozen=True, eq=False)
class Covariance:
    """The model's own covariance, which is scale² in every direction."""

    scale: float
    df: float | DegreesOfFreedom  # infinite where the scale is known
    why_no_error: str = ""  # a sentence for any estimate that has no error or no test
    has_own_df: bool = False  # other than the residual ones, so that tables must show them

    def factor(self, directions: Floats) -> Floats:
        """A matrix whose product with its transpose is the covariance along the rows of `directions`."""
        return self.scale * directions

    def is_informed(self, directions: Floats) -> Bools:
        """Whether the residuals can show how much the fit varies along each row of `directions`."""
        return np.ones(len(directions), dtype=bool)

    def df_along(self, directions: Floats) -> float | Floats:
        if isinstance(self.df, int | float):
            return self.df
        result = np.full(len(directions), np.nan)
        is_tested = self.is_informed(directions) & (row_norms(directions) > 0) & np.isfinite(directions).all(axis=1)
        if is_tested.any():
            result[is_tested] = self.df.of_each(directions[is_tested])
        return result

    def wald(self, directions: Floats, effects: Floats) -> JointTest:
        """The test that `effects`, along the orthonormal columns of `directions`, have mean zero."""
        count = len(effects)
        if not count:
            return JointTest(0, reason="There is nothing to test: it adds no column that can be estimated.")
        if not self.scale > 0 or not self.is_informed(directions.T).all():
            return JointTest(count, reason=self.why_no_error)
        standard = self._whitened(directions, effects)
        if standard is None:
            return JointTest(count, reason=self._why_singular(count))
        f = float(standard @ standard / count)
        return JointTest(count, f, self.df) if isinstance(self.df, int | float) else self.df.joint_test(directions, f)

    def _whitened(self, directions: Floats, effects: Floats) -> Floats | None:
        return effects / self.scale

    def _why_singular(self, count: int) -> str:
        return self.why_no_error


@dataclass(frozen=True, eq=False, kw_only=True)
class Sandwich(Covariance):
    """A robust covariance, root @ root.T.

    The columns of `pinned` are the orthonormal directions that only one cluster, or one row, informs. The fit is exact
    along them, so the residuals cannot show how much it would vary there.
    """

    root: Floats
    pinned: Floats
    tolerance: float  # for the share of a direction that is pinned
    clusters: int = 0

    def factor(self, directions: Floats) -> Floats:
        return directions @ self.root

    def is_informed(self, directions: Floats) -> Bools:
        sizes = row_norms(directions)
        is_free = row_norms(directions @ self.pinned) <= self.tolerance * sizes
        return is_free & (row_norms(self.factor(directions)) >= _NO_VARIATION * self.scale * sizes)

    def _whitened(self, directions: Floats, effects: Floats) -> Floats | None:
        upper = triangle(self.root.T @ directions)
        if len(upper) < len(effects) or np.abs(upper.diagonal()).min() < _NO_VARIATION * self.scale:
            return None
        return np.linalg.solve(upper.T, effects)

    def _why_singular(self, count: int) -> str:
        return too_few_clusters(self.clusters, count) if self.clusters else self.why_no_error


def too_few_clusters(clusters: int, count: int) -> str:
    return f"{clusters:,} clusters are too few to test {count:,} coefficients together."


def independent_hypotheses(combinations: Floats, values: Floats) -> tuple[Floats, Floats]:
    """Without those that follow from the others. One that contradicts the others is an error."""
    scaled = combinations / np.maximum(np.abs(combinations).max(axis=0), 1e-300)
    lengths = np.maximum(row_norms(scaled), 1e-300)
    upper, order = linalg.qr(scaled.T / lengths, mode="r", pivoting=True)
    rank = int((np.abs(upper.diagonal()) > 1e-10).sum())
    kept, repeated, targets = order[:rank], order[rank:], values / lengths
    if rank and values.any():
        implied = linalg.solve_triangular(upper[:rank, :rank], upper[:rank, rank:]).T @ targets[kept]
        if (np.abs(implied - targets[repeated]) > 1e-8 * np.abs(targets).max()).any():
            raise ModelError("These hypotheses contradict each other. Leave out one that the others already decide.")
    return combinations[kept], values[kept]
