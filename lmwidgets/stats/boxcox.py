"""The Box-Cox profile: which power of the response the model's predictors fit best."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import special

from lmwidgets.arrays import Floats
from lmwidgets.errors import ModelError
from lmwidgets.fit.fit import Fit
from lmwidgets.fit.sample import Rows
from lmwidgets.spec.terms import Variable, plain
from lmwidgets.stats.checks import require_residuals
from lmwidgets.stats.inference import check_level
from lmwidgets.wording import short

_FAMILIAR = (1.0, 0.0, 0.5, -1.0, 2.0, -0.5, -2.0)


@dataclass(frozen=True)
class BoxCox:
    """`suggestion` is the most familiar power inside the interval, or the nearest to it. 0 stands for the log."""

    variable: Variable
    powers: Floats
    log_lik: Floats
    best: float
    low: float
    high: float
    cutoff: float
    suggestion: float

    def table(self) -> pd.DataFrame:
        table = pd.DataFrame({"log_lik": self.log_lik}, index=pd.Index(self.powers, name="power"))
        table.attrs = {"best": self.best, "conf_low": self.low, "conf_high": self.high, "suggestion": self.suggestion}
        return table


def box_cox(fit: Fit, level: float = 0.95) -> BoxCox:
    """For a response that is a function of one column, the profile is that of the column itself."""
    from scipy.interpolate import CubicSpline

    require_residuals(fit)
    variable = plain(fit.response.columns[0]) if len(fit.response.columns) == 1 else fit.response
    least = min(float(rows.values(variable).min()) for rows in fit.sample.chunks())
    if least <= 0:
        raise ModelError(f"Box-Cox needs positive values, but {variable.label} goes down to {short(least)}.")
    centre = sum(np.log(rows.values(variable)).sum() for rows in fit.sample.chunks()) / fit.n
    coarse = np.linspace(-2, 2, 17)
    rss = _rss(fit, variable, centre, coarse)
    fine = coarse[rss.argmin()] + np.array([-3, -2, -1, 1, 2, 3]) / 16
    fine = fine[np.abs(fine) < 2]
    order = np.argsort(np.concatenate([coarse, fine]))
    nodes, rss = np.concatenate([coarse, fine])[order], np.concatenate([rss, _rss(fit, variable, centre, fine)])[order]
    # The sum of squares is smooth even where the likelihood has a sharp peak. Its steep growth is divided out first.
    growth = np.polynomial.Polynomial.fit(nodes, np.log(rss + rss.max() * 1e-6), 4)
    powers = np.linspace(-2, 2, 4001).round(3)
    smooth = np.maximum(
        CubicSpline(nodes, rss / np.exp(growth(nodes)))(powers) * np.exp(growth(powers)), rss.min() / 1e3
    )
    log_lik = -fit.n / 2 * np.log(smooth / smooth.min())
    cutoff = -float(special.chdtri(1, 1 - check_level(level))) / 2
    inside, best = powers[log_lik >= cutoff], float(powers[log_lik.argmax()])
    plausible = [power for power in _FAMILIAR if inside[0] <= power <= inside[-1]]
    suggestion = plausible[0] if plausible else min(_FAMILIAR, key=lambda power: abs(power - best))
    return BoxCox(variable, powers, log_lik, best, float(inside[0]), float(inside[-1]), cutoff, suggestion)


def _rss(fit: Fit, variable: Variable, centre: float, powers: Floats) -> Floats:
    """Of each power of the response, scaled by its geometric mean so that the likelihoods can be compared."""

    def transformed(rows: Rows) -> Floats:
        logs = np.log(rows.values(variable)) - centre
        values = np.expm1(np.minimum(powers[:, None] * logs, 300)) / np.where(powers == 0, 1, powers)[:, None]
        values[powers == 0] = logs
        if not fit.formula.intercept:  # nothing then absorbs the constant that the scaling moved
            values -= special.boxcox(np.exp(-centre), powers)[:, None]
        return values

    effects, totals = np.zeros((len(powers), fit.rank)), np.zeros(len(powers))
    for rows in fit.sample.chunks(min(fit.chunk, 4096)):
        values = transformed(rows)
        weighted = values if rows.weights is None else values * rows.weights
        effects += weighted @ fit.orthonormal(rows).T
        totals += np.einsum("ij,ij->i", weighted, values)
    return np.maximum(totals - np.einsum("ij,ij->i", effects, effects), 1e-14 * totals)
