"""A page with no kernel: the same front end, over screens that were computed ahead."""

from __future__ import annotations

import base64
from collections.abc import Callable
from dataclasses import replace
from html import escape
from importlib.resources import files
from pathlib import Path

from lmwidgets.errors import ModelError
from lmwidgets.explorer import ui
from lmwidgets.explorer.context import Context
from lmwidgets.explorer.page_archive import Archive
from lmwidgets.explorer.page_contents import PageContents
from lmwidgets.explorer.page_map import NothingToShow, PageMap, Stop
from lmwidgets.explorer.page_progress import progress
from lmwidgets.explorer.screen import render
from lmwidgets.explorer.state import ModelKey, State
from lmwidgets.explorer.views.candidates import particulars
from lmwidgets.explorer.views.coefficients import coefficients
from lmwidgets.explorer.views.header import header
from lmwidgets.explorer.wire import dumps
from lmwidgets.wording import clip, count

_ROOM_FOR_SCREENS = 0.85  # the rest goes to the links among them
_TIME_FOR_SCREENS = 0.85  # as measured on the lessons
_GHOSTS_PER_SCREEN = 2  # each takes about a tenth of a screen's time
_PARTS = ("header", "sidebar", "notes")

_PAGE = """<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy"
 content="default-src 'none'; script-src 'unsafe-inline'; style-src 'unsafe-inline'; img-src data: blob:">
<title>{title}</title>
<style>:root{{color-scheme:light dark}}body{{margin:0 auto;padding:12px;max-width:1500px}}{css}</style>
</head>
<body>
<main id="explorer" aria-label="{title}"></main>
<script id="frames" type="application/octet-stream">{screens}</script>
<script>{script}</script>
</body>
</html>
"""


def write_page(path: Path, contents: PageContents, max_mb: float, max_states: int) -> str:
    """Write the page, and say what it holds."""
    if not (max_mb > 0 and max_states >= 1):
        raise ModelError("max_mb must be above 0, and max_states at least 1.")
    if not path.parent.is_dir():
        raise ModelError(f"The page cannot be written, because there is no folder {path.parent}.")
    static = files("lmwidgets.explorer") / "static"
    parts = {
        "title": escape(contents.state.model.formula_text),
        "css": (static / "widget.css").read_text(encoding="utf-8"),
        "script": (static / "page.js").read_text(encoding="utf-8"),
    }
    room = (max_mb * 1e6 - len(_PAGE.format(screens="", **parts).encode())) * 3 / 4  # base64 spends 4 bytes on 3
    with progress() as show:
        writer = _Writer(contents, Archive(room), max_states, show)
        screens = base64.b64encode(writer.write()).decode()
    path.write_text(_PAGE.format(screens=screens, **parts), encoding="utf-8")
    saved = count(len(writer.card_roles), "state")
    return f"Saved {saved} to {path} ({path.stat().st_size / 1e6:.1f} MB). {contents.summary}"


class _Writer:
    def __init__(self, contents: PageContents, archive: Archive, most: int, show: Callable[[float], None]) -> None:
        self._contents, self._archive, self._most, self._show = contents, archive, most, show
        self.card_roles: list[list[str | None]] = []  # for each screen

    def write(self) -> bytes:
        page = PageMap(self._contents, self._store, self._most)
        links = page.links()
        actions = {action: at for at, action in enumerate(dict.fromkeys(dumps(move.click.action) for move in links))}
        visited = zip(self._contents.state.trail, page.entrances, strict=True)
        index = {
            "models": [stop.place.model for stop in page.stops],
            "actions": list(actions),
            "links": [
                (move.source.number, actions[dumps(move.click.action)], move.target.number, move.state.notice)
                for move in sorted(links, key=lambda move: move.source.number)
                if move.target
            ],
            "visited": [(_title(visit.model), stop.number) for visit, stop in visited if stop],
        }
        if not self._archive.write({"index": index}):
            raise _too_large()
        steps: dict[tuple[int, Stop], Stop] = {}
        for move in links:
            if move.target and move.target.place.model != move.source.place.model:
                steps.setdefault((move.source.place.model, move.target), move.source)
        ghosts = list(steps.items())[: _GHOSTS_PER_SCREEN * max(self._most, len(page.stops))]
        for at, ((_, target), source) in enumerate(ghosts):
            self._show(_TIME_FOR_SCREENS + (1 - _TIME_FOR_SCREENS) * at / len(ghosts))
            if not self._store_ghost(source, target):
                break
        return self._archive.finish()

    def _context(self, state: State) -> Context:
        return Context(state, self._contents.layout, self._contents.cache)

    def _store(self, state: State, is_required: bool) -> ui.Node | None:
        archive, context = self._archive, self._context(state)
        screen = render(context)
        root = screen.root
        if not (root["cards"] or is_required):
            raise NothingToShow
        parts = {name: archive.part(root[name]) for name in _PARTS} | {"cards": list(map(archive.part, root["cards"]))}
        labels = archive.new_labels(context.fit) if screen.clouds and not context.layout.hides_labels else {}
        if not archive.write({"screen": root | parts, "labels": labels}, _ROOM_FOR_SCREENS):
            if is_required:
                raise _too_large()
            return None
        self.card_roles.append([card.get("role") for card in root["cards"]])
        self._show(_TIME_FOR_SCREENS * min(max(len(self.card_roles) / self._most, archive.share_used), 1))
        return root

    def _store_ghost(self, source: Stop, target: Stop) -> bool:
        """The parts of a screen that show what changed since the last model."""
        context = self._context(replace(target.state, previous=source.state.model))
        roles = self.card_roles[target.number]
        cards = {
            at: self._archive.part(coefficients(context, is_brief="search" in roles[:at]))
            for at, role in enumerate(roles)
            if role in ("coefficients", "wide coefficients")
        }
        ghost = {"header": self._archive.part(header(context)), "cards": cards}
        return self._archive.write({"ghost": {"from": source.place.model, "to": target.number, **ghost}})


def _title(model: ModelKey) -> str:
    formula, settings = clip(model.formula_text, 100), particulars(model.spec)
    return f"{formula} ({settings})" if settings else formula


def _too_large() -> ModelError:
    return ModelError("The states that were visited do not fit in the page. Raise max_mb, or show fewer views.")
