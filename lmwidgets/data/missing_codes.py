"""Spots numbers such as −999 that stand for "missing" in a column of measurements."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from lmwidgets.arrays import Floats

# The usual codes of surveys and instruments: runs of nines, with 8s and 7s for "don't know" and "refused".
_NINES = [10**digits - 1 for digits in range(2, 10)]
_SIZES = [*_NINES, *(nines - step for nines in _NINES[:4] for step in (1, 2)), 88, 888, 8888, 77, 777, 7777]
_SIZES_WITH_DECIMALS = [99.9, 99.99, 999.9, 999.99, 9999.9, 9999.99]
_CODES = (-9.0, -9.99, -999.25, *(float(sign * size) for size in _SIZES + _SIZES_WITH_DECIMALS for sign in (-1, 1)))
# A code that was stored in single precision is no longer the double that it was.
_CODE_OF = {float(np.float32(code)): code for code in _CODES if code % 1} | {code: code for code in _CODES}

_FEWEST_OTHER_ROWS = 5
_RANGES_APART = 2  # a skewed column's largest value is rarely this many ranges beyond all the others
_REPEATS = 3  # one −9 among positive values may be a measurement


class MissingCode(NamedTuple):
    code: float
    rows: int


def is_code(value: float) -> bool:
    return value in _CODE_OF


def find_missing_code(values: Floats, low: float, high: float) -> MissingCode | None:
    """The least or the greatest of `values`, if it is a usual code and stands far apart from the measurements."""
    for extreme in filter(is_code, (low, high)):
        # A column may have several codes, as −999 beside −99, and these are not measurements either.
        codes = [code for code in _CODE_OF if low <= code <= high and (abs(code) >= 97 or code == extreme)]
        others = values[~np.isin(values, codes)]
        rows = int(np.count_nonzero(values == extreme))
        if len(others) >= _FEWEST_OTHER_ROWS and _stands_apart(extreme, rows, float(others.min()), float(others.max())):
            return MissingCode(_CODE_OF[extreme], rows)
    return None


def _stands_apart(code: float, rows: int, low: float, high: float) -> bool:
    """`low` and `high` are the ends of the other values."""
    if low == high:  # with two values, either may be meant
        return False
    if code < 0 <= low and (rows >= _REPEATS or code <= -99):
        return True
    # Among prices such as 49 and 199, 999 is one more.
    are_prices = math.floor(low) % 10 == math.floor(high) % 10 == 9 and 0 < code < 10 * high
    gap = max(low - code, code - high)
    return gap > max(_RANGES_APART * (high - low), abs(code) / 2) and not are_prices
