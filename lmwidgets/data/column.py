"""The two kinds of column, and how a pandas Series becomes one."""

from __future__ import annotations

import unicodedata
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, Literal

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from lmwidgets import limits
from lmwidgets.arrays import Bools, Floats, Index, Ints
from lmwidgets.data.suspicion import misread_text
from lmwidgets.errors import ModelError, unknown
from lmwidgets.memo import memoized_property

EPOCH = pd.Timestamp("1970-01-01")
_DAY = pd.Timedelta(days=1)
_INVISIBLE = "\u200b\ufeff"  # a zero-width space and a byte-order mark
_NUMERIC_OBJECTS = {"integer", "floating", "mixed-integer-float", "decimal", "empty"}


@dataclass(frozen=True, eq=False)
class Numbers:
    """Measurements. They stay in the frame's own dtype, so most columns need no copy."""

    name: str
    stored: NDArray[Any]
    unit: Literal["number", "date", "duration"] = "number"
    zone: Any = None  # dates count from 1970 in UTC, but are written and read in their own time zone

    def take(self, index: Index) -> Floats:
        return self.stored[index].astype(np.float64, copy=False)

    @memoized_property
    def _is_clean(self) -> bool:
        """One quick pass that clears most columns of both gaps and infinities."""
        return (
            self.stored.dtype.kind != "f" or float(np.einsum("i,i", self.stored, self.stored)) < limits.LARGEST_VALUE**2
        )

    @memoized_property
    def missing(self) -> Bools | None:
        return gaps if not self._is_clean and (gaps := np.isnan(self.stored)).any() else None

    @memoized_property
    def is_bounded(self) -> bool:
        if self._is_clean:
            return True
        return not max(-float(np.fmin.reduce(self.stored)), float(np.fmax.reduce(self.stored))) > limits.LARGEST_VALUE

    @property
    def precision(self) -> float:
        """The relative rounding error of storage, where that is coarser than double precision."""
        dtype = self.stored.dtype
        return float(np.finfo(dtype).eps) if dtype.kind == "f" and dtype.itemsize < 8 else 0.0

    @memoized_property
    def is_whole(self) -> bool:
        """Whether all values are whole numbers, and small enough that a fraction would have been kept."""
        parts = (np.abs(self.stored[at : at + 2**15]) for at in range(0, len(self.stored), 2**15))
        return not any(((np.floor(part) < part) | (part * self.precision >= 1)).any() for part in parts)

    @memoized_property
    def labels(self) -> Labels:
        """The same column as a factor."""
        codes, values = pd.factorize(self.stored, sort=True)
        if len(values) > 50 * limits.LEVELS:
            raise too_many_levels(self.name)
        levels = [self.describe(value) for value in values]
        if len(set(levels)) < len(levels):
            levels = [repr(float(value)) for value in values]
        return Labels(self.name, _narrow(codes, len(levels)), tuple(levels), values.astype(np.float64))

    def describe(self, value: float) -> str:
        if self.unit == "date" and np.isfinite(value):
            moment = pd.Timestamp(np.datetime64(round(float(value) * 86_400), "s"))
            if self.zone is not None:
                moment = moment.tz_localize("UTC").tz_convert(self.zone)
            return label_of(moment)
        return label_of(value)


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

    def level(self, given: object) -> str:
        """The level that a user means by `given`, which may be a number, a boolean, a date or text."""
        label = label_of(given)
        spellings = (label, label.capitalize()) if self.is_boolean else (label, label.removesuffix(".0"))
        for spelling in spellings:
            if spelling in self.code_of:
                return spelling
        raise unknown("level", label, self.levels, f" in '{self.name}'")


Column = Numbers | Labels


