"""Makes the screens that clicks would give, before they happen.

The browser keeps those screens. Here only their fits and plots stay, in the `FitCache`, where the click finds them.
"""

from __future__ import annotations

import time
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from typing import Any
from weakref import WeakSet

from IPython.core.getipython import get_ipython

from lmwidgets.explorer.executor import Executor, Job
from lmwidgets.explorer.wire import dumps
from lmwidgets.work import Cancelled, OutOfTime, time_limit

Reply = Callable[[dict[str, Any], list[bytes]], None]

_MOST_AT_ONCE = 8

# What may be spent on guesses, for which the user has given no sign. A screen of a million rows takes about 0.1 s.
_SECONDS_FOR_A_GUESS = 0.5
_SECONDS_FOR_A_STATE = 2.0
_BYTES_FOR_A_STATE = 8 * 2**20


@dataclass
class _Round:
    """The fetching that starts from one state."""

    version: int
    screen_after: Callable[[Any], bytes]
    seconds: float = 0.0
    size: int = 0
    clicked: set[str] = field(default_factory=set)

    @property
    def is_spent(self) -> bool:
        return self.seconds >= _SECONDS_FOR_A_STATE or self.size >= _BYTES_FOR_A_STATE


class Prefetcher:
    """Answers each action with a "peek", which has no screen if there is none to be had."""

    def __init__(self, reply: Reply) -> None:
        self._reply = reply
        self._round: _Round | None = None
        self.executor = Executor()
        _give_way_to_cells(self)

    def start_from(self, version: int, screen_after: Callable[[Any], bytes]) -> None:
        """The state has changed, so whatever was being fetched is of no use."""
        self._round = _Round(version, screen_after)
        self.executor.keep_only([])

    def ask(self, version: object, actions: list[Any], is_guess: bool) -> None:
        """Fetch these in place of any others. A guess is a control that is merely in sight."""
        current = self._round
        if current is None or version != current.version:
            return
        if is_guess and current.is_spent:
            self._reply({"kind": "enough", "version": version}, [])
            return
        run = self._guess if is_guess else self._fetch
        jobs = [
            Job((version, _key(action), is_guess), partial(run, current, action)) for action in actions[:_MOST_AT_ONCE]
        ]
        self.executor.assign(jobs)

    def give_way_to_click(self, action: Any) -> None:
        """Stop. But if this very click is being fetched, finishing that is the quickest way to its screen."""
        if current := self._round:
            current.clicked.add(_key(action))
            self.executor.keep_only([Job((current.version, _key(action), is_guess)) for is_guess in (False, True)])
            self.executor.wait()

    def give_way_to_cell(self) -> None:
        """Stop. The browser asks again, and its message waits until the cell has run."""
        if self._round and self.executor.is_busy:
            self.executor.keep_only([])
            self._reply({"kind": "interrupted", "version": self._round.version}, [])

    def close(self) -> None:
        self._round = None
        self.executor.close()

    def _fetch(self, current: _Round, action: Any) -> None:
        try:
            screens = [current.screen_after(action)]
        except Cancelled:
            raise
        except Exception:
            screens = []  # the click itself will say what is wrong
        current.size += sum(map(len, screens))
        self._answer(current, action, screens)

    def _guess(self, current: _Round, action: Any) -> None:
        start = time.monotonic()
        try:
            with time_limit(_SECONDS_FOR_A_GUESS):
                self._fetch(current, action)
        except OutOfTime:
            self._answer(current, action, [])
        finally:
            current.seconds += time.monotonic() - start

    def _answer(self, current: _Round, action: Any, screens: list[bytes]) -> None:
        if current is self._round and _key(action) not in current.clicked:
            self._reply({"kind": "peek", "version": current.version, "action": action}, screens)


def _key(action: Any) -> str:
    try:
        return dumps(action)
    except (TypeError, ValueError, RecursionError):
        return ""


_prefetchers: WeakSet[Prefetcher] = WeakSet()


def _before_cell(_info: object) -> None:
    for prefetcher in list(_prefetchers):
        prefetcher.give_way_to_cell()


def _give_way_to_cells(prefetcher: Prefetcher) -> None:
    """Without IPython, as in marimo, a cell shares the processor with one screen at most: the browser asks singly."""
    _prefetchers.add(prefetcher)
    if shell := get_ipython():
        shell.events.register("pre_run_cell", _before_cell)  # which ignores a function that it has already
