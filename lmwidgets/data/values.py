"""Numbers, dates and durations as people type them. Dates and durations count in days, dates from 1970 in UTC."""

from __future__ import annotations

import math
import re
from datetime import date, timedelta
from decimal import Decimal
from numbers import Integral, Real
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from lmwidgets.arrays import Floats
from lmwidgets.data.labels import label_of

_SECONDS_IN_A_DAY = 86_400

_MINUS_SIGNS = str.maketrans("−–", "--")
_GROUPED_BY_SPACES = re.compile(r"[-+]?[0-9]{1,3}(?:[\s'’][0-9]{3})+(?:[.,][0-9]*)?")
_GROUPED_BY_COMMAS = re.compile(r"[-+]?[1-9][0-9]{0,2}(?:,[0-9]{3})+(?:\.[0-9]*)?")
_GROUPED_BY_POINTS = re.compile(r"[-+]?[1-9][0-9]{0,2}(?:\.[0-9]{3})+,[0-9]+")
# Our own tables group digits from 10,000 up, so 12,345 is read as they print it.
_EITHER_COMMA = re.compile(r"[-+]?[1-9],[0-9]{3}")
_INTEGER = re.compile(r"[-+]?[0-9]{1,200}")
_DECIMAL = re.compile(r"[-+]?(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?")

_YEAR_FIRST = re.compile(r"[0-9]{4}[-/. ]([0-9]{1,2})")
_YEAR_LAST = re.compile(r"(?<![0-9:/.-])([0-9]{1,2})[-/. ]+([0-9]{1,2})[-/. ]+[0-9]{4}")
_YEAR = re.compile(r"(?<![0-9:+.])[0-9]{4}|\.[0-9]{4}\b")
# pandas would drop a zone such as PST, and would reverse the sign in UTC+2.
_WORDS_OF_A_DATE = re.compile(
    r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec|mon|tue|wed|thu|fri|sat|sun)[a-z]*"
    r"|(?:utc|gmt)$|[ap]m|st|nd|rd|th|of|at|[tzq]",
    re.IGNORECASE,
)
_LONGEST = 250


class Unreadable(ValueError):
    """The value is not of the kind wanted. The message, if there is one, says what to write instead."""


def read_number(given: object) -> int | float:
    """A whole number stays an int, so that a long ID keeps every digit."""
    if isinstance(given, str):
        return _number_from_text(given)
    if isinstance(given, np.timedelta64):  # NumPy counts it among the integers
        raise Unreadable
    if isinstance(given, Integral | np.bool_):
        return int(given)
    if isinstance(given, Decimal) and given.is_finite():
        return _number_from_text(str(given.to_integral() if given == given.to_integral() else given))
    if isinstance(given, Real):
        return float(given)
    raise Unreadable


def _number_from_text(given: str) -> int | float:
    text = label_of(given).translate(_MINUS_SIGNS)
    if len(text) > _LONGEST:
        raise Unreadable
    if _EITHER_COMMA.fullmatch(text):
        raise Unreadable(f"Write {text.replace(',', '')} or {text.replace(',', '.')}, whichever the comma means.")
    if _GROUPED_BY_SPACES.fullmatch(text):
        text = re.sub(r"[\s'’]", "", text)
    elif _GROUPED_BY_COMMAS.fullmatch(text):
        text = text.replace(",", "")
    elif _GROUPED_BY_POINTS.fullmatch(text):
        text = text.replace(".", "")
    text = text.replace(",", ".")
    if _INTEGER.fullmatch(text):
        return int(text)
    if _DECIMAL.fullmatch(text):
        return float(text)
    raise Unreadable


def read_duration(given: object) -> float:
    """A length of time. A bare number counts days."""
    if isinstance(given, timedelta | np.timedelta64):
        return _duration(given)
    try:
        return read_number(given)
    except Unreadable:
        if not isinstance(given, str) or "," in given or len(given) > _LONGEST:  # pandas reads 1,5 h as 15 h
            raise
    return _duration(label_of(given).translate(_MINUS_SIGNS))


