"""One step of Newton's method, and the safe way to take it: by a QR decomposition."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from lmwidgets.arrays import Floats
from lmwidgets.fit.compress import WORKING_RESPONSE, compress_regression, reweighted
from lmwidgets.fit.design import Design
from lmwidgets.fit.linear import Linear
from lmwidgets.fit.sample import Rows
from lmwidgets.fit.solve import Decomposition, solve
from lmwidgets.generalized.problem import Derivatives, Problem

_ROUNDING = 1e-14
# Of the largest weight. Under separation some vanish, and a step along what only those rows inform would be noise.
_LEAST_WEIGHT = 1e-14


class Step(NamedTuple):
    deviance: float  # where it starts; not finite if the coefficients give no valid mean
    change: Floats
    decrement: float  # the fall in deviance that it promises
    noise: float  # a decrement that rounding alone could give
    information: Floats | None = None  # its Cholesky factor, where the step came from cross-products


Stepper = Callable[[Floats | None], Step]  # from some coefficients, or from the data alone

NO_STEP = Step(math.inf, np.zeros(0), math.inf, 0.0)


def rounding_noise(coefficients: Floats, norms: Floats, deviance: float) -> float:
    size = np.abs(coefficients) @ norms
    return float(_ROUNDING**2 * (np.square(size) + abs(deviance)))


def decompose(design: Design, weights: Callable[[Rows], Floats] = lambda rows: np.ones(rows.count)) -> Decomposition:
    matrix = reweighted(design, weights)
    return solve(np.column_stack([matrix, np.zeros(len(matrix))]), design.precision)


def regression_step(problem: Problem, coefficients: Floats, derivatives: Callable[[Rows], Derivatives]) -> Step:
    """The weighted regression of the working residuals. Aliased columns keep their coefficients."""
    design, deviances = problem.design, []

    def weighted_residuals(rows: Rows) -> tuple[Floats, Floats]:
        deviance, scores, weights = derivatives(rows)
        deviances.append(deviance)
        if problem.family.is_discrete:
            weights = np.maximum(weights, _LEAST_WEIGHT * weights.max())
        return weights, scores / weights

    matrix = compress_regression(design, weighted_residuals).columns(design, WORKING_RESPONSE)
    if not (np.isfinite(deviances).all() and np.isfinite(matrix).all()):
        return NO_STEP
    solution = solve(matrix[:, [*problem.columns, -1]], design.precision[problem.columns])
    change, deviance = np.zeros(design.width), math.fsum(deviances)
    change[problem.columns] = solution.coefficients
    noise = rounding_noise(coefficients[problem.columns], solution.norms, deviance)
    return Step(deviance, change, float(solution.effects @ solution.effects), noise)


def qr_step(problem: Problem, coefficients: Floats | None) -> Step:
    if coefficients is None:
        return regression_step(problem, np.zeros(problem.design.width), problem.from_the_data)
    linear = Linear(problem.design, coefficients)
    return regression_step(
        problem, coefficients, lambda rows: problem.derivatives(rows, problem.shifted(rows, linear(rows)[0]))
    )
