"""A scene as a matplotlib figure: its panels, legend and caption, arranged for whatever size the figure has."""

from __future__ import annotations

import math
from functools import partial
from typing import Any

import matplotlib as mpl
import matplotlib.pyplot as plt
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.layout_engine import ConstrainedLayoutEngine

from lmwidgets.errors import ModelError
from lmwidgets.plots.mpl.labels import CRAMPED, PanelLabels, Size, names_width
from lmwidgets.plots.mpl.layout import GridFigure, keep_fitted
from lmwidgets.plots.mpl.legend import SceneLegend
from lmwidgets.plots.mpl.painter import Painter
from lmwidgets.plots.mpl.text import LITERAL, POINTS_PER_INCH, SMALLEST, font_size, height_of, wrapped
from lmwidgets.plots.resolve import resolve
from lmwidgets.plots.scene import Scene
from lmwidgets.wording import count

# In font sizes. Anything narrower is a journal's column or one panel of several, whose caption is set as text.
_WIDE = 33
_CAPTION_SHARE = 0.2  # of the height, the most that a caption takes unless it is asked for
_LEAST_CELL = Size(58, 50)  # points; in less, the smallest type leaves the axes no room
_GAPS = ("w_pad", "h_pad", "wspace", "hspace")
_PROSE = 0.96  # running text is narrower than labels are


def draw(scene: Scene, caption: bool | str | None, figsize: tuple[float, float | None] | None, ax: Any) -> Figure:
    given = [] if ax is None else list(np.ravel(np.array(ax, dtype=object)))
    if not all(isinstance(each, Axes) for each in given):
        raise ModelError("ax= takes matplotlib Axes, such as those from plt.subplots().")
    if ax is not None and len(given) != len(scene.panels):
        raise ModelError(f"This plot has {count(len(scene.panels), 'panel')}. Pass that many axes as ax=.")
    scene = resolve(scene, fineness=260 if len(scene.panels) == 1 else 170)
    arrangement = _OnAxes(scene, caption, given) if given else _OnOwnFigure(scene, caption, figsize)
    figure: Any = arrangement.figure
    figure.caption = " ".join(filter(None, [getattr(figure, "caption", ""), arrangement.full_caption()]))
    figure._repr_mimebundle_ = partial(_show_once, figure)
    return figure


def _show_once(figure: Figure, **_: object) -> dict[str, Any]:
    """A notebook shows a returned figure, and then every open one again. Closing it on first showing stops that."""
    if "inline" in mpl.get_backend():
        plt.close(figure)
    return {}


