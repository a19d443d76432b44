"""The negative binomial's θ, by maximum likelihood. It is orthogonal to the coefficients, so they take turns."""

from __future__ import annotations

import math
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

import numpy as np
from scipy import special

from lmwidgets.arrays import Floats
from lmwidgets.fit.linear import Linear
from lmwidgets.fit.sample import CHUNK
from lmwidgets.generalized.families.negative_binomial import NegativeBinomial
from lmwidgets.generalized.families.poisson import tally
from lmwidgets.generalized.model_matrix import ModelMatrix, matrix_for
from lmwidgets.generalized.newton import NoConvergence, Peak, maximise
from lmwidgets.generalized.problem import Problem
from lmwidgets.generalized.response import weighted_sum
from lmwidgets.work import checkpoint

_NO_THETA = "The negative binomial's θ did not converge. Try the quasi-Poisson family."
_MOST_ROUNDS = 200
_TOLERANCE = 1e-8  # in log θ
_LONGEST_STEP = 2.0
_AS_GOOD_AS_POISSON = 1e6  # times the mean: the variance is then within a millionth of it, and the score is rounding


def maximise_all(
    problem: Problem, start: Floats | None = None, matrix: ModelMatrix | None = None, *, foresee: bool = False
) -> tuple[Problem, Peak]:
    """Over the coefficients and any θ. The problem comes back with its θ."""
    matrix = matrix or matrix_for(problem)
    if start is not None and isinstance(problem.family, NegativeBinomial) and math.isinf(problem.family.theta):
        with suppress(NoConvergence):  # a start gives θ nearly as well as a Poisson fit would
            problem = replace(problem, family=NegativeBinomial(_Likelihood(problem, start).best(math.inf)))
    peak = maximise(problem, start, matrix, foresee=foresee)
    if not isinstance(problem.family, NegativeBinomial):
        return problem, peak
    theta = problem.family.theta
    for _ in range(_MOST_ROUNDS):
        better = _Likelihood(problem, peak.coefficients).best(theta)
        if better == theta or abs(math.log(better) - math.log(theta)) < _TOLERANCE * max(1, min(better, 1e4) / 100):
            return problem, peak
        theta, problem = better, replace(problem, family=NegativeBinomial(better))
        peak = maximise(problem, peak.coefficients, matrix, foresee=foresee)
    raise NoConvergence(_NO_THETA)


class _Likelihood:
    """Of θ, at fixed means."""

    def __init__(self, problem: Problem, coefficients: Floats) -> None:
        self.response, linear = problem.response, Linear(problem.design, coefficients)
        self.means = self.response.sample.gather(
            lambda rows: problem.link.inverse(problem.shifted(rows, linear(rows)[0]))
        )

    def best(self, theta: float) -> float:
        """Newton's method in log θ, within a bracket that narrows as the score changes sign."""
        if math.isinf(theta) and math.isinf(theta := self._by_moments()):
            return theta
        highest = math.log(_AS_GOOD_AS_POISSON * max(1.0, self.response.extent.mean))
        at, low, high = min(math.log(theta), highest), -math.inf, math.inf
        for _ in range(_MOST_ROUNDS):
            checkpoint()
            score, curvature = self._derivatives(math.exp(at))
            if score > 0 and at >= highest:
                return math.inf
            low, high = (at, high) if score > 0 else (low, at)
            step = -score / curvature if curvature < 0 else math.copysign(_LONGEST_STEP, score)
            if abs(step) < math.sqrt(_TOLERANCE) / 10:  # what is left is about its square
                return math.exp(at + step)
            if high - low < _TOLERANCE:
                return math.exp(at)
            at = min(at + max(-_LONGEST_STEP, min(step, _LONGEST_STEP)), highest)
            if not low < at < high:
                at = (low + high) / 2
        raise NoConvergence(_NO_THETA)

    def _chunks(self) -> Iterator[tuple[Floats, Floats, Floats | None]]:
        for start, rows in zip(range(0, len(self.means), CHUNK), self.response.sample.chunks(), strict=True):
            yield self.response.values(rows), self.means[start : start + CHUNK], self.response.weights(rows)

    def _by_moments(self) -> float:
        """The excess of spread is also the score for 1 / θ at zero, so without any the Poisson fit is the maximum."""
        excess = squares = 0.0
        for counts, means, weights in self._chunks():
            excess += weighted_sum((counts - means) ** 2 - counts, weights)
            squares += weighted_sum(means**2, weights)
        return squares / excess if 0 < excess < math.inf else math.inf

    def _derivatives(self, theta: float) -> tuple[float, float]:
        """The first and second, in log θ."""
        counts, weights = tally(self.response)
        first = float(weights @ (special.digamma(counts + theta) - special.digamma(theta)))
        second = float(weights @ (special.zeta(2, counts + theta) - special.zeta(2, theta)))
        for counts, means, prior in self._chunks():
            inverse = 1 / (means + theta)
            shortfall = (means - counts) * inverse
            first += weighted_sum(shortfall - np.log1p(means / theta), prior)
            second += weighted_sum((means / theta - shortfall) * inverse, prior)
        return theta * first, theta * first + theta**2 * second
