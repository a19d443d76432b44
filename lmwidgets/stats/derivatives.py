"""The derivative of a formula's variable along one of its columns, in each row."""

from __future__ import annotations

import numpy as np

from lmwidgets.arrays import Floats
from lmwidgets.fit.sample import Rows
from lmwidgets.spec.terms import Variable

# In SDs of the column. The first is near the cube root of a double's precision, which suits a central difference. The
# others are for rows where the variable bends sharply, as a logarithm does near zero.
_STEPS = (1e-5, 1e-7, 1e-9, 1e-11)
_LEAST_STEP = 1e-13  # of the value itself, so that adding it still changes some digits
_AGREEMENT = 1e-3  # between the slopes on the two sides; the central one then errs by about the square of this
_JUMP = 1e5  # times the usual slope: no kink is so steep


def derivative(rows: Rows, variable: Variable, name: str) -> Floats:
    """With a row for each of the variable's columns. At a kink it is the mean of the two slopes; a jump is left out."""
    if variable.expr.op == "column":
        return np.ones((1, rows.count))
    x, values = rows.numbers(name), np.atleast_2d(rows.values(variable))
    sd = rows.sample.spread(name).sd or 1.0
    usual = np.ptp(values, axis=1, keepdims=True) / (np.ptp(x) or sd)
    slopes, is_settled = np.empty_like(values), np.zeros(rows.count, dtype=bool)
    for share in _STEPS:
        step = np.maximum(share * sd, _LEAST_STEP * np.abs(x))
        right, left = (
            (rows.holding({name: moved}).values(variable) - values) / (moved - x) for moved in (x + step, x - step)
        )
        central = (left + right) / 2
        slopes = np.where(is_settled, slopes, central)
        is_settled |= (np.abs(right - left) <= _AGREEMENT * (np.abs(central) + usual)).all(axis=0)
        if is_settled.all():
            return slopes
    is_jump = ~is_settled & (np.abs(slopes) > _JUMP * usual)
    return np.where(is_jump, np.where(np.abs(left) < np.abs(right), left, right), slopes)
