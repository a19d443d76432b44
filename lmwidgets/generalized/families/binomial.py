"""Events among trials. The response is their share, and the trials are its weights."""

from __future__ import annotations

import math

import numpy as np
from scipy import special

from lmwidgets.arrays import Floats
from lmwidgets.errors import ModelError
from lmwidgets.fit.sample import Rows, Sample
from lmwidgets.generalized.families.base import Family, Moments, Tails
from lmwidgets.generalized.links.base import GlmLink, ProbabilityLink
from lmwidgets.generalized.links.cloglog import CLOGLOG
from lmwidgets.generalized.links.logit import LOGIT
from lmwidgets.generalized.links.probit import PROBIT
from lmwidgets.generalized.response import Response, has_trials, is_fraction, one_outcome
from lmwidgets.spec.spec import Spec
from lmwidgets.spec.tree import Expr
from lmwidgets.wording import short

_TINY = 1e-300


class Binomial(Family):
    name = title = in_r = "binomial"
    links = (LOGIT, PROBIT, CLOGLOG)
    canonical = LOGIT
    in_statsmodels = "Binomial"
    variance_words = "that is binomial"
    has_events = True
    looser: tuple[str, ...] = ("quasibinomial",)

    def read(self, sample: Sample, spec: Spec) -> Response:
        response = Response.of_events(sample, spec)
        if response.factor is None:
            response.cached(("checked", self.name), lambda: self._passes(response))
        return response

    def _passes(self, response: Response) -> bool:
        self.check(response)
        return True

    def check(self, response: Response) -> None:
        if has_trials(response.variable):
            for part in response.variable.expr.args:
                self._check_count(response, part)
        extent = response.extent
        if extent.low < 0 or extent.high > 1:
            response.refuse(
                lambda rows: np.abs(response.values(rows) - 0.5) > 0.5,
                "A binomial response must be from 0 to 1",
                "For two other codes, name the event (event=). For counts out of a total, write cbind(yes, no).",
            )
        if extent.high == 0 or extent.low == 1:
            raise one_outcome(response.variable, f"{'a share of ' if response.is_weighted else ''}{short(extent.low)}")
        if self.has_likelihood and not extent.is_binary and not response.is_weighted:
            response.refuse(
                lambda rows: is_fraction(response.values(rows)),
                "Without its trials, a binomial response must be 0 or 1",
                "Name the column of trials (weights=), write cbind(yes, no), or use the quasi-binomial family.",
            )

    def _check_count(self, response: Response, part: Expr) -> None:
        advice = "Write cbind(yes, no), with the failures second."
        response.refuse(lambda rows: rows.evaluate(part) < 0, "A count must be zero or more", advice, part)
        if self.has_likelihood:
            advice = "Use the quasi-binomial family for amounts that are not counts."
            response.refuse(lambda rows: is_fraction(rows.evaluate(part)), "A count must be whole", advice, part)

    def start(self, values: Floats, weights: Floats | None, mean: float) -> Floats:
        trials = 1.0 if weights is None else weights
        return (trials * values + mean) / (trials + 1)

    def moments(self, link: GlmLink, values: Floats, linear: Floats) -> Moments:
        assert isinstance(link, ProbabilityLink)
        chance, against = link.chances(linear)
        return Moments(chance, chance * against, values * against - (1 - values) * chance)

    def variance(self, mean: Floats) -> Floats:
        return mean * (1 - mean)

    def variance_slope(self, mean: Floats) -> Floats:
        return 1 - 2 * mean

    def deviances(self, values: Floats, moments: Moments, is_binary: bool = False) -> Floats:
        if is_binary:  # the gap is the chance of the outcome that did not occur
            return 2 * np.log(np.abs(moments.gap) / moments.variance)
        chance, against = moments.mean, moments.variance / moments.mean
        events = values * np.log(np.maximum(values, _TINY) / chance)
        return 2 * (events + (1 - values) * np.log(np.maximum(1 - values, _TINY) / against))

    def edge(self, values: Floats) -> Floats:
        return np.where(values == 1, 1.0, super().edge(values))

    def log_likelihood(self, response: Response, deviance: float) -> float:
        """Where R would round weights or successes, the binomial coefficient is extended by the gamma function."""

        def saturated(rows: Rows) -> float:
            share, weights, trials = response.values(rows), response.weights(rows), response.trials(rows)
            assert weights is not None
            trials = weights if trials is None else trials
            yes, no = share * trials, (1 - share) * trials
            ways = special.gammaln(trials + 1) - special.gammaln(yes + 1) - special.gammaln(no + 1)
            return float((weights / trials) @ (ways + special.xlogy(yes, share) + special.xlogy(no, 1 - share)))

        if response.extent.is_binary:
            return -deviance / 2
        return (
            response.cached("saturated binomial", lambda: sum(map(saturated, response.sample.chunks()))) - deviance / 2
        )

    def tails(self, values: Floats, mean: Floats, weights: Floats | None, dispersion: float) -> Tails:
        """A dispersion divides the trials, which the beta function allows to be any number."""
        if weights is None and dispersion == 1 and self.has_likelihood:
            return Tails(values * (1 - mean), np.where(values == 1, mean, 1 - mean), (1 - values) * mean)
        trials = (1.0 if weights is None else weights) / dispersion
        yes, no = values * trials, (1 - values) * trials
        ways = -np.log1p(trials) - special.betaln(yes + 1, no + 1)
        at = np.exp(ways + special.xlogy(yes, mean) + special.xlog1py(no, -mean))
        below = np.where(yes > 0, special.betainc(no + 1, yes, 1 - mean), 0.0)
        return Tails(below, at, np.where(no > 0, special.betainc(yes + 1, no, mean), 0.0))

    def draw(self, mean: Floats, weights: Floats | None, dispersion: float, random: np.random.Generator) -> Floats:
        if weights is not None and is_fraction(weights).any():
            raise ModelError(
                "Binomial responses can be drawn only for whole numbers of trials, and the weights are not."
            )
        trials = 1 if weights is None else np.rint(weights).astype(np.int64)
        return np.asarray(random.binomial(trials, mean) / trials)

    def ratio_noun(self, has_offset: bool) -> str:
        return "odds"


class QuasiBinomial(Binomial):
    name = in_r = "quasibinomial"
    title = "quasi-binomial"
    variance_words = "proportional to the binomial one"
    estimates_dispersion = True
    has_likelihood = False
    looser = ()

    def log_likelihood(self, response: Response, deviance: float) -> float:
        return math.nan
