"""The log of the mean."""

from __future__ import annotations

import numpy as np

from lmwidgets.arrays import Floats
from lmwidgets.generalized.links.base import GlmLink


class Log(GlmLink):
    name = in_r = "log"
    in_statsmodels = "Log"
    gives_ratios = True

    def forward(self, values: Floats) -> Floats:
        with np.errstate(divide="ignore", invalid="ignore"):
            return np.log(values)

    def inverse(self, linear: Floats) -> Floats:
        with np.errstate(over="ignore"):
            return np.exp(linear)

    def inverse_slope(self, linear: Floats) -> Floats:
        return self.inverse(linear)

    def bounded(self, linear: Floats) -> Floats:
        return np.maximum(linear, -340)

    def bend(self, linear: Floats) -> float:
        return 1.0


LOG = Log()
