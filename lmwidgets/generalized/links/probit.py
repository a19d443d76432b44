"""The normal quantile of a probability."""

from __future__ import annotations

import math

import numpy as np
from scipy import special

from lmwidgets.arrays import Floats
from lmwidgets.generalized.links.base import ProbabilityLink


class Probit(ProbabilityLink):
    name = in_r = "probit"
    in_statsmodels = "Probit"

    def forward(self, values: Floats) -> Floats:
        return special.ndtri(values)

    def inverse(self, linear: Floats) -> Floats:
        return special.ndtr(linear)

    def inverse_slope(self, linear: Floats) -> Floats:
        return np.exp(-0.5 * np.square(linear)) / math.sqrt(2 * math.pi)

    def bounded(self, linear: Floats) -> Floats:
        return linear.clip(-35, 35)

    def bend(self, linear: Floats) -> Floats:
        return -linear

    def chances(self, linear: Floats) -> tuple[Floats, Floats]:
        tail = special.ndtr(-np.abs(linear))
        rest, is_likely = 1 - tail, linear > 0
        return np.where(is_likely, rest, tail), np.where(is_likely, tail, rest)


PROBIT = Probit()
