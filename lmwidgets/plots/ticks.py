"""Ticks for the axes whose positions are not the numbers that they show: transformed ones, and dates."""

from __future__ import annotations

import math
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from lmwidgets.arrays import Floats
from lmwidgets.fit.link import Link
from lmwidgets.wording import short

Ticks = list[tuple[float, str]]

# As shares of the axis: labels that are nearer would touch in a small panel, and a wider gap leaves it hard to read.
_NARROWEST_GAP, _WIDEST_GAP = 0.115, 0.42
_LEADING_DIGITS = ((1, 2, 5), (1, 3), (1,), (1, 2, 3, 5), (1, 1.5, 2, 3, 5, 7))
_MOST_DAYS = 100_000  # from 1970, within the range of pandas' timestamps
# The length of each unit in days, its frequency in pandas, and how it is written.
_CALENDAR = (
    (366, "YS", "%Y"),
    (31, "MS", "%b %Y"),
    (1, "D", "%d %b"),
    (1 / 24, "h", "%d %b %H:%M"),
    (1 / 1440, "min", "%H:%M"),
)


class _Log(Link):
    name = "log"

    def forward(self, values: Floats) -> Floats:
        return np.log(values)

    def inverse(self, linear: Floats) -> Floats:
        return np.exp(linear)

    def inverse_slope(self, linear: Floats) -> Floats:
        return np.exp(linear)


LOG = _Log()


def transformed_ticks(transform: Link, limits: tuple[float, float]) -> Ticks:
    """Round values in the data's units, at the places to which `transform` takes them."""
    low, high = limits
    with np.errstate(all="ignore"):
        ends = transform.inverse(np.linspace(low, high, 41))
        ends = ends[np.isfinite(ends)]
        for values in _regular_series(float(ends.min()), float(ends.max())) if len(ends) else ():
            values = _in_view(transform, values, limits)
            gaps = np.diff([low, *transform.forward(values), high]) / (high - low)
            if len(values) >= 3 and gaps[1:-1].min() >= _NARROWEST_GAP and gaps.max() <= _WIDEST_GAP:
                break
        else:
            values = _in_view(transform, _roundest_near_even_steps(transform, limits), limits)
        return [(float(at), short(value, 12)) for at, value in zip(transform.forward(values), values, strict=True)]


def _in_view(transform: Link, values: Floats, limits: tuple[float, float]) -> Floats:
    """In the order of the axis."""
    places = transform.forward(values)
    order = np.argsort(places)
    return values[order][(places[order] >= limits[0]) & (places[order] <= limits[1])]


def _regular_series(low: float, high: float) -> Iterator[Floats]:
    """Those that suit a logarithm, and then even steps, which suit a mild transform or a short range."""
    if not low < high:
        return
    if low > 0:
        decades = np.arange(math.floor(math.log10(low)), math.ceil(math.log10(high)) + 1)
        if high > 4 * low:
            yield from (np.outer(10.0**decades, digits).ravel() for digits in _LEADING_DIGITS)
        yield from (10.0 ** decades[decades % step == 0] for step in (2, 3, 5))
    unit = 10.0 ** math.floor(math.log10((high - low) / 8))
    for step in unit * np.array([1, 2, 5, 10, 20]):
        yield np.arange(math.ceil(low / step), math.floor(high / step) + 1) * step


def _roundest_near_even_steps(transform: Link, limits: tuple[float, float]) -> Floats:
    middles, slack = np.linspace(0.06, 0.94, 5), 0.055
    starts, stops = (transform.inverse(np.interp(middles + side, (0, 1), limits)) for side in (-slack, slack))
    windows = np.sort(np.column_stack([starts, stops]))
    return np.unique([_roundest(low, high) for low, high in windows.tolist() if math.isfinite(low + high)])


def _roundest(low: float, high: float) -> float:
    """The number between two others that has the fewest digits."""
    if low <= 0 <= high:
        return 0.0
    largest = math.ceil(math.log10(max(abs(low), abs(high))))
    for exponent in range(largest, largest - 12, -1):
        for step in (10.0**exponent, 10.0**exponent / 2, 10.0**exponent / 10):
            if low <= (value := round((low + high) / 2 / step) * step) <= high:
                return value
    return low


def date_ticks(days: tuple[float, float], zone: Any = None) -> Ticks | None:
    """Days count from 1970 in UTC. The ticks are at round times on the clocks of `zone`."""
    if max(map(abs, days)) > _MOST_DAYS:
        return None
    epoch, zone = pd.Timestamp(0, tz="UTC"), zone or "UTC"
    start, stop = ((epoch + pd.Timedelta(days=day)).tz_convert(zone).tz_localize(None) for day in days)
    for length, frequency, pattern in _CALENDAR:
        if days[1] - days[0] > 2.2 * length:
            dates = pd.date_range(start.ceil("D" if length >= 1 else frequency), stop, freq=frequency)
            # A time that the clocks skip or repeat has no one place.
            shown = dates[:: 1 + len(dates) // 5].tz_localize(zone, ambiguous="NaT", nonexistent="NaT").dropna()
            return [((date - epoch) / pd.Timedelta(days=1), date.strftime(pattern)) for date in shown]
    return None
