"""Draws a scene with matplotlib, in whatever seaborn theme or style is set."""

from __future__ import annotations

import math
import textwrap
from functools import partial
from typing import Any

import matplotlib as mpl
import matplotlib.pyplot as plt
import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.colors import to_rgba_array
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator

from lmwidgets.errors import ModelError
from lmwidgets.plots.resolve import resolve
from lmwidgets.plots.scene import Area, Axis, Boxes, Color, Density, Dots, Line, Mark, Panel, Rule, Scene, Text
from lmwidgets.wording import clip

# Users' text must stay text, whatever dollar signs it holds.
_LITERAL: dict[str, Any] = {"parse_math": False, "usetex": False}
_POINTS_PER_PIXEL = 0.75


def draw(scene: Scene, ax: Any = None) -> Figure:
    count = len(scene.panels)
    if ax is not None and np.size(ax) != count:
        raise ModelError(f"This plot has {count} panels. Pass that many axes as ax=, or choose one panel.")
    scene = resolve(scene, fineness=260 if count == 1 else 170)
    axes = _new_axes(scene) if ax is None else list(np.ravel(ax))
    figure = axes[0].figure.figure  # the whole figure, if the axes are in a subfigure
    painter = _Painter()
    for panel, axis in zip(scene.panels, axes, strict=True):
        painter.panel(axis, panel)
    if scene.legend:
        entries = scene.legend[:24]
        handles = [Line2D([], [], color=painter.color(color), marker="o", markersize=5) for _, color in entries]
        owner, place = (figure, "outside right upper") if ax is None else (axes[-1], "best")
        legend = owner.legend(
            handles, ["·"] * len(entries), title=scene.legend_title, loc=place, frameon=ax is not None
        )
        for text, label in zip(legend.get_texts(), (label for label, _ in entries), strict=True):
            text.set(text=clip(label, 30), fontsize="small", **_LITERAL)
        legend.get_title().set(**_LITERAL)
    if scene.caption and ax is None:
        width = int(figure.get_figwidth() * 150 / mpl.rcParams["font.size"])
        figure.supxlabel(
            textwrap.fill(scene.caption, width), fontsize="small", color=painter.color("muted"), **_LITERAL
        )
    elif scene.caption and count == 1:
        axes[0].set_xlabel(f"{axes[0].get_xlabel()}\n{textwrap.fill(scene.caption, 60)}", **_LITERAL)
    figure._repr_mimebundle_ = partial(_show_once, figure)
    return figure


def _show_once(figure: Figure, **_: object) -> dict[str, Any]:
    """A notebook shows a returned figure, and then every open one again. Closing it on first showing stops that."""
    if "inline" in mpl.get_backend():
        plt.close(figure)
    return {}


def _new_axes(scene: Scene) -> list[Any]:
    count, first = len(scene.panels), scene.panels[0]
    columns = min(count, scene.columns or (2 if count == 4 else 3 if count < 10 else 4))
    lines = math.ceil(count / columns)
    scale = (mpl.rcParams["font.size"] / 10) ** 0.5
    width = 5.6 if count == 1 else 3.2 if columns < 4 else max(9 / columns, 1.7)
    height = 0.9 + 0.24 * first.lines_of_text if first.lines_of_text else width * first.shape + 0.1
    size = (scale * (width * columns + bool(scene.legend)), scale * (height * lines + 0.3 * bool(scene.caption)))
    figure = plt.figure(figsize=size, layout="constrained")
    return [figure.add_subplot(lines, columns, at + 1) for at in range(count)]


