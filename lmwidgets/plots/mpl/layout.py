"""matplotlib's layout engines, with a step that first fits our text to the figure's present size."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

import matplotlib as mpl
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.layout_engine import ConstrainedLayoutEngine, TightLayoutEngine
from matplotlib.ticker import ScalarFormatter

from lmwidgets.plots.mpl.text import CHARACTER, LINE, POINTS_PER_INCH

Refit = Callable[[], bool]  # returns whether it changed anything
_SIDES = ("left", "right", "bottom", "top", "wspace", "hspace")
_MOST_ROUNDS = 3  # a label's lines change the room, and the room changes its lines


def _lay_out(figure: Figure, refits: list[Refit], execute: Callable[[Figure], object]) -> None:
    def refit_all() -> bool:
        return sum(refit() for refit in refits) > 0

    refit_all()
    execute(figure)
    for _ in range(_MOST_ROUNDS - 1):
        if not refit_all():
            break
        execute(figure)


class _Constrained(ConstrainedLayoutEngine):
    refits: list[Refit]

    def execute(self, fig: Figure) -> None:
        _lay_out(fig, self.refits, super().execute)


class _Tight(TightLayoutEngine):
    refits: list[Refit]
    margins: list[float] | None = None  # if set, it gives way once the user has chosen others

    def execute(self, fig: Figure) -> None:
        if self.margins is None:
            _lay_out(fig, self.refits, super().execute)
        elif self.margins == _margins(fig) and _is_plain_grid(fig):
            _lay_out(fig, self.refits, super().execute)
            self.margins = _margins(fig)
        else:
            _lay_out(fig, self.refits, lambda _: None)


def _margins(figure: Figure) -> list[float]:
    return [getattr(figure.subplotpars, side) for side in _SIDES]


def _is_plain_grid(figure: Figure) -> bool:
    """Whether the tight layout can place all that the figure has."""
    grids: list[Any] = [ax.get_subplotspec() for ax in figure.axes]
    if figure.subfigs or figure.legends or None in grids:
        return False
    return not any(each.get_topmost_subplotspec().get_gridspec().locally_modified_subplot_params() for each in grids)


def keep_fitted(figure: Figure, refit: Refit) -> None:
    """Has `refit` called whenever the figure is laid out. A figure with no engine gets the tight one."""
    engine = figure.get_layout_engine()
    if not isinstance(engine, _Constrained | _Tight):
        ours: _Constrained | _Tight
        if type(engine) in (ConstrainedLayoutEngine, TightLayoutEngine):
            ours = _Constrained() if isinstance(engine, ConstrainedLayoutEngine) else _Tight()
            vars(ours).update(vars(engine))
        elif engine is None:
            ours = _Tight(pad=0.5, w_pad=1.2, h_pad=1.2)
            ours.margins = [mpl.rcParams[f"figure.subplot.{side}"] for side in _SIDES]  # type: ignore[index]
        else:
            return  # the user has fixed the layout, or has an engine of their own
        ours.refits = []
        figure.set_layout_engine(engine := ours)
    engine.refits.append(refit)


class GridFigure(Figure):
    """Panels with no legend or caption, whose margins are estimated until the figure is given another size.

    For four added-variable plots of 31,502 rows, an engine takes the time to a PNG from 112 ms to 160 ms.
    """

    _refit: Refit | None = None

    def estimate_margins(self, refit: Refit) -> None:
        axes = self.axes
        left = max(_thickness(ax.yaxis.label) + _ticks_depth(ax.yaxis, 90) for ax in axes) + 0.05
        below = max(_thickness(ax.xaxis.label) + _ticks_depth(ax.xaxis, _slant(ax)) for ax in axes)
        above = max(_thickness(ax.title) for ax in axes) + 0.1
        right = max(_overhang(ax) for ax in axes)
        grid: Any = axes[0].get_gridspec()
        (width, height), (lines, columns) = self.get_size_inches(), grid.get_geometry()
        self.set_layout_engine(None)
        self.subplots_adjust(
            left=left / width,
            right=1 - right / width,
            bottom=below / height,
            top=1 - above / height,
            wspace=(left + right) / (width / columns - left - right),
            hspace=(below + above) / (height / lines - below - above),
        )
        self._refit = refit

    def set_size_inches(self, w: Any, h: float | None = None, forward: bool = True) -> None:
        before = self.get_size_inches()
        super().set_size_inches(w, h, forward)
        if self._refit and abs(self.get_size_inches() - before).max() > 0.05:  # a window rounds to whole pixels
            refit, self._refit = self._refit, None
            self.set_layout_engine("constrained")
            keep_fitted(self, refit)


def _thickness(text: Any) -> float:
    """In inches, with the gap that matplotlib leaves."""
    lines = text.get_text().count("\n") + 1.35
    return lines * LINE * text.get_size() / POINTS_PER_INCH if text.get_text() else 0.0


def _slant(ax: Axes) -> float:
    return ax.xaxis.majorTicks[0].label1.get_rotation()


def _overhang(ax: Axes) -> float:
    """Half of the last number may lie beyond the axis."""
    return _ticks_depth(ax.xaxis, 90) / 2 if isinstance(ax.xaxis.get_major_formatter(), ScalarFormatter) else 0.2


def _ticks_depth(side: Any, angle: float) -> float:
    tick = side.majorTicks[0]
    labels = side.get_major_formatter().format_ticks(side.get_majorticklocs())
    longest = max((len(line) for label in labels for line in label.split("\n")), default=0)
    lines = max((label.count("\n") + 1 for label in labels), default=1)
    lying = longest * 1.08 * CHARACTER * math.sin(math.radians(angle))
    standing = lines * LINE * math.cos(math.radians(angle))
    return ((lying + standing) * tick.label1.get_size() + tick.get_tick_padding() + tick.get_pad()) / POINTS_PER_INCH
