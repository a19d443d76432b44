"""Ordinary and weighted least squares, as a kind of Fit."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any, ClassVar, Self

import numpy as np
from scipy import special

from lmwidgets.arrays import Floats, Ints
from lmwidgets.data.column import Labels
from lmwidgets.errors import ModelError
from lmwidgets.fit.compress import compressed
from lmwidgets.fit.covariance import Covariance, JointTest
from lmwidgets.fit.fit import Estimation, Fit, ResidualKind
from lmwidgets.fit.held_out import Predicted
from lmwidgets.fit.measures import COMMON_MEASURES, CRITERIA, Measure, likelihood_measures, with_decimals
from lmwidgets.fit.sample import Rows
from lmwidgets.fit.solve import check_sizes, solve
from lmwidgets.fit.term_tests import Anova, NestedTest, TermHypothesis
from lmwidgets.least_squares import words
from lmwidgets.least_squares.anova import analysis_of_variance
from lmwidgets.least_squares.held_out import without_refitting
from lmwidgets.least_squares.squares import adjusted_r2, log_likelihood
from lmwidgets.least_squares.sub_models import SolvedSubModels
from lmwidgets.memo import memoized_property
from lmwidgets.spec.terms import Term, Variable
from lmwidgets.stats.noted import untested
from lmwidgets.wording import number


def as_least_squares(fit: Fit, what: str) -> LeastSquares:
    if not isinstance(fit, LeastSquares):
        raise ModelError(f"{what} is defined only for least squares.")
    return fit


class LeastSquares(Fit):
    MEASURES: ClassVar[Mapping[str, Measure]] = COMMON_MEASURES | {
        "sigma": Measure("σ", lambda sigma: number(sigma, 3)),
        "r2": Measure("R²", with_decimals(3)),
        "adj_r2": Measure("adj. R²", with_decimals(3)),
        "rss": Measure("Residual SS"),
        "sum_sq": Measure("Sum of squares"),
        "mean_sq": Measure("Mean square"),
        "eta_sq": Measure("η²", with_decimals(3)),
        "partial_eta_sq": Measure("Partial η²", with_decimals(3)),
        "omega_sq": Measure("ω²", with_decimals(3)),
        "partial_omega_sq": Measure("Partial ω²", with_decimals(3)),
    }
    HEADLINE = ("n", "r2", "adj_r2", "sigma", "aic")
    COMPARED = ("n", "df_resid", "rss", "r2", "adj_r2")

    def check_response(self) -> None:
        expr = self.response.expr
        column = self.table[expr.value] if expr.op == "column" else None
        if isinstance(column, Labels) and column.problem:
            raise ModelError(column.problem)
        if expr.op == "factor" or self.response.is_basis or (isinstance(column, Labels) and not column.is_boolean):
            problem = f"The response must be one column of numbers, but '{self.response.label}' is not."
            raise ModelError(f"{problem} {self._way_to_model_labels()}".strip())
        self.sample.levels(self.response)

    def _way_to_model_labels(self) -> str:
        try:
            levels = self.sample.levels(self.response)
        except ModelError:  # an ID or free text
            return ""
        if levels is None or len(levels.labels) < 2:
            return ""
        if len(levels.labels) == 2:
            return "For its two labels, use the binomial family (glm)."
        return "To set one of its labels against the rest, use the binomial family (glm) with that as the event."

    @memoized_property
    def regressand(self) -> Variable:
        """What the terms are fitted to: the response, less any offset."""
        if self.formula.offsets:
            return self.formula.response_less_offset
        # A logical response counts as numbers, so the cache must not take it for the factor of the same name.
        is_logical = self.sample.levels(self.response) is not None
        return replace(self.response, key=f"+{self.response.key}") if is_logical else self.response

    def estimate(self) -> Estimation:
        with np.errstate(over="ignore", invalid="ignore"):
            matrix = compressed(self.design, self.regressand).columns(self.design, self.regressand)
        check_sizes(matrix, lambda: [*self.design.names, self.response.label])
        variation = matrix[self.design.intercept_columns :, -1]
        if math.sqrt(variation @ variation) <= 1e-15 * abs(matrix.item(0, -1)):
            what = f"The response '{self.response.label}'{', less the offset,' if self.formula.offsets else ''}"
            raise ModelError(f"{what} is constant in the rows used: nothing to explain.")
        self.solution = solution = solve(matrix, self.design.precision)
        df_resid, self.rss = self.n - solution.rank, solution.rss
        self.sigma = math.sqrt(self.rss / df_resid) if df_resid else math.nan
        covariance = Covariance(self.sigma, df_resid, words.PERFECT if df_resid else words.SATURATED)
        return Estimation(solution, solution.coefficients, solution.effects, covariance)

    def residuals(self, rows: Rows, kind: ResidualKind = "working") -> Floats:
        residuals = rows.once((self, "residuals"), lambda: self.observed(rows) - self.fitted(rows))
        if kind != "pearson":
            return residuals
        if self.is_exact:
            return np.zeros(rows.count)  # what is left is rounding error
        return residuals if rows.weights is None else residuals * np.sqrt(np.abs(rows.weights))

    def held_out(self, folds: Ints | None) -> Iterator[Predicted]:
        return without_refitting(self, folds)

    def new_row_variance(self, weights: Any) -> Any:
        return self.sigma**2 / weights

    @memoized_property
    def total_squares(self) -> float:
        """About the mean, or about zero if there is no intercept."""
        explained = self.effects[self.design.intercept_columns :]
        return float(explained @ explained) + self.rss

    def measures(self) -> Mapping[str, float]:
        return self._measures

    @memoized_property
    def _measures(self) -> dict[str, float]:
        total, explained = self.total_squares, self.effects[self.design.intercept_columns :]
        adjusted = adjusted_r2(self.rss, total, self.n, self.rank, self.formula.intercept) if len(explained) else 0.0
        rss = self.rss if self.df_resid else math.nan  # with no row to spare, σ and so the likelihood are unknown
        return {
            "n": self.n,
            "df_resid": self.df_resid,
            "rss": self.rss,
            "sigma": self.sigma,
            "r2": float(explained @ explained) / total if total else math.nan,
            "adj_r2": float(adjusted),
            **likelihood_measures(float(log_likelihood(self.sample, rss)), self.n, self.rank + 1),  # σ counts
        }

    @memoized_property
    def overall_test(self) -> JointTest:
        """That every coefficient but the intercept is zero."""
        if not self.formula.terms:
            return JointTest(0, reason="The model has no predictor.")
        return self.wald(np.eye(self.rank)[:, self.design.intercept_columns :])

    def statistics(self) -> tuple[Mapping[str, float], list[str]]:
        measures, test = self.measures(), self.overall_test
        values = {name: measures[name] for name in ("n", "df_resid", "sigma", "r2", "adj_r2")} | {"f": test.f}
        if self.has_own_df:
            values["f_df_resid"] = test.df_resid
        values |= {"p_value": test.p_value} | {name: measures[name] for name in ("log_lik", *CRITERIA)}
        return values, untested([("the whole model", test.reason)])

    def sub_models(self, exceptions: Iterable[Iterable[Term]] = ()) -> SolvedSubModels:
        return SolvedSubModels(self, exceptions)

    def test_against(self, smaller: Self, widest: Self | None = None) -> NestedTest:
        """As in R, the variance in the F test is that of the widest model."""
        df, widest = self.rank - smaller.rank, widest or self
        measures = {"sum_sq": max(smaller.rss - self.rss, 0.0) if df else 0.0}
        if not df or self.is_exact:
            return NestedTest(df, measures=measures)
        test = JointTest(df, measures["sum_sq"] / df / widest.sigma**2, widest.df_resid)
        lr = self.n * math.log1p(measures["sum_sq"] / self.rss)
        return NestedTest(df, test.f, test.df_resid, test.p_value, lr, float(special.chdtrc(df, lr)), measures)

    def analyse_terms(self, hypotheses: Sequence[TermHypothesis]) -> Anova:
        return analysis_of_variance(self, hypotheses)

    def method(self) -> Iterator[str]:
        return words.method(self)

    def assumptions(self) -> str:
        variance = "variance inversely proportional to the weights" if self.spec.weights else "constant variance"
        return f"Standard errors assume independent errors with {variance}."

    def goodness(self) -> Iterator[str]:
        return words.goodness(self)

    def summary_line(self) -> str:
        return words.summary_line(self)

    def cautions(self) -> list[str]:
        cautions = [] if self.formula.intercept else [words.NO_INTERCEPT]
        return [*cautions, words.WITH_OFFSET] if self.formula.offsets else cautions
