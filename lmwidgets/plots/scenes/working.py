"""Added-variable and component-plus-residual plots that stay readable under a link.

There a residual is a working one. It is huge wherever an unlikely outcome occurred, and such a row has little weight.
So far points are set on the edge, and every summary uses the working weights.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from lmwidgets.fit.design import Block
from lmwidgets.fit.fit import Fit
from lmwidgets.fit.sample import Rows
from lmwidgets.plots.clouds import locate
from lmwidgets.plots.scene import Axis, Cloud, Color, Dots, Line, Panel, Scene, Text, finite_range, remark
from lmwidgets.plots.scenes import partial
from lmwidgets.plots.scenes.binned import bins_for, merged, pieces_of
from lmwidgets.plots.scenes.response import is_binary
from lmwidgets.plots.tally import Smoother
from lmwidgets.stats.scales import has_link

ABOUT_LARGE_DOTS = "Large dots are weighted means of the points."

_LARGE = 3.2
_ROOM_FOR_A_KEY = 0.2  # above the points, as a share of their range
_TAIL = 0.04  # the share of the points at either end that may be out of range
_ROOM = 0.2  # around the other points, as a share of their range
_MOST_SMOOTHED_GROUPS, _LEAST_SMOOTHED_ROWS = 5, 12


def added_variable(fit: Fit, columns: Sequence[int], rough: bool = False) -> Scene:
    scene = partial.added_variable(fit, columns)
    if not has_link(fit):
        return scene
    for at, column in enumerate(columns):
        if np.isinf(fit.estimates[column]):
            scene.panels[at] = _unbounded(fit.design.names[column])
        is_banded = is_binary(fit) or any(part.factor for part in fit.design.block_of[column].parts)
        if is_banded and (cloud := scene.panels[at].cloud):
            cloud.label_by = ()  # in a dense band, a row's name would only cover its neighbours
    pooled = add_weighted_means(fit, [panel for panel in scene.panels if panel.cloud], rough)
    return _with_keys(_with_windows(fit, scene), pooled)


def add_weighted_means(fit: Fit, panels: list[Panel], rough: bool, color: Color = "smooth") -> list[Panel]:
    """Large dots for bins of x, whatever the points' colours. Returns the panels that get them."""
    smoothed = _smoothers(fit, panels, rough)
    for panel, smoother in smoothed:
        weight, x, y = merged(smoother.sums.reshape(3, -1, Smoother.BINS).sum(axis=1), bins_for(fit.n))
        panel.marks.append(Dots(x / weight, y / weight, color, _LARGE))
    return [panel for panel, _ in smoothed]


def _level_means(cloud: Cloud, rough: bool) -> Dots:
    """The weighted mean of the points at each place along x."""
    sums = []
    for rows in pieces_of(cloud.fit, rough):
        (x, y), weights = cloud.at(rows), cloud.fit.working_weights(rows)
        sums.append(pd.DataFrame({"weight": weights, "total": weights * y}).groupby(x).sum())
    places = pd.concat(sums).groupby(level=0).sum()
    means = (places["total"] / places["weight"]).to_numpy()
    return Dots(places.index.to_numpy(float), means, "smooth" if cloud.colors is None else "ink", _LARGE)


def _with_keys(scene: Scene, pooled: list[Panel]) -> Scene:
    """Within the panels, since a small one is shown without its caption. One with coloured groups has their key."""
    for panel in pooled:
        assert panel.cloud
        if panel.cloud.window and panel.cloud.colors is None:
            low, high = panel.cloud.window
            panel.y.reach = (high + _ROOM_FOR_A_KEY * (high - low),)
            panel.marks.append(Text([1.0], [1.0], ["● weighted means"], "smooth", "right", -0.6, in_panel=True))
    scene.add_to_caption(ABOUT_LARGE_DOTS if pooled else "")
    return scene


def partial_residuals(fit: Fit, subjects: Sequence[Block | str], rough: bool = False) -> Scene:
    scene = partial.partial_residuals(fit, subjects, rough)
    if not has_link(fit):
        return scene
    unbounded = [block for block in fit.design.terms if np.isinf(fit.estimates[block.span]).any()]
    names = {name for block in unbounded for variable in block.term for name in variable.columns}
    for at, subject in enumerate(subjects):
        if subject in unbounded or subject in names:
            scene.panels[at] = _unbounded(scene.panels[at].title)
    for panel, smoother in _smoothers(fit, [panel for panel in scene.panels if _has_smoother(panel.cloud)], rough):
        colors = panel.cloud.colors if panel.cloud else None
        for group, (x, y) in enumerate(smoother.curves()):
            color = "smooth" if colors is None else int(colors[group])
            panel.marks.append(Line(x, y, color, 1.6, dashed=colors is not None, sets_limits=False))  # type: ignore[arg-type]
    pooled = []
    for panel in scene.panels:
        if panel.cloud and panel.cloud.jitter:  # of a factor
            panel.marks.append(_level_means(panel.cloud, rough))
            pooled.append(panel)
    return _with_keys(_with_windows(fit, scene), pooled)


def _unbounded(title: str) -> Panel:
    return Panel(title, Axis(hidden=True), Axis(hidden=True), [remark("no finite estimate")])


def _groups(cloud: Cloud) -> int:
    return 1 if cloud.colors is None else len(cloud.colors)


def _has_smoother(cloud: Cloud | None) -> bool:
    if cloud is None or not cloud.smooth:
        return False
    return _groups(cloud) <= _MOST_SMOOTHED_GROUPS and cloud.fit.n >= _LEAST_SMOOTHED_ROWS * _groups(cloud)


def _smoothers(fit: Fit, panels: list[Panel], rough: bool) -> list[tuple[Panel, Smoother]]:
    """Of the points where they truly are, and not where a window sets them."""
    probe, smoothed = fit.sample.rows(fit.sample.probe), []
    for panel in panels:
        assert panel.cloud
        points = locate(panel.cloud, probe)
        if points.extent[0] < points.extent[1]:
            smoother = Smoother(points.x, points.extent[:2], _groups(panel.cloud), panel.cloud.trends)
            smoothed.append((panel, panel.cloud, smoother))
    for rows in pieces_of(fit, rough) if smoothed else ():
        weights = fit.working_weights(rows)
        for _, cloud, smoother in smoothed:
            x, y = cloud.at(rows)
            smoother.add(x, np.nan_to_num(y, posinf=0, neginf=0), cloud.group(rows) if cloud.group else None, weights)
    return [(panel, smoother) for panel, _, smoother in smoothed]


def _with_windows(fit: Fit, scene: Scene) -> Scene:
    probe = fit.sample.rows(fit.sample.probe)
    for panel in scene.panels:
        if cloud := panel.cloud:
            # A box plot would ignore the weights, and rows on the edge cannot be ranked by their height.
            window, label_by = window_of(cloud, probe), cloud.label_by[:1]
            panel.cloud = replace(cloud, smooth=False, boxes=0, faint=True, label_by=label_by, window=window)
    return scene


def window_of(cloud: Cloud, probe: Rows) -> tuple[float, float] | None:
    """It holds most of the points, and the fitted line throughout."""
    heights = cloud.at(probe)[1]
    ordered = np.sort(heights[np.isfinite(heights)])
    if not len(ordered):
        return None
    tail = int(_TAIL * len(ordered))
    low, high = finite_range(ordered[[tail, -1 - tail]], heights - cloud.fit.residuals(probe))
    room = _ROOM * (high - low or 1.0)
    return low - room, high + room