class _Arrangement:
    """Lengths are in points. It keeps nothing of the model, so that a figure can be pickled."""

    def __init__(self, scene: Scene, caption: bool | str | None, axes: list[Any], legend_owner: Any) -> None:
        self.figure, self.axes, self.wanted = axes[0].figure.figure, axes, caption  # the whole, for a subfigure
        self.font, self.small = font_size("medium"), font_size("small")
        self.painter = Painter(max((color + 1 for _, color in scene.legend if not isinstance(color, str)), default=0))
        self.panels = [
            PanelLabels(ax, panel, self.painter.panel(ax, panel)) for ax, panel in zip(axes, scene.panels, strict=True)
        ]
        self.legend = SceneLegend(scene, self.painter, legend_owner) if scene.legend else None
        self.notes, self.cautions = [scene.caption.strip()], [scene.key, scene.caution]
        if any(p.cloud and p.cloud.shows_points and p.cloud.fit.inclusion.excluded for p in scene.panels):
            self.notes.append("Hollow marks are excluded rows.")
        if self.legend and len(self.legend.texts) < len(scene.legend):
            self.notes.append(f"The {len(scene.legend):,} levels share {len(self.legend.texts)} colours.")
        self._caption_artist: Any = None
        self._shown: tuple[str, float] | None = None

    def _thinned(self) -> list[str]:
        steps = sorted({step for panel in self.panels for step in panel.label_steps.values() if step > 1})
        return [f"One label in {step} is shown." for step in steps]

    def full_caption(self) -> str:
        return self.wanted if isinstance(self.wanted, str) else " ".join(filter(None, self.notes + self._thinned()))

    def size(self) -> Size:
        return Size(*(self.figure.get_size_inches() * POINTS_PER_INCH))

    def room(self, ax: Axes) -> Size:
        width, height = ax.bbox.size * POINTS_PER_INCH / self.figure.dpi
        return Size(max(width, self.font), max(height, self.font))

    def fit_caption(self, width: float, cell: Size, shrink: float, is_roomy: bool = False) -> bool:
        size = max(self.small * shrink, SMALLEST)
        text = "" if self.wanted is False else self._paragraph(self.full_caption(), width, size)
        has_room = is_roomy or (
            cell.width >= _WIDE * self.font and height_of(text, size) <= _CAPTION_SHARE * cell.height
        )
        if text and not has_room:
            size = max(min(size, 0.62 * self.font), SMALLEST)
            brief = " ".join(filter(None, self.cautions + self._thinned()))
            text = self._paragraph(brief if self.wanted is None else self.full_caption(), width, size)
        if (text, size) == self._shown or not (text or self._caption_artist):
            return False
        if self._caption_artist is None:
            self._caption_artist = self.new_caption()
        elif self._shown and self._caption_artist.get_text() != self._shown[0]:
            return False  # the user has written their own there
        self._caption_artist.set(text=text, size=size, color=self.painter.color("muted"), **LITERAL)
        self._caption_artist.set_in_layout(bool(text))
        self._shown = (text, size)
        return True

    @staticmethod
    def _paragraph(text: str, width: float, size: float) -> str:
        return "\n".join(wrapped(line, width, _PROSE * size, lines=80) for line in text.splitlines())

    def new_caption(self) -> Any:
        raise NotImplementedError


class _OnAxes(_Arrangement):
    """In the user's figure, whose type keeps its size to match their other panels."""

    def __init__(self, scene: Scene, caption: bool | str | None, axes: list[Any]) -> None:
        super().__init__(scene, caption, axes, axes[0])
        self.refit()
        keep_fitted(self.figure, self.refit)

    def _cell(self, ax: Any) -> Size:
        """The axes' share of their grid, with the room for their labels."""
        room, place = self.room(ax), ax.get_subplotspec()
        if place is None or place.get_topmost_subplotspec() != place:
            return Size(1.4 * room.width, 1.4 * room.height)
        width, height = ax.figure.bbox.size * POINTS_PER_INCH / self.figure.dpi
        across, down = place.get_gridspec().get_width_ratios(), place.get_gridspec().get_height_ratios()
        return Size(
            width * sum(across[at] for at in place.colspan) / sum(across),
            height * sum(down[at] for at in place.rowspan) / sum(down),
        )

    def refit(self) -> bool:
        if not all(
            ax in self.figure.axes and panel.is_drawn() for ax, panel in zip(self.axes, self.panels, strict=True)
        ):
            return False
        changes = [panel.fit(self.room(panel.ax), self._cell(panel.ax), 1) for panel in self.panels]
        if self.legend:
            cell = self._cell(self.axes[0])
            changes.append(self.legend.fit(0.88 * cell.width, cell.height, 1, is_wide=False))
        changes.append(self.fit_caption(self.room(self.axes[-1]).width, self._cell(self.axes[-1]), 1))
        return any(changes)

    def new_caption(self) -> Any:
        ax = self.axes[-1]
        beneath = {"xycoords": ("axes fraction", ax.xaxis.label), "textcoords": "offset points"}
        return ax.annotate("", (0.5, 0), (0, -2), ha="center", va="top", annotation_clip=False, **beneath)


