"""An estimate with its error and interval, to the digits that its precision warrants."""

from __future__ import annotations

import math
from typing import NamedTuple

from lmwidgets.wording import MISSING, fixed, number

_SIGNIFICANT, _OF_THE_ERROR = 3, 2
_MOST_DECIMALS, _LARGEST = 6, 1e9  # beyond these, an exponent is easier to read


class Shown(NamedTuple):
    estimate: str
    std_error: str
    low: str
    high: str

    @property
    def interval(self) -> str:
        return MISSING if MISSING in (self.low, self.high) else f"{self.low} to {self.high}"


def _decimals(value: float, digits: int) -> int:
    """That show so many significant digits."""
    return digits - 1 - int(f"{value:.{digits - 1}e}".partition("e")[2])


def _suitable_decimals(estimate: float, std_error: float) -> int:
    """Three digits of the estimate, but no fewer than two and no more than three of its error."""
    if not 0 < std_error < math.inf:
        return _decimals(estimate, _SIGNIFICANT + 1) if math.isfinite(estimate) else 0
    least, most = _decimals(std_error, _OF_THE_ERROR), _decimals(std_error, _SIGNIFICANT)
    return min(max(_decimals(estimate, _SIGNIFICANT), least), most) if math.isfinite(estimate) else least


def shown(estimate: float, std_error: float, low: float, high: float, decimals: int | None = None) -> Shown:
    """All four share their decimals. An error of zero, as in a perfect fit, is no error."""
    if not std_error > 0:
        std_error = low = high = math.nan
    places = _suitable_decimals(estimate, std_error) if decimals is None else decimals

    def write(value: float) -> str:
        if math.isinf(value):
            return "∞" if value > 0 else "−∞"
        if decimals is not None or math.isnan(value) or not value:
            return fixed(value, min(max(places, 0), decimals or _MOST_DECIMALS))
        if places > _MOST_DECIMALS or abs(value) >= _LARGEST:
            digits = min(max(places - _decimals(value, 1) + 1, _OF_THE_ERROR), 15)
            return number(value, _SIGNIFICANT if abs(value) > 1e3 * abs(estimate) else digits)
        return fixed(value, max(places, 0))

    if decimals is None and 0 < low < high and _decimals(low, 1) > places:
        # The lower end of a wide interval for a ratio must not be shown as zero.
        return Shown(number(estimate, _SIGNIFICANT), write(std_error), number(low, _OF_THE_ERROR), write(high))
    return Shown(*map(write, (estimate, std_error, low, high)))
