"""The maximum of a model's likelihood, ending in a weighted regression that serves every coding of its factors."""

from __future__ import annotations

import math
from collections.abc import Hashable
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from lmwidgets.arrays import Floats
from lmwidgets.fit.compress import WORKING_RESPONSE, Compressed, compress_regression
from lmwidgets.fit.design import Design
from lmwidgets.fit.linear import Linear
from lmwidgets.fit.sample import Rows
from lmwidgets.fit.solve import Solution, check_sizes, solve
from lmwidgets.generalized.families.base import Family
from lmwidgets.generalized.newton import NoConvergence, Peak, head_start, maximise, tolerance
from lmwidgets.generalized.problem import Problem
from lmwidgets.generalized.separation import COLLAPSED, Separation, find_separation
from lmwidgets.generalized.steps import decompose, rounding_noise
from lmwidgets.generalized.theta import maximise_all

_SLACK = 100  # the last step is one of Fisher's scoring, whose size can differ from Newton's


@dataclass(frozen=True, eq=False)
class Optimum:
    family: Family  # with its θ
    regression: Compressed
    deviance: float
    pearson: float
    has_collapsed_rows: bool  # with so little weight that they may be separated


class Solved(NamedTuple):
    optimum: Optimum
    solution: Solution
    coefficients: Floats
    separation: Separation | None = None


def solve_problem(problem: Problem) -> Solved:
    """A new reference level or coding spans the same columns, so it is read from the last regression."""
    design, table = problem.design, problem.design.sample.table
    key = ("optimum", problem.key, _span_of(design))
    if optimum := table.recall(key):
        solution = _solution(design, optimum)
        return Solved(optimum, solution, solution.coefficients)
    with np.errstate(all="ignore"):
        solved = _optimise(problem)
    if solved.separation is None:
        table.remember(key, solved.optimum, solved.optimum.regression.values.nbytes)
        table.remember(_last_key(problem), dict(zip(design.names, solved.coefficients.tolist(), strict=True)))
    return solved


def _span_of(design: Design) -> Hashable:
    merged = frozenset((factor.variable, factor.settings.merged) for factor in design.factors.values())
    return tuple(block.term for block in design.blocks), merged


def _last_key(problem: Problem) -> Hashable:
    response = problem.response
    return "last coefficients", response.variable, response.event, problem.offset, problem.link.name


def _optimise(problem: Problem) -> Solved:
    design = problem.design
    if problem.penalised is not None:
        kept = decompose(design).kept
        problem = replace(problem, columns=kept, penalised=kept)
    last = design.sample.table.recall(_last_key(problem))
    previous = np.array([last.get(name, 0.0) for name in design.names]) if last else None
    problem, peak = maximise_all(problem, head_start(problem, previous), foresee=True)
    solved = _finish(problem, peak) or _finish(problem, maximise(problem, peak.coefficients))
    if solved is None:
        raise NoConvergence
    return solved


def _finish(problem: Problem, peak: Peak) -> Solved | None:
    """The last regression; or None if it shows that the peak was not reached."""
    optimum = _regress(problem, peak)
    solution = _solution(problem.design, optimum)
    step = solution.effects - solution.r @ peak.coefficients
    noise = rounding_noise(peak.coefficients, solution.norms, optimum.deviance)
    if not step @ step <= _SLACK * (tolerance(problem, peak.row_deviance) + noise):
        return None
    separation = find_separation(problem, peak) if optimum.has_collapsed_rows and problem.penalised is None else None
    if separation is None:
        # A column that only vanishing weights make aliased belongs to a mean that is on its way to zero.
        has_vanished = (
            optimum.has_collapsed_rows and len(solution.aliased) and solution.rank < decompose(problem.design).rank
        )
        return None if has_vanished else Solved(optimum, solution, solution.coefficients)
    optimum = _regress(problem, peak, separation)
    solution = _solution(problem.design, optimum)
    coefficients = np.zeros(problem.design.width)
    coefficients[solution.kept] = peak.coefficients[solution.kept]
    coefficients[solution.kept] += solution.dependencies @ peak.coefficients[solution.aliased]
    return Solved(optimum, solution, coefficients, separation)


def _regress(problem: Problem, peak: Peak, separation: Separation | None = None) -> Optimum:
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


def _solution(design: Design, optimum: Optimum) -> Solution:
    matrix = optimum.regression.columns(design, WORKING_RESPONSE)
    # Collapsed weights make columns small whatever their units.
    check_sizes(matrix, lambda: [] if optimum.has_collapsed_rows else design.names)
    return solve(matrix, design.precision)
