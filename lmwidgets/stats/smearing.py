"""Duan's (1983) smearing estimate: a fitted value plus each residual in turn, transformed back and then averaged."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np
from scipy import special

from lmwidgets.arrays import Floats
from lmwidgets.fit.fit import Fit
from lmwidgets.memo import Memo
from lmwidgets.stats.transform import Transform
from lmwidgets.work import checkpoint

# Up to these sizes the average is exact. Past them, residuals are pooled and the average is read from a table.
_MOST_RESIDUALS = 2048
_MOST_VALUES = 2048
_NODES = 8192  # linear interpolation errs by an eighth of the squared step, here about 2e-8 of the squared range
_VALUES_AT_ONCE = 128


class Smearing(Memo):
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
        # The table reaches as far again on either side as the fitted values do, to take in most new rows.
        fitted = fit.linear_predictor(fit.sample.rows(fit.sample.probe))
        self._nodes = np.linspace(fitted.min() - np.ptp(fitted), fitted.max() + np.ptp(fitted), _NODES)

    def mean(self, linear: Floats) -> Floats:
        return self._average(self.transform.inverse, linear)

    def slope(self, linear: Floats) -> Floats:
        return self._average(self._slope_or_flat, linear)

    def _slope_or_flat(self, values: Floats) -> Floats:
        slopes = self.transform.inverse_slope(values)
        return np.where(np.isnan(slopes) & np.isfinite(self.transform.inverse(values)), 0.0, slopes)

    def _average(self, function: Callable[[Floats], Floats], linear: Floats) -> Floats:
        if len(self._residuals) == 1:
            return function(linear + self._residuals[0])
        values = np.asarray(linear, dtype=float)
        result, is_left = np.full(values.shape, np.nan), ~np.isnan(values)
        if values.size > _MOST_VALUES:
            table = self.once(function.__name__, lambda: self._exactly(function, self._nodes))
            result = np.interp(values, self._nodes, table)
            is_left = (values < self._nodes[0]) | (values > self._nodes[-1])
        if is_left.any():
            result[is_left] = self._exactly(function, values[is_left])
        return result

    def _exactly(self, function: Callable[[Floats], Floats], values: Floats) -> Floats:
        averages = np.empty(len(values))
        for start in range(0, len(values), _VALUES_AT_ONCE):
            checkpoint()
            some = slice(start, start + _VALUES_AT_ONCE)
            averages[some] = np.einsum("ij,j->i", function(values[some, None] + self._residuals), self._shares)
        return averages


def _pooled(residuals: Floats, shares: Floats) -> tuple[Floats, Floats]:
    """Many residuals are pooled in narrow bins of equal width, each at its own mean, which keeps the tails."""
    if len(residuals) <= _MOST_RESIDUALS:
        return residuals, shares
    width = np.ptp(residuals) / _MOST_RESIDUALS or 1.0
    bins = ((residuals - residuals.min()) / width).astype(np.intp)
    pooled = np.bincount(bins, shares).astype(float)
    return np.bincount(bins, shares * residuals)[pooled > 0] / pooled[pooled > 0], pooled[pooled > 0]