class _Painter:
    def __init__(self) -> None:
        cycle = mpl.rcParams["axes.prop_cycle"]
        if cycle == mpl.rcParamsDefault["axes.prop_cycle"]:
            import seaborn

            self.palette = to_rgba_array(seaborn.color_palette("colorblind"))
        else:
            self.palette = to_rgba_array(cycle.by_key().get("color", ["black"]))
        ink, paper = to_rgba_array([mpl.rcParams["text.color"], mpl.rcParams["figure.facecolor"]])
        self.roles = {"ink": ink, "paper": paper, "muted": 0.62 * ink + 0.38 * paper, "point": 0.6 * ink + 0.4 * paper}
        self.roles |= {role: self.color(at) for role, at in (("fit", 0), ("smooth", 1), ("alert", 3), ("selected", 4))}

    def color(self, color: Color | np.ndarray) -> Any:
        return self.roles[color] if isinstance(color, str) else self.palette[np.mod(color, len(self.palette))]

    def panel(self, ax: Axes, panel: Panel) -> None:
        ax.set(xlim=panel.x.limits, ylim=panel.y.limits, autoscale_on=False)
        for order, mark in enumerate((*panel.underlay, *panel.marks)):
            self.mark(ax, mark, {"zorder": 1.6 + order / 1000})
        ax.set_title(textwrap.fill(clip(panel.title, 90), 45), fontsize="medium", **_LITERAL)
        _label_axis(ax.xaxis, panel.x)
        _label_axis(ax.yaxis, panel.y)
        if panel.x.ticks and sum(len(label) + 2 for _, label in panel.x.ticks) > 11 * ax.bbox.width / ax.figure.dpi:
            plt.setp(ax.get_xticklabels(), rotation=40, horizontalalignment="right", rotation_mode="anchor")
        if panel.x.hidden and panel.y.hidden and not (panel.cloud or panel.x.label or panel.y.label):
            ax.set_axis_off()

    def mark(self, ax: Axes, mark: Mark, style: dict[str, Any]) -> None:
        color = self.color(mark.color)
        if isinstance(mark, Line | Rule):
            style |= {"color": color, "linewidth": mark.width * 0.85, "linestyle": "--" if mark.dashed else "-"}
        match mark:
            case Line(arrow=True):
                ends = list(zip(mark.x, mark.y, strict=True))
                arrow = {"arrowstyle": "-|>", "shrinkA": 0, "shrinkB": 0, **style}
                ax.annotate("", ends[-1], ends[0], arrowprops=arrow, annotation_clip=False)
            case Line():
                ax.plot(mark.x, mark.y, alpha=mark.alpha, solid_capstyle="butt", **style)
            case Rule():
                x = np.array([mark.at] * 2 if mark.vertical else ax.get_xlim())
                ax.plot(x, ax.get_ylim() if mark.vertical else mark.at + mark.slope * x, **style)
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
                size, is_many = (2 * mark.radius * _POINTS_PER_PIXEL) ** 2, len(mark.x) > 2000
                style |= {"alpha": mark.alpha, "linewidths": 0.9 * mark.hollow, "rasterized": is_many, "clip_on": False}
                ax.scatter(mark.x, mark.y, size, **paint, **style)
            case Density():
                image = np.empty((len(mark.opacity), 4), dtype=np.uint8)
                image[:], image[:, 3] = 255 * color, mark.opacity
                extent = (*ax.get_xlim(), *ax.get_ylim())
                style |= {"origin": "lower", "aspect": "auto", "interpolation": "none"}
                ax.imshow(image.reshape(-1, mark.columns, 4), extent=extent, **style)
            case Text():
                shift = ({"left": 4, "center": 0, "right": -4}[mark.align], mark.lift * mpl.rcParams["font.size"])
                style |= {"color": color, "ha": mark.align, "va": "center", "fontsize": "small", "in_layout": False}
                style |= {"xycoords": "axes fraction" if mark.in_panel else "data", "textcoords": "offset points"}
                for x_at, y_at, text in zip(mark.x, mark.y, mark.texts, strict=True):
                    if math.isfinite(x_at + y_at):
                        weight = "bold" if mark.strong else "normal"
                        ax.annotate(text, (x_at, y_at), shift, fontweight=weight, **style, **_LITERAL)


def _label_axis(side: Any, axis: Axis) -> None:
    side.set_label_text(clip(axis.label, 48), **_LITERAL)
    if axis.hidden:
        side.set_ticks([])
    elif axis.ticks is not None:
        ticks = axis.ticks[:: 1 + len(axis.ticks) // (30 if side.axis_name == "x" else 200)]
        side.set_ticks([at for at, _ in ticks], [clip(label, 36) for _, label in ticks], **_LITERAL)
    else:
        side.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10]))
