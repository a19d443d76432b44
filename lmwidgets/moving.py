"""Moves one row of any kind of model, each in its own way."""

from __future__ import annotations

import numpy as np

from lmwidgets.errors import ModelError
from lmwidgets.fit.fit import Fit
from lmwidgets.fit.sample import Rows
from lmwidgets.generalized import what_if as generalized
from lmwidgets.generalized.fit import Generalized
from lmwidgets.least_squares.fit import LeastSquares
from lmwidgets.least_squares.what_if import updated
from lmwidgets.stats.what_if import Consequences, Move, refitted


def consequences(fit: Fit, move: Move) -> Consequences:
    with np.errstate(all="ignore"):
        is_defined = np.isfinite(fit.linear_predictor(move.row(fit))[0] + move.response)
    if not is_defined:
        raise ModelError("The model's formula is not defined there.")
    if isinstance(fit, LeastSquares):
        return updated(fit, move)
    return generalized.refitted_outcomes(fit, move) if isinstance(fit, Generalized) else refitted(fit, move)


def nearest_outcome(fit: Fit, row: Rows, response: float) -> float:
    """The nearest response that the row could have had: 0 or 1, a whole count, or any number at all."""
    return generalized.nearest_outcome(fit, row, response) if isinstance(fit, Generalized) else response


def outcome_step(fit: Fit, row: Rows) -> float:
    """The gap between those responses, or 0 where there is none."""
    return generalized.outcome_step(fit, row) if isinstance(fit, Generalized) else 0.0
