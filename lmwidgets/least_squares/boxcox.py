"""The Box-Cox profile: which power of the response the model's predictors fit best."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy import special

from lmwidgets.arrays import Floats
from lmwidgets.errors import ModelError
from lmwidgets.fit.linear import Linear
from lmwidgets.fit.sample import Rows
from lmwidgets.least_squares.fit import LeastSquares
from lmwidgets.spec.terms import Variable, plain
from lmwidgets.stats.inference import check_level
from lmwidgets.stats.influence import require_residuals
from lmwidgets.stats.noted import noted
from lmwidgets.wording import interval, short

_FAMILIAR = (1.0, 0.0, 0.5, -1.0, 2.0, 1 / 3, -0.5, -2.0)  # Tukey's ladder, the easiest to interpret first
_MOST_NODES = 400  # each batch of them is a pass over the rows
_TOLERANCE = 0.002  # in log-likelihood at the peak, a thousandth of the 95% cutoff; more further down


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
        note = (
            f"The best power is {short(self.best, 3)} ({interval(self.low, self.high, 3)}), and the familiar one "
            f"to try is {short(self.suggestion, 2)}; 0 stands for the log."
        )
        return noted(table, [note], best=self.best, conf_low=self.low, conf_high=self.high, suggestion=self.suggestion)


def box_cox(fit: LeastSquares, level: float = 0.95) -> BoxCox:
    """For a response that is a function of one column, the profile is that of the column itself."""
    cutoff = -float(special.chdtri(1, 1 - check_level(level))) / 2
    require_residuals(fit)
    if fit.formula.offsets:
        raise ModelError("Box-Cox cannot be used with an offset, which is in the units that a power would change.")
    variable = plain(fit.response.columns[0]) if len(fit.response.columns) == 1 else fit.response
    least = min(float(rows.values(variable).min()) for rows in fit.sample.chunks())
    if least <= 0:
        raise ModelError(
            f"Box-Cox needs positive values, but {variable.label} goes down to {short(least)}. Try log(x + c)."
        )
    if not fit.formula.intercept and _rss(fit, lambda rows: np.ones((1, rows.count)), relative=True)[0] > 1e-12:
        raise ModelError("Box-Cox needs an intercept: without one, the best power depends on the response's units.")
    centre = sum(np.log(rows.values(variable)).sum() for rows in fit.sample.chunks()) / fit.n

    def log_lik_at(powers: Floats) -> Floats:
        def transformed(rows: Rows) -> Floats:
            """Scaled by the geometric mean, so that the likelihoods can be compared."""
            logs = np.log(rows.values(variable)) - centre
            values = np.expm1(np.minimum(powers[:, None] * logs, 300)) / np.where(powers == 0, 1, powers)[:, None]
            values[powers == 0] = logs
            return values

        return -fit.n / 2 * np.log(_rss(fit, transformed))

    curve = _traced(log_lik_at)
    powers = np.linspace(-2, 2, 4001).round(3)
    dense = np.union1d(powers, np.linspace(curve.x[:-1], curve.x[1:], 257))
    heights = curve(dense)
    best, top = float(dense[heights.argmax()]), heights.max()
    low, high = dense[heights - top >= cutoff][[0, -1]].tolist()
    if high - low < 0.05:
        powers = np.union1d(powers, [low, best, high])
    plausible = [power for power in _FAMILIAR if low <= power <= high]
    suggestion = plausible[0] if plausible else min(_FAMILIAR, key=lambda power: abs(power - best))
    return BoxCox(variable, powers, curve(powers) - top, best, low, high, cutoff, suggestion)


def _traced(log_lik_at: Callable[[Floats], Floats]) -> Any:
    """A spline through the profile. A step is halved until its middle is as foreseen, so no peak is too sharp."""
    from scipy.interpolate import CubicSpline

    nodes, middles, step = np.linspace(-2, 2, 9), np.linspace(-1.75, 1.75, 8), 0.25
    heights = log_lik_at(nodes)
    curve = CubicSpline(nodes, heights)
    while len(middles) and len(nodes) < _MOST_NODES and step > 1e-12:
        new_heights = log_lik_at(middles)
        nodes, heights = np.append(nodes, middles), np.append(heights, new_heights)
        missed = middles[np.abs(new_heights - curve(middles)) > _TOLERANCE * (1 + heights.max() - new_heights)]
        curve, step = CubicSpline(np.sort(nodes), heights[nodes.argsort()]), step / 2
        middles = np.concatenate([missed - step, missed + step])
    return curve


def _rss(fit: LeastSquares, responses: Callable[[Rows], Floats], relative: bool = False) -> Floats:
    """The residual sum of squares of each of some responses on the model's predictors."""

    def weighted(values: Floats, rows: Rows) -> Floats:
        return values if rows.weights is None else values * rows.weights

    effects: Any = 0.0
    totals: Any = 0.0
    basis, size = fit.orthonormal, min(fit.orthonormal.chunk, 4096)
    for rows in fit.sample.chunks(size):
        values = responses(rows)
        effects += weighted(values, rows) @ basis.unrotated(rows)
        totals += np.einsum("ij,ij->i", weighted(values, rows), values)
    effects = basis.rotated(effects)
    rss = totals - np.einsum("ij,ij->i", effects, effects)
    if (rss < 1e-5 * totals).any():  # the subtraction has lost too many digits
        rss, fitted = 1e-22 * totals, Linear(fit.design, fit.r_inverse @ effects.T)
        for rows in fit.sample.chunks(size):
            residuals = responses(rows) - fitted(rows)
            rss += np.einsum("ij,ij->i", weighted(residuals, rows), residuals)
    return rss / totals if relative else rss
