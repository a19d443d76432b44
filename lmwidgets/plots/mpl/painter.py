"""Draws marks on matplotlib's axes, in the theme's colours."""

from __future__ import annotations

import math
from typing import Any

import matplotlib as mpl
import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PathCollection, PolyCollection
from matplotlib.colors import to_rgba_array
from matplotlib.text import Annotation

from lmwidgets.plots.mpl.text import LITERAL
from lmwidgets.plots.scene import Area, Boxes, Color, Density, Dots, Line, Mark, Panel, Rule, Text
from lmwidgets.plots.tally import Limits

_POINTS_PER_PIXEL = 0.75
_MOST_VECTOR_DOTS = 2000  # more are an image within a PDF, which keeps the file small


def _with_neighbours(own: Limits, present: Limits, sharing: list[Axes]) -> Limits:
    """An axis that the user has shared must go on holding what its other panels show."""
    if len(sharing) < 2 or own[0] > own[1] or not any(ax.has_data() for ax in sharing):
        return own
    return min(*own, *present), max(*own, *present)


class Painter:
    def __init__(self, colors_needed: int) -> None:
        cycle = mpl.rcParams["axes.prop_cycle"]
        colors = cycle.by_key().get("color", ["black"])
        if cycle == mpl.rcParamsDefault["axes.prop_cycle"] or len(colors) < colors_needed:
            import seaborn

            colors = seaborn.color_palette("colorblind")
        self.palette = to_rgba_array(colors)
        self.zoom = mpl.rcParams["lines.linewidth"] / 1.5
        self._dots: list[PathCollection] = []
        self._shrink = 1.0
        ink, background = to_rgba_array([mpl.rcParams["text.color"], mpl.rcParams["figure.facecolor"]])
        if not background[3]:  # a transparent figure
            background = np.append(1 - ink[:3], 1)
        self.roles = {"ink": ink}
        self.roles |= {
            role: share * ink + (1 - share) * background for role, share in (("muted", 0.62), ("point", 0.6))
        }
        self.roles |= {role: self.color(at) for role, at in (("fit", 0), ("smooth", 1), ("alert", 3), ("selected", 4))}

    def color(self, color: Color | np.ndarray) -> Any:
        return self.roles[color] if isinstance(color, str) else self.palette[np.mod(color, len(self.palette))]

    def shrink_dots(self, shrink: float) -> None:
        """To this share of their first width."""
        for dots in self._dots:
            dots.set_sizes(dots.get_sizes() * (shrink / self._shrink) ** 2)
        self._shrink = shrink

    def panel(self, ax: Axes, panel: Panel) -> list[tuple[Text, list[Annotation]]]:
        """Returns the written marks, whose size and place depend on the room."""
        assert panel.x.limits and panel.y.limits
        self._extent = (*panel.x.limits, *panel.y.limits)
        x = _with_neighbours(panel.x.limits, ax.get_xlim(), ax.get_shared_x_axes().get_siblings(ax))
        y = _with_neighbours(panel.y.limits, ax.get_ylim(), ax.get_shared_y_axes().get_siblings(ax))
        ax.set(xlim=x, ylim=y, autoscale_on=False)
        written = []
        for order, mark in enumerate((*panel.underlay, *panel.marks)):
            style: dict[str, Any] = {"zorder": 1.6 + order / 1000}  # above the grid, and beneath what a user adds
            if isinstance(mark, Text):
                if (panel.cloud or panel.underlay[1:]) and mark.color != "muted":
                    style["bbox"] = {"facecolor": ax.get_facecolor(), "alpha": 0.75, "linewidth": 0, "pad": 1}
                written.append((mark, self._write(ax, mark, style)))
            else:
                self._mark(ax, mark, style)
            if isinstance(mark, Density) and not panel.cloud:
                ax.grid(False)
        if panel.x.hidden and panel.y.hidden and not (panel.cloud or panel.x.label or panel.y.label):
            ax.set_axis_off()
        return written

    def _write(self, ax: Axes, mark: Text, style: dict[str, Any]) -> list[Annotation]:
        style |= {"color": self.color(mark.color), "ha": mark.align, "va": "center", "in_layout": False, **LITERAL}
        style |= {"xycoords": "axes fraction" if mark.in_panel else "data", "textcoords": "offset points"}
        style["fontweight"] = "bold" if mark.strong else "normal"
        places = zip(mark.x, mark.y, mark.texts, strict=True)
        return [ax.annotate(text, (x, y), (0, 0), **style) for x, y, text in places if math.isfinite(x + y)]

    def _mark(self, ax: Axes, mark: Mark, style: dict[str, Any]) -> None:
        color = self.color(mark.color)
        if isinstance(mark, Line | Rule):
            style |= {
                "color": color,
                "linewidth": mark.width * 0.85 * self.zoom,
                "linestyle": "--" if mark.dashed else "-",
            }
        match mark:
            case Line(arrow=True):
                ends = list(zip(mark.x, mark.y, strict=True))
                arrow = {"arrowstyle": "-|>", "shrinkA": 0, "shrinkB": 0, **style}
                ax.annotate("", ends[-1], ends[0], arrowprops=arrow, annotation_clip=False)
            case Line():
                ax.plot(mark.x, mark.y, alpha=mark.alpha, solid_capstyle="butt", **style)
            case Rule(vertical=True):
                ax.axvline(mark.at, **style)
            case Rule(slope=0):
                ax.axhline(mark.at, **style)
            case Rule():
                x = np.array(ax.get_xlim())
                ax.plot(x, mark.at + mark.slope * x, **style)
            case Area():
                ax.fill(mark.x, mark.y, color=color, alpha=mark.alpha, linewidth=0, **style)
            case Boxes():
                left, right, bottom, top = np.broadcast_arrays(mark.left, mark.right, mark.bottom, mark.top)
                corners = np.array([[left, bottom], [right, bottom], [right, top], [left, top]]).transpose(2, 0, 1)
                faces = np.tile(color, (len(left), 1))
                faces[:, 3] = mark.alpha
                edges = [color] if mark.outlined else "none"
                ax.add_collection(
                    PolyCollection(list(corners), facecolors=faces, edgecolors=edges, linewidths=0.8, **style)
                )
            case Dots():
                paint = {"facecolors": "none", "edgecolors": [color]} if mark.hollow else {"c": np.atleast_2d(color)}
                style |= {"alpha": mark.alpha, "linewidths": 0.9 if mark.hollow else 0}
                style["clip_on"] = not mark.hollow  # an excluded row may sit on the edge
                style |= {"rasterized": len(mark.x) > _MOST_VECTOR_DOTS, "in_layout": False}
                size = (2 * mark.radius * self.zoom * _POINTS_PER_PIXEL) ** 2
                self._dots.append(ax.scatter(mark.x, mark.y, size, **paint, **style))
            case Density():
                image = np.empty((len(mark.opacity), 4), dtype=np.uint8)
                image[:], image[:, 3] = 255 * color, mark.opacity
                style |= {"origin": "lower", "aspect": "auto", "interpolation": "none"}
                ax.imshow(image.reshape(-1, mark.columns, 4), extent=self._extent, **style)
