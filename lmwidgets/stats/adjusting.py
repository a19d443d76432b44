"""The way from a plain scatter to an added-variable plot, one subtraction at a time."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from lmwidgets.arrays import Floats
from lmwidgets.errors import ModelError
from lmwidgets.fit.fit import Fit
from lmwidgets.fit.linear import Linear
from lmwidgets.fit.sample import Rows
from lmwidgets.stats.partial import AddedVariables


class Coordinate(NamedTuple):
    mean: float  # under the weights
    low: float
    high: float


class Stage(NamedTuple):
    """The points' extent, and the line through them."""

    x: Coordinate
    y: Coordinate
    intercept: float
    slope: float


def column_values(fit: Fit, column: int) -> Linear:
    """One column of the model matrix."""
    weights = np.zeros(fit.design.width)
    weights[column] = 1
    return Linear(fit.design, weights)


class Adjustment:
    """x and y as they are, and what is left of each after the other columns.

    y is less any offset; after a link it is the working response. The first two lines are those of least squares on
    their points, under the working weights. The last has the coefficient as its slope.
    """

    def __init__(self, fit: Fit, column: int) -> None:
        name = fit.design.names[column]
        if column < fit.design.intercept_columns or fit.rank < 2:
            raise ModelError("Adjusting needs a slope, and another column to take out of it. Add a predictor.")
        if np.isnan(fit.estimates[column]):
            raise ModelError(f"{name} is aliased: nothing is left of it after the other columns.")
        if fit.has_infinite_estimates:
            raise ModelError("Some coefficients have no finite estimate, so their share cannot be taken out.")
        self.fit, self.column = fit, column
        self._values, self._added = column_values(fit, column), AddedVariables(fit, [column])
        self.alone, self.out_of_y, self.out_of_both = self._stages()

    def x(self, rows: Rows) -> Floats:
        return self._values(rows)[0]

    def y(self, rows: Rows) -> Floats:
        return self.fit.linear_predictor(rows) - self.fit.offset(rows) + self.fit.residuals(rows)

    def x_left(self, rows: Rows) -> Floats:
        return self._added.at(0, rows)[0]

    def y_left(self, rows: Rows) -> Floats:
        return self._added.at(0, rows)[1]

    def _all_four(self, rows: Rows) -> Floats:
        return np.array([self.x(rows), self.y(rows), *self._added.at(0, rows)])

    def _stages(self) -> tuple[Stage, Stage, Stage]:
        """One pass. Sums are about the first row, which loses no digits to a far origin."""
        fit = self.fit
        origin = self._all_four(fit.sample.rows(slice(1)))[:, 0]
        total_weight, sums, products = 0.0, np.zeros(4), np.zeros(4)
        low, high = origin, origin
        for rows in fit.sample.chunks():
            values, weights = self._all_four(rows), fit.working_weights(rows)
            low, high = np.minimum(low, values.min(axis=1)), np.maximum(high, values.max(axis=1))
            values -= origin[:, None]
            weighted = values if weights is None else values * weights
            total_weight += rows.count if weights is None else float(weights.sum())
            sums += weighted.sum(axis=1)
            products += np.einsum("ij,j->i", weighted, values[0])
        with_x = products - sums * sums[0] / total_weight
        if not with_x[0] > 0:
            raise ModelError(f"{fit.design.names[self.column]} is constant, so it has no slope alone.")
        x, y, x_left, y_left = map(Coordinate, (origin + sums / total_weight).tolist(), low.tolist(), high.tolist())
        alone, halfway = float(with_x[1] / with_x[0]), float(with_x[3] / with_x[0])
        return (
            Stage(x, y, y.mean - alone * x.mean, alone),
            Stage(x, y_left, y_left.mean - halfway * x.mean, halfway),
            Stage(x_left, y_left, 0.0, float(fit.coefficients[self.column])),
        )
