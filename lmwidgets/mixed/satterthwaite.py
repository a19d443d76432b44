"""Satterthwaite's degrees of freedom, as in lmerTest (Kuznetsova, Brockhoff and Christensen, 2017)."""

from __future__ import annotations

import numpy as np

from lmwidgets.arrays import Floats, row_norms
from lmwidgets.fit.covariance import JointTest
from lmwidgets.mixed.likelihood import Optimum, covariance_slopes

_FLAT = 1e-4  # a curvature below this is a direction that the data do not determine, as in a singular fit


class Satterthwaite:
    """An estimated variance v has 2v² / Var(v) degrees of freedom, with Var(v) from the delta method.

    σ² is profiled out of the deviance, so it contributes the 2 / df of a χ² and is uncorrelated with the rest.
    """

    def __init__(self, optimum: Optimum, residual_df: int) -> None:
        curvatures, directions = np.linalg.eigh(optimum.hessian)
        self._root = directions[:, curvatures > _FLAT] * np.sqrt(2 / curvatures[curvatures > _FLAT])
        self._slopes = np.tensordot(self._root.T, covariance_slopes(optimum), axes=1)
        self._residual_df = residual_df
        lower = np.linalg.cholesky(optimum.products[0, :-1, :-1])
        self._precision = lower.T @ lower  # of each direction, as a share of what it would be with no groups

    def of_each(self, directions: Floats) -> Floats:
        units = directions / row_norms(directions)[:, None]
        variance = np.full(len(units), 2 / self._residual_df)
        for slopes in self._slopes:
            variance += np.einsum("ij,ij->i", units @ slopes, units) ** 2
        return 2 / variance

    def from_slopes(self, slopes: Floats) -> Floats:
        """For variances whose logarithms change so much with each covariance parameter, in the rows of `slopes`."""
        return 2 / (2 / self._residual_df + ((self._root.T @ slopes) ** 2).sum(axis=0))

    def joint_test(self, directions: Floats, f: float) -> JointTest:
        """Fai and Cornelius (1996) match the mean of F to that of independent t² statistics.

        Those are taken along the axes that part the comparisons within groups from those between them, so that the
        result does not depend on the coding.
        """
        count = directions.shape[1]
        df = self.of_each((directions @ np.linalg.eigh(directions.T @ self._precision @ directions)[1]).T)
        if np.ptp(df) < 1e-3 * df.min():
            return JointTest(count, f, float(df.mean()))
        if (df <= 2).any():
            return JointTest(count, f, 2.0)
        mean = (df / (df - 2)).sum()
        return JointTest(count, f, float(2 * mean / (mean - count)))
