"""Hashes of rows and values. Stored files hold their sums, so none of this may change."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from lmwidgets.data.column import Column, Labels

Hashes = NDArray[np.uint64]

# Numbers are compared to 28 of their 52 bits, or 8 digits, so that a trip through a CSV file changes nothing.
_IGNORED_BITS = 24
_MISSING = np.uint64(2**64 - 1)


def mixed(values: Hashes) -> Hashes:
    """The output step of SplitMix64 (Steele, Lea and Flood, 2014), after which every bit depends on every other."""
    values = values + np.uint64(0x9E3779B97F4A7C15)
    values = (values ^ (values >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    values = (values ^ (values >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return values ^ (values >> np.uint64(31))


def digest(values: Hashes) -> str:
    """The same in whatever order the values come."""
    return f"{int(mixed(values).sum()):016x}"


def of_texts(texts: Sequence[str]) -> Hashes:
    """SipHash, with pandas' fixed key."""
    encoded = np.array([text.encode(errors="backslashreplace") for text in texts], dtype=object)
    return np.asarray(pd.util.hash_array(encoded, categorize=False))


def of_cells(column: Column) -> Hashes:
    """By value, so that neither the dtype nor the library that holds the column counts."""
    if isinstance(column, Labels):
        return np.append(of_texts(column.levels), _MISSING)[column.codes]  # a gap has the code -1
    numbers = column.take(slice(None)) + 0.0  # adding zero turns −0 into 0
    rounded = (numbers.view(np.uint64) + np.uint64(1 << (_IGNORED_BITS - 1))) >> np.uint64(_IGNORED_BITS)
    return np.where(np.isnan(numbers), _MISSING, rounded)
