"""The two kinds of column, and how a pandas Series becomes one."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any, Literal

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from lmwidgets import limits
from lmwidgets.arrays import Bools, Floats, Index, Ints
from lmwidgets.data import values
from lmwidgets.data.labels import LARGEST_EXACT_INTEGER, in_order
from lmwidgets.data.labels import label_of as label_of
from lmwidgets.data.misread import misread_text
from lmwidgets.errors import ModelError, unknown
from lmwidgets.memo import memoized_property
from lmwidgets.wording import clip

EPOCH = pd.Timestamp("1970-01-01")
_NUMERIC_OBJECTS = {"integer", "floating", "mixed-integer-float", "decimal", "empty"}
_CHUNK = 2**15  # few enough values to stay in the processor's cache
# A subset may leave few of a column's values, so the column itself may have more than a factor may.
_MOST_VALUES_TO_LABEL = 50 * limits.LEVELS
_WHAT_IT_HOLDS = {
    "number": "numbers",
    "date": "dates, written as '2024-12-31' or '2024-12-31 18:30'",
    "duration": "durations, written as a number of days or as '36 hours'",
}


@dataclass(frozen=True, eq=False)
class Numbers:
    """Measurements. They stay in the frame's own dtype, so most columns need no copy and long IDs keep every digit."""

    name: str
    stored: NDArray[Any]
    unit: Literal["number", "date", "duration"] = "number"
    zone: Any = None  # dates count from 1970 in UTC, but are written and read in their own time zone
    integer_gaps: Bools | None = None  # integers have no NaN, so in these rows another row's value stands in

    def take(self, index: Index) -> Floats:
        numbers = self.stored[index].astype(np.float64, copy=False)
        if self.holds_integers and self.integer_gaps is not None:
            numbers[self.integer_gaps[index]] = np.nan
        return numbers

    def identities(self, index: Index) -> NDArray[Any]:
        """For rows without a gap, values that are equal exactly when the cells are. `take` rounds long IDs."""
        return self.stored[index]

    @property
    def holds_integers(self) -> bool:
        return self.stored.dtype.kind != "f"

    @memoized_property
    def has_long_integers(self) -> bool:
        """Whether double precision could merge some of the values."""
        if not self.holds_integers:
            return False
        return max(-int(self.stored.min(initial=0)), int(self.stored.max(initial=0))) >= LARGEST_EXACT_INTEGER

    @memoized_property
    def _is_clean(self) -> bool:
        """One quick pass that clears most columns of both gaps and infinities."""
        return self.holds_integers or float(np.einsum("i,i", self.stored, self.stored)) < limits.LARGEST_VALUE**2

    @memoized_property
    def missing(self) -> Bools | None:
        if self.holds_integers:
            return self.integer_gaps
        if self._is_clean:
            return None
        gaps = np.isnan(self.stored)
        return gaps if gaps.any() else None

    @memoized_property
    def is_bounded(self) -> bool:
        if self._is_clean:
            return True
        return largest_size(self.stored) <= limits.LARGEST_VALUE

    @property
    def precision(self) -> float:
        """The relative rounding error of storage, where that is coarser than double precision."""
        dtype = self.stored.dtype
        return float(np.finfo(dtype).eps) if dtype.kind == "f" and dtype.itemsize < 8 else 0.0

    @memoized_property
    def is_whole(self) -> bool:
        """Whether all values are whole numbers, and small enough that a fraction would have been kept."""
        if self.holds_integers:
            return True
        parts = (np.abs(self.stored[at : at + _CHUNK]) for at in range(0, len(self.stored), _CHUNK))
        return not any(((np.floor(part) < part) | (part * self.precision >= 1)).any() for part in parts)

    @memoized_property
    def labels(self) -> Labels:
        """The same column as a factor."""
        codes, distinct = pd.factorize(self.stored, sort=True)
        if len(distinct) > _MOST_VALUES_TO_LABEL:
            raise too_many_levels(self.name)
        if self.missing is not None:
            codes[self.missing] = -1
        levels = [self.label(value) for value in distinct]
        if len(set(levels)) < len(levels):
            levels = [repr(float(value)) for value in distinct]
        numbers = distinct.astype(np.float64)
        return Labels(self.name, _narrow(codes, len(levels)), tuple(levels), numbers, origin=self.with_values([]))

    def at(self, index: Index) -> Numbers:
        """Some of the rows, as a column."""
        gaps = None if self.integer_gaps is None else self.integer_gaps[index]
        return replace(self, stored=self.stored[index], integer_gaps=gaps)

    def with_values(self, numbers: Any) -> Numbers:
        """A column of the same name, unit and zone that holds other values."""
        return Numbers(self.name, np.asarray(numbers, dtype=np.float64), self.unit, self.zone)

    def describe(self, value: float) -> str:
        """A value as text that `read` takes back. Times are given to the second."""
        if self.unit == "date" and np.isfinite(value):
            return values.write_date(float(value), self.zone)
        return label_of(value)

    def label(self, value: float) -> str:
        """A value as a level of a factor, which keeps the fractions of a second too."""
        if self.unit == "date" and np.isfinite(value):
            return values.write_date(float(value), self.zone, exactly=True)
        return label_of(value)

    def read(self, given: object) -> float:
        """The value that a user means by `given`: a number, a date or a duration, as an object or as text.

        A time without a zone is in the column's zone. What is unreadable, ambiguous or not finite is an error.
        """
        return float(self.read_exactly(given))

    def read_exactly(self, given: object) -> int | float:
        """Like `read`, but a whole number stays an int, so that a long ID keeps every digit."""
        try:
            if self.unit == "date":
                value = values.read_date(given, self.zone)
            elif self.unit == "duration":
                value = values.read_duration(given)
            else:
                value = values.read_number(given)
        except values.Unreadable as advice:
            holds = _WHAT_IT_HOLDS[self.unit]
            raise ModelError(f"'{self.name}' holds {holds}, not {_quoted(given)}. {advice}".strip()) from None
        if not abs(value) <= limits.LARGEST_VALUE:
            raise ModelError(f"'{self.name}' must be set to a finite {self.unit}, not {_quoted(given)}.")
        return value


