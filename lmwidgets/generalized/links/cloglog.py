"""The complementary log-log, log(−log(1 − p)): the log of a cumulative hazard."""

from __future__ import annotations

import numpy as np

from lmwidgets.arrays import Floats
from lmwidgets.generalized.links.base import ProbabilityLink

_CERTAIN = 40  # beyond here the probability is 1 and its slope 0, in double precision


class ComplementaryLogLog(ProbabilityLink):
    name = in_r = "cloglog"
    in_statsmodels = "CLogLog"

    def forward(self, values: Floats) -> Floats:
        with np.errstate(divide="ignore"):
            return np.log(-np.log1p(-values))

    def inverse(self, linear: Floats) -> Floats:
        return -np.expm1(-np.exp(np.minimum(linear, _CERTAIN)))

    def inverse_slope(self, linear: Floats) -> Floats:
        linear = np.minimum(linear, _CERTAIN)
        return np.exp(linear - np.exp(linear))

    def bounded(self, linear: Floats) -> Floats:
        return linear.clip(-600, 6.4)

    def bend(self, linear: Floats) -> Floats:
        return -np.expm1(linear)

    def chances(self, linear: Floats) -> tuple[Floats, Floats]:
        exponent = -np.exp(linear)
        return -np.expm1(exponent), np.exp(exponent)


CLOGLOG = ComplementaryLogLog()
