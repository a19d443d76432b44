"""A state that one or more widgets show."""

from __future__ import annotations

import threading
from collections.abc import Callable
from contextlib import ExitStack

from lmwidgets.explorer.cache import FitCache
from lmwidgets.explorer.state import State
from lmwidgets.fit.fit import Fit


class Session:
    def __init__(self, fit: Fit) -> None:
        self.cache = FitCache()
        self.state = State.starting(self.cache.visit(self.cache.adopt(fit)))
        self.cache.pin(self.state)
        # The browser's messages may be handled on another thread than the one that runs cells. No job takes this lock.
        self.lock = threading.RLock()
        # For each widget, what updates its screen and what then updates its traits.
        self.listeners: dict[Callable[[], None], Callable[[], None]] = {}

    @property
    def fit(self) -> Fit:
        return self.cache.fit(self.state.model)

    def move_to(self, state: State) -> None:
        """The screens come first, and every widget is told, however slow or faulty a user's observer is."""
        with self.lock, ExitStack() as afterwards:
            self.cache.pin(state)
            self.state = state
            for show, mirror in reversed(list(self.listeners.items())):
                afterwards.callback(mirror)
                show()
