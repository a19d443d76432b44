"""The conversation with the browser, apart from how its messages travel.

The browser sends "act" (clicks), "peek" (a control may soon be clicked), "poll" (a screen is incomplete), "row" (the
pointer is on a point) and "hello". Screens go back through `publish`, and everything else through `reply`.

A click is sent as it happens, so that it takes its turn among the cells. Its message repeats every click that no screen
has answered, each with its number, so a message may be lost or arrive twice. It is applied at once, but a screen is
drawn only where the message says "draw", and the browser asks for one screen at a time.

A click whose fit is slow is answered at once with the last model, and the new one follows when it is ready.
"""

from __future__ import annotations

from collections.abc import Callable
from contextvars import ContextVar
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from lmwidgets.errors import ModelError
from lmwidgets.explorer.actions import perform
from lmwidgets.explorer.cache import ABSENT
from lmwidgets.explorer.context import Context, Waiting, Wanted, explain
from lmwidgets.explorer.executor import Executor, Job
from lmwidgets.explorer.layout import Layout
from lmwidgets.explorer.prefetch import Prefetcher, Reply
from lmwidgets.explorer.screen import Screen, render
from lmwidgets.explorer.session import Session
from lmwidgets.explorer.state import State, Visit
from lmwidgets.explorer.views.footer import row_cells, shown_columns
from lmwidgets.plots.clouds import MOST_DOTS, locate

_MOST_CLIENTS = 64  # each load of a page is one

# The session that is taking a click for which no screen is wanted yet. All of its widgets wait for the last click.
_undrawn: ContextVar[Session | None] = ContextVar("undrawn session", default=None)


class Channel:
    def __init__(self, session: Session, layout: Layout, publish: Callable[[bytes], None], reply: Reply) -> None:
        self.session, self.layout, self.publish, self._reply = session, layout, publish, reply
        self.error = ""
        self._version, self._serial, self._is_closed = 0, 0, False
        self._acknowledged: dict[str, int] = {}  # the number of each client's last click
        self._prefetcher = Prefetcher(lambda message, buffers: self._reply(message, buffers))
        self._deferred = Executor(when_done=self._refresh)
        self._waiting = Waiting()  # no part of the state, so never stored, undone or seen from Python
        self._state: State | None = None
        self._is_behind = False  # whether clicks were applied after the last screen
        self._follow_state()
        self._draw()

    def _context(self, state: State) -> Context:
        context = Context(state, self.layout, self.session.cache)
        context.await_fit(self._waiting.after(state))
        return context

    def _click_context(self, state: State) -> Context:
        context = Context(state, self.layout, self.session.cache, self.screen.clouds)
        context.take_click(self._waiting)
        return context

    def show(self) -> None:
        """Publish the session's state, unless the browser will ask for it later."""
        wanted = self._waiting.wanted = self._waiting.after(self.session.state)
        if wanted and (outcome := wanted.results.get(wanted.model)) is not ABSENT:
            self._arrive(wanted, outcome)
            return
        self._follow_state()
        self._is_behind = True
        if _undrawn.get() is not self.session:
            self._draw()

    def _arrive(self, wanted: Wanted, outcome: Visit | ModelError) -> None:
        """The awaited fit has ended. Moving the session calls `show` again, in each of its widgets."""
        self._waiting.wanted = None
        if isinstance(outcome, ModelError):
            self.error = str(outcome)
            self.session.move_to(replace(self.session.state))
        else:
            self.session.move_to(self.session.state.showing(outcome, **wanted.changes))

    def _follow_state(self) -> None:
        if self.session.state is not self._state:
            self._version, self._state = self._version + 1, self.session.state
            self._prefetcher.start_from(self._version, partial(self._screen_after, self._state))

    def _draw(self) -> None:
        self.screen: Screen = render(self._context(self.session.state))
        self._deferred.keep_only(self.screen.jobs)
        self._serial, self._is_behind = self._serial + 1, False
        self.publish(self._message())

    def _message(self) -> bytes:
        envelope = {"version": self._version, "serial": self._serial, "acknowledged": self._acknowledged}
        return self.screen.message(**envelope, error=self.error)

    def receive(self, message: Any) -> None:
        kind = message.get("kind") if isinstance(message, dict) else None
        if kind == "act" and (clicks := _numbered(message.get("numbers"), message.get("actions"))):
            self._act(str(message.get("client"))[:40], clicks, message.get("draw") is not False)
        elif kind == "peek" and isinstance(message.get("actions"), list):
            self._peek(message.get("version"), message["actions"], message.get("isGuess") is True)
        elif kind == "poll":
            self._poll(message.get("serial"))
        elif kind == "row" and type(message.get("row")) is int:
            self._describe_row(message["row"])
        elif kind == "hello":
            self._greet(message.get("request"))

    def _act(self, client: str, clicks: dict[int, Any], draw: bool) -> None:
        with self.session.lock, self._deferred.paused():
            state, last = self.session.state, self._acknowledged.get(client, 0)
            actions = [action for number, action in clicks.items() if number > last]
            if not (actions or draw):
                return
            try:
                if actions:
                    self._prefetcher.give_way_to_click(actions[0])
                    if not self._is_behind:  # or else nobody has seen the message yet
                        self.error = ""
                for action in actions:
                    try:
                        state = perform(self._click_context(state), action)
                    except Exception as error:
                        self.error = explain(error)
            finally:  # even an interrupted click is answered, or the browser would send it for ever
                others = [item for item in self._acknowledged.items() if item[0] != client]
                self._acknowledged = dict([*others[-_MOST_CLIENTS:], (client, max(last, *clicks))])
                outer = _undrawn.set(None if draw else self.session)
                try:
                    self.session.move_to(state)
                finally:
                    _undrawn.reset(outer)

    def _greet(self, request: object) -> None:
        """The page that made the last clicks may have been reloaded before it asked for their screen."""
        with self.session.lock:
            if self._is_behind:
                self.show()
            self._reply({"kind": "hello", "request": request, "serial": self._serial}, [])

    def _peek(self, version: object, actions: list[Any], is_guess: bool) -> None:
        if self._waiting.after(self.session.state):
            return  # a click would build on a model that is not there yet, so its screen cannot be made ahead
        with self.session.lock:
            self._prefetcher.ask(version, actions, is_guess)
        self._prefetcher.executor.step()

    def _screen_after(self, state: State, action: Any) -> bytes:
        with self._deferred.paused():
            return render(self._context(perform(self._context(state), action))).message()

    def _missing(self) -> list[Job]:
        return [job for job in self.screen.jobs if not job.is_done()]

    def _refresh(self) -> None:
        with self.session.lock:
            if not (self._is_closed or self._is_behind) and len(self._missing()) < len(self.screen.jobs):
                self.show()

    def _poll(self, serial: object) -> None:
        """Background work starts only now, once the browser has painted and no longer needs the processor."""
        with self.session.lock:
            self._deferred.assign(self._missing())
        self._deferred.step()
        with self.session.lock:
            if self._is_behind or len(self._missing()) < len(self.screen.jobs):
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
        self._prefetcher.close()
        self._deferred.close()


def _numbered(numbers: object, actions: object) -> dict[int, Any]:
    """A message's actions by their numbers, or nothing if it is malformed."""
    if not (isinstance(numbers, list) and isinstance(actions, list) and len(numbers) == len(actions)):
        return {}
    return dict(zip(numbers, actions, strict=True)) if all(type(number) is int for number in numbers) else {}
