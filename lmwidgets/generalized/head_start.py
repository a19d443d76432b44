"""Where a fit to many rows starts: at a fit to every kth of them."""

from __future__ import annotations

import math
from contextlib import suppress

import numpy as np

from lmwidgets.arrays import Floats
from lmwidgets.generalized.cross_products import IllConditioned, chord_step, product_step, weighted_sums
from lmwidgets.generalized.model_matrix import ModelMatrix
from lmwidgets.generalized.problem import Problem
from lmwidgets.generalized.steps import Step

_THINNED_FROM = 16_000  # rows; with fewer, the sample's steps cost as much as they save
_MOST_THINNED_STEPS = 9  # more than a sample needs unless it is separated


def head_start(problem: Problem, matrix: ModelMatrix | None, previous: Floats | None) -> Floats | None:
    """A fit to every kth of many rows; or the `previous` coefficients, if those rows cannot tell the two apart."""
    design, columns = problem.design, len(problem.columns)
    wanted = max(2000, design.sample.n // 24, 60 * columns)
    stride = design.sample.n // wanted | 1  # odd, since data often alternate
    if design.sample.n < _THINNED_FROM or stride < 5 or wanted * columns**2 > 50 * 24 * design.sample.n:
        return None
    with np.errstate(all="ignore"), suppress(IllConditioned):
        thinned = ModelMatrix(problem, stride, matrix)
        step, here = product_step(thinned, problem, None), np.zeros(design.width)
        for _ in range(_MOST_THINNED_STEPS):
            if not math.isfinite(step.deviance):
                break
            here = here + step.change
            step = product_step(thinned, problem, here)
            # By chance alone, the sample's own fit beats that of all rows by a χ² with this mean.
            chance = columns * step.deviance / wanted
            if not step.decrement < chance / 2:
                continue
            if previous is not None and weighted_sums(thinned, problem, previous).deviance < step.deviance + 2 * chance:
                return previous
            return _corrected(matrix, problem, here + step.change, step, stride) if matrix else here + step.change
    return None


def _corrected(matrix: ModelMatrix, problem: Problem, here: Floats, thinned: Step, stride: int) -> Floats | None:
    """One step on the scores of all rows, with the information of every kth row. It gains as much as Newton's would."""
    assert thinned.information is not None
    change, decrement = chord_step(matrix, problem, here, thinned.information * math.sqrt(stride))
    # Far more than a χ² of the sample's error: the rows left out are unlike the sample, so its fit is no guide.
    is_plausible = decrement < 10 * len(problem.columns) * stride**2 * thinned.deviance / matrix.count
    return here + change if is_plausible else None
