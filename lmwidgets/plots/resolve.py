"""Finishes a scene for drawing: fixes its axes, and replaces each cloud by marks."""

from __future__ import annotations

import math
from collections.abc import Iterable
from dataclasses import replace

import numpy as np
import pandas as pd

from lmwidgets.data.column import EPOCH
from lmwidgets.fit.sample import CHUNK, Rows
from lmwidgets.plots.clouds import MOST_HIGHLIGHTS, Drawing, locate
from lmwidgets.plots.scene import Area, Axis, Boxes, Dots, Line, Panel, Scene
from lmwidgets.plots.tally import Limits


def resolve(scene: Scene, fineness: int, rough: bool = False) -> Scene:
    """`fineness` is the number of density cells across a panel. A rough scene shows a sample of the rows."""
    clouds = {at: panel.cloud for at, panel in enumerate(scene.panels) if panel.cloud}
    if not clouds:
        return replace(scene, panels=_with_limits(scene, {}, None))
    fit = next(iter(clouds.values())).fit
    sample = fit.sample
    whole = sample.rows(sample.probe) if rough else sample.rows() if sample.n <= CHUNK else None
    count = whole.count if whole else sample.n
    drawings = {at: Drawing(cloud, count, whole is not None, fineness) for at, cloud in clouds.items()}
    for rows in [whole] if whole else sample.chunks():
        for drawing in drawings.values():
            drawing.measure(rows)

    excluded = fit.inclusion.excluded.positions() if fit.inclusion.excluded else None
    panels = _with_limits(scene, drawings, None if excluded is None else sample.rows_at(thinned(excluded)))
    for at, drawing in drawings.items():
        drawing.prepare(panels[at])
        for points in drawing.pieces:
            drawing.tally(points)
    unseen = [drawing for drawing in drawings.values() if not drawing.pieces]
    for rows in sample.chunks() if unseen else ():
        for drawing in unseen:
            drawing.tally(locate(drawing.cloud, rows))

    for at, drawing in drawings.items():
        marks = drawing.points()
        if excluded is not None:
            marks += drawing.excluded(thinned(excluded) if rough else excluded)
        panels[at].marks = [*marks, *panels[at].marks, *drawing.summaries()]
    return replace(scene, panels=panels)


def thinned(positions: np.ndarray) -> np.ndarray:
    return positions[:: 1 + len(positions) // MOST_HIGHLIGHTS]


def _with_limits(scene: Scene, drawings: dict[int, Drawing], excluded: Rows | None) -> list[Panel]:
    spans: list[list[Limits]] = []
    for at, panel in enumerate(scene.panels):
        x, y = _reach(panel)
        if drawing := drawings.get(at):
            x, y = x + drawing.extent[:2], y + drawing.extent[2:]
            if excluded:
                points = locate(drawing.cloud, excluded)
                x, y = x + _within_reach(points.x, _span(x)), y + _within_reach(points.y, _span(y))
        spans.append([_span(x), _span(y)])
    for side, is_shared in enumerate((scene.same_x, scene.same_y)):
        if is_shared:
            shared = _span([value for span in spans for value in span[side]])
            for span in spans:
                span[side] = shared
    return [
        replace(panel, x=_finished(panel.x, x), y=_finished(panel.y, y))
        for panel, (x, y) in zip(scene.panels, spans, strict=True)
    ]


def _reach(panel: Panel) -> tuple[list[float], list[float]]:
    """The extremes of everything in a panel that must be in view."""
    xs: list[np.ndarray] = []
    ys: list[np.ndarray] = []
    for mark in (*panel.underlay, *panel.marks):
        if isinstance(mark, Dots) or (isinstance(mark, Line | Area) and mark.sets_limits):
            xs.append(mark.x)
            ys.append(mark.y)
        elif isinstance(mark, Boxes):
            xs += [mark.left, mark.right]
            ys += [mark.bottom, mark.top]
    found = []
    for axis, arrays in ((panel.x, xs), (panel.y, ys)):
        found.append(list(axis.reach))
        if arrays and not axis.limits and len(values := np.concatenate(arrays, axis=None)):
            found[-1] += [float(np.fmin.reduce(values)), float(np.fmax.reduce(values))]
    return found[0], found[1]


def _span(values: Iterable[float]) -> Limits:
    finite = [value for value in values if math.isfinite(value)]
    return (min(finite), max(finite)) if finite else (math.nan, math.nan)


def _within_reach(values: np.ndarray, span: Limits) -> list[float]:
    """An excluded row may stretch an axis, but not so far that the rows in use become a blur."""
    width = span[1] - span[0]
    near = values[(values > span[0] - 1.5 * width) & (values < span[1] + 1.5 * width)]
    return [float(near.min()), float(near.max())] if len(near) else []


def _finished(axis: Axis, span: Limits) -> Axis:
    if axis.limits:
        return axis
    low, high = (0.0, 1.0) if math.isnan(span[0]) else span
    width = high - low
    if width <= 1e-13 * abs(high):
        width = abs(high) or 1.0
        low, high = low - width / 2, high + width / 2
    # Rounding outwards keeps an axis still when a click moves the points only a little.
    step = 10.0 ** math.floor(math.log10(width / 12))
    step *= 5 if width > 60 * step else 2 if width > 24 * step else 1
    limits = (math.floor((low - 0.025 * width) / step) * step, math.ceil((high + 0.025 * width) / step) * step)
    return Axis(axis.label, limits, (), date_ticks(limits) if axis.is_date else axis.ticks, False, axis.hidden)


def date_ticks(days: Limits) -> list[tuple[float, str]] | None:
    if max(map(abs, days)) > 100_000:
        return None
    start, stop = (EPOCH + pd.Timedelta(days=day) for day in days)
    for length, frequency, pattern in _CALENDAR:
        if days[1] - days[0] > 2.2 * length:
            dates = pd.date_range(start.ceil("D" if length >= 1 else frequency), stop, freq=frequency)
            shown = dates[:: 1 + len(dates) // 5]
            return [((date - EPOCH) / pd.Timedelta(days=1), date.strftime(pattern)) for date in shown]
    return None


_CALENDAR = (
    (366, "YS", "%Y"),
    (31, "MS", "%b %Y"),
    (1, "D", "%d %b"),
    (1 / 24, "h", "%d %b %H:%M"),
    (1 / 1440, "min", "%H:%M"),
)
