"""Draws a scene with matplotlib, in whatever seaborn theme or style is set."""

from __future__ import annotations

import math
import textwrap
from dataclasses import replace
from functools import partial
from typing import Any

import matplotlib as mpl
import matplotlib.pyplot as plt
import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.colors import to_rgba_array
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties
from matplotlib.legend import Legend
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator, ScalarFormatter

from lmwidgets.errors import ModelError
from lmwidgets.plots.resolve import resolve
from lmwidgets.plots.scene import Area, Axis, Boxes, Color, Density, Dots, Line, Mark, Panel, Rule, Scene, Text
from lmwidgets.wording import clip, listing

# Users' text must stay text, whatever dollar signs it holds.
_LITERAL: dict[str, Any] = {"parse_math": False, "usetex": False}
_POINTS_PER_PIXEL = 0.75
# In font sizes: the width of a typical character, and the height that a label needs.
_CHARACTER, _LINE = 0.58, 1.25
_LONGEST_NAME = {"x": 36, "y": 80}


def draw(scene: Scene, ax: Any = None) -> Figure:
    count = len(scene.panels)
    given = [] if ax is None else list(np.ravel(np.array(ax, dtype=object)))
    if not all(isinstance(each, Axes) for each in given):
        raise ModelError("ax= takes matplotlib Axes, such as those from plt.subplots().")
    if ax is not None and len(given) != count:
        raise ModelError(f"This plot has {count} panel{'s' * (count > 1)}. Pass that many axes as ax=.")
    scene = resolve(scene, fineness=260 if count == 1 else 170)
    axes, room = (given, None) if given else _new_axes(scene)
    figure = axes[0].figure.figure  # the whole figure, if the axes are in a subfigure
    painter = _Painter(max((color + 1 for _, color in scene.legend if not isinstance(color, str)), default=0))
    notes = [scene.caption.strip()]
    for panel, axis in zip(scene.panels, axes, strict=True):
        painter.panel(axis, panel)
        notes += _label_panel(axis, panel, room or tuple(axis.bbox.size / figure.dpi))
        if panel.cloud and panel.cloud.fit.inclusion.excluded:
            notes.append("Hollow marks are excluded rows.")
    if scene.legend:
        legend = _legend(scene, painter, axes[-1] if given else figure)
        if len(legend.get_texts()) < len(scene.legend):
            notes.append(f"The {len(scene.legend):,} levels share {len(legend.get_texts())} colours.")
        if not given:
            width, height = legend.get_window_extent().size / figure.dpi
            figure.set_size_inches(figure.get_figwidth() + width, max(figure.get_figheight(), height + 0.2))
    if caption := " ".join(filter(None, dict.fromkeys(notes))):
        _caption(caption, painter.color("muted"), figure, given)
    elif count > 1 and not given and not scene.legend:
        _set_margins(figure, axes)
    figure._repr_mimebundle_ = partial(_show_once, figure)
    return figure


def _inches(size: Any) -> float:
    """Of a font size, given by name or as a key of rcParams."""
    return FontProperties(size=mpl.rcParams.get(size, size)).get_size_in_points() / 72


def _wrapped(text: str, inches: float, size: str, lines: int = 3) -> str:
    width = max(int(inches / (_CHARACTER * _inches(size))), 12)
    return textwrap.fill(clip(text, lines * width), width, break_on_hyphens=False)


def _legend(scene: Scene, painter: _Painter, owner: Any) -> Legend:
    """Levels that share a colour share an entry."""
    labels: dict[Color, list[str]] = {}
    for label, color in scene.legend:
        labels.setdefault(color, []).append(clip(label, 60))
    handles = [Line2D([], [], color=painter.color(color), marker="o", markersize=5 * painter.zoom) for color in labels]
    is_inside = isinstance(owner, Axes)
    place = {"loc": "best"} if is_inside else {"loc": "outside right upper", "borderaxespad": 0.1}
    # matplotlib would leave out labels that begin with an underscore, so they are set afterwards.
    legend = owner.legend(handles, ["·"] * len(labels), title=" ", frameon=is_inside, fontsize="small", **place)
    for text, names in zip(legend.get_texts(), labels.values(), strict=True):
        text.set(text=textwrap.fill(listing(names, 5), 28), **_LITERAL)
    legend.set_title(textwrap.fill(clip(scene.legend_title, 72), 24))
    legend.get_title().set(**_LITERAL)
    return legend


