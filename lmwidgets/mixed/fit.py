"""A linear mixed model, as a kind of Fit."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import permutations
from typing import Any, ClassVar, Self

import numpy as np
from scipy import sparse, special

from lmwidgets import limits
from lmwidgets.arrays import Floats, invert_triangle
from lmwidgets.errors import ModelError
from lmwidgets.fit.covariance import Covariance
from lmwidgets.fit.fit import Estimation, Fit, ResidualKind
from lmwidgets.fit.held_out import Units
from lmwidgets.fit.linear import Linear
from lmwidgets.fit.measures import COMMON_MEASURES, Measure, likelihood_measures, with_decimals
from lmwidgets.fit.row_estimates import PredictionRequest, RowEstimates
from lmwidgets.fit.sample import CHUNK, Rows
from lmwidgets.fit.solve import Decomposition
from lmwidgets.fit.sub_models import SubModels
from lmwidgets.fit.term_tests import Anova, NestedTest, TermHypothesis
from lmwidgets.least_squares.fit import LeastSquares
from lmwidgets.memo import memoized_property
from lmwidgets.mixed import words
from lmwidgets.mixed.elimination import Elimination, Factorisation, in_order_of_elimination, random_columns
from lmwidgets.mixed.grouping import Grouping
from lmwidgets.mixed.likelihood import Likelihood, Optimum
from lmwidgets.mixed.prediction import RowErrors, Variances, new_group_variance
from lmwidgets.mixed.satterthwaite import Satterthwaite
from lmwidgets.spec.random_terms import RandomTerm
from lmwidgets.spec.terms import Term, contains
from lmwidgets.stats.anova import directions_of_term
from lmwidgets.wording import number

# The trapezoid rule in log t has an error of exp(−π² / step), and cutting its tails one of exp(−3 · reach): about 1e-5.
_STEP, _REACH = 0.8, 4.0


def as_mixed(fit: Fit, what: str) -> Mixed:
    if not isinstance(fit, Mixed):
        raise ModelError(f"{what} needs a model with a random term, such as (1 | g).")
    return fit


class _ByMaximumLikelihood(SubModels):
    """Only their likelihoods are read, so a REML fit of each would be wasted."""

    def fitted(self, mask: int) -> Fit:
        if mask == self.everything:
            return self.fit
        return self.once(mask, lambda: self.fit.refit(replace(self.spec(mask, self.fit.spec), reml=False)))


class Mixed(Fit):
    """Fitted values and residuals include the predicted random effects; rows of the model matrix do not."""

    MEASURES: ClassVar[Mapping[str, Measure]] = COMMON_MEASURES | {
        "sigma": Measure("σ", lambda sigma: number(sigma, 3)),
        "reml_criterion": Measure("REML criterion", with_decimals(1)),
        "icc": Measure("ICC", with_decimals(3)),
        "r2_marginal": Measure("marg. R²", with_decimals(3)),
        "r2_conditional": Measure("cond. R²", with_decimals(3)),
    }
    HEADLINE = ("n", "r2_marginal", "r2_conditional", "icc", "aic")
    COMPARED = ("n", "log_lik", "r2_marginal", "r2_conditional")

    def check_response(self) -> None:
        if not self.spec.is_least_squares:
            raise ModelError("Random terms can be fitted only with the gaussian family and the identity link.")
        if self.is_robust or self.spec.cluster:
            raise ModelError("A mixed model allows for its groups itself, so it takes no cov= or cluster=.")
        spec = replace(self.spec, formula=replace(self.formula, random=()))
        self.pooled = LeastSquares(self.table, spec.on_rows_complete_in(self.formula.columns))  # with no groups

    def estimate(self) -> Estimation:
        if self.pooled.is_exact:
            raise ModelError("The fixed terms fit the response exactly, so nothing is left for the groups to explain.")
        self.groupings = self._groupings()
        self.likelihood = self._likelihood()
        self.optimum = optimum = self._minimise(self.spec.reml)
        # The columns were the pooled fit's Q and its residual, so what is found here is a step from that fit.
        upper, pooled = np.linalg.cholesky(optimum.products[0]).T, self.pooled.decomposition
        inverse, residual_df = invert_triangle(upper[:-1, :-1]), self.likelihood.residual_df(self.spec.reml)
        self.sigma = float(upper[-1, -1]) / math.sqrt(residual_df)
        self._from_pooled = np.vstack([inverse, np.zeros(len(inverse))])
        self._residual_weights = np.append(-inverse @ upper[:-1, -1], 1)
        self.satterthwaite = Satterthwaite(optimum, residual_df)
        r = upper[:-1, :-1] @ pooled.r
        decomposition = Decomposition(
            pooled.kept, r, pooled.inverse @ inverse, np.linalg.norm(r, axis=0), pooled.precision
        )
        return Estimation(
            decomposition,
            self.pooled.coefficients - self.pooled.r_inverse @ self._residual_weights[:-1],
            upper[:-1, :-1] @ self.pooled.effects + upper[:-1, -1],
            Covariance(self.sigma, self.satterthwaite, has_own_df=True),
        )

    def _groupings(self) -> list[Grouping]:
        """In the formula's order."""
        terms: dict[frozenset[str], list[RandomTerm]] = {}
        for term in self.formula.random:
            terms.setdefault(frozenset(term.group), []).append(term)
        for block in self.design.terms:
            same = terms.get(frozenset(variable.column or "" for variable in block.term), [])
            if all(part.factor for part in block.parts) and any(term.intercept for term in same):
                raise ModelError(f"{block.label} is a fixed term, so it cannot have a random intercept too. Keep one.")
        groupings = [Grouping(self.sample, self.spec, own) for own in terms.values()]
        for outer, inner in permutations(groupings, 2):
            if outer.has_intercepts_of(inner):
                raise ModelError(
                    f"The effects of {outer.name} already give each group of {inner.name} its own intercept, so the "
                    "data cannot tell their variances apart. Keep one of the two terms."
                )
        if (size := sum(len(grouping.free[0]) for grouping in groupings)) > limits.COVARIANCE_PARAMETERS:
            raise ModelError(
                f"The random terms have {size:,} variances and correlations, above the limit of "
                f"{limits.COVARIANCE_PARAMETERS}. Take out a random slope, or write || for no correlations."
            )
        return groupings

    def _likelihood(self) -> Likelihood:
        """The one pass over the rows."""
        groupings, nested = in_order_of_elimination(self.groupings)
        zz: Any = 0
        zc: Any = 0
        log_weights, total_weight = 0.0, 0.0
        for rows in self.sample.chunks(min(4 * CHUNK, 4 * self.chunk)):
            z = random_columns(groupings, rows)
            weighted = z.T if rows.weights is None else z.T @ sparse.diags_array(rows.weights)
            zz, zc = zz + weighted.tocsr() @ z, zc + weighted @ self._pooled_columns(rows).T
            log_weights += 0.0 if rows.weights is None else float(np.log(rows.weights).sum())
            total_weight += rows.count if rows.weights is None else float(rows.weights.sum())
        cc = np.diag([*np.ones(self.pooled.rank), self.pooled.rss])
        return Likelihood(Elimination(groupings, nested, zz, zc, cc), self.n, total_weight, log_weights)

    def _pooled_columns(self, rows: Rows) -> Floats:
        return np.vstack([self.pooled.orthonormal(rows), self.pooled.residuals(rows)])

    def _minimise(self, is_restricted: bool, start: Floats | None = None) -> Optimum:
        """A new reference level or coding is the same model, so it starts at the old one's answer, and stays there."""
        formula, merges = self.formula, tuple((name, each.merged) for name, each in self.spec.factors if each.merged)
        slopes = tuple(name for grouping in self.groupings for name in grouping.effect_names)
        key = ("mixed", self.sample.key, formula, merges, slopes, is_restricted)
        known = self.table.recall(key)
        start = known if known is not None else self.likelihood.start() if start is None else start
        optimum = self.likelihood.minimise(is_restricted, start)
        self.table.remember(key, optimum.parameters)
        return optimum

    # The random effects

    @memoized_property
    def variances(self) -> Variances:
        return Variances(self, self.optimum.factors, self.optimum.products[0])

    @property
    def factorisation(self) -> Factorisation:
        return self.variances.factorisation

    @property
    def random_variance(self) -> float:
        """What the random effects add to a row's variance, on average over the rows."""
        return self.sigma**2 * sum(float((factor**2).sum()) for factor in self.optimum.factors)

    @memoized_property
    def standard_effects(self) -> Floats:
        """The predicted effects of the standard columns of Z, in the order of elimination."""
        return self.variances.effects_of_columns @ self._residual_weights

    def random_columns(self, rows: Rows) -> sparse.csr_array:
        return rows.once((self, "random columns"), lambda: random_columns(self.likelihood.problem.groupings, rows))

    def covariance_of(self, grouping: Grouping) -> Floats:
        """Of one level's effects, in the columns as they were written."""
        factor = self.sigma * grouping.to_written @ self.factor_of(grouping)
        return factor @ factor.T

    def factor_of(self, grouping: Grouping) -> Floats:
        return self.optimum.factors[self.likelihood.problem.groupings.index(grouping)]

    def random_part(self, rows: Rows) -> Floats:
        return self.random_columns(rows) @ self.standard_effects

    def residuals(self, rows: Rows, kind: ResidualKind = "working") -> Floats:
        residuals = rows.once((self, "residuals"), lambda: self.observed(rows) - self.fitted(rows))
        return (
            residuals * np.sqrt(np.abs(rows.weights)) if kind == "pearson" and rows.weights is not None else residuals
        )

    def leverage(self, rows: Rows) -> Floats:
        """On a row's own fitted value, through the fixed effects and the random ones."""

        def compute() -> Floats:
            weights = 1.0 if rows.weights is None else rows.weights
            return weights * self.variances.of_mean(rows, self.random_columns(rows)) / self.sigma**2

        return rows.once((self, "leverage"), compute)

    def influence_directions(self, rows: Rows) -> Floats:
        return self.variances.directions(rows, self.random_columns(rows))

    def new_row_variance(self, weights: Any) -> Any:
        """In a known group."""
        return self.sigma**2 / weights

    def new_group_variance(self, settings: Mapping[str, Any]) -> Any:
        return new_group_variance(self, settings)

    def with_random_effects(self, rows: Rows, fixed: RowEstimates, request: PredictionRequest) -> RowEstimates:
        if not (request.uses_groups or request.is_new_row):
            return fixed
        errors, estimate = RowErrors(self, rows, request.uses_groups, request.is_new_row), fixed.estimate
        known = np.where(np.logical_and.reduce([each.is_complete(rows) for each in self.groupings]), 1.0, np.nan)
        is_new = np.zeros(rows.count, dtype=bool)
        with np.errstate(all="ignore"):  # new rows may have gaps
            if request.uses_groups:
                estimate = (estimate + self.random_part(rows)) * known
                is_new = np.logical_or.reduce([grouping.of(rows) < 0 for grouping in self.groupings])
            error = np.where(np.isnan(estimate), np.nan, np.sqrt(errors.variance(self.variances)) * known)
            return RowEstimates(estimate, error, errors.df() if request.needs_df else fixed.df, is_new)

    @memoized_property
    def _outermost(self) -> Grouping:
        """The first grouping that is nested in no other."""
        return next(
            grouping
            for grouping in self.groupings
            if not any(other.count < grouping.count and grouping.lies_within(other) for other in self.groupings)
        )

    def independent_units(self) -> Units:
        return Units("group", self._outermost.name, self._outermost.of(self.sample.rows()))

    def fitted_as_new_units(self, rows: Rows) -> Floats:
        return self.fixed_part(rows) + self.random_columns(rows) @ self._crossed_effects

    @memoized_property
    def _crossed_effects(self) -> Floats:
        """`standard_effects`, with zeros for the outermost grouping and those within it."""
        order = self.likelihood.problem.groupings
        are_lost = [grouping.lies_within(self._outermost) for grouping in order]
        return np.where(np.repeat(are_lost, [each.count * each.width for each in order]), 0.0, self.standard_effects)

    def decorrelated(self, columns: Linear, combinations: Floats, rows: Rows) -> tuple[Floats, Floats]:
        shares = self.pooled.decomposition.r @ combinations
        z = self.random_columns(rows)
        values = columns(rows) - (z @ (self._decorrelating[:, :-1] @ shares)).T
        return values, self.observed(rows) - self.fixed_part(rows) - z @ (self._decorrelating @ self._residual_weights)

    @memoized_property
    def _decorrelating(self) -> Floats:
        """V^(−1/2)·C is C less Z times these.

        V^(−1/2) = (2 / π) ∫ (V + t²)⁻¹ dt, and each of those inverses is this model's with Λ / √(1 + t²).
        """
        nodes = np.exp(np.arange(-_REACH, _REACH + np.abs(self.optimum.parameters).max() + 1, _STEP))
        shares = 2 / math.pi * _STEP * nodes / (1 + nodes**2)
        shares[0] /= 1 - math.exp(-_STEP)  # below it, the terms fall geometrically
        total = np.zeros(self.likelihood.problem.zc.shape)
        for t, share in zip(nodes, shares, strict=True):
            factors = [factor / math.sqrt(1 + t**2) for factor in self.optimum.factors]
            total += share * Factorisation(self.likelihood.problem, factors).effects()
        return total

    # Measures and tests

    @property
    def parameters(self) -> int:
        return self.rank + self.likelihood.size + 1

    def measures(self) -> Mapping[str, float]:
        return self._measures

    @memoized_property
    def _measures(self) -> dict[str, float]:
        """R² is Nakagawa and Schielzeth's (2013), with Johnson's (2014) mean variance for random slopes."""
        unrestricted = self._minimise(False, self.optimum.parameters) if self.spec.reml else self.optimum
        pooled = self.pooled.decomposition
        # The likelihood saw orthonormal columns, and REML's depends on the units of the real ones.
        log_det = 2 * float(np.log(np.abs(pooled.r[:, pooled.kept].diagonal())).sum())
        fixed = float(self.sample.gather(lambda rows: self.fixed_part(rows) - self.offset(rows)).var(ddof=1))
        random = self.random_variance
        residual = self.sigma**2 / (self.sample.spread(self.spec.weights).mean if self.spec.weights else 1)
        return {
            "n": self.n,
            "df_resid": self.n - self.parameters,
            "sigma": self.sigma,
            **likelihood_measures(-unrestricted.deviance / 2, self.n, self.parameters),
            "reml_criterion": self.optimum.deviance + log_det if self.spec.reml else math.nan,
            "icc": random / (random + residual),
            "r2_marginal": fixed / (fixed + random + residual),
            "r2_conditional": (fixed + random) / (fixed + random + residual),
        }

    def statistics(self) -> tuple[Mapping[str, float], list[str]]:
        values = {name: value for name, value in self.measures().items() if name != "df_resid"}
        return values, [] if self.spec.reml else ["A fit by maximum likelihood has no REML criterion."]

    def test_against(self, smaller: Fit, widest: Self | None = None) -> NestedTest:
        """By maximum likelihood.

        A variance is tested on its boundary, where the statistic is an even mixture of χ² with its degrees of freedom
        and with one fewer (Stram and Lee, 1994).
        """
        df = self.parameters - (smaller.parameters if isinstance(smaller, Mixed) else smaller.rank + 1)
        lr = max(2 * (self.measures()["log_lik"] - smaller.measures()["log_lik"]), 0.0)
        if df <= 0:
            return NestedTest(df)
        p_value = float(special.chdtrc(df, lr))
        effects = sum(grouping.width for grouping in self.groupings)
        if effects > (sum(grouping.width for grouping in smaller.groupings) if isinstance(smaller, Mixed) else 0):
            p_value = (p_value + (float(special.chdtrc(df - 1, lr)) if df > 1 else float(lr < 1e-8))) / 2
        return NestedTest(df, p_value=p_value, lr=lr, lr_p_value=p_value)

    @property
    def without_random_terms(self) -> Fit:
        return self.pooled

    def has_random_terms_of(self, other: Fit, rows: Rows, others_rows: Rows) -> bool:
        return all(
            any(own.has_effects_of(theirs, rows, others_rows) for own in self.groupings)
            for theirs in (other.groupings if isinstance(other, Mixed) else ())
        )

    def random_summary(self, label: Callable[[str], str] = str) -> Mapping[str, str]:
        return dict(words.summary(self, label))

    def analyse_terms(self, hypotheses: Sequence[TermHypothesis]) -> Anova:
        """Of the hypotheses that least squares tests, so that they do not depend on the estimated variances."""
        retested = []
        for each in hypotheses:
            left_out = [column for block in each.left_out for column in block.columns]
            pooled = directions_of_term(self.pooled, each.block, left_out)[1]
            directions = np.linalg.qr(self._from_pooled[:-1].T @ pooled)[0]
            retested.append(replace(each, directions=directions, wald=self.wald(directions)))
        analysis = super().analyse_terms(retested)
        if any(contains(other.term, each.block.term) for each in hypotheses for other in each.left_out):
            note = "A term is tested without the interactions that contain it. lmerTest's Type II can differ there."
            return replace(analysis, notes=(*analysis.notes, note))
        return analysis

    def sub_models(self, exceptions: Iterable[Iterable[Term]] = ()) -> SubModels:
        return _ByMaximumLikelihood(self)

    def method(self) -> Iterator[str]:
        return words.method(self)

    def assumptions(self) -> str:
        spread = "variance inversely proportional to the weights" if self.spec.weights else "constant variance"
        return f"Standard errors assume normal random effects, and independent errors with {spread} within groups."

    def goodness(self) -> Iterator[str]:
        return words.goodness(self)

    def cautions(self) -> list[str]:
        return list(words.cautions(self))
