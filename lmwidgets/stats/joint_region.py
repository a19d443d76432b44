"""The joint confidence region of two coefficients: the pairs of values that the model's Wald test does not reject."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np
from scipy import special

from lmwidgets.arrays import Floats, row_norms, triangle
from lmwidgets.errors import ModelError
from lmwidgets.fit.covariance import JointTest
from lmwidgets.fit.fit import Fit
from lmwidgets.stats.inference import Estimates, check_level

_MOST_COMPARED = 200  # coefficients, among which the most correlated pair is sought


@dataclass(frozen=True, eq=False)
class JointRegion:
    estimates: Floats
    low: Floats  # of each coefficient's own interval
    high: Floats
    outline: Floats  # 2 × points
    correlation: float  # of the two estimates
    test: JointTest  # that both are zero


def columns_with_errors(fit: Fit) -> list[int]:
    def find() -> list[int]:
        estimates, errors = fit.combine(np.eye(fit.design.width))
        return np.flatnonzero(np.isfinite(estimates) & (errors > 0)).tolist()

    return fit.once(columns_with_errors, find)


def most_correlated(fit: Fit, first: int | None = None) -> tuple[int, int]:
    """The pair, or the partner of `first`. Slopes of different terms come before one term's, and the intercept last."""
    columns = columns_with_errors(fit)[:_MOST_COMPARED]
    if first is not None and first not in columns:
        columns.append(first)
    if len(columns) < 2:
        raise ModelError("A joint region needs two coefficients that each have an estimate and a standard error.")
    factor = fit.covariance_factor[columns]
    factor = factor / np.maximum(row_norms(factor), np.finfo(float).tiny)[:, None]
    term = np.array([fit.design.block_of[at].span.start for at in columns])
    is_slope = np.array(columns) >= fit.design.intercept_columns
    preference = np.where(np.outer(is_slope, is_slope), np.where(term[:, None] == term, 2.0, 4.0), 0.0)
    scores = preference + np.abs(factor @ factor.T)
    np.fill_diagonal(scores, -1)
    if first is not None:
        return first, columns[scores[columns.index(first)].argmax()]
    one, other = sorted(divmod(int(scores.argmax()), len(columns)))
    return columns[one], columns[other]


def joint_region(fit: Fit, first: int, second: int, level: float) -> JointRegion:
    check_level(level)
    if first == second:
        raise ModelError("A joint region needs two different coefficients.")
    for column in (first, second):
        if column not in columns_with_errors(fit):
            raise ModelError(f"{fit.design.names[column]} has no estimate with a standard error in this model.")
    pair = np.zeros((2, fit.design.width))
    pair[[0, 1], [first, second]] = 1
    test = fit.joint_test(pair)
    if test.reason:
        raise ModelError(f"These two coefficients have no joint region. {test.reason}")
    each, root = Estimates.of(fit, pair), triangle((pair @ fit.covariance_factor).T).T
    # F grows as the squared distance, at a rate that small-sample corrections change. So it is read off at distance 1.
    rate = fit.joint_test(pair, each.estimate + root[:, 0]).f
    is_chi_squared = math.isinf(test.df_resid)
    critical = special.chdtri(2, 1 - level) / 2 if is_chi_squared else special.fdtri(2, test.df_resid, level)
    angles = np.linspace(0, 2 * math.pi, 181)
    outline = each.estimate[:, None] + math.sqrt(critical / rate) * root @ np.array([np.cos(angles), np.sin(angles)])
    correlation = float(root[0] @ root[1] / row_norms(root).prod())
    return JointRegion(each.estimate, *each.interval(level), outline, correlation, test)
