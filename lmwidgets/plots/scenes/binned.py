"""Means of the response in bins, for plots whose single points say little, as when each is 0 or 1."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import NamedTuple

import numpy as np

from lmwidgets.arrays import Floats, Ints, divide
from lmwidgets.fit.fit import Fit
from lmwidgets.fit.sample import Rows
from lmwidgets.stats.effect import Effect

_SLICES = 64  # of the x axis, which each group then merges into its own bins
_MOST_BINS = 10


class Bins(NamedTuple):
    x: Floats
    linear: Floats  # the mean on the link's scale; infinite where every row is 0, or every row is 1
    group: Ints


def pieces_of(fit: Fit, rough: bool) -> Iterable[Rows]:
    return [fit.sample.rows(fit.sample.probe)] if rough else fit.sample.chunks()


def bins_for(rows: float) -> int:
    """More rows give both more bins and fuller ones: 100 rows have 5."""
    return int(np.clip(round(rows**0.5 / 2), 1, _MOST_BINS))


def merged(sums: Floats, bins: int) -> Floats:
    """Neighbouring columns added up, so that the first row has about the same total in each of `bins`."""
    sums = sums[:, sums[0] > 0]
    if sums.shape[1] <= bins:
        return sums
    middles = (sums[0].cumsum() - sums[0] / 2) / sums[0].sum()
    return np.add.reduceat(sums, np.unique(np.floor(middles * bins), return_index=True)[1], axis=1)


def adjusted_means(
    effect: Effect,
    x_of: Callable[[Rows], Floats],
    group_of: Callable[[Rows], Ints],
    groups: int,
    levels: int,
    rough: bool,
) -> Bins:
    """Each bin is as far from its line, on the link's scale, as its rows' mean is from their fitted mean.

    That is indirect standardisation. With nothing held still it gives the plain mean, and it never leaves the
    response's range. If x has `levels`, each is a bin.
    """
    fit = effect.fit
    if levels:
        edges = np.arange(levels - 1) + 0.5
    else:
        some = np.sort(x_of(fit.sample.rows(fit.sample.probe)))
        some = some[np.isfinite(some)]
        edges = np.unique(some[:: 1 + len(some) // _SLICES])
    width = len(edges) + 1
    sums = np.zeros((6, groups * width))
    for rows in pieces_of(fit, rough):
        x, group, weights, fitted = x_of(rows), group_of(rows), fit.prior_weights(rows), fit.fitted(rows)
        on_line = fit.link.inverse(effect.adjusted(rows) - fit.residuals(rows)) if effect.can_adjust else fitted
        weights = np.ones(rows.count) if weights is None else weights
        # A row with no place goes to one more cell, which is dropped.
        is_placed = np.isfinite(x) & (group >= 0) & (x > -0.5 if levels else True)
        cells = np.where(is_placed, group * width + np.searchsorted(edges, x), sums.shape[1])
        weighted = (weights * values for values in (x, fit.observed(rows), fitted, on_line))
        for total, values in zip(sums, (None, weights, *weighted), strict=True):
            total += np.bincount(cells, values, len(total) + 1)[:-1]
    by_group = [merged(own, levels or bins_for(own[0].sum())) for own in np.split(sums, groups, axis=1)]
    _, weight, *totals = np.hstack(by_group)
    x, observed, fitted, on_line = divide(np.array(totals), weight)
    with np.errstate(all="ignore"):
        linear = fit.link.forward(observed)
        if effect.can_adjust:
            linear = np.where(np.isinf(linear), linear, linear - fit.link.forward(fitted) + fit.link.forward(on_line))
    return Bins(x, linear, np.repeat(np.arange(groups), [own.shape[1] for own in by_group]))
