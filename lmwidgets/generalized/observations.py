"""Each row's residuals and influence, as R has them for a glm."""

from __future__ import annotations

import numpy as np

from lmwidgets.arrays import Floats, divide
from lmwidgets.fit.sample import Rows
from lmwidgets.generalized.fit import Generalized
from lmwidgets.stats.influence import RowMeasures, cooks_from, standardized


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
            fit.diagnostic_residuals(rows),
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
