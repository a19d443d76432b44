"""Generalised linear models, as a kind of Fit."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any, ClassVar, Self

import numpy as np

from lmwidgets.arrays import Bools, Floats, row_norms
from lmwidgets.data.table import Table
from lmwidgets.errors import ModelError
from lmwidgets.fit.cases import Cases
from lmwidgets.fit.covariance import Covariance, Sandwich
from lmwidgets.fit.fit import Estimation, Fit, ResidualKind
from lmwidgets.fit.linear import Linear
from lmwidgets.fit.measures import COMMON_MEASURES, CRITERIA, Measure, likelihood_measures, with_decimals
from lmwidgets.fit.sample import Rows, Sample
from lmwidgets.fit.term_tests import Anova, NestedTest, TermHypothesis
from lmwidgets.generalized import deviance, words
from lmwidgets.generalized.families import family_and_link
from lmwidgets.generalized.families.base import Moments
from lmwidgets.generalized.families.negative_binomial import NegativeBinomial
from lmwidgets.generalized.links.base import GlmLink
from lmwidgets.generalized.newton import NoConvergence
from lmwidgets.generalized.optimum import solve_problem
from lmwidgets.generalized.problem import Problem
from lmwidgets.generalized.quantile_residuals import quantile_residuals
from lmwidgets.generalized.response import has_trials, is_fraction, with_trials_only
from lmwidgets.generalized.separation import NO_ERROR, UNBOUNDED_SHARE, Limiting
from lmwidgets.generalized.sub_models import RefittedSubModels
from lmwidgets.memo import memoized_property
from lmwidgets.spec.spec import Spec
from lmwidgets.spec.terms import Term
from lmwidgets.wording import number

# The last regression's weights are from before its own step, and may differ from the fitted ones by this share.
_LAST_STEP = 1e-5
_MOST_CASES = 2**53  # every larger number is whole


def as_generalized(fit: Fit, what: str) -> Generalized:
    if not isinstance(fit, Generalized):
        raise ModelError(f"{what} is defined only for a generalised linear model. Fit one with glm().")
    return fit


def _cases_in(sample: Sample) -> Cases | None:
    """None unless the weights are whole numbers, and some are above 1."""
    assert sample.weights
    if any(is_fraction(rows.numbers(sample.weights)).any() for rows in sample.chunks()):
        return None
    return Cases(sample) if 1 < sample.spread(sample.weights).mean < _MOST_CASES / sample.n else None


def _show_theta(theta: float) -> str:
    return "∞" if math.isinf(theta) else number(theta, 3)


class Generalized(Fit):
    link: GlmLink
    MEASURES: ClassVar[Mapping[str, Measure]] = COMMON_MEASURES | {
        "deviance": Measure("Deviance"),
        "null_deviance": Measure("Null deviance"),
        "deviance_change": Measure("Δ deviance"),
        "dispersion": Measure("Dispersion", lambda dispersion: number(dispersion, 3)),
        "pseudo_r2": Measure("Pseudo-R²", with_decimals(3)),
        "theta": Measure("θ", _show_theta),
    }
    COMPARED = ("n", "df_resid", "deviance", "pseudo_r2")

    def __init__(self, table: Table, spec: Spec) -> None:
        self.family, self.link = family_and_link(spec)
        super().__init__(table, spec)
        if self.separation and isinstance(robust := self.covariance, Sandwich):
            pinned = np.linalg.qr(np.hstack([self._unbounded, robust.pinned]))[0]
            self.covariance = replace(robust, pinned=pinned, tolerance=UNBOUNDED_SHARE, why_no_error=NO_ERROR)

    @property
    def HEADLINE(self) -> tuple[str, ...]:  # type: ignore[override]
        names = ["n", "pseudo_r2"]
        if isinstance(self.family, NegativeBinomial):
            names.append("theta")
        elif self.family.estimates_dispersion or (self.can_be_overdispersed and not self.cases):
            names.append("dispersion")
        return (*names, "aic" if self.family.has_likelihood else "deviance")

    def check_response(self) -> None:
        self.untried = 0
        if has_trials(self.response) and self.family.has_events:
            self.inclusion = with_trials_only(self.sample, self.response, self.inclusion)
            self.sample = Sample.of(self.table, self.inclusion.rows, self.spec.weights)
            self.untried, self.n = self.n - self.sample.n, self.sample.n
        self.outcomes = self.family.read(self.sample, self.spec)

    def estimate(self) -> Estimation:
        every = np.arange(self.design.width)
        penalised = every if self.spec.firth else None
        problem = Problem(self.design, self.outcomes, self.formula.offset, self.family, self.link, every, penalised)
        try:
            optimum, solution, coefficients, self.separation = solve_problem(problem)
        except NoConvergence as error:
            raise NoConvergence(words.unlogged_exposure(self) or str(error)) from None
        self.family, kept = optimum.family, solution.kept
        self.problem = replace(problem, family=self.family, columns=kept, penalised=kept if self.spec.firth else None)
        df_resid = self.n - solution.rank
        is_perfect = not self.spec.firth and (
            not solution.rss or bool(self.separation and self.separation.rows == self.n)
        )
        self.deviance, pearson = (0.0, 0.0) if is_perfect else (optimum.deviance, optimum.pearson)
        self.dispersion = pearson / df_resid if df_resid else math.nan
        if self.is_robust and not df_resid and not self.family.estimates_dispersion:
            raise ModelError("With as many coefficients as rows, there are no residuals to make robust errors from.")
        covariance = Covariance(1.0, math.inf)
        if self.family.estimates_dispersion:
            covariance = Covariance(
                math.sqrt(self.dispersion), df_resid, words.PERFECT if df_resid else words.SATURATED
            )
        if self.separation:
            self._unbounded = np.linalg.qr(solution.r @ self.separation.basis)[0]
            covariance = Limiting(covariance.scale, covariance.df, NO_ERROR, unbounded=self._unbounded)
        return Estimation(solution, coefficients, solution.r @ coefficients, covariance)

    @property
    def outcome(self) -> str:
        return words.outcome(self)

    @property
    def event(self) -> str:
        return words.event(self)

    @property
    def mean_label(self) -> str:
        return words.mean_label(self)

    @property
    def family_title(self) -> str:
        return self.family.title

    @property
    def ratio_noun(self) -> str:
        return self.family.ratio_noun(bool(self.formula.offsets))

    @property
    def can_be_overdispersed(self) -> bool:
        """The variance of a single trial follows from its mean, whatever else is true."""
        return bool(self.family.looser) and not (self.family.has_events and self.outcomes.extent.is_binary)

    @property
    def has_single_trials(self) -> bool:
        """Whether each row is one outcome, which a weight can only repeat."""
        return self.family.has_events and self.outcomes.extent.is_binary and not has_trials(self.response)

    @property
    def cases(self) -> Cases | None:
        """Other weights are a proportion's trials, or precisions."""
        if self.family.has_events:
            are_repeats = self.has_single_trials or has_trials(self.response)
        else:
            are_repeats = self.family.is_discrete and self.family.has_likelihood
        return self.possible_cases if are_repeats else None

    @property
    def possible_cases(self) -> Cases | None:
        """Those that the weights would count, if they were frequencies."""
        return self.sample.once(Cases, lambda: _cases_in(self.sample)) if self.spec.weights else None

    # Separation. `coefficients` are finite, and far enough out for every row to be at its limit.

    def is_unbounded(self, combinations: Floats) -> Bools:
        """Whether separation leaves each row's combination of coefficients with no finite estimate."""
        if self.separation is None:
            return np.zeros(len(combinations), dtype=bool)
        directions = combinations @ self.r_inverse
        return row_norms(directions @ self._unbounded) > UNBOUNDED_SHARE * row_norms(directions)

    def _with_limits(self, combinations: Floats, estimates: Floats) -> Floats:
        assert self.separation
        limits = np.where(combinations @ self.separation.direction < 0, -np.inf, np.inf)
        return np.where(self.is_unbounded(combinations) & ~np.isnan(estimates), limits, estimates)

    @memoized_property
    def estimates(self) -> Floats:
        estimates = self.coefficients.copy()
        estimates[self.decomposition.aliased] = np.nan
        return self._with_limits(np.eye(len(estimates)), estimates) if self.separation else estimates

    def combine(self, combinations: Floats) -> tuple[Floats, Floats]:
        estimates, errors = super().combine(combinations)
        return self._with_limits(combinations, estimates) if self.separation else estimates, errors

    def std_error(self, combinations: Floats) -> Floats:
        errors = super().std_error(combinations)
        return np.where(self.is_unbounded(combinations), np.nan, errors) if self.separation else errors

    def has_error(self, combinations: Floats) -> Bools:
        return super().has_error(combinations) if self.sandwich else ~self.is_unbounded(combinations)

    def is_separated(self, rows: Rows) -> Bools:
        if self.separation is None:
            return np.zeros(rows.count, dtype=bool)
        return self.separation.separates(self._gain(rows)[0])

    def limiting_predictor(self, rows: Rows) -> Floats:
        linear = self.linear_predictor(rows)
        if self.separation is None:
            return linear
        gains = self._gain(rows)[0]
        return np.where(self.separation.moves(gains), np.copysign(np.inf, gains), linear)

    def settles(self, rows: Rows) -> bool:
        return self.separation is None or self.separation.settles(Linear(self.design, self.separation.basis)(rows).T)

    def fitted_as_new_units(self, rows: Rows) -> Floats:
        return self.link.inverse(self.limiting_predictor(rows))

    @memoized_property
    def _gain(self) -> Linear:
        assert self.separation
        return Linear(self.design, self.separation.direction)

    # Values for rows

    def observed(self, rows: Rows) -> Floats:
        return self.outcomes.values(rows)

    def prior_weights(self, rows: Rows) -> Floats | None:
        """The trials of a binomial response, times any column of weights."""
        return self.outcomes.weights(rows)

    def moments(self, rows: Rows) -> Moments:
        with np.errstate(all="ignore"):  # rows outside the model may hold anything
            return rows.once((self, "moments"), lambda: self.problem.moments(rows, self.linear_predictor(rows)))

    def working_weights(self, rows: Rows) -> Floats:
        def compute() -> Floats:
            slope, prior = self._slope(rows), self.prior_weights(rows)
            weights = slope * (slope / self.moments(rows).variance) * (1.0 if prior is None else prior)
            return self.separation.floored(weights, self._gain(rows)[0]) if self.separation else weights

        with np.errstate(all="ignore"):
            return rows.once((self, "working weights"), compute)

    @property
    def leverage_tolerance(self) -> float:
        return max(super().leverage_tolerance, _LAST_STEP)

    def precision_weights(self, rows: Rows) -> Floats:
        prior = self.prior_weights(rows)
        return (1.0 if prior is None else prior) / self.moments(rows).variance * np.ones(rows.count)

    def _slope(self, rows: Rows) -> Floats:
        return self.link.inverse_slope(self.link.bounded(self.linear_predictor(rows)))

    def residuals(self, rows: Rows, kind: ResidualKind = "working") -> Floats:
        moments, prior = self.moments(rows), self.prior_weights(rows)
        if kind == "response":
            return moments.gap
        with np.errstate(all="ignore"):
            if kind == "working":
                return moments.gap / self._slope(rows)
            return self._at_limit(rows, moments.gap * np.sqrt((1.0 if prior is None else prior) / moments.variance))

    def diagnostic_residuals(self, rows: Rows) -> Floats:
        return quantile_residuals(self, rows)

    def deviances_from(self, rows: Rows, predicted: Floats) -> Floats:
        with np.errstate(all="ignore"):  # a predicted mean may be at the edge of its range, or missing
            linear = self.link.forward(predicted)
            deviances = self.problem.deviances(rows, self.problem.moments(rows, linear))
        is_certain = np.isinf(linear) & self.family.is_discrete
        return np.where(is_certain, np.where(predicted == self.observed(rows), 0.0, np.inf), deviances)

    def deviance_residuals(self, rows: Rows) -> Floats:
        moments = self.moments(rows)
        with np.errstate(all="ignore"):
            sizes = np.sqrt(np.maximum(self.problem.deviances(rows, moments), 0))
        return self._at_limit(rows, np.copysign(sizes, moments.gap))

    def _at_limit(self, rows: Rows, residuals: Floats) -> Floats:
        """Zero where all that is left is rounding error."""
        if self.is_exact:
            return np.zeros(rows.count)
        return np.where(self.is_separated(rows), 0.0, residuals) if self.separation else residuals

    def draw_responses(self, rows: Rows, random: np.random.Generator) -> Floats:
        """New responses from the fitted model, on the scale of `observed`: for a binomial one, shares of the trials."""
        if not self.family.has_likelihood:
            raise ModelError(
                f"A {self.family.title} model has no distribution to draw from, only a mean and a variance."
            )
        if self.is_exact:
            raise ModelError(self.why_no_error)
        return self.family.draw(self.fitted(rows), self.trials_or_weights(rows), self.dispersion, random)

    def trials_or_weights(self, rows: Rows) -> Floats | None:
        """What one row's distribution depends on. A weight beside cbind(yes, no) only repeats the row."""
        trials = self.outcomes.trials(rows)
        return rows.weights if trials is None else trials

    # Measures and tests

    def measures(self) -> Mapping[str, float]:
        return self._measures

    @memoized_property
    def _measures(self) -> dict[str, float]:
        null, family = deviance.null_deviance(self), self.family
        is_unknown = family.estimates_dispersion and not self.df_resid
        log_lik = math.nan if is_unknown else family.log_likelihood(self.outcomes, self.deviance)
        measures = {
            "n": self.n,
            "df_resid": self.df_resid,
            "deviance": self.deviance,
            "null_deviance": null,
            "dispersion": self.dispersion,
            **likelihood_measures(log_lik, self.n, self.rank + family.other_parameters),
            "pseudo_r2": (1 - self.deviance / null if self.formula.terms else 0.0) if null > 0 else math.nan,
        }
        return measures | {"theta": family.theta} if isinstance(family, NegativeBinomial) else measures

    def statistics(self) -> tuple[Mapping[str, float], list[str]]:
        if self.family.has_likelihood:
            return self.measures(), []
        return self.measures(), [
            f"A {self.family.title} model has no likelihood, and so no {', '.join(CRITERIA.values())}."
        ]

    def sub_models(self, exceptions: Iterable[Iterable[Term]] = ()) -> RefittedSubModels:
        return RefittedSubModels(self)

    def test_against(self, smaller: Self, widest: Self | None = None) -> NestedTest:
        return deviance.nested_test(self, smaller, widest or self)

    def profile_limits(self, level: float) -> tuple[Floats, Floats]:
        from lmwidgets.generalized.profile import profile_intervals  # which imports this module

        return profile_intervals(self, level)

    def analyse_terms(self, hypotheses: Sequence[TermHypothesis]) -> Anova:
        if self.is_robust:
            analysis = super().analyse_terms(hypotheses)
            return replace(analysis, notes=(f"These are Wald tests with the {self.spec.cov} covariance.",))
        return deviance.analysis_of_deviance(self, hypotheses)

    def new_row_variance(self, weights: Any) -> Any:
        raise ModelError("A generalised linear model has intervals for the mean, but none for a new row.")

    # Words

    def summary_line(self) -> str:
        cases = f", {self.cases.n:,} cases" if self.cases else ""
        return f"{words.description(self)}{cases}: {super().summary_line()}"

    def method(self) -> Iterator[str]:
        return words.method(self)

    def assumptions(self) -> str:
        return words.assumptions(self)

    def goodness(self) -> Iterator[str]:
        return words.goodness(self)

    def cautions(self) -> list[str]:
        return list(self.once("cautions", lambda: tuple(words.cautions(self))))
