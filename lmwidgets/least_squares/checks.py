"""Tests of a model's assumptions, each with a reading that describes and gives no verdict."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import astuple, dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import sparse, special

from lmwidgets.arrays import Floats, row_norms
from lmwidgets.errors import ModelError
from lmwidgets.fit.compress import reweighted
from lmwidgets.fit.design import Factor
from lmwidgets.least_squares.fit import LeastSquares
from lmwidgets.stats.influence import leverage_summary, require_residuals, studentized
from lmwidgets.stats.noted import noted
from lmwidgets.stats.shape import shape
from lmwidgets.wording import fixed, number, short
from lmwidgets.work import checkpoint

# Rules of thumb for the caution only: these tests find trifles in many rows, and have little power in few.
_MANY_ROWS, _FEW_ROWS = 1000, 30


@dataclass(frozen=True)
class Check:
    name: str
    statistic: float
    df: float
    p_value: float
    reading: str


def caution(fit: LeastSquares) -> str:
    if fit.n >= _MANY_ROWS:
        return f"With {fit.n:,} rows, departures too small to matter are significant. Judge their size in the plots."
    if fit.n < _FEW_ROWS:
        return f"With {fit.n} rows these tests miss all but gross departures. A large p is not an all-clear."
    return "A small p shows a departure, not that it matters; a large p is not an all-clear. Look at the plots."


def checks(fit: LeastSquares) -> list[Check]:
    require_residuals(fit)
    if fit.df_resid < 2:
        raise ModelError("With one residual degree of freedom, the residuals say nothing about the assumptions.")
    residuals = fit.sample.gather(lambda rows: fit.residuals(rows, "pearson"))
    residuals /= fit.sigma
    # A row with leverage 1 has a residual of 0 by construction, which says nothing of shape or spread.
    free, pinned = np.ones(fit.n, dtype=bool), leverage_summary(fit)[1]
    free[pinned if fit.sample.positions is None else np.searchsorted(fit.sample.positions, pinned)] = False
    results = [*_normality(residuals[free]), _breusch_pagan(fit, residuals, free)]
    for factor in fit.design.factors.values():
        results += _spread_by_group(fit, factor, residuals, free)
    return [*results, _durbin_watson(fit, residuals), _outlier(fit)]


def checks_table(fit: LeastSquares) -> pd.DataFrame:
    table = pd.DataFrame(map(astuple, checks(fit)), columns=["check", "statistic", "df", "p_value", "reading"])
    about_blanks = "Skewness is not a test, and the tests of normality and Durbin-Watson's have no df."
    return noted(table.set_index("check").rename_axis(None), [caution(fit), about_blanks])


def _sign_of(p_value: float, what: str) -> str:
    if math.isnan(p_value):
        return "Cannot be tested here"
    if p_value < 0.001:
        return f"Clear signs {what}"
    return f"Some signs {what}" if p_value < 0.05 else f"No clear sign {what}"


def _normality(residuals: Floats) -> Iterator[Check]:
    distribution = shape(residuals)
    reading = _sign_of(distribution.p_value, "that the residuals are not normal") + "."
    yield Check(distribution.test, distribution.statistic, math.nan, distribution.p_value, reading)
    size, side = abs(distribution.skewness), "right" if distribution.skewness > 0 else "left"
    reading = (
        f"A {'long' if size > 1 else 'somewhat longer'} tail to the {side}." if size > 0.5 else "Nearly symmetric."
    )
    yield Check("Skewness", distribution.skewness, math.nan, math.nan, reading)


def _breusch_pagan(fit: LeastSquares, residuals: Floats, free: NDArray[np.bool_]) -> Check:
    """Koenker's (1981) studentised form: n times the R² of the squared residuals on the model's columns."""
    n, basis = int(free.sum()), fit.orthonormal
    squares = residuals**2
    squares -= squares.mean(where=free)
    squares *= free
    chunks = zip(range(0, fit.n, basis.chunk), fit.sample.chunks(basis.chunk), strict=True)
    moments = basis.rotated(sum(squares[at : at + rows.count] @ basis.unrotated(rows) for at, rows in chunks))
    if fit.formula.intercept and not fit.spec.weights and n == fit.n:
        explained, df = float(moments @ moments), fit.rank - 1
    else:
        # The squares are regressed on the free rows, unweighted and with a constant, so Q is not orthonormal for them.
        pinned = leverage_summary(fit)[1]
        root = reweighted(fit.design, lambda rows: 1.0 - np.isin(rows.positions, pinned)) @ fit.r_inverse
        _, sizes, directions = np.linalg.svd(root[1:], full_matrices=False)
        real = sizes > min(1e-10 + 1e-13 * fit.solution.condition, 1e-5) * row_norms(root.T).max(initial=0)
        explained, df = float(((directions[real] @ moments / sizes[real]) ** 2).sum()), int(real.sum())
    if not df:
        return Check("Breusch-Pagan", math.nan, 0, math.nan, "There are no predictors for the spread to change with.")
    total = float(np.einsum("i,i", squares, squares))
    # With two rows in each cell, the design alone makes the squares fit perfectly.
    statistic = n * explained / total if total > 1e-20 * n and explained < (1 - 1e-9) * total else math.nan
    p_value = float(special.chdtrc(df, statistic))
    reading = _sign_of(p_value, "that the spread changes with the predictors") + "."
    return Check("Breusch-Pagan", statistic, df, p_value, reading)


def _outlier(fit: LeastSquares) -> Check:
    """The largest studentised residual, with its p-value multiplied by the number of rows, as in car."""
    largest, worst, tested = 0.0, 0, 0
    for rows in fit.sample.chunks():
        outlying = studentized(fit, rows)
        tested += int(np.count_nonzero(~np.isnan(outlying)))
        most = int(np.fmax(np.abs(outlying), 0).argmax())
        if abs(outlying[most]) > abs(largest):
            largest, worst = float(outlying[most]), int(rows.positions[most])
    p_value = min(1.0, tested * 2 * float(special.stdtr(fit.df_resid - 1, -abs(largest))))
    chance = "further than chance explains" if p_value < 0.05 else "no further than chance allows"
    reading = f"Row {fit.table.index[worst]} is the furthest from the fit, {chance} among {tested:,} rows."
    return Check("Bonferroni outlier", largest, fit.df_resid - 1, p_value, reading)


def _roughness(fit: LeastSquares) -> tuple[Floats, Floats]:
    """The cross-products of the first and of the second differences down the columns of Q, with its weights."""
    basis = fit.orthonormal
    steps: Any = 0
    bends: Any = 0
    for at in range(0, fit.n, basis.chunk):
        checkpoint()
        # A neighbour on either side; at the ends, the row itself.
        rows = fit.sample.rows(np.arange(at - 1, min(at + basis.chunk, fit.n) + 1).clip(0, fit.n - 1))
        values = basis.unrotated(rows)
        if rows.weights is not None:
            values = sparse.diags_array(np.sqrt(rows.weights)) @ values
        step = values[1:] - values[:-1]
        after = step[1:]
        bend = after - step[:-1]
        steps, bends = steps + after.T @ after, bends + bend.T @ bend
    return basis.rotated(basis.rotated(steps).T), basis.rotated(basis.rotated(bends).T)


def _durbin_watson(fit: LeastSquares, residuals: Floats) -> Check:
    """Two-sided, from a normal distribution with the statistic's exact mean and variance (Durbin and Watson, 1950)."""
    differences, (steps, bends) = np.diff(residuals), _roughness(fit)
    statistic = float(np.einsum("i,i", differences, differences)) / fit.df_resid
    first = 2 * (fit.n - 1) - float(steps.trace())
    second = 2 * (3 * fit.n - 4) - 2 * float(bends.trace()) + float((steps**2).sum())
    mean = first / fit.df_resid
    spread = second - first * mean  # of the eigenvalues; where the design fixes the statistic, it is rounding error
    variance = 2 * spread / (fit.df_resid * (fit.df_resid + 2))
    p_value = 2 * float(special.ndtr(-abs(statistic - mean) / math.sqrt(variance))) if spread > 1e-4 else math.nan
    reading = _sign_of(p_value, f"that neighbouring rows are related (correlation {fixed(1 - statistic / 2, 2)})")
    return Check("Durbin-Watson", statistic, math.nan, p_value, f"{reading}. It matters only if row order does.")


