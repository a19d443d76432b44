"""Normal errors of constant variance. With the identity link this is least squares, which is a kind of its own."""

from __future__ import annotations

import math

import numpy as np
from scipy import special

from lmwidgets.arrays import Floats
from lmwidgets.errors import ModelError
from lmwidgets.generalized.families.base import Family, Moments, Tails
from lmwidgets.generalized.links.log import LOG
from lmwidgets.generalized.response import Response
from lmwidgets.wording import short


class Gaussian(Family):
    name = in_r = "gaussian"
    title = in_statsmodels = "Gaussian"
    links = (LOG,)
    variance_words = "that is constant"
    estimates_dispersion = True
    is_discrete = False
    other_parameters = 1

    def check(self, response: Response) -> None:
        if response.extent.mean <= 0:
            raise ModelError(
                f"A log link gives positive means, but the mean of '{response.label}' is {short(response.extent.mean)}."
            )

    def start(self, values: Floats, weights: Floats | None, mean: float) -> Floats:
        return super().start(np.maximum(values, 0), weights, mean)

    def variance(self, mean: Floats) -> float:
        return 1.0

    def variance_slope(self, mean: Floats) -> float:
        return 0.0

    def deviances(self, values: Floats, moments: Moments, is_binary: bool = False) -> Floats:
        return np.square(moments.gap)

    def log_likelihood(self, response: Response, deviance: float) -> float:
        def log_weights() -> float:
            each = (rows.weights for rows in response.sample.chunks())
            return sum(float(np.log(weights).sum()) for weights in each if weights is not None)

        if deviance <= 0:
            return math.inf
        n = response.sample.n
        return (response.cached("log weights", log_weights) - n * (math.log(2 * math.pi * deviance / n) + 1)) / 2

    def tails(self, values: Floats, mean: Floats, weights: Floats | None, dispersion: float) -> Tails:
        standard = (values - mean) / _spread(weights, dispersion)
        return Tails(special.ndtr(standard), 0.0, special.ndtr(-standard))

    def draw(self, mean: Floats, weights: Floats | None, dispersion: float, random: np.random.Generator) -> Floats:
        return np.asarray(random.normal(mean, _spread(weights, dispersion)))


def _spread(weights: Floats | None, dispersion: float) -> Floats:
    return np.sqrt(dispersion / (np.ones(1) if weights is None else weights))
