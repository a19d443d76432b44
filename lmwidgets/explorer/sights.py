"""The states that have been on screen, which a saved page must hold. The history has only their models."""

from __future__ import annotations

from collections.abc import Hashable, Iterator

from lmwidgets.explorer.state import HISTORY, State

_MOST = 2 * HISTORY


def without_history(state: State) -> State:
    """What is on screen, but for the selection and the settings that were dragged: those have no end of values."""
    settings = {key: value for key, value in state.settings.items() if not isinstance(value, float)}
    return State(state.model, forms=state.forms, order=state.order, settings=settings, search=state.search)


class Sights:
    """Each state once, in the order in which they were first seen."""

    def __init__(self) -> None:
        self._states: dict[Hashable, State] = {}

    def note(self, state: State) -> None:
        seen = without_history(state)
        self._states.setdefault((seen.model, frozenset(seen.settings.items()), seen.search), seen)
        if len(self._states) > _MOST:
            del self._states[next(iter(self._states))]

    def __iter__(self) -> Iterator[State]:
        return iter(self._states.values())
