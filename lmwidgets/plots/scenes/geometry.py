"""Marks that show one coefficient on the ANCOVA plot."""

from __future__ import annotations

import numpy as np

from lmwidgets.arrays import Floats
from lmwidgets.plots.scene import Color, Dots, Line, Mark, Rule, Text
from lmwidgets.plots.scenes.ancova import Ancova
from lmwidgets.stats.claims import readings
from lmwidgets.stats.effect import describe_value
from lmwidgets.stats.geometry import Geometry, Side, geometry
from lmwidgets.wording import clip, listing, number, short


def coefficient_marks(plot: Ancova, column: int, facet: int = 0) -> list[Mark]:
    fit, name = plot.fit, plot.roles.x
    along = name if plot.in_model and not plot.categories else None
    held = plot.effect.held | ({plot.facets.name: plot.facets.settings[facet]} if plot.facets else {})
    found = geometry(fit, column, along, held)
    title = f"{clip(fit.design.names[column], 44)} = {number(fit.estimates[column])}"
    if found is None:
        reason = "It is aliased." if np.isnan(fit.estimates[column]) else "It is not one height, gap or slope here."
        return _caption(title, reason)

    if plot.facets and facet != _own_panel(plot, column, facet):
        return _caption("", "")
    low, high = (-0.5, len(plot.categories.labels) - 0.5) if plot.categories else _extent(plot)
    grid, x = (found.grid, found.x) if along else (np.array([low, high]), (low + high) / 2)
    if plot.categories and found.sides and found.subject == name:
        x = float(found.sides[0].setting.argmax())
    marks: list[Mark] = []
    for side, (values, other) in enumerate(((found.upper, found.lower), (found.lower, found.upper))):
        if values is not None:
            color = _color(plot, found, found.sides[side] if found.sides else None)
            marks.append(Line(grid, values, color, 2.4, dashed=bool(side and found.run_from)))
            if found.sides and other is not None:
                words = found.sides[side].words + ", moved" * bool(side and found.run_from)
                marks.append(_line_label(grid, values, other, words, color))
    margin = 0.02 * (high - low)
    here = f"{name} = {describe_value(fit, along, x)}" if along else ""
    if not low - margin <= x <= high + margin:
        return marks + _caption(title, f"It is measured at {here}, which is off the axis{_at(*found.fixed)}.")
    if found.lower is None and found.run_from is None:
        marks += [Rule(found.end, color="alert", dashed=True), Dots([x], [found.end], "alert", 5)]
        return marks + _caption(title, f"The height of this line{_at(here, *found.fixed)}.")
    is_parallel = found.run_from or found.lower is None or np.allclose(np.diff(found.upper), np.diff(found.lower))
    words = f"{_reading(found)}{_at('' if is_parallel else here, *found.fixed)}."
    return marks + _arrow(found, x, is_left=x > (2 * high + low) / 3) + _caption(title, words)


def _own_panel(plot: Ancova, column: int, asking: int) -> int:
    """A coefficient that is about the panels' factor, or holds at one level of it, is drawn in just one panel."""
    assert plot.facets
    block, factor = plot.fit.design.block_of[column], plot.facets.factor
    for part, at in zip(block.parts, block.positions(column), strict=True):
        if part.factor is factor and factor:
            return at if part.every_level else int(factor.coding.comparisons[at].argmax())
    if factor and factor in readings(plot.fit)[block].at_baseline:
        return int(factor.coding.baseline.round(9).argmax())
    return asking


def _line_label(grid: Floats, values: Floats, other: Floats, words: str, color: Color) -> Text:
    """On the side away from the other line, at the end from which its own line leads away."""
    is_rising = values[-1] > values[0]
    end = -1 if is_rising == (values[-1] > other[-1]) else 0
    lift = 0.9 if values[end] > other[end] else -0.9
    return Text([grid[end]], [values[end]], [words], color, "right" if end else "left", lift)


def _at(*settings: str) -> str:
    return f", at {listing(filter(None, settings), 3)}" if any(settings) else ""


def _extent(plot: Ancova) -> tuple[float, float]:
    ranges = plot.ranges()
    return float(np.nanmin(ranges)), float(np.nanmax(ranges))


def _color(plot: Ancova, found: Geometry, side: Side | None) -> Color:
    if side and found.subject == plot.roles.by and np.ndim(side.setting) and side.setting.max() > 1 - 1e-9:
        return plot.color(int(side.setting.argmax()))
    return "ink" if found.sides is None or side is found.sides[0] else "muted"


def _arrow(found: Geometry, x: float, is_left: bool) -> list[Mark]:
    marks: list[Mark] = []
    if found.run_from and found.lower is None:
        begin, height = found.run_from
        marks.append(Line([begin, x], [height, height], "alert", 1.6, dashed=True))
        marks.append(
            Text(
                [(begin + x) / 2],
                [height],
                [f"run {short(found.run)}"],
                "alert",
                lift=-0.9 if found.end > height else 0.9,
            )
        )
    label = Text(
        [x],
        [(found.start + found.end) / 2],
        [number(found.end - found.start) + f" = {short(found.multiple, 3)} × gap" * (abs(found.multiple - 1) > 1e-9)],
        "alert",
        "right" if is_left else "left",
        strong=True,
    )
    return [*marks, Line([x, x], [found.start, found.end], "alert", 2.6, arrow=True), label]


def _reading(found: Geometry) -> str:
    rise, run = short(found.end - found.start), f"over a run of {short(found.run)} in {' × '.join(found.run_in)}"
    scaled = "" if abs(found.multiple - 1) < 1e-9 else f"{short(found.multiple, 3)} × "
    if found.lower is None:
        return f"A rise of {rise} {run}"
    if found.run_from:
        return f"A difference of slopes: {scaled}the extra rise is {rise} {run}"
    if found.crossed[1:]:
        gap = f"{scaled}the gap between the means of the {' × '.join(found.crossed)} cells that it adds and subtracts"
    else:
        gap = f"{scaled}the gap between these lines" if scaled else "The gap between these lines"
    return f"{gap}, {rise}, {run}" if found.run_in else gap


def _caption(title: str, words: str) -> list[Mark]:
    """Always the last two marks."""
    return [
        Text([0.0], [1.0], [title], "ink", "left", -0.9, strong=True, in_panel=True),
        Text([0.0], [1.0], [words], "ink", "left", -2.2, in_panel=True),
    ]
