"""Runs the work that must never hold up a click: on a thread, or where there are none, a step at a time."""

from __future__ import annotations

import logging
import threading
import time
from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from enum import IntEnum

from lmwidgets.work import CancellationToken, Cancelled, checkpoint, current_token

# How long an inline step may take at first, in seconds: about the longest wait that still feels like an answer.
_FIRST_TIME_SLICE = 0.25

log = logging.getLogger("lmwidgets")


class Priority(IntEnum):
    HIGH = 0
    NORMAL = 1
    LOW = 2


@dataclass(frozen=True)
class Job:
    """Jobs with equal keys do the same work."""

    key: Hashable
    run: Callable[[], None] = field(default=lambda: None, compare=False)
    is_done: Callable[[], bool] = field(default=lambda: False, compare=False)
    priority: Priority = field(default=Priority.NORMAL, compare=False)


@dataclass(frozen=True)
class _Running:
    job: Job
    token: CancellationToken


class Executor:
    """Runs jobs in order, on a thread that ends when there are none left.

    Where no thread can start, as in Pyodide, the jobs wait for calls of `step`. Python cannot suspend a function
    without a thread, so a job that outlasts its time slice is abandoned at a checkpoint, and the next step starts it
    again with twice the time. Clicks, and so Cancel, are heard between steps, and the abandoned attempts together take
    less than twice as long as the job itself.
    """

    def __init__(self, when_done: Callable[[], None] = lambda: None) -> None:
        self._when_done = when_done
        self._queue: list[Job] = []
        self._running: _Running | None = None
        self._has_thread = False
        self._time_slices: dict[Hashable, float] = {}  # of the jobs that ran out of time inline
        self._inline_progress: float | None = None
        self._changed = threading.Condition()
        self._pauses = 0
        self._may_run = threading.Event()
        self._may_run.set()

    def assign(self, jobs: Sequence[Job]) -> None:
        """Do these jobs, and no others."""
        with self._changed:
            self.keep_only(jobs)
            running = self._running
            under_way = running.job if running and not running.token.cancelled else None
            self._queue = [job for job in jobs if job != under_way]
            if self._queue and not self._has_thread:
                try:
                    threading.Thread(target=self._work, name="lmwidgets", daemon=True).start()
                except RuntimeError:
                    return  # this platform has no threads, so `step` does the work
                self._has_thread = True

    def keep_only(self, jobs: Sequence[Job]) -> None:
        """Abandon whatever is not among these jobs."""
        with self._changed:
            self._queue = [job for job in self._queue if job in jobs]
            self._time_slices = {key: seconds for key, seconds in self._time_slices.items() if Job(key) in jobs}
            if self._running and self._running.job not in jobs:
                self._running.token.cancelled = True

    def step(self) -> None:
        """Work on the caller's thread for one time slice, unless a thread has the jobs."""
        start = time.monotonic()
        while time.monotonic() - start < _FIRST_TIME_SLICE:
            with self._changed:
                if self._has_thread or not self._queue:
                    return
                job = self._queue.pop(0)
                seconds = self._time_slices.pop(job.key, _FIRST_TIME_SLICE)
            token = CancellationToken(deadline=time.monotonic() + seconds)
            if _attempt(job, token):
                self._inline_progress = None
                continue
            with self._changed:
                self._queue.insert(0, job)
                self._time_slices[job.key], self._inline_progress = 2 * seconds, token.progress
            return

    def wait(self) -> None:
        """Until the thread, if there is one, has nothing left that is still wanted."""
        with self._changed:
            self._changed.wait_for(lambda: not (self._has_thread and self.is_busy))

    def close(self) -> None:
        self.keep_only([])
        self._when_done = lambda: None

    @property
    def is_busy(self) -> bool:
        """Whether a job that is still wanted is running or waiting."""
        with self._changed:
            return bool(self._queue) or (self._running is not None and not self._running.token.cancelled)

    @property
    def progress(self) -> float | None:
        """The share of the current job that is done, if it is known."""
        running = self._running
        return running.token.progress if running else self._inline_progress

    @contextmanager
    def paused(self) -> Iterator[None]:
        """Hold the thread at its next checkpoint, so that the processor is free."""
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
            if _attempt(running.job, running.token) and not self._queue:
                # This takes the session's lock, so it runs with no token and cannot be paused.
                _attempt(Job("when done", self._when_done), None)

    def _next(self) -> _Running | None:
        with self._changed:
            token = CancellationToken(may_run=self._may_run)
            self._running = _Running(self._queue.pop(0), token) if self._queue else None
            self._has_thread = self._running is not None
            self._changed.notify_all()
            return self._running


def _attempt(job: Job, token: CancellationToken | None) -> bool:
    """Run a job, and say whether it came to an end rather than being abandoned."""
    outer = current_token.set(token)
    try:
        checkpoint()
        job.run()
    except Cancelled:
        return False
    except Exception:
        log.exception("Unexpected failure")
    finally:
        current_token.reset(outer)
    return True
