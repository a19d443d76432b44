"""What a summary and a report say of a least-squares fit."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from lmwidgets.wording import f_clause, fixed, number

if TYPE_CHECKING:
    from lmwidgets.least_squares.fit import LeastSquares

SATURATED = "There are as many coefficients as rows, so the fit is exact and nothing can be tested."
PERFECT = "The fit is perfect, to rounding error, so there are no tests. Is the response made from the predictors?"
WITH_OFFSET = "R² and the sums of squares are those of the response less the offset."
NO_INTERCEPT = "With no intercept, R² is measured from zero, so it is not comparable with the usual one."


def method(fit: LeastSquares) -> Iterator[str]:
    weights = fit.spec.weights
    how = f"weighted least squares, with {weights} as precision weights" if weights else "ordinary least squares"
    yield f"We fitted the linear model {fit.formula.text} by {how}."
    if not fit.formula.terms:
        yield f"Its intercept estimates the {'weighted mean' if weights else 'mean'} of {_explained(fit)}."


def _explained(fit: LeastSquares) -> str:
    return f"{fit.response.label} less the offset" if fit.formula.offsets else fit.response.label


def goodness(fit: LeastSquares) -> Iterator[str]:
    if not fit.df_resid:
        yield "The model has as many coefficients as rows, so it fits exactly and nothing can be tested."
        return
    if fit.is_exact:
        yield "The model fits perfectly, to rounding error, so there are no tests or confidence intervals."
        return
    measures, is_weighted = fit.measures(), bool(fit.spec.weights)
    if fit.rank > fit.design.intercept_columns:
        whole, r2 = ("variance", "R²") if fit.formula.intercept else ("sum of squares about zero", "uncentred R²")
        yield (
            f"The model accounted for {fixed(100 * measures['r2'], 1)}% of the {'weighted ' if is_weighted else ''}"
            f"{whole} of {_explained(fit)} ({r2} = {fixed(measures['r2'], 3)}, "
            f"adjusted R² = {fixed(measures['adj_r2'], 3)}{_overall_test(fit)})."
        )
    yield f"The residual standard deviation was {number(fit.sigma)}{' at unit weight' if is_weighted else ''}."


def summary_line(fit: LeastSquares) -> str:
    measures = fit.measures()
    return (
        f"n = {fit.n:,}, σ = {number(fit.sigma)} on {fit.df_resid:,} df, R² = {fixed(measures['r2'], 3)}, "
        f"adjusted R² = {fixed(measures['adj_r2'], 3)}, AIC = {fixed(measures['aic'], 1)}{_overall_test(fit)}"
    )


def _overall_test(fit: LeastSquares) -> str:
    test = fit.overall_test
    return "" if test.reason else f"; {f_clause(test.f, test.df, test.df_resid, test.p_value)}"