def _caption(caption: str, color: Any, figure: Figure, given: list[Any]) -> None:
    """Beneath a figure of our own, which grows to hold it; or beneath the last of the user's axes."""
    style = {"fontsize": "small", "color": color, **_LITERAL}
    if given:
        ax = given[-1]
        text = _wrapped(caption, 1.25 * ax.bbox.width / figure.dpi, "small", 40)
        style |= {"xycoords": ("axes fraction", ax.xaxis.label), "textcoords": "offset points", "va": "top"}
        ax.annotate(text, (0.5, 0), (0, -4), ha="center", annotation_clip=False, **style)
    else:
        text = _wrapped(caption, figure.get_figwidth() - 0.2, "small", 40)
        figure.supxlabel(text, **style)
        figure.set_figheight(figure.get_figheight() + (text.count("\n") + 1.5) * _LINE * _inches("small"))


def _set_margins(figure: Figure, axes: list[Any]) -> None:
    """Lay out a plain grid from its labels' lengths. A layout engine would take as long as all of the drawing."""

    def thickness(text: Any) -> float:
        return (text.get_text().count("\n") + 1.35) * _LINE * text.get_size() / 72 if text.get_text() else 0.0

    def ticks_depth(side: Any, angle: float) -> float:
        size = _inches(f"{side.axis_name}tick.labelsize")
        longest = max(map(len, side.get_major_formatter().format_ticks(side.get_majorticklocs())), default=0)
        lying = longest * 1.08 * _CHARACTER * size * math.sin(math.radians(angle))
        gap = (side.majorTicks[0].get_tick_padding() + side.majorTicks[0].get_pad()) / 72
        return float(lying + _LINE * size * math.cos(math.radians(angle)) + gap)

    left = max(thickness(ax.yaxis.label) + ticks_depth(ax.yaxis, 90) for ax in axes) + 0.05
    below = max(
        thickness(ax.xaxis.label) + ticks_depth(ax.xaxis, ax.xaxis.majorTicks[0].label1.get_rotation()) for ax in axes
    )
    above = max(thickness(ax.title) for ax in axes) + 0.1
    is_numeric = [isinstance(ax.xaxis.get_major_formatter(), ScalarFormatter) for ax in axes]
    right = max(
        ticks_depth(ax.xaxis, 90) / 2 if numeric else 0.15 for ax, numeric in zip(axes, is_numeric, strict=True)
    )
    (width, height), (lines, columns) = figure.get_size_inches(), axes[0].get_gridspec().get_geometry()
    figure.set_layout_engine(None)
    axes[0].get_gridspec().update(
        left=left / width,
        right=1 - right / width,
        bottom=below / height,
        top=1 - above / height,
        wspace=(left + right) / (width / columns - left - right),
        hspace=(below + above) / (height / lines - below - above),
    )


def _show_once(figure: Figure, **_: object) -> dict[str, Any]:
    """A notebook shows a returned figure, and then every open one again. Closing it on first showing stops that."""
    if "inline" in mpl.get_backend():
        plt.close(figure)
    return {}


def _names_width(axis: Axis, side: str) -> float:
    return max(map(len, _names(axis, side)), default=0) * _CHARACTER * _inches(f"{side}tick.labelsize")


def _new_axes(scene: Scene) -> tuple[list[Any], tuple[float, float]]:
    """The axes, and about how many inches each will have once it is laid out."""
    count, first = len(scene.panels), scene.panels[0]
    columns = min(count, scene.columns or (2 if count == 4 else 3 if count < 10 else 4))
    lines = math.ceil(count / columns)
    scale = 7.2 * max(map(_inches, ("medium", "axes.labelsize", "xtick.labelsize")))
    width = scale * (4.8 if count == 1 else 2.7 if columns < 4 else max(7.5 / columns, 1.3))
    height = width * first.shape
    if first.lines_of_text:
        height = scale * (0.3 + max(0.24 * first.lines_of_text, 0.18 * len(first.y.ticks or ())))
    if count == 1:
        width = max(width, scale * 0.18 * min(len(first.x.ticks or ()), 60))
    left = max(0.4 * scale, *(_names_width(panel.y, "y") for panel in scene.panels)) + 0.3 * scale
    turned = [_names_width(panel.x, "x") for panel in scene.panels if _rotation(panel.x, width)]
    below = scale * (0.55 + 0.25 * bool(first.title)) + max(turned, default=0)
    figure = plt.figure(figsize=((width + left) * columns, (height + below) * lines), layout="constrained")
    return [figure.add_subplot(lines, columns, at + 1) for at in range(count)], (width, height)


