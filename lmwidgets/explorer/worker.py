"""A background thread for work that must never hold up a click."""

from __future__ import annotations

import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

from lmwidgets.explorer.context import Job, explain
from lmwidgets.work import Cancelled, Ticket, checkpoint, current_ticket


class Worker:
    """Runs jobs in order. Its thread ends when there are none left."""

    def __init__(self, when_done: Callable[[], None] = lambda: None) -> None:
        self._when_done = when_done
        self._queue: list[Job] = []
        self._running: tuple[Job, Ticket] | None = None
        self._is_alive = False
        self._changed = threading.Condition()
        self._pauses = 0
        self._may_run = threading.Event()
        self._may_run.set()

    def assign(self, jobs: Sequence[Job]) -> None:
        """Do these jobs, and no others."""
        self.keep_only(jobs)
        with self._changed:
            current = self._running[0] if self._running and not self._running[1].cancelled else None
            self._queue = [job for job in jobs if job != current]
            if self._queue and not self._is_alive:
                queued, self._queue = self._queue, []  # if no thread can start, nobody may wait for these
                threading.Thread(target=self._work, name="lmwidgets", daemon=True).start()
                self._queue, self._is_alive = queued, True

    def keep_only(self, jobs: Sequence[Job]) -> None:
        with self._changed:
            self._queue = [job for job in self._queue if job in jobs]
            if self._running and self._running[0] not in jobs:
                self._running[1].cancelled = True

    def wait(self) -> None:
        """Until there is nothing left that is still wanted."""
        with self._changed:
            self._changed.wait_for(lambda: not self._queue and (not self._running or self._running[1].cancelled))

    def close(self) -> None:
        self.keep_only([])
        self._when_done = lambda: None

    @property
    def progress(self) -> float | None:
        return running[1].progress if (running := self._running) else None

    @contextmanager
    def paused(self) -> Iterator[None]:
        with self._changed:
            self._pauses += 1
            self._may_run.clear()
        try:
            yield
        finally:
            with self._changed:
                self._pauses -= 1
                if not self._pauses:
                    self._may_run.set()

    def _work(self) -> None:
        while running := self._next():
            current_ticket.set(running[1])
            try:
                checkpoint()
                running[0].run()
                if not self._queue:
                    current_ticket.set(None)
                    self._when_done()
            except Cancelled:
                pass
            except Exception as error:
                explain(error)

    def _next(self) -> tuple[Job, Ticket] | None:
        with self._changed:
            self._running = (self._queue.pop(0), Ticket(may_run=self._may_run)) if self._queue else None
            self._is_alive = self._running is not None
            self._changed.notify_all()
            return self._running
