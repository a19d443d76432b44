"""How well a model fits."""

from __future__ import annotations

import math
from typing import Any

import numpy as np
import pandas as pd

from lmwidgets.arrays import divide
from lmwidgets.fit.fit import Fit
from lmwidgets.fit.sample import Sample
from lmwidgets.fit.wald import JointTest
from lmwidgets.stats.noted import NotedSeries, untested

CRITERIA = {"aic": "AIC", "aicc": "AICc", "bic": "BIC"}


def total_sum_of_squares(fit: Fit) -> float:
    """About the mean, or about zero if there is no intercept."""
    explained = fit.solution.effects[fit.formula.intercept :]
    return float(explained @ explained) + fit.rss


def log_likelihood(sample: Sample, rss: Any) -> Any:
    log_weights = 0.0
    if (weights := sample.weights) is not None:
        log_weights = sample.table.cached(
            ("log weights", sample.key), lambda: sum(np.log(rows.numbers(weights)).sum() for rows in sample.chunks())
        )
    with np.errstate(divide="ignore"):
        return 0.5 * (log_weights - sample.n * (math.log(2 * math.pi) + 1 + np.log(rss / sample.n)))


def information(criterion: str, sample: Sample, rss: Any, rank: Any) -> Any:
    """AIC, AICc or BIC, counting σ, for one model or for arrays of them."""
    return _penalised(criterion, log_likelihood(sample, rss), sample.n, rank + 1)


def _penalised(criterion: str, log_lik: Any, n: int, parameters: Any) -> Any:
    value = -2 * log_lik + parameters * (math.log(n) if criterion == "bic" else 2)
    if criterion == "aicc":
        value = value + divide(2 * parameters * (parameters + 1), np.maximum(n - parameters - 1, 0))
    return value


def adjusted_r2(rss: Any, total: float, n: int, rank: Any, intercept: bool) -> Any:
    return 1 - divide(rss * (n - intercept), total * (n - rank))


def fit_stats(fit: Fit) -> dict[str, float]:
    return fit.once(fit_stats, lambda: _fit_stats(fit))


def _fit_stats(fit: Fit) -> dict[str, float]:
    intercept, total = fit.formula.intercept, total_sum_of_squares(fit)
    explained = fit.solution.effects[intercept:]
    rss = fit.rss if fit.df_resid else math.nan  # with no row to spare, σ and so the likelihood are unknown
    log_lik = float(log_likelihood(fit.sample, rss))
    return {
        "n": fit.n,
        "df_resid": fit.df_resid,
        "sigma": fit.sigma,
        "r2": float(explained @ explained) / total if total else math.nan,
        "adj_r2": float(adjusted_r2(fit.rss, total, fit.n, fit.rank, intercept)) if len(explained) else 0.0,
        "log_lik": log_lik,
        **{name: float(_penalised(name, log_lik, fit.n, fit.rank + 1)) for name in CRITERIA},
    }


def overall_test(fit: Fit) -> JointTest:
    """That every coefficient but the intercept is zero."""
    if not fit.formula.terms:
        return JointTest(0, reason="The model has no predictor.")
    return fit.once(overall_test, lambda: fit.wald(np.eye(fit.rank)[:, fit.formula.intercept :]))


def fit_stats_table(fit: Fit) -> pd.Series:
    stats, test = fit_stats(fit), overall_test(fit)
    values = {name: stats[name] for name in ("n", "df_resid", "sigma", "r2", "adj_r2")} | {"f": test.f}
    if fit.has_own_df:
        values["f_df_resid"] = test.df_resid
    values |= {"p_value": test.p_value} | {name: stats[name] for name in ("log_lik", *CRITERIA)}
    notes = untested([("the whole model", test.reason)])
    if fit.df_resid and math.isnan(stats["aicc"]):
        notes.append("AICc needs at least three more rows than coefficients.")
    if not notes:
        return pd.Series(values, dtype=float)
    table = NotedSeries(values, dtype=float)
    table.attrs["notes"] = notes
    return table


def why_not_comparable(first: Fit, second: Fit) -> str | None:
    """Why the likelihoods of two fits to one table say nothing about each other, rows aside."""
    if first.response != second.response:
        return f"their responses differ ({first.response.label} and {second.response.label})"
    if first.spec.weights != second.spec.weights:
        return "their weights differ"
    return None
