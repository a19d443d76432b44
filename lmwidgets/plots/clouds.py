"""Turns a cloud into marks, reading the rows twice: once for its extent, once for its summaries."""

from __future__ import annotations

import math
from collections.abc import Iterator
from typing import Any, Literal, NamedTuple

import numpy as np

from lmwidgets.arrays import Floats, Ints
from lmwidgets.data.rowset import RowSet
from lmwidgets.fit.sample import CHUNK, Rows
from lmwidgets.plots.scene import Cloud, Color, Dots, Line, Mark, Panel, Rule, Text
from lmwidgets.plots.tally import BoxPlots, Limits, Raster, Smoother
from lmwidgets.wording import clip

MOST_DOTS = 10_000
MOST_HIGHLIGHTS = 2_000
_LABELS = 2
_WIDTHS = (0.62, 2.8)  # as multiples of the usual one: the least dot stays in sight, and the greatest hides few others
_BESIDE_AN_EDGE = 0.16  # the share of the height that a line of text takes in a small panel
_SIDES: tuple[Literal["left", "center", "right"], ...] = ("left", "center", "right")
_JITTER = np.random.default_rng(0).uniform(-1, 1, 4093)  # a prime length, so that it falls in step with no design
_OUTSIDE = 0.035  # how far beyond a window its outliers are set, as a share of its height


class Points(NamedTuple):
    x: Floats
    y: Floats
    group: Ints | None
    positions: Ints
    weights: Floats | None
    extent: tuple[float, float, float, float]


def locate(cloud: Cloud, rows: Rows) -> Points:
    """Where those of the rows are that have a place in this plot."""
    with np.errstate(invalid="ignore", over="ignore", divide="ignore"):
        x, y = cloud.at(rows)
        if cloud.jitter:
            x = np.where(
                x < -0.5, np.nan, x + rows.once(locate, lambda: _JITTER[rows.positions % len(_JITTER)]) * cloud.jitter
            )
        if cloud.window:
            low, high = cloud.window
            margin = _OUTSIDE * (high - low)
            y = np.where(y < low, low - margin, np.where(y > high, high + margin, y))
    group, positions, weights = cloud.group(rows) if cloud.group else None, rows.positions, rows.weights
    extent = _extent(x, y)
    if not math.isfinite(sum(extent)):
        known = np.isfinite(x) & np.isfinite(y)
        x, y, positions = x[known], y[known], positions[known]
        group, weights = (None if values is None else values[known] for values in (group, weights))
        extent = _extent(x, y)
    return Points(x, y, group, positions, weights, extent)


def _extent(x: Floats, y: Floats) -> tuple[float, float, float, float]:
    if not len(x):
        return math.inf, -math.inf, math.inf, -math.inf
    return float(x.min()), float(x.max()), float(y.min()), float(y.max())


def chunks_at(cloud: Cloud, positions: Ints) -> Iterator[Rows]:
    return cloud.fit.sample.rows_at(positions).pieces(CHUNK) if len(positions) else iter(())


def rows_within(cloud: Cloud, x: Limits, y: Limits) -> RowSet:
    """The rows, excluded ones too, whose points lie in a box."""
    fit, inside = cloud.fit, np.zeros(cloud.fit.table.length, dtype=bool)
    excluded = chunks_at(cloud, fit.inclusion.excluded.positions())
    for chunks in (fit.sample.chunks(), excluded):
        for rows in chunks:
            points = locate(cloud, rows)
            inside[points.positions] = (points.x >= x[0]) & (points.x <= x[1]) & (points.y >= y[0]) & (points.y <= y[1])
    return RowSet.from_mask(inside)


def pinned(points: Points, x: Limits, y: Limits) -> Points:
    return points._replace(x=points.x.clip(*x), y=points.y.clip(*y))


def spots(cloud: Cloud, x: Limits, y: Limits, positions: Ints) -> Iterator[Points]:
    """The points of some rows; of very many, one for each spot that they cover."""
    if len(positions) > MOST_HIGHLIGHTS:
        raster = Raster(x, y, 64, 56, is_colored=False)
        for rows in chunks_at(cloud, positions):
            points = pinned(locate(cloud, rows), x, y)
            raster.add(points.x, points.y, None, points.positions)
        positions = raster.occupied()
    return (locate(cloud, rows) for rows in chunks_at(cloud, positions))


