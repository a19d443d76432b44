"""Any line for one column of a model, with the other columns left at their fit, and its sum of squares."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from lmwidgets.arrays import Floats
from lmwidgets.errors import ModelError
from lmwidgets.fit.sample import Rows
from lmwidgets.least_squares.fit import LeastSquares
from lmwidgets.stats.adjusting import column_values


@dataclass(frozen=True)
class TrialLine:
    """`height` is at the centre of x, which keeps its digits where x is far from zero."""

    height: float
    slope: float


class OneLine:
    """x is the column, and y the response less the offset and the other columns' share.

    The best line through these points has the model's own coefficient and residuals. With an intercept, that share is
    taken about its mean, and the centre is the mean of x; without one, lines go through the origin. A model with no
    column but the intercept has only flat lines.
    """

    def __init__(self, fit: LeastSquares, column: int | None) -> None:
        if column is not None and np.isnan(fit.estimates[column]):
            raise ModelError(f"{fit.design.names[column]} is aliased, so it has no slope to fit.")
        self.fit, self.column, self.has_intercept = fit, column, fit.formula.intercept
        r = fit.decomposition.r
        # R's first row holds the weighted means, and the rest of each column its spread about them.
        self._total_weight = float(r[0, 0] ** 2) if self.has_intercept else 0.0
        self.mean = float(fit.effects[0] / r[0, 0]) if self.has_intercept else 0.0
        self.centre = float(r[0, column] / r[0, 0]) if self.has_intercept and column is not None else 0.0
        self._spread = 0.0 if column is None else float((r[fit.design.intercept_columns :, column] ** 2).sum())
        self._values = None if column is None else column_values(fit, column)
        self.flat = TrialLine(self.mean, 0.0)
        self.best = TrialLine(self.mean, 0.0 if column is None else float(fit.coefficients[column]))

    def x(self, rows: Rows) -> Floats:
        return rows.positions.astype(np.float64) if self._values is None else self._values(rows)[0]

    def y(self, rows: Rows) -> Floats:
        return self.heights(self.best, self.x(rows)) + self.fit.residuals(rows)

    def heights(self, line: TrialLine, x: Floats) -> Floats:
        return line.height + line.slope * (x - self.centre)

    def intercept(self, line: TrialLine) -> float:
        return line.height - line.slope * self.centre

    def line(self, intercept: float | None, slope: float) -> TrialLine:
        """With no `intercept` given, the one that is best for this slope."""
        return TrialLine(self.mean if intercept is None else intercept + slope * self.centre, slope)

    def through(self, x: Floats, y: Floats) -> TrialLine:
        """Two points; or one, where the line is flat or goes through the origin."""
        if self.column is None:
            return TrialLine(float(y[0]), 0.0)
        if not self.has_intercept:
            return TrialLine(0.0, float(y[0] / x[0]))
        slope = float((y[1] - y[0]) / (x[1] - x[0]))
        return TrialLine(float(y[0] + slope * (self.centre - x[0])), slope)

    def sum_of_squares(self, line: TrialLine) -> float:
        """The residuals are orthogonal to 1 and x, so what a line adds to the least sum needs no rows."""
        lift, tilt = line.height - self.best.height, line.slope - self.best.slope
        return self.fit.rss + self._total_weight * lift * lift + self._spread * tilt * tilt
