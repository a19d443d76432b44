"""Whether counts vary more than their family allows.

Pearson's χ² is far from χ² where some expected counts are small, as they usually are with an exposure. This is a score
test instead, like Dean and Lawless's (1989) and Farrington's (1996). A row's excess is the sum of the products of the
residuals of its different trials, which for a Poisson count is (y − μ)² − y. The family gives that a mean of zero and
no correlation with the coefficients, and its variance and skewness are known however small the count.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
from scipy import special

from lmwidgets.arrays import Floats
from lmwidgets.fit.sample import Rows
from lmwidgets.generalized.families import FAMILIES

if TYPE_CHECKING:
    from lmwidgets.generalized.fit import Generalized

# Errors that are a tenth too small are worth a warning, if chance would seldom give so much spread.
_NOTABLE_DISPERSION, _SELDOM = 1.2, 0.01
# A click must not wait for a million rows if the first few thousand leave no doubt.
_ROWS_AT_ONCE, _BEYOND_DOUBT = 4096, 1e-9


def is_overdispersed(fit: Generalized) -> bool:
    if not fit.can_be_overdispersed or not dispersion_of_cases(fit) > _NOTABLE_DISPERSION:
        return False
    return fit.once(_p_value, lambda: _p_value(fit)) < _SELDOM


def looser_families(fit: Generalized) -> list[str]:
    """Those that allow for it. A quasi family takes a frequency table's rows for its cases, so it is a last resort."""
    with_likelihoods = [name for name in fit.family.looser if FAMILIES[name].has_likelihood]
    return with_likelihoods if fit.cases and with_likelihoods else list(fit.family.looser)


def dispersion_of_cases(fit: Generalized) -> float:
    """Pearson's. That of a frequency table's rows, which is R's, grows with the frequencies."""
    return fit.dispersion * fit.df_resid / (fit.cases.n - fit.rank) if fit.cases and fit.df_resid else fit.dispersion


def _p_value(fit: Generalized) -> float:
    sums, p_value = np.zeros(3), 1.0
    for rows in fit.sample.chunks(_ROWS_AT_ONCE):
        sums += _excess_and_cumulants(fit, rows)
        p_value = _upper_tail(*sums)
        if p_value < _BEYOND_DOUBT:
            break
    return p_value


def _excess_and_cumulants(fit: Generalized, rows: Rows) -> Floats:
    """The rows' weighted excess, then its second and third cumulants."""
    moments = fit.moments(rows)
    gap, variance, slope = moments.gap, moments.variance, fit.family.variance_slope(moments.mean)
    of_one_trial = np.zeros(rows.count)  # a Poisson count is the limit of many trials, each with no variance
    if fit.family.has_events:
        trials = fit.trials_or_weights(rows)
        assert trials is not None
        of_one_trial, gap, variance = variance, trials * gap, trials * variance
    of_the_rest = np.maximum(variance - of_one_trial, 0)
    excess = np.where(of_the_rest > 0, gap**2 - slope * gap - variance, 0.0)
    second = 2 * variance * of_the_rest
    third = second * (4 * np.maximum(of_the_rest - of_one_trial, 0) + 2 * slope**2)
    # Large counts weigh as in Pearson's χ². Small ones weigh alike, so that no single rare event can decide.
    weights = 1 / (1 + variance)
    # The fit draws each mean towards its count, which takes the leverage from the row's degree of freedom.
    repeats, leverage = rows.weights if fit.cases else 1.0, fit.leverage(rows)
    assert repeats is not None
    free = np.maximum(repeats - leverage, 0)
    excess = repeats * excess + leverage * of_the_rest
    return np.array([weights @ excess, weights**2 @ (free * second), weights**3 @ (free * third)])


def _upper_tail(excess: float, second: float, third: float) -> float:
    """By the χ² that has the same first three cumulants (Pearson, 1959)."""
    if not second > 0:
        return 1.0
    if not third > 0:
        return float(special.ndtr(-excess / second**0.5))
    df = 8 * second**3 / third**2
    return float(special.chdtrc(df, max(df + excess * 4 * second / third, 0.0)))