def _spread_by_group(fit: LeastSquares, factor: Factor, residuals: Floats, free: NDArray[np.bool_]) -> list[Check]:
    from scipy.stats import bartlett, levene

    levels = fit.sample.gather(lambda rows: factor.of(rows).astype(np.int16))[free]
    groups = np.split(residuals[free][np.argsort(levels, kind="stable")], np.cumsum(np.bincount(levels))[:-1])
    spreads = {at: float(group.std(ddof=1)) for at, group in enumerate(groups) if len(group) > 1}
    if len(spreads) < 2:
        return []
    narrow, wide = min(spreads, key=spreads.__getitem__), max(spreads, key=spreads.__getitem__)
    if spreads[narrow] > 1e-8:
        ratio = short(spreads[wide] / spreads[narrow], 2)
        size = f"The SD in {factor.levels[wide]} is {ratio} times that in {factor.levels[narrow]}."
    else:
        size = (
            f"The SD is 0 in {factor.levels[narrow]} and {number(spreads[wide] * fit.sigma, 3)} in "
            f"{factor.levels[wide]}."
        )
    usable, results = [groups[at] for at in spreads], []
    # Levene's test has no error term if each group's rows lie equally far from its median, as two rows always do.
    has_error = any(np.ptp(np.abs(group - np.median(group))) > 1e-8 for group in usable)
    can_test = {"Levene": has_error, "Bartlett": spreads[narrow] > 1e-8}
    for name, test, remark in (("Levene", levene, size), ("Bartlett", bartlett, "It also reacts to heavy tails.")):
        with np.errstate(all="ignore"):
            statistic, p_value = map(float, test(*usable)) if can_test[name] else (math.nan, math.nan)
        reading = f"{_sign_of(p_value, 'of unequal spread')}. {remark}"
        results.append(Check(f"{name}, by {factor.name}", statistic, len(usable) - 1, p_value, reading))
    return results
