"""Newton's method with step halving."""

from __future__ import annotations

import math
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from lmwidgets.arrays import Floats
from lmwidgets.errors import ModelError
from lmwidgets.fit.compress import WORKING_RESPONSE, compress_regression
from lmwidgets.fit.linear import Linear
from lmwidgets.fit.solve import solve
from lmwidgets.generalized.cross_products import IllConditioned, chord_step, product_step
from lmwidgets.generalized.firth import firth_step
from lmwidgets.generalized.model_matrix import ModelMatrix, matrix_for
from lmwidgets.generalized.problem import Problem
from lmwidgets.generalized.steps import Step, Stepper, qr_step
from lmwidgets.work import checkpoint

# Under separation a step gains a factor of e, so it takes about 25. Firth's steps converge only linearly.
_MOST_STEPS, _MOST_FIRTH_STEPS = 200, 1000
_MOST_HALVINGS = 40
_TOLERANCE = 1e-14  # for the decrement over a row's deviance: about 1e-7 standard errors
_SEPARATED_TOLERANCE = 1e-10  # far below the deviance at which a row counts as separated
# A decrement below this share of the deviance leaves the information almost as it is: each further step that reuses
# it gains about three digits.
_CHORDS_FROM = 1e-4
_LEAST_SHARE = 1e-3  # of the deviance at the start, to measure by when the fit is perfect
_NEAR = 0.1  # a start whose step promises a larger share of the deviance is far off
_LEAST_GAIN = 4  # a chord step that shrinks the decrement by less is not taken
_FEW_ROWS = 16_000  # a pass over these costs little beside the rest of a fit


class Peak(NamedTuple):
    coefficients: Floats
    deviance: float  # with Firth's penalty, if there is one
    row_deviance: float  # that of a typical row, and never near zero: the unit of all tolerances
    negligible: float = 0.0  # the decrement at which the climb was to stop


class NoConvergence(ModelError):
    def __init__(self, message: str = "") -> None:
        super().__init__(
            message
            or "The fit did not converge, so it has no estimates. The link may not suit these data, as when a log "
            "link meets a group whose mean is negative. Try another link or family, or fewer terms."
        )


def _tolerance(problem: Problem, row_deviance: float, is_slow: bool) -> float:
    """For the decrement. Standard errors shrink with the rows, so many rows need no step to be as small a share of one.

    Where counts converge slowly, some rows are separated: all else has reached its limit, and the decrement is what
    those rows have left of their deviance. Pressing on would leave them weights that are only rounding.
    """
    share = _TOLERANCE
    if problem.penalised is not None:
        share = _TOLERANCE / 1000
    elif is_slow and problem.family.is_discrete:
        share = _SEPARATED_TOLERANCE
    return share * row_deviance * max(1, problem.design.sample.n / 1000)


def maximise(
    problem: Problem, start: Floats | None = None, matrix: ModelMatrix | None = None, *, foresee: bool = False
) -> Peak:
    """With `foresee`, stop as soon as the next step can be expected to be negligible; the caller then checks that.

    A caller that maximises several times on one design passes its `matrix`.
    """
    with np.errstate(all="ignore"):  # a step may overshoot into overflow, and is then halved
        if not len(problem.columns):
            return _without_freedom(problem, np.zeros(problem.design.width) if start is None else start)
        return _climb(problem, start, matrix or matrix_for(problem), foresee)


def _without_freedom(problem: Problem, coefficients: Floats) -> Peak:
    if problem.penalised is not None and len(problem.penalised):
        deviance = firth_step(replace(problem, columns=problem.penalised), coefficients).deviance
    else:
        deviance = deviance_at(problem, coefficients)
    return Peak(coefficients, deviance, abs(deviance) / problem.design.sample.n)


def deviance_at(problem: Problem, coefficients: Floats) -> float:
    linear, total = Linear(problem.design, coefficients), 0.0
    for rows in problem.design.sample.chunks():
        total += float(problem.deviances(rows, problem.moments(rows, problem.shifted(rows, linear(rows)[0]))).sum())
    return total


def _quickest(problem: Problem, matrix: ModelMatrix | None) -> Stepper:
    """Cross-products for as long as they serve, and then QR."""
    if problem.penalised is not None:
        return partial(firth_step, problem)

    def step(coefficients: Floats | None) -> Step:
        nonlocal matrix
        if matrix is not None:
            try:
                return product_step(matrix, problem, coefficients)
            except IllConditioned:
                matrix = None
        return qr_step(problem, coefficients)

    return step


