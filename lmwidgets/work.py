"""Lets long computations report progress, give way and be abandoned, without knowing who is waiting for them."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from threading import Event


class Cancelled(Exception):
    """Nobody wants this result any more."""


class OutOfTime(Cancelled):
    """The work has outlasted the time that it was given."""


@dataclass
class CancellationToken:
    """What a running job shares with whoever runs it."""

    cancelled: bool = False
    progress: float | None = None
    may_run: Event | None = None  # the job waits while this is clear
    deadline: float | None = None  # on the clock of time.monotonic


current_token: ContextVar[CancellationToken | None] = ContextVar("cancellation token", default=None)


def checkpoint(progress: float | None = None) -> None:
    """Call between steps of a long loop. `progress` is the share done, if it is known.

    Background work waits here while a click is handled, so never call it while holding a lock.
    """
    token = current_token.get()
    if token is None:
        return
    if token.may_run and not token.may_run.is_set():
        token.may_run.wait()
    if token.cancelled:
        raise Cancelled
    if token.deadline is not None and time.monotonic() > token.deadline:
        raise OutOfTime
    if progress is not None:
        token.progress = progress


@contextmanager
def time_limit(seconds: float) -> Iterator[None]:
    """Within a job, make checkpoints raise OutOfTime after this long, or sooner if the job has less time left."""
    token = current_token.get() or CancellationToken()
    outer, own = token.deadline, time.monotonic() + seconds
    token.deadline = own if outer is None else min(own, outer)
    try:
        yield
    finally:
        token.deadline = outer
