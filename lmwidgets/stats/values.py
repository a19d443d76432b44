"""Values of a numeric predictor, as a user gives them and as they are shown."""

from __future__ import annotations

import math
from collections.abc import Iterable
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from lmwidgets.arrays import Floats
from lmwidgets.data.column import Numbers
from lmwidgets.fit.fit import Fit
from lmwidgets.fit.predictors import Predictors
from lmwidgets.wording import number, short

_ALL_DIGITS = 15  # that a double is sure to hold
_STEPS_IN_A_RANGE = 100  # at least; a panel is a few hundred pixels wide
_SECONDS_IN_A_DAY = 86_400
_CLOCK_STEPS = (_SECONDS_IN_A_DAY, 3_600, 60, 1)


def _column(fit: Fit, name: str) -> Numbers:
    column = fit.table[name]
    assert isinstance(column, Numbers)
    return column


def read_number(fit: Fit, name: str, given: Any) -> float:
    """The value that a user means for a numeric column. Dates and durations count in days."""
    return _column(fit, name).read(given)


def as_in_the_data(fit: Fit, name: str, values: Floats) -> Any:
    """Values of a numeric column as dates or durations, if that is what it holds."""
    column = _column(fit, name)
    if column.unit == "number":
        return values
    # A double that counts the days since 1970 is good to about a microsecond.
    microseconds = np.round(values * _SECONDS_IN_A_DAY * 1e6).astype(np.int64)
    if column.unit == "duration":
        return pd.TimedeltaIndex(microseconds.astype("timedelta64[us]"))
    moments = pd.DatetimeIndex(microseconds.astype("datetime64[us]"))
    return moments if column.zone is None else moments.tz_localize("UTC").tz_convert(column.zone)


def describe_value(fit: Fit, name: str, value: float) -> str:
    """A value in full, if it is one that a person might type.

    Any other gets the digits that place it in the column's spread. It never ends in a zero, with which it would pass
    for a rounder value.
    """
    column, value = fit.table[name], float(value)
    if isinstance(column, Numbers) and column.unit == "date":
        return column.describe(value)
    if not isinstance(column, Numbers) or not math.isfinite(value) or not value:
        return short(value)
    if column.precision and abs(value) < np.finfo(column.stored.dtype).max:
        stored = column.stored.dtype.type(value)
        value = float(str(stored)) if float(stored) == value else value  # 0.1 in single precision is still 0.1
    spread = fit.sample.spread(name).sd
    if abs(value) < 1e-12 * spread:  # what rounding leaves of a centred column's mean
        return "0"
    digits = max(4, _magnitude(value) - _magnitude(spread) + 3) if spread > 0 else 4
    if float(f"{value:.{min(digits + 3, _ALL_DIGITS - 1)}g}") == float(f"{value:.{_ALL_DIGITS}g}"):
        return short(value, min(digits + 3, _ALL_DIGITS))
    digits = max(digits, _magnitude(value) + 2)
    while digits < _ALL_DIGITS and f"{value:.{digits - 1}e}".partition("e")[0].endswith("0"):
        digits += 1
    return number(value, min(digits, _ALL_DIGITS))


def describe_values(fit: Fit, name: str, values: Iterable[float]) -> list[str]:
    """Labels for different values, of which no two look the same."""
    values = [float(value) for value in values]
    labels = [describe_value(fit, name, value) for value in values]
    for digits in range(5, _ALL_DIGITS + 3):
        if len(set(labels)) == len(set(values)):
            break
        labels = [short(value, digits) for value in values]
    return labels


def rounded(fit: Fit, name: str, value: float) -> float:
    """The nearest value that is easy to read and to type, and that `describe_value` shows in full.

    That is one of a column's two values, a whole number for a column of those, or a whole day, hour, minute or second.
    A value within the data's range stays within it.
    """
    column, spread = _column(fit, name), fit.sample.spread(name)
    if two := Predictors.of(fit).two_valued.get(name):
        return float(two.values[np.abs(two.values - value).argmin()])
    coarsest = (spread.high - spread.low) / _STEPS_IN_A_RANGE
    if not coarsest:
        return spread.low
    if column.unit == "date":
        seconds = _clock_step(fit, column, coarsest)
        step, round_off = seconds / _SECONDS_IN_A_DAY, partial(_round_time, column, seconds)
    else:
        power = max(_magnitude(coarsest), 0) if column.is_whole else _magnitude(coarsest)
        step, round_off = 10.0**power, partial(_round_number, power)
    nearest = round_off(float(value))
    if nearest < spread.low <= value:
        return round_off(nearest + step)
    return round_off(nearest - step) if value <= spread.high < nearest else nearest


def _round_number(power: int, value: float) -> float:
    return round(value, -power)


def _clock_step(fit: Fit, column: Numbers, coarsest: float) -> int:
    """In seconds. Dates that have no time of day get none."""
    some = fit.sample.rows(fit.sample.probe).numbers(column.name)[:20]
    if not any(":" in column.describe(value) for value in some):
        return _SECONDS_IN_A_DAY
    return next((step for step in _CLOCK_STEPS if step <= coarsest * _SECONDS_IN_A_DAY), 1)


def _round_time(column: Numbers, step: int, value: float) -> float:
    """To a multiple of `step` seconds on the clock of the column's own zone."""
    seconds = round(value * _SECONDS_IN_A_DAY)
    on_the_clock = round((seconds + _zone_offset(column, seconds)) / step) * step
    # The offset is taken again at the rounded time, because the clocks may have changed in between.
    return (on_the_clock - _zone_offset(column, on_the_clock - _zone_offset(column, seconds))) / _SECONDS_IN_A_DAY


def _zone_offset(column: Numbers, seconds: int) -> int:
    if column.zone is None:
        return 0
    moment = pd.Timestamp(np.datetime64(seconds, "s")).tz_localize("UTC")
    return round((moment.tz_convert(column.zone).tz_localize(None) - moment.tz_localize(None)).total_seconds())


def _magnitude(value: float) -> int:
    return math.floor(math.log10(abs(value)))
