"""Firth's (1993) logistic regression, which penalises the deviance by the log determinant of the information."""

from __future__ import annotations

import numpy as np

from lmwidgets.arrays import Floats
from lmwidgets.fit.compress import reweighted
from lmwidgets.fit.leverage import SquaredNorms
from lmwidgets.fit.linear import Linear
from lmwidgets.fit.sample import Rows
from lmwidgets.fit.solve import solve
from lmwidgets.generalized.problem import Derivatives, Problem
from lmwidgets.generalized.steps import NO_STEP, Step, qr_step, regression_step


def firth_step(problem: Problem, coefficients: Floats | None) -> Step:
    """Each row gains half its leverage in events and half in non-events (Heinze and Schemper, 2002).

    The step's deviance is the penalised one. `problem.penalised` must have no aliased column.
    """
    if coefficients is None:
        return qr_step(problem, None)
    design, penalised = problem.penalty_design or problem.design, problem.penalised
    assert penalised is not None
    from_terms = Linear(problem.design, coefficients)

    def linear(rows: Rows) -> Floats:
        return problem.shifted(rows, from_terms(rows)[0])

    matrix = reweighted(design, lambda rows: problem.derivatives(rows, linear(rows)).weights)
    information = solve(np.column_stack([matrix[:, penalised], np.zeros(len(matrix))]), np.zeros(len(penalised)))
    if information.rank < len(penalised):
        return NO_STEP
    inverse = np.zeros((design.width, information.rank))
    inverse[penalised] = information.inverse
    squared_norms = SquaredNorms(design, inverse, design.sample.n)

    def adjusted(rows: Rows) -> Derivatives:
        deviance, scores, weights = problem.derivatives(rows, linear(rows))
        leverage, moments = squared_norms(rows) * weights, problem.moments(rows, linear(rows))
        return Derivatives(deviance, scores + leverage * (0.5 - moments.mean), weights + leverage * moments.variance)

    step = regression_step(problem, coefficients, adjusted)
    return step._replace(deviance=step.deviance - 2 * float(np.log(np.abs(information.r.diagonal())).sum()))
