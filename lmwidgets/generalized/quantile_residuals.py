"""Randomised quantile residuals, which are the same every time."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
from scipy import special

from lmwidgets.arrays import Floats, Ints
from lmwidgets.fit.cases import CaseRows
from lmwidgets.fit.sample import Rows
from lmwidgets.generalized.overdispersion import dispersion_of_cases

if TYPE_CHECKING:
    from lmwidgets.generalized.fit import Generalized

_SMALLEST_TAIL = 1e-300


def quantile_residuals(fit: Generalized, rows: Rows) -> Floats:
    """Dunn and Smyth's (1996): standard normal if the model is right, even for 0 and 1.

    A row of a frequency table gets that of one of its cases.
    """
    if fit.is_exact:
        return np.zeros(rows.count)
    trials, dispersion = None, 1.0
    if not fit.has_single_trials:
        trials = fit.trials_or_weights(rows)
        dispersion = dispersion_of_cases(fit) if fit.family.estimates_dispersion else 1.0
    with np.errstate(all="ignore"):  # rows outside the model may hold anything
        tails = fit.family.tails(fit.observed(rows), fit.moments(rows).mean, trials, dispersion)
    share = _uniform(rows.serials if isinstance(rows, CaseRows) else rows.positions)
    below, above = tails.below + share * tails.at, tails.above + (1 - share) * tails.at
    size = special.ndtri(np.maximum(np.minimum(below, above), _SMALLEST_TAIL))
    return np.where(below < above, size, -size)


def _uniform(positions: Ints) -> Floats:
    """SplitMix64 of each row's position, so that a row draws the same number in every model and every sample."""
    bits = (positions.astype(np.uint64) + np.uint64(1)) * np.uint64(0x9E3779B97F4A7C15)
    for shift, multiplier in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
        bits = (bits ^ (bits >> np.uint64(shift))) * np.uint64(multiplier)
    return (((bits ^ (bits >> np.uint64(31))) >> np.uint64(12)) + 0.5) / 2**52
