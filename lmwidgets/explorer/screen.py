"""Everything on screen, as a pure function of the state."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

from lmwidgets.explorer import ui
from lmwidgets.explorer.context import Context, explain
from lmwidgets.explorer.executor import Job
from lmwidgets.explorer.views import View, available_tabs, footer, header, sidebar
from lmwidgets.explorer.wire import Blob, dumps, join, pack_tree
from lmwidgets.plots.scene import Cloud
from lmwidgets.work import Cancelled


@dataclass(frozen=True, eq=False)
class Screen:
    root: ui.Node
    text: str
    blobs: dict[str, Blob]
    clouds: dict[str, Cloud]
    jobs: list[Job]  # what is still missing from it

    def message(self, **envelope: Any) -> bytes:
        sizes = [(digest, len(blob.data)) for digest, blob in self.blobs.items()]
        head = dumps({**envelope, "pending": bool(self.jobs), "blobs": sizes})
        return join(f'{head[:-1]},"root":{self.text}}}', (blob.data for blob in self.blobs.values()))


def render(context: Context) -> Screen:
    tabs = available_tabs(context)
    tab = context.choice("tab", tabs, next(iter(tabs), ""))
    side = _guarded(View("Predictors", sidebar.sidebar), context)
    cards = []
    for view in tabs.get(tab, ()):
        drawn = _guarded(view, context)
        cards += drawn if isinstance(drawn, list) else [drawn]
    root = {
        "header": header.header(context),
        "sidebar": side,
        "tabs": list(tabs) if len(tabs) > 1 else [],
        "tab": tab,
        "toolbar": footer.toolbar(context),
        "notice": context.state.notice,
        "cards": [card for card in cards if card],
        "notes": _guarded(View("Notes", footer.notes), context),
        "selection": _guarded(View("Selection", footer.selection), context),
        "presentation": context.layout.presentation,
        "height": context.layout.height,
    }
    return Screen(root, *pack_tree(root), context.clouds, context.jobs)


def _guarded(view: View, context: Context) -> Any:
    """What cannot be shown says why, and the rest of the screen still works."""
    try:
        return view.render(context)
    except Cancelled:
        raise
    except Exception as error:
        return ui.card(view.title, ui.note(explain(error), "refusal"))
