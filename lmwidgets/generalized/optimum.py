"""The maximum of a model's likelihood: found, checked, and kept for other codings of its factors."""

from __future__ import annotations

from collections.abc import Hashable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from lmwidgets.arrays import Floats
from lmwidgets.fit.design import Design
from lmwidgets.fit.solve import Solution, check_sizes, solve
from lmwidgets.generalized.head_start import head_start
from lmwidgets.generalized.last_regression import Optimum, by_compression, by_cross_products
from lmwidgets.generalized.model_matrix import ModelMatrix, matrix_for
from lmwidgets.generalized.newton import NoConvergence, Peak, maximise
from lmwidgets.generalized.problem import Problem
from lmwidgets.generalized.separation import Separation, find_separation
from lmwidgets.generalized.steps import decompose, rounding_noise
from lmwidgets.generalized.theta import maximise_all

_SLACK = 100  # the last step is one of Fisher's scoring, whose size can differ from Newton's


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
    matrix = matrix_for(problem)
    problem, peak = maximise_all(problem, head_start(problem, matrix, previous), matrix, foresee=True)
    solved = _finish(problem, peak, matrix)
    if solved is None:  # it was foreseen too soon
        solved = _finish(problem, maximise(problem, peak.coefficients, matrix), matrix)
    if solved is None:
        raise NoConvergence
    return solved


def _finish(problem: Problem, peak: Peak, matrix: ModelMatrix | None) -> Solved | None:
    """The last regression; or None if it shows that the peak was not reached."""
    optimum = by_cross_products(problem, peak, matrix) if matrix else None
    if optimum is None:
        optimum = by_compression(problem, peak)
    solution = _solution(problem.design, optimum)
    step = solution.effects - solution.r @ peak.coefficients
    noise = rounding_noise(peak.coefficients, solution.norms, optimum.deviance)
    if not step @ step <= _SLACK * (peak.negligible + noise):
        return None
    separation = find_separation(problem, peak) if optimum.has_collapsed_rows and problem.penalised is None else None
    if separation is None:
        # A column that only vanishing weights make aliased belongs to a mean that is on its way to zero.
        has_vanished = (
            optimum.has_collapsed_rows and len(solution.aliased) and solution.rank < decompose(problem.design).rank
        )
        return None if has_vanished else Solved(optimum, solution, solution.coefficients)
    optimum = by_compression(problem, peak, separation)
    solution = _solution(problem.design, optimum)
    coefficients = np.zeros(problem.design.width)
    coefficients[solution.kept] = peak.coefficients[solution.kept]
    coefficients[solution.kept] += solution.dependencies @ peak.coefficients[solution.aliased]
    return Solved(optimum, solution, coefficients, separation)


def _solution(design: Design, optimum: Optimum) -> Solution:
    matrix = optimum.columns(design)
    # Collapsed weights make columns small whatever their units.
    check_sizes(matrix, lambda: [] if optimum.has_collapsed_rows else design.names)
    return solve(matrix, design.precision)
