"""A numeric column with just two values, such as 0 and 1, seen as the factor that it stands for."""

from __future__ import annotations

import numpy as np

from lmwidgets.arrays import Floats, Ints
from lmwidgets.data.column import Numbers, label_of
from lmwidgets.fit.design import Factor
from lmwidgets.fit.sample import Levels, Rows, Sample
from lmwidgets.spec.spec import FactorSettings
from lmwidgets.spec.terms import plain


class TwoValues(Factor):
    @property
    def values(self) -> Floats:
        assert self.source.numbers is not None
        return self.source.numbers

    def position(self, value: float) -> int | None:
        """The level that has this value, as it is stored or as it is written."""
        for level, stored in enumerate(self.values):
            if value == stored or label_of(value) == self.levels[level]:
                return level
        return None

    def of(self, rows: Rows) -> Ints:
        numbers, (low, high) = rows.numbers(self.name), self.values
        return rows.once(self, lambda: np.where(numbers == high, 1, np.where(numbers == low, 0, -1)))


def two_values(sample: Sample, name: str) -> TwoValues | None:
    """The column as a factor, if the rows used hold exactly two values of it."""
    counts = sample.table.cached(("two values", sample.key, name), lambda: _counts_at_ends(sample, name))
    if not counts:
        return None
    spread, column = sample.spread(name), sample.table[name]
    assert isinstance(column, Numbers)
    values = np.array([spread.low, spread.high], column.stored.dtype)
    labels = tuple(map(column.describe, values))
    if labels[0] == labels[1]:
        labels = (repr(spread.low), repr(spread.high))
    levels = Levels(labels, np.array(counts), np.arange(2), values.astype(np.float64))
    return TwoValues(plain(name), levels, FactorSettings(), labels, np.array([0, 1, -1]))


def _counts_at_ends(sample: Sample, name: str) -> tuple[int, ...]:
    """How many rows hold the least value and the greatest; nothing if any row holds another."""
    first_rows = sample.rows(slice(32)).numbers(name)  # enough to rule out most columns without a pass
    if len(set(first_rows.tolist())) > 2:
        return ()
    spread = sample.spread(name)
    at_low = at_high = 0
    for rows in sample.chunks():
        at_low += int(np.count_nonzero(rows.numbers(name) == spread.low))
        at_high += int(np.count_nonzero(rows.numbers(name) == spread.high))
    return (at_low, at_high) if at_low + at_high == sample.n else ()
