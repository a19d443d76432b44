"""Puts scenes on the screen: at once if that is quick, and otherwise roughly first."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass

from lmwidgets.data.rowset import RowSet
from lmwidgets.explorer import ui
from lmwidgets.explorer.context import Context
from lmwidgets.explorer.wire import pack_panel
from lmwidgets.plots.resolve import resolve
from lmwidgets.plots.scene import Cloud, Scene

PANELS_ON_A_PAGE = 12


@dataclass(frozen=True)
class Drawn:
    node: ui.Node
    clouds: dict[str, Cloud]
    is_rough: bool


def figures(
    context: Context, key: Sequence[Hashable], make: Callable[[bool], Scene], size: str = "small", has_rows: bool = True
) -> ui.Node:
    """`make` is told whether a rough scene will do. `key` is a name, and all that the scene depends on but the fit."""
    selection = context.state.selection if has_rows else RowSet()

    def draw(rough: bool) -> Drawn:
        return _draw(str(key[0]), make(rough), size, rough, selection)

    try_rough = has_rows and not context.is_small and context.fit.n > 10_000
    drawn = context.later((*key, selection), lambda: draw(False), now=not try_rough, urgent=True)
    drawn = drawn or context.now((*key, selection, "rough"), lambda: draw(True))
    context.clouds |= drawn.clouds
    status = f"A sample of the {context.fit.n:,} rows." if drawn.is_rough else ""
    return drawn.node | {"status": status}


def still(context: Context, key: Sequence[Hashable], make: Callable[[], Scene], size: str = "large") -> ui.Node:
    """A scene that draws no rows."""
    return figures(context, key, lambda _: make(), size, has_rows=False)


def _draw(name: str, scene: Scene, size: str, rough: bool, selection: RowSet) -> Drawn:
    scene = resolve(scene, 200 if size == "large" and len(scene.panels) == 1 else 96, rough, selection)
    nodes, clouds = [], {}
    for at, panel in enumerate(scene.panels):
        key = f"{name}/{at}"
        subject = panel.title or " against ".join(filter(None, (panel.y.label, panel.x.label)))
        nodes.append(
            {
                "key": key,
                "label": f"{scene.title}: {subject}" if subject else scene.title,
                "title": panel.title,
                "plot": pack_panel(panel),
                "shape": panel.shape,
                "lines": panel.lines_of_text,
                "linked": panel.cloud is not None,
            }
        )
        if panel.cloud:
            clouds[key] = panel.cloud
    node = {
        "type": "figures",
        "size": size,
        "columns": scene.columns,
        "figures": nodes,
        "legend": [{"text": label, "color": color} for label, color in scene.legend[:60]],
        "legendTitle": scene.legend_title,
        "caption": scene.caption,
    }
    return Drawn(node, clouds, rough)