def _duration(given: Any) -> float:
    try:
        return float(days_long(pd.TimedeltaIndex([given]).to_numpy())[0])
    except (ValueError, OverflowError):
        raise Unreadable from None


def read_date(given: object, zone: Any) -> float:
    """A moment, which is in `zone` unless it names its own. A bare number counts days, as the model does."""
    if isinstance(given, pd.Period):
        given = given.to_timestamp()
    if not isinstance(given, str | date | np.datetime64):
        return read_number(given)
    if isinstance(given, str):
        given = _unambiguous(label_of(given).translate(_MINUS_SIGNS))
    try:
        moment = pd.Timestamp(given)
        # Made from a Timestamp, an index of pandas 2 is in nanoseconds, which reach back only to 1677.
        moments = pd.DatetimeIndex([moment] if moment.tz else np.array([moment.to_datetime64()]))
    except (ValueError, OverflowError):
        raise Unreadable from None
    return float(days_in_zone(moments, zone)[0])


def _unambiguous(text: str) -> str:
    """`text`, if pandas can read it without a guess."""
    if len(text) > _LONGEST or not _YEAR.search(text) or re.search(r"[^\W\d]", _WORDS_OF_A_DATE.sub("", text)):
        raise Unreadable
    if year_first := _YEAR_FIRST.match(text):
        if int(year_first[1]) > 12:
            raise Unreadable
    elif year_last := _YEAR_LAST.search(text):
        first, second = int(year_last[1]), int(year_last[2])
        if first != second and max(first, second) <= 12:
            raise Unreadable("Either the day or the month could come first: start with the year.")
    return text


def days_in_zone(moments: pd.DatetimeIndex, zone: Any) -> Floats:
    """Days from 1970, for moments that are given for a column in `zone`."""
    if moments.tz is not None and zone is None:
        raise Unreadable("The column has no time zone, so leave the zone out.")
    if moments.tz is None and zone is not None:
        summer, winter = (
            moments.tz_localize(zone, ambiguous=np.full(len(moments), is_summer), nonexistent="shift_forward")
            for is_summer in (True, False)
        )
        # A bare date means the start of its day, even where midnight comes twice.
        twice = (summer != winter) & (moments != moments.normalize()) & moments.notna()
        if twice.any():
            raise Unreadable(f"Clocks in {zone} showed that time twice: add the offset, as in '{summer[twice][0]}'.")
        moments = summer
    return days_from_1970(moments.tz_convert(None).to_numpy() if moments.tz else moments.to_numpy())


def days_from_1970(moments: NDArray[np.datetime64]) -> Floats:
    return days_long(moments - np.datetime64(0, "s"))


def days_long(durations: NDArray[np.timedelta64]) -> Floats:
    """Whole seconds and the rest are divided apart, so that the result does not depend on the unit of storage."""
    seconds = durations.astype("timedelta64[s]")
    day = np.timedelta64(1, "D")
    return seconds / day + (durations - seconds) / day


def write_date(days: float, zone: Any, exactly: bool = False) -> str:
    """To the second, or `exactly`: with as fine a fraction of it as the value needs."""
    seconds = days * _SECONDS_IN_A_DAY
    rounding = 2 * math.ulp(seconds)
    if not exactly or abs(seconds - round(seconds)) <= rounding:
        moment = pd.Timestamp(np.datetime64(round(seconds), "s"))
    elif abs(seconds - round(seconds, 3)) <= rounding:
        moment = pd.Timestamp(np.datetime64(round(seconds * 1e3), "ms"))
    else:
        moment = pd.Timestamp(np.datetime64(round(seconds * 1e6), "us"))
    if zone is None:
        return label_of(moment)
    local = moment.tz_localize("UTC").tz_convert(zone)
    comes_twice = local.tz_localize(None).tz_localize(zone, ambiguous="NaT") is pd.NaT
    return str(local) if comes_twice else label_of(local)
