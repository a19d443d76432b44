"""Finishes a scene for drawing: fixes its axes, and replaces each cloud by marks."""

from __future__ import annotations

import math
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import numpy as np

from lmwidgets.fit.sample import CHUNK, Rows
from lmwidgets.plots.clouds import MOST_HIGHLIGHTS, PlottedCloud, locate
from lmwidgets.plots.scene import Area, Axis, Boxes, Dots, Line, Mark, Panel, Scene, finite_range
from lmwidgets.plots.tally import Limits
from lmwidgets.plots.ticks import date_ticks, transformed_ticks


def resolve(scene: Scene, fineness: int, rough: bool = False) -> Scene:
    """`fineness` is the number of density cells across a panel. A rough scene shows a sample of the rows."""
    clouds = {at: panel.cloud for at, panel in enumerate(scene.panels) if panel.cloud}
    if not clouds:
        return replace(scene, panels=_with_limits(scene, {}, None))
    fit = next(iter(clouds.values())).fit
    sample = fit.sample
    whole = sample.rows(sample.probe) if rough else sample.rows() if sample.n <= CHUNK else None
    count = whole.count if whole else sample.n
    plotted_clouds = {at: PlottedCloud(cloud, count, whole is not None, fineness) for at, cloud in clouds.items()}
    for rows in [whole] if whole else sample.chunks():
        for plotted in plotted_clouds.values():
            plotted.measure(rows)

    excluded = fit.inclusion.excluded.positions() if fit.inclusion.excluded else None
    panels = _with_limits(scene, plotted_clouds, None if excluded is None else sample.rows_at(thinned(excluded)))
    for at, plotted in plotted_clouds.items():
        plotted.prepare(panels[at])
        for points in plotted.pieces:
            plotted.tally(points)
    unseen = [plotted for plotted in plotted_clouds.values() if not plotted.pieces]
    for rows in sample.chunks() if unseen else ():
        for plotted in unseen:
            plotted.tally(locate(plotted.cloud, rows))

    for at, plotted in plotted_clouds.items():
        marks = plotted.points()
        if excluded is not None:
            marks += plotted.excluded(thinned(excluded) if rough else excluded)
        panels[at].marks = [*marks, *panels[at].marks, *plotted.summaries()]
    return replace(scene, panels=panels)


def thinned(positions: np.ndarray) -> np.ndarray:
    return positions[:: 1 + len(positions) // MOST_HIGHLIGHTS]


def _with_limits(scene: Scene, plotted_clouds: dict[int, PlottedCloud], excluded: Rows | None) -> list[Panel]:
    x_spans: list[Limits] = []
    y_spans: list[Limits] = []
    for at, panel in enumerate(scene.panels):
        x, y = _reach(panel)
        if plotted := plotted_clouds.get(at):
            x += plotted.extent[:2]
            y += plotted.extent[2:]
            if excluded:
                points = locate(plotted.cloud, excluded)
                x, y = x + _within_reach(points.x, _span(x)), y + _within_reach(points.y, _span(y))
        x_spans.append(_span(x))
        y_spans.append(_span(y))
    if scene.same_x:
        x_spans = [_span(end for span in x_spans for end in span)] * len(x_spans)
    if scene.same_y:
        y_spans = [_span(end for span in y_spans for end in span)] * len(y_spans)
    panels = []
    for panel, x_span, y_span in zip(scene.panels, x_spans, y_spans, strict=True):
        across, up = _finished(panel.x, x_span), _finished(panel.y, y_span)
        marks, underlay = ([_finite(mark, across, up) for mark in layer] for layer in (panel.marks, panel.underlay))
        panels.append(replace(panel, x=across, y=up, marks=marks, underlay=underlay))
    return panels


def _finite(mark: Mark, x: Axis, y: Axis) -> Mark:
    """An interval that has no end runs off the panel."""
    if isinstance(mark, Line | Area):
        coordinates = {"x": x, "y": y}
    elif isinstance(mark, Boxes):
        coordinates = {"bottom": y, "top": y}
    else:
        return mark
    for name, axis in coordinates.items():
        if axis.limits and np.isinf(values := getattr(mark, name)).any():
            low, high = sorted(axis.limits)
            beyond: dict[str, Any] = {
                name: np.nan_to_num(values, nan=np.nan, neginf=2 * low - high, posinf=2 * high - low)
            }
            mark = replace(mark, **beyond)
    return mark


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
    return _extremes(panel.x, xs), _extremes(panel.y, ys)


def _extremes(axis: Axis, arrays: list[np.ndarray]) -> list[float]:
    return [*axis.reach] if axis.limits else [*axis.reach, *finite_range(*arrays)]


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
    ticks = date_ticks(limits, axis.zone) if axis.is_date else axis.ticks
    if axis.transform:
        ticks = transformed_ticks(axis.transform, limits)
    return replace(axis, limits=limits, reach=(), ticks=ticks)