class _OnOwnFigure(_Arrangement):
    """At first it is as large as its contents need. Made smaller, it has smaller type and perhaps another grid."""

    def __init__(self, scene: Scene, caption: bool | str | None, figsize: tuple[float, float | None] | None) -> None:
        total = len(scene.panels)
        self.columns = self.first_columns = min(total, scene.columns or (2 if total == 4 else 3 if total < 10 else 4))
        self.can_regrid, self.is_matrix, self.same_y = scene.columns is None, scene.is_matrix, scene.same_y
        self._is_cramped = False
        self.is_list = bool(scene.panels[0].lines_of_text)
        room, self.cell, self.natural = _natural_sizes(scene, self.columns)
        inches = np.divide(self.natural, POINTS_PER_INCH)
        figure: Any = plt.figure(figsize=tuple(inches), layout="constrained", FigureClass=GridFigure)
        grid = figure.add_gridspec(math.ceil(total / self.columns), self.columns)
        super().__init__(scene, caption, [figure.add_subplot(grid[at]) for at in range(total)], figure)
        if self.is_matrix:
            self._join_matrix()
        self._mark_inner_axes()
        for panel in self.panels:
            panel.fit(room, Size(*(1.5 * length for length in self.cell)), 1)
        self._grow_for_legend_and_caption()
        self._fitted_at = self.natural
        if total > 1 and not (self.legend or self._caption_artist or self.is_matrix or self.same_y):
            figure.estimate_margins(self.refit)
        else:
            keep_fitted(figure, self.refit)
        if figsize:
            width, height = figsize
            figure.set_size_inches(width, height or self._height_for(width * POINTS_PER_INCH) / POINTS_PER_INCH)
            self._refuse_crowding()

    def _refuse_crowding(self) -> None:
        size, total = self.size(), len(self.axes)
        most = int(size.width // _LEAST_CELL.width) * int(size.height // _LEAST_CELL.height)
        if total > max(most, 1) and not self.is_matrix:
            plt.close(self.figure)
            raise ModelError(
                f"A figure of this size has room for {count(max(most, 1), 'panel')}, but this one has {total}. Give "
                "figsize= a width alone, so that the height follows, or choose fewer panels."
            )

    def _grow_for_legend_and_caption(self) -> None:
        width, height = self.natural
        if self.legend:
            self.legend.fit(width, height, 1, is_wide=True)
            assert self.legend.artist
            across, up = self.legend.artist.get_window_extent().size * POINTS_PER_INCH / self.figure.dpi
            width, height = width + across, max(height, up + self.font)
        if self.fit_caption(width - self.font, self.natural, 1, is_roomy=True) and self._shown:
            height += height_of(*self._shown) + self.small / 2
        self.natural = Size(width, height)
        self.figure.set_size_inches(width / POINTS_PER_INCH, height / POINTS_PER_INCH)

    def _height_for(self, width: float) -> float:
        columns = self.first_columns
        if self.can_regrid:
            columns = min(columns, max(int(width // (11 * self.font)), 1))
        lines, zoom = math.ceil(len(self.axes) / columns), width / columns / self.cell.width
        if self.is_list:
            zoom = min(math.sqrt(zoom), 1)
        labels = 3 * self.font * max(1 - zoom, 0) * (1 if self.is_matrix else lines)
        text = self.full_caption() if self.wanted or width >= _WIDE * self.font else " ".join(self.cautions)
        words = 0 if self.wanted is False else height_of(self._paragraph(text, width, self.small), self.small)
        return lines * self.cell.height * zoom + labels + words + (2.5 * self.font if self.legend else 0)

    def _join_matrix(self) -> None:
        """Only the outer panels have ticks, so a histogram takes the axis of the points beneath it."""
        self.figure.get_layout_engine().set(w_pad=0.02, h_pad=0.02, wspace=0, hspace=0)
        for at, panel in enumerate(self.panels):
            line, place = divmod(at, self.columns)
            panel.title = ""
            if line == place:
                panel.axes["x"].limits = self.panels[place - self.columns].axes["x"].limits
            panel.ax.tick_params(bottom=line == self.columns - 1, left=place == 0)

    def _mark_inner_axes(self) -> None:
        for at, panel in enumerate(self.panels):
            panel.is_inner["y"] = (self.same_y or self.is_matrix) and at % self.columns > 0
            first = self.panels[at - at % self.columns]
            panel.is_repeated["y"] = panel is not first and panel.axes["y"].label == first.axes["y"].label
            panel.is_inner["x"] = self.is_matrix and at < len(self.panels) - self.columns

    def _regrid(self, size: Size) -> None:
        """To the number of columns that makes the panels largest in their own shape."""

        def zoom(columns: int) -> float:
            lines = math.ceil(len(self.axes) / columns)
            return min(size.width / columns / self.cell.width, size.height / lines / self.cell.height)

        columns = max([self.first_columns, *range(1, len(self.axes) + 1)], key=zoom)
        if self.can_regrid and columns != self.columns and len(self.figure.axes) == len(self.axes):
            self.columns, grid = columns, self.figure.add_gridspec(math.ceil(len(self.axes) / columns), columns)
            for at, ax in enumerate(self.axes):
                ax.set_subplotspec(grid[at])
            self._mark_inner_axes()

    def _close_gaps(self, is_cramped: bool) -> None:
        if is_cramped != self._is_cramped and isinstance(
            engine := self.figure.get_layout_engine(), ConstrainedLayoutEngine
        ):
            usual: dict[str, Any] = {name: mpl.rcParams[f"figure.constrained_layout.{name}"] for name in _GAPS}  # type: ignore[index]
            engine.set(**{name: gap / 2 if is_cramped else gap for name, gap in usual.items()})
            self._is_cramped = is_cramped

    def refit(self) -> bool:
        size = self.size()
        if self._fitted_at == self.natural and np.allclose(size, self.natural, atol=4):
            return False  # it was made for this size
        if not all(panel.is_drawn() for panel in self.panels):
            return False
        is_new_size, self._fitted_at = size != self._fitted_at, size
        if is_new_size:
            self._regrid(size)
        cell = Size(size.width / self.columns, size.height / math.ceil(len(self.axes) / self.columns))
        zoom = min(cell.width / self.cell.width, 1.3 * cell.height / self.cell.height, 1)
        if not self.is_matrix:
            self._close_gaps(cell.height < CRAMPED * self.font)
        least = min((8 if len(self.axes) <= 2 else 6.5) / self.font, 1)
        shrink = max(round(math.sqrt(zoom), 2), least)
        self.painter.shrink_dots(shrink)
        guess = Size(0.75 * cell.width, 0.7 * cell.height)  # until the engine has placed the axes
        changes = [panel.fit(guess if is_new_size else self.room(panel.ax), cell, shrink) for panel in self.panels]
        if self.legend:
            changes.append(self.legend.fit(size.width, size.height, shrink, size.width >= _WIDE * self.font))
        is_roomy = size.width >= self.natural.width - 4 and size.height >= self.natural.height - 4
        changes.append(self.fit_caption(size.width - self.font, size, shrink, is_roomy))
        return any(changes)

    def new_caption(self) -> Any:
        return self.figure.supxlabel("")


def _natural_sizes(scene: Scene, columns: int) -> tuple[Size, Size, Size]:
    """Of a panel's axes, of those with their labels, and of the grid. They grow with the theme's type."""
    first, total = scene.panels[0], len(scene.panels)
    unit = 7.2 * max(map(font_size, ("medium", "axes.labelsize", "xtick.labelsize")))  # an inch, at 10 points
    width = unit * (4.8 if total == 1 else 2.7 if columns < 4 else max(7.5 / columns, 1.3))
    if scene.is_matrix:
        width = unit * float(np.clip(6.4 / columns, 1.0, 2.4))
    height = width * first.shape
    if first.lines_of_text:
        height = unit * (0.3 + max(0.24 * first.lines_of_text, 0.18 * len(first.y.ticks or ())))
    if total == 1:
        width = max(width, unit * 0.18 * min(len(first.x.ticks or ()), 60))
    left = max(0.4 * unit, *(names_width(panel.y, "y") for panel in scene.panels)) + 0.3 * unit
    turned = [
        names_width(panel.x, "x")
        for panel in scene.panels
        if panel.x.ticks and names_width(panel.x, "x") * len(panel.x.ticks) > width
    ]
    below = unit * (0.8 if first.title else 0.55) + max(turned, default=0)
    lines, room = math.ceil(total / columns), Size(width, height)
    if scene.is_matrix:
        cell = Size(width + left / columns, height + below / lines)
    elif scene.same_y:
        cell = Size(width + left / columns + 0.1 * unit, height + below)
    else:
        cell = Size(width + left, height + below)
    return room, cell, Size(cell.width * columns, cell.height * lines)
