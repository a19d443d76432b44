"""Each row's residuals and influence, as R has them for a glm, and randomised quantile residuals."""

from __future__ import annotations

import numpy as np
from scipy import special

from lmwidgets.arrays import Floats, Ints, divide
from lmwidgets.fit.sample import Rows
from lmwidgets.generalized.fit import Generalized
from lmwidgets.stats.influence import RowMeasures, cooks_from, standardized

_SMALLEST_TAIL = 1e-300


def row_measures(fit: Generalized) -> RowMeasures:
    names = ("fitted", "residual", "pearson_residual", "quantile_residual", "std_residual", "student_residual")

    def values(rows: Rows) -> list[Floats]:
        leverage, deviance = fit.leverage(rows), fit.deviance_residuals(rows)
        fitted = np.where(fit.is_separated(rows), fit.observed(rows), fit.fitted(rows))
        spare = np.sqrt(np.maximum(1 - leverage, 0))
        return [
            fitted,
            deviance,
            fit.residuals(rows, "pearson"),
            quantile_residuals(fit, rows),
            divide(deviance, fit.covariance.scale * spare),
            _studentized(fit, rows),
            leverage,
            cooks_from(fit, leverage, standardized(fit, rows)),
        ]

    def pull(rows: Rows) -> Floats:
        return divide(fit.deviance_residuals(rows), _scale_without(fit, rows) * (1 - fit.leverage(rows)))

    return RowMeasures((*names, "leverage", "cooks_d"), values, pull)


def _scale_without(fit: Generalized, rows: Rows) -> Floats:
    """The root of the mean deviance of the other rows, to first order."""
    rest = fit.deviance - divide(fit.deviance_residuals(rows) ** 2, 1 - fit.leverage(rows))
    return np.sqrt(divide(np.where(rest > 0, rest, np.nan), max(fit.df_resid - 1, 0)))


def _studentized(fit: Generalized, rows: Rows) -> Floats:
    """Williams' (1987) approximation to the change in deviance from leaving a row out."""
    deviance, leverage = fit.deviance_residuals(rows), fit.leverage(rows)
    squares = deviance**2 + divide(leverage * fit.residuals(rows, "pearson") ** 2, 1 - leverage)
    residuals = np.sign(deviance) * np.sqrt(squares)
    return residuals / _scale_without(fit, rows) if fit.family.estimates_dispersion else residuals


def quantile_residuals(fit: Generalized, rows: Rows) -> Floats:
    """Dunn and Smyth's (1996): standard normal if the model is right, even for 0 and 1."""
    if fit.is_exact:
        return np.zeros(rows.count)
    is_one_trial = fit.family.has_events and fit.problem.is_binary and not fit.outcomes.is_weighted
    dispersion = fit.dispersion if fit.family.estimates_dispersion and not is_one_trial else 1.0
    with np.errstate(all="ignore"):  # rows outside the model may hold anything
        tails = fit.family.tails(fit.observed(rows), fit.moments(rows).mean, fit.trials_or_weights(rows), dispersion)
    share = _uniform(rows.positions)
    below, above = tails.below + share * tails.at, tails.above + (1 - share) * tails.at
    size = special.ndtri(np.maximum(np.minimum(below, above), _SMALLEST_TAIL))
    return np.where(below < above, size, -size)


def _uniform(positions: Ints) -> Floats:
    """SplitMix64 of each row's position, so that a row draws the same number in every model and every sample."""
    bits = (positions.astype(np.uint64) + np.uint64(1)) * np.uint64(0x9E3779B97F4A7C15)
    for shift, multiplier in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
        bits = (bits ^ (bits >> np.uint64(shift))) * np.uint64(multiplier)
    return (((bits ^ (bits >> np.uint64(31))) >> np.uint64(12)) + 0.5) / 2**52
