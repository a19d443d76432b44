"""A page with no kernel: the same front end, over screens that were computed ahead."""

from __future__ import annotations

import base64
import heapq
import json
import zlib
from collections.abc import Hashable, Iterator
from dataclasses import replace
from html import escape
from importlib.resources import files
from itertools import count
from pathlib import Path
from typing import Any

import numpy as np

from lmwidgets.errors import ModelError
from lmwidgets.explorer.actions import perform
from lmwidgets.explorer.context import Context
from lmwidgets.explorer.page_contents import PageContents
from lmwidgets.explorer.screen import Screen, render
from lmwidgets.explorer.state import State
from lmwidgets.explorer.wire import dumps, join
from lmwidgets.fit.fit import Fit
from lmwidgets.plots.clouds import MOST_DOTS
from lmwidgets.plots.resolve import thinned

# How far each kind of click counts. Clicks of other kinds need a kernel.
_DISTANCES = {
    "predictor": 1.0,
    "interaction": 1.0,
    "slopes": 1.0,
    "reference": 1.1,
    "coding": 1.5,
    "move_term": 1.5,
    "set": 3.0,
    "transform": 4.0,
    "transform_response": 3.5,
}
_TAB_DISTANCE = 0.7
_SHARED_FROM = 120  # characters of JSON
_ROOM_FOR_STATES = 0.85  # the rest goes to links among the states that are in, so that none is a dead end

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
    static = files("lmwidgets.explorer") / "static"
    parts = {
        "title": escape(contents.state.model.formula_text),
        "css": (static / "widget.css").read_text(encoding="utf-8"),
        "script": (static / "page.js").read_text(encoding="utf-8"),
    }
    room = (max_mb * 1e6 - len(_PAGE.format(screens="", **parts).encode())) * 3 / 4  # base64 spends 4 bytes on 3
    archive = _Archive(contents, room)
    archive.explore(contents.state, max_states)
    if not archive.states:
        raise ModelError(f"Even the first screen does not fit in {max_mb:g} MB. Raise max_mb, or show fewer views.")
    path.write_text(_PAGE.format(screens=base64.b64encode(archive.finish()).decode(), **parts), encoding="utf-8")
    return f"Saved {len(archive.states):,} states to {path} ({path.stat().st_size / 1e6:.1f} MB). {contents.summary}"


