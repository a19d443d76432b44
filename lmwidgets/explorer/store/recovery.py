"""Keeps a copy of the work in the browser, and offers that of earlier runs of the cell. Its other side is recovery.ts.

The browser sends "earlier work" when it first shows the widget, and "cannot store" or "can store" when that changes.
It is sent "work" after each change. Work passes between runs only through the browser, so no visitor to a served page
can be offered another's.
"""

from __future__ import annotations

import secrets
from collections.abc import Callable
from dataclasses import replace
from typing import Any
from weakref import WeakValueDictionary

from lmwidgets.data.rowset import RowSet
from lmwidgets.errors import ModelError
from lmwidgets.explorer.follower import Follower
from lmwidgets.explorer.layout import Layout
from lmwidgets.explorer.session import Session
from lmwidgets.explorer.state import HISTORY, State
from lmwidgets.explorer.store.models import columns_used
from lmwidgets.explorer.store.reader import Reader
from lmwidgets.explorer.store.writer import Writer
from lmwidgets.wording import clip, count

_DELAY = 0.15  # seconds, by when the browser has painted the click
_LARGEST_COPY = 900_000  # bytes; two fit in the room that recovery.ts allows itself
_MOST_RUNS = 10
_USE_A_FILE = "To keep it, pass store='work.json' to explore(), or call save()."

Send = Callable[[dict[str, Any]], None]

_last_runs: WeakValueDictionary[str, Recovery] = WeakValueDictionary()


class Recovery:
    """Each run of a cell has a copy of its own, so a fresh explorer never overwrites work that could be resumed."""

    def __init__(self, session: Session, key: str) -> None:
        self.key = key  # the same for each run of the cell
        self._session, self._run = session, secrets.token_hex(8)
        self._writer = Writer(session.fit.table, session.state.model.table)
        self._follower = Follower(self._send_copy, _DELAY, self._afterwards)
        self._senders: list[Send] = []  # of the widgets that a browser has shown; any one will do
        self._latest = session.state
        self._last_sent: dict[str, Any] = {}
        self._most_steps = HISTORY
        self._is_too_large, self._can_store = False, True
        self._earlier: dict[str, str] = {}  # the documents that are yet to be offered, by run, latest first
        self._offered: str | None = None
        self._resumed: list[str] = []  # runs whose work is now part of this one's
        self._allowed: set[str] | None = None  # columns
        session.followers.append(self._follow)
        if last_run := _last_runs.get(key):
            last_run.finish()  # its last click must reach the browser before this run's widget does
        _last_runs[key] = self

    def receive(self, message: Any, layout: Layout, send: Send) -> None:
        kind = message.get("kind") if isinstance(message, dict) else None
        if kind == "earlier work" and isinstance(message.get("runs"), dict):
            with self._session.lock:
                self._senders = [send, *(other for other in self._senders if other != send)]
                self._last_sent, self._allowed = {}, self._allowed_columns(layout)
                runs, known = list(message["runs"].items())[:_MOST_RUNS], (self._run, self._offered, *self._resumed)
                self._earlier = {run: text for run, text in runs if run not in known and _is_copy(text)}
                self._offer()
                self._follow(self._session.state)
        elif kind in ("can store", "cannot store"):
            self._can_store = kind == "can store"
            self._afterwards()

    def finish(self) -> None:
        """Wait until the last change has been sent."""
        self._follower.flush()

    def part_from(self, send: Send) -> None:
        """For a widget that is about to close."""
        self.finish()
        self._senders = [other for other in self._senders if other != send]

    def _allowed_columns(self, layout: Layout) -> set[str] | None:
        """What the browser sends must not reach a column that the widget does not offer."""
        if layout.predictors is None:
            return None
        table, state = self._writer.fingerprint.table, self._session.state
        own = (visit.model.spec for visit in state.trail if visit.model.table == self._writer.table_number)
        return set(layout.predictors).union(*(columns_used(spec, table) for spec in own))

    def _offer(self) -> None:
        """The latest work that suits these data and would bring something back."""
        session = self._session
        while self._earlier and self._offered is None and session.state.model.table == self._writer.table_number:
            run = next(iter(self._earlier))
            try:
                reader = Reader(self._earlier.pop(run), self._writer.fingerprint, self._writer.table_number)
                if self._allowed is not None and not reader.columns <= self._allowed:
                    continue
                earlier = reader.state(session.cache)
            except ModelError:
                continue  # it stays in the browser, for the data or the release that it suits
            if not session.state.has_work_of(earlier):
                self._offered = run
                session.move_to(replace(session.state, resumable=earlier, notice=self._about(earlier)))

    def _about(self, earlier: State) -> str:
        work = "still earlier work" if self._resumed else "your earlier work"
        kept = f", and {count(len(earlier.kept), 'kept model')}" if earlier.kept else ""
        return f"Resume brings back {work}: {clip(earlier.model.formula_text, 80)}{kept}."

    def _follow(self, state: State) -> None:
        self._latest = state
        if self._offered and state.resumable is None:
            self._resumed, self._offered = [*self._resumed, self._offered], None
        if self._senders and state.has_work and state.model.table == self._writer.table_number:
            self._follower.follow(state)

    def _send_copy(self, state: State) -> None:
        resumed = self._resumed
        if state is not self._latest:
            resumed = []  # it may be from before a Resume, whose run must then stay until the next copy
        copy = self._within_room(state)
        self._is_too_large = copy is None
        message = {"kind": "work", "run": self._run, "text": copy, "replaces": resumed}
        if copy and (senders := self._senders) and message != self._last_sent:
            self._last_sent = message
            senders[0](message)

    def _within_room(self, state: State) -> str | None:
        """The oldest history gives way first, and then the selection."""
        while True:
            steps = self._most_steps
            state = replace(state, past=state.past[-steps:], future=state.future[:steps], trail=state.trail[-steps:])
            lines = self._writer.lines(state)
            if sum(map(len, lines)) <= _LARGEST_COPY:
                return b"".join(lines).decode()
            if (longest := max(len(state.past), len(state.future), len(state.trail))) > 1:
                self._most_steps = longest // 2
            elif state.selection:
                state = replace(state, selection=RowSet())
            else:
                return None

    def _afterwards(self) -> None:
        with self._session.lock:
            if self._session.listeners:
                self._session.report_unsaved(self._problem())
                self._offer()

    def _problem(self) -> str:
        if self._is_too_large:
            return f"This work is too large for the browser's storage, so it cannot be resumed. {_USE_A_FILE}"
        if not self._can_store:
            return f"The browser's storage is full or blocked, so this work cannot be resumed. {_USE_A_FILE}"
        return ""


def _is_copy(text: object) -> bool:
    return isinstance(text, str) and len(text) <= _LARGEST_COPY
