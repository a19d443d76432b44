"""Puts scenes on the screen: at once if that is quick, and otherwise roughly first."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass, replace

from lmwidgets.arrays import Ints
from lmwidgets.explorer import cost, ui
from lmwidgets.explorer.context import Context
from lmwidgets.explorer.executor import Priority
from lmwidgets.explorer.wire import Blob, pack_highlights, pack_panel
from lmwidgets.plots.clouds import MOST_DOTS, highlights
from lmwidgets.plots.resolve import resolve, thinned
from lmwidgets.plots.scene import PALETTE_SIZE, Panel, Scene

PANELS_ON_A_PAGE = 12
_MOST_KEYS = 60


@dataclass(frozen=True)
class Drawn:
    node: ui.Node
    panels: list[Panel]  # with their axes and clouds, but without their marks
    is_rough: bool


def figures(
    context: Context, key: Sequence[Hashable], make: Callable[[bool], Scene], size: str = "small", has_rows: bool = True
) -> ui.Node:
    """`make` is told whether a rough scene will do. `key` is a name, and all that the scene depends on but the fit."""

    def draw(rough: bool) -> Drawn:
        return _draw(str(key[0]), make(rough), size, rough)

    is_density = has_rows and context.fit.n > MOST_DOTS
    exact_cost = cost.of_reading_rows(context.fit) if is_density else cost.NEGLIGIBLE
    drawn = context.later(tuple(key), lambda: draw(False), exact_cost, Priority.HIGH)
    drawn = drawn or context.now((*key, "rough"), lambda: draw(True))
    nodes, is_rough = drawn.node["figures"], drawn.is_rough
    context.clouds |= {node["id"]: panel.cloud for node, panel in zip(nodes, drawn.panels, strict=True) if panel.cloud}
    if has_rows and (selection := context.state.selection) and not context.layout.is_saved:

        def mark(positions: Ints) -> list[Blob | None]:
            return [
                pack_highlights(panel, highlights(panel, positions)) if panel.cloud else None for panel in drawn.panels
            ]

        marks: list[Blob | None] | None
        if cost.is_quick(cost.of_highlighting(selection.count)):
            marks = mark(selection.positions())
        else:
            marks_key = (*key, is_rough, selection)
            marks = context.later(marks_key, lambda: mark(selection.positions()), priority=Priority.HIGH)
        if marks is None:
            marks, is_rough = mark(thinned(selection.positions())), True
        nodes = [node | {"highlights": own} for node, own in zip(nodes, marks, strict=True)]
    return drawn.node | {"figures": nodes, "status": f"A sample of the {context.fit.n:,} rows." if is_rough else ""}


def figures_when_ready(
    context: Context, key: Sequence[Hashable], make: Callable[[bool], Scene], size: str, price: float
) -> ui.Node | None:
    """For a scene whose `price` a sample of the rows would not lower. Unless that is quick, it is None at first."""
    if not cost.is_quick(price):
        drawn = context.later(tuple(key), lambda: _draw(str(key[0]), make(False), size, False), price, Priority.HIGH)
        if drawn is None:
            return None
    return figures(context, key, make, size)


def still(context: Context, key: Sequence[Hashable], make: Callable[[], Scene], size: str = "large") -> ui.Node:
    """A scene that draws no rows."""
    return figures(context, key, lambda _: make(), size, has_rows=False)


def backdrop(context: Context, key: Sequence[Hashable], make: Callable[[], Scene]) -> ui.Node:
    """One large panel in which a drag moves something, and so selects no rows."""
    plot = figures(context, key, lambda _: make(), "large")
    [figure] = plot["figures"]
    del context.clouds[figure["id"]]
    return plot | {"figures": [figure | {"linked": False}]}


def unkept(name: str, scene: Scene, size: str = "large") -> ui.Node:
    """A quick scene with no rows that changes at each step of a drag, and would push other results out of the cache."""
    return _draw(name, scene, size, rough=False).node | {"status": ""}


def with_subjects(plots: ui.Node, subjects: Iterable[tuple[str, list[str]]]) -> ui.Node:
    """Each panel gets a name that stays while its title's numbers change, and all the names that it is about."""
    pairs = zip(plots["figures"], subjects, strict=True)
    return plots | {"figures": [ui.about(figure | {"subject": name}, about) for figure, (name, about) in pairs]}


def _axis_labels(scene: Scene, at: int) -> list[str]:
    """A panel that has none takes them from the foot of its column and the head of its row."""
    panels, across = scene.panels, scene.columns or 1
    if not scene.is_matrix:
        return [panels[at].x.label, panels[at].y.label]
    row, column = divmod(at, across)
    return [panels[column - across].x.label, panels[row * across].y.label]


def _draw(name: str, scene: Scene, size: str, rough: bool) -> Drawn:
    scene = resolve(scene, 200 if size == "large" and len(scene.panels) == 1 else 96, rough)
    nodes = []
    for at, panel in enumerate(scene.panels):
        subject = panel.title or " against ".join(filter(None, (panel.y.label, panel.x.label)))
        nodes.append(
            {
                "key": f"{name}/{at}",
                # A brush names its plot by this, so that it is never applied to one that has taken its place.
                "id": f"{name}/{at} {panel.title} {panel.x.label} {panel.y.label}",
                "label": f"{scene.title}: {subject}" if subject else scene.title,
                "title": panel.title,
                "subject": panel.title,
                "axisLabels": _axis_labels(scene, at),
                "plot": pack_panel(panel),
                "shape": panel.shape,
                "lines": panel.lines_of_text,
                "linked": panel.cloud is not None,
            }
        )
    more = len(scene.legend) - _MOST_KEYS
    repeats_colours = len(scene.legend) > PALETTE_SIZE
    # The end of a long caption may be cut, so its cautions come first.
    caption = scene.caption
    if scene.caution and caption.endswith(scene.caution):
        caption = f"{scene.caution} {caption.removesuffix(scene.caution)}".strip()
    node = {
        "type": "figures",
        "size": size,
        "columns": scene.columns,
        "figures": nodes,
        "legend": [{"text": label, "color": color} for label, color in scene.legend[:_MOST_KEYS]],
        "legendTitle": f"{scene.legend_title} ({more:,} more not listed)" if more > 0 else scene.legend_title,
        "caption": f"{caption} Colours repeat after ten levels." if repeats_colours else caption,
    }
    return Drawn(node, [replace(panel, marks=[], underlay=[]) for panel in scene.panels], rough)
