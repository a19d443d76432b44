"""Fits a panel's title, labels, ticks and written marks to the room that it has. Lengths are in points."""

from __future__ import annotations

import math
import re
import textwrap
from collections.abc import Callable
from typing import Any, NamedTuple

import matplotlib as mpl
import numpy as np
from matplotlib.axes import Axes
from matplotlib.text import Annotation
from matplotlib.ticker import MaxNLocator, ScalarFormatter

from lmwidgets.plots.mpl.row_names import place_row_names
from lmwidgets.plots.mpl.text import CHARACTER, LINE, LITERAL, SMALLEST, abridged, fitted, font_size, width_of
from lmwidgets.plots.scene import Axis, Panel, Text
from lmwidgets.wording import fixed

_GAP = 4  # between a point and the text beside it
_NAMES_SHARE = {"x": 0.42, "y": 0.5}  # of a cell, the most that its tick labels may take
CRAMPED = 12  # font sizes: a cell of less height has no room to repeat itself
_CLOSEST_LINES = 1.02  # font sizes: a name that is set close still says more than none
_LONGEST_NAME = {"x": 36, "y": 80}


class Size(NamedTuple):
    width: float
    height: float


class _Names(NamedTuple):
    """How an axis's own tick labels are set."""

    places: tuple[float, ...]
    texts: tuple[str, ...]
    size: float
    angle: int = 0


def names_width(axis: Axis, side: str) -> float:
    """Of the longest tick label, where there is ample room."""
    labels = abridged([label for _, label in axis.ticks or ()], _LONGEST_NAME[side])
    return max((width_of(label, font_size(f"{side}tick.labelsize")) for label in labels), default=0)


