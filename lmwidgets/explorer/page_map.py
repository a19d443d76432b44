"""Chooses the screens of a saved page, and finds where each click on them leads.

The states that were visited come first, each with its way back. Others follow, nearest first, while there is room.
"""

from __future__ import annotations

import heapq
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import count
from typing import Any

from lmwidgets.errors import ModelError
from lmwidgets.explorer import ui
from lmwidgets.explorer.actions import perform
from lmwidgets.explorer.context import Context
from lmwidgets.explorer.page_contents import PageContents
from lmwidgets.explorer.page_controls import Click, clicks_on, is_too_slow
from lmwidgets.explorer.page_places import Place, Places, outline
from lmwidgets.explorer.state import ModelKey, State, Visit
from lmwidgets.explorer.wire import dumps
from lmwidgets.memo import memoized_property

# In the steps of page_controls.py.
_VISITED = 0.5  # from the opening screen to any that was visited
_PER_TAB = 0.17  # to another tab of a model: less than a click where there are two tabs, and more where there are ten
_FIRST_CLICK = 0.9  # on another tab of the opening model: after the models one click away, before those at two
_AGAIN = 3.0  # to a tab that the model has already, with other settings

_MIXED_SCREEN = 4  # times another's share of the budget: each ΔAIC on it is a fit, and it takes about that much longer

# Stores a state's screen and gives its tree; or None, if there is no room. It is told whether the screen is required.
Store = Callable[[State, bool], ui.Node | None]


class NothingToShow(Exception):
    """Raised by a `Store` for an empty screen that is not required."""


@dataclass(eq=False)
class Stop:
    """A screen that is in the page."""

    number: int
    context: Context
    place: Place
    distance: float
    is_visited: bool
    moves: dict[str, Move] = field(default_factory=dict)  # by their actions, as JSON

    @property
    def state(self) -> State:
        return self.context.state


@dataclass(eq=False)
class Move:
    source: Stop
    click: Click
    is_required: bool = False
    is_put_off: bool = False
    target: Stop | None = None

    @memoized_property
    def state(self) -> State:
        """After the click, with the history that every screen of the page has. One that fails changes nothing."""
        before = self.source.state
        try:
            after = perform(self.source.context, self.click.action)
        except ModelError:
            return before
        if after.kept != before.kept or after.drafts != before.drafts:
            return before
        return replace(after, previous=None, past=(), future=(), trail=before.trail)

    @property
    def changes_model(self) -> bool:
        return self.state.model != self.source.state.model

    @property
    def changes_tab(self) -> bool:
        return self.click.action[:2] == ["set", "tab"]

    @property
    def is_about_order(self) -> bool:
        return self.click.action[0] == "move_term" or not self.changes_model

    @property
    def way_back(self) -> Move | None:
        return self.target.moves.get(dumps(self.click.back)) if self.target and self.click.back else None


class _Unfitted(Context):
    """Tells which model a click asks for, without fitting it: most are never needed."""

    def showing(self, model: ModelKey, **changes: Any) -> State:
        return self.state.showing(Visit(model, 0, None, ""), **changes)


