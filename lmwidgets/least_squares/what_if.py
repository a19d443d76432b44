"""Least squares with one row moved, from that row alone."""

from __future__ import annotations

import math

import numpy as np

from lmwidgets.errors import ModelError
from lmwidgets.least_squares.fit import LeastSquares
from lmwidgets.stats.what_if import Consequences, Move, row_at

_OUT_AND_IN = np.array([-1.0, 1.0])  # the old row leaves the cross-products, and the new one joins them
_ROUNDING = 1e-12  # of a difference of sums of squares, as a share of them


def updated(fit: LeastSquares, move: Move) -> Consequences:
    """In the coordinates of Q = XR⁻¹ the cross-products are I + U·diag(−1, 1)·U', where U holds the two rows.

    Woodbury's identity inverts that with a 2 × 2 system.
    """
    old, new = row_at(fit, move.position), move.row(fit)
    root_weight = 1.0 if old.weights is None else math.sqrt(old.weights[0])
    both = root_weight * np.hstack([fit.orthonormal(old), fit.orthonormal(new)])
    residuals = root_weight * np.array([fit.residuals(old)[0], move.response - fit.fitted(new)[0]])
    core = np.eye(2) + _OUT_AND_IN[:, None] * (both.T @ both)
    if not np.linalg.det(core) > fit.leverage_tolerance:
        raise ModelError("With the row there, the data could not determine every coefficient.")
    solved = both @ np.linalg.inv(core)  # the inverse of the new cross-products, times U
    step = solved @ (_OUT_AND_IN * residuals)
    rss = fit.rss + _OUT_AND_IN @ residuals**2 - step @ both @ (_OUT_AND_IN * residuals)
    leverage, residual = float(both[:, 1] @ solved[:, 1]), residuals[1] - both[:, 1] @ step
    cooks = math.nan
    if abs(leverage - 1) < fit.leverage_tolerance:
        leverage = 1.0
    elif (
        fit.df_resid and rss > _ROUNDING * (fit.rss + residuals @ residuals) and rss > _ROUNDING**2 * fit.total_squares
    ):
        cooks = float(residual**2 * leverage / (fit.rank * rss / fit.df_resid * (1 - leverage) ** 2))
    change = fit.r_inverse @ step
    return Consequences(fit.coefficients + change, fit.estimates + change, leverage, cooks)