def _climb(problem: Problem, start: Floats | None, matrix: ModelMatrix | None, foresee: bool) -> Peak:
    stepper = _quickest(problem, matrix)
    here, step = _first_valid(problem, stepper, start)
    n, at_start, before = problem.design.sample.n, abs(step.deviance), 0.0
    for _ in range(_MOST_STEPS if problem.penalised is None else _MOST_FIRTH_STEPS):
        checkpoint()
        size = _size(problem, abs(step.deviance), at_start)
        enough = _tolerance(problem, size / n, is_slow=0 < before < 10 * step.decrement) + step.noise
        # Under quadratic convergence, each decrement is a constant times the square of the one before.
        is_last = foresee and step.decrement < 1e-3 * before and step.decrement**3 < enough * before**2
        if step.decrement <= enough or is_last:
            return Peak(here + step.change, step.deviance - step.decrement, size / n, enough)
        before = step.decrement
        if matrix and step.information is not None and step.decrement < _CHORDS_FROM * size:
            goal = enough * _share_for_chords(n, foresee)
            there, left = _along_chords(matrix, problem, here + step.change, step.information, step.decrement, goal)
            if foresee and left <= max(goal, enough):
                return Peak(there, step.deviance - step.decrement, size / n, enough)
            step = step._replace(change=there - here)
        here, step = _downhill(stepper, here, step, size)
    raise NoConvergence


def _share_for_chords(rows: int, foresee: bool) -> float:
    """Of the tolerance. On few rows the last digits cost next to nothing; on many, the caller's check adds them."""
    if rows < _FEW_ROWS:
        return 1e-4
    return 20 if foresee else 1


def _along_chords(
    matrix: ModelMatrix, problem: Problem, here: Floats, information: Floats, before: float, enough: float
) -> tuple[Floats, float]:
    """Steps on one `information`, for as long as they gain; and the decrement that can be expected after them.

    `before` is the decrement of the step that led `here`. This is the chord method.
    """
    left = math.inf
    while left > enough:
        change, decrement = chord_step(matrix, problem, here, information)
        if not decrement * _LEAST_GAIN < before:
            break
        # Each shrinks the decrement as the last did. A Newton step shrinks it about four times as much.
        left = decrement * decrement / before * (4 if math.isinf(left) else 1)
        here, before = here + change, decrement
    return here, left


def _size(problem: Problem, deviance: float, at_start: float) -> float:
    """The deviance by which tolerances are measured.

    A perfect fit has none left, so a share of the start's stands in; but of no more than a constant's, since a wild
    start must not loosen them. A start may have none either, so counts give their own.
    """
    if deviance < _LEAST_SHARE * at_start:
        deviance = max(deviance, _LEAST_SHARE * min(at_start, np.nan_to_num(problem.deviance_about_the_mean())))
    extent = problem.response.extent
    events = min(extent.mean * extent.weight, problem.design.sample.n) if problem.family.is_discrete else 0.0
    return max(deviance, 1e-2 * events)


def _downhill(stepper: Stepper, here: Floats, step: Step, size: float) -> tuple[Floats, Step]:
    """The step, halved until the deviance does not rise by more than rounding. `size` is that of the deviance."""
    highest = step.deviance + 1e-11 * size + 2 * math.sqrt(step.noise * size)
    for halvings in range(_MOST_HALVINGS):
        there = here + step.change / 2**halvings
        if (following := stepper(there)).deviance <= highest:
            return there, following
    raise NoConvergence


def _first_valid(problem: Problem, stepper: Stepper, start: Floats | None) -> tuple[Floats, Step]:
    """The start and its step. A start that is far off gives way to one from the data, if that is better."""
    candidates, needs_another = [], True
    if start is not None:
        step = stepper(start)
        candidates.append((start, step))
        is_near = step.decrement < _NEAR * step.deviance + step.noise
        holds_values = np.delete(start, problem.columns).any()  # which a start from the data would set to zero
        needs_another = not (is_near or holds_values)
    if needs_another and math.isfinite((first := stepper(None)).deviance):
        candidates.append((first.change, stepper(first.change)))
    if valid := [(here, step) for here, step in candidates if math.isfinite(step.deviance)]:
        return min(valid, key=lambda candidate: candidate[1].deviance)
    # Under an inverse link, a regression can leave some rows with no mean. A constant leaves none.
    level = level_start(problem, start)
    if not math.isfinite((step := stepper(level)).deviance):
        other_links = ", or try another link" if len(problem.family.links) > 1 else ""
        raise NoConvergence(
            f"No coefficients were found that give every row a valid mean under the {problem.link.name} link. "
            f"Check the offset and the sizes of the columns{other_links}."
        )
    return level, step


def level_start(problem: Problem, start: Floats | None) -> Floats:
    """The free coefficients that come nearest to giving every row the overall mean, with the others as in `start`."""
    design, free = problem.design, problem.columns
    coefficients = np.zeros(design.width) if start is None else start.copy()
    coefficients[free] = 0
    held = Linear(design, coefficients)
    lowest = min(float(problem.shifted(rows, held(rows)[0]).min()) for rows in design.sample.chunks())
    ones = compress_regression(design, lambda rows: (np.ones(rows.count), np.ones(rows.count)))
    matrix = ones.columns(design, WORKING_RESPONSE)
    unit = solve(matrix[:, [*free, -1]], design.precision[free]).coefficients
    coefficients[free] = unit * (problem.link.forward(np.array(problem.response.extent.mean)) - lowest)
    return coefficients