class PanelLabels:
    """Whatever the user has changed since it was last fitted is left as they set it."""

    def __init__(self, ax: Axes, panel: Panel, written: list[tuple[Text, list[Annotation]]]) -> None:
        self.ax, self.title, self.axes, self.written = ax, panel.title, {"x": panel.x, "y": panel.y}, written
        self.sides = {"x": ax.xaxis, "y": ax.yaxis}
        self.is_stretchable = panel.cloud is None and not panel.x.hidden
        names = ("medium", "small", "axes.labelsize", "xtick.labelsize", "ytick.labelsize")
        self.sizes = {name: font_size(name) for name in names}
        self.label_steps = {"x": 1, "y": 1}  # above 1, only some of the names have room
        self.is_inner = {"x": False, "y": False}  # a neighbour with the same axis shows its labels
        # The title may say what the x label does, and a neighbour what the y label does.
        stem = panel.x.label.removesuffix(" | others")
        self.is_repeated = {
            "x": bool(stem) and bool(re.search(rf"(?<!\w){re.escape(stem)}(?!\w)", panel.title)),
            "y": False,
        }
        self._is_cramped = False
        self._hides_labels = dict(self.is_inner)
        self._is_shared = {"x": ax in ax.get_shared_x_axes(), "y": ax in ax.get_shared_y_axes()}
        self._applied: dict[str, Any] = {}
        self._seen: dict[str, Any] = {}
        self._has_changed = False
        ax.set_title("", fontsize="medium", y=1, **LITERAL)
        self._title_artist = ax.title
        for name, side in self.sides.items():
            side.set_label_text("", **LITERAL)
            if self.axes[name].hidden or self.axes[name].ticks == []:
                side.set_ticks([])
            elif self.axes[name].ticks is None and type(side.get_major_formatter()) is ScalarFormatter:
                side.set_major_formatter(formatter := _GroupedFormatter())
                formatter.set_powerlimits((-4, 6))

    def is_drawn(self) -> bool:
        """Whether the axes still have the panel: the user may have cleared them."""
        return self.ax.title is self._title_artist

    def fit(self, room: Size, cell: Size, shrink: float) -> bool:
        """`room` is the axes', and `cell` also has their labels. Returns whether the layout must be made again."""
        self._has_changed = False
        size, width = self.sizes["medium"] * shrink, min(1.2 * room.width, max(0.85 * cell.width, room.width))
        is_cramped = cell.height < CRAMPED * self.sizes["medium"]
        self._set_text("title", self.ax.title, *fitted(self.title, width, size), width)
        has_title = self.ax.title.get_text() == self._seen["title"][0]  # and not the user's
        self._fit_gaps(is_cramped)
        for name, length, depth in (("x", room.width, cell.height), ("y", room.height, cell.width)):
            axis, size = self.axes[name], self.sizes["axes.labelsize"] * shrink
            is_left_out = self.is_inner[name] or (is_cramped and self.is_repeated[name] and (name == "y" or has_title))
            label, size = fitted("" if is_left_out else axis.label, length * 1.08, size)
            self._set_text(f"{name} label", self.sides[name].label, label, size, 1.15 * length)
            if not axis.hidden and axis.ticks != []:
                self._fit_ticks(name, length, depth, self.sizes[f"{name}tick.labelsize"] * shrink)
        self._fit_written(room, max(self.sizes["small"] * shrink, SMALLEST))
        return self._has_changed

    def _fit_gaps(self, is_cramped: bool) -> None:
        """Those about the ticks and labels, which in a very small panel would take as much room as the text."""
        if is_cramped == self._is_cramped:
            return
        self._is_cramped, self._has_changed = is_cramped, True
        share = 0.4 if is_cramped else 1
        style: Any = mpl.rcParams
        for name, side in self.sides.items():
            side.labelpad = share * style["axes.labelpad"]
            side.set_tick_params(
                length=share * style[f"{name}tick.major.size"], pad=share * style[f"{name}tick.major.pad"]
            )

    def _update(self, key: str, value: Any, apply: Callable[[], object], look: Callable[[], Any]) -> None:
        """`look` gives what the figure has now, which differs from what it had after `apply` if the user changed it."""
        if key in self._applied and (self._applied[key] == value or self._seen[key] != look()):
            return
        apply()
        self._applied[key], self._seen[key], self._has_changed = value, look(), True

    def _set_text(self, key: str, artist: Any, text: str, size: float, width: float) -> None:
        if text and width_of(text, size) > width:  # a long name, which is better small than broken
            size = max(round(2 * width / width_of(text, 1)) / 2, min(size, SMALLEST))

        def look() -> tuple[str, float]:
            return artist.get_text(), artist.get_size()

        self._update(key, (text, size), lambda: artist.set(text=text, size=size), look)

    def _fit_ticks(self, name: str, length: float, depth: float, size: float) -> None:
        axis, side, is_inner = self.axes[name], self.sides[name], self.is_inner[name]
        choice = _least_gap(axis, name, length, size) if axis.ticks is None else self._names(name, length, depth, size)

        def apply() -> None:
            if isinstance(choice, _Names):
                side.set_ticks(choice.places, choice.texts, size=choice.size, **LITERAL)
                if name == "x":
                    across, up = {0: ("center", "top"), 40: ("right", "top"), 90: ("right", "center")}[choice.angle]
                    for label in side.get_ticklabels():
                        label.set(rotation=choice.angle, rotation_mode="anchor", ha=across, va=up)
            else:
                side.set_major_locator(_SpacedLocator(choice))
                if size != self.sizes[f"{name}tick.labelsize"] or f"{name} ticks" in self._applied:
                    side.set_tick_params(labelsize=size)
            if is_inner != self._hides_labels[name]:
                side.set_tick_params(label1On=not is_inner)
                self._hides_labels[name] = is_inner

        self._update(f"{name} ticks", (choice, size, is_inner), apply, side.get_major_locator)

    def _names(self, name: str, length: float, depth: float, size: float) -> _Names:
        axis = self.axes[name]
        assert axis.ticks and axis.limits
        if axis.transform or axis.is_date:
            return _numbers_with_room(axis, name, length, size)
        each = length / len(axis.ticks)
        if each < LINE * size:
            size = max(each / LINE, min(size, SMALLEST))
        step = self.label_steps[name] = math.ceil((_CLOSEST_LINES if name == "y" else LINE) * size / each - 1e-9)
        places, labels = (list(values) for values in zip(*axis.ticks[::step], strict=True))
        each, smaller = each * step, max(0.8 * size, min(size, SMALLEST))
        if name == "x":
            for own in (size, smaller):
                if texts := _within(labels, 0.97 * each, own, lines=2):
                    return _Names(tuple(places), texts, own)
            if max(width_of(label, size) for label in labels) > depth / 4:  # turned, they would crowd out the marks
                size = smaller
        depth = min(_NAMES_SHARE[name] * depth, _LONGEST_NAME[name] * CHARACTER * size)
        angle = 0 if name == "y" else 40 if each > 2 * size else 90
        for own in (size, smaller):
            if texts := _within(labels, depth, own, lines=int(each / (LINE * own)) if name == "y" else 1):
                return _Names(tuple(places), texts, own, angle)
        return _Names(tuple(places), tuple(abridged(labels, int(depth / (CHARACTER * smaller)))), smaller, angle)

    def _fit_written(self, room: Size, size: float) -> None:
        """Texts in a row get smaller rather than touch, and an axis grows to hold those at its end."""
        x, y = self.axes["x"].limits, self.axes["y"].limits
        assert x and y
        right, top = x[1], y[1]
        for mark, artists in self.written:
            own = size
            if mark.align == "center" and len(places := np.unique(mark.x)) > 1 and (mark.in_panel or not mark.strong):
                spacing = np.diff(places).min() * room.width / (1 if mark.in_panel else abs(x[1] - x[0]))
                own = min(size, max(spacing / max(width_of(text, 1.1) for text in mark.texts), 0.8 * SMALLEST))
            shift = ({"left": _GAP, "center": 0, "right": -_GAP}[mark.align], 1.2 * mark.lift * own)
            for annotation in artists:
                annotation.set_fontsize(own)
                annotation.xyann = shift
                if mark.in_panel and mark.align == "left" and mark.lift < 0 and y[0] < y[1]:  # a key, above the marks
                    top = max(top, _end_that_leaves(own / 2 - shift[1], y[1], y[0], room.height))
                if mark.in_panel or not self.is_stretchable:
                    continue
                if mark.align == "left" and x[0] < x[1]:
                    needed = 2 * _GAP + width_of(annotation.get_text(), 1.08 * own)
                    right = max(right, _end_that_leaves(needed, annotation.xy[0], x[0], room.width))
                if mark.lift > 0 and y[0] < y[1]:
                    top = max(top, _end_that_leaves(shift[1] + own, annotation.xy[1], y[0], room.height))
        names = [
            annotation
            for mark, artists in self.written
            if not (self.is_stretchable or mark.in_panel or mark.lift)
            and mark.color == "muted"
            and mark.align != "center"
            for annotation in artists
        ]
        place_row_names(names, (x[0], right), (y[0], top), room.width, room.height)
        has_changed = self._has_changed
        if not self._is_shared["x"]:
            self._update("x limits", right, lambda: self.ax.set_xlim(x[0], right), self.ax.get_xlim)
        if not self._is_shared["y"]:
            self._update("y limits", top, lambda: self.ax.set_ylim(y[0], top), self.ax.get_ylim)
        self._has_changed = has_changed  # the limits move no margin


