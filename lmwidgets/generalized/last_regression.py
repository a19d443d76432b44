"""The weighted regression in which a fit ends. It serves every coding of the model's factors."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np
from scipy.linalg import lapack

from lmwidgets.arrays import Floats
from lmwidgets.fit.compress import WORKING_RESPONSE, Compressed, compress_regression
from lmwidgets.fit.design import Design
from lmwidgets.fit.linear import Linear
from lmwidgets.fit.recoding import has_all_margins, recoding
from lmwidgets.fit.sample import Rows
from lmwidgets.fit.solve import sound_cholesky
from lmwidgets.generalized.cross_products import weighted_sums
from lmwidgets.generalized.families.base import Family
from lmwidgets.generalized.model_matrix import ModelMatrix
from lmwidgets.generalized.newton import Peak
from lmwidgets.generalized.problem import Problem
from lmwidgets.generalized.separation import COLLAPSED, Separation


@dataclass(frozen=True, eq=False)
class Triangle:
    """The R of one design's weighted columns and the working response."""

    design: Design
    values: Floats

    def columns(self, design: Design) -> Floats:
        if design is self.design:
            return self.values
        recoded = self.values.copy()
        recoded[:, :-1] = self.values[:, :-1] @ recoding(self.design, design)
        return recoded


@dataclass(frozen=True, eq=False)
class Optimum:
    family: Family  # with its θ
    regression: Triangle | Compressed
    deviance: float
    pearson: float
    has_collapsed_rows: bool  # with so little weight that they may be separated

    def columns(self, design: Design) -> Floats:
        """A short matrix with the weighted cross-products of the design's columns and the working response."""
        if isinstance(self.regression, Triangle):
            return self.regression.columns(design)
        return self.regression.columns(design, WORKING_RESPONSE)


def by_cross_products(problem: Problem, peak: Peak, matrix: ModelMatrix) -> Optimum | None:
    """In half the time of a compression; or None where only that is sure to be accurate, and to serve every coding."""
    if not has_all_margins(problem.design):
        return None
    sums = weighted_sums(matrix, problem, peak.coefficients, expected=True)
    if not sums.are_finite or sums.least_weight < COLLAPSED * peak.row_deviance:
        return None
    factor = sound_cholesky(sums.products[:-1, :-1])
    if factor is None:
        return None
    # The working response is the fit plus the working residuals, of which `step` lies along the columns.
    step, pearson = lapack.dtrtrs(factor, sums.products[-1, :-1], trans=1)[0], float(sums.products[-1, -1])
    upper = np.zeros_like(sums.products)
    upper[:-1, :-1], upper[:-1, -1] = factor, factor @ matrix.centred(peak.coefficients) + step
    upper[-1, -1] = math.sqrt(max(pearson - step @ step, 0.0))
    upper[0, :-1] += matrix.centres * upper[0, 0]
    return Optimum(problem.family, Triangle(problem.design, upper), max(sums.deviance, 0.0), pearson, False)


def by_compression(problem: Problem, peak: Peak, separation: Separation | None = None) -> Optimum:
    design, linear = problem.design, Linear(problem.design, peak.coefficients)
    gain = Linear(design, separation.direction) if separation else None
    deviances, pearsons, lightest = [], [], []

    def weighted_response(rows: Rows) -> tuple[Floats, Floats]:
        from_terms = linear(rows)[0]
        deviance, scores, weights = problem.derivatives(rows, problem.shifted(rows, from_terms), expected=True)
        residuals = scores / weights
        deviances.append(deviance)
        pearsons.append(np.einsum("i,i", scores, residuals))
        lightest.append(weights.min())
        if separation and gain:
            weights = separation.floored(weights, gain(rows)[0])
        # Firth's estimates do not make the plain scores zero.
        return weights, from_terms + residuals if problem.penalised is None else from_terms

    regression = compress_regression(design, weighted_response)
    has_collapsed_rows = bool(min(lightest) < COLLAPSED * peak.row_deviance)
    return Optimum(problem.family, regression, max(math.fsum(deviances), 0.0), math.fsum(pearsons), has_collapsed_rows)
