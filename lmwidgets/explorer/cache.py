"""The live objects behind a state: its tables, recent fits, and what has been drawn or computed for each."""

from __future__ import annotations

import hashlib
import math
import threading
from collections.abc import Hashable
from dataclasses import dataclass, field
from itertools import count
from typing import Any

from cachetools import LRUCache

from lmwidgets.data.table import Table
from lmwidgets.explorer.state import ModelKey, SearchRequest, State, Visit
from lmwidgets.fit.fit import Fit
from lmwidgets.fitting import fit_model

ABSENT: Any = object()  # since a result may itself be None

_RESULTS_OF_A_FIT = 32  # about three times what the fullest tab asks for
_PREVIEWS_OF_A_FIT = 256  # and the fullest sidebar, where each checkbox has its own
_SEARCHES = 4
_BYTES_IN_A_SLOT = 8 * 2**20


class Results:
    """The latest results for one fit or one search. Views and background jobs share them, and never change them."""

    def __init__(self, size: int = _RESULTS_OF_A_FIT) -> None:
        self._values: LRUCache[Hashable, Any] = LRUCache(size)
        self._lock = threading.Lock()

    def get(self, key: Hashable) -> Any:
        with self._lock:
            return self._values.get(key, ABSENT)

    def put(self, key: Hashable, value: object) -> None:
        with self._lock:
            self._values[key] = value


@dataclass(frozen=True)
class Entry:
    fit: Fit
    results: Results = field(default_factory=Results)
    previews: Results = field(default_factory=lambda: Results(_PREVIEWS_OF_A_FIT))


class FitCache:
    """Turns the keys in a state into fits. Those that the current state shows or keeps stay; others take turns."""

    def __init__(self, slots: int = 16) -> None:
        self._slots = slots
        self._tables: dict[int, Table] = {}
        self._table_numbers = count()
        self._pinned: dict[ModelKey, Entry] = {}
        self._recent: LRUCache[ModelKey, Entry] = LRUCache(slots, getsizeof=self._slots_for)
        self._searches: LRUCache[SearchRequest, Results] = LRUCache(_SEARCHES)
        self._pinned_search: dict[SearchRequest, Results] = {}
        self._lock = threading.Lock()  # never held while fitting, which has checkpoints

    def _slots_for(self, entry: Entry) -> int:
        """A fit holds about four square matrices and its rows' positions. There is always room for three fits."""
        positions = entry.fit.sample.positions
        size = 4 * 8 * entry.fit.design.width**2 + (0 if positions is None else positions.nbytes)
        return min(1 + size // _BYTES_IN_A_SLOT, self._slots // 3)

    def adopt(self, fit: Fit) -> ModelKey:
        """Take in a fit that was made elsewhere."""
        with self._lock:
            number = next((number for number, table in self._tables.items() if table is fit.table), None)
            if number is None:
                number = next(self._table_numbers)
                self._tables[number] = fit.table
            model = ModelKey.of(number, fit.spec)
            known = self._pinned.get(model) or self._recent.get(model)
            if known is None or known.fit is not fit:
                self._pinned.pop(model, None)
                self._recent[model] = Entry(fit)
        return model

    def entry(self, model: ModelKey) -> Entry:
        with self._lock:
            entry = self._recent.get(model) or self._pinned.get(model)
        if entry is None:
            entry = Entry(fit_model(self._tables[model.table], model.spec))
            with self._lock:
                entry = self._recent.setdefault(model, entry)
        return entry

    def fit(self, model: ModelKey) -> Fit:
        return self.entry(model).fit

    def visit(self, model: ModelKey) -> Visit:
        """Fit a model, and sum it up for the trail."""
        fit = self.fit(model)
        rows, aic = fit.inclusion.rows, fit.measures()["aic"]
        digest = "" if rows is None else hashlib.sha1(rows.bits, usedforsecurity=False).hexdigest()
        return Visit(model, fit.n, aic if math.isfinite(aic) else None, digest)

    def search_results(self, request: SearchRequest) -> Results:
        """Apart from any fit's, so that no amount of drawing pushes out a search that took minutes."""
        with self._lock:
            return self._pinned_search.get(request) or self._searches.setdefault(request, Results())

    def pin(self, state: State) -> None:
        """Hold on to the fits and the search that `state` uses, and let go of the tables that it cannot return to."""
        pinned = {model: self.entry(model) for model in state.models_in_use}
        search = {state.search: self.search_results(state.search)} if state.search else {}
        with self._lock:
            self._pinned, self._pinned_search = pinned, search
            if len(self._tables) > 1:
                reachable = state.tables
                self._tables = {number: table for number, table in self._tables.items() if number in reachable}
                for model in [model for model in self._recent if model.table not in reachable]:
                    del self._recent[model]

    def clear(self) -> None:
        with self._lock:
            tables, self._tables, self._pinned = self._tables, {}, {}
            self._recent.clear()
            self._searches.clear()
            self._pinned_search = {}
        for table in tables.values():
            table.forget()
