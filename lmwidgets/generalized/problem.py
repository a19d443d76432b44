"""A likelihood to maximise, and its derivatives in each row's linear predictor."""

from __future__ import annotations

from collections.abc import Hashable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from lmwidgets.arrays import Floats, Ints
from lmwidgets.fit.design import Design
from lmwidgets.fit.sample import Rows
from lmwidgets.generalized.families.base import Family, Moments
from lmwidgets.generalized.links.base import GlmLink
from lmwidgets.generalized.response import Response, weighted_sum
from lmwidgets.memo import memoized_property
from lmwidgets.spec.terms import Variable

# A row whose likelihood is not concave keeps this share of its expected information, so that steps go uphill.
_LEAST_CURVATURE = 1e-3


class Derivatives(NamedTuple):
    deviance: float
    scores: Floats
    weights: Floats  # the information


@dataclass(frozen=True, eq=False)
class Problem:
    """Only the coefficients of `columns` vary. The others stay where they start."""

    design: Design
    response: Response
    offset: Variable | None
    family: Family
    link: GlmLink
    columns: Ints
    penalised: Ints | None = None  # the columns whose information makes Firth's penalty
    penalty_design: Design | None = None  # a larger model's, if `penalised` are columns of that

    @property
    def key(self) -> Hashable:
        """All but the columns."""
        theta = getattr(self.family, "theta", None)
        return self.response.key, self.offset, self.family.name, theta, self.link.name, self.penalised is None

    @memoized_property
    def is_binary(self) -> bool:
        return self.response.extent.is_binary

    def shifted(self, rows: Rows, linear: Floats) -> Floats:
        return linear if self.offset is None else linear + rows.values(self.offset)

    def moments(self, rows: Rows, linear: Floats) -> Moments:
        """Here and below, `linear` includes the offset."""
        return self.family.moments(self.link, self.response.values(rows), self.link.bounded(linear))

    def deviances(self, rows: Rows, moments: Moments) -> Floats:
        deviances = self.family.deviances(self.response.values(rows), moments, self.is_binary)
        weights = self.response.weights(rows)
        return deviances if weights is None else deviances * weights

    def deviance_about_the_mean(self) -> float:
        """With no terms and no offset."""
        family, link, extent = self.family, self.link, self.response.extent
        linear = link.forward(np.array([extent.mean]))

        def deviances(values: Floats) -> Floats:
            return family.deviances(values, family.moments(link, values, linear))

        if extent.is_binary:
            return extent.weight * float(deviances(np.array([0.0, 1.0])) @ [1 - extent.mean, extent.mean])
        return self.response.cached(("about the mean", self.key), lambda: self.response.total(deviances))

    def scores(self, rows: Rows, linear: Floats) -> Floats:
        """Those of `derivatives`, where nothing else is needed."""
        linear, weights = self.link.bounded(linear), self.response.weights(rows)
        _, variance, scores = self.family.moments(self.link, self.response.values(rows), linear)
        if self.link is not self.family.canonical:
            scores = scores * (self.link.inverse_slope(linear) / variance)
        return scores if weights is None else scores * weights

    def derivatives(self, rows: Rows, linear: Floats, expected: bool = False) -> Derivatives:
        """The observed information makes Newton's method converge quickly. The `expected` one gives R's errors."""
        family, link, values = self.family, self.link, self.response.values(rows)
        unbounded, linear = linear, link.bounded(linear)
        moments = family.moments(link, values, linear)
        scores, information = moments.gap, moments.variance
        if link is not family.canonical:
            slope = link.inverse_slope(linear)
            gain = slope / moments.variance
            scores, information = moments.gap * gain, slope * gain
            if not expected:
                surprise = scores * (link.bend(linear) - family.variance_slope(moments.mean) * gain)
                information = np.maximum(information - surprise, _LEAST_CURVATURE * information)
        weights = self.response.weights(rows)
        if weights is not None:
            scores, information = scores * weights, information * weights
        deviance = weighted_sum(family.deviances(values, moments, self.is_binary), weights)
        # Past the link's bounds the deviance goes on along its tangent. If it were flat, steps could stall there.
        return Derivatives(deviance - 2 * weighted_sum(unbounded - linear, scores), scores, information)

    def from_the_data(self, rows: Rows) -> Derivatives:
        """For a first step, which needs no coefficients: its scores make the step from zero the whole solution."""
        response = self.response
        linear = self.link.forward(
            self.family.start(response.values(rows), response.weights(rows), response.extent.mean)
        )
        deviance, scores, weights = self.derivatives(rows, linear, expected=True)
        from_terms = linear if self.offset is None else linear - rows.values(self.offset)
        return Derivatives(deviance, scores + weights * from_terms, weights)
