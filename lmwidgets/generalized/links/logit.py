"""The log of the odds."""

from __future__ import annotations

import numpy as np
from scipy import special

from lmwidgets.arrays import Floats
from lmwidgets.generalized.links.base import ProbabilityLink


class Logit(ProbabilityLink):
    name = in_r = "logit"
    in_statsmodels = "Logit"
    gives_ratios = True

    def forward(self, values: Floats) -> Floats:
        return special.logit(values)

    def inverse(self, linear: Floats) -> Floats:
        return special.expit(linear)

    def inverse_slope(self, linear: Floats) -> Floats:
        odds = np.exp(-np.abs(linear))
        return odds / (1 + odds) ** 2

    def bounded(self, linear: Floats) -> Floats:
        return linear.clip(-600, 600)

    def bend(self, linear: Floats) -> Floats:
        return -np.tanh(linear / 2)

    def chances(self, linear: Floats) -> tuple[Floats, Floats]:
        odds = np.exp(linear)
        against = 1 / (1 + odds)
        return odds * against, against


LOGIT = Logit()
