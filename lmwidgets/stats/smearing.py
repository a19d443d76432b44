"""Duan's (1983) smearing estimate: a fitted value plus each residual in turn, transformed back and then averaged."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np
from scipy import special

from lmwidgets.arrays import Floats
from lmwidgets.fit.fit import Fit
from lmwidgets.stats.transform import Transform

# Up to these sizes the average is exact. Past them its cost, which is their product, stops growing.
_MOST_RESIDUALS = 2048
_MOST_VALUES = 2048
_VALUES_AT_ONCE = 128


class Smearing:
    """The residuals count by their weights, so that they spread as those of a row of average weight do."""

    def __init__(self, fit: Fit, transform: Transform) -> None:
        self.transform = transform
        residuals = fit.sample.gather(fit.residuals)
        weights = fit.sample.gather(lambda rows: np.ones(rows.count) if rows.weights is None else rows.weights)
        shares = weights / weights.sum()
        if transform.name == "log":  # the average is one factor, which is one shift on the model's scale
            rate = transform.outer_rate
            residuals, shares = np.array([special.logsumexp(rate * residuals, b=shares) / rate]), np.ones(1)
        self._residuals, self._shares = _pooled(residuals, shares)

    def mean(self, linear: Floats) -> Floats:
        return self._average(self.transform.inverse, linear)

    def slope(self, linear: Floats) -> Floats:
        def flat_outside(values: Floats) -> Floats:
            slopes = self.transform.inverse_slope(values)
            return np.where(np.isnan(slopes) & np.isfinite(self.transform.inverse(values)), 0.0, slopes)

        return self._average(flat_outside, linear)

    def _average(self, function: Callable[[Floats], Floats], linear: Floats) -> Floats:
        if len(self._residuals) == 1:
            return function(linear + self._residuals[0])
        values = np.asarray(linear, dtype=float)
        result, is_finite = np.array(function(values)), np.isfinite(values)
        distinct = np.unique(values[is_finite])
        if len(distinct) > _MOST_VALUES:  # nodes both where the values are dense and where they are sparse
            even = np.linspace(distinct[0], distinct[-1], _MOST_VALUES)
            distinct = np.union1d(even, distinct[:: len(distinct) // _MOST_VALUES])
        if len(distinct):
            pieces = np.split(distinct, range(_VALUES_AT_ONCE, len(distinct), _VALUES_AT_ONCE))
            with np.errstate(invalid="ignore"):
                averages = [function(piece[:, None] + self._residuals) @ self._shares for piece in pieces]
            result[is_finite] = np.interp(values[is_finite], distinct, np.concatenate(averages))
        return result


def _pooled(residuals: Floats, shares: Floats) -> tuple[Floats, Floats]:
    """Many residuals are pooled in narrow bins of equal width, each at its own mean, which keeps the tails."""
    if len(residuals) <= _MOST_RESIDUALS:
        return residuals, shares
    width = np.ptp(residuals) / _MOST_RESIDUALS or 1.0
    bins = ((residuals - residuals.min()) / width).astype(np.intp)
    pooled = np.bincount(bins, shares).astype(float)
    return np.bincount(bins, shares * residuals)[pooled > 0] / pooled[pooled > 0], pooled[pooled > 0]
