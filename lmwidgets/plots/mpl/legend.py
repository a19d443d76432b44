"""A legend that never covers the data: beside the panels where there is width to spare, and otherwise above them."""

from __future__ import annotations

import math
import textwrap
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.legend import Legend
from matplotlib.lines import Line2D
from matplotlib.transforms import offset_copy

from lmwidgets.plots.mpl.painter import Painter
from lmwidgets.plots.mpl.text import LITERAL, SMALLEST, font_size, height_of, width_of
from lmwidgets.plots.scene import Color, Scene
from lmwidgets.wording import clip, listing

_COMPACT: dict[str, Any] = {"handlelength": 1.2, "handletextpad": 0.4, "columnspacing": 1.0, "labelspacing": 0.3}
_NARROWER = 0.95  # than the estimate, since the longest names have the most narrow letters
_BESIDE_AN_ENTRY = 2.6  # font sizes: its handle and the gaps


class SceneLegend:
    """Levels that share a colour share an entry. `owner` is a figure of our own, or one of the user's axes."""

    def __init__(self, scene: Scene, painter: Painter, owner: Any) -> None:
        labels: dict[Color, list[str]] = {}
        for label, color in scene.legend:
            labels.setdefault(color, []).append(clip(label, 60))
        self.owner, self.size = owner, font_size("small")
        self.colors = [painter.color(color) for color in labels]
        self.texts = [textwrap.fill(listing(names, 5), 28) for names in labels.values()]
        self.title = textwrap.fill(clip(scene.legend_title, 72), 24)
        self.artist: Legend | None = None
        self._choice: object = None

    def fit(self, width: float, height: float, shrink: float, is_wide: bool) -> bool:
        """Returns whether it changed. A legend that the user has removed or replaced is left so."""
        is_on_axes = isinstance(self.owner, Axes)
        if self.artist and self.artist not in ([self.owner.get_legend()] if is_on_axes else self.owner.legends):
            return False
        size = self.size * shrink
        # Each row above the panels is taken from their height, so the type gives way first.
        sizes = [size, *(smaller for smaller in (0.9 * size, 0.8 * size) if smaller >= SMALLEST)]
        above = next((own for own in sizes if self._columns(width, own) >= len(self.texts) / 2), sizes[-1])
        columns = self._columns(width, above)
        tall = math.ceil(len(self.texts) / columns) * max(height_of(text, above) for text in self.texts)
        is_beside = is_wide or tall > height / 4
        lift = self._titles_height() if is_on_axes and not is_beside else 0.0
        choice = (size if is_beside else above, is_beside, 1 if is_beside else columns, lift)
        if choice == self._choice or (self.artist and not self.artist.get_visible()):
            return False
        self._choice = choice
        self._draw(*choice)
        return True

    def _columns(self, width: float, size: float) -> int:
        """The most that fit, each as wide as its longest entry. matplotlib fills them from the top."""
        widths = np.array([width_of(text, _NARROWER * size) + _BESIDE_AN_ENTRY * size for text in self.texts])
        for columns in range(len(widths), 1, -1):
            if sum(column.max() for column in np.array_split(widths, columns)) - size <= width:
                return columns
        return 1

    def _titles_height(self) -> float:
        titles = [self.owner.get_title(side) for side in ("left", "center", "right")]
        return max(height_of(title, font_size("axes.titlesize")) + 4 for title in titles) if any(titles) else 0.0

    def _draw(self, size: float, is_beside: bool, columns: int, lift: float) -> None:
        if self.artist:
            self.artist.remove()
        style: dict[str, Any] = {"ncols": columns, "frameon": False, "fontsize": size, "title_fontsize": size}
        style |= {"alignment": "left", "borderaxespad": 0.15, "borderpad": 0.2, **_COMPACT}
        if isinstance(self.owner, Axes):
            figure: Any = self.owner.figure.figure
            style["bbox_transform"] = offset_copy(self.owner.transAxes, figure, y=lift, units="points")
            style |= {"loc": "upper left", "bbox_to_anchor": (1, 1)}
            if not is_beside:
                style |= {"loc": "lower right", "bbox_to_anchor": (1, 1)}  # it may reach over the y labels
        else:
            style["loc"] = "outside right upper" if is_beside else "outside upper center"
        handles = [Line2D([], [], color=color, marker="o", markersize=0.55 * size) for color in self.colors]
        # matplotlib would leave out labels that begin with an underscore, so they are set afterwards.
        self.artist = legend = self.owner.legend(handles, ["·"] * len(handles), **style)
        for artist, text in zip(legend.get_texts(), self.texts, strict=True):
            artist.set(text=text, **LITERAL)
        legend.set_title(self.title)
        legend.get_title().set(**LITERAL)