class PageMap:
    def __init__(self, contents: PageContents, store: Store, most: int) -> None:
        self.stops: list[Stop] = []
        self._contents, self._store, self._most = contents, store, most
        self._places = Places(contents.cache)
        self._visited = {self._places.of(state) for state in contents.visited}
        self._visited_outlines = {outline(state.spec) for state in contents.visited}
        self._outlines: set[Hashable] = set()
        self._working: set[str] = set()  # the actions that lead somewhere, as JSON
        self._at: dict[Place, Stop] = {}
        self._with_terms: dict[int, list[Stop]] = defaultdict(list)
        self._queue: list[tuple[bool, float, int, float, Move]] = []
        self._order = count()
        self._spent, self._is_full = 0, False

        self._add(contents.state, 0.0, is_required=True)
        # Some were typed or came from Python, so a menu leads to each.
        self.entrances = [self._entrance(visit.model) for visit in contents.state.trail]
        while self._queue:
            *_, distance, move = heapq.heappop(self._queue)
            if move.target is None:
                self._follow(move, distance)
        for move in self._moves():
            move.target = move.target or self._stand_in(move)
        self._remove_one_way_links()

    def links(self) -> list[Move]:
        """The nearest first."""
        links = (move for move in self._moves() if move.target)
        return sorted(links, key=lambda move: (not move.is_required, move.source.distance + move.click.step))

    def _moves(self) -> Iterator[Move]:
        return (move for stop in self.stops for move in stop.moves.values())

    def _entrance(self, model: ModelKey) -> Stop | None:
        state = next(state for state in self._contents.visited if state.model == model)
        return self._at.get(self._places.of(state)) or self._add(state, _VISITED, is_required=True)

    def _add(self, state: State, distance: float, is_required: bool) -> Stop | None:
        state = replace(state, notice="")
        root = self._store(state, is_required)
        self._spent += _MIXED_SCREEN if state.spec.formula.random else 1
        self._is_full = self._is_full or root is None or self._spent >= self._most
        if root is None:
            return None
        context, place = _Unfitted(state, self._contents.layout, self._contents.cache), self._places.of(state)
        stop = Stop(len(self.stops), context, place, distance, place in self._visited)
        self.stops.append(stop)
        self._at[stop.place] = stop
        self._at.setdefault(stop.place.in_any_order, stop)
        self._with_terms[stop.place.terms].append(stop)
        self._outlines.add(outline(state.spec))
        for click in clicks_on(root):
            stop.moves[dumps(click.action)] = move = Move(stop, click)
            may_be_visited = is_required and outline(move.state.spec) in self._visited_outlines
            move.is_required = may_be_visited and self._place(move) in self._visited
            self._push(move, _VISITED if move.is_required else distance + click.step)
        return stop

    def _push(self, move: Move, distance: float) -> None:
        source, opening = move.source, self.stops[0].place
        tab = move.click.action[2] if move.changes_tab else source.place.tab
        for_tab = 0.0 if tab == opening.tab else _PER_TAB * len(self._contents.layout.tabs)
        if move.click.action[0] in ("set", "sample_more") and source.distance < _VISITED:
            # The opening model's tabs and demonstrations, and the first click in each.
            for_tab = 0.0 if move.changes_tab else min(for_tab, _FIRST_CLICK)
        elif move.changes_tab and source.is_visited:
            for_tab /= 2
        heapq.heappush(self._queue, (not move.is_required, distance + for_tab, next(self._order), distance, move))

    def _place(self, move: Move) -> Place | None:
        if move.state is move.source.state:
            return None
        try:
            return self._places.of(move.state)
        except ModelError:
            return None

    def _follow(self, move: Move, distance: float) -> None:
        may_add = move.is_required or not self._is_full
        if not (may_add or self._may_be_in(move)) or (place := self._place(move)) is None:
            return
        move.target = self._at.get(place)
        if not move.target and not move.is_required:
            if not move.is_about_order:
                move.target = self._at.get(place.in_any_order)
            elif move.changes_tab and not move.is_put_off and self._stand_in(move):
                move.is_put_off = True
                self._push(move, distance + _AGAIN)
                return
        if not move.target and may_add and (move.is_required or not is_too_slow(move.state)):
            with suppress(NothingToShow):
                move.target = self._add(move.state, distance, move.is_required)
        if move.target:
            self._working.update(dumps(action) for action in (move.click.action, move.click.back))
        if (back := move.way_back) and not back.target:
            if move.changes_model:
                back.is_required = back.is_required or move.is_required
                self._push(back, distance)
            elif not back.is_required:
                back.target = move.source  # a menu's first value need not be written among the settings

    def _may_be_in(self, move: Move) -> bool:
        """Cheaply. A click that led to no screen while there was room is left out of the page, so it is not tried."""
        return dumps(move.click.action) in self._working and outline(move.state.spec) in self._outlines

    def _stand_in(self, move: Move) -> Stop | None:
        """The model that was asked for with the closest settings, or on another tab. A setting has no stand-in."""
        if move.click.action[:2] == ["set", "demo"]:
            # Like a tab. A screen that does not offer this click is showing that demonstration.
            here, action = move.source.place, dumps(move.click.action)
            others = (stop for stop in self._with_terms[here.terms] if action not in stop.moves)
            return next((stop for stop in others if (stop.place.model, stop.place.tab) == (here.model, here.tab)), None)
        if not self._may_be_in(move) or not (move.changes_model or move.changes_tab):
            return None
        if (wanted := self._place(move)) is None:
            return None
        stops = [
            stop
            for stop in self._with_terms[wanted.terms]
            if (stop.place.tab == wanted.tab if move.changes_tab else stop.place.search == wanted.search)
            and (stop.place.model == wanted.model or not move.is_about_order)
        ]

        def differences(stop: Stop) -> tuple[bool, int, bool]:
            place = stop.place
            return place.tab != wanted.tab, len(place.settings ^ wanted.settings), place.model != wanted.model

        return min(stops, key=differences, default=None)

    def _remove_one_way_links(self) -> None:
        """Where the page ran out before a click's way back, the click goes too."""
        while stranding := [move for move in self._moves() if (back := move.way_back) and not back.target]:
            for move in stranding:
                move.target = None