def _end_that_leaves(needed: float, value: float, start: float, length: float) -> float:
    """Where an axis must end to have so many points beyond a value. The marks keep two fifths of it at least."""
    return start + (value - start) / max(1 - needed / length, 0.4)


class _GroupedFormatter(ScalarFormatter):
    """Thousands are set apart from 10,000 on, as they are on transformed axes and in tables."""

    def __call__(self, x: float, pos: int | None = None) -> str:
        separator = "{,}" if self.get_useMathText() or mpl.rcParams["text.usetex"] else ","
        return re.sub(
            r"(?<![\d.])\d{5,}", lambda run: f"{int(run[0]):,}".replace(",", separator), super().__call__(x, pos)
        )


class _SpacedLocator(MaxNLocator):
    """Round ticks that are at least `gap` apart, as a share of the axis."""

    def __init__(self, gap: float) -> None:
        super().__init__(int(np.clip(1 / gap, 3, 5)), steps=[1, 2, 5, 10], min_n_ticks=3)
        self.gap = gap

    def tick_values(self, vmin: float, vmax: float) -> Any:
        ticks, (low, high) = np.asarray(super().tick_values(vmin, vmax)), sorted((vmin, vmax))
        step = math.ceil(self.gap * (high - low) / (ticks[1] - ticks[0])) if len(ticks) > 1 else 1
        if step == 1:
            return ticks
        multiples, is_in_view = np.rint(ticks / (ticks[1] - ticks[0])), (ticks >= low) & (ticks <= high)
        rounder = ticks[is_in_view & (multiples % step == 0)]  # these include zero
        return rounder if len(rounder) > 1 else ticks[is_in_view][::step]


def _least_gap(axis: Axis, name: str, length: float, size: float) -> float:
    """Between numeric ticks whose labels stay apart, as a share of the axis."""
    assert axis.limits
    low, high = axis.limits
    decimals = max(-math.floor(math.log10(abs(high - low) / 5)), 0)
    characters = min(max(len(fixed(end, decimals)) for end in (low, high)), 8)
    needed = (characters * 1.1 * CHARACTER + 0.4) * size if name == "x" else 1.6 * size
    # Up to five intervals are never nearer than a tenth, so in a roomy panel the exact length makes no difference.
    return max(round(needed / length, 2), 0.1)


def _numbers_with_room(axis: Axis, name: str, length: float, size: float) -> _Names:
    """Every tick, every other one, and so on: a reader can fill in numbers and dates."""
    assert axis.ticks and axis.limits
    for step in range(1, len(axis.ticks) + 1):
        places, texts = zip(*axis.ticks[::step], strict=True)
        widths = np.array([width_of(text, 1.1 * size) + 0.4 * size if name == "x" else 1.1 * size for text in texts])
        gaps = np.diff(places) * length / (axis.limits[1] - axis.limits[0])
        if (gaps >= (widths[1:] + widths[:-1]) / 2).all():
            break
    return _Names(places, texts, size)


def _within(labels: list[str], width: float, size: float, lines: int) -> tuple[str, ...] | None:
    """The labels, broken at spaces into a few lines of this width; or None if one cannot be."""
    characters, texts = max(int(width / (CHARACTER * size)), 1), []
    for label in labels:
        parts = [label] if len(label) <= characters else textwrap.wrap(label, characters, break_long_words=False)
        if len(parts) > max(lines, 1) or max(map(len, parts), default=0) > characters:
            return None
        texts.append("\n".join(parts))
    return tuple(texts)
