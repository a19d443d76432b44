"""The penalised deviances that test a fit by Firth's method (Heinze and Schemper, 2002).

The smaller model is fitted with the larger one's penalty. Both then maximise one function, so the larger cannot do
worse, as it can by the plain deviance; and a test agrees with the profile interval.
"""

from __future__ import annotations

import math
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from lmwidgets.arrays import Floats, Ints
from lmwidgets.errors import ModelError
from lmwidgets.fit.design import Design
from lmwidgets.generalized.newton import NoConvergence, deviance_at, maximise
from lmwidgets.generalized.problem import Problem

if TYPE_CHECKING:
    from lmwidgets.generalized.fit import Generalized


def of_own_model(fit: Generalized) -> float:
    return fit.once(of_own_model, lambda: maximise(fit.problem, fit.coefficients).deviance)


def without(fit: Generalized, left_out: frozenset[int], outside_penalty: frozenset[int]) -> float:
    """With the columns `left_out` at zero. `outside_penalty` are those that the larger model of the pair lacks too."""
    if not left_out:
        return of_own_model(fit)
    columns, penalised = _independent_columns(fit, left_out), _independent_columns(fit, outside_penalty)
    return _least(replace(fit.problem, columns=columns, penalised=penalised))


def of_smaller_model(fit: Generalized, smaller: Generalized) -> float:
    """NaN if the fit's own frame does not give the smaller model."""
    try:
        design = smaller.design if smaller.sample is fit.sample else Design(fit.sample, smaller.spec)
        problem = replace(
            fit.problem,
            design=design,
            offset=smaller.formula.offset,
            columns=smaller.decomposition.kept,
            penalty_design=fit.design,
        )
        is_same = design.names == smaller.design.names and math.isclose(
            deviance_at(problem, smaller.coefficients), smaller.deviance, rel_tol=1e-6
        )
    except ModelError:
        return math.nan
    return _least(problem, smaller.coefficients) if is_same else math.nan


def _independent_columns(fit: Generalized, left_out: frozenset[int]) -> Ints:
    columns = np.delete(np.arange(fit.design.width), list(left_out))
    if not len(columns):
        return columns
    return columns[fit.decomposition.select(columns).kept]


def _least(problem: Problem, start: Floats | None = None) -> float:
    try:
        return maximise(problem, start).deviance
    except NoConvergence:
        return math.nan
