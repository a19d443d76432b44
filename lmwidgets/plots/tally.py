"""Summaries of a cloud that can be built a chunk of rows at a time."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import accumulate

import numpy as np

from lmwidgets.arrays import Floats, Ints
from lmwidgets.plots.scene import PALETTE_SIZE, Boxes, Color, Density, Dots, Line, Mark, segments

Limits = tuple[float, float]

_SPAN = 2 / 3
# A fitted curve has taken the broad bends, so windows about it are narrower, if they keep rows enough to be steady.
_LEAST_SPAN, _STEADY_ROWS = 1 / 3, 150
_WINDOWS = np.linspace(0, 1, 9)
_ALONG = np.linspace(0, 1, 14)


def bins_of(values: Floats, limits: Limits, count: int) -> Ints:
    """The limits must hold all of the values."""
    scaled = np.subtract(values, limits[0], dtype=np.float64)
    scaled *= count * (1 - 1e-9) / (limits[1] - limits[0])
    return scaled.astype(np.int32)  # several times quicker than 64 bits


class Smoother:
    """Local linear regression with tricube weights on the nearest two thirds of the rows, from narrow bins.

    That would flatten a spline's bends, and so seem to dispute it. Given each group's fitted curve as `trends`, it
    smooths what is left about the curve, and departs from it only where the rows do.
    """

    BINS = 128

    def __init__(self, some_x: Floats, limits: Limits, groups: int, trends: Sequence[Line] = ()) -> None:
        self.trends, self.rows = trends, 0
        ordered = np.sort(some_x)
        low, self.middle, high = ordered[[len(ordered) // 4, len(ordered) // 2, 3 * len(ordered) // 4]].tolist()
        self.scale = high - low or (limits[1] - limits[0]) / 8
        self.sums = np.zeros((3, groups * self.BINS))

    def add(self, x: Floats, y: Floats, group: Ints | None, weights: Floats | None) -> None:
        self.rows += len(x)
        # The bins are narrowest where the rows are, however skewed x is.
        away = x - self.middle
        away /= np.abs(away) + self.scale
        cell, size = bins_of(away, (-1, 1), self.BINS).astype(np.intp), self.sums.shape[1]
        if size > self.BINS and group is not None:
            cell += group * self.BINS
        weighted = (None, x, y) if weights is None else (weights, x * weights, y * weights)
        for sums, values in zip(self.sums, weighted, strict=True):
            sums += np.bincount(cell, values, size)

    def curves(self) -> list[tuple[Floats, Floats]]:
        groups = [self.sums[:, at : at + self.BINS] for at in range(0, self.sums.shape[1], self.BINS)]
        if len(self.trends) == len(groups) and (total := self.sums[0].sum()):
            rows = np.array([max(self.rows * sums[0].sum() / total, 1) for sums in groups])
            return list(map(_about_a_curve, groups, self.trends, np.clip(_STEADY_ROWS / rows, _LEAST_SPAN, _SPAN)))
        return [_local_lines(sums, _SPAN) for sums in groups]


def _about_a_curve(sums: Floats, trend: Line, span: float) -> tuple[Floats, Floats]:
    is_known = np.isfinite(trend.y)
    if not is_known.any():
        return _local_lines(sums, _SPAN)
    along, heights, sums = trend.x[is_known], trend.y[is_known], sums[:, sums[0] > 0]
    sums[2] -= sums[0] * np.interp(sums[1] / sums[0], along, heights)
    where, departures = _local_lines(sums, span)
    if not len(where):
        return where, departures
    x = np.union1d(where, along[(along > where[0]) & (along < where[-1])])
    return x, np.interp(x, along, heights) + np.interp(x, where, departures)


def _local_lines(sums: Floats, span: float) -> tuple[Floats, Floats]:
    sums = sums[:, sums[0] > 0]
    if sums.shape[1] < 5:
        return np.zeros(0), np.zeros(0)
    weight, (x, y) = sums[0], sums[1:] / sums[0]
    where = np.sort(np.concatenate([x[0] + (x[-1] - x[0]) * _ALONG, x[3 : -1 : 1 + len(x) // 16]]))
    share = weight.cumsum()
    share = (share - weight / 2) / share[-1]
    firsts = _WINDOWS * (1 - span)
    starts, ends = np.interp(firsts, share, x), np.interp(firsts + span, share, x)
    middles = (starts + ends) / 2
    reach = np.maximum(where - np.interp(where, middles, starts), np.interp(where, middles, ends) - where)
    distance = x - where[:, None]
    distance /= np.maximum(1.02 * reach, 1.2 * np.partition(np.abs(distance), 2)[:, 2])[:, None]  # three bins at least
    near = np.minimum(np.abs(distance), 1)
    near = 1 - near * near * near
    near *= near * near * weight
    moment = near * distance
    total, first, second = near.sum(axis=1), moment.sum(axis=1), (moment * distance).sum(axis=1)
    second += 1e-9 * total
    return where, (second * (near @ y) - first * (moment @ y)) / (total * second - first * first)


class BoxPlots:
    """Quartiles and whiskers at each position: exact from one chunk, and to within a pixel from several."""

    BINS = 1024

    def __init__(self, limits: Limits, count: int, is_exact: bool) -> None:
        self.limits, self.count = limits, count
        self.counts = None if is_exact else np.zeros(count * self.BINS, dtype=np.intp)
        self.exact: tuple[Floats, Ints] | None = None

    def add(self, x: Floats, y: Floats) -> None:
        position = np.rint(x).astype(np.intp)
        if self.counts is None:
            self.exact = y, position
        else:
            self.counts += np.bincount(
                position * self.BINS + bins_of(y, self.limits, self.BINS), None, len(self.counts)
            )

    def marks(self) -> list[Mark]:
        # Adding each box's position to values between 0 and 1 puts all of the boxes into one sorted array.
        low, span = self.limits[0], (self.limits[1] - self.limits[0]) * (1 + 1e-9)
        if self.counts is not None:
            occupied = np.flatnonzero(self.counts)
            values, seen = (occupied + 0.5) / self.BINS, self.counts[occupied].cumsum()
        else:
            assert self.exact
            values = np.sort((self.exact[0] - low) / span + self.exact[1])
            seen = np.arange(1, len(values) + 1)
        edges = np.concatenate([[0], seen])[np.searchsorted(values, np.arange(self.count + 1))]
        at = np.flatnonzero(edges[1:] > edges[:-1])
        ranks = edges[at] + np.array([[0.25], [0.5], [0.75]]) * (edges[at + 1] - edges[at] - 1)
        below, above = (values[np.searchsorted(seen, rank, "right")] for rank in (np.floor(ranks), np.ceil(ranks)))
        first, median, third = below + (above - below) * (ranks % 1)
        fence = 1.5 * (third - first)
        least = np.minimum(values[np.searchsorted(values, np.maximum(first - fence, at))], first)
        most = np.maximum(
            values[np.searchsorted(values, np.minimum(third + fence, at + 1 - 1e-10), "right") - 1], third
        )
        least, first, median, third, most = low + (np.array([least, first, median, third, most]) - at) * span
        both = np.concatenate([at, at])
        whiskers = segments(both, np.concatenate([least, third]), both, np.concatenate([first, most]), "ink", 1)
        medians: Line = segments(at - 0.3, median, at + 0.3, median, "ink", 2)
        return [Boxes(at - 0.3, at + 0.3, first, third, "ink", 0.0, outlined=True), whiskers, medians]


class Raster:
    """Counts rows in a grid, and keeps one row of each cell, so that lone ones can be drawn as themselves."""

    def __init__(self, x: Limits, y: Limits, columns: int, lines: int, is_colored: bool) -> None:
        self.x, self.y, self.columns, self.lines = x, y, columns, lines
        self.colors = PALETTE_SIZE if is_colored else 1
        self.counts = np.zeros(columns * lines * self.colors, dtype=np.int32)
        self.members = np.zeros((4, columns * lines))  # position, x, y and colour
        self._is_empty = np.ones(columns * lines, dtype=bool)

    def add(self, x: Floats, y: Floats, color: Ints | None, positions: Ints) -> None:
        cell = bins_of(y, self.y, self.lines)
        cell *= self.columns
        cell += bins_of(x, self.x, self.columns)
        cell = cell.astype(np.intp)
        arrival = np.full(len(self._is_empty), -1, dtype=np.int32)
        arrival[cell] = np.arange(len(cell), dtype=np.int32)
        fresh = np.flatnonzero((arrival >= 0) & self._is_empty)
        chosen = arrival[fresh]
        for stored, values in zip(self.members, (positions, x, y, color), strict=True):
            stored[fresh] = 0 if values is None else values[chosen]
        self._is_empty[fresh] = False
        np.add.at(self.counts, cell if color is None else cell + color * len(arrival), np.int32(1))

    def occupied(self) -> Ints:
        return self.members[0, ~self._is_empty].astype(np.intp)

    def image(self, color: Color) -> tuple[Density, Dots]:
        """The density, and the rows to draw on top of it because they have few neighbours."""
        by_color = self.counts.reshape(self.colors, -1)
        counts = by_color.sum(axis=0, dtype=np.int32) if self.colors > 1 else self.counts
        around = np.zeros((self.lines + 4, self.columns + 4), dtype=np.uint8)
        around[2:-2, 2:-2] = (counts > 0).reshape(self.lines, self.columns)
        around = around[:-4] + around[1:-3] + around[2:-2] + around[3:-1] + around[4:]
        around = around[:, :-4] + around[:, 1:-3] + around[:, 2:-2] + around[:, 3:-1] + around[:, 4:]
        filled = np.flatnonzero(counts > 0)
        amount = counts[filled]
        opacity = np.zeros(len(counts), dtype=np.uint8)
        opacity[filled] = 115 + 140 * np.log(amount, dtype=np.float32) / np.log(max(amount.max(initial=0), 8))
        rows, x, y, own = self.members[:, filled[around.ravel()[filled] <= 4]]
        lone = Dots(x, y, color if self.colors == 1 else own.astype(np.intp), 1.5, 0.6, rows=rows.astype(np.intp))
        if self.colors == 1:
            return Density(opacity, color, self.columns), lone
        # Each cell takes the colour of one of its rows, by lot, as overplotted points would.
        lot = (filled * filled % 4093 * 0.618034 % 1) * amount
        colors = np.zeros(len(counts), dtype=np.uint8)
        colors[filled] = sum(passed <= lot for passed in accumulate(by_color.take(filled, axis=1)))
        return Density(opacity, colors, self.columns), lone
