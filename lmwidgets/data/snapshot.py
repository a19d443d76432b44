"""Holds a pandas, polars or Arrow table still, and hands out its columns as pandas Series."""

from __future__ import annotations

import threading
from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from lmwidgets.data.column import from_arrow, largest_size
from lmwidgets.data.labels import LARGEST_EXACT_INTEGER
from lmwidgets.errors import ModelError

_EMPTY = "The frame is empty: it needs rows and columns."
# Each run of a lazy query reads the earlier columns again. After this many runs, it reads ahead.
_RUNS_WITHOUT_READING_AHEAD = 6


class Snapshot(ABC):
    headers: list[Any]

    @abstractmethod
    def index(self) -> pd.Index: ...

    @abstractmethod
    def read(self, position: int) -> pd.Series: ...

    def expect(self, position: int) -> None:  # noqa: B027
        """Tells a lazy source that this column will be read, so that it can fetch several at once."""


def snapshot_of(frame: Any) -> Snapshot:
    if isinstance(frame, Mapping):
        frame = _from_dict(frame)
    if isinstance(frame, pd.DataFrame):
        return PandasSnapshot(frame)
    import narwhals as nw

    return _Lazy(frame) if nw.dependencies.is_polars_lazyframe(frame) else _Foreign(frame)


def _from_dict(columns: Mapping[Any, Any]) -> pd.DataFrame:
    try:
        frame = pd.DataFrame(columns)
    except (TypeError, ValueError):
        raise ModelError("A dict of data needs a list of values for each column, all of one length.") from None
    for position, cells in enumerate(columns.values()):
        # pandas turns a list of integers with a gap into floats, which would merge long IDs.
        column = frame.iloc[:, position] if isinstance(cells, list | tuple) else None
        if column is not None and column.dtype.kind == "f" and largest_size(column.to_numpy()) >= LARGEST_EXACT_INTEGER:
            frame.isetitem(position, np.array(cells, dtype=object))
    return frame


class PandasSnapshot(Snapshot):
    def __init__(self, frame: pd.DataFrame) -> None:
        if frame.empty:
            raise ModelError(_EMPTY)
        # From pandas 3, a shallow copy is a snapshot: whoever writes gets the real copy.
        self._frame = frame.copy(deep=int(pd.__version__.split(".")[0]) < 3)
        self.headers = frame.columns.tolist()
        self._frame.columns = pd.RangeIndex(len(self.headers))

    def index(self) -> pd.Index:
        return self._frame.index

    def read(self, position: int) -> pd.Series:
        return self._frame[position]


class _Foreign(Snapshot):
    """A polars or Arrow table, converted one column at a time."""

    def __init__(self, frame: Any) -> None:
        import narwhals as nw

        if type(frame).__name__ == "RecordBatch":
            frame = nw.from_arrow(frame, backend="pyarrow").to_native()
        try:
            self._frame = nw.from_native(frame).lazy().collect().clone()
        except nw.exceptions.DuplicateError as error:
            raise ModelError(f"Some columns share a name. Rename them. {error}") from None
        except (TypeError, AttributeError):
            raise ModelError(
                f"The data must be a pandas, polars or Arrow table, not {type(frame).__name__}. "
                "To use a file, read it first, as with pandas.read_csv."
            ) from None
        self.headers = list(self._frame.columns)
        if not self.headers or not len(self._frame):
            raise ModelError(_EMPTY)

    def __reduce__(self) -> tuple[Any, ...]:
        return _Foreign, (self._frame.to_native(),)

    def index(self) -> pd.Index:
        return pd.RangeIndex(len(self._frame))

    def read(self, position: int) -> pd.Series:
        return _as_pandas(self._frame[:, position])


