"""Reads a column of new data as the model's own column of that name was read."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import replace

import numpy as np
import pandas as pd

from lmwidgets.data import values
from lmwidgets.data.column import Column, Labels, Numbers, typed
from lmwidgets.errors import ModelError

_ISO_WITHOUT_ZONE = r"[0-9]{4}-[0-9]{2}-[0-9]{2}(?:[ T][0-9]{2}:[0-9]{2}(?::[0-9]{2}(?:\.[0-9]+)?)?)?"


def typed_like(old: Column, series: pd.Series) -> Column:
    if isinstance(old, Numbers):
        return _numbers_like(old, series)
    if old.origin and old.origin.unit == "date":
        return replace(_numbers_like(old.origin, series).labels, numbers=None)
    return _labels_like(old, typed(old.name, series))


def _numbers_like(old: Numbers, series: pd.Series) -> Column:
    new = typed(old.name, series)
    if new.missing is not None and new.missing.all():
        return old.with_values(np.full(len(series), np.nan))
    if isinstance(new, Labels) and not new.is_boolean:
        return _read_cells(old, series)
    unit = new.unit if isinstance(new, Numbers) else "number"
    if unit != old.unit:
        raise ModelError(f"'{old.name}' holds {old.unit}s in the model, but {unit}s in the new data.")
    if isinstance(new, Labels) or unit != "date":
        return new
    if series.dtype == object and (old.zone is not None or new.zone is not None):
        return _read_cells(old, series)  # each object may have a zone of its own, or none
    if (old.zone is None) == (new.zone is None):
        return old.with_values(new.stored)
    return _in_zone(old, series.dt.to_timestamp() if isinstance(series.dtype, pd.PeriodDtype) else series)


def _in_zone(old: Numbers, moments: pd.Series) -> Numbers:
    try:
        return old.with_values(values.days_in_zone(pd.DatetimeIndex(moments), old.zone))
    except values.Unreadable as advice:
        raise ModelError(f"Cannot place the times of '{old.name}' in the new data. {advice}") from None


def _read_cells(old: Numbers, series: pd.Series) -> Column:
    """Each distinct cell is read as a value that was typed in."""
    codes, distinct = pd.factorize(series)
    cells = distinct.tolist()
    if old.unit == "date" and (dates := _read_iso_dates(old, cells)):
        return old.with_values(np.append(dates.stored, np.nan)[codes])
    numbers = [np.nan if _is_blank(cell) else old.read_exactly(cell) for cell in cells]
    if old.unit == "number":
        return typed(old.name, pd.Series(np.array([*numbers, np.nan], dtype=object)[codes]))
    return old.with_values(np.array([*numbers, np.nan])[codes])


def _read_iso_dates(old: Numbers, cells: list[object]) -> Numbers | None:
    """The usual kind of date text is read all at once, which is a thousand times quicker."""
    if all(isinstance(cell, str) for cell in cells):
        text = pd.Series(cells)
        if text.str.fullmatch(_ISO_WITHOUT_ZONE).all():
            with suppress(ValueError):  # cell by cell, the error names the cell
                return _in_zone(old, pd.to_datetime(text, format="ISO8601"))
    return None


def _is_blank(cell: object) -> bool:
    return isinstance(cell, str) and not cell.strip()


def _labels_like(old: Labels, new: Column) -> Labels:
    """The new column with its levels spelled as in the old one. Levels that the old one lacks stay as they are."""
    labels = new.labels
    spellings = [old.spelling(level) for level in labels.levels]
    is_known = all(spelling in old.code_of for spelling in spellings)
    levels = tuple(dict.fromkeys([*old.levels, *spellings]))
    code_of = {level: code for code, level in enumerate(levels)}
    codes = np.array([*(code_of[spelling] for spelling in spellings), -1], dtype=np.int32)[labels.codes]
    if is_known:
        return replace(old, codes=codes)
    return Labels(old.name, codes, levels, origin=old.origin)
