"""A state that one or more widgets show."""

from __future__ import annotations

import threading
from collections.abc import Callable

from lmwidgets.explorer.state import State
from lmwidgets.explorer.studio import Studio
from lmwidgets.fit.fit import Fit


class Session:
    def __init__(self, fit: Fit) -> None:
        self.studio = Studio()
        self.state = State.starting(self.studio.adopt(fit))
        # The browser's messages may be handled on another thread than the one that runs cells.
        self.lock = threading.RLock()
        self.listeners: list[Callable[[], None]] = []

    def move_to(self, state: State) -> None:
        with self.lock:
            self.state = state
            for listener in list(self.listeners):
                listener()
