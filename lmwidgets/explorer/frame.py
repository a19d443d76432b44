"""A frame: everything on screen, as a pure function of the state."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

from lmwidgets.explorer import ui
from lmwidgets.explorer.context import Context, Job, explain
from lmwidgets.explorer.views import TABS, View, footer, header, sidebar
from lmwidgets.explorer.wire import Blob, dumps, join, pack_tree
from lmwidgets.plots.scene import Cloud
from lmwidgets.work import Cancelled


@dataclass(frozen=True, eq=False)
class Frame:
    root: ui.Node
    text: str
    blobs: dict[str, Blob]
    clouds: dict[str, Cloud]
    jobs: list[Job]  # what is still missing from it

    def message(self, **envelope: Any) -> bytes:
        sizes = [(digest, len(blob.data)) for digest, blob in self.blobs.items()]
        head = dumps({**envelope, "pending": bool(self.jobs), "blobs": sizes})
        return join(f'{head[:-1]},"root":{self.text}}}', (blob.data for blob in self.blobs.values()))


def render(context: Context) -> Frame:
    tabs = context.layout.tabs
    tab = context.choice("tab", tabs, next(iter(tabs), ""))
    side = _guarded("Predictors", sidebar.sidebar, context)
    cards = [_guarded(*TABS[tab][name], context) for name in tabs.get(tab, ())]
    root = {
        "header": header.header(context),
        "sidebar": side,
        "tabs": list(tabs) if len(tabs) > 1 else [],
        "tab": tab,
        "toolbar": footer.toolbar(context),
        "notice": context.state.notice,
        "cards": [card for found in cards for card in (found if isinstance(found, list) else [found]) if card],
        "notes": _guarded("Notes", footer.notes, context),
        "selection": _guarded("Selection", footer.selection, context),
        "presentation": context.layout.presentation,
    }
    return Frame(root, *pack_tree(root), context.clouds, context.jobs)


def _guarded(title: str, view: View, context: Context) -> Any:
    """What cannot be shown says why, and the rest of the screen still works."""
    try:
        return view(context)
    except Cancelled:
        raise
    except Exception as error:
        return ui.card(title, ui.note(explain(error), "refusal"))
