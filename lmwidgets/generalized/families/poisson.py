"""Counts whose variance is their mean, or is proportional to it."""

from __future__ import annotations

import math
from typing import Any, ClassVar, NamedTuple

import numpy as np
import pandas as pd
from scipy import special

from lmwidgets.arrays import Floats
from lmwidgets.generalized.families.base import Family, Moments, Tails
from lmwidgets.generalized.links.base import GlmLink
from lmwidgets.generalized.links.log import LOG
from lmwidgets.generalized.response import Response, is_fraction

_ABOVE_MINUS_ONE = -1 + 2**-53


class Tally(NamedTuple):
    counts: Floats  # each value that occurs
    weights: Floats


def tally(response: Response) -> Tally:
    """Gamma functions are slow, and counts repeat, so sums of them go by this."""

    def make() -> Tally:
        parts = [_tally(response.values(rows), response.weights(rows)) for rows in response.sample.chunks()]
        return _tally(*(np.concatenate(each) for each in zip(*parts, strict=True)))

    return response.cached("tally", make)


def _tally(values: Floats, weights: Floats | None) -> Tally:
    codes, counts = pd.factorize(values)
    return Tally(counts, np.bincount(codes, weights).astype(float))


def _log_ratio(gap: Floats, mean: Floats) -> Floats:
    """log((mean + gap) / mean), without losing digits where the gap is small, and finite where the sum is zero."""
    return np.log1p(np.maximum(gap / mean, _ABOVE_MINUS_ONE))


class Poisson(Family):
    name = in_r = "poisson"
    title = in_statsmodels = "Poisson"
    links = (LOG,)
    canonical: ClassVar[GlmLink | None] = LOG
    variance_words = "equal to the mean"
    looser: tuple[str, ...] = ("quasipoisson", "negative_binomial")

    def check(self, response: Response) -> None:
        if response.extent.low < 0:
            response.refuse(lambda rows: response.values(rows) < 0, f"A {self.title} response must be zero or more")
        if self.has_likelihood and not response.extent.is_whole:
            response.refuse(
                lambda rows: is_fraction(response.values(rows)),
                f"A {self.title} response must be a whole number",
                "Use the quasi-Poisson family ('quasipoisson'); or for a rate, model the count with "
                "offset(log(exposure)).",
            )

    def variance(self, mean: Floats) -> Floats:
        return mean

    def variance_slope(self, mean: Floats) -> Any:
        return 1.0

    def deviances(self, values: Floats, moments: Moments, is_binary: bool = False) -> Floats:
        return 2 * (values * _log_ratio(moments.gap, moments.mean) - moments.gap)

    def log_likelihood(self, response: Response, deviance: float) -> float:
        counts, weights = tally(response)
        return float(weights @ self.log_mass(counts, counts)) - deviance / 2

    def log_mass(self, counts: Any, mean: Floats) -> Floats:
        return special.xlogy(counts, mean) - mean - special.gammaln(counts + 1)

    def tails(self, values: Floats, mean: Floats, weights: Floats | None, dispersion: float) -> Tails:
        """Without a likelihood, the response is taken to be a Poisson count times the dispersion."""
        unit = 1.0 if self.has_likelihood else dispersion / (1.0 if weights is None else weights)
        counts, mean = values / unit, mean / unit
        below = np.where(counts > 0, special.gammaincc(counts, mean), 0.0)
        return Tails(below, np.exp(self.log_mass(counts, mean)), special.gammainc(counts + 1, mean))

    def draw(self, mean: Floats, weights: Floats | None, dispersion: float, random: np.random.Generator) -> Floats:
        return np.asarray(random.poisson(mean), dtype=float)

    def ratio_noun(self, has_offset: bool) -> str:
        return "rate" if has_offset else "mean"


class QuasiPoisson(Poisson):
    name = in_r = "quasipoisson"
    title = "quasi-Poisson"
    variance_words = "proportional to the mean"
    estimates_dispersion = True
    has_likelihood = False
    looser = ()

    def log_likelihood(self, response: Response, deviance: float) -> float:
        return math.nan