class _Painter:
    def __init__(self, colors_needed: int) -> None:
        cycle = mpl.rcParams["axes.prop_cycle"]
        colors = cycle.by_key().get("color", ["black"])
        if cycle == mpl.rcParamsDefault["axes.prop_cycle"] or len(colors) < colors_needed:
            import seaborn

            colors = seaborn.color_palette("colorblind")
        self.palette = to_rgba_array(colors)
        self.zoom = mpl.rcParams["lines.linewidth"] / 1.5
        ink, paper = to_rgba_array([mpl.rcParams["text.color"], mpl.rcParams["figure.facecolor"]])
        paper = paper if paper[3] else np.append(1 - ink[:3], 1)  # a transparent figure
        self.roles = {"ink": ink, "paper": paper, "muted": 0.62 * ink + 0.38 * paper, "point": 0.6 * ink + 0.4 * paper}
        self.roles |= {role: self.color(at) for role, at in (("fit", 0), ("smooth", 1), ("alert", 3), ("selected", 4))}

    def color(self, color: Color | np.ndarray) -> Any:
        return self.roles[color] if isinstance(color, str) else self.palette[np.mod(color, len(self.palette))]

    def panel(self, ax: Axes, panel: Panel) -> None:
        ax.set(xlim=panel.x.limits, ylim=panel.y.limits, autoscale_on=False)
        for order, mark in enumerate((*panel.underlay, *panel.marks)):
            style: dict[str, Any] = {"zorder": 1.6 + order / 1000}
            if isinstance(mark, Text) and panel.cloud and mark.color != "muted":
                style["bbox"] = {"facecolor": ax.get_facecolor(), "alpha": 0.75, "linewidth": 0, "pad": 1}
            if isinstance(mark, Density) and not panel.cloud:
                ax.grid(False)
            self.mark(ax, mark, style)
        if panel.x.hidden and panel.y.hidden and not (panel.cloud or panel.x.label or panel.y.label):
            ax.set_axis_off()

    def mark(self, ax: Axes, mark: Mark, style: dict[str, Any]) -> None:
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
                size, is_many = (2 * mark.radius * self.zoom * _POINTS_PER_PIXEL) ** 2, len(mark.x) > 2000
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


def _rotation(axis: Axis, inches: float) -> int:
    each = inches / len(axis.ticks) if axis.ticks and not axis.hidden else math.inf
    return 0 if _names_width(axis, "x") < each else 40 if each > 2 * _inches("xtick.labelsize") else 90


def _label_panel(ax: Axes, panel: Panel, room: tuple[float, ...]) -> list[str]:
    """Returns what the caption must say of labels that had no room."""
    ax.set_title(_wrapped(panel.title, room[0], "medium"), fontsize="medium", y=1, **_LITERAL)
    notes = []
    for name, side, axis, inches in zip("xy", (ax.xaxis, ax.yaxis), (panel.x, panel.y), room, strict=True):
        side.set_label_text(_wrapped(axis.label, inches * 1.1, "axes.labelsize"), **_LITERAL)
        if axis.hidden:
            side.set_ticks([])
        elif axis.ticks is None:
            side.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10], min_n_ticks=3))
            if isinstance(formatter := side.get_major_formatter(), ScalarFormatter):
                formatter.set_powerlimits((-4, 6))
        else:
            step = math.ceil(len(axis.ticks) * _LINE * _inches(f"{name}tick.labelsize") / inches) or 1
            ticks = axis.ticks[::step]
            side.set_ticks([at for at, _ in ticks], _names(axis, name)[::step], **_LITERAL)
            if step > 1:
                notes.append(f"One label in {step} is shown.")
            if name == "x" and (angle := _rotation(replace(axis, ticks=ticks), inches)):
                turn = {"rotation": angle, "ha": "right", "va": "center" if angle == 90 else "top"}
                plt.setp(side.get_ticklabels(), rotation_mode="anchor", **turn)
    return notes


def _names(axis: Axis, side: str) -> list[str]:
    """Long tick labels lose their middles, but less of them if two would then read the same."""
    labels = [label for _, label in axis.ticks or ()]
    for half in (_LONGEST_NAME[side] // 2, _LONGEST_NAME[side]):
        names = [label if len(label) <= 2 * half else f"{label[:half]}…{label[1 - half :]}" for label in labels]
        if len(set(names)) == len(set(labels)):
            break
    return names
