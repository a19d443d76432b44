"""The conversation with the browser, apart from how its messages travel.

The browser sends "act" (clicks), "peek" (the pointer rests on a control), "poll" (a screen is incomplete), "row" (the
pointer is on a point) and "hello". Screens go back through `publish`, and everything else through `reply`.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from lmwidgets.explorer.actions import perform
from lmwidgets.explorer.context import Context, explain
from lmwidgets.explorer.executor import Executor, Job
from lmwidgets.explorer.layout import Layout
from lmwidgets.explorer.screen import Screen, render
from lmwidgets.explorer.session import Session
from lmwidgets.explorer.state import State
from lmwidgets.explorer.views.footer import row_cells, shown_columns
from lmwidgets.explorer.wire import dumps
from lmwidgets.plots.clouds import MOST_DOTS, locate
from lmwidgets.work import Cancelled

_MOST_PEEKS = 8
_MOST_CLIENTS = 8


@dataclass(frozen=True)
class _Prefetched:
    """What a click would give."""

    state: State
    screen: Screen


class Channel:
    def __init__(
        self,
        session: Session,
        layout: Layout,
        publish: Callable[[bytes], None],
        reply: Callable[[dict[str, Any], list[bytes]], None],
    ) -> None:
        self.session, self.layout, self.publish, self._reply = session, layout, publish, reply
        self.error = ""
        self._version, self._serial, self._is_closed = 0, 0, False
        self._acknowledged: dict[str, int] = {}
        self._prefetching, self._deferred = Executor(), Executor(when_done=self._refresh)
        self._fetched: dict[str, _Prefetched] = {}
        self._ready: _Prefetched | None = None
        self._clicked: tuple[int, str] | None = None
        self._shown: State | None = None
        self.show()

    def _context(self, state: State, with_clouds: bool = False) -> Context:
        return Context(state, self.layout, self.session.cache, self.screen.clouds if with_clouds else None)

    def show(self) -> None:
        """Publish the session's state."""
        state, ready, self._ready = self.session.state, self._ready, None
        if state is not self._shown:
            self._version, self._shown, self._fetched = self._version + 1, state, {}
            self._prefetching.keep_only([])
        self.screen: Screen = ready.screen if ready and ready.state is state else render(self._context(state))
        self._deferred.keep_only(self.screen.jobs)
        self._serial += 1
        self.publish(self._message())

    def _message(self) -> bytes:
        envelope = {"version": self._version, "serial": self._serial, "acknowledged": self._acknowledged}
        return self.screen.message(**envelope, error=self.error)

    def receive(self, message: Any) -> None:
        kind = message.get("kind") if isinstance(message, dict) else None
        if kind == "act" and isinstance(message.get("actions"), list) and isinstance(message.get("upTo"), int):
            self._act(str(message.get("client"))[:40], message["upTo"], message["actions"])
        elif kind == "peek" and isinstance(message.get("actions"), list):
            self._peek(message.get("version"), message["actions"][:_MOST_PEEKS])
        elif kind == "poll":
            self._poll(message.get("serial"))
        elif kind == "row" and type(message.get("row")) is int:
            self._describe_row(message["row"])
        elif kind == "hello":
            self._reply({"kind": "hello"}, [])

    def _act(self, client: str, up_to: int, actions: list[Any]) -> None:
        with self.session.lock, self._deferred.paused():
            state, self.error = self.session.state, ""
            try:
                # If this very click is being fetched ahead, finishing that is the quickest way.
                key = _key(actions[0]) if actions else ""
                self._clicked = (self._version, key)
                self._prefetching.keep_only([Job(self._clicked)])
                self._prefetching.wait()
                if key in self._fetched:
                    self._ready = self._fetched[key]
                    state, actions = self._ready.state, actions[1:]
                for action in actions:
                    try:
                        state = perform(self._context(state, with_clouds=True), action)
                    except Exception as error:
                        self.error = explain(error)
            finally:  # even an interrupted click is answered, or the browser would wait for ever
                others = [item for item in self._acknowledged.items() if item[0] != client]
                self._acknowledged = dict([*others[-_MOST_CLIENTS:], (client, up_to)])
                self.session.move_to(state)

    def _peek(self, version: object, actions: list[Any]) -> None:
        with self.session.lock:
            if version != self._version:
                return
            context, fetched = self._context(self.session.state), self._fetched
            keys = {_key(action): action for action in actions}
            jobs = [
                Job((version, key), partial(self._fetch, context, version, key, keys[key], fetched)) for key in keys
            ]
            self._prefetching.assign(jobs)
        self._prefetching.step()

    def _fetch(self, context: Context, version: object, key: str, action: Any, fetched: dict[str, Any]) -> None:
        if key not in fetched:
            try:
                with self._deferred.paused():
                    state = perform(context, action)
                    result = _Prefetched(state, render(self._context(state)))
            except Cancelled:
                raise
            except Exception:
                return  # the click itself will say what is wrong
            if len(fetched) > 2 * _MOST_PEEKS:
                fetched.clear()
            fetched[key] = result
        if (ready := fetched.get(key)) and self._clicked != (version, key):
            self._reply({"kind": "peek", "version": version, "action": action}, [ready.screen.message()])

    def _missing(self) -> list[Job]:
        return [job for job in self.screen.jobs if not job.is_done()]

    def _refresh(self) -> None:
        with self.session.lock:
            if not self._is_closed and len(self._missing()) < len(self.screen.jobs):
                self.show()

    def _poll(self, serial: object) -> None:
        """Background work starts only now, once the browser has painted and no longer needs the processor."""
        with self.session.lock:
            self._deferred.assign(self._missing())
        self._deferred.step()
        with self.session.lock:
            if len(self._missing()) < len(self.screen.jobs):
                self.show()
            elif serial != self._serial:  # some hosts drop what a background thread sends
                self._reply({"kind": "frame"}, [self._message()])
            else:
                self._reply({"kind": "progress", "share": self._deferred.progress}, [])

    def _describe_row(self, position: int) -> None:
        context, screen = self._context(self.session.state), self.screen
        if not 0 <= position < context.table.length:
            return
        names, places = shown_columns(context), {}
        # Where every row is a dot the browser finds the others itself; in a density it cannot.
        if context.fit.n > MOST_DOTS:
            for key, cloud in screen.clouds.items():
                points = locate(cloud, cloud.fit.sample.rows_at(np.array([position])))
                if len(points.x):
                    places[key] = [float(points.x[0]), float(points.y[0])]
        [(label, *values)] = row_cells(context, names, np.array([position]))
        cells = list(zip(names, values, strict=True))
        self._reply({"kind": "row", "row": position, "label": label, "cells": cells, "places": places}, [])

    def close(self) -> None:
        self._is_closed = True
        self._prefetching.close()
        self._deferred.close()


def _key(action: Any) -> str:
    try:
        return dumps(action)
    except (TypeError, ValueError, RecursionError):
        return ""
