"""Lets long computations report progress, give way and be abandoned, without knowing who is waiting for them."""

from contextvars import ContextVar
from dataclasses import dataclass
from threading import Event


class Cancelled(Exception):
    """Nobody wants this result any more."""


@dataclass
class Ticket:
    cancelled: bool = False
    progress: float | None = None
    may_run: Event | None = None


current_ticket: ContextVar[Ticket | None] = ContextVar("ticket", default=None)


def checkpoint(progress: float | None = None) -> None:
    """Call between steps of a long loop. `progress` is the share done, if it is known."""
    if ticket := current_ticket.get():
        if ticket.may_run and not ticket.may_run.is_set():
            ticket.may_run.wait()
        if ticket.cancelled:
            raise Cancelled
        if progress is not None:
            ticket.progress = progress