def label_of(value: object) -> str:
    if isinstance(value, str):
        return unicodedata.normalize("NFC", value.strip().strip(_INVISIBLE).strip())
    if isinstance(value, datetime):
        value = value.replace(tzinfo=None)
    if isinstance(value, float | np.floating):
        return f"{value + 0.0:.15g}" if isinstance(value, float) else str(value).removesuffix(".0")
    return str(value).removesuffix(" 00:00:00")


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
        return _labels(name, series.array.codes, list(dtype.categories), own_order=True)
    if isinstance(dtype, pd.PeriodDtype):
        return typed(name, series.dt.to_timestamp())
    holds = pd.api.types.infer_dtype(series, skipna=True) if dtype.kind == "O" else ""
    if holds.startswith("mixed"):
        holds = pd.api.types.infer_dtype(series.dropna())  # NaT among numbers is a gap too
    if dtype.kind == "b" or holds == "boolean":
        codes = series.astype("boolean").to_numpy(dtype=np.int8, na_value=-1)
        return Labels(name, codes, ("False", "True"), np.array([0.0, 1.0]), is_boolean=True)
    if dtype.kind in "iuf" or holds in _NUMERIC_OBJECTS:
        precision = np.float32 if dtype.kind == "f" and getattr(dtype, "itemsize", 8) < 8 else np.float64
        try:
            return Numbers(name, series.to_numpy(dtype=precision, na_value=np.nan))
        except OverflowError:
            raise ModelError(f"'{name}' holds numbers beyond ±{limits.LARGEST_VALUE:g}. Rescale it.") from None
    if dtype.kind == "M" or holds in ("date", "datetime", "datetime64"):
        return _dates(name, series)
    if dtype.kind == "m" or holds in ("timedelta", "timedelta64"):
        return Numbers(name, (pd.TimedeltaIndex(series) / _DAY).to_numpy(dtype=np.float64), "duration")
    if dtype.kind == "c" or holds == "complex":
        raise ModelError(f"'{name}' holds complex numbers. Use their real part or their size.")
    try:
        codes, values = pd.factorize(series)
    except (TypeError, NotImplementedError):
        raise ModelError(f"'{name}' holds lists or other objects. Give each row one number or one label.") from None
    return _labels(name, codes, values.tolist(), own_order=False)


def from_arrow(array: Any) -> pd.Series:
    import pyarrow as pa  # type: ignore[import-untyped]

    if pa.types.is_dictionary(array.type):  # older pyarrow cannot convert the unsigned codes that polars writes
        array = array.cast(pa.dictionary(pa.int32(), array.type.value_type))
    return array.to_pandas()


def _dates(name: str, series: pd.Series) -> Numbers:
    try:
        moments = pd.DatetimeIndex(pd.to_datetime(series, utc=True)).tz_localize(None).to_numpy()
    except pd.errors.OutOfBoundsDatetime:  # pandas 2 counts nanoseconds, which span only 1677 to 2262
        moments = series.to_numpy(dtype=object, na_value=None).astype("datetime64[us]")
    zone = getattr(getattr(series.dtype, "pyarrow_dtype", series.dtype), "tz", None)
    return Numbers(name, (moments - np.datetime64(0, "s")) / np.timedelta64(1, "D"), "date", zone)


def _labels(name: str, codes: Ints, values: list[Any], own_order: bool) -> Labels:
    cleaned = [label_of(value) for value in values]
    levels = [label for label in dict.fromkeys(cleaned) if label]
    if not own_order:
        levels.sort(key=lambda label: (label.lower(), label))
        if not any(isinstance(value, str) for value in values):
            with suppress(TypeError):  # objects that have an order, such as intervals, keep it
                levels = sorted(levels, key=dict(zip(cleaned, values, strict=True)).__getitem__)
    code_of = {level: code for code, level in enumerate(levels)}
    recode = _narrow(np.array([*(code_of.get(label, -1) for label in cleaned), -1]), len(levels))
    has_spaces = any(isinstance(cell, str) and cell.isspace() for cell in values) if "" in cleaned else False
    unchanged = cleaned == levels and codes.dtype == recode.dtype
    codes = codes if unchanged else recode.take(codes)

    def is_lone(label: str) -> bool:
        return bool(np.count_nonzero(codes == code_of.get(label, -2)) == 1)

    return Labels(
        name,
        codes,
        tuple(levels),
        problem=None if own_order else misread_text(name, levels, len(codes), has_spaces, is_lone),
        respelled={cell: label for cell, label in zip(values, cleaned, strict=True) if _differs(cell, label)},
    )


def _differs(cell: object, label: str) -> bool:
    return isinstance(cell, str) and (cell != label or not label)


def _narrow(codes: Ints, levels: int) -> Ints:
    return codes.astype(np.min_scalar_type(-levels - 1))