@dataclass(frozen=True, eq=False)
class Labels:
    """A factor: for each row, the position of its level, or -1."""

    name: str
    codes: Ints
    levels: tuple[str, ...]
    numbers: Floats | None = None  # each level's value, for booleans and for numbers used as a factor
    is_boolean: bool = False
    problem: str | None = None  # why the text is probably not meant as a factor
    respelled: dict[str, str] = field(default_factory=dict)  # cells whose label differs; "" is missing
    origin: Numbers | None = None  # where the levels stand for numbers or dates: a column that reads such values

    @property
    def labels(self) -> Labels:
        return self

    @memoized_property
    def missing(self) -> Bools | None:
        return self.codes < 0 if self.codes.min() < 0 else None

    @memoized_property
    def code_of(self) -> dict[str, int]:
        return {level: code for code, level in enumerate(self.levels)}

    def take(self, index: Index) -> Floats:
        assert self.numbers is not None
        return np.append(self.numbers, np.nan)[self.codes[index]]

    def identities(self, index: Index) -> NDArray[Any]:
        """For rows without a gap, values that are equal exactly when the cells' labels are."""
        return self.codes[index]

    def at(self, index: Index) -> Labels:
        """Some of the rows, as a column with the same levels."""
        return replace(self, codes=self.codes[index])

    def level(self, given: object) -> str:
        """The level that a user means by `given`, which may be a number, a boolean, a date or text."""
        label = self.spelling(given)
        if label not in self.code_of:
            raise unknown("level", label, self.levels, f" in '{self.name}'")
        return label

    def spelling(self, given: object) -> str:
        """`given` as this column would write it, whether or not it is among the levels."""
        label = label_of(given)
        if isinstance(given, str) and label in self.code_of:
            return label
        if self.origin and self.origin.unit == "date":
            return self.origin.label(self.origin.read(given))
        others = [label.capitalize() if self.is_boolean else label.removesuffix(".0")]
        if self.origin:
            with suppress(ModelError):
                others.append(self.origin.label(self.origin.read_exactly(given)))
        return next((spelling for spelling in (label, *others) if spelling in self.code_of), label)


