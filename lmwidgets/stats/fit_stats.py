"""How well a model fits."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from lmwidgets.arrays import divide
from lmwidgets.fit.fit import Fit
from lmwidgets.fit.sample import Sample
from lmwidgets.stats.inference import f_tail, wald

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
    f = wald(fit, np.eye(fit.rank)[:, intercept:])
    rss = fit.rss if fit.df_resid else math.nan  # with no row to spare, σ and so the likelihood are unknown
    log_lik = float(log_likelihood(fit.sample, rss))
    return {
        "n": fit.n,
        "df_resid": fit.df_resid,
        "sigma": fit.sigma,
        "r2": float(explained @ explained) / total if total else math.nan,
        "adj_r2": float(adjusted_r2(fit.rss, total, fit.n, fit.rank, intercept)) if len(explained) else 0.0,
        "f": f,
        "p_value": float(f_tail(f, len(explained), fit.df_resid)),
        "log_lik": log_lik,
        **{name: float(_penalised(name, log_lik, fit.n, fit.rank + 1)) for name in CRITERIA},
    }


def why_not_comparable(first: Fit, second: Fit) -> str | None:
    """Why the likelihoods of two fits to one table say nothing about each other, rows aside."""
    if first.response != second.response:
        return f"their responses differ ({first.response.label} and {second.response.label})"
    if first.spec.weights != second.spec.weights:
        return "their weights differ"
    return None
