"""Does something with each new state, out of the way of the click that made it."""

from __future__ import annotations

import threading
import time
from collections.abc import Callable

from lmwidgets.explorer.executor import log
from lmwidgets.explorer.state import State


class Follower:
    """States that come in quick succession are skipped, but never the last.

    Unlike an Executor's, its work cannot be cancelled or paused, and Python waits for it before it exits. `handle` must
    not take the session's lock, since `flush` may be called with it; `afterwards` may.
    """

    def __init__(
        self, handle: Callable[[State], None], delay: float, afterwards: Callable[[], None] = lambda: None
    ) -> None:
        self._handle, self._delay, self._afterwards = handle, delay, afterwards
        self._waiting: State | None = None
        self._has_thread = False
        self._lock = threading.Lock()
        self._handling = threading.Lock()

    def follow(self, state: State) -> None:
        with self._lock:
            self._waiting = state
            needs_thread, self._has_thread = not self._has_thread, True
        if needs_thread:
            try:
                threading.Thread(target=self._work, args=[self._delay], name="lmwidgets", daemon=False).start()
            except RuntimeError:  # this platform has no threads
                self._work(delay=0)

    def flush(self) -> None:
        """Return once the latest state has been handled."""
        with self._handling:
            with self._lock:
                state, self._waiting = self._waiting, None
            if state:
                self._handle(state)
        self._afterwards()

    def _work(self, delay: float) -> None:
        while True:
            time.sleep(delay)
            try:
                self.flush()
            except Exception:
                log.exception("Unexpected failure")
            with self._lock:
                if self._waiting is None:
                    self._has_thread = False
                    return