class _Archive:
    """A compressed stream of records, each whole in itself, so that it can stop at any of them."""

    def __init__(self, contents: PageContents, room: float) -> None:
        self.layout, self.cache, self.room = contents.layout, contents.cache, room
        self.states: dict[Hashable, int] = {}
        self._stream, self._written = zlib.compressobj(6), bytearray()
        self._parts: dict[str, int] = {}
        self._blobs: set[str] = set()
        self._labelled: set[Hashable] = set()

    def explore(self, start: State, most: int) -> None:
        """Visit states nearest first. A link to a state also holds its screen with the ghost of where it came from."""
        order = count()
        queue: list[tuple[float, int, int, Any, State]] = [(0.0, next(order), -1, None, _without_history(start))]
        while queue:
            distance, _, source, action, state = heapq.heappop(queue)
            is_full = len(self.states) >= most or len(self._written) > _ROOM_FOR_STATES * self.room
            if is_full and action and action[0].startswith("transform") and action[-1] != "none":
                continue
            try:
                state = perform(self._context(state), action) if action else state
            except ModelError:
                continue
            plain, key = _without_history(state), _identity(state, self.cache.fit(state.model))
            record: dict[str, Any] = {}
            screens = []
            if is_new := key not in self.states:
                if is_full:
                    continue
                screens.append(render(self._context(plain)))
                if screens[0].clouds and not self.layout.hides_labels:
                    record["labels"] = self._new_labels(self.cache.fit(plain.model))
                record["state"] = self._share(json.loads(screens[0].text), record)
            target = self.states.get(key, len(self.states))
            if action:
                record["link"] = [source, dumps(action), target, None]
                if state.previous:
                    screens.append(render(self._context(state)))
                    record["link"][3] = self._share(json.loads(screens[-1].text), record)
            if not self._write(record, screens):
                return
            if is_new:
                self.states[key] = target
                for step, click in _clicks(screens[0].root):
                    heapq.heappush(queue, (distance + step, next(order), target, click, plain))

    def _context(self, state: State) -> Context:
        return Context(state, self.layout, self.cache)

    def _new_labels(self, fit: Fit) -> dict[int, str]:
        """For pointing at dots: the labels of rows that are drawn. A density's rows go by position."""
        if fit.n > MOST_DOTS or fit.inclusion.rows in self._labelled:
            return {}
        self._labelled.add(fit.inclusion.rows)
        drawn = np.concatenate([fit.sample.rows().positions, thinned(fit.inclusion.excluded.positions())])
        return dict(zip(drawn.tolist(), map(str, fit.table.index[drawn]), strict=True))

    def _share(self, value: Any, record: dict[str, Any]) -> Any:
        """The same tree, with each larger branch replaced by the number under which it is stored."""
        if isinstance(value, dict):
            value = {
                key: self._share(item, record) if isinstance(item, dict | list) else item for key, item in value.items()
            }
        else:
            value = [self._share(item, record) if isinstance(item, dict | list) else item for item in value]
        if isinstance(value, list) or len(text := repr(value)) < _SHARED_FROM:
            return value
        if text not in self._parts:
            self._parts[text] = len(self._parts)
            record.setdefault("parts", []).append(value)
        return {"$": self._parts[text]}

    def _write(self, record: dict[str, Any], screens: list[Screen] | None = None) -> bool:
        blobs = {d: blob.data for screen in screens or () for d, blob in screen.blobs.items() if d not in self._blobs}
        self._blobs |= blobs.keys()
        data = join(dumps(record | {"blobs": [(digest, len(data)) for digest, data in blobs.items()]}), blobs.values())
        if len(self._written) + len(data) + 100 > self.room:
            trial = self._stream.copy()
            if len(self._written) + len(trial.compress(data)) + len(trial.flush()) + 20 > self.room:
                return False
        self._written += self._stream.compress(data) + self._stream.flush(zlib.Z_SYNC_FLUSH)
        return True

    def finish(self) -> bytes:
        return bytes(self._written + self._stream.flush())


def _without_history(state: State) -> State:
    return replace(state, previous=None, past=(), future=(), trail=(), kept={}, search=None, notice="")


def _identity(state: State, fit: Fit) -> Hashable:
    factors = [(f.name, f.levels, f.settings.coding, f.coding.reference) for f in fit.design.factors.values()]
    in_use = {name for name, *_ in factors}
    waiting = tuple(item for item in fit.spec.factors if item[0] not in in_use)
    settings = {key: value for key, value in state.settings.items() if (key, value) != ("tab", "Model")}
    return fit.formula, tuple(factors), waiting, frozenset(settings.items())


def _clicks(root: dict[str, Any]) -> Iterator[tuple[float, list[Any]]]:
    for tab in root["tabs"]:
        if tab != root["tab"]:
            yield _TAB_DISTANCE, ["set", "tab", tab]
    for action in actions_in(root):
        if action[0] in _DISTANCES:
            yield _DISTANCES[action[0]], action


def actions_in(node: Any) -> Iterator[list[Any]]:
    if isinstance(node, list | tuple):
        for item in node:
            yield from actions_in(item)
    elif isinstance(node, dict):
        action, kind = node.get("action"), node.get("type")
        if action and kind in ("select", "switch"):
            yield from (
                [*action, value] for value, _, *off in node["options"] if value != node["value"] and not any(off)
            )
        elif action and kind in ("checkbox", "disclosure") and not node.get("off"):
            yield [*action, not node["checked" if kind == "checkbox" else "open"]]
        elif action and kind != "textbox" and not node.get("off"):
            yield list(action)
        for key, value in node.items():
            if key not in ("action", "options"):
                yield from actions_in(value)
