"""A snapshot of the user's frame."""

from __future__ import annotations

import threading
from collections import Counter
from collections.abc import Callable, Hashable
from typing import Any, NamedTuple, TypeVar

import pandas as pd
from cachetools import LRUCache

from lmwidgets import limits
from lmwidgets.arrays import Index
from lmwidgets.data.column import Column, Labels, label_of, too_many_levels, typed
from lmwidgets.data.misread import misread_header
from lmwidgets.data.new_data import typed_like
from lmwidgets.data.snapshot import PandasSnapshot, Snapshot, snapshot_of
from lmwidgets.errors import ModelError, unknown
from lmwidgets.memo import memoized_property

T = TypeVar("T")

_CACHE_BYTES = 128 * 2**20
_ENTRY_BYTES = 2**19  # charged to every entry, which also bounds their number


class _Cached(NamedTuple):
    value: Any
    size: int


class Table:
    """The frame as it was when the model was made. A column is typed when it is first used.

    With `like`, the frame holds new data, and each column is read as the column of that name in `like` is.
    """

    def __init__(self, frame: Any, like: Table | None = None) -> None:
        self._open(snapshot_of(frame), like)

    def _open(self, snapshot: Snapshot, like: Table | None) -> None:
        self._snapshot, self._like = snapshot, like
        self.headers = snapshot.headers
        names = [_name_of(header) for header in self.headers]
        self._repeated = {name for name, times in Counter(names).items() if times > 1}
        self.position_of = {name: position for position, name in enumerate(names)}
        self.names = tuple(self.position_of)
        self.verdicts: dict[str, Any] = {}  # what `usability` found
        self._columns: dict[str, Column] = {}
        self._cache = _new_cache(_CACHE_BYTES)
        self._lock = threading.Lock()
        self._scratch: Table | None = None

    def __getstate__(self) -> dict[str, Any]:
        """Only the data are pickled or copied: the rest can be worked out again."""
        return {"snapshot": self._snapshot, "like": self._like}

    def __setstate__(self, state: dict[str, Any]) -> None:
        self._open(**state)

    @memoized_property
    def index(self) -> pd.Index:
        return self._snapshot.index()

    @memoized_property
    def length(self) -> int:
        return len(self.index)

    def __getitem__(self, name: str) -> Column:
        if name not in self._columns:
            self._columns[name] = self._typed(name, self.series(name))
        return self._columns[name]

    def _typed(self, name: str, series: pd.Series) -> Column:
        if self._like and name in self._like.position_of:
            return typed_like(self._like[name], series)
        return typed(name, series)

    @property
    def has_index(self) -> bool:
        """Whether the rows have labels of their own, as only a pandas frame's do."""
        return isinstance(self._snapshot, PandasSnapshot)

    def require(self, name: object) -> str:
        """The column that `name` means, or an error."""
        text = label_of(name)
        if text in self._repeated:
            raise ModelError(f"More than one column is named '{text}'. Rename them.")
        if text in self.position_of:
            self._snapshot.expect(self.position_of[text])
            return text
        if text in self.index.names:
            raise ModelError(f"'{text}' is the frame's index, not a column. Call reset_index() first.")
        if hint := misread_header(self.names):
            raise ModelError(f"There is no column '{text[:100]}'. {hint}")
        raise unknown("column", text, self.names)

    def series(self, name: str) -> pd.Series:
        return self._snapshot.read(self.position_of[self.require(name)])

    def refuse_free_text(self, name: str) -> None:
        """Spots an ID or free text from a few thousand rows, before all of them are sorted into levels."""
        if self.length <= 10 * limits.LEVELS or name in self._columns:
            return
        series = self.series(name)
        if series.dtype.kind in "OU" and not isinstance(series.dtype, pd.CategoricalDtype):
            probe = typed(name, series.iloc[:: self.length // (3 * limits.LEVELS)])
            if isinstance(probe, Labels) and len(probe.levels) > limits.LEVELS:
                raise ModelError(probe.problem) if probe.problem else too_many_levels(name)
        elif series.dtype.kind in "iuf" or isinstance(series.dtype, pd.CategoricalDtype):
            self._columns[name] = self._typed(name, series)  # it is about to be wanted, and reading it has a cost

    def frame(self, names: list[str], index: Index) -> pd.DataFrame:
        """Some rows as the user had them."""
        return pd.DataFrame({name: self.series(name).array[index] for name in names}, index=self.index[index])

    def recall(self, key: Hashable) -> Any:
        with self._lock:
            entry = self._cache.get(key)
        return entry.value if entry else None

    def remember(self, key: Hashable, value: object, size: int = 0) -> None:
        with self._lock:
            self._cache[key] = _Cached(value, min(size + _ENTRY_BYTES, int(self._cache.maxsize)))

    def cached(self, key: Hashable, make: Callable[[], T], size: Callable[[T], int] = lambda _: 0) -> T:
        """A result derived from these data, kept while there is room."""
        value = self.recall(key)
        if value is None:
            value = make()
            self.remember(key, value, size(value))
        return value

    def has_data_of(self, other: Table) -> bool:
        return self is other or (
            self.headers == other.headers
            and self.index.equals(other.index)
            and all(self._snapshot.read(at).equals(other._snapshot.read(at)) for at in range(len(self.headers)))
        )

    def scratch(self) -> Table:
        """The same columns with a cache of their own, for work that must not push anything out of this one."""
        if self._scratch is None:
            twin = Table.__new__(Table)
            vars(twin).update(vars(self), _cache=_new_cache(_CACHE_BYTES // 2))
            self._scratch = twin
        return self._scratch

    def forget(self) -> None:
        with self._lock:
            self._cache.clear()
        self._columns.clear()
        if self._scratch:
            self._scratch.forget()


def _new_cache(size: int) -> LRUCache[Hashable, _Cached]:
    return LRUCache(size, getsizeof=lambda entry: entry.size)


def _name_of(header: object) -> str:
    """The levels of a header in several rows are joined by underscores."""
    if isinstance(header, tuple):
        header = "_".join(filter(None, map(str, header)))
    return label_of(header)
