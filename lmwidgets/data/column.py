"""The two kinds of column, and how a pandas Series becomes one."""

from __future__ import annotations

import unicodedata
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from lmwidgets import limits
from lmwidgets.arrays import Bools, Floats, Index, Ints
from lmwidgets.data.suspicion import misread_text
from lmwidgets.errors import ModelError, unknown

EPOCH = pd.Timestamp("1970-01-01")
_DAY = pd.Timedelta(days=1)
_NUMERIC_OBJECTS = {"integer", "floating", "mixed-integer-float", "decimal", "empty"}


@dataclass(frozen=True, eq=False)
class Numbers:
    """Measurements. They stay in the frame's own dtype, so most columns need no copy."""

    name: str
    stored: NDArray[Any]
    unit: Literal["number", "date", "duration"] = "number"

    def take(self, index: Index) -> Floats:
        return self.stored[index].astype(np.float64, copy=False)

    @cached_property
    def extent(self) -> tuple[float, float]:
        """The least and greatest value, or NaN if any is missing."""
        return float(self.stored.min()), float(self.stored.max())

    @cached_property
    def missing(self) -> Bools | None:
        return np.isnan(self.stored) if np.isnan(self.extent[0]) else None

    @cached_property
    def is_bounded(self) -> bool:
        low, high = self.extent if self.missing is None else (np.fmin.reduce(self.stored), np.fmax.reduce(self.stored))
        return not max(-float(low), float(high)) > limits.LARGEST_VALUE

    @property
    def precision(self) -> float:
        """The relative rounding error of storage, where that is coarser than double precision."""
        dtype = self.stored.dtype
        return float(np.finfo(dtype).eps) if dtype.kind == "f" and dtype.itemsize < 8 else 0.0

    @cached_property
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
            return str((EPOCH + float(value) * _DAY).round("s")).removesuffix(" 00:00:00")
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

    @cached_property
    def missing(self) -> Bools | None:
        return self.codes < 0 if self.codes.min() < 0 else None

    @cached_property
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
        return unicodedata.normalize("NFC", value.strip())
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
        return Numbers(name, series.to_numpy())
    if isinstance(dtype, pd.ArrowDtype) and str(dtype).startswith("dictionary"):
        return typed(name, series.array.__arrow_array__().to_pandas())
    if isinstance(dtype, pd.CategoricalDtype):
        return _labels(name, series.array.codes, list(dtype.categories), own_order=True)
    if isinstance(dtype, pd.PeriodDtype):
        return typed(name, series.dt.to_timestamp())
    holds = pd.api.types.infer_dtype(series, skipna=True) if dtype.kind == "O" else ""
    if dtype.kind == "b" or holds == "boolean":
        codes = series.astype("boolean").to_numpy(dtype=np.int8, na_value=-1)
        return Labels(name, codes, ("False", "True"), np.array([0.0, 1.0]), is_boolean=True)
    if dtype.kind in "iuf" or holds in _NUMERIC_OBJECTS:
        precision = np.float32 if dtype.kind == "f" and getattr(dtype, "itemsize", 8) < 8 else np.float64
        return Numbers(name, series.to_numpy(dtype=precision, na_value=np.nan))
    if dtype.kind == "M" or holds in ("date", "datetime", "datetime64"):
        days = (pd.DatetimeIndex(pd.to_datetime(series, utc=True)).tz_localize(None) - EPOCH.as_unit("s")) / _DAY
        return Numbers(name, days.to_numpy(dtype=np.float64), "date")
    if dtype.kind == "m" or holds in ("timedelta", "timedelta64"):
        return Numbers(name, (pd.TimedeltaIndex(series) / _DAY).to_numpy(dtype=np.float64), "duration")
    if dtype.kind == "c" or holds == "complex":
        raise ModelError(f"'{name}' holds complex numbers. Use their real part or their size.")
    try:
        codes, values = pd.factorize(series)
    except (TypeError, NotImplementedError):
        raise ModelError(f"'{name}' holds lists or other objects. Give each row one number or one label.") from None
    return _labels(name, codes, values.tolist(), own_order=False)


def _labels(name: str, codes: Ints, values: list[Any], own_order: bool) -> Labels:
    cleaned = [label_of(value) for value in values]
    levels = [label for label in dict.fromkeys(cleaned) if label]
    if not own_order:
        levels.sort(key=lambda label: (label.lower(), label))
    code_of = {level: code for code, level in enumerate(levels)}
    recode = _narrow(np.array([*(code_of.get(label, -1) for label in cleaned), -1]), len(levels))
    unchanged = cleaned == levels and codes.dtype == recode.dtype
    return Labels(
        name,
        codes if unchanged else recode.take(codes),
        tuple(levels),
        problem=None if own_order else misread_text(name, levels, len(codes)),
        respelled={cell: label for cell, label in zip(values, cleaned, strict=True) if _differs(cell, label)},
    )


def _differs(cell: object, label: str) -> bool:
    return isinstance(cell, str) and (cell != label or not label)


def _narrow(codes: Ints, levels: int) -> Ints:
    return codes.astype(np.min_scalar_type(-levels - 1))
