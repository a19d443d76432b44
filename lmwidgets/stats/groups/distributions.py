"""The distribution of the largest of several |t| statistics: Tukey's and Dunnett's.

The tail for a known variance is tabulated once, and then averaged over the estimate of the variance. Tails are kept as
logarithms and never found as one minus something, so that small p-values keep their digits.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.polynomial import chebyshev
from scipy import special

from lmwidgets.arrays import Floats
from lmwidgets.stats.inference import t_critical
from lmwidgets.work import checkpoint

# Beyond this many standard errors the tail is a constant multiple of a single test's, to all the digits that matter.
_FARTHEST = 13
# The table is even in log(1 + 2z), so it is finest near zero, where the tail of many tests turns most sharply.
_NODES = 400
_STEP = math.log1p(2 * _FARTHEST) / (_NODES - 1)
_Z = np.expm1(_STEP * np.arange(_NODES)) / 2
_SINGLE = 2 * special.ndtr(-_Z)  # the tail of one test
_QUINTIC = np.linalg.inv(np.vander(np.arange(6.0)))  # takes six evenly spaced values to the quintic through them
_SAMPLING_BUDGET = 2**25  # points × tests², which is what Dunnett's correction costs
_LOG_DEPTH = 25  # an integral leaves out densities below exp(−25) of the peak, which is about 1e-11
_NORMAL_REACH = 7  # SDs: exp(−7² / 2) is about exp(−_LOG_DEPTH)
_ELEMENTS_AT_ONCE = 2**15  # keeps the work in the processor's cache
_LARGEST_LOADING = 0.9999  # the step of the quadrature shrinks with √(1 − λ²), so λ must stay short of 1
_LARGEST_DF = 1e10  # stands for a known variance: it changes a tail by a share of about t⁴ / (4·df)
_DF_NODES = 24  # of the Chebyshev series in log df, which is then within 2e-5 of the direct value for df 1 to 5,000


def _interpolator(values: Floats, step: float) -> Callable[[Floats], Floats]:
    """Local quintics through values at 0, step, 2·step and so on."""
    coefficients = _QUINTIC @ np.lib.stride_tricks.sliding_window_view(values, 6).T

    def at(x: Floats) -> Floats:
        position = x / step
        piece = np.clip(position - 2, 0, len(values) - 6).astype(np.intp)
        position -= piece
        result = coefficients[0].take(piece)
        for line in coefficients[1:]:
            result = result * position + line.take(piece)
        return result

    return at


@lru_cache(maxsize=64)
def _log_sd_nodes(df: float, tests: int) -> tuple[Floats, float]:
    """Trapezoid nodes for log(s/σ), and the logarithm of their total weight.

    For a smooth integrand that dies away on both sides, the trapezoid rule converges exponentially (Trefethen and
    Weideman, 2014, SIAM Review 56).
    """
    # Half an SD of log(s/σ); or less, since the tail of many tests falls within about 1 / log(tests).
    step = min(0.5 / math.sqrt(2 * df), 0.25 / (1 + math.log(tests)))
    depth = (_LOG_DEPTH + math.log(tests)) / df
    nodes = np.arange(-depth - math.sqrt(depth), math.sqrt(depth), step)
    nodes = nodes[_log_density(nodes, df) > -depth * df]
    return nodes, math.log(np.exp(_log_density(nodes, df)).sum())


def _log_density(log_sd: Floats, df: float) -> Floats:
    return df * (log_sd - np.expm1(2 * log_sd) / 2)


def _across_df(function: Callable[[float], float | Floats], df: Floats) -> Floats:
    """Element i of `function(df[i])`. Among many different df it is interpolated, so that the work stays bounded."""
    logs = np.log(df)
    _, examples, which = np.unique(logs.round(10), return_index=True, return_inverse=True)
    result = np.zeros(len(df))
    if len(examples) <= _DF_NODES:
        for position, example in enumerate(examples):
            result = np.where(which == position, function(float(df[example])), result)
        return result
    centre, half_width = (logs.max() + logs.min()) / 2, np.ptp(logs) / 2
    nodes = chebyshev.chebpts1(_DF_NODES)
    # Column j holds the series of the polynomial that is 1 at node j and 0 at the others.
    cardinals = np.linalg.inv(chebyshev.chebvander(nodes, _DF_NODES - 1))
    for node, series in zip(nodes, cardinals.T, strict=True):
        weights = chebyshev.chebval((logs - centre) / half_width, series)
        result += weights * function(math.exp(centre + half_width * node))
    return result


class LargestT:
    """The largest |t| among `tests` statistics that share one estimate of the variance."""

    def __init__(self, normal_tail: Floats, tests: int) -> None:
        self.tests = tests
        self._table = _interpolator(np.log(normal_tail), _STEP)
        self._far = math.log(2 * normal_tail[-1] / _SINGLE[-1])

    def p_value(self, t: Floats, df: float | Floats) -> Floats:
        """With a `df` for each t, each is judged as if all had its own, as in emmeans."""
        size, df = np.minimum(np.abs(t), 1e150), np.broadcast_to(np.minimum(df, _LARGEST_DF), t.shape)
        known, result = ~np.isnan(size) & (df > 0), np.full(size.shape, np.nan)
        if known.any():
            size, df = size[known], df[known]

            # What is left after the steep part of a single t's tail changes slowly with df.
            def steep_part(df: float | Floats) -> Floats:
                return -df / 2 * np.log1p(size**2 / df)

            logs = _across_df(lambda one: self._log_p(size, one) - steep_part(one), df) + steep_part(df)
            result[known] = np.exp(np.minimum(logs, 0))
        return result

    def _log_p(self, size: Floats, df: float) -> Floats:
        """Where there are more statistics than a table would have nodes, they are read from one."""
        x, step = np.log1p(size), 0.005  # a quintic's error goes as the sixth power of the step
        nodes = int(x.max() / step) + 6
        if nodes >= len(x):
            return self._log_tail(size, df)
        return _interpolator(self._log_tail(np.expm1(step * np.arange(nodes)), df), step)(x)

    def critical(self, df: float | Floats, level: float) -> Any:
        """The |t| that all of the statistics stay below with probability `level`."""
        each = np.atleast_1d(np.minimum(df, _LARGEST_DF))
        known, result = each > 0, np.full(each.shape, np.nan)
        if known.any():
            result[known] = np.exp(_across_df(lambda one: math.log(self._critical(one, level)), each[known]))
        return result if np.ndim(df) else float(result[0])

    def _critical(self, df: float, level: float) -> float:
        """It lies between a single test's and Bonferroni's. Four grids of 25 narrow that by a factor of 24⁴."""
        low = max(0.99 * t_critical(df, level), 1e-12)
        high = low - special.stdtrit(df, (1 - level) / (2 * self.tests))
        target = -math.log1p(-level)
        for _ in range(4):
            grid = np.geomspace(low, high, 25)
            heights = -self._log_tail(grid, df)
            above = min(max(int(np.searchsorted(heights, target)), 1), len(grid) - 1)
            low, high = grid[above - 1 : above + 1]
        return float(np.interp(target, heights, grid))

    def _log_tail(self, t: Floats, df: float) -> Floats:
        nodes, log_total = _log_sd_nodes(df, self.tests)
        result, step = np.empty(len(t)), max(1, _ELEMENTS_AT_ONCE // len(nodes))
        for start in range(0, len(t), step):
            checkpoint()
            some = t[start : start + step, None]
            log_sd = nodes - np.log1p(some**2 / df) / 2  # a large t comes from a small s, so the nodes follow it there
            z = some * np.exp(log_sd)
            logs, far = self._table(np.log1p(2 * np.minimum(z, _Z[-1]))), z > _Z[-1]
            logs[far] = self._far + special.log_ndtr(-z[far])
            logs += _log_density(log_sd, df)
            peak = logs.max(axis=1)
            result[start : start + step] = peak + np.log(np.exp(logs - peak[:, None]).sum(axis=1)) - log_total
        return result


@lru_cache(maxsize=64)
def tukey(levels: int) -> LargestT:
    """For all pairs among `levels` means: the studentized range, divided by √2.

    Integrates, over the largest mean, the chance that some other lies more than the range below it.
    """
    step = 0.25 if levels <= 10 else 0.125  # the largest of many means varies less, and needs a finer step
    span = math.sqrt(2) * _Z[:, None]
    largest = span / 2 + np.arange(-_NORMAL_REACH, _NORMAL_REACH + 0.5, step)
    below = special.ndtr(largest)
    with np.errstate(divide="ignore"):
        all_near = (levels - 1) * np.log1p(-np.minimum(special.ndtr(largest - span) / below, 1))
    density = levels * np.exp(-(largest**2) / 2) / math.sqrt(2 * math.pi) * below ** (levels - 1)
    return LargestT(step * (density * -np.expm1(all_near)).sum(axis=1), levels * (levels - 1) // 2)


def dunnett(correlation: Floats) -> LargestT:
    """For statistics with these correlations.

    Comparisons of independent means with one control share a single common factor, and quadrature is then exact. What
    covariates or robust errors add to that is found from fixed quasi-random points, as a correction to the nearest
    such case.
    """
    loadings = _loadings(correlation)
    if np.abs(_with_loadings(loadings) - correlation).max() < 1e-7:
        return LargestT(_common_factor_tail(loadings.round(10)), len(loadings))
    # The correction makes up for any nearby loadings, so take ones that are quick: not near 1, and few distinct.
    loadings = loadings.clip(-0.98, 0.98).round(10 if len(loadings) <= 20 else 2)
    points = _normal_points(len(loadings))
    correction = _sampled_tail(correlation, points) / _sampled_tail(_with_loadings(loadings), points)
    tail = np.clip(_common_factor_tail(loadings) * correction, _SINGLE, np.minimum(len(loadings) * _SINGLE, 1))
    return LargestT(np.minimum.accumulate(tail), len(loadings))


def _with_loadings(loadings: Floats) -> Floats:
    return np.outer(loadings, loadings) + np.diag(1 - loadings**2)


def _loadings(correlation: Floats) -> Floats:
    """The λ whose products λᵢλⱼ are nearest to the correlations, by alternating least squares.

    All of them move at once, so each goes only half of the way, lest they overshoot together.
    """
    shared = correlation - np.eye(len(correlation))
    sizes, directions = np.linalg.eigh(shared)
    loadings = directions[:, -1] * math.sqrt(max(sizes[-1], 0))
    for _ in range(2000):
        others = np.maximum(loadings @ loadings - loadings**2, 1e-30)
        change = np.clip(shared @ loadings / others, -_LARGEST_LOADING, _LARGEST_LOADING) - loadings
        loadings = loadings + change / 2
        if np.abs(change).max() < 1e-13:
            break
    return np.clip(loadings, -_LARGEST_LOADING, _LARGEST_LOADING)


def _common_factor_tail(loadings: Floats) -> Floats:
    """Given the common factor the statistics are independent, which leaves one integral (Dunnett, 1955, JASA 50)."""
    sizes, repeats = np.unique(np.abs(loadings), return_counts=True)
    spreads = np.sqrt(1 - sizes**2)
    # The integrand turns within the narrowest spread, and more sharply the more statistics there are.
    step = spreads.min() / (1.5 + math.log(len(loadings)) / 2)
    common = np.arange(step / 2, _Z[-1] + 6, step)
    all_inside = np.zeros((_NODES, len(common)))
    for done, (size, spread, times) in enumerate(zip(sizes, spreads, repeats, strict=True)):
        checkpoint(done / len(sizes))
        limit, shift = _Z[:, None] / spread, common * size / spread
        with np.errstate(divide="ignore"):
            all_inside += times * np.log1p(-np.minimum(special.ndtr(shift - limit) + special.ndtr(-shift - limit), 1))
    return -np.expm1(all_inside) @ np.exp(-(common**2) / 2) * (2 * step / math.sqrt(2 * math.pi))


def _normal_points(dimensions: int) -> Floats:
    from scipy.stats import qmc

    # Sobol' points are balanced only in powers of 2. The shift keeps them off 0, whose normal quantile is infinite.
    power = min(max(int(math.log2(_SAMPLING_BUDGET / dimensions**2)), 13), 16)
    return special.ndtri(qmc.Sobol(dimensions, seed=0).random_base2(power) + 2.0**-31).T


def _sampled_tail(correlation: Floats, points: Floats) -> Floats:
    """Sums over which statistic is the largest. Given what it leaves of the others, it is so above a threshold."""
    tests, available = points.shape
    correlation = correlation + 1e-8 * (np.eye(tests) - correlation)  # breaks ties between identical statistics
    sizes, directions = np.linalg.eigh(correlation)
    draws = (directions * np.sqrt(sizes.clip(0))) @ directions.T @ points
    each = min(available, 2 ** int(math.log2(_SAMPLING_BUDGET / tests**2)))
    step = _ELEMENTS_AT_ONCE // tests
    thresholds = np.empty((tests, each))
    for test in range(tests):
        checkpoint(test / tests)
        some = draws[:, test * each % available :][:, :each]
        slope = correlation[test, :, None].copy()
        slope[test] = 0
        upward, downward = 1 / (1 - slope), -1 / (1 + slope)
        for start in range(0, each, step):
            left = some[:, start : start + step] - slope * some[test, start : start + step]
            left[test] = 0
            thresholds[test, start : start + step] = np.maximum(left * upward, left * downward).max(axis=0)
    flat = thresholds.ravel()
    bins = np.minimum(np.ceil(np.log1p(2 * flat) / _STEP), _NODES).astype(np.intp)
    passed = np.bincount(bins, minlength=_NODES + 1).cumsum()[:-1]
    waiting = np.bincount(bins, 2 * special.ndtr(-flat), minlength=_NODES + 1)[::-1].cumsum()[::-1][1:]
    tail = passed * _SINGLE + waiting
    return tail / tail[0]
