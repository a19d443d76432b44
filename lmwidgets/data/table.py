"""A snapshot of the user's frame."""

from __future__ import annotations

import copy
import threading
from collections import Counter
from collections.abc import Callable, Hashable, Mapping
from typing import Any, TypeVar

import numpy as np
import pandas as pd
from cachetools import LRUCache

from lmwidgets import limits
from lmwidgets.arrays import Index
from lmwidgets.data.column import Column, Labels, from_arrow, label_of, too_many_levels, typed
from lmwidgets.data.suspicion import misread_header
from lmwidgets.errors import ModelError, unknown

T = TypeVar("T")

_CACHE_BYTES = 128 * 2**20
_ENTRY_BYTES = 2**19  # charged to every entry, which also bounds their number


class Table:
    """The frame as it was when the model was made. A column is typed when it is first used."""

    def __init__(self, frame: Any) -> None:
        if isinstance(frame, Mapping):
            try:
                frame = pd.DataFrame(frame)
            except (TypeError, ValueError):
                raise ModelError("A dict of data needs a list of values for each column, all of one length.") from None
        if isinstance(frame, pd.DataFrame):
            # From pandas 3, a shallow copy is a snapshot: whoever writes gets the real copy.
            snapshot = frame.copy(deep=int(pd.__version__.split(".")[0]) < 3)
            self.headers, self.index = snapshot.columns.tolist(), snapshot.index
            snapshot.columns = pd.RangeIndex(len(self.headers))
            self._read: Callable[[int], pd.Series] = snapshot.__getitem__
        else:
            self.headers, self.index, self._read = _foreign(frame)
        if not len(self.index) or not self.headers:
            raise ModelError("The frame is empty: it needs rows and columns.")
        self.length = len(self.index)
        names = [label_of("_".join(filter(None, map(str, h))) if isinstance(h, tuple) else h) for h in self.headers]
        self._repeated = {name for name, times in Counter(names).items() if times > 1}
        self.position_of = {name: position for position, name in enumerate(names)}
        self.names = tuple(self.position_of)
        self.verdicts: dict[str, Any] = {}  # what `usability` found
        self._columns: dict[str, Column] = {}
        self._cache: LRUCache[Hashable, tuple[Any, int]] = LRUCache(_CACHE_BYTES, getsizeof=lambda entry: entry[1])
        self._lock = threading.Lock()
        self._scratch: Table | None = None

    def __getitem__(self, name: str) -> Column:
        if name not in self._columns:
            self._columns[name] = typed(name, self.series(name))
        return self._columns[name]

    def require(self, name: object) -> str:
        """The column that `name` means, or an error."""
        text = label_of(name)
        if text in self._repeated:
            raise ModelError(f"More than one column is named '{text}'. Rename them.")
        if text in self.position_of:
            return text
        if text in self.index.names:
            raise ModelError(f"'{text}' is the frame's index, not a column. Call reset_index() first.")
        if hint := misread_header(self.names):
            raise ModelError(f"There is no column '{text[:100]}'. {hint}")
        raise unknown("column", text, self.names)

    def series(self, name: str) -> pd.Series:
        return self._read(self.position_of[self.require(name)])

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
            self._columns[name] = typed(name, series)  # it is about to be wanted, and reading it has a cost

    def frame(self, names: list[str], index: Index) -> pd.DataFrame:
        """Some rows as the user had them."""
        return pd.DataFrame({name: self.series(name).array[index] for name in names}, index=self.index[index])

    def recall(self, key: Hashable) -> Any:
        with self._lock:
            return self._cache.get(key, (None, 0))[0]

    def remember(self, key: Hashable, value: object, size: int = 0) -> None:
        with self._lock:
            self._cache[key] = value, min(size + _ENTRY_BYTES, int(self._cache.maxsize))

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
            and all(self._read(at).equals(other._read(at)) for at in range(len(self.headers)))
        )

    def scratch(self) -> Table:
        """The same columns with a cache of their own, for work that must not push anything out of this one."""
        if self._scratch is None:
            twin = copy.copy(self)
            twin._cache = LRUCache(_CACHE_BYTES // 2, getsizeof=self._cache.getsizeof)
            self._scratch = twin
        return self._scratch

    def forget(self) -> None:
        with self._lock:
            self._cache.clear()
        self._columns.clear()
        if self._scratch:
            self._scratch.forget()


def _foreign(frame: Any) -> tuple[list[Any], pd.Index, Callable[[int], pd.Series]]:
    """Read a polars or Arrow table, one column at a time."""
    import narwhals as nw

    if type(frame).__name__ == "RecordBatch":
        frame = nw.from_arrow(frame, backend="pyarrow").to_native()
    try:
        snapshot = nw.from_native(frame).lazy().collect().clone()
    except nw.exceptions.DuplicateError as error:
        raise ModelError(f"Some columns share a name. Rename them. {error}") from None
    except (TypeError, AttributeError):
        raise ModelError(
            f"The data must be a pandas, polars or Arrow table, not {type(frame).__name__}. "
            "To use a file, read it first, as with pandas.read_csv."
        ) from None

    def read(position: int) -> pd.Series:
        column = snapshot[:, position]
        if column.dtype in (nw.Int128, nw.UInt128, nw.Decimal):
            column = column.cast(nw.Float64)
        if column.dtype.is_float() or column.dtype.is_integer():
            return pd.Series(np.asarray(column.to_numpy()), copy=False)
        native = column.to_native()
        return _from_polars(native) if snapshot.implementation.is_polars() else from_arrow(native)

    return list(snapshot.columns), pd.RangeIndex(len(snapshot)), read


def _from_polars(column: Any) -> pd.Series:
    """polars' own conversion needs pyarrow, which its users may not have."""
    import polars as pl

    dtype = column.dtype
    if dtype in (pl.String, pl.Categorical, pl.Enum):
        # Only an Enum has an order of its own.
        labels = dtype.categories if dtype == pl.Enum else column.drop_nulls().unique().cast(pl.String)
        codes = column.cast(pl.String).cast(pl.Enum(labels)).to_physical().cast(pl.Int32).fill_null(-1).to_numpy()
        values = pd.Series(pd.Categorical.from_codes(codes, labels.to_list()))
        return values if dtype == pl.Enum else values.astype(object)
    if dtype in (pl.Date, pl.Datetime, pl.Duration) or (dtype == pl.Boolean and not column.has_nulls()):
        series, zone = pd.Series(column.to_numpy()), getattr(dtype, "time_zone", None)
        return series.dt.tz_localize("UTC").dt.tz_convert(zone) if zone else series
    return pd.Series(column.to_list(), dtype=object)
