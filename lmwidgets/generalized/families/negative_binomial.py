"""Counts with variance μ + μ² / θ."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import special

from lmwidgets.arrays import Floats
from lmwidgets.generalized.families.base import Moments, Tails
from lmwidgets.generalized.families.poisson import Poisson


@dataclass(frozen=True)
class NegativeBinomial(Poisson):
    """At an infinite θ it is the Poisson family."""

    theta: float = math.inf

    name = "negative_binomial"
    title = "negative binomial"
    canonical = None
    in_statsmodels = "NegativeBinomial"
    variance_words = "of μ + μ²/θ at the mean μ"
    other_parameters = 1
    looser = ()

    def variance(self, mean: Floats) -> Floats:
        return mean * (1 + mean / self.theta)

    def variance_slope(self, mean: Floats) -> Floats:
        return 1 + mean * (2 / self.theta)

    def deviances(self, values: Floats, moments: Moments, is_binary: bool = False) -> Floats:
        if math.isinf(self.theta):
            return super().deviances(values, moments)
        mean, _, gap = moments
        shifted, size = values + self.theta, np.abs(gap)
        # Each log is of a ratio above 1. A far row's mean can be astronomical, and the other way would lose all digits.
        own = np.log1p(size / np.minimum(np.maximum(values, 1), mean))
        with_theta = np.log1p(size / np.minimum(shifted, mean + self.theta))
        return 2 * np.sign(gap) * (values * own - shifted * with_theta)

    def log_mass(self, counts: Any, mean: Floats) -> Floats:
        if math.isinf(theta := self.theta):
            return super().log_mass(counts, mean)
        ways = -special.betaln(theta, counts + 1) - np.log(counts + theta)
        return ways + special.xlogy(counts, mean / (mean + theta)) - theta * np.log1p(mean / theta)

    def tails(self, values: Floats, mean: Floats, weights: Floats | None, dispersion: float) -> Tails:
        if math.isinf(theta := self.theta):
            return super().tails(values, mean, weights, dispersion)
        counts = np.rint(values)
        below = np.where(counts > 0, special.betainc(theta, np.maximum(counts, 1), theta / (mean + theta)), 0.0)
        above = special.betainc(counts + 1, theta, mean / (mean + theta))
        return Tails(below, np.exp(self.log_mass(counts, mean)), above)

    def draw(self, mean: Floats, weights: Floats | None, dispersion: float, random: np.random.Generator) -> Floats:
        rates = mean if math.isinf(self.theta) else random.gamma(self.theta, mean / self.theta)
        return super().draw(np.asarray(rates), weights, dispersion, random)