Column = Numbers | Labels


def _quoted(given: object) -> str:
    return f"'{clip(given, 40)}'" if isinstance(given, str) else clip(str(given), 40)


def too_many_levels(name: str) -> ModelError:
    return ModelError(
        f"'{name}' has more than {limits.LEVELS:,} different values, which is the limit for a factor. "
        "If it is an ID or free text, leave it out; if it holds numbers or dates, convert it."
    )


def typed(name: str, series: pd.Series) -> Column:
    """Decide what a column holds."""
    dtype = series.dtype
    if isinstance(dtype, np.dtype) and dtype.kind in "iuf":
        return Numbers(name, series.to_numpy().astype(dtype.newbyteorder("="), copy=False))
    if isinstance(dtype, pd.ArrowDtype) and str(dtype).startswith("dictionary"):
        return typed(name, from_arrow(series.array.__arrow_array__()))
    if isinstance(dtype, pd.CategoricalDtype):
        return _categories(name, series.array.codes, dtype.categories)
    if isinstance(dtype, pd.PeriodDtype):
        return typed(name, series.dt.to_timestamp())
    holds = pd.api.types.infer_dtype(series, skipna=True) if dtype.kind == "O" else ""
    if holds.startswith("mixed"):
        holds = pd.api.types.infer_dtype(series.dropna())  # NaT among numbers is a gap too
    if dtype.kind == "b" or holds == "boolean":
        codes = series.astype("boolean").to_numpy(dtype=np.int8, na_value=-1)
        return Labels(name, codes, ("False", "True"), np.array([0.0, 1.0]), is_boolean=True)
    if dtype.kind in "iuf" or holds in _NUMERIC_OBJECTS:
        return _numbers(name, series)
    if dtype.kind == "M" or holds in ("date", "datetime", "datetime64"):
        return _dates(name, series)
    if dtype.kind == "m" or holds in ("timedelta", "timedelta64"):
        return Numbers(name, values.days_long(pd.TimedeltaIndex(series).to_numpy()), "duration")
    if dtype.kind == "c" or holds == "complex":
        raise ModelError(f"'{name}' holds complex numbers. Use their real part or their size.")
    try:
        codes, cells = pd.factorize(series)
    except (TypeError, NotImplementedError):
        raise ModelError(f"'{name}' holds lists or other objects. Give each row one number or one label.") from None
    return _labels(name, codes, cells.tolist(), own_order=False)


def from_arrow(array: Any) -> pd.Series:
    import pyarrow as pa  # type: ignore[import-untyped]

    if pa.types.is_dictionary(array.type):  # older pyarrow cannot convert the unsigned codes that polars writes
        array = array.cast(pa.dictionary(pa.int32(), array.type.value_type))
    return array.to_pandas()


def _numbers(name: str, series: pd.Series) -> Numbers:
    """Numbers that NumPy does not hold already: nullable ones, Arrow's, and Python's objects."""
    dtype = series.dtype
    precision = np.float32 if dtype.kind == "f" and getattr(dtype, "itemsize", 8) < 8 else np.float64
    try:
        rounded = series.to_numpy(dtype=precision, na_value=np.nan)
    except OverflowError:
        raise ModelError(f"'{name}' holds numbers beyond ±{limits.LARGEST_VALUE:g}. Rescale it.") from None
    if dtype.kind == "f" or not LARGEST_EXACT_INTEGER <= largest_size(rounded) <= limits.LARGEST_VALUE:
        return Numbers(name, rounded)
    gaps = np.isnan(rounded)
    if dtype.kind in "iu":
        present = series[~gaps].to_numpy(dtype=np.int64 if dtype.kind == "i" else np.uint64)
    else:
        cells = series[~gaps].tolist()
        if any(cell != int(cell) for cell in cells):
            return Numbers(name, rounded)
        fits = largest_size(rounded) < 2**63
        present = np.array([int(cell) for cell in cells], dtype=np.int64 if fits else object)
    integers = np.full(len(series), present[0], dtype=present.dtype)
    integers[~gaps] = present
    return Numbers(name, integers, integer_gaps=gaps if gaps.any() else None)


