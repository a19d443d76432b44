"""A click whose fit is slow is answered at once with the last model, and the new one follows when it is ready."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from lmwidgets.errors import ModelError
from lmwidgets.explorer.cache import ABSENT
from lmwidgets.explorer.channel import Channel
from lmwidgets.explorer.context import Context, Waiting
from lmwidgets.explorer.layout import Layout
from lmwidgets.explorer.prefetch import Reply
from lmwidgets.explorer.session import Session
from lmwidgets.explorer.state import State


class PatientChannel(Channel):
    """The awaited model is no part of the state, so it is never stored, undone or seen from Python."""

    def __init__(self, session: Session, layout: Layout, publish: Callable[[bytes], None], reply: Reply) -> None:
        self._waiting = Waiting()
        super().__init__(session, layout, publish, reply)

    def _context(self, state: State, with_clouds: bool = False) -> Context:
        context = super()._context(state, with_clouds)
        if with_clouds:  # only a click has them
            context.take_click(self._waiting)
        else:
            context.await_fit(self._waiting.after(state))
        return context

    def _peek(self, version: object, actions: list[Any], is_guess: bool) -> None:
        """A click now builds on a model that is not there yet, so its screen cannot be made ahead."""
        if self._waiting.after(self.session.state) is None:
            super()._peek(version, actions, is_guess)

    def show(self) -> None:
        state = self.session.state
        wanted = self._waiting.wanted = self._waiting.after(state)
        outcome = wanted.results.get(wanted.model) if wanted else ABSENT
        if wanted is None or outcome is ABSENT:
            super().show()
            return
        self._waiting.wanted = None
        if isinstance(outcome, ModelError):
            self.error = str(outcome)
            self.session.move_to(replace(state))
        else:
            self.session.move_to(state.showing(outcome, **wanted.changes))
