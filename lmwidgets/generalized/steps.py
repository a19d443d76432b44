"""One step of Newton's method: quickly from cross-products, or safely from a QR decomposition."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.linalg import lapack

from lmwidgets.arrays import NARROW, Floats
from lmwidgets.fit.compress import WORKING_RESPONSE, compress_regression, dense_width, reweighted
from lmwidgets.fit.design import Design, cross
from lmwidgets.fit.linear import Linear
from lmwidgets.fit.sample import Rows
from lmwidgets.fit.solve import Decomposition, solve
from lmwidgets.generalized.problem import Derivatives, Problem
from lmwidgets.memo import Memo
from lmwidgets.parallel import in_shares
from lmwidgets.work import checkpoint

_CHUNK_ELEMENTS = 3 * 2**15  # 768 kB, so that the matrix and its weighted copy stay in the processor's cache
_KEPT_ELEMENTS = 2**21  # a model matrix up to 16 MB is built once for all of the steps
_LEAST_PIVOT = 1e-5  # of the scaled Cholesky factor. Cross-products square it, which leaves a step six digits.
_ROUNDING = 1e-14


class Step(NamedTuple):
    deviance: float  # where it starts; not finite if the coefficients give no valid mean
    change: Floats
    decrement: float  # the fall in deviance that it promises
    noise: float  # a decrement that rounding alone could give


Stepper = Callable[[Floats | None], Step]  # from some coefficients, or from the data alone

NO_STEP = Step(math.inf, np.zeros(0), math.inf, 0.0)


class IllConditioned(Exception):
    """Cross-products cannot resolve these columns."""


def rounding_noise(coefficients: Floats, norms: Floats, deviance: float) -> float:
    return (_ROUNDING * float(np.abs(coefficients) @ norms + norms.min(initial=0))) ** 2 + _ROUNDING**2 * abs(deviance)


class CrossProducts(Memo):
    """Newton's method corrects its own errors, so its steps need not be accurate. It reads every `stride`th row."""

    def __init__(self, problem: Problem, stride: int = 1) -> None:
        self.problem, self.stride = problem, stride
        design = problem.design
        self._span = max(_CHUNK_ELEMENTS // design.width, 1024) * stride
        self._starts = range(0, design.sample.n, self._span)
        self._is_kept = design.sample.n // stride * design.width <= _KEPT_ELEMENTS
        self._kept: dict[int, tuple[Rows, Floats]] = {}
        self._centres = np.zeros(design.width)
        rows, first = self._chunk(0)
        if design.intercept and 0 in problem.columns[:1]:
            # Columns far from zero are centred, so that their origin costs no digits.
            some = first[1:, :256]
            is_far = np.abs(some[:, 0]) > 2 * np.ptp(some, axis=1)
            self._centres[1:] = np.where(is_far, some[:, 0], 0.0)
            self._centre(first)
        self._kept[0] = rows, first

    def _chunk(self, start: int, buffer: Floats | None = None) -> tuple[Rows, Floats]:
        if start in self._kept:
            return self._kept[start]
        design = self.problem.design
        rows = design.sample.rows(slice(start, start + self._span, self.stride))
        matrix = np.empty((design.width, rows.count)) if buffer is None or self._is_kept else buffer[:, : rows.count]
        _fill(matrix, design, rows)
        self._centre(matrix)
        if self._is_kept:
            self._kept[start] = rows, matrix
        return rows, matrix

    def _scratch(self, share: int) -> tuple[Floats, Floats]:
        """Room for a chunk and its weighted copy, kept between steps: fresh memory costs more than the sums do."""
        width, rows = self._kept[0][1].shape
        return self.once(share, lambda: (np.empty((width, rows)), np.empty((width + 1, rows))))

    def _centre(self, matrix: Floats) -> None:
        for line in self._centres.nonzero()[0]:
            matrix[line] -= self._centres[line]

    def __call__(self, coefficients: Floats | None) -> Step:
        problem, centres, width = self.problem, self._centres, self.problem.design.width
        centred = np.zeros(width) if coefficients is None else coefficients.copy()
        centred[0] += centres @ centred

        def sums(starts: range) -> tuple[float, Floats]:
            deviance, products = 0.0, np.zeros((width + 1, width))
            buffer, weighted = self._scratch(starts.start)
            for start in starts:
                checkpoint()
                rows, matrix = self._chunk(start, buffer)
                if coefficients is None:
                    here = problem.from_the_data(rows)
                else:
                    here = problem.derivatives(rows, problem.shifted(rows, np.einsum("i,ij", centred, matrix)))
                np.multiply(matrix, here.weights, out=weighted[:-1, : rows.count])
                weighted[-1, : rows.count] = here.scores
                products += _products(weighted[:, : rows.count], matrix)
                deviance += here.deviance
            return deviance, products

        shares = in_shares(sums, self._starts, len(self._starts) // 4 if width <= NARROW else 1)
        deviance, products = sum(share[0] for share in shares), np.add.reduce([share[1] for share in shares])
        if not (math.isfinite(deviance) and np.isfinite(products).all()):
            return NO_STEP
        return self._solve(deviance, products, centred if coefficients is None else coefficients)

    def _solve(self, deviance: float, products: Floats, coefficients: Floats) -> Step:
        free = self.problem.columns
        norms, scores = np.sqrt(products.diagonal()), products[-1, free]
        upper, failed = lapack.dpotrf(products[free][:, free])
        if failed or not (upper.diagonal() > _LEAST_PIVOT * norms[free]).all():
            raise IllConditioned
        change = np.zeros(len(norms))
        change[free] = lapack.dpotrs(upper, scores)[0]
        decrement = float(scores @ change[free])
        change[0] -= self._centres @ change
        noise = rounding_noise(coefficients, norms + np.abs(self._centres) * norms[0], deviance)
        return Step(deviance, change, decrement, noise)


def _products(left: Floats, right: Floats) -> Floats:
    """`left @ right.T`, in pieces that OpenBLAS does on one core, unless the matrices are wide enough for more."""
    step = 200_000 // (len(left) * len(right))
    if step < 256 or step >= right.shape[1]:
        return left @ right.T
    whole = right.shape[1] // step * step
    lefts, rights = (each[:, :whole].reshape(len(each), -1, step).swapaxes(0, 1) for each in (left, right))
    return (lefts @ rights.swapaxes(1, 2)).sum(axis=0) + left[:, whole:] @ right[:, whole:].T


def _fill(matrix: Floats, design: Design, rows: Rows) -> None:
    """The model matrix of rows in the sample, which have no gaps, written in place."""
    matrix[: design.intercept] = 1
    for block in design.terms:
        if len(block.parts) == 1 and (factor := block.parts[0].factor):
            coded = block.parts[0].matrix[factor.level_of[:-1]].T
            coded.take(rows.codes(factor.variable), axis=1, out=matrix[block.span], mode="clip")
        else:
            matrix[block.span] = cross([design.part_values(part, rows, {}) for part in block.parts])


def decompose(design: Design, weights: Callable[[Rows], Floats] = lambda rows: np.ones(rows.count)) -> Decomposition:
    matrix = reweighted(design, weights)
    return solve(np.column_stack([matrix, np.zeros(len(matrix))]), design.precision)


def suits_cross_products(design: Design) -> bool:
    """A compression absorbs factors with many levels, where cross-products need a column for each."""
    if design.width <= NARROW or design.sample.n * design.width <= _CHUNK_ELEMENTS:
        return True
    return design.width < 3 * dense_width(design)


def regression_step(problem: Problem, coefficients: Floats, derivatives: Callable[[Rows], Derivatives]) -> Step:
    """The weighted regression of the working residuals. Aliased columns keep their coefficients."""
    design, deviances = problem.design, []

    def weighted_residuals(rows: Rows) -> tuple[Floats, Floats]:
        deviance, scores, weights = derivatives(rows)
        deviances.append(deviance)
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