def highlights(panel: Panel, positions: Ints) -> list[Mark]:
    """Marks for selected rows, to go on top of a resolved panel."""
    cloud, x, y = panel.cloud, panel.x.limits, panel.y.limits
    assert cloud and x and y
    inclusion = cloud.fit.inclusion
    if inclusion.rows is not None:
        is_drawn = inclusion.rows.has(positions) | inclusion.excluded.has(positions)
        positions = positions[is_drawn]
    shown = (pinned(points, x, y) for points in spots(cloud, x, y, positions))
    return [
        Dots(each.x, each.y, "selected", 3.4 if len(positions) < 300 else 2.2, rows=each.positions) for each in shown
    ]


class PlottedCloud:
    """One cloud on its way to being marks."""

    def __init__(self, cloud: Cloud, count: int, in_one_piece: bool, fineness: int) -> None:
        self.cloud, self.count, self.in_one_piece, self.fineness = cloud, count, in_one_piece, fineness
        self.extent = [math.inf, -math.inf, math.inf, -math.inf]
        self.pieces: list[Points] = []
        self.below = self.above = 0  # the rows outside the cloud's window
        self.beside_edges = np.zeros((2, len(_SIDES)))  # the rows just inside each edge, along it
        self.some_x: list[Floats] = []
        self.raster: Raster | None = None
        self.smoother: Smoother | None = None
        self.box_plots: BoxPlots | None = None
        self.extremes: list[list[tuple[float, int, float, float]]] = [[] for _ in cloud.label_by]

    def measure(self, rows: Rows) -> None:
        points = locate(self.cloud, rows)
        pairs = zip((min, max, min, max), self.extent, points.extent, strict=True)
        self.extent = [pick(old, new) for pick, old, new in pairs]
        if window := self.cloud.window:
            self.below += int((points.y < window[0]).sum())
            self.above += int((points.y > window[1]).sum())
        if self.cloud.smooth:
            self.some_x.append(points.x[:: 1 + self.count // 400].copy())
        if self.in_one_piece or self.count <= MOST_DOTS:
            self.pieces.append(points)

    def prepare(self, panel: Panel) -> None:
        assert panel.x.limits and panel.y.limits
        cloud, self.x, self.y = self.cloud, panel.x.limits, panel.y.limits
        if self.count > MOST_DOTS and cloud.shows_points:
            lines = int(self.fineness * panel.shape)
            self.raster = Raster(self.x, self.y, self.fineness, lines, cloud.colors is not None)
        groups = 1 if cloud.colors is None else len(cloud.colors)
        if cloud.smooth and groups <= 5 and self.count >= 12 * groups and self.extent[0] < self.extent[1]:
            self.smoother = Smoother(np.concatenate(self.some_x), self.x, groups, cloud.trends)
        if cloud.boxes and self.extent[0] <= self.extent[1]:
            self.box_plots = BoxPlots(self.y, cloud.boxes, len(self.pieces) == 1 and self.count <= MOST_DOTS)

    def tally(self, points: Points) -> None:
        x, y = points.x, points.y
        if not len(x):
            return
        if self.raster:
            self.raster.add(x, y, self._colors(points), points.positions)
        if self.smoother:
            self.smoother.add(x, y, points.group, None if self.cloud.is_standardized else points.weights)
        if self.box_plots:
            self.box_plots.add(x, y)
        if window := self.cloud.window:
            depth = _BESIDE_AN_EDGE * (self.y[1] - self.y[0])
            for counts, start in zip(self.beside_edges, (window[0], window[1] - depth), strict=True):
                counts += np.histogram(x[(y >= start) & (y <= start + depth)], len(_SIDES), self.x)[0]
        for score_of, extremes in zip(self.cloud.label_by, self.extremes, strict=True):
            scores = score_of(x, y)
            for _ in range(min(_LABELS, len(x))):
                best = scores.argmax()
                extremes.append((float(scores[best]), int(points.positions[best]), float(x[best]), float(y[best])))
                scores[best] = -1

    def _colors(self, points: Points) -> Any:
        return None if self.cloud.colors is None or points.group is None else self.cloud.colors.take(points.group)

    def _dots(self, points: Points, radius: float, alpha: float) -> Iterator[Dots]:
        """A mark has one radius, so dots of many sizes are dealt among a few marks, the largest beneath."""
        colors = self._colors(points)
        if self.cloud.sizes is None:
            yield Dots(points.x, points.y, "point" if colors is None else colors, radius, alpha, rows=points.positions)
            return
        areas = self.cloud.sizes(self.cloud.fit.sample.rows_at(points.positions))
        radii = np.rint(2 * radius * np.sqrt(areas).clip(*_WIDTHS)) / 2
        for size in np.unique(radii)[::-1].tolist():
            own = radii == size
            color: Color | Ints = "point" if colors is None else colors[own]
            yield Dots(points.x[own], points.y[own], color, size, alpha, rows=points.positions[own])

    def points(self) -> list[Mark]:
        if not self.cloud.shows_points:
            return []
        if self.raster:
            return list(self.raster.image("point"))
        crowding = min(max(math.log10(self.count / 30) / 2.5, 0), 1)
        alpha = (0.8 - 0.5 * crowding) * (0.6 if self.cloud.faint and not self.cloud.sizes else 1)
        radius = round(3.4 - 2.2 * crowding, 1)
        return [dots for points in self.pieces for dots in self._dots(points, radius, round(alpha, 2))]

    def summaries(self) -> list[Mark]:
        marks = self.box_plots.marks() if self.box_plots else []
        for at, (x, y) in enumerate(self.smoother.curves() if self.smoother else []):
            colors = self.cloud.colors
            marks.append(Line(x, y, "smooth" if colors is None else int(colors[at]), 1.6, dashed=colors is not None))
        named = {row: (x, y) for best in self.extremes for _, row, x, y in sorted(best, reverse=True)[:_LABELS]}
        named = {row: (x, y) for row, (x, y) in named.items() if self._is_clear_of_edges(y)}
        return marks + self._edges() + self._labels(named if self.cloud.shows_points else {})

    def _edges(self) -> list[Mark]:
        """A rule at each side of the window that has rows beyond it, with their number where it covers fewest."""
        marks: list[Mark] = []
        low, high = self.cloud.window or self.y
        edges = ((low, self.below, "below", 0.7), (high, self.above, "above", -0.7))
        for (edge, count, side, lift), covered in zip(edges, self.beside_edges, strict=True):
            if count:
                at = int(covered.argmin())
                x = np.linspace(*self.x, len(_SIDES))[at]
                marks += [Rule(edge, dashed=True), Text([x], [edge], [f"{count:,} {side}"], "muted", _SIDES[at], lift)]
        return marks

    def _is_clear_of_edges(self, y: float) -> bool:
        """Whether a name at this height keeps off the edges, and the counts beside them."""
        low, high = self.cloud.window or self.y
        room = 1.4 * _BESIDE_AN_EDGE * (self.y[1] - self.y[0])
        return not ((self.below and y < low + room) or (self.above and y > high - room))

    def _labels(self, named: dict[int, tuple[float, float]], suffix: str = "") -> list[Mark]:
        """Row labels, on the side that has room and no other label."""
        index = self.cloud.fit.table.index
        taken: list[tuple[float, float, float]] = []
        sides = {"left": Text([], [], [], "muted", "left"), "right": Text([], [], [], "muted", "right")}
        for row, (x, y) in named.items():
            across, up = (x - self.x[0]) / (self.x[1] - self.x[0]), (y - self.y[0]) / (self.y[1] - self.y[0])
            text = clip(str(index[row]), 12) + suffix
            width = 0.038 * len(text) + 0.03  # under a half, so that one side always has room
            options = [("left", across, across + width), ("right", across - width, across)]
            if across < 0.5:  # outwards first, away from the other points
                options.reverse()
            for align, start, stop in options:
                if (
                    start > 0
                    and stop < 1
                    and not any(a < stop and start < b and abs(up - c) < 0.07 for a, b, c in taken)
                ):
                    taken.append((start, stop, up))
                    side = sides[align]
                    side.x, side.y, side.texts = [*side.x, x], [*side.y, y], [*side.texts, text]
                    break
        return [side for side in sides.values() if side.texts]

    def excluded(self, positions: Ints) -> list[Mark]:
        """Hollow marks. One that is far outside the axes sits on their edge, and says so."""
        marks: list[Mark] = []
        for points in spots(self.cloud, self.x, self.y, positions) if self.cloud.shows_points else ():
            shown = pinned(points, self.x, self.y)
            marks.append(Dots(shown.x, shown.y, "ink", 3.6, 0.8, hollow=True, rows=points.positions))
            beyond = np.flatnonzero((shown.x != points.x) | (shown.y != points.y))[:3]
            marks += self._labels({shown.positions[at]: (shown.x[at], shown.y[at]) for at in beyond}, " off scale")
        return marks