def largest_size(numbers: Floats) -> float:
    """The largest absolute value, leaving out gaps."""
    return max(-float(np.fmin.reduce(numbers, initial=0)), float(np.fmax.reduce(numbers, initial=0)))


def _dates(name: str, series: pd.Series) -> Numbers:
    try:
        moments = pd.DatetimeIndex(pd.to_datetime(series, utc=True)).tz_localize(None).to_numpy()
    except pd.errors.OutOfBoundsDatetime:  # pandas 2 counts nanoseconds, which span only 1677 to 2262
        moments = series.to_numpy(dtype=object, na_value=None).astype("datetime64[us]")
    return Numbers(name, values.days_from_1970(moments), "date", _zone_of(series))


def _zone_of(series: pd.Series) -> Any:
    """The column's time zone, or None. Python objects in several zones are written in UTC."""
    if series.dtype != object:
        return getattr(getattr(series.dtype, "pyarrow_dtype", series.dtype), "tz", None)
    zones = [getattr(cell, "tzinfo", None) for cell in series.dropna()]
    if len(set(map(str, zones))) > 1:
        return "UTC"
    return zones[0] if zones else None


def _categories(name: str, codes: Ints, categories: pd.Index) -> Labels:
    cells = categories.tolist()
    if categories.dtype.kind in "iuf":
        return replace(_labels(name, codes, cells, own_order=True), origin=Numbers(name, np.empty(0)))
    if categories.inferred_type in ("date", "datetime", "datetime64"):
        dates = _dates(name, pd.Series(categories))
        labels = _labels(name, codes, [dates.label(day) for day in dates.stored], own_order=True)
        return replace(labels, origin=dates.with_values([]))
    return _labels(name, codes, cells, own_order=True)


def _labels(name: str, codes: Ints, cells: list[Any], own_order: bool) -> Labels:
    """`codes` are positions among the distinct `cells`, of which several may have one label."""
    cleaned = [label_of(cell) for cell in cells]
    levels = [label for label in dict.fromkeys(cleaned) if label]
    if not own_order:
        levels = in_order(levels)
        if not any(isinstance(cell, str) for cell in cells):
            with suppress(TypeError):  # objects that have an order, such as intervals, keep it
                levels = sorted(levels, key=dict(zip(cleaned, cells, strict=True)).__getitem__)
    code_of = {level: code for code, level in enumerate(levels)}
    recode = _narrow(np.array([*(code_of.get(label, -1) for label in cleaned), -1]), len(levels))
    has_spaces = "" in cleaned and any(isinstance(cell, str) and cell.isspace() for cell in cells)
    unchanged = cleaned == levels and codes.dtype == recode.dtype
    codes = codes if unchanged else recode.take(codes)

    def is_lone(label: str) -> bool:
        return label in code_of and bool(np.count_nonzero(codes == code_of[label]) == 1)

    return Labels(
        name,
        codes,
        tuple(levels),
        problem=None if own_order else misread_text(name, levels, len(codes), has_spaces, is_lone),
        respelled={cell: label for cell, label in zip(cells, cleaned, strict=True) if _differs(cell, label)},
    )


def _differs(cell: object, label: str) -> bool:
    return isinstance(cell, str) and (cell != label or not label)


def _narrow(codes: Ints, levels: int) -> Ints:
    """The codes in the smallest signed type that holds them."""
    return codes.astype(np.min_scalar_type(-levels - 1))
