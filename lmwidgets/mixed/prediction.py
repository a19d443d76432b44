"""The errors of predictions for rows, in groups that the model knows or in new ones."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from scipy import sparse

from lmwidgets.arrays import Bools, Floats, invert_triangle
from lmwidgets.fit.predictors import Predictors
from lmwidgets.fit.sample import Rows
from lmwidgets.memo import memoized_property
from lmwidgets.mixed.elimination import Factorisation, Factors
from lmwidgets.mixed.likelihood import STEP

if TYPE_CHECKING:
    from lmwidgets.mixed.fit import Mixed

_KEPT_UP_TO = 500  # crossed effects; larger factorisations are too big to keep one for each step


class Variances:
    """Those of predictions at one setting of the covariance parameters, with σ² profiled."""

    def __init__(self, fit: Mixed, factors: Factors, products: Floats) -> None:
        self.fit, self.factors = fit, factors
        upper = np.linalg.cholesky(products).T
        self._inverse = invert_triangle(upper[:-1, :-1])
        self.residual = float(upper[-1, -1]) ** 2 / fit.likelihood.residual_df(fit.spec.reml)

    @memoized_property
    def factorisation(self) -> Factorisation:
        return Factorisation(self.fit.likelihood.problem, self.factors)

    @memoized_property
    def effects_of_columns(self) -> Floats:
        return self.factorisation.effects()

    def directions(self, rows: Rows, z: sparse.csr_array | None) -> Floats:
        """How each row's prediction depends on the fit's Q, once its groups' effects have taken their share."""
        pooled = rows.once((self.fit, "pooled Q"), lambda: self.fit.pooled.orthonormal(rows))
        return self._inverse.T @ (pooled if z is None else pooled - (z @ self.effects_of_columns[:, :-1]).T)

    def of_mean(self, rows: Rows, z: sparse.csr_array | None) -> Floats:
        """Henderson's (1975) prediction error variance, from both the fixed effects and the random ones in `z`."""
        directions = self.directions(rows, z)
        from_groups = 0.0 if z is None else self.factorisation.squared_norms(z.T)
        return self.residual * (np.einsum("ij,ij->j", directions, directions) + from_groups)

    def of_new_groups(self, rows: Rows, are_new: Sequence[Bools | bool]) -> Floats:
        """`are_new` is for each grouping, in the order of elimination."""
        total = np.zeros(rows.count)
        for grouping, factor, is_new in zip(self.fit.likelihood.problem.groupings, self.factors, are_new, strict=True):
            spread = factor.T @ grouping.standard(rows)
            total += np.where(is_new, np.einsum("ij,ij->j", spread, spread), 0.0)
        return self.residual * total


class RowErrors:
    """Of predictions that use the known groups' effects, or none. A new row also has those of its new groups."""

    def __init__(self, fit: Mixed, rows: Rows, uses_groups: bool, is_new_row: bool) -> None:
        self.fit, self.rows, self.is_new_row = fit, rows, is_new_row
        self._z = fit.random_columns(rows) if uses_groups else None
        self._are_new = [each.of(rows) < 0 if uses_groups else True for each in fit.likelihood.problem.groupings]

    def variance(self, at: Variances) -> Floats:
        rows, variance = self.rows, at.of_mean(self.rows, self._z)
        if not self.is_new_row:
            return variance
        noise = at.residual / (1.0 if rows.weights is None else rows.weights)
        return variance + at.of_new_groups(rows, self._are_new) + noise

    def df(self) -> Floats:
        """Satterthwaite's, for the whole variance."""
        above, below = np.split(np.log([self.variance(at) for at in self._steps()]), 2)
        return self.fit.satterthwaite.from_slopes((above - below) / (2 * STEP))

    def _steps(self) -> Iterator[Variances]:
        fit = self.fit
        steps = STEP * np.eye(fit.likelihood.size)
        each = (
            Variances(fit, fit.likelihood.factors(fit.optimum.parameters + step), products)
            for step, products in zip([*steps, *-steps], fit.optimum.products[1:], strict=True)
        )
        is_small = len(fit.factorisation.lower) <= _KEPT_UP_TO
        return iter(fit.once(RowErrors, lambda: list(each))) if is_small else each


def new_group_variance(fit: Mixed, settings: Mapping[str, Any]) -> Any:
    """Averaged over the data's values of whatever the random slopes need and `settings` leave open."""
    needed = {name for term in fit.formula.random for slope in term.slopes for v in slope for name in v.columns}
    given = {name: value for name, value in settings.items() if name in needed}
    if not given:
        return fit.random_variance
    predictors, points = Predictors.of(fit), np.broadcast(*given.values())
    sample, everywhere = fit.sample, [True] * len(fit.groupings)
    index = sample.rows(sample.probe).positions

    def at(values: Sequence[Any]) -> float:
        numbers, positions = {}, index
        for name, value in zip(given, values, strict=True):
            if factor := predictors.factors.get(name):
                positions = positions[factor.of(sample.rows_at(positions)) == value]
            else:
                numbers[name] = value
        if not len(positions):
            return math.nan
        return float(fit.variances.of_new_groups(sample.rows_at(positions).holding(numbers), everywhere).mean())

    known: dict[tuple[Any, ...], float] = {}
    variances = [known[point] if point in known else known.setdefault(point, at(point)) for point in points]
    return np.reshape(variances, points.shape)
