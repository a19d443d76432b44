"""A state that one or more widgets show."""

from __future__ import annotations

import threading
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import replace

from lmwidgets.explorer.cache import FitCache
from lmwidgets.explorer.sights import Sights
from lmwidgets.explorer.state import State
from lmwidgets.fit.fit import Fit


class Session:
    def __init__(self, fit: Fit) -> None:
        self.cache = FitCache()
        self.state = State.starting(self.cache.visit(self.cache.adopt(fit)))
        self.cache.pin(self.state)
        self.sights = Sights()
        self.sights.note(self.state)
        # The browser's messages may be handled on another thread than the one that runs cells. No job takes this lock.
        self.lock = threading.RLock()
        # For each widget, what updates its screen and what then updates its traits.
        self.listeners: dict[Callable[[], None], Callable[[], None]] = {}
        # Told of each state once the screens have it. They must return at once.
        self.followers: list[Callable[[State], None]] = []

    @property
    def fit(self) -> Fit:
        return self.cache.fit(self.state.model)

    def move_to(self, state: State) -> None:
        """The screens come first, and every widget is told, however slow or faulty a user's observer is."""
        with self.lock, ExitStack() as afterwards:
            self.cache.pin(state)
            self.state = state
            self.sights.note(state)
            listeners = list(self.listeners.items())
            for _, mirror in reversed(listeners):
                afterwards.callback(mirror)
            for follow in self.followers:
                afterwards.callback(follow, state)
            for show, _ in reversed(listeners):
                show()

    def report_unsaved(self, problem: str) -> None:
        """Say why the work is not being kept; or, with no problem, that it is again."""
        with self.lock:
            state = self.state
            if self.listeners and problem != state.unsaved:
                other_notice = "" if state.notice == state.unsaved else state.notice
                self.move_to(replace(state, unsaved=problem, notice=problem or other_notice))
