"""Recent fits, and what has been drawn or computed for each."""

from __future__ import annotations

import threading
from collections.abc import Hashable
from typing import Any

from cachetools import LRUCache

from lmwidgets.data.table import Table
from lmwidgets.fit.fit import Fit
from lmwidgets.spec.spec import Spec

_UNIT = 8 * 2**20


class Studio:
    def __init__(self, room: int = 16) -> None:
        self._room = room
        self._fits: LRUCache[Hashable, Fit] = LRUCache(room, getsizeof=self._weight)
        self._results: LRUCache[Fit, tuple[Fit, LRUCache[Hashable, Any]]] = LRUCache(
            room, getsizeof=lambda entry: self._weight(entry[0])
        )
        self._lock = threading.Lock()

    def _weight(self, fit: Fit) -> int:
        """There is always room for three: the model on screen, the one fetched ahead and the start of a search."""
        size = 4 * fit.solution.r.nbytes + (0 if fit.sample.positions is None else fit.sample.positions.nbytes)
        return min(1 + size // _UNIT, self._room // 3)

    def fit(self, table: Table, spec: Spec) -> Fit:
        key = (table, spec, spec.formula.text)
        with self._lock:
            fit = self._fits.get(key)
        return fit or self.adopt(Fit(table, spec))

    def adopt(self, fit: Fit) -> Fit:
        with self._lock:
            self._fits[fit.table, fit.spec, fit.formula.text] = fit
        return fit

    def recall(self, fit: Fit, key: Hashable) -> tuple[Any] | None:
        """The result in a tuple, since it may itself be None."""
        with self._lock:
            entry = self._results.get(fit)
            return entry[1].get(key) if entry else None

    def remember(self, fit: Fit, key: Hashable, result: object) -> None:
        with self._lock:
            if fit not in self._results:
                self._results[fit] = fit, LRUCache(32)
            self._results[fit][1][key] = (result,)

    def clear(self) -> None:
        with self._lock:
            self._fits.clear()
            self._results.clear()
