"""Sums of squares and effect sizes for the tests of a model's terms."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from lmwidgets.arrays import Floats, divide
from lmwidgets.fit.term_tests import Anova, TermHypothesis
from lmwidgets.stats.intercept import carrier_of_intercept, with_intercept

if TYPE_CHECKING:
    from lmwidgets.least_squares.fit import LeastSquares


def analysis_of_variance(fit: LeastSquares, hypotheses: Sequence[TermHypothesis]) -> Anova:
    tests = [each.wald for each in hypotheses]
    df = np.array([*(test.df for test in tests), fit.df_resid])
    sum_sq = np.array([*(((fit.effects @ each.directions) ** 2).sum() for each in hypotheses), fit.rss])
    tested = ("df_resid", "f", "p_value") if fit.has_own_df else ("f", "p_value")
    by_term = {name: np.array([getattr(test, name) for test in tests]) for name in tested}
    by_term |= _effect_sizes(fit, df[:-1], sum_sq[:-1])
    columns = {"df": df, "sum_sq": sum_sq, "mean_sq": divide(sum_sq, df)}
    columns |= {name: np.append(values, np.nan) for name, values in by_term.items()}
    notes = []
    if fit.is_robust and tests:
        notes.append(f"F and p use the {fit.spec.cov} covariance; the sums of squares and their shares do not.")
    if tests and not fit.formula.intercept:
        notes.append(_no_intercept_note(fit))
    essential = ("df", "sum_sq", *tested, "partial_eta_sq")
    return Anova("analysis of variance", columns, essential, tuple(notes), has_residuals=True)


def _effect_sizes(fit: LeastSquares, df: Floats, sum_sq: Floats) -> dict[str, Floats]:
    """Cell-means coding hides the intercept in a factor. Effect sizes leave it out, so that they ignore the coding."""
    total, variance = fit.total_squares, fit.sigma**2
    if not fit.formula.intercept and (centred := with_intercept(fit)) is not fit:
        total, hidden = centred.total_squares, carrier_of_intercept(fit)
        df, sum_sq = df.astype(float), sum_sq.copy()
        df[hidden] = sum_sq[hidden] = np.nan
    return {
        "eta_sq": divide(sum_sq, total),
        "partial_eta_sq": divide(sum_sq, sum_sq + fit.rss),
        "omega_sq": divide(sum_sq - df * variance, total + variance),
        "partial_omega_sq": divide(sum_sq - df * variance, sum_sq + (fit.n - df) * variance),
    }


def _no_intercept_note(fit: LeastSquares) -> str:
    if with_intercept(fit) is fit:
        return "With no intercept, η² and ω² are shares of the sum of squares about zero."
    label = fit.design.terms[carrier_of_intercept(fit)].label
    return (
        f"With no intercept, the row of {label} tests that all of its levels are at zero, not that they are equal, so "
        "it has no η² or ω². Add the intercept to compare them."
    )
