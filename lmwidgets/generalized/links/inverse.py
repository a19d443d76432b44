"""The reciprocal of a positive mean."""

from __future__ import annotations

import numpy as np

from lmwidgets.arrays import Floats
from lmwidgets.generalized.links.base import GlmLink


class Inverse(GlmLink):
    name = in_r = "inverse"
    in_statsmodels = "InversePower"

    def forward(self, values: Floats) -> Floats:
        with np.errstate(divide="ignore"):
            return np.divide(1.0, values)

    def inverse(self, linear: Floats) -> Floats:
        """The mean grows without bound as the predictor falls to zero, so an interval that crosses zero has no end."""
        return self.forward(np.maximum(linear, 0.0))

    def inverse_slope(self, linear: Floats) -> Floats:
        return -np.square(self.inverse(linear))

    def bounded(self, linear: Floats) -> Floats:
        return np.where(linear > 0, linear, np.nan)

    def bend(self, linear: Floats) -> Floats:
        return -2 / linear


INVERSE = Inverse()
