"""Marks that show one coefficient on the ANCOVA plot."""

from __future__ import annotations

import numpy as np

from lmwidgets.arrays import Floats
from lmwidgets.fit.fit import Fit
from lmwidgets.plots.scene import Color, Dots, Line, Mark, Rule, Text
from lmwidgets.plots.scenes.ancova import Ancova
from lmwidgets.stats.claims import mixed_with, readings
from lmwidgets.stats.effect import describe_value
from lmwidgets.stats.geometry import Geometry, Side, geometry
from lmwidgets.wording import clip, listing, number, short


def coefficient_marks(plot: Ancova, column: int, facet: int = 0) -> list[Mark]:
    fit, name = plot.fit, plot.roles.x
    along = name if plot.in_model and not plot.categories else None
    held = plot.effect.held | ({plot.facets.name: plot.facets.settings[facet]} if plot.facets else {})
    if np.isinf(fit.estimates[column]):
        return _caption(clip(fit.design.names[column], 44), "It has no finite estimate.")
    picture = geometry(fit, column, along, held)
    title = f"{clip(fit.design.names[column], 44)} = {number(fit.estimates[column])}"
    if picture is None:
        return _caption(title, _why_not_drawn(fit, column))

    if plot.facets and facet != _own_panel(plot, column, facet):
        return _caption("", "")
    low, high = (-0.5, len(plot.categories.labels) - 0.5) if plot.categories else _extent(plot)
    grid, x = (picture.grid, picture.x) if along else (np.array([low, high]), (low + high) / 2)
    if plot.categories and picture.sides and picture.subject == name:
        x = float(picture.sides[0].setting.argmax())
    marks = _lines(plot, picture, grid)
    margin = 0.02 * (high - low)
    here = f"{name} = {describe_value(fit, along, x)}" if along else ""
    if not low - margin <= x <= high + margin:
        return marks + _caption(title, f"It is measured at {here}, which is off the axis{_at(*picture.fixed)}.")
    if picture.lower is None and picture.run_from is None:
        marks += [Rule(picture.end, color="alert", dashed=True), Dots([x], [picture.end], "alert", 5)]
        return marks + _caption(title, f"The height of this line{_at(here, *picture.fixed)}.")
    is_parallel = (
        picture.run_from or picture.lower is None or np.allclose(np.diff(picture.upper), np.diff(picture.lower))
    )
    words = f"{_reading(picture)}{_at('' if is_parallel else here, *picture.fixed)}."
    return marks + _arrow(picture, x, is_left=x > (2 * high + low) / 3) + _caption(title, words)


def _why_not_drawn(fit: Fit, column: int) -> str:
    if np.isnan(fit.estimates[column]):
        return "It is aliased."
    if column in mixed_with(fit):
        return "It depends on which aliased column was left out."
    return "It is not one height, gap or slope here."


def _lines(plot: Ancova, picture: Geometry, grid: Floats) -> list[Mark]:
    upper_side, lower_side = picture.sides or (None, None)
    color = _color(plot, picture, upper_side)
    marks: list[Mark] = [Line(grid, picture.upper, color, 2.4)]
    if picture.lower is None:
        return marks
    if upper_side:
        marks.append(_line_label(grid, picture.upper, picture.lower, upper_side.words, color))
    color, is_moved = _color(plot, picture, lower_side), picture.run_from is not None
    marks.append(Line(grid, picture.lower, color, 2.4, dashed=is_moved))
    if lower_side:
        words = f"{lower_side.words}, moved" if is_moved else lower_side.words
        marks.append(_line_label(grid, picture.lower, picture.upper, words, color))
    return marks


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


def _color(plot: Ancova, picture: Geometry, side: Side | None) -> Color:
    if side and picture.subject == plot.roles.by and np.ndim(side.setting) and side.setting.max() > 1 - 1e-9:
        return plot.color(int(side.setting.argmax()))
    return "ink" if picture.sides is None or side is picture.sides[0] else "muted"


def _arrow(picture: Geometry, x: float, is_left: bool) -> list[Mark]:
    marks: list[Mark] = []
    if picture.run_from and picture.lower is None:
        begin, height = picture.run_from
        marks.append(Line([begin, x], [height, height], "alert", 1.6, dashed=True))
        marks.append(
            Text(
                [(begin + x) / 2],
                [height],
                [f"run {short(picture.run)}"],
                "alert",
                lift=-0.9 if picture.end > height else 0.9,
            )
        )
    length = number(picture.end - picture.start)
    if _is_scaled(picture):
        length += f" = {short(picture.multiple, 3)} × gap"
    label = Text(
        [x], [(picture.start + picture.end) / 2], [length], "alert", "right" if is_left else "left", strong=True
    )
    return [*marks, Line([x, x], [picture.start, picture.end], "alert", 2.6, arrow=True), label]


def _is_scaled(picture: Geometry) -> bool:
    return abs(picture.multiple - 1) > 1e-9


def _reading(picture: Geometry) -> str:
    rise, run = (
        short(picture.end - picture.start),
        f"over a run of {short(picture.run)} in {' × '.join(picture.run_in)}",
    )
    scaled = f"{short(picture.multiple, 3)} × " if _is_scaled(picture) else ""
    if picture.lower is None:
        return f"A rise of {rise} {run}"
    if picture.run_from:
        return f"A difference of slopes: {scaled}the extra rise is {rise} {run}"
    if len(picture.crossed) > 1:
        gap = f"{scaled}the gap between the means of the {' × '.join(picture.crossed)} cells that it adds and subtracts"
    else:
        gap = f"{scaled}the gap between these lines" if scaled else "The gap between these lines"
    return f"{gap}, {rise}, {run}" if picture.run_in else gap


def _caption(title: str, words: str) -> list[Mark]:
    """Always the last two marks."""
    return [
        Text([0.0], [1.0], [title], "ink", "left", -0.9, strong=True, in_panel=True),
        Text([0.0], [1.0], [words], "ink", "left", -2.2, in_panel=True),
    ]
