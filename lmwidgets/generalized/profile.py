"""Profile-likelihood intervals, as R's confint gives them: at the model's dispersion and θ, with normal quantiles."""

from __future__ import annotations

import math
from dataclasses import replace
from functools import cache

import numpy as np
from scipy import special

from lmwidgets.arrays import Floats
from lmwidgets.errors import ModelError
from lmwidgets.generalized import penalised
from lmwidgets.generalized.fit import Generalized
from lmwidgets.generalized.newton import NoConvergence, level_start, maximise
from lmwidgets.stats.inference import check_level
from lmwidgets.work import checkpoint

_MOST_DOUBLINGS = 30
_FAR = 1e3  # in standard errors: stands for a value at which the model has no likelihood


def profile_intervals(fit: Generalized, level: float) -> tuple[Floats, Floats]:
    if fit.is_robust:
        raise ModelError(f"A profile interval rests on the likelihood, so it cannot use {fit.spec.cov} errors.")
    critical = float(-special.ndtri((1 - check_level(level)) / 2))
    low, high = np.full((2, fit.design.width), np.nan)
    if not fit.is_exact:
        least = penalised.of_own_model(fit) if fit.spec.firth else fit.deviance
        for done, column in enumerate(fit.decomposition.kept.tolist()):
            checkpoint(done / fit.rank)
            with np.errstate(all="ignore"):
                low[column], high[column] = _Profile(fit, column, least, critical).interval()
    return low, high


class _Profile:
    def __init__(self, fit: Generalized, column: int, least: float, critical: float) -> None:
        self.fit, self.column, self.least, self.critical = fit, column, least, critical
        self.problem = replace(fit.problem, columns=np.setdiff1d(fit.decomposition.kept, column))
        self.estimate = float(fit.estimates[column])
        self.excess = cache(self._excess)

    def interval(self) -> tuple[float, float]:
        fit = self.fit
        if math.isfinite(self.estimate):
            reach = self.critical * float(np.linalg.norm(fit.covariance_factor[self.column]))
            return self._crossing(self.estimate, -reach), self._crossing(self.estimate, reach)
        assert fit.separation
        sign = math.copysign(1, self.estimate)
        if fit.separation.could_go(np.eye(fit.design.width)[self.column], -sign):
            return -math.inf, math.inf
        values = fit.design.matrix(fit.sample.rows(fit.sample.probe))[self.column]
        unit = sign / (float(np.ptp(values) or np.abs(values).max()) or 1.0)
        end = self._crossing(0.0, unit if self.excess(0.0) > 0 else -unit)
        return min(end, self.estimate), max(end, self.estimate)

    def _crossing(self, start: float, step: float) -> float:
        """Where the excess changes sign, looking ever further from `start`; infinite if it never does."""
        from scipy.optimize import brentq  # slow to import, and seldom needed

        near = start
        for doublings in range(_MOST_DOUBLINGS):
            far = start + step * 2**doublings
            if (self.excess(far) > 0) != (self.excess(near) > 0):
                return float(brentq(self.excess, near, far, xtol=1e-6 * abs(step)))
            near = far
        return math.copysign(math.inf, step)

    def _excess(self, value: float) -> float:
        """The root of the likelihood ratio with the coefficient held at `value`, less the critical one."""
        if value == self.estimate:
            return -self.critical
        try:
            deviance = maximise(self.problem, self._start(value)).deviance
        except NoConvergence:
            return _FAR
        ratio = max(deviance - self.least, 0.0) / self.fit.covariance.scale**2
        return min(math.sqrt(ratio), _FAR) - self.critical if math.isfinite(deviance) else _FAR

    def _start(self, value: float) -> Floats:
        fit = self.fit
        if fit.separation:
            return level_start(self.problem, value * np.eye(fit.design.width)[self.column])
        along = fit.r_inverse @ fit.r_inverse[self.column]  # how the others follow, to first order
        return fit.coefficients + (value - self.estimate) * along / along[self.column]
