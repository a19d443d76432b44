"""Steps of Newton's method from plain cross-products. The method corrects its own errors, so they need few digits."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np
from scipy.linalg import lapack

from lmwidgets.arrays import Floats
from lmwidgets.fit.sample import Rows
from lmwidgets.generalized.model_matrix import ModelMatrix
from lmwidgets.generalized.problem import Problem
from lmwidgets.generalized.steps import NO_STEP, Step, rounding_noise

_LEAST_PIVOT = 1e-5  # of the scaled Cholesky factor. Cross-products square it, which leaves a step six digits.


class IllConditioned(Exception):
    """Cross-products cannot resolve these columns."""


@dataclass
class Sums:
    """Over some rows, at some coefficients."""

    deviance: float
    products: Floats  # of the centred columns and then the working residuals, under the working weights
    least_weight: float

    def __add__(self, other: Sums) -> Sums:
        least_weight = min(self.least_weight, other.least_weight)
        return Sums(self.deviance + other.deviance, self.products + other.products, least_weight)

    @property
    def are_finite(self) -> bool:
        return math.isfinite(self.deviance + self.products.trace())


def weighted_sums(matrix: ModelMatrix, problem: Problem, coefficients: Floats | None, expected: bool = False) -> Sums:
    """With no coefficients, those of a first step from the data alone."""
    centred = None if coefficients is None else matrix.centred(coefficients)

    def of_chunk(rows: Rows, values: Floats, weighted: Floats) -> Sums:
        if centred is None:
            deviance, scores, weights = problem.from_the_data(rows)
        else:
            deviance, scores, weights = problem.derivatives(rows, problem.shifted(rows, centred @ values), expected)
        roots = np.sqrt(weights)
        np.multiply(values, roots, out=weighted[:-1])
        np.divide(scores, roots, out=weighted[-1])
        return Sums(deviance, weighted @ weighted.T, float(weights.min()))

    return matrix.total(of_chunk)


def product_step(matrix: ModelMatrix, problem: Problem, coefficients: Floats | None) -> Step:
    sums, free = weighted_sums(matrix, problem, coefficients), problem.columns
    if not sums.are_finite:
        return NO_STEP
    norms = np.sqrt(sums.products.diagonal()[:-1])
    information, failed = lapack.dpotrf(sums.products.take(free, axis=0).take(free, axis=1))
    if failed or not (information.diagonal() > _LEAST_PIVOT * norms[free]).all():
        raise IllConditioned
    change, decrement = _solved(matrix, problem, information, sums.products[-1])
    here = np.zeros(len(norms)) if coefficients is None else coefficients
    noise = rounding_noise(here, norms + np.abs(matrix.centres) * norms[0], sums.deviance)
    return Step(sums.deviance, change, decrement, noise, information)


def chord_step(
    matrix: ModelMatrix, problem: Problem, coefficients: Floats, information: Floats
) -> tuple[Floats, float]:
    """The change and the decrement, from an earlier step's `information`. Scores alone are a quarter of the work."""
    centred = matrix.centred(coefficients)

    def scores(rows: Rows, values: Floats, room: Floats) -> Floats:
        return values @ problem.scores(rows, problem.shifted(rows, centred @ values))

    return _solved(matrix, problem, information, matrix.total(scores))


def _solved(matrix: ModelMatrix, problem: Problem, information: Floats, scores: Floats) -> tuple[Floats, float]:
    change, width = np.zeros(problem.design.width), problem.design.width
    change[problem.columns] = lapack.dpotrs(information, scores[problem.columns])[0]
    return matrix.uncentred(change), float(scores[:width] @ change)