class _Lazy(Snapshot):
    """A polars query, of which only the columns in use are collected.

    A query may give its rows in another order each time, and its files may change. So a later run also collects the
    columns that are held already, and must reproduce them.
    """

    def __init__(self, query: Any) -> None:
        self._query = query.clone()
        self.headers = query.collect_schema().names()
        if not self.headers:
            raise ModelError(_EMPTY)
        self._held: Any = None
        self._expected: set[int] = set()
        self._runs = 0
        self._lock = threading.Lock()

    def __reduce__(self) -> tuple[Any, ...]:
        """A pickle must outlive the query's files, so it holds every column."""
        self._expected.update(range(len(self.headers)))
        return _Foreign, (self._collect().select(map(_polars_column, self.headers)),)

    def expect(self, position: int) -> None:
        self._expected.add(position)

    def index(self) -> pd.Index:
        return pd.RangeIndex(len(self._collect() if self._held is None else self._held))

    def read(self, position: int) -> pd.Series:
        import narwhals as nw

        name, held = self.headers[position], self._held
        if held is None or name not in held.columns:
            self.expect(position)
            held = self._collect()
        return _as_pandas(nw.from_native(held.get_column(name), series_only=True))

    def _collect(self) -> Any:
        """The held columns, after those that are expected have joined them."""
        with self._lock:
            held = [] if self._held is None else self._held.columns
            wanted = [self.headers[position] for position in sorted(self._expected.copy() or {0})]
            names = list(dict.fromkeys([*held, *wanted]))
            if names == held:
                return self._held
            if self._runs >= _RUNS_WITHOUT_READING_AHEAD:  # doubling keeps the total work linear in the columns
                names = list(dict.fromkeys([*names, *self.headers]))[: 2 * len(names)]
            self._held = self._run(names)
            self._runs += 1
            return self._held

    def _run(self, names: list[str]) -> Any:
        import polars as pl

        query = self._query.select(map(_polars_column, names))
        if self._held is None:
            fresh = query.collect()
            if fresh.is_empty():
                raise ModelError(_EMPTY)
            return fresh
        try:
            fresh = _in_order_of(self._held, query.collect())
        except (OSError, pl.exceptions.PolarsError) as error:
            raise ModelError(f"The LazyFrame could not give '{names[self._held.width]}'. {error}") from None
        if fresh is None:
            raise ModelError(
                f"The LazyFrame no longer gives the rows that the model has, so '{names[self._held.width]}' cannot "
                "be added. Call .collect() on it, and make the model again."
            )
        return fresh


def _polars_column(name: str) -> Any:
    """polars takes a name such as * or ^a$ for a pattern, so it is given one that matches only that name."""
    import polars as pl

    is_pattern = name == "*" or (name.startswith("^") and name.endswith("$"))
    return pl.col(f"^{pl.escape_regex(name)}$" if is_pattern else name)


def _in_order_of(held: Any, fresh: Any) -> Any:
    """`fresh`, whose first columns are those of `held`, with its rows in their order; or None if the rows differ."""
    if len(fresh) != len(held):
        return None
    if fresh[:, : held.width].equals(held):
        return fresh
    place_when_sorted = _sorting_order(held).arg_sort()
    fresh = fresh[_sorting_order(fresh[:, : held.width]).gather(place_when_sorted)]
    return fresh if fresh[:, : held.width].equals(held) else None


def _sorting_order(frame: Any) -> Any:
    import polars as pl

    return frame.select(pl.struct(pl.all()).arg_sort()).to_series()


def _as_pandas(column: Any) -> pd.Series:
    """A narwhals Series as a pandas one."""
    import narwhals as nw

    is_wide = column.dtype in (nw.Int128, nw.UInt128, nw.Decimal)
    if is_wide or column.dtype.is_float() or column.dtype.is_integer():
        numbers = np.asarray((column.cast(nw.Float64) if is_wide else column).to_numpy())
        was_converted = numbers.dtype.kind == "f" and not column.dtype.is_float()
        if not was_converted or largest_size(numbers) < LARGEST_EXACT_INTEGER:
            return pd.Series(numbers, copy=False)
        if is_wide:
            return pd.Series(column.to_list(), dtype=object)
        return pd.Series(pd.arrays.IntegerArray(column.fill_null(0).to_numpy(), np.isnan(numbers)))
    native = column.to_native()
    return _from_polars(native) if column.implementation.is_polars() else from_arrow(native)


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
