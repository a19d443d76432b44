"""Other samples of a generalised linear model. Their fits start from the model's own coefficients."""

from __future__ import annotations

import math
from collections.abc import Iterator

import numpy as np

from lmwidgets import limits
from lmwidgets.arrays import Floats
from lmwidgets.errors import ModelError
from lmwidgets.fit.cases import Cases
from lmwidgets.fit.clusters import cluster_codes
from lmwidgets.fit.sample import Rows
from lmwidgets.generalized.families.negative_binomial import NegativeBinomial
from lmwidgets.generalized.fit import Generalized
from lmwidgets.memo import memoized_property
from lmwidgets.stats.resampling.resampler import Refitted, Resampler, Solved, resampler_of
from lmwidgets.stats.resampling.samples import Chosen, Resample, Units
from lmwidgets.work import checkpoint

_MOST_STEPS = 20  # a warm start needs about five; under separation the steps never shrink
_TOLERANCE = 1e-7  # of a step, in standard errors
_LEAST_INFORMATION = 1e-8  # it starts at 1 in every direction, and collapses under separation
_ONE_TRIAL = "The responses are independent, 1 for the event and 0 otherwise."


class GeneralizedResampler(Resampler):
    fit: Generalized

    @property
    def can_draw_responses(self) -> bool:
        return self.fit.family.has_likelihood

    def draw_responses(self, chosen: Chosen, random: np.random.Generator) -> Floats:
        return self.fit.draw_responses(chosen.rows, random)

    def describe_draws(self) -> str:
        if not self.fit.family.has_events:
            return f"The responses are independent and {self.fit.family.title}."
        if self.fit.cases and self.fit.has_single_trials:
            return "The cases are independent. Each value is the share with the event, among its row's cases."
        if self.fit.outcomes.is_weighted:
            return "The responses are independent and binomial, each as a share of its row's trials."
        return _ONE_TRIAL

    def cautions_on_draws(self) -> list[str]:
        fit, cautions = self.fit, super().cautions_on_draws()
        has_trials_in_weights = fit.family.has_events and fit.outcomes.trials(fit.sample.rows(slice(1))) is None
        if fit.spec.weights and fit.family.is_discrete and not has_trials_in_weights:
            cautions.append("A row gets one draw, though the standard errors count its weight as repeats of it.")
        return cautions

    def check_estimates(self) -> None:
        if self.fit.separation:
            raise ModelError(
                "The model has separation, so some of its coefficients are infinite and other samples cannot vary "
                "about them. Drop the term or merge the levels that cause it."
            )

    def prior_weights(self, rows: Rows) -> Floats | None:
        return self.fit.prior_weights(rows)

    def solve_quickly(self, resample: Resample, columns: Floats, start: Floats) -> Solved | None:
        """Fisher's scoring with no safeguards. What needs one is left to a full fit, as are θ and Firth."""
        fit, rows = self.fit, resample.chosen.rows
        if fit.spec.firth or isinstance(fit.family, NegativeBinomial):
            return None
        family, link, offset, prior = fit.family, fit.link, fit.offset(rows), self.prior_weights(rows)
        prior = np.ones(1) if prior is None else prior
        here = start
        with np.errstate(all="ignore"):
            for _ in range(_MOST_STEPS):
                checkpoint()
                linear = link.bounded(here @ columns + offset)
                moments, slope = family.moments(link, resample.response, linear), link.inverse_slope(linear)
                gain = prior * slope / moments.variance
                information = (columns * (gain * slope)) @ columns.T
                if not np.isfinite(information).all() or np.linalg.eigvalsh(information)[0] < _LEAST_INFORMATION:
                    return None
                step = np.linalg.solve(information, columns @ (gain * moments.gap))
                here = here + step
                if np.abs(step).max() < _TOLERANCE * fit.covariance.scale:
                    break
            else:
                return None
            if not np.isfinite(family.deviances(resample.response, moments)).all():
                return None
        if not family.estimates_dispersion:
            return Solved(here, np.linalg.inv(information), math.inf)
        df = rows.count - len(columns)
        dispersion = float((prior * moments.gap**2 / moments.variance).sum()) / df if df else math.nan
        return Solved(here, dispersion * np.linalg.inv(information), df)


class CaseResampler(GeneralizedResampler):
    """A frequency table is sampled as its cases would be in long form."""

    def __init__(self, fit: Generalized, cases: Cases) -> None:
        super().__init__(fit)
        self.cases = cases

    @memoized_property
    def units(self) -> Units:
        cluster = self.fit.spec.cluster
        if not cluster:
            return Units(self.cases, kind="case")
        if self.cases.n > limits.RESAMPLED_ELEMENTS:
            self.check_size(self.cases.n)
        return Units(self.cases, np.repeat(cluster_codes(self.fit), self.cases.frequencies), "cluster", cluster)

    @property
    def by_row(self) -> Resampler:
        return GeneralizedResampler(self.fit)

    def describe_draws(self) -> str:
        return _ONE_TRIAL if self.fit.has_single_trials else super().describe_draws()

    def cautions_on_draws(self) -> list[str]:
        return Resampler.cautions_on_draws(self)  # every case gets a draw

    def bootstrap(self, draws: int, random: np.random.Generator) -> Iterator[Refitted]:
        """Only the new frequencies are drawn, so the time does not grow with the cases."""
        if self.fit.spec.cluster:
            yield from self.by_row.bootstrap(draws, random)
            return
        cases = self.cases
        for _ in range(draws):
            rows = cases.counted(random.multinomial(cases.n, cases.frequencies / cases.n))
            yield self.estimate(self.observed(Chosen(rows, None)), is_classical=True)


@resampler_of.register
def _resampler(fit: Generalized) -> Resampler:
    return CaseResampler(fit, fit.cases) if fit.cases else GeneralizedResampler(fit)
