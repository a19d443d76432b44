"""What every family must say about itself."""

from __future__ import annotations

from abc import ABC, abstractmethod
from typing import Any, ClassVar, NamedTuple

import numpy as np

from lmwidgets.arrays import Floats
from lmwidgets.errors import ModelError
from lmwidgets.fit.sample import Sample
from lmwidgets.generalized.links.base import GlmLink
from lmwidgets.generalized.response import Response, has_trials, one_outcome
from lmwidgets.spec.spec import Spec
from lmwidgets.wording import short


class Moments(NamedTuple):
    """Of some rows at some coefficients, each at unit weight and dispersion."""

    mean: Floats
    variance: Any
    gap: Floats  # the response less the mean


class Tails(NamedTuple):
    """The chances of a value below the observed one, equal to it, and above it."""

    below: Floats
    at: Any
    above: Floats


class Family(ABC):
    name: ClassVar[str]
    title: ClassVar[str]  # for sentences and menus
    links: ClassVar[tuple[GlmLink, ...]]  # the default first
    canonical: ClassVar[GlmLink | None] = None  # the link whose slope is the variance, which saves work
    in_r: ClassVar[str]
    in_statsmodels: ClassVar[str]
    variance_words: ClassVar[str]  # to follow "a variance"

    estimates_dispersion = False
    has_likelihood = True
    is_discrete = True
    has_events = False
    other_parameters = 0  # beside the coefficients, as AIC counts them
    looser: tuple[str, ...] = ()  # the families that allow more spread

    def read(self, sample: Sample, spec: Spec) -> Response:
        """The response, or an error that says why this family cannot have it."""
        variable = spec.formula.response
        if has_trials(variable):
            raise ModelError(f"{variable.label} counts two outcomes, so it needs a binomial family.")
        response = Response.of_numbers(sample, variable)
        self.check(response)
        if response.extent.low == response.extent.high and not (spec.formula.offsets and response.extent.low):
            raise one_outcome(variable, short(response.extent.low))
        return response

    @abstractmethod
    def check(self, response: Response) -> None: ...

    def start(self, values: Floats, weights: Floats | None, mean: float) -> Floats:
        """Means near the values, at which the link is finite."""
        return (values + mean) / 2

    def moments(self, link: GlmLink, values: Floats, linear: Floats) -> Moments:
        mean = link.inverse(linear)
        return Moments(mean, self.variance(mean), values - mean)

    @abstractmethod
    def variance(self, mean: Floats) -> Any: ...

    @abstractmethod
    def variance_slope(self, mean: Floats) -> Any: ...

    @abstractmethod
    def deviances(self, values: Floats, moments: Moments, is_binary: bool = False) -> Floats:
        """Each row's deviance, at unit weight."""

    def edge(self, values: Floats) -> Floats:
        """1 or −1 where a row is fitted ever better as its linear predictor rises or falls; otherwise 0."""
        return np.where(values == 0, -1.0, 0.0)

    @abstractmethod
    def log_likelihood(self, response: Response, deviance: float) -> float:
        """As R's logLik() gives it."""

    @abstractmethod
    def tails(self, values: Floats, mean: Floats, weights: Floats | None, dispersion: float) -> Tails: ...

    @abstractmethod
    def draw(self, mean: Floats, weights: Floats | None, dispersion: float, random: np.random.Generator) -> Floats:
        """New responses, on the scale of the mean."""

    def ratio_noun(self, has_offset: bool) -> str:
        return "mean"
