"""Positive amounts whose standard deviation is proportional to their mean."""

from __future__ import annotations

import math

import numpy as np
from scipy import special

from lmwidgets.arrays import Floats
from lmwidgets.generalized.families.base import Family, Moments, Tails
from lmwidgets.generalized.links.inverse import INVERSE
from lmwidgets.generalized.links.log import LOG
from lmwidgets.generalized.response import Response

_STIRLING_FROM = 1e5  # here its first correction is good to 1e-18, and the direct form has lost six digits


class Gamma(Family):
    name = title = "gamma"
    links = (LOG, INVERSE)
    in_r = in_statsmodels = "Gamma"
    variance_words = "proportional to the square of the mean"
    estimates_dispersion = True
    is_discrete = False
    other_parameters = 1

    def check(self, response: Response) -> None:
        if response.extent.low <= 0:
            advice = "The quasi-Poisson family allows zeros." if response.extent.low == 0 else ""
            response.refuse(lambda rows: response.values(rows) <= 0, "A gamma response must be positive", advice)

    def variance(self, mean: Floats) -> Floats:
        return np.square(mean)

    def variance_slope(self, mean: Floats) -> Floats:
        return 2 * mean

    def deviances(self, values: Floats, moments: Moments, is_binary: bool = False) -> Floats:
        ratio = values / moments.mean
        return 2 * (ratio - 1 - np.log(ratio))

    def log_likelihood(self, response: Response, deviance: float) -> float:
        """R takes the shape from the mean deviance, and counts a row of weight 2 twice."""
        if deviance <= 0:
            return math.inf
        weight = response.extent.weight
        shape = weight / deviance
        constant = shape * math.log(shape) - shape - math.lgamma(shape)
        if shape > _STIRLING_FROM:
            constant = math.log(shape / (2 * math.pi)) / 2 - 1 / (12 * shape)
        return weight * (constant - 0.5) - response.cached("sum of logs", lambda: response.total(np.log))

    def tails(self, values: Floats, mean: Floats, weights: Floats | None, dispersion: float) -> Tails:
        shape = (1.0 if weights is None else weights) / dispersion
        scaled = shape * values / mean
        return Tails(special.gammainc(shape, scaled), 0.0, special.gammaincc(shape, scaled))

    def draw(self, mean: Floats, weights: Floats | None, dispersion: float, random: np.random.Generator) -> Floats:
        shape = (1.0 if weights is None else weights) / dispersion
        return np.asarray(random.gamma(shape, mean / shape))
