"""Deviances of smaller models, and the tests that compare them."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np
from scipy import special

from lmwidgets.arrays import Floats, Ints, divide
from lmwidgets.fit.design import Design
from lmwidgets.fit.solve import solve
from lmwidgets.fit.term_tests import Anova, NestedTest, TermHypothesis
from lmwidgets.generalized import penalised
from lmwidgets.generalized.families.base import Family
from lmwidgets.generalized.families.negative_binomial import NegativeBinomial
from lmwidgets.generalized.newton import NoConvergence, deviance_at, maximise
from lmwidgets.generalized.response import Response
from lmwidgets.generalized.theta import maximise_all
from lmwidgets.wording import listing

if TYPE_CHECKING:
    from lmwidgets.generalized.fit import Generalized

FIRTH_TESTS = "Penalised likelihood-ratio tests: both fits of each have the larger one's penalty."
_ROUNDING = 1e-13  # of the null deviance
_NEAR = 0.05  # a fall in deviance, as a share of the whole, within which it is close to quadratic


def null_deviance(fit: Generalized) -> float:
    """As in R: with the intercept if the model has one, with its offset, and at its θ."""
    if not fit.formula.terms:
        return fit.deviance
    key = ("null deviance", fit.problem.key, fit.formula.intercept)
    with np.errstate(all="ignore"):
        return fit.table.cached(key, lambda: _null_deviance(fit))


def _null_deviance(fit: Generalized) -> float:
    problem, only = fit.problem, np.arange(1)
    if not fit.formula.intercept:
        return deviance_at(problem, np.zeros(fit.design.width))
    if fit.formula.offsets or fit.spec.firth:
        design = Design(fit.sample, fit.spec.with_terms(()))
        problem = replace(problem, design=design, columns=only, penalised=only if fit.spec.firth else None)
        try:
            peak = maximise(problem)
        except NoConvergence:
            return math.nan
        return deviance_at(problem, peak.coefficients) if fit.spec.firth else peak.deviance
    return problem.deviance_about_the_mean()


def misfit(family: Family, response: Response, deviance: float) -> float:
    """What a test takes differences of. Deviances at two values of θ are not comparable, but likelihoods are."""
    return -2 * family.log_likelihood(response, deviance) if isinstance(family, NegativeBinomial) else deviance


def nested_test(larger: Generalized, smaller: Generalized, widest: Generalized) -> NestedTest:
    """A likelihood ratio; or, as in R, F with the widest model's dispersion where that is estimated."""
    df = larger.rank - smaller.rank
    if larger.family.name != smaller.family.name:
        return _across_families(larger, smaller)
    if larger.spec.firth and df:
        before, after = penalised.of_smaller_model(larger, smaller), penalised.of_own_model(larger)
        if math.isnan(before):
            return NestedTest(df, reason="the smaller one could not be fitted with the larger one's penalty and frame")
    else:
        before, after = (misfit(fit.family, fit.outcomes, fit.deviance) for fit in (smaller, larger))
    change = _fall(larger, before, after) if df else 0.0
    measures = {"deviance_change": change}
    if not df or larger.is_exact:
        return NestedTest(df, measures=measures)
    if larger.family.estimates_dispersion:
        f = change / df / widest.dispersion
        return NestedTest(df, f, widest.df_resid, float(special.fdtrc(df, widest.df_resid, f)), measures=measures)
    p_value = float(special.chdtrc(df, change))
    return NestedTest(df, p_value=p_value, lr=change, lr_p_value=p_value, measures=measures)


def _across_families(larger: Generalized, smaller: Generalized) -> NestedTest:
    """Poisson lies on the edge of the negative binomial, so the ratio mixes two χ² (Self and Liang, 1987)."""
    df = larger.rank - smaller.rank
    if not df and isinstance(smaller.family, NegativeBinomial):
        larger, smaller = smaller, larger
    if not (isinstance(larger.family, NegativeBinomial) and smaller.family.name == "poisson"):
        return NestedTest(reason="their families differ")
    lr = max(2 * (larger.measures()["log_lik"] - smaller.measures()["log_lik"]), 0.0)
    p_value = float(special.chdtrc(df + 1, lr) + (special.chdtrc(df, lr) if df else lr == 0)) / 2
    return NestedTest(df + 1, p_value=p_value, lr=lr, lr_p_value=p_value, measures={"deviance_change": lr})


def analysis_of_deviance(fit: Generalized, hypotheses: Sequence[TermHypothesis]) -> Anova:
    df = np.array([each.directions.shape[1] for each in hypotheses])
    changes = np.array([_change(fit, each) if count else 0.0 for each, count in zip(hypotheses, df, strict=True)])
    tested = np.where(df > 0, changes, np.nan)
    columns: dict[str, Floats] = {"df": df, "deviance": changes}
    if fit.family.estimates_dispersion:
        columns["f"] = divide(divide(tested, df), fit.dispersion)
        columns["p_value"] = special.fdtrc(df, fit.df_resid, columns["f"])
        notes = [f"F tests, with Pearson's dispersion on {fit.df_resid:,} degrees of freedom."]
    else:
        columns["p_value"] = special.chdtrc(df, tested)
        notes = [FIRTH_TESTS if fit.spec.firth else "Likelihood-ratio tests."]
    if isinstance(fit.family, NegativeBinomial):
        notes.append("θ is estimated afresh in each model, so the deviance is twice the gain in log-likelihood.")
    if failed := [each.block.label for each, change in zip(hypotheses, changes, strict=True) if math.isnan(change)]:
        notes.append(f"No test of {listing(failed, last='or')}. A smaller model that it needs did not converge.")
    return Anova("analysis of deviance", columns, tuple(columns), tuple(notes))


def _change(fit: Generalized, hypothesis: TermHypothesis) -> float:
    left_out = frozenset(column for block in hypothesis.left_out for column in block.columns)
    both = (left_out.union(hypothesis.block.columns), left_out)
    if fit.spec.firth:
        before, after = (penalised.without(fit, columns, left_out) for columns in both)
    else:
        before, after = (_misfit_without(fit, columns) for columns in both)
    return _fall(fit, before, after)


def _fall(fit: Generalized, before: float, after: float) -> float:
    """Zero where it is only what the iterations left, as between two models that both predict every row."""
    return 0.0 if before - after < np.fmax(_ROUNDING * null_deviance(fit), 0) else before - after


def _misfit_without(fit: Generalized, left_out: frozenset[int]) -> float:
    def compute() -> float:
        try:
            return misfit_of_columns(fit, np.delete(np.arange(fit.design.width), list(left_out)))
        except NoConvergence:
            return math.nan

    if not left_out:
        return misfit(fit.family, fit.outcomes, fit.deviance)
    return fit.once((_misfit_without, left_out), compute)


def misfit_of_columns(fit: Generalized, columns: Ints) -> float:
    """Of the model with only some of the fit's columns. The fit's own regression on those gives it a start."""
    start = None
    if len(columns):
        matrix = np.column_stack([fit.decomposition.r[:, columns], fit.effects])
        nearest = solve(matrix, fit.design.precision[columns])
        if nearest.rss < _NEAR * fit.deviance and not fit.separation:
            start = np.zeros(fit.design.width)
            start[columns] = nearest.coefficients
        columns = columns[nearest.kept]
    problem = replace(fit.problem, columns=columns, penalised=columns if fit.spec.firth else None)
    with np.errstate(all="ignore"):
        problem, peak = maximise_all(problem, start)
    deviance = deviance_at(problem, peak.coefficients) if fit.spec.firth else peak.deviance
    return misfit(problem.family, fit.outcomes, deviance)
