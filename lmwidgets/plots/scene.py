"""A plot as data: panels of marks, which matplotlib and the browser both know how to draw."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from lmwidgets.arrays import Floats, Ints
from lmwidgets.fit.fit import Fit
from lmwidgets.fit.link import Link
from lmwidgets.fit.sample import Rows

PALETTE_SIZE = 10

# A position in the palette, or a role that the theme colours.
Color = int | Literal["ink", "muted", "point", "fit", "smooth", "alert", "selected"]


@dataclass
class Line:
    """NaN breaks the line, so one mark can hold many segments."""

    x: Any
    y: Any
    color: Color = "ink"
    width: float = 1.8
    alpha: float = 1.0
    dashed: bool = False
    arrow: bool = False
    sets_limits: bool = True


@dataclass
class Area:
    x: Any
    y: Any
    color: Color = "fit"
    alpha: float = 0.16
    sets_limits: bool = True


@dataclass
class Boxes:
    left: Any
    right: Any
    bottom: Any
    top: Any
    color: Color = "fit"
    alpha: Any = 1.0  # one value, or one for each box
    outlined: bool = False
    is_square: bool = False  # the browser makes each as wide as it is high, starting from `left`


@dataclass
class Dots:
    x: Any
    y: Any
    color: Color | Ints = "ink"
    radius: float = 3.5
    alpha: float = 1.0
    hollow: bool = False
    rows: Ints | None = None  # positions in the frame, for dots that stand for rows


@dataclass
class Text:
    x: Any
    y: Any
    texts: Sequence[str]
    color: Color = "ink"
    align: Literal["left", "center", "right"] = "center"
    lift: float = 0.0  # in lines of text
    strong: bool = False
    in_panel: bool = False  # x and y run from 0 to 1 across the panel


@dataclass
class Rule:
    """A straight line across the whole panel: x = `at` if vertical, otherwise y = `at` + `slope`·x."""

    at: float
    vertical: bool = False
    slope: float = 0.0
    color: Color = "muted"
    width: float = 1.0
    dashed: bool = False


@dataclass
class Density:
    """An image that fills the panel, bottom row first."""

    opacity: NDArray[np.uint8]
    color: Color | NDArray[np.uint8]
    columns: int


@dataclass
class Cloud:
    """A point for each row of a fit. It is located only when drawn, as dots or as a density."""

    fit: Fit
    at: Callable[[Rows], tuple[Any, Any]]
    group: Callable[[Rows], Ints] | None = None
    colors: Ints | None = None  # of the groups
    jitter: float = 0.0
    smooth: bool = False
    boxes: int = 0  # how many whole-number positions along x get a box plot
    label_by: Sequence[Callable[[Floats, Floats], Floats]] = ()  # the rows that score highest are named
    is_standardized: bool = False  # the heights already allow for the weights, so a smoother must not
    faint: bool = False
    shows_points: bool = True  # if not, only its smoother and box plots are drawn
    window: tuple[float, float] | None = None  # rows that are higher or lower are counted, and set just outside it
    sizes: Callable[[Rows], Floats] | None = None  # each dot's area, as a multiple of the usual one
    trends: Sequence[Line] = ()  # each group's fitted curve, about which its smoother then works

    def at_levels(self, count: int) -> Cloud:
        """Spread out around whole-number positions, with a box plot at each."""
        self.jitter, self.boxes, self.faint = 0.24, count, True
        return self


Mark = Line | Area | Boxes | Dots | Text | Rule | Density


@dataclass
class Axis:
    label: str = ""
    limits: tuple[float, float] | None = None
    reach: tuple[float, ...] = ()  # values that must be in view
    ticks: Sequence[tuple[float, str]] | None = None
    is_date: bool = False
    hidden: bool = False
    transform: Link | None = None  # from the numbers on the ticks to the positions of the marks
    zone: Any = None  # in which dates are written

    @staticmethod
    def of_names(label: str, names: Sequence[str], downwards: bool = False) -> Axis:
        limits = (len(names) - 0.5, -0.5) if downwards else (-0.5, len(names) - 0.5)
        return Axis(label, limits, ticks=list(enumerate(names)))


@dataclass
class Panel:
    title: str
    x: Axis
    y: Axis
    marks: list[Mark] = field(default_factory=list)
    cloud: Cloud | None = None
    underlay: list[Mark] = field(default_factory=list)  # drawn beneath the points
    shape: float = 0.84  # height over width
    lines_of_text: int = 0  # if set, the panel is as tall as this many rows of labels need


@dataclass
class Scene:
    title: str
    panels: list[Panel]
    legend: list[tuple[str, Color]] = field(default_factory=list)
    legend_title: str = ""
    caption: str = ""
    columns: int | None = None
    same_x: bool = False
    same_y: bool = False
    caution: str = ""  # what a figure must still say if it has no room for the whole caption
    is_matrix: bool = False  # the panels of a row have one y, and those of a column one x
    key: str = ""  # what the marks are, in a few words, for a figure that has no room for the caption

    def show_points(self, are_shown: bool) -> None:
        for panel in self.panels:
            if panel.cloud:
                panel.cloud.shows_points = are_shown

    def add_to_caption(self, *sentences: str, is_caution: bool = False) -> None:
        self.caption = " ".join(filter(None, [self.caption, *sentences]))
        if is_caution:
            self.caution = " ".join(filter(None, [self.caution, *sentences]))


def band(x: Any, low: Floats, high: Floats, color: Color, alpha: float = 0.16) -> Area:
    known = ~(np.isnan(low) | np.isnan(high))
    if not known.all():
        x, low, high = x[known], low[known], high[known]
    return Area(np.concatenate([x, x[::-1]]), np.concatenate([low, high[::-1]]), color, alpha)


def segments(x0: Any, y0: Any, x1: Any, y1: Any, color: Color = "ink", width: float = 1.8) -> Line:
    x, y = np.full((2, np.broadcast(x0, y0, x1, y1).size, 3), np.nan)
    x[:, 0], x[:, 1], y[:, 0], y[:, 1] = x0, x1, y0, y1
    return Line(x.ravel(), y.ravel(), color, width)


def finite_range(*arrays: Any) -> tuple[float, ...]:
    """The least and the greatest of the finite values; or nothing, if there is none."""
    values = np.concatenate([np.zeros(0), *arrays], axis=None)
    values = values[np.isfinite(values)]
    return (float(values.min()), float(values.max())) if len(values) else ()


def dodge(count: int) -> Floats:
    """How far to one side of its position each of several groups goes."""
    return (np.arange(count) - (count - 1) / 2) * 0.8 / count


def remark(text: str) -> Text:
    return Text([0.5], [0.5], [text], "muted", in_panel=True)


def palette_positions(natural: Ints) -> Ints:
    """A level keeps its colour whatever the subset or order, unless two would then share one."""
    return natural if natural.max() < PALETTE_SIZE else natural.argsort().argsort() % PALETTE_SIZE
